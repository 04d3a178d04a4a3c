// The two ways to start a kernel on Skua's stream. Both come after all earlier work, deferred or not.
#pragma once

#include "interop/runtime/warp.hpp"

#include <skua/fad/space.hpp>
#include <utility>

namespace skua {

// Starts the deferred work. Whatever else goes on the stream calls this first.
inline void flush()
{
  if (const auto start = std::exchange(runtime.start_deferred, nullptr)) start();
}

// A bound on a block's threads lets the compiler choose registers freely.
constexpr unsigned most_block_threads = 256;

template <class Policy, class Body>
void launch(const Policy &policy, const Body &body)
{
  flush();
  // The hint passes the body as an argument, not through constant memory, which waits for the kernel before.
  Kokkos::parallel_for(Kokkos::Experimental::require(policy, Kokkos::Experimental::WorkItemProperty::HintLightWeight), body);
  vendor::check_launch();
  runtime.launches++;
}

template <class Body>
void for_each(int64_t n, const Body &body)
{
  using Policy = Kokkos::RangePolicy<Space, Kokkos::IndexType<int64_t>, Kokkos::LaunchBounds<most_block_threads, 0>>;

  if (n == 0) flush();
  else launch(Policy(fad::space_on(runtime.stream), 0, n), body);
}

// On a CPU each call first picks the code for the instruction set (SKUA_FOR_EACH_CPU), so it does several warps' work to pay for that.
// With more, a short vector would not occupy all threads.
constexpr int64_t warps_per_call = vendor::gpu ? 1 : 8;

template <class Body>
struct WarpBody {
  Body    body;
  int64_t warps;

  SKUA_FOR_EACH_CPU void operator()(int64_t i) const
  {
    const Warp warp{int(uint64_t(i) % warp_threads)};
    const auto first = int64_t(uint64_t(i) / warp_threads) * warps_per_call;
    if constexpr (vendor::gpu) body(warp, first);
    else
      for (int64_t w = first; w < lesser(warps, first + warps_per_call); w++) body(warp, w);
  }
};

// Calls body(warp, w) for w < n. A range policy hands consecutive indices to consecutive threads, in whole warps.
// A team policy would say so outright, but Kokkos then trades the L1 cache for shared memory, which only scratch.hpp uses.
template <class Body>
void for_each_warp(int64_t n, const Body &body)
{
  if constexpr (vendor::simulated) for_each(n, [&](int64_t w) { simulated_warp::run([&](int thread) { body(Warp{thread}, w); }); });
  else for_each(divide_up(n, warps_per_call) * warp_threads, WarpBody<Body>{body, n});
}

} // namespace skua
