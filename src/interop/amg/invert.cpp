// Gauss-Jordan elimination in place, with pivots from the diagonal, which keeps a symmetric matrix so. Each step is a kernel that reads one
// copy of the matrix and writes the other. A warp does a row, after finding the pivot for itself.
#include "interop/amg/level.h"
#include "interop/amg/noise.hpp"
#include "interop/csr/rows.hpp"

using namespace skua;

namespace {

struct Diagonal {
  Real mass;  // what its rounding errors are relative to
  Real merit; // as a pivot: how far it stands out from them. So those of null vectors come last
};

constexpr Real eliminated = -1; // in place of the merit

struct Candidate {
  Real    merit;
  int64_t row;

  SKUA_INLINE Candidate operator()(const Candidate &a, const Candidate &b) const
  {
    return a.merit > b.merit || (a.merit == b.merit && a.row < b.row) ? a : b;
  }
};

struct Eliminate {
  int64_t         n;
  const Scalar   *M;
  const Diagonal *diagonal;
  Scalar         *next;
  Diagonal       *next_diagonal;
  const Scalar   *sign; // that each diagonal entry had at first

  SKUA_INLINE int64_t find_pivot(Warp warp) const
  {
    Candidate best = {eliminated, 0};
    for (int64_t k = warp.thread; k < n; k += warp_threads) best = Candidate()(best, {diagonal[k].merit, k});
    return warp.join_threads(best, Candidate()).row;
  }

  SKUA_INLINE void operator()(Warp warp, int64_t i) const
  {
    const int64_t k          = find_pivot(warp);
    const Scalar  found      = M[k * n + k];
    const Real    pivot_mass = diagonal[k].mass;
    const Scalar  pivot      = is_noise(found, pivot_mass) ? sign[k] * pivot_mass : found;
    const Scalar  factor     = (i == k ? 1 : -M[i * n + k]) / pivot;
    const Real    mass       = diagonal[i].mass + magnitude(factor) * pivot_mass;
    for (int64_t j = warp.thread; j < n; j += warp_threads) {
      const Scalar entry = j == k ? factor : (i == k ? 0 : M[i * n + j]) + factor * M[k * n + j];
      next[i * n + j]    = entry;
      if (j == i) next_diagonal[i] = {mass, i == k || diagonal[i].merit == eliminated ? eliminated : magnitude(entry) / mass};
    }
  }
};

} // namespace

skua_status skua_amg_invert(const skua_csr *matrix, const skua_real *given_mass, skua_csr *inverse)
{
  return guarded([&] {
    const skua_csr  A = *matrix;
    const int64_t   n = A.rows;
    Csr             result(A.rows, A.rows);
    const skua_csr  X       = result.allocate(checked_index(n * n));
    Array<Scalar>   present = Array<Scalar>::zeros(n * n), signs(n);
    Array<Diagonal> diagonals(n), next_diagonals(n);
    Scalar         *M = present.data(), *sign = signs.data();
    Diagonal       *diagonal = diagonals.data();
    for_each_row(
        A, KOKKOS_LAMBDA(const Row &row) { row.each([&](Index p) { M[row.index * n + A.column[p]] = A.value[p]; }); });
    for_each(
        n * n + 1, KOKKOS_LAMBDA(int64_t p) {
          if (p < n * n) X.column[p] = Index(p % n);
          if (p <= n) X.start[p] = Index(p * n);
          if (p >= n) return;
          sign[p]         = M[p * n + p] < 0 ? -1 : 1;
          const Real mass = given_mass[p] == 0 ? 1 : magnitude(given_mass[p]);
          diagonal[p]     = {mass, magnitude(M[p * n + p]) / mass};
        });
    for (int64_t step = 0; step < n; step++) {
      for_each_warp(n, Eliminate{n, present.data(), diagonals.data(), result.value.data(), next_diagonals.data(), sign});
      std::swap(present, result.value);
      std::swap(diagonals, next_diagonals);
    }
    std::swap(present, result.value);
    *inverse = result.disown();
  });
}
