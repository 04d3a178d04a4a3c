// Solves with the factors of factor.cpp.
#include "interop/triangular/sweep.hpp"

using namespace skua;

namespace {

void update_transpose(skua_triangles &T)
{
  const PlacedView A(T.matrix);
  const auto       entries = Index(T.matrix.value.size());
  if (!T.transpose.value.size()) {
    Places places(Array<Index>::copy_of(A.column, entries), Array<Index>(entries));
    Index *row = places.column.data();
    for_each(
        T.places, KOKKOS_LAMBDA(int64_t place) {
          for (Index p = A.start[place]; p < A.start[place + 1]; p++) row[p] = Index(place);
        });
    T.transpose.pattern = arrange(T.places, T.places, places);
    T.transpose.complete();
  }
  const Index *item  = T.transpose.pattern.item.data();
  skua_scalar *value = T.transpose.value.data();
  for_each(
      T.transpose_stale ? entries : 0, KOKKOS_LAMBDA(int64_t p) { value[p] = A.value[item[p]]; });
  T.transpose_stale = false;
}

// R = D^(-1/2) U, where D has the pivots. So R^-T = D^(-1/2) L^-1, and R^-1 = U^-1 D^(1/2).
void solve_half(const skua_triangles &T, bool second, const skua_scalar *b, skua_scalar *x)
{
  const PlacedView   A(T.matrix);
  const Index       *number = T.number.data();
  const skua_scalar *scale  = T.scale.data();
  skua_scalar       *inner  = T.result(0);
  if (!second) T.in_order(0, false, Sweep{A, false, {b, T.row_at()}, nullptr, inner, {}});
  for_each(
      T.places, KOKKOS_LAMBDA(int64_t place) {
        if (number[place] < 0) return;
        if (second) inner[place] = b[number[place]] / square_root(scale[place]);
        else x[number[place]] = inner[place] * square_root(scale[place]);
      });
  if (second) T.in_order(1, true, Sweep{A, true, {inner}, scale, T.result(1), {x, T.column_at()}});
}

} // namespace

skua_status skua_triangles_solve(skua_triangles *T, skua_solve_kind kind, const skua_scalar *b, skua_scalar *x)
{
  return guarded([&] {
    const bool transposed = kind == SKUA_SOLVE_TRANSPOSED;
    if (transposed) update_transpose(*T);
    T->unset_results(0, 2);
    if (kind >= SKUA_SOLVE_FIRST_HALF) return solve_half(*T, kind == SKUA_SOLVE_SECOND_HALF, b, x);

    // The pivots go with U, which comes first in the transpose.
    const PlacedView   A(transposed ? T->transpose : T->matrix);
    const Index       *from = transposed ? T->column_at() : T->row_at(), *to = transposed ? T->row_at() : T->column_at();
    const skua_scalar *scale = T->scale.data();
    T->in_order(0, false, Sweep{A, false, {b, from}, transposed ? scale : nullptr, T->result(0), {}});
    T->in_order(1, true, Sweep{A, true, {T->result(0)}, transposed ? nullptr : scale, T->result(1), {x, to}});
  });
}
