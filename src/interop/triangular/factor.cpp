// ILU within a given pattern, in place. Taking rows by their places and not their numbers changes only the order of a row's sums.
#include "interop/vector/gather.h"
#include "interop/primitives/reduction.hpp"
#include "interop/triangular/triangles.hpp"

using namespace skua;

namespace {

SKUA_INLINE bool is_bad(const skua_pivoting &pivoting, skua_scalar pivot, skua_real rest)
{
  const skua_real zero = pivoting.zero * (pivoting.rule >= SKUA_PIVOTS_RELATIVE ? rest : 1);
  return (pivoting.rule == SKUA_PIVOTS_POSITIVE ? real_part(pivot) : magnitude(pivot)) <= zero;
}

// Eliminates one row. Its inverse pivot is written last, and is what the rows that need this one wait for.
struct EliminateRow {
  PlacedView    A;
  skua_pivoting pivoting;
  bool          rest_is_upper;
  skua_scalar  *inverse, *rest; // the second are reals in an array of results

  // Where among the entries [begin, end) entry q of row k falls; -1 if nowhere, or if q is past that row.
  SKUA_INLINE Index match(Index k, Index q, Index begin, Index end) const
  {
    if (q >= A.start[k + 1]) return -1;
    const Index column = A.column[q], p = first_where(begin, end, [&](Index i) { return A.column[i] >= column; });
    return p < end && A.column[p] == column ? p : -1;
  }

  // Subtracts from the entries after p the multiple of an earlier row that clears p, and gives it. The search comes before the wait.
  SKUA_INLINE skua_scalar eliminate(Index p, Index end, int lane, int lanes) const
  {
    const Index       k = A.column[p];
    Index             q = A.diagonal[k] + 1 + lane, target = match(k, q, p + 1, end);
    const skua_scalar entry = vendor::read_shared(A.value + p);
    skua_scalar       of_row;
    while (is_unset(of_row = vendor::read_shared(inverse + k))) {
    }
    Kokkos::memory_fence();
    if (entry == 0) return 0;
    for (; q < A.start[k + 1]; target = match(k, q += lanes, p + 1, end))
      if (target >= 0)
        vendor::write_shared(A.value + target, vendor::read_shared(A.value + target) - entry * of_row * vendor::read_shared(A.value + q));
    return entry * of_row;
  }

  SKUA_INLINE void operator()(Warp warp, Index place, int lane, int lanes) const
  {
    const Index begin = A.start[place], diagonal = A.diagonal[place], end = A.start[place + 1];
    const Index steps = warp.join_threads(diagonal - begin, [](Index a, Index b) { return greater(a, b); });
    for (Index step = 0; step < steps; step++) {
      const Index       p        = begin + step;
      const skua_scalar multiple = p < diagonal ? eliminate(p, end, lane, lanes) : 0;
      vendor::sync_warp();
      if (p < diagonal && lane == 0) vendor::write_shared(A.value + p, multiple);
    }
    Kokkos::memory_fence();
    vendor::sync_warp();
    skua_real sum = 0;
    for (Index p = (rest_is_upper ? diagonal : begin) + lane; p < end; p += lanes)
      sum += p == diagonal ? 0 : magnitude(vendor::read_shared(A.value + p));
    sum = join_row(warp, sum, lanes);
    if (lane > 0 || begin == end) return;
    const skua_scalar pivot = vendor::read_shared(A.value + diagonal);
    rest[place]             = sum;
    publish(inverse + place, 1 / (pivoting.rule == SKUA_PIVOTS_MENDED && is_bad(pivoting, pivot, sum) ? pivot + pivoting.mend : pivot));
  }
};

// Rows that share a warp wait for each other's steps, so they get as many more threads as the device has to spare.
int spread(const skua_triangles &T)
{
  constexpr int64_t resident_warps = 8192;

  int times = 1;
  while (times * T.row_threads < warp_threads && int64_t(2) * times * T.warps <= resident_warps) times *= 2;
  return times;
}

void load(const skua_triangles &T, Index count, const skua_scalar *values, skua_real shift)
{
  const PlacedView A(T.matrix);
  const Index     *item = T.matrix.pattern.item.data();
  for_each(
      T.matrix.value.size(), KOKKOS_LAMBDA(int64_t p) { A.value[p] = item[p] < count ? values[item[p]] : 0; });
  for_each(
      shift != 0 ? T.places : 0, KOKKOS_LAMBDA(int64_t place) {
        if (A.start[place] < A.start[place + 1]) A.value[A.diagonal[place]] += shift;
      });
}

// A bad pivot makes the rows after it Inf or NaN, so it outranks those.
skua_bad_pivot find_bad_pivot(const skua_triangles &T, skua_pivoting pivoting, const skua_scalar *rest)
{
  const PlacedView A(T.matrix);
  const Index     *number = T.number.data();
  const int64_t    rows   = T.rows;
  const int64_t    rank   = reduce<Largest<int64_t>>(
      T.places, KOKKOS_LAMBDA(int64_t place) {
             if (number[place] < 0) return int64_t(0);
        const skua_scalar pivot = A.value[A.diagonal[place]];
             if (pivoting.rule != SKUA_PIVOTS_MENDED && is_bad(pivoting, pivot, real_part(rest[place])))
          return rows + (pivoting.report_last ? number[place] + 1 : rows - number[place]);
        return pivot != pivot || !(real_part(rest[place]) < infinity) ? rows - number[place] : int64_t(0);
      });
  if (rank == 0) return {-1, 0, 0, false};

  const bool     not_finite = rank <= rows;
  const auto     row        = Index(not_finite ? rows - rank : pivoting.report_last ? rank - rows - 1 : 2 * rows - rank);
  skua_bad_pivot bad{row, 0, 0, not_finite};
  const Index    place = find_first(
         T.places, KOKKOS_LAMBDA(int64_t p) { return number[p] == row; });
  Index diagonal;
  copy(&diagonal, A.diagonal + place, sizeof diagonal);
  copy(&bad.pivot, A.value + diagonal, sizeof bad.pivot);
  copy(&bad.rest, rest + place, sizeof bad.rest);
  return bad;
}

} // namespace

skua_status skua_triangles_factor(skua_triangles *T, skua_index count, const skua_scalar *values, skua_pivoting pivoting,
                                  skua_bad_pivot *bad)
{
  return guarded([&] {
    const bool rest_is_upper = T->upper_only || pivoting.rule == SKUA_PIVOTS_STABLE;
    load(*T, count, values, pivoting.shift);
    T->unset_results(0, 1);
    T->in_order(0, false, EliminateRow{PlacedView(T->matrix), pivoting, rest_is_upper, T->result(0), T->result(1)}, spread(*T));
    vendor::start_copy(T->scale.data(), T->result(0), T->scale.bytes());
    T->transpose_stale = true;
    *bad               = find_bad_pivot(*T, pivoting, T->result(1));
  });
}
