#include "interop/amg/interpolation.h"
#include "interop/csr/rows.hpp"

using namespace skua;

namespace {

// A row whose diagonal is less than its couplings would extrapolate. It may by this much.
constexpr Real largest_sum = 1.5;

// Keeps the largest entries of a row, in registers. Of equal ones the earlier wins.
template <int Most>
struct Truncate {
  skua_csr      W, P;
  const Index  *number;
  const Scalar *row_sum;

  SKUA_INLINE void operator()(int64_t i) const
  {
    const Index first = P.start[i], length = P.start[i + 1] - first;
    if (number[i] >= 0) {
      P.column[first] = number[i];
      P.value[first]  = 1;
      return;
    }
    Real   size[Most];
    Index  place[Most] = {};
    Scalar whole       = 0;
    for (Real &unset : size) unset = -1;
    for (Index p = W.start[i]; p < W.start[i + 1]; p++) {
      const Real own = magnitude(W.value[p]);
      whole -= W.value[p];
      SKUA_UNROLL
      for (int k = Most - 1; k >= 0; k--) {
        const bool passes_next = k > 0 && own > size[greater(k - 1, 0)];
        if (!(own > size[k])) continue;
        size[k]  = passes_next ? size[greater(k - 1, 0)] : own;
        place[k] = passes_next ? place[greater(k - 1, 0)] : p;
      }
    }
    Real kept = 0;
    SKUA_UNROLL
    for (int k = 0; k < Most; k++) kept += k < length ? size[k] : 0;
    const Real sum = kept > 0 ? 1 / greater(1 + row_sum[i] / whole, 1 / largest_sum) : 0;
    SKUA_UNROLL
    for (int k = 0; k < Most; k++) {
      if (k >= length) continue;
      P.column[first + k] = W.column[place[k]];
      P.value[first + k]  = kept > 0 ? sum * (size[k] / kept) : 0;
    }
  }
};

template <class T>
void inject(const skua_csr P, const Index *number, const T *fine, T *coarse)
{
  clear(coarse, P.columns);
  for_each(
      P.rows, KOKKOS_LAMBDA(int64_t i) {
        if (number[i] >= 0) coarse[P.column[P.start[i]]] = fine[i];
      });
}

} // namespace

skua_status skua_amg_direct_weights(const skua_csr *strong, const skua_index *number, skua_index coarse_rows, skua_csr *weights)
{
  return guarded([&] {
    const skua_csr      S = *strong;
    Csr                 result(S.rows, coarse_rows);
    const Array<Scalar> divisors(S.rows);
    Scalar             *divisor = divisors.data();
    Index              *length  = result.start.data();
    const auto is_source        = KOKKOS_LAMBDA(Index i, Index p) { return number[i] >= 0 ? S.column[p] == i : number[S.column[p]] >= 0; };
    for_each_row(
        S, KOKKOS_LAMBDA(const Row &row) {
          Scalar       to_coarse = 0, to_fine = 0;
          const Index  sources = row.count([&](Index p) {
            const bool source = is_source(row.index, p);
            to_coarse += source ? S.value[p] : 0;
            to_fine += source ? 0 : S.value[p];
            return source;
          });
          const Index  fine    = row.end - row.begin - 1 - sources;
          const Scalar sum     = row.join(to_coarse + to_fine / Real(greater<Index>(fine, 1)));
          if (!row.leads) return;
          length[row.index]  = sources;
          divisor[row.index] = sum;
        });
    const skua_csr Z = result.allocate();
    for_each_row<writing>(
        S, KOKKOS_LAMBDA(const Row &row) {
          row.select([&](Index p) { return is_source(row.index, p); }, Z.start[row.index],
                     [&](Index p, Index q) {
                       Z.column[q] = number[S.column[p]];
                       Z.value[q]  = S.column[p] == row.index ? 1 : S.value[p] / divisor[row.index];
                     });
        });
    *weights = result.disown();
  });
}

skua_status skua_amg_truncate(const skua_csr *product, const skua_index *number, const skua_scalar *row_sum, int most, skua_csr *truncated)
{
  return guarded([&] {
    const skua_csr W = *product;
    Csr            result(W.rows, W.columns);
    Index         *length = result.start.data();
    for_each(
        W.rows, KOKKOS_LAMBDA(int64_t i) { length[i] = number[i] >= 0 ? 1 : lesser<Index>(W.start[i + 1] - W.start[i], most); });
    const skua_csr P = result.allocate();
    if (most <= SKUA_AMG_MOST_WEIGHTS / 2) for_each(W.rows, Truncate<SKUA_AMG_MOST_WEIGHTS / 2>{W, P, number, row_sum});
    else for_each(W.rows, Truncate<SKUA_AMG_MOST_WEIGHTS>{W, P, number, row_sum});
    *truncated = result.disown();
  });
}

skua_status skua_amg_injection(skua_index n, const skua_index *number, skua_index coarse_rows, skua_csr *injection)
{
  return guarded([&] {
    Csr            result(n, coarse_rows);
    const skua_csr P = result.allocate(n);
    for_each(
        int64_t(n) + 1, KOKKOS_LAMBDA(int64_t i) {
          P.start[i] = Index(i);
          if (i == n) return;
          P.column[i] = number[i];
          P.value[i]  = 1;
        });
    *injection = result.disown();
  });
}

skua_status skua_amg_inject_scalars(const skua_csr *P, const skua_index *number, const skua_scalar *fine, skua_scalar *coarse)
{
  return guarded([&] { inject(*P, number, fine, coarse); });
}

skua_status skua_amg_inject_indices(const skua_csr *P, const skua_index *number, const skua_index *fine, skua_index *coarse)
{
  return guarded([&] { inject(*P, number, fine, coarse); });
}

// All weights of a row become multiples of one power of two, so small that floats just hold them. The first takes up the others' errors.
skua_status skua_amg_round_weights(const skua_csr *weights)
{
  return guarded([&] {
    const skua_csr P = *weights;
    for_each(
        P.rows, KOKKOS_LAMBDA(int64_t i) {
          const Index first = P.start[i], end = P.start[i + 1];
          Scalar      sum  = 0;
          Real        size = FLT_MIN / FLT_EPSILON;
          for (Index p = first; p < end; p++) {
            sum += P.value[p];
            size += magnitude(P.value[p]);
          }
          const Real step = ldexp(2 * FLT_EPSILON, ilogb(size)), steps = 1 / step;
          Scalar     rest = rint(sum * steps) * step;
          for (Index p = first + 1; p < end; p++) rest -= P.value[p] = rint(P.value[p] * steps) * step;
          if (first < end) P.value[first] = rest;
        });
  });
}
