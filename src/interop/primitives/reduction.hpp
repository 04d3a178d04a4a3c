// The one reduction: a single kernel, whose order of joining depends on n alone.
//
// Each warp reduces a span of tiles. The last warp of a group to finish joins the group's results, and so on up a tree.
// The root writes to host memory, which the host polls: that is sooner than a copy or a wait for the stream.
//
// A Join gives the Value type, its identity(), and a commutative operator()(a, b).
#pragma once

#include "interop/primitives/tile.hpp"
#include "interop/runtime/launch.hpp"

#include <cmath>
#include <limits>

namespace skua {

// Of numbers that are not negative. NaN wins.
template <class T>
struct Largest {
  using Value = T;
  SKUA_INLINE static T identity() { return 0; }
  SKUA_INLINE T        operator()(T a, T b) const { return a < b || b != b ? b : a; }
};

namespace reduction {

using Word = uint64_t;

constexpr int value_words = 8;   // of the largest Value
constexpr int slots       = 4;   // reductions that can run together
constexpr int group_size  = 256; // small vectors then need one level of the tree, and the largest two
// Enough warps to fill a GPU several times over, so that the last wave's idle part is small.
constexpr int64_t ample_warps = 8192, most_warps = 32768;
// Tiles that pay for a warp's share of the tree.
constexpr int64_t ample_tiles = 16;

struct Workspace {
  Word     *partial; // a Value for each node of the tree
  unsigned *arrived; // a count for each group, zero between kernels
  Word     *result;  // in host memory
};

// The workspace for a result of `words` words in this slot, and the wait for that result.
Workspace   prepare(int slot, int words);
const Word *await(int slot);

template <class Value>
constexpr int words_in = (sizeof(Value) + sizeof(Word) - 1) / sizeof(Word);

// Volatile, to get past the caches of the multiprocessors.
template <class Value>
SKUA_INLINE void publish(volatile Word *to, const Value &value)
{
  Word words[words_in<Value>] = {};
  memcpy(words, &value, sizeof value);
  for (int w = 0; w < words_in<Value>; w++) to[w] = words[w];
}

template <class Value>
SKUA_INLINE Value fetch(const volatile Word *from)
{
  Word  words[words_in<Value>];
  Value value;
  for (int w = 0; w < words_in<Value>; w++) words[w] = from[w];
  memcpy(&value, words, sizeof value);
  return value;
}

template <class T>
struct Load {
  const T *array;

  SKUA_INLINE int64_t operator()(int64_t i) const { return array[i]; }
};

struct NoPrologue {
  SKUA_INLINE void operator()(Warp /*warp*/, int64_t /*begin*/, int64_t /*end*/) const {}
};

template <class Join, class Term, class Prologue>
struct Kernel {
  using Value                 = typename Join::Value;
  static constexpr int words  = words_in<Value>;
  static constexpr int depth  = words <= 2 ? stream_depth : 2;
  static constexpr int chains = vendor::gpu && words > 2 ? 1 : depth; // a wide Value has independent sums enough
  static_assert(words <= value_words);

  int64_t   n, span, warps;
  Workspace space;
  Term      term;
  Prologue  prologue;

  SKUA_INLINE Value reduce_span(Warp warp, int64_t begin, int64_t end) const
  {
    Value sums[chains];
    for (Value &sum : sums) sum = Join::identity();
    const auto add = [&](int d, int64_t, const Value &value) { sums[d % chains] = Join()(sums[d % chains], value); };
    if constexpr (vendor::gpu && words == 1 && std::is_same_v<Prologue, NoPrologue>) {
      // With so little to load, a thread must take two tiles at a time to fill the bus. The order of joining is the same.
      const int64_t paired = end - (end - begin) % (2 * tile_length);
      warp.sweep<2 * depth>(begin, paired, term, add);
      begin = paired;
    }
    for (int64_t tile = begin; tile < end; tile += tile_length) {
      const int64_t tile_end = lesser(end, tile + tile_length);
      prologue(warp, tile, tile_end);
      warp.sweep<depth>(tile, tile_end, term, add);
    }
    SKUA_UNROLL
    for (int d = 1; d < chains; d++) sums[0] = Join()(sums[0], sums[d]);
    return warp.join_threads(sums[0], Join());
  }

