// Starts the Kokkos of a library: Skua's core has one, and so has each compiled residual, on the core's device and stream.
#ifndef SKUA_FAD_SPACE_HPP
#define SKUA_FAD_SPACE_HPP

#include <Kokkos_Core.hpp>

#include <cstdlib>
#include <stdexcept>

namespace skua::fad {

using Space = Kokkos::DefaultExecutionSpace;

// Unless it runs already, Kokkos runs from now until the process ends: it cannot start twice.
// A program that uses the same shared Kokkos may have started it, and may end it.
inline void start_kokkos(int device, int threads)
{
  if (Kokkos::is_initialized()) return;
#if KOKKOS_VERSION >= 30700
  if (Kokkos::is_finalized()) return;
  Kokkos::initialize(Kokkos::InitializationSettings().set_device_id(device).set_num_threads(threads).set_disable_warnings(true));
#else
  Kokkos::initialize(Kokkos::InitArguments(threads, -1, device, true));
#endif
  std::atexit([] {
    try {
      if (Kokkos::is_initialized()) Kokkos::finalize();
    } catch (...) { // a device that has failed cannot be shut down, and has been reported
    }
  });
}

// The execution space that launches on Skua's stream, which is the same in every call. Kokkos must have started.
// It is never destroyed: that would need a device that still works, and a Kokkos that nobody has ended yet.
inline const Space &space_on([[maybe_unused]] void *stream)
{
  if (!Kokkos::is_initialized())
    throw std::runtime_error(
        "the program has ended the Kokkos that it shares with Skua. End it after PETSc, or build Skua with a static Kokkos");
#if defined(KOKKOS_ENABLE_CUDA)
  static const Space *const space = new Space(static_cast<cudaStream_t>(stream));
#elif defined(KOKKOS_ENABLE_HIP)
  static const Space *const space = new Space(static_cast<hipStream_t>(stream));
#else
  static const Space *const space = new Space;
#endif
  return *space;
}

} // namespace skua::fad

#endif
