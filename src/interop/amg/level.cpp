#include "interop/amg/level.h"
#include "interop/amg/noise.hpp"
#include "interop/csr/rows.hpp"

using namespace skua;

namespace {

// Two sweeps reduce the error of a row by the square of its other entries' share of the diagonal. Up to this, it needs no coarse level.
constexpr Real isolated_share = 0.1;

struct RowSums {
  Scalar diagonal;
  Real   others; // their magnitudes
};

SKUA_INLINE RowSums sum_row(const skua_csr &A, const Row &row)
{
  RowSums sums = {0, 0};
  row.each([&](Index p) {
    const bool   on_diagonal = A.column[p] == row.index;
    const Scalar value       = A.value[p];
    sums.diagonal += on_diagonal ? value : 0;
    sums.others += on_diagonal ? 0 : magnitude(value);
  });
  return {row.join(sums.diagonal), row.join(sums.others)};
}

// The highest of a few cuts that takes no more than `share` of the row's magnitudes. None is a round multiple of the mean: equal entries
// would lie on it, and rounding could then drop a_ij and keep a_ji.
SKUA_INLINE Real choose_cut(const skua_csr &A, const Row &row, RowSums sums, Real share)
{
  constexpr int  cuts    = 6;
  constexpr Real highest = 1.37, ratio = 0.7;

  const Real others = Real(greater<Index>(row.end - row.begin - 1, 1)), allowed = share * lesser(magnitude(sums.diagonal), sums.others);
  const Real top = highest * sums.others / others, inverse = top >= least_normal && top <= most_finite ? 1 / top : 0;
  float      taken[cuts] = {}; // over `top`
  row.each([&](Index p) {
    const float size = A.column[p] == row.index ? 0 : float(magnitude(A.value[p]) * inverse);
    float       cut  = 1;
    SKUA_UNROLL
    for (int c = 0; c < cuts; c++, cut *= float(ratio)) taken[c] += size <= cut ? size : 0;
  });
  Real chosen = allowed / others / highest, cut = top;
  SKUA_UNROLL
  for (int c = 0; c < cuts; c++, cut *= ratio)
    if (row.join(taken[c]) * top <= allowed && inverse > 0) chosen = greater(chosen, cut);
  return chosen;
}

// Each member is the largest over the rows.
struct Extremes {
  Real    most, inverse_least, most_coupled, inverse_least_coupled;
  int64_t not_finite, zero_diagonal; // counted from the end

  using Value = Extremes;
  SKUA_INLINE static Extremes identity() { return {0, 0, 0, 0, 0, 0}; }
  SKUA_INLINE Extremes        operator()(const Extremes &a, const Extremes &b) const
  {
    return {greater(a.most, b.most),
            greater(a.inverse_least, b.inverse_least),
            greater(a.most_coupled, b.most_coupled),
            greater(a.inverse_least_coupled, b.inverse_least_coupled),
            greater(a.not_finite, b.not_finite),
            greater(a.zero_diagonal, b.zero_diagonal)};
  }
};

skua_amg_survey summarize(Index n, const RowSums *sums, const Index *kind)
{
  const Extremes found = reduce<Extremes>(
      n, KOKKOS_LAMBDA(int64_t i) {
        const Real diagonal = magnitude(sums[i].diagonal), others = sums[i].others;
        if (!(diagonal + others <= most_finite)) return Extremes{0, 0, 0, 0, n - i, 0};
        const Real most = greater(diagonal, others), inverse = diagonal > 0 ? 1 / diagonal : 0;
        const bool coupled = kind[i] != SKUA_AMG_ISOLATED;
        return Extremes{most, inverse, coupled ? most : 0, coupled ? inverse : 0, 0, diagonal == 0 && others > 0 ? n - i : 0};
      });
  const auto row   = [&](int64_t from_end) { return from_end ? Index(n - from_end) : -1; };
  const auto least = [](Real inverse) { return inverse > 0 ? 1 / inverse : infinity; }; // which -fp_trap lets pass
  return {least(found.inverse_least), found.most, least(found.inverse_least_coupled), found.most_coupled, row(found.not_finite),
          row(found.zero_diagonal)};
}

struct Thinning {
  skua_csr    A;
  const Real *cut;