  SKUA_INLINE static bool arrives_last(Warp warp, unsigned *arrived, int members)
  {
    int last = 0;
    if (warp.thread == 0) {
      Kokkos::memory_fence();
      last = Kokkos::atomic_fetch_add(arrived, 1U) + 1 == unsigned(members);
      if (last) {
        *arrived = 0;
        Kokkos::memory_fence();
      }
    }
    return warp.shuffle(last, 0);
  }

  SKUA_INLINE void operator()(Warp warp, int64_t w) const
  {
    Value     value   = reduce_span(warp, w * span, lesser(n, (w + 1) * span));
    Word     *partial = space.partial;
    unsigned *arrived = space.arrived;
    for (int node = int(w), nodes = int(warps); nodes > 1; node /= group_size) {
      const int first = node - node % group_size, end = lesser(nodes, first + group_size);
      if (warp.thread == 0) publish(partial + int64_t(node) * words, value);
      if (!arrives_last(warp, arrived + node / group_size, end - first)) return;
      value = Join::identity();
      warp.sweep<depth>(
          first, end, [&](int64_t i) { return fetch<Value>(partial + i * words); },
          [&](int, int64_t, const Value &other) { value = Join()(value, other); });
      value = warp.join_threads(value, Join());
      partial += int64_t(nodes) * words;
      nodes = divide_up(nodes, group_size);
      arrived += nodes;
    }
    if (warp.thread == 0) publish(space.result, value);
  }
};

template <class Kernel>
struct Interleaved {
  int    count;
  Kernel kernels[slots];

  SKUA_INLINE void operator()(Warp warp, int64_t w) const { kernels[int(w) % count](warp, int(w) / count); }
};

template <class Join, class Term, class Prologue = NoPrologue>
Kernel<Join, Term, Prologue> plan(int slot, int64_t n, const Term &term, const Prologue &prologue = {})
{
  const int64_t tiles = divide_up(n, tile_length);
  const int64_t span  = tile_length * greater(lesser(tiles / ample_warps, ample_tiles), divide_up(tiles, most_warps));
  return {n, span, divide_up(n, span), prepare(slot, words_in<typename Join::Value>), term, prologue};
}

} // namespace reduction

// Starts to join term(i) for i < n, where n > 0, in slot 0. The prologue runs on each tile first.
template <class Join, class Term, class Prologue = reduction::NoPrologue>
void start_reduction(int64_t n, const Term &term, const Prologue &prologue = {})
{
  const auto kernel = reduction::plan<Join>(0, n, term, prologue);
  for_each_warp(kernel.warps, kernel);
}

// The same for term_of(slot), in the first `count` slots. Neighbouring warps take one span of them all, so an array that
// they have in common comes from memory once.
template <class Join, class TermOf>
void start_reductions(int count, int64_t n, const TermOf &term_of)
{
  reduction::Interleaved<decltype(reduction::plan<Join>(0, n, term_of(0)))> all{count, {}};
  for (int slot = 0; slot < count; slot++) all.kernels[slot] = reduction::plan<Join>(slot, n, term_of(slot));
  for_each_warp(count * all.kernels[0].warps, all);
}

template <class Join, class Term>
typename Join::Value reduce(int64_t n, const Term &term)
{
  if (n == 0) return Join::identity();
  start_reduction<Join>(n, term);
  return reduction::fetch<typename Join::Value>(reduction::await(0));
}

// An integer that earlier kernels have left on the device. That is sooner than a copy.
template <class T>
T read_back(const T *address)
{
  return T(reduce<Sum<int64_t>>(1, reduction::Load<T>{address}));
}

template <class Test>
struct DistanceFromEnd {
  int64_t n;
  Test    test;

  SKUA_INLINE int64_t operator()(int64_t i) const { return test(i) ? n - i : 0; }
};

// The lowest i < n that passes the test, or -1.
template <class Test>
Index find_first(Index n, const Test &test)
{
  const int64_t from_end = reduce<Largest<int64_t>>(n, DistanceFromEnd<Test>{n, test});
  return from_end ? Index(n - from_end) : -1;
}

} // namespace skua
