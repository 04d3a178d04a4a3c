#include "interop/runtime.h"
#include "interop/reduction.hpp"

using namespace skua;

int64_t skua::launch_count = 0;

namespace {

std::string   device_name;
vendor::Event mark;

#if KOKKOS_VERSION >= 30700
auto settings(int device, int threads)
{
  return Kokkos::InitializationSettings().set_device_id(device).set_num_threads(threads).set_disable_warnings(true);
}
#else
auto settings(int device, int threads) { return Kokkos::InitArguments(threads, -1, device, true); }
#endif

void finish()
{
  (void)guarded([] { Kokkos::finalize(); });
}

} // namespace

const char *skua_backend(void) { return Space::name(); }

bool skua_backend_is_gpu(void) { return vendor::gpu; }

skua_status skua_device_count(int *count)
{
  return guarded([&] { *count = vendor::device_count(); });
}

skua_status skua_start(int device, int threads)
{
  return guarded([&] {
    if (device_name.empty()) device_name = vendor::select_device(device);
    if (!Kokkos::is_initialized()) {
      Kokkos::initialize(settings(device, threads));
      std::atexit(finish);
    }
    reduction::reserve();
  });
}

const char *skua_device_name(void) { return device_name.c_str(); }

skua_status skua_stream(void **stream)
{
  return guarded([&] {
    flush();
    *stream = vendor::stream();
  });
}

skua_status skua_synchronize(void)
{
  return guarded([] {
    flush();
    vendor::wait();
  });
}

int64_t skua_launches(void) { return launch_count; }

skua_status skua_mark(void)
{
  return guarded([] {
    flush();
    mark.record();
  });
}

skua_status skua_wait_for_mark(void)
{
  return guarded([] { mark.wait(); });
}
