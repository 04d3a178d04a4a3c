// Gauss-Jordan elimination in place, with pivots from the diagonal, which keeps a symmetric matrix so. Each step is a kernel that reads one
// copy of the matrix and writes the other. A warp does a row, after finding the pivot for itself.
#include "interop/amg/level.h"
#include "interop/amg/noise.hpp"
#include "interop/csr/rows.hpp"

using namespace skua;

namespace {

constexpr Real eliminated = -1; // in place of a row's mass

struct Candidate {
  Real    merit;
  int64_t row;

  SKUA_INLINE Candidate operator()(const Candidate &a, const Candidate &b) const
  {
    return a.merit > b.merit || (a.merit == b.merit && a.row < b.row) ? a : b;
  }
};

struct Eliminate {
  int64_t       n;
  const Scalar *M;
  const Real   *mass;
  Scalar       *next;
  Real         *next_mass;
  const Scalar *sign; // that each diagonal entry had at first

  // The entry that stands out most from its rounding errors. So those of null vectors come last.
  SKUA_INLINE int64_t find_pivot(Warp warp) const
  {
    Candidate best = {-1, 0};
    for (int64_t k = warp.thread; k < n; k += warp_threads)
      if (mass[k] != eliminated) best = Candidate()(best, {fabs(M[k * n + k]) / mass[k], k});
    return warp.join_threads(best, Candidate()).row;
  }

  SKUA_INLINE void operator()(Warp warp, int64_t i) const
  {
    const int64_t k      = find_pivot(warp);
    const Scalar  found  = M[k * n + k];
    const Scalar  pivot  = is_noise(found, mass[k]) ? sign[k] * mass[k] : found;
    const Scalar  factor = (i == k ? 1 : -M[i * n + k]) / pivot;
    for (int64_t j = warp.thread; j < n; j += warp_threads) next[i * n + j] = j == k ? factor : (i == k ? 0 : M[i * n + j]) + factor * M[k * n + j];
    if (warp.thread == 0) next_mass[i] = i == k || mass[i] == eliminated ? eliminated : mass[i] + fabs(factor) * mass[k];
  }
};

} // namespace

skua_status skua_amg_invert(const skua_csr *matrix, const skua_real *given_mass, skua_csr *inverse)
{
  return guarded([&] {
    const skua_csr A = *matrix;
    const int64_t  n = A.rows;
    Csr            result(A.rows, A.rows);
    const skua_csr X = result.allocate(checked_index(n * n));
    Array<Scalar>  present = Array<Scalar>::zeros(n * n), signs(n);
    Array<Real>    masses(n), next_masses(n);
    Scalar        *M = present.data(), *sign = signs.data();
    Real          *mass = masses.data();
    for_each_row(
        A, KOKKOS_LAMBDA(const Row &row) { row.each([&](Index p) { M[row.index * n + A.column[p]] = A.value[p]; }); });
    for_each(
        n * n + 1, KOKKOS_LAMBDA(int64_t p) {
          if (p < n * n) X.column[p] = Index(p % n);
          if (p <= n) X.start[p] = Index(p * n);
          if (p >= n) return;
          sign[p] = M[p * n + p] < 0 ? -1 : 1;
          mass[p] = given_mass[p] == 0 ? 1 : fabs(given_mass[p]);
        });
    for (int64_t step = 0; step < n; step++) {
      for_each_warp(n, Eliminate{n, present.data(), masses.data(), result.value.data(), next_masses.data(), sign});
      std::swap(present, result.value);
      std::swap(masses, next_masses);
    }
    std::swap(present, result.value);
    *inverse = result.disown();
  });
}
