// Sums along the rows of a layout: the multiply, and all that is shaped like it.
//
// A RowSum gives term(row, column, value), and finish(row, sum), which is called once for each row that has a slot.
#pragma once

#include "interop/slices.hpp"

namespace skua {
namespace row_sums {

// Entries that a lane loads before it uses the first. More hide a GPU's latency; too many cost it registers.
constexpr int depth = 4;

template <class Load>
SKUA_INLINE double sum_range(Warp warp, int64_t begin, int64_t end, const Load &load)
{
  double sums[4] = {};
  warp.sweep<4>(begin, end, load, [&](int d, int64_t, double term) { sums[d] += term; });
  return warp.join_threads((sums[0] + sums[1]) + (sums[2] + sums[3]), [](double a, double b) { return a + b; });
}

template <class RowSum>
struct SumRows {
  Slices  A;
  RowSum  op;
  double *segment_sums;

  SKUA_INLINE void sum_segment(Warp warp, Index s) const
  {
    const Segment segment = A.segments[s];
    const Index  *columns = A.segment_columns(segment);
    const Index   row     = A.row(segment.slot);
    const double  sum =
        sum_range(warp, segment.position, A.segment_end(segment), [&](int64_t p) { return op.term(row, columns[p], A.value[p]); });
    if (warp.thread != 0) return;
    if (A.length(segment.slot) > segment_length) segment_sums[s] = sum;
    else op.finish(row, sum);
  }

  // As Cursor::walk, but lanes whose rows have ended load too, and drop the term. With no branch, the loads can all be in flight.
  template <class Column>
  SKUA_INLINE void sum_jagged(Warp warp, Cursor &cursor, const Column &column, const PerLane<Index> &row, PerLane<double> &sum) const
  {
    for (int k = 0, width = warp.max(cursor.length); k < width; k += depth) {
      PerLane<Index>  columns[depth];
      PerLane<double> values[depth];
      SKUA_UNROLL
      for (int d = 0; d < depth; d++) {
        const PerLane<Index> position = cursor.step(warp, k + d);
        warp.each([&](int lane) {
          columns[d][lane] = column(lane, k + d, position[lane]);
          values[d][lane]  = A.value[position[lane]];
        });
      }
      SKUA_UNROLL
      for (int d = 0; d < depth; d++)
        warp.each([&](int lane) {
          const double more = sum[lane] + op.term(row[lane], columns[d][lane], values[d][lane]);
          sum[lane]         = k + d < cursor.length[lane] ? more : sum[lane];
        });
    }
  }

  template <class Column>
  SKUA_INLINE void sum_row_by_row(Cursor &cursor, const Column &column) const
  {
    for (int lane = 0; lane < warp_lanes; lane++) {
      if (cursor.length[lane] < 0) continue;
      const Index row = A.row(Index(cursor.first_slot + lane));
      double      sum = 0;
      vendor::prefetch_ahead(A.value + cursor.next);
      for (int k = 0; k < cursor.length[lane]; k++, cursor.next++) sum += op.term(row, column(lane, k, cursor.next), A.value[cursor.next]);
      op.finish(row, sum);
    }
  }

  template <class Column>
  SKUA_INLINE void sum_slice(Warp warp, Cursor &cursor, const Column &column) const
  {
    if (!cursor.interleaved(warp)) return sum_row_by_row(cursor, column);
    PerLane<double> sum = {};
    PerLane<Index>  row;
    warp.each([&](int lane) { row[lane] = cursor.row(A, lane); });
    if constexpr (jagged) sum_jagged(warp, cursor, column, row, sum);
    else
      cursor.walk(
          warp, [&](int lane, int k, Position position) { sum[lane] += op.term(row[lane], column(lane, k, position), A.value[position]); });
    warp.each([&](int lane) {
      if (cursor.length[lane] >= 0) op.finish(row[lane], sum[lane]);
    });
  }

  // The lanes' columns are consecutive, so a CPU reads x a vector at a time.
  SKUA_INLINE void sum_uniform_slice(Warp warp, Index s) const
  {
    const int64_t   first   = int64_t(s) * warp_lanes;
    const Index    *pattern = A.patterns + A.pattern_of[first];
    const double   *value   = A.value + A.slices[s].start;
    PerLane<double> sum     = {};
    for (Index k = 1; k <= pattern[0]; k++, value += warp_lanes) {
      vendor::prefetch_ahead(value);
      warp.each([&](int lane) { sum[lane] += op.term(first + lane, first + pattern[k] + lane, value[lane]); });
    }
    warp.each([&](int lane) { op.finish(first + lane, sum[lane]); });
  }

  SKUA_INLINE void operator()(Warp warp, int64_t w) const
  {
    if (w < A.segment_count) return sum_segment(warp, Index(w));
    const auto s = Index(w - A.segment_count);
    if (!jagged && A.has_one_pattern(s)) return sum_uniform_slice(warp, s);
    open_slice(A, warp, s, [&](Cursor &cursor, const auto &column) { sum_slice(warp, cursor, column); });
  }
};

template <class RowSum>
struct JoinSegments {
  Slices        A;
  RowSum        op;
  const Index  *split_rows;
  const double *segment_sums;

  SKUA_INLINE void operator()(Warp warp, int64_t w) const
  {
    const Index  first = split_rows[w], slot = A.segments[first].slot;
    const double sum =
        sum_range(warp, first, first + divide_up(A.length(slot), segment_length), [&](int64_t s) { return segment_sums[s]; });
    if (warp.thread == 0) op.finish(A.row(slot), sum);
  }
};

} // namespace row_sums

template <class RowSum>
void sum_rows(const skua_layout &layout, const RowSum &op)
{
  const Slices A = layout.view();
  for_each_warp(A.warps(), row_sums::SumRows<RowSum>{A, op, layout.segment_sums.data()});
  for_each_warp(layout.split_rows.size(), row_sums::JoinSegments<RowSum>{A, op, layout.split_rows.data(), layout.segment_sums.data()});
}

// Sets y to z, or to zero without z, in the rows that have no slot. It may do so in the others too.
void fill_empty_rows(const skua_layout &layout, const double *z, double *y);

} // namespace skua