  SKUA_INLINE bool keeps(Index i, Index p) const
  {
    const Index j    = A.column[p];
    const Real  size = magnitude(A.value[p]);
    return j == i || size > cut[i] || size > cut[j];
  }
};

struct CountKept {
  Thinning thinning;
  Index   *length;
  Scalar  *moved; // the sum of the others; may be null

  SKUA_INLINE void operator()(const Row &row) const
  {
    Scalar      sum  = 0;
    const Index kept = row.count([&](Index p) {
      const bool stays = thinning.keeps(row.index, p);
      sum += stays ? 0 : thinning.A.value[p];
      return stays;
    });
    sum              = row.join(sum);
    if (row.leads) length[row.index] = kept;
    if (row.leads && moved) moved[row.index] = sum;
  }
};

} // namespace

skua_status skua_amg_survey_rows(const skua_csr *matrix, bool finest, skua_real share, skua_amg_rows rows, skua_amg_survey *survey)
{
  return guarded([&] {
    const skua_csr       A = *matrix;
    const Array<RowSums> all_sums(A.rows);
    RowSums             *sums = all_sums.data();
    for_each_row(
        A, KOKKOS_LAMBDA(const Row &row) {
          const RowSums own = sum_row(A, row);
          const Real    cut = share > 0 ? choose_cut(A, row, own, share) : 0;
          if (!row.leads) return;
          const Index i    = row.index;
          const Real  size = magnitude(own.diagonal);
          sums[i]          = own;
          rows.cut[i]      = cut;
          if (finest) rows.mass[i] = size;
          if (own.others <= isolated_share * size || is_noise(size, rows.mass[i])) rows.kind[i] = SKUA_AMG_ISOLATED;
        });
    *survey = summarize(A.rows, sums, rows.kind);
  });
}

skua_status skua_amg_thin(const skua_csr *matrix, const skua_real *cut, skua_csr *thinned)
{
  return guarded([&] {
    const skua_csr      A = *matrix;
    const Thinning      thinning{A, cut};
    Csr                 result(A.rows, A.columns);
    const Array<Scalar> all_moved(A.rows);
    Scalar             *moved = all_moved.data();
    for_each_row(A, CountKept{thinning, result.start.data(), moved});
    const skua_csr T = result.allocate();
    for_each_row<writing>(
        A, KOKKOS_LAMBDA(const Row &row) {
          row.select([&](Index p) { return thinning.keeps(row.index, p); }, T.start[row.index],
                     [&](Index p, Index q) {
                       T.column[q] = A.column[p];
                       T.value[q]  = A.value[p] + (A.column[p] == row.index ? moved[row.index] : 0);
                     });
        });
    *thinned = result.disown();
  });
}

skua_status skua_amg_count_thinned(const skua_csr *A, const skua_real *cut, skua_index *entries)
{
  return guarded([&] {
    const Array<Index> length(A->rows);
    for_each_row(*A, CountKept{{*A, cut}, length.data(), nullptr});
    *entries = Index(reduce<Sum<int64_t>>(A->rows, reduction::Load<Index>{length.data()}));
  });
}

skua_status skua_amg_smoother_weights(const skua_csr *matrix, skua_real factor, const skua_real *mass, skua_scalar *weight)
{
  return guarded([&] {
    const skua_csr A = *matrix;
    for_each_row(
        A, KOKKOS_LAMBDA(const Row &row) {
          const RowSums own = sum_row(A, row);
          if (!row.leads) return;
          const Real size = magnitude(own.diagonal), own_mass = magnitude(mass[row.index]);
          const Real divisor = is_noise(size, own_mass) ? own_mass + own.others : greater(size, (size + own.others) / factor);
          weight[row.index]  = divisor == 0 ? 1 : (own.diagonal < 0 ? -1 : 1) / divisor; // a row of zeros gets 1, as in PCJACOBI
        });
  });
}
