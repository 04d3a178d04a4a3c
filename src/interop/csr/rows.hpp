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
  int          width_bits;

  SKUA_INLINE void operator()(Warp warp, int64_t w) const
  {
    const int     bits = vendor::gpu ? width_bits : 0, lane = warp.thread & ((1 << bits) - 1);
    const int64_t row  = (w * warp_threads + warp.thread) >> bits;
    if (vendor::gpu) {
      const Index index = Index(lesser<int64_t>(row, rows - 1)), begin = start[index];
      body(Row{warp, 1 << bits, lane, index, begin, row < rows ? start[index + 1] : begin, row < rows && lane == 0});
    } else body(Row{warp, 1, 0, Index(row), start[row], start[row + 1], true});
  }
};

// Calls body(row) for each row of A, and each of its threads.
template <class Body>
void for_each_row(const skua_csr &A, const Body &body)
{
  // A few entries a thread pay for the joins. Too few rows to fill a GPU get a thread for each entry, since each step then takes a latency.
  constexpr int64_t entries_a_thread = 5, busy_threads = 1 << 17;

  int bits = 0;
  for (int64_t threads = A.rows; 1 << bits < warp_threads; threads *= 2, bits++)
    if (threads * (threads < busy_threads ? 1 : entries_a_thread) >= A.entries) break;
  for_each_warp(divide_up<int64_t>(int64_t(A.rows) << bits, warp_threads), EachRow<Body>{body, A.rows, A.start, bits});
}

} // namespace skua
