// Warps with memory of their own to work in.
#pragma once

#include "interop/runtime/array.hpp"

namespace skua {
namespace scratch {

// What a block may have of a multiprocessor's shared memory without asking for more, less Kokkos's share.
constexpr int64_t block_bytes = 46 << 10;
constexpr int     block_warps = 4;

// Enough warps to fill a GPU twice. Beyond that each takes several items, which saves the starts of blocks.
constexpr int64_t ample_warps = 16384, most_items_a_warp = 8;

// For scratch in ordinary memory. One warp may need more.
constexpr int64_t most_bytes = 64 << 20;

template <class Body>
struct Items {
  Body    body;
  int64_t n, each, bytes;
  char   *ordinary;

  SKUA_INLINE void work(Warp warp, int64_t w, char *memory) const
  {
    for (int64_t i = w * each; i < lesser(n, (w + 1) * each); i++) body(warp, i, memory);
  }

  SKUA_INLINE void operator()(Warp warp, int64_t w) const { work(warp, w, ordinary + w * bytes); }

  SKUA_INLINE void operator()(const Kokkos::TeamPolicy<Space>::member_type &team) const
  {
    const int warps = team.team_size() / warp_threads, own = team.team_rank() / warp_threads;
    char     *shared = static_cast<char *>(team.team_shmem().get_shmem(int(warps * bytes))) + own * int(bytes);
    vendor::assume_shared(shared);
    work(Warp{team.team_rank() % warp_threads}, int64_t(team.league_rank()) * warps + own, shared);
  }
};

template <class Body>
void run_in_shared_memory(int64_t n, int64_t bytes, const Body &body)
{
  using Policy = Kokkos::TeamPolicy<Space, Kokkos::LaunchBounds<block_warps * warp_threads, 0>>;

  const int64_t each  = lesser(divide_up(n, ample_warps), most_items_a_warp);
  const int     warps = int(lesser<int64_t>(block_bytes / bytes, block_warps));
  Policy        policy(fad::space_on(runtime.stream), int(divide_up(n, each * warps)), warps * warp_threads);
  policy.set_scratch_size(0, Kokkos::PerTeam(warps * bytes));
  launch(policy, Items<Body>{body, n, each, bytes, nullptr});
}

} // namespace scratch

// Calls body(warp, i, memory) for i < n, with `bytes` of memory, a multiple of 8, that no other warp uses meanwhile.
// On a GPU that is shared memory, if it fits there.
template <class Body>
void for_each_warp_with_scratch(int64_t n, int64_t bytes, const Body &body)
{
  if (n == 0) return;
  if constexpr (vendor::has_shared_memory)
    if (bytes <= scratch::block_bytes) return scratch::run_in_shared_memory(n, bytes, body);
  const int64_t     wanted = vendor::has_shared_memory ? scratch::ample_warps : 4 * warps_per_call * Space().concurrency();
  const int64_t     warps  = lesser(lesser(n, wanted), greater<int64_t>(scratch::most_bytes / bytes, 1));
  const Array<char> memory(warps * bytes);
  for_each_warp(warps, scratch::Items<Body>{body, n, divide_up(n, warps), bytes, memory.data()});
}

} // namespace skua
