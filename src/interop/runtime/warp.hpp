// Lanes that work in step. On a GPU each lane is a thread; on a CPU one thread plays them all, in loops that vectorise.
// Kernels are written against this alone, so both run one source.
#pragma once

#include "interop/runtime/vendor.hpp"

namespace skua {

constexpr int warp_threads = vendor::warp_threads;
constexpr int warp_lanes   = vendor::gpu ? warp_threads : 8; // a cache line of doubles
constexpr int lanes_held   = warp_lanes / warp_threads;

// One T for each lane. A thread may touch only the lanes that Warp::each gives it.
template <class T>
struct PerLane {
  T held[lanes_held];

  SKUA_INLINE T       &operator[](int lane) { return held[lane % lanes_held]; }
  SKUA_INLINE const T &operator[](int lane) const { return held[lane % lanes_held]; }
};

template <class T>
SKUA_INLINE T lesser(T a, T b)
{
  return b < a ? b : a;
}

template <class T>
SKUA_INLINE T greater(T a, T b)
{
  return a < b ? b : a;
}

template <class T>
SKUA_INLINE T divide_up(T a, T b)
{
  return a / b + (a % b != 0);
}

// The first i in [begin, end) that passes a test which, once passed, stays so; `end` if none does.
template <class T, class Test>
SKUA_INLINE T first_where(T begin, T end, const Test &test)
{
  while (begin < end) {
    const T middle = begin + (end - begin) / 2;
    if (test(middle)) end = middle;
    else begin = middle + 1;
  }
  return begin;
}

// Addition as a Join: an operation with its Value type and identity, as warps and reductions take it.
template <class T>
struct Sum {
  using Value = T;
  SKUA_INLINE static T identity() { return T{}; }
  SKUA_INLINE T        operator()(const T &a, const T &b) const { return a + b; }
};

// All but each() and sweep() must be reached by every thread of the warp.
struct Warp {
  int thread;

  template <class Visit>
  SKUA_INLINE void each(const Visit &visit) const
  {
    SKUA_UNROLL
    for (int h = 0; h < lanes_held; h++) visit(thread + h);
  }

  // The value that another thread holds.
  template <class T>
  SKUA_INLINE T shuffle(T value, int from) const
  {
    static_assert(sizeof(T) % sizeof(int) == 0);
    int words[sizeof(T) / sizeof(int)];
    memcpy(words, &value, sizeof value);
    SKUA_UNROLL
    for (int &word : words) word = vendor::shuffle(word, from);
    memcpy(&value, words, sizeof value);
    return value;
  }

  // Joins one value from each thread, in a fixed order. If `join` commutes, all get the same bits.
  template <class T, class Join>
  SKUA_INLINE T join_threads(T value, const Join &join) const
  {
    SKUA_UNROLL
    for (int distance = warp_threads / 2; distance > 0; distance /= 2) value = join(value, shuffle(value, thread ^ distance));
    return value;
  }

  template <class T, class Join>
  SKUA_INLINE T join_lanes(const PerLane<T> &values, const Join &join) const
  {
    T value = values.held[0];
    for (int h = 1; h < lanes_held; h++) value = join(value, values.held[h]);
    return join_threads(value, join);
  }

  template <class T>
  SKUA_INLINE T min(const PerLane<T> &values) const
  {
    if constexpr (vendor::has_warp_min && std::is_same_v<T, int>) return vendor::warp_min(values.held[0]);
    else return join_lanes(values, [](T a, T b) { return lesser(a, b); });
  }

  template <class T>
  SKUA_INLINE T max(const PerLane<T> &values) const
  {
    if constexpr (vendor::has_warp_min && std::is_same_v<T, int>) return ~vendor::warp_min(~values.held[0]);
    else return join_lanes(values, [](T a, T b) { return greater(a, b); });
  }

  // The sum of the values of this thread and those before it.
  template <class T>
  SKUA_INLINE T scan_threads(T value) const
  {
    SKUA_UNROLL
    for (int distance = 1; distance < warp_threads; distance *= 2) {
      const T below = shuffle(value, greater(thread - distance, 0));
      if (thread >= distance) value += below;
    }
    return value;
  }

  // Replaces each lane's value by the sum over the lanes before it, and returns the sum over all.
  template <class T>
  SKUA_INLINE T scan(PerLane<T> &values) const
  {
    const T below = shuffle(scan_threads(values.held[0]), greater(thread - 1, 0));
    T       sum   = thread ? below : T(0);
    for (T &value : values.held) {
      const T own = value;
      value       = sum;
      sum += own;
    }
    return shuffle(sum, warp_threads - 1);
  }

  // Numbers the lanes that vote yes 0, 1, ..., and returns how many they are.
  template <class Vote>
  SKUA_INLINE int enumerate(PerLane<int> &number, const Vote &vote) const
  {
    int count = 0;
    if constexpr (vendor::gpu) {
      const uint64_t votes = vendor::ballot(vote(thread));
      number[thread]       = vendor::count_bits(votes & ((uint64_t(1) << thread) - 1));
      count                = vendor::count_bits(votes);
    } else {
      each([&](int lane) {
        number[lane] = count;
        count += vote(lane);
      });
    }
    return count;
  }

  // Shares [begin, end) out, and calls use(d, i, load(i)) for each i, with d < Depth. Depth loads come before their
  // first use: that keeps a GPU's memory busy, and lets a CPU vectorise. Whatever Depth is, the same thread gets i.
  template <int Depth, class Load, class Use>
  SKUA_INLINE void sweep(int64_t begin, int64_t end, const Load &load, const Use &use) const
  {
    constexpr int64_t step = warp_threads;
    int64_t           i    = begin + thread;
    // With the offset on i's side, GCC counts the last index apart, and no longer sees that the loads are consecutive.
    for (; i < end - (Depth - 1) * step; i += Depth * step) {
      decltype(load(i)) loaded[Depth];
      SKUA_UNROLL
      for (int d = 0; d < Depth; d++) loaded[d] = load(i + d * step);
      SKUA_UNROLL
      for (int d = 0; d < Depth; d++) use(d, i + d * step, loaded[d]);
    }
    for (; i < end; i += step) use(0, i, load(i));
  }
};

} // namespace skua
