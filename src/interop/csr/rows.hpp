// Work along the rows of a CSR matrix. A few neighbouring threads share each row, so that their reads are consecutive.
//
// A matrix made of some of another's entries takes two such passes: one counts, and after Csr::allocate() the other fills.
#pragma once

#include "interop/csr/csr.h"
#include "interop/primitives/scan.hpp"

namespace skua {

// A matrix that is being made.
struct Csr {
  Index         rows, columns;
  Array<Index>  start, column;
  Array<Scalar> value;

  Csr(Index m, Index n) : rows(m), columns(n), start(int64_t(m) + 1) {}

  // Call once `start` holds the rows' lengths, or, with `entries`, their offsets.
  skua_csr allocate() { return allocate(counts_to_offsets(rows, start.data())); }
  skua_csr allocate(Index entries)
  {
    column = Array<Index>(entries);
    value  = Array<Scalar>(entries);
    return {rows, columns, entries, start.data(), column.data(), value.data()};
  }

  // Hands the arrays to a C caller, for skua_csr_destroy().
  skua_csr disown()
  {
    const auto entries = Index(column.size());
    return {rows, columns, entries, start.disown(), column.disown(), value.disown()};
  }
};

// One thread's part in a row. The last warp's spare threads get a row with no entries, which none of them leads.
// All but each() must be reached by every thread of the warp.
struct Row {
  Warp  warp;
  int   width, lane; // the row's threads, and this one's place among them
  Index index, begin, end;
  bool  leads; // true for one thread of the row

  // Calls visit(p) for this thread's share of the entries.
  template <class Visit>
  SKUA_INLINE void each(const Visit &visit) const
  {
    for (Index k = lane; k < end - begin; k += width) visit(begin + k);
  }

  // Calls use(then(first(p))) for this thread's share. Each stage is done for several entries before the next, so their loads overlap.
  template <class First, class Then, class Use>
  SKUA_INLINE void walk(const First &first, const Then &then, const Use &use) const
  {
    constexpr int depth = vendor::gpu ? 4 : 1;
    for (Index k = lane; k < end - begin; k += depth * width) {
      decltype(first(k))       once[depth];
      decltype(then(first(k))) twice[depth];
      SKUA_UNROLL
      for (int d = 0; d < depth; d++) once[d] = first(begin + (k + d * width < end - begin ? k + d * width : k));
      SKUA_UNROLL
      for (int d = 0; d < depth; d++) twice[d] = then(once[d]);
      SKUA_UNROLL
      for (int d = 0; d < depth; d++)
        if (k + d * width < end - begin) use(twice[d]);
    }
  }

  // Joins one value from each of the row's threads, in a fixed order.
  template <class T, class Join = Sum<T>>
  SKUA_INLINE T join(T value, const Join &with = {}) const
  {
    if constexpr (vendor::gpu)
      for (int distance = width / 2; distance > 0; distance /= 2) value = with(value, warp.shuffle(value, warp.thread ^ distance));
    return value;
  }

  template <class Test>
  SKUA_INLINE Index count(const Test &passes) const
  {
    Index passed = 0;
    each([&](Index p) { passed += passes(p); });
    return join(passed);
  }

  // Calls keep(p, q) for each entry p that passes, where q counts those from `first`.
  template <class Test, class Keep>
  SKUA_INLINE void select(const Test &passes, Index first, const Keep &keep) const
  {
    const uint64_t own = ~uint64_t(0) >> (64 - width), before = (uint64_t(1) << lane) - 1;
    for (Index k = lane; vendor::ballot(k < end - begin); k += width) {
      const bool     passed = k < end - begin && passes(begin + k);
      const uint64_t votes  = vendor::ballot(passed) >> (warp.thread - lane) & own;
      if (passed) keep(begin + k, first + vendor::count_bits(votes & before));
      first += vendor::count_bits(votes);
    }
  }
};

template <class Body>
struct EachRow {
  Body         body;
  Index        rows;
  const Index *start;
  int          width_bits, turns; // a GPU's warp takes several sets of rows, one after another

  SKUA_INLINE void operator()(Warp warp, int64_t w) const
  {
    if constexpr (vendor::gpu) {
      const int  width = 1 << width_bits, lane = warp.thread & (width - 1), at_once = warp_threads >> width_bits;
      const auto first = Index(w * turns * at_once);
      for (int done = 0; done < lesser<Index>(turns * at_once, rows - first); done += at_once) {
        const int   own     = done + (warp.thread >> width_bits);
        const bool  present = own < rows - first;
        const Index index = present ? first + own : first, begin = start[index];
        body(Row{warp, width, lane, index, begin, present ? start[index + 1] : begin, present && lane == 0});
      }
    } else body(Row{warp, 1, 0, Index(w), start[w], start[w + 1], true});
  }
};

// The entries that a thread should have. A few pay for the joins. Writes pass no cache that would merge them, so those need more threads.
enum RowShare { reading = 5, writing = 2 };

// Calls body(row) for each row, and each of its threads.
template <class Body>
void for_each_row(Index rows, Index entries, const Index *start, RowShare share, const Body &body)
{
  // With too few threads to fill a GPU, each step takes a latency. So there is then one for each entry.
  constexpr int64_t busy_threads = 1 << 17;
  // A GPU starts little more than one block a nanosecond, and Kokkos makes blocks of two warps. So each must have enough to do.
  constexpr int64_t ample_warps = 32768, most_turns = 4;

  int bits = 0;
  for (int64_t threads = rows; 1 << bits < warp_threads; threads *= 2, bits++)
    if (threads * (threads < busy_threads ? 1 : share) >= entries) break;
  const int64_t sets  = divide_up<int64_t>(int64_t(rows) * (1 << bits), warp_threads);
  const int     turns = vendor::gpu ? int(lesser(1 + sets / ample_warps, most_turns)) : 1;
  for_each_warp(divide_up<int64_t>(sets, turns), EachRow<Body>{body, rows, start, bits, turns});
}

template <RowShare share = reading, class Body>
void for_each_row(const skua_csr &A, const Body &body)
{
  for_each_row(A.rows, A.entries, A.start, share, body);
}

} // namespace skua
