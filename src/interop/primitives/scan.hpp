// The one prefix sum, in three phases: sum each chunk, scan the chunks' sums, and rescan each chunk from its offset.
#pragma once

#include "interop/primitives/reduction.hpp"
#include "interop/runtime/array.hpp"

namespace skua {
namespace scanning {

// A GPU wants many short chunks, because a warp takes its steps one after another.
constexpr int64_t chunk_length = vendor::gpu ? 8 * warp_lanes : 2048;

template <class T>
struct Stored {
  T *array;

  SKUA_INLINE T    operator()(int64_t i) const { return array[i]; }
  SKUA_INLINE void operator()(int64_t i, T before, T /*own*/) const { array[i] = before; }
};

template <class T, class Term>
struct SumChunk {
  int64_t n;
  Term    term;
  T      *sums;

  SKUA_INLINE void operator()(Warp warp, int64_t chunk) const
  {
    T sum = 0;
    warp.sweep<4>(chunk * chunk_length, lesser(n, (chunk + 1) * chunk_length), term, [&](int, int64_t, T value) { sum += value; });
    sum = warp.join_threads(sum, Sum<T>());
    if (warp.thread == 0) sums[chunk] = sum;
  }
};

template <class T, class Term, class Store>
struct ScanChunk {
  int64_t          n;
  Term             term;
  Store            store;
  const T         *offsets; // null if there is one chunk
  reduction::Word *total;   // in host memory; may be null

  SKUA_INLINE void operator()(Warp warp, int64_t chunk) const
  {
    const int64_t end    = lesser(n, (chunk + 1) * chunk_length);
    T             offset = offsets ? offsets[chunk] : T(0);
    for (int64_t first = chunk * chunk_length; first < end; first += warp_lanes) {
      PerLane<T> own;
      warp.each([&](int lane) { own[lane] = first + lane < end ? term(first + lane) : T(0); });
      PerLane<T> before = own;
      const T    sum    = warp.scan(before);
      warp.each([&](int lane) {
        if (first + lane < end) store(first + lane, offset + before[lane], own[lane]);
      });
      offset += sum;
    }
    if (total && end == n && warp.thread == 0) reduction::publish(total, offset);
  }
};

template <class T, class Term, class Store>
void run(int64_t n, const Term &term, const Store &store, reduction::Word *total)
{
  const int64_t chunks = divide_up(n, chunk_length);
  Array<T>      sums(chunks > 1 ? chunks : 0);
  if (chunks > 1) {
    for_each_warp(chunks, SumChunk<T, Term>{n, term, sums.data()});
    run<T>(chunks, Stored<T>{sums.data()}, Stored<T>{sums.data()}, nullptr);
  }
  for_each_warp(chunks, ScanChunk<T, Term, Store>{n, term, store, sums.data(), total});
}

} // namespace scanning

// Calls store(i, sum of the terms before i, term(i)) for i < n, and returns the sum of all.
// term(i) is called twice, both times before store(i), so a scan can be in place.
template <class T, class Term, class Store>
T scan(int64_t n, const Term &term, const Store &store)
{
  if (n == 0) return 0;
  scanning::run<T>(n, term, store, reduction::prepare(0, reduction::words_in<T>).result);
  return reduction::fetch<T>(reduction::await(0));
}

// Turns the counts in start[0..n) into offsets, with their total in start[n]. The second fails if that does not fit an index.
int64_t      counts_to_wide_offsets(Index n, Index *start);
inline Index counts_to_offsets(Index n, Index *start) { return checked_index(counts_to_wide_offsets(n, start)); }

} // namespace skua
