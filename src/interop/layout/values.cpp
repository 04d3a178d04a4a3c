#include "interop/layout/values.h"
#include "interop/layout/values.hpp"
#include "interop/primitives/reduction.hpp"

using namespace skua;

namespace {

SKUA_INLINE Scalar apply(skua_affine edit, Scalar value)
{
  const Scalar scaled = edit.scale == 0 ? 0 : edit.scale * value;
  return edit.shift == 0 ? scaled : scaled + edit.shift;
}

int64_t count_not_negative(Index n, const Index *array)
{
  return reduce<Sum<int64_t>>(
      n, KOKKOS_LAMBDA(int64_t i) { return int64_t(array[i] >= 0); });
}

} // namespace

template void skua::get_values(const Layout<Scalar> &, Scalar *);

skua_status skua_layout_get_values(const skua_layout *A, skua_scalar *values)
{
  return guarded([&] { get_values(*A, values); });
}

skua_status skua_layout_get_places(const skua_layout *A, skua_index shift, skua_index *row, skua_index *column)
{
  return guarded([&] {
    for_each_entry(
        A->view(), KOKKOS_LAMBDA(const Entry &entry) {
          row[entry.in_csr]    = entry.row;
          column[entry.in_csr] = entry.column + shift;
        });
  });
}

skua_status skua_layout_edit(skua_layout *A, const skua_edit *edit)
{
  return guarded([&] {
    const skua_edit e     = *edit;
    Scalar         *value = A->value.data();
    for_each_entry(
        A->view(), KOKKOS_LAMBDA(const Entry &entry) {
          const Index column = e.global_column ? e.global_column[entry.column] : e.first_column + entry.column;
          Scalar      edited = apply(column == e.first_row + entry.row ? e.on_diagonal : e.off_diagonal, value[entry.position]);
          if (e.left) edited *= e.left[entry.row];
          if (e.right) edited *= e.right[entry.column];
          value[entry.position] = edited;
        });
  });
}

skua_status skua_layout_zero_rows(skua_layout *A, skua_index count, const skua_index *rows, skua_scalar diagonal)
{
  return guarded([&] {
    if (count == 0) return;
    const auto marks  = Array<char>::zeros(A->rows);
    char      *marked = marks.data();
    Scalar    *value  = A->value.data();
    for_each(
        count, KOKKOS_LAMBDA(int64_t k) { marked[rows[k]] = 1; });
    for_each_entry(
        A->view(), KOKKOS_LAMBDA(const Entry &entry) {
          if (marked[entry.row]) value[entry.position] = entry.row == entry.column ? diagonal : 0;
        });
  });
}

skua_status skua_layout_find_diagonal(const skua_layout *A, skua_index *where, skua_index *missing)
{
  return guarded([&] {
    const Index rows = A->rows;
    for_each(
        2 * int64_t(rows), KOKKOS_LAMBDA(int64_t i) { where[i] = -1; });
    for_each_entry(
        A->view(), KOKKOS_LAMBDA(const Entry &entry) {
          if (entry.row != entry.column) return;
          where[entry.row]                 = entry.position;
          where[int64_t(rows) + entry.row] = entry.in_csr;
        });
    *missing = lesser(rows, A->columns) - Index(count_not_negative(rows, where));
  });
}

skua_status skua_layout_edit_diagonal(skua_layout *A, const skua_index *where, skua_affine edit, const skua_scalar *addend,
                                      skua_scalar *result)
{
  return guarded([&] {
    Scalar *value = A->value.data();
    for_each(
        A->rows, KOKKOS_LAMBDA(int64_t row) {
          result[row] = where[row] < 0 ? 0 : apply({edit.scale, addend ? addend[row] : edit.shift}, value[where[row]]);
          if (where[row] >= 0) value[where[row]] = result[row];
        });
  });
}

skua_status skua_layout_match(const skua_layout *Y, skua_index first_column, const skua_index *global_column, const skua_csr *X,
                              skua_index *match, skua_index *found)
{
  return guarded([&] {
    const skua_csr x = *X;
    for_each_entry(
        Y->view(), KOKKOS_LAMBDA(const Entry &entry) {
          const Index column = global_column ? global_column[entry.column] : first_column + entry.column, end = x.start[entry.row + 1];
          const Index p         = first_where(x.start[entry.row], end, [&](Index q) { return x.column[q] >= column; });
          match[entry.position] = p < end && x.column[p] == column ? p : -1;
        });
    *found = Index(count_not_negative(Y->entries(), match));
  });
}

skua_status skua_layout_combine_matched(skua_layout *Y, skua_scalar alpha, skua_scalar beta, const skua_index *match, const skua_scalar *x)
{
  return guarded([&] {
    Scalar *y = Y->value.data();
    for_each(
        Y->entries(), KOKKOS_LAMBDA(int64_t p) {
          y[p] = apply({beta, match[p] < 0 ? 0 : alpha * x[match[p]]}, y[p]);
        });
  });
}
