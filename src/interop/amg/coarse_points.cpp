#include "interop/amg/coarse_points.h"
#include "interop/csr/rows.hpp"

using namespace skua;

namespace {

// A priority is the influence, up to a limit, followed by random bits. Two neighbours that tie both become coarse, which does no harm.
constexpr int   random_bits    = 22;
constexpr Index most_influence = 255;

SKUA_INLINE Index chance(int64_t row)
{
  uint64_t bits = uint64_t(row + 1) * 0x9e3779b97f4a7c15U;
  bits          = (bits ^ bits >> 32) * 0xd6e8feb86659fd93U;
  return Index(bits >> (64 - random_bits));
}

struct Strength {
  skua_csr     A;
  const Index *kind;

  SKUA_INLINE bool is_kin(Index i, Index j) const { return kind[j] == kind[i]; }

  // `bar` has the sign of the strong entries, and is zero if there are none.
  SKUA_INLINE bool passes(Index i, Index p, Scalar bar) const
  {
    const Index  j     = A.column[p];
    const Scalar value = A.value[p];
    return j == i || (bar != 0 && (bar < 0 ? value <= bar : value >= bar) && is_kin(i, j));
  }
};

} // namespace

skua_status skua_amg_find_strong(const skua_csr *matrix, const skua_index *kind, skua_real threshold, skua_index hub_length,
                                 skua_csr *strong, skua_scalar *row_sum, skua_index *influence)
{
  return guarded([&] {
    const skua_csr      A = *matrix;
    const Strength      strength{A, kind};
    Csr                 result(A.rows, A.columns);
    const Array<Scalar> bars(A.rows);
    Scalar             *bar_of = bars.data();
    Index              *length = result.start.data();
    for_each_row(
        A, KOKKOS_LAMBDA(const Row &row) {
          const Index i        = row.index;
          Scalar      diagonal = 0, sum = 0, negative = 0, positive = 0;
          row.each([&](Index p) {
            const Index  j     = A.column[p];
            const Scalar value = strength.is_kin(i, j) ? A.value[p] : 0;
            sum += value;
            diagonal += j == i ? value : 0;
            negative = greater(negative, -value);
            positive = greater(positive, value);
          });
          // The diagonal entry is among those of the sign that does not count.
          const bool   upright = row.join(diagonal) > 0;
          const Real   largest = row.join(upright ? negative : positive, Largest<Real>());
          const bool   depends = kind[i] != SKUA_AMG_ISOLATED && row.end - row.begin <= hub_length && largest > 0;
          const Scalar bar     = !depends ? 0 : (upright ? -1 : 1) * greater(threshold * largest, least_normal);
          const Index  count   = row.count([&](Index p) { return strength.passes(i, p, bar); });
          sum                  = row.join(sum);
          if (!row.leads) return;
          length[i]  = count;
          bar_of[i]  = bar;
          row_sum[i] = sum;
        });
    const skua_csr S = result.allocate();
    clear(influence, A.columns);
    for_each_row<writing>(
        A, KOKKOS_LAMBDA(const Row &row) {
          const Index  i   = row.index;
          const Scalar bar = bar_of[i];
          row.select([&](Index p) { return strength.passes(i, p, bar); }, S.start[i],
                     [&](Index p, Index q) {
                       const Index j = A.column[p];
                       S.column[q]   = j;
                       S.value[q]    = j == i ? 0 : A.value[p];
                       if (j != i) Kokkos::atomic_add(influence + j, Index(1));
                     });
        });
    *strong = result.disown();
  });
}

skua_status skua_amg_prioritize(const skua_csr *A, const skua_index *kind, skua_index hub_length, skua_index first_row,
                                skua_index *influence)
{
  return guarded([&] {
    const Index *start = A->start;
    for_each(
        A->rows, KOKKOS_LAMBDA(int64_t i) {
          const bool is_hub = start[i + 1] - start[i] > hub_length && kind[i] != SKUA_AMG_ISOLATED;
          if (is_hub) influence[i] = SKUA_AMG_COARSE;
          else if (influence[i]) influence[i] = lesser(influence[i], most_influence) << random_bits | chance(first_row + i);
        });
  });
}

skua_status skua_amg_follow(const skua_csr *strong, skua_index *state)
{
  return guarded([&] {
    const skua_csr S = *strong;
    for_each_row(
        S, KOKKOS_LAMBDA(const Row &row) {
          if (state[row.index] <= 0) return;
          bool follows = false;
          row.each([&](Index p) { follows |= state[S.column[p]] == SKUA_AMG_COARSE; });
          if (follows) state[row.index] = SKUA_AMG_FINE;
        });
  });
}

skua_status skua_amg_compete(const skua_csr *strong, const skua_index *state, skua_index *beaten)
{
  return guarded([&] {
    const skua_csr S = *strong;
    for_each_row(
        S, KOKKOS_LAMBDA(const Row &row) {
          const Index own = state[row.index];
          if (own <= 0) return;
          bool loses = false;
          row.each([&](Index p) {
            const Index other = state[S.column[p]];
            loses |= other > own;
            if (other > 0 && other < own) beaten[S.column[p]] = 1;
          });
          if (loses) beaten[row.index] = 1;
        });
  });
}

skua_status skua_amg_decide(const skua_csr *S, skua_index *state, skua_index *beaten, skua_index *undecided)
{
  return guarded([&] {
    const Index rows = S->rows;
    *undecided       = Index(reduce<Sum<int64_t>>(
        S->columns, KOKKOS_LAMBDA(int64_t i) {
                const bool open = i < rows && state[i] > 0, lost = beaten[i];
                if (open && !lost) state[i] = SKUA_AMG_COARSE;
          if (lost) beaten[i] = 0;
          return int64_t(open && lost);
        }));
  });
}

skua_status skua_amg_number(skua_index n, const skua_index *state, skua_index *number, skua_index *count)
{
  return guarded([&] {
    *count = scan<Index>(
        n, KOKKOS_LAMBDA(int64_t i) { return Index(!state || state[i] == SKUA_AMG_COARSE); },
        KOKKOS_LAMBDA(int64_t i, Index before, Index is_coarse) { number[i] = is_coarse ? before : -1; });
  });
}
