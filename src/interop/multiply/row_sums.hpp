// Sums along the rows of a layout: the multiply, and all that is shaped like it.
//
// A RowSum gives factor(row, column), of its type Factor; term(value, factor); and finish(row, sum), called once for each row with a slot.
// Terms and sums are of its type Number, which need not be the type of the layout's values. It `gathers` if the factor is its x[column].
#pragma once

#include "interop/csr/rows.hpp"
#include "interop/multiply/block_sums.hpp"
#include "interop/multiply/cpu_sums.hpp"
#include "interop/multiply/far_sums.hpp"

namespace skua {
namespace row_sums {

template <class Number, class Load>
SKUA_INLINE Number sum_range(Warp warp, int64_t begin, int64_t end, const Load &load)
{
  Number sums[4] = {};
  warp.sweep<4>(begin, end, load, [&](int d, int64_t, Number term) { sums[d] += term; });
  return warp.join_threads((sums[0] + sums[1]) + (sums[2] + sums[3]), Sum<Number>());
}

template <class Value>
struct Stored {
  Position row, column;
  Value    value;
};

template <class Value, class Factor>
struct Paired {
  Value  value;
  Factor factor;
};

template <class Value, class RowSum>
struct SumRows {
  using Number = typename RowSum::Number;
  using Pair   = Paired<Value, typename RowSum::Factor>;

  SlicesOf<Value> A;
  RowSum          op;
  Scalar         *segment_sums;

  SKUA_INLINE void finish_segment(Index s, Index slot, Index row, Number sum) const
  {
    if (A.length(slot) > segment_length) segment_sums[s] = sum;
    else op.finish(row, sum);
  }

  SKUA_INLINE void sum_segment(Warp warp, Index s) const
  {
    const Segment segment = A.segments[s];
    const Index  *columns = A.segment_columns(segment);
    const Index   row     = A.row(segment.slot);
    const Number  sum     = sum_range<Number>(warp, segment.position, A.segment_end(segment), [&](int64_t p) {
      return op.term(vendor::read_passing(A.value + p), op.factor(row, vendor::read_passing(columns + p)));
    });
    if (warp.thread == 0) finish_segment(s, segment.slot, row, sum);
  }

  template <class Column, class Read>
  SKUA_INLINE void sum_slice(Warp warp, Cursor &cursor, const Column &column, const Read &read) const
  {
    PerLane<Number> sum = {};
    PerLane<Index>  row;
    warp.each([&](int lane) { row[lane] = A.row(cursor.slot(A, lane)); });
    cursor.walk(
        warp,
        [&](int lane, int k, Position p) {
          return Stored<Value>{row[lane], column(lane, k, p), read(A.value + p)};
        },
        [&](const Stored<Value> &entry) {
          return Pair{entry.value, op.factor(entry.row, entry.column)};
        },
        [&](int lane, const Pair &pair) { sum[lane] += op.term(pair.value, pair.factor); });
    warp.each([&](int lane) {
      if (cursor.length[lane] >= 0) op.finish(row[lane], sum[lane]);
    });
  }

  SKUA_INLINE void sum_short_rows(Warp warp, Index s) const
  {
    if constexpr (!vendor::gpu)
      if (cpu_sums::try_slice(A, op, warp, s)) return;
    open_slice(A, warp, s,
               [&](Cursor &cursor, const auto &column, const auto &read) SKUA_INLINED { sum_slice(warp, cursor, column, read); });
  }

  SKUA_INLINE void operator()(Warp warp, int64_t w) const
  {
    if (w < A.segment_count) sum_segment(warp, Index(w));
    else sum_short_rows(warp, Index(w - A.segment_count));
  }
};

// A kernel of its own, because it needs more registers, which would cost other matrices a sixth of their warps.
template <class Value, class RowSum>
struct SumFarRows {
  SumRows<Value, RowSum> rows;

  SKUA_INLINE void operator()(Warp warp, int64_t w) const
  {
    const SlicesOf<Value> &A = rows.A;
    if (w < A.segment_count) {
      const Segment segment = A.segments[w];
      const auto    sum     = far_sums::sum_segment(A, rows.op, warp, segment);
      if (warp.thread == 0) rows.finish_segment(Index(w), segment.slot, A.row(segment.slot), sum);
    } else if (const Index s = Index(w - A.segment_count); A.slices[s].base < 0) far_sums::sum_slice(A, rows.op, warp, s);
    else rows.sum_short_rows(warp, s);
  }
};

template <class Value, class RowSum>
void start(const Slicing &layout, const SumRows<Value, RowSum> &rows)
{
  if constexpr (vendor::gpu && RowSum::gathers)
    if (layout.far.size() > layout.entries() / 2) return for_each_warp(rows.A.warps(), SumFarRows<Value, RowSum>{rows});
  for_each_warp(rows.A.warps(), rows);
}

template <class RowSum>
struct JoinSegments {
  using Number = typename RowSum::Number;

  Slices        A;
  RowSum        op;
  const Index  *split_rows;
  const Scalar *segment_sums;

  SKUA_INLINE void operator()(Warp warp, int64_t w) const
  {
    const Index  first = split_rows[w], slot = A.segments[first].slot;
    const Number sum = sum_range<Number>(warp, first, first + divide_up(A.length(slot), segment_length),
                                         [&](int64_t s) { return Number(segment_sums[s]); });
    if (warp.thread == 0) op.finish(A.row(slot), sum);
  }
};

template <class Value, class RowSum>
struct SumPlainRow {
  using Pair = Paired<Value, typename RowSum::Factor>;

  PlainRows    A;
  const Value *value;
  RowSum       op;

  SKUA_INLINE void operator()(const Row &row) const
  {
    typename RowSum::Number sum = 0;
    A.open(row.index, [&](const auto &column) SKUA_INLINED {
      row.walk(
          [&](Index p) {
            return Stored<Value>{row.index, column(p), value[p]};
          },
          [&](const Stored<Value> &entry) {
            return Pair{entry.value, op.factor(entry.row, entry.column)};
          },
          [&](const Pair &pair) { sum += op.term(pair.value, pair.factor); });
    });
    sum = row.join(sum);
    if (row.leads) op.finish(row.index, sum);
  }
};

} // namespace row_sums

template <class Value, class RowSum>
void sum_rows(const Layout<Value> &layout, const RowSum &op)
{
  const SlicesOf<Value> A = layout.view_with_values();
  if (layout.is_plain)
    return for_each_row(A.slots, layout.entries(), A.start, reading,
                        row_sums::SumPlainRow<Value, RowSum>{layout.plain_rows(), A.value, op});
  if (A.block == 2) return for_each_warp(A.warps(), SumBlockRows<2, Value, RowSum>{A, op});
  if (A.block == 3) return for_each_warp(A.warps(), SumBlockRows<3, Value, RowSum>{A, op});
  if (A.block == 4) return for_each_warp(A.warps(), SumBlockRows<4, Value, RowSum>{A, op});
  row_sums::start<Value, RowSum>(layout, {A, op, layout.segment_sums.data()});
  for_each_warp(layout.split_rows.size(), row_sums::JoinSegments<RowSum>{A, op, layout.split_rows.data(), layout.segment_sums.data()});
}

// Sets y to z, or to zero without z, in the rows that have no slot. It may do so in the others too.
template <class Number>
void fill_empty_rows(const Slicing &layout, const Number *z, Number *y)
{
  if (layout.finishes_every_row() || z == y) return;
  for_each(
      layout.rows, KOKKOS_LAMBDA(int64_t row) { y[row] = z ? z[row] : 0; });
}

} // namespace skua
