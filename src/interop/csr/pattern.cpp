#include "interop/csr/pattern.hpp"
#include "interop/primitives/reduction.hpp"
#include "interop/primitives/scan.hpp"

using namespace skua;

namespace {

void place(skua_entries entries, skua_window window, Index *row_of, Index *column_of)
{
  for_each(
      entries.count, KOKKOS_LAMBDA(int64_t i) {
        const Index row = entries.row[i] - window.first_row, column = entries.column[i];
        const bool  inside = column >= window.first_column && column < window.end_column;
        const bool  taken  = row >= 0 && row < window.rows && column >= 0 && inside == (window.all_columns == 0);
        row_of[i]          = taken ? row : -1;
        column_of[i]       = inside ? column - window.first_column : column;
      });
}

// Leaves one entry for each place, and gives the first item of each.
Array<Index> merge_duplicates(const Places &places, Arrangement &sorted)
{
  const auto   items  = Index(sorted.item.size());
  const Index *row_of = places.row.data(), *item = sorted.item.data(), *column = sorted.column.data();
  Index       *start = sorted.start.data();

  const auto opens = KOKKOS_LAMBDA(int64_t p)
  {
    return Index(p == 0 || column[p] != column[p - 1] || row_of[item[p]] != row_of[item[p - 1]]);
  };
  const auto count = Index(reduce<Sum<int64_t>>(
      items, KOKKOS_LAMBDA(int64_t p) { return int64_t(opens(p)); }));
  if (count == items) return {};

  Array<Index> first_items(count + 1), columns(count);
  Index       *first = first_items.data(), *merged_column = columns.data();
  scan<Index>(
      items, opens, KOKKOS_LAMBDA(int64_t p, Index entry, Index is_first) {
        if (!is_first) return;
        first[entry]         = Index(p);
        merged_column[entry] = column[p];
      });
  copy(first + count, &items, sizeof items);
  for_each(
      sorted.rows + 1,
      KOKKOS_LAMBDA(int64_t row) { start[row] = first_where(Index(0), count, [&](Index entry) { return first[entry] >= start[row]; }); });
  sorted.column = std::move(columns);
  return first_items;
}

bool is_in_order(const skua_entries parts[2], skua_window window)
{
  const skua_entries list = parts[0];
  if (!list.count || parts[1].count || window.all_columns) return false;
  return !reduce<Largest<int64_t>>(
      list.count, KOKKOS_LAMBDA(int64_t i) {
        const Index row = list.row[i], column = list.column[i];
        const bool  inside =
            row >= window.first_row && row < window.first_row + window.rows && column >= window.first_column && column < window.end_column;
        const bool rises = i == 0 || list.row[i - 1] < row || (list.row[i - 1] == row && list.column[i - 1] < column);
        return int64_t(!inside || !rises);
      });
}

// It needs neither a sort nor a map, which would each take as much memory as the list.
skua_pattern pattern_in_order(skua_entries list, skua_window window)
{
  skua_pattern pattern;
  pattern.merged = {window.rows, window.end_column - window.first_column, Array<Index>(window.rows + 1), Array<Index>(list.count), {}};
  pattern.split  = list.count;
  Index *start = pattern.merged.start.data(), *column = pattern.merged.column.data();
  for_each(
      window.rows + 1, KOKKOS_LAMBDA(int64_t row) {
        start[row] = first_where(Index(0), list.count, [&](Index i) { return list.row[i] >= window.first_row + row; });
      });
  for_each(
      list.count, KOKKOS_LAMBDA(int64_t i) { column[i] = list.column[i] - window.first_column; });
  return pattern;
}

skua_pattern pattern_of(const skua_entries parts[2], skua_window window)
{
  const Index  split = parts[0].count;
  const Places places(checked_index(int64_t(split) + parts[1].count));
  place(parts[0], window, places.row.data(), places.column.data());
  place(parts[1], window, places.row.data() + split, places.column.data() + split);
  return {window.rows, window.all_columns ? window.all_columns : window.end_column - window.first_column, places, split};
}

} // namespace

skua_pattern::skua_pattern(Index rows, Index columns, const Places &places, Index first_part)
    : merged(arrange(rows, columns, places)), first_item(merge_duplicates(places, merged)), split(first_part)
{
}

skua_status skua_pattern_create(const skua_entries parts[2], skua_window window, skua_pattern **pattern)
{
  return guarded(
      [&] { *pattern = new skua_pattern(is_in_order(parts, window) ? pattern_in_order(parts[0], window) : pattern_of(parts, window)); });
}

void skua_pattern_destroy(skua_pattern **pattern) { delete std::exchange(*pattern, nullptr); }

skua_csr skua_pattern_csr(const skua_pattern *pattern, Scalar *value) { return pattern->merged.csr(value); }

bool skua_pattern_is_in_order(const skua_pattern *pattern) { return pattern->merged.item.size() < pattern->merged.column.size(); }

skua_status skua_pattern_gather(const skua_pattern *pattern, const skua_scalar *first_part, const skua_scalar *second_part, bool add,
                                skua_scalar *value)
{
  return guarded([&] { gather_values(*pattern, first_part, second_part, add, value); });
}

skua_status skua_csr_assemble(const skua_entries parts[2], const skua_scalar *const values[2], skua_window window, skua_csr *csr)
{
  return guarded([&] {
    skua_pattern  pattern = pattern_of(parts, window);
    Array<Scalar> value(pattern.merged.column.size());
    gather_values(pattern, values[0], values[1], false, value.data());
    *csr = pattern.merged.csr(value.disown());
    pattern.merged.start.disown();
    pattern.merged.column.disown();
  });
}
