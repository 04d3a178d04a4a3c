// row_sums.hpp for far columns on a GPU. Scattered reads of x leave the L2 cache no time to serve a line of the matrix twice, so a warp
// reads its entries in aligned runs, whichever rows they belong to.
#pragma once

#include "interop/layout/slices.hpp"

namespace skua::far_sums {

// Calls use(first, term) for each run, with the term of the entry at begin + first + thread. That is zero outside [begin, end).
template <class Value, class RowSum, class Use>
SKUA_INLINE void read_runs(const SlicesOf<Value> &A, const RowSum &op, Warp warp, const Index *columns, Index begin, Index end,
                           const Use &use)
{
  using Unsigned = std::make_unsigned_t<Index>; // the last run may pass the largest Index
  for (Unsigned first = Unsigned(begin) / warp_threads * warp_threads; first < Unsigned(end); first += slice_depth * warp_threads) {
    Index                   column[slice_depth];
    Value                   value[slice_depth];
    typename RowSum::Number factor[slice_depth];
    SKUA_UNROLL
    for (int d = 0; d < slice_depth; d++) {
      const Unsigned p      = first + d * warp_threads + warp.thread;
      const bool     inside = p >= Unsigned(begin) && p < Unsigned(end);
      value[d]              = inside ? vendor::read_passing(A.value + p) : 0;
      column[d]             = inside ? vendor::read_passing(columns + p) : -1;
    }
    SKUA_UNROLL
    for (int d = 0; d < slice_depth; d++) factor[d] = column[d] >= 0 ? op.x[column[d]] : 0;
    SKUA_UNROLL
    for (int d = 0; d < slice_depth; d++) use(int(first - Unsigned(begin)) + d * warp_threads, op.term(value[d], factor[d]));
  }
}

template <class Value, class RowSum>
SKUA_INLINE typename RowSum::Number sum_segment(const SlicesOf<Value> &A, const RowSum &op, Warp warp, const Segment &segment)
{
  using Number = typename RowSum::Number;
  Number sum   = 0;
  read_runs(A, op, warp, A.segment_columns(segment), segment.position, A.segment_end(segment), [&](int, Number term) { sum += term; });
  return warp.join_threads(sum, Sum<Number>());
}

// Each thread takes its row's terms from the threads that read them. `step` counts from the slice's start to its k-th entries.
template <class Value, class RowSum>
SKUA_INLINE void sum_slice(const SlicesOf<Value> &A, const RowSum &op, Warp warp, Index s)
{
  using Number       = typename RowSum::Number;
  const Slice slice  = A.slices[s];
  const Index slot   = s * warp_threads + warp.thread;
  const int   length = A.is_short(slot) ? int(A.length(slot)) : -1;
  const int   count  = warp.join_threads(greater(length, 0), Sum<int>());
  int         k = 0, step = 0;
  Number      sum = 0;
  read_runs(A, op, warp, A.far + slice.shift, slice.start, slice.start + count, [&](int first, Number term) {
    while (step < lesser(count, first + warp_threads)) {
      PerLane<int> number;
      const int    width = warp.enumerate(number, [&](int) { return k < length; }), reader = step + number[warp.thread] - first;
      const Number own = warp.shuffle(term, reader & (warp_threads - 1));
      if (k < length && reader >= 0 && reader < warp_threads) sum += own;
      if (step + width > first + warp_threads) break; // the next run has the rest of this step
      step += width;
      k++;
    }
  });
  if (length >= 0) op.finish(A.row(slot), sum);
}

} // namespace skua::far_sums
