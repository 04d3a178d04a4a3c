// SOR. Relaxing blocks of rows is relaxing single rows of D^-1 A x = D^-1 b, where D has the blocks. Their rows have the same
// columns, so that matrix has A's pattern, and the rows of a block no longer wait for each other.
#include "interop/primitives/reduction.hpp"
#include "interop/triangular/sweep.hpp"

using namespace skua;

namespace {

constexpr int most_block_rows = SKUA_MOST_BLOCK_ROWS;

struct Blocks {
  Index        rows;
  const Index *first, *start, *column;
  skua_scalar *inverse;

  explicit Blocks(const skua_triangles &T)
      : rows(T.rows), first(T.block.data()), start(T.block_start.data()), column(T.block_column.data()), inverse(T.inverse.data())
  {
  }

  SKUA_INLINE int size(Index row) const
  {
    int n = 1;
    while (first[row] + n < rows && first[first[row] + n] == first[row]) n++;
    return n;
  }

  // Row `row` of D^-1 times the column that has term(r) in row r.
  template <class Term>
  SKUA_INLINE skua_scalar apply(Index row, const Term &term) const
  {
    skua_scalar sum = 0;
    for (int k = 0, n = size(row); k < n; k++) sum += inverse[int64_t(row) * most_block_rows + k] * term(first[row] + k);
    return sum;
  }
};

// Gauss-Jordan with row exchanges, by a block's first row. Gives whether the block is singular.
struct Invert {
  Blocks             blocks;
  const skua_scalar *values;

  SKUA_INLINE bool operator()(int64_t row) const
  {
    if (blocks.first[row] != row) return false;
    const int   n                                       = blocks.size(Index(row));
    skua_scalar a[most_block_rows][2 * most_block_rows] = {};
    for (int i = 0; i < n; i++)
      for (int j = 0; j < 2 * n; j++) a[i][j] = j < n ? values[blocks.column[row + i] + j] : j - n == i;
    for (int k = 0; k < n; k++) {
      int best = k;
      for (int i = k + 1; i < n; i++) best = magnitude(a[i][k]) > magnitude(a[best][k]) ? i : best;
      const skua_scalar pivot = a[best][k];
      if (magnitude(pivot) < least_pivot) return true;
      for (int j = 0; j < 2 * n; j++) {
        const skua_scalar scaled = a[best][j] / pivot;
        a[best][j]               = a[k][j];
        a[k][j]                  = scaled;
      }
      for (int i = 0; i < n; i++)
        for (int j = 2 * n - 1; j >= k && i != k; j--) a[i][j] -= a[i][k] * a[k][j];
    }
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) blocks.inverse[(row + i) * most_block_rows + j] = a[i][n + j];
    return false;
  }

  static constexpr skua_real least_pivot = 100 * epsilon; // below which PETSc reports a block of one row
};

bool prepare_blocks(const skua_triangles &T, const skua_scalar *values)
{
  const Blocks     blocks(T);
  const PlacedView A(T.matrix);
  const Index     *item = T.matrix.pattern.item.data(), *number = T.number.data();
  if (find_first(T.rows, Invert{blocks, values}) >= 0) return true;
  for_each(
      T.places, KOKKOS_LAMBDA(int64_t place) {
        const Index row = number[place];
        for (Index p = A.start[place]; p < A.start[place + 1]; p++)
          A.value[p] = blocks.apply(row, [&](Index r) { return values[blocks.start[r] + (item[p] - blocks.start[row])]; });
      });
  return false;
}

bool prepare_rows(const skua_triangles &T, const skua_scalar *values, skua_real omega, skua_real shift)
{
  const PlacedView A(T.matrix);
  const Index     *item  = T.matrix.pattern.item.data();
  skua_scalar     *scale = T.scale.data();
  for_each(
      T.matrix.value.size(), KOKKOS_LAMBDA(int64_t p) { A.value[p] = values[item[p]]; });
  return find_first(
             T.places, KOKKOS_LAMBDA(int64_t place) {
               if (A.start[place] == A.start[place + 1]) return false;
               scale[place] = omega / (shift + A.value[A.diagonal[place]]);
               return A.value[A.diagonal[place]] == 0;
             }) >= 0;
}

const skua_scalar *scale_rhs(const skua_triangles &T, const skua_scalar *b)
{
  const Blocks blocks(T);
  skua_scalar *scaled = T.scaled_rhs.data();
  for_each(
      T.rows, KOKKOS_LAMBDA(int64_t row) { scaled[row] = blocks.apply(Index(row), [&](Index r) { return b[r]; }); });
  return scaled;
}

void gather_guess(const skua_triangles &T, const skua_scalar *x, skua_scalar *by_place)
{
  const Index *number = T.number.data();
  for_each(
      T.places, KOKKOS_LAMBDA(int64_t place) { by_place[place] = number[place] < 0 ? 0 : x[number[place]]; });
}

} // namespace

skua_status skua_triangles_prepare_sweeps(skua_triangles *T, const skua_scalar *values, skua_real omega, skua_real shift, bool *singular)
{
  T->omega = omega;
  return guarded([&] { *singular = T->block.size() ? prepare_blocks(*T, values) : prepare_rows(*T, values, omega, shift); });
}

// The two results take turns as the old one.
skua_status skua_triangles_relax(skua_triangles *T, skua_sweeps sweeps, const skua_scalar *b, skua_scalar *x)
{
  return guarded([&] {
    const bool         blocks = T->block.size();
    const int          halves = sweeps.forward + sweeps.backward;
    const int64_t      count  = int64_t(sweeps.rounds) * halves;
    const skua_scalar *rhs    = blocks ? scale_rhs(*T, b) : b;
    if (!sweeps.from_zero) gather_guess(*T, x, T->result(1));
    for (int64_t s = 0; s < count; s++) {
      const int  k        = int(s % 2);
      const bool backward = halves == 2 ? k == 1 : sweeps.backward;
      T->unset_results(k, 1);
      T->in_order(k, backward,
                  Sweep{PlacedView(T->matrix),
                        backward,
                        {rhs, T->row_at()},
                        blocks ? nullptr : T->scale.data(),
                        T->result(k),
                        {s == count - 1 ? x : nullptr, T->row_at()},
                        s == 0 && sweeps.from_zero ? nullptr : T->result(1 - k),
                        T->omega});
    }
  });
}
