#include "interop/csr/arrange.hpp"
#include "interop/primitives/reduction.hpp"
#include "interop/primitives/scan.hpp"

using namespace skua;

namespace {

// Items in their rows, in some order.
struct Rows {
  const Index *start, *row_of_item, *column, *item;

  SKUA_INLINE Index row(Index p) const { return row_of_item[item[p]]; }
  SKUA_INLINE bool  precedes(Index p, Index q) const { return column[p] != column[q] ? column[p] < column[q] : item[p] < item[q]; }
};

// Up to this length, counting an item's predecessors is faster than merging.
constexpr int64_t counted_run = 32;

// Where p belongs once its run of `run` items is sorted. Beyond counted_run, both halves of the run must be sorted.
SKUA_INLINE Index sorted_position(const Rows &rows, Index p, int64_t run)
{
  const Index row_start = rows.start[rows.row(p)], row_end = rows.start[rows.row(p) + 1];
  const Index first = p - Index((p - row_start) & (run - 1)), end = Index(lesser<int64_t>(row_end, first + run));
  if (run == counted_run) {
    Index position = first;
    for (Index q = first; q < end; q++) position += rows.precedes(q, p);
    return position;
  }
  const Index middle  = Index(lesser<int64_t>(end, first + run / 2));
  const auto  follows = [&](Index q) { return !rows.precedes(q, p); };
  return p - middle + (p < middle ? first_where(middle, end, follows) : first_where(first, middle, follows));
}

// A merge sort in which each item finds its own place.
void sort_rows(const Places &places, Arrangement &result)
{
  const auto n    = Index(result.item.size());
  const auto view = [&] { return Rows{result.start.data(), places.row.data(), result.column.data(), result.item.data()}; };
  Rows       rows = view();

  const int64_t longest_unsorted = reduce<Largest<int64_t>>(
      greater<Index>(n - 1, 0), KOKKOS_LAMBDA(int64_t i) {
        const auto p = Index(i);
        if (rows.precedes(p, p + 1)) return int64_t(0);
        const Index row = rows.row(p);
        return int64_t(p + 1 < rows.start[row + 1] ? rows.start[row + 1] - rows.start[row] : 0);
      });
  if (longest_unsorted == 0) return;

  Array<Index> columns(n), items(n);
  for (int64_t run = counted_run; run == counted_run || run / 2 < longest_unsorted; run *= 2) {
    Index *column = columns.data(), *item = items.data();
    for_each(
        n, KOKKOS_LAMBDA(int64_t p) {
          const Index position = sorted_position(rows, Index(p), run);
          column[position]     = rows.column[p];
          item[position]       = rows.item[p];
        });
    std::swap(columns, result.column);
    std::swap(items, result.item);
    rows = view();
  }
}

} // namespace

Arrangement skua::arrange(Index rows, Index columns, const Places &places)
{
  Arrangement  result{rows, columns, Array<Index>::zeros(rows + 1), {}, {}};
  const Index *row_of = places.row.data(), *column_of = places.column.data();
  Index       *start = result.start.data();
  {
    // Items arrive in any order, which the sort then forgets.
    const Array<Index> arrivals(places.row.size());
    Index             *arrival = arrivals.data();
    for_each(
        places.row.size(), KOKKOS_LAMBDA(int64_t i) {
          if (row_of[i] >= 0) arrival[i] = Kokkos::atomic_fetch_add(start + row_of[i], Index(1));
        });

    const Index kept = counts_to_offsets(rows, start);
    result.column    = Array<Index>(kept);
    result.item      = Array<Index>(kept);
    Index *column = result.column.data(), *item = result.item.data();
    for_each(
        places.row.size(), KOKKOS_LAMBDA(int64_t i) {
          if (row_of[i] < 0) return;
          column[start[row_of[i]] + arrival[i]] = column_of[i];
          item[start[row_of[i]] + arrival[i]]   = Index(i);
        });
  }
  sort_rows(places, result);
  return result;
}
