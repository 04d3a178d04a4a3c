#include "interop/csr/entries.h"
#include "interop/csr/rows.hpp"

using namespace skua;

namespace {

skua_entries create(int64_t count)
{
  Array<Index> row(checked_index(count)), column(count);
  return {Index(count), row.disown(), column.disown()};
}

SKUA_INLINE bool keeps(const skua_keep &keep, int64_t row, int64_t column, Scalar value)
{
  if (keep.kind == SKUA_KEEP_BAND) return keep.lowest <= column - row && column - row <= keep.highest;
  if (keep.kind == SKUA_KEEP_LARGE) return row == column || !(magnitude(value) <= keep.tolerance);
  return column != keep.column;
}

} // namespace

skua_status skua_entries_create(int64_t count, skua_entries *entries)
{
  return guarded([&] { *entries = create(count); });
}

void skua_entries_destroy(skua_entries *entries)
{
  release(entries->row);
  release(entries->column);
  *entries = {};
}

void skua_csr_destroy(skua_csr *csr)
{
  release(csr->start);
  release(csr->column);
  release(csr->value);
  *csr = {};
}

skua_status skua_expand_rows(const skua_csr *csr, skua_index *row)
{
  return guarded([&] {
    const Index *start = csr->start, rows = csr->rows;
    for_each(
        csr->entries, KOKKOS_LAMBDA(int64_t p) { row[p] = first_where(Index(0), rows, [&](Index r) { return start[r + 1] > p; }); });
  });
}

skua_status skua_renumber(skua_index n, skua_numbering numbering, skua_index *index)
{
  return guarded([&] {
    if (numbering.first == 0 && !numbering.others) return;
    for_each(
        n, KOKKOS_LAMBDA(int64_t i) {
          if (index[i] >= 0) index[i] = index[i] < numbering.own ? numbering.first + index[i] : numbering.others[index[i] - numbering.own];
        });
  });
}

skua_status skua_localize(skua_index n, skua_numbering numbering, skua_index count, skua_index *index)
{
  return guarded([&] {
    if (numbering.first == 0 && count == 0) return;
    for_each(
        n, KOKKOS_LAMBDA(int64_t i) {
          const Index global = index[i], own = global - numbering.first;
          index[i] = own >= 0 && own < numbering.own
                         ? own
                         : numbering.own + first_where(Index(0), count, [&](Index k) { return numbering.others[k] >= global; });
        });
  });
}

skua_status skua_entries_filter(skua_entries entries, const skua_scalar *values, skua_keep keep)
{
  return guarded([&] {
    for_each(
        entries.count, KOKKOS_LAMBDA(int64_t i) {
          if (!keeps(keep, entries.row[i], entries.column[i], values[i])) entries.row[i] = -1;
        });
  });
}

skua_status skua_entries_of_column(skua_entries entries, skua_index first_row, skua_index column, const skua_scalar *values)
{
  return guarded([&] {
    for_each(
        entries.count, KOKKOS_LAMBDA(int64_t i) {
          entries.row[i]    = values[i] == 0 ? -1 : first_row + Index(i);
          entries.column[i] = column;
        });
  });
}

skua_status skua_entries_of_dense(skua_entries entries, skua_index columns, const skua_scalar *values)
{
  return guarded([&] {
    for_each(
        entries.count, KOKKOS_LAMBDA(int64_t i) {
          entries.row[i]    = values[i] == 0 ? -1 : Index(i) / columns;
          entries.column[i] = Index(i) % columns;
        });
  });
}

skua_status skua_entries_repeat(skua_entries from, const skua_scalar *values, skua_index k, skua_entries to, skua_scalar *repeated)
{
  return guarded([&] {
    for_each(
        to.count, KOKKOS_LAMBDA(int64_t i) {
          const Index source = Index(i) / k, component = Index(i) % k;
          to.row[i]    = k * from.row[source] + component;
          to.column[i] = k * from.column[source] + component;
          repeated[i]  = values[source];
        });
  });
}

skua_status skua_entries_find_beyond(skua_entries entries, skua_index rows, skua_index columns, skua_index *found)
{
  return guarded([&] {
    *found = find_first(
        entries.count, KOKKOS_LAMBDA(int64_t i) {
          const Index row = entries.row[i], column = entries.column[i];
          return row >= 0 && column >= 0 && (row >= rows || column >= columns);
        });
  });
}

skua_status skua_entries_select_foreign(skua_entries entries, skua_index first_row, skua_index end_row, skua_entries *foreign,
                                        skua_index **numbers)
{
  return guarded([&] {
    const auto is_foreign = KOKKOS_LAMBDA(int64_t i)
    {
      const Index row = entries.row[i];
      return int64_t(row >= 0 && entries.column[i] >= 0 && (row < first_row || row >= end_row));
    };
    Array<Index>       found(reduce<Sum<int64_t>>(entries.count, is_foreign));
    const skua_entries selected = *foreign = create(found.size());
    Index             *number              = found.data();
    if (selected.count)
      scan<int64_t>(
          entries.count, is_foreign, KOKKOS_LAMBDA(int64_t i, int64_t k, int64_t chosen) {
            if (!chosen) return;
            selected.row[k]    = entries.row[i];
            selected.column[k] = entries.column[i];
            number[k]          = Index(i);
          });
    *numbers = found.disown();
  });
}
