// ILU within a given pattern. Taking rows by their places and not their numbers changes only the order of a row's sums.
//
// A row is worked on in a copy that only its own warp sees. Each entry of U is written once, and is its own signal, like the inverse
// pivot. So the kernel needs no fence, which would empty the cache that its searches run in.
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

struct EliminateRow {
  PlacedView    A;
  skua_scalar  *work; // the matrix's values at first
  skua_pivoting pivoting;
  bool          rest_is_upper;
  skua_scalar  *inverse, *rest; // the second are reals in an array of results

  // Where among the entries [begin, end), of which there is at least one, each of the columns is; -1 if nowhere. The searches take
  // their steps together, so that their loads overlap.
  SKUA_INLINE void find(const Index (&column)[entries_in_flight], Index begin, Index end, Index (&found)[entries_in_flight]) const
  {
    for (Index &p : found) p = begin;
    for (Index length = end - begin; length > 1; length -= length / 2) {
      SKUA_UNROLL
      for (int d = 0; d < entries_in_flight; d++)
        if (A.column[found[d] + length / 2] <= column[d]) found[d] += length / 2;
    }
    SKUA_UNROLL
    for (int d = 0; d < entries_in_flight; d++)
      if (A.column[found[d]] != column[d]) found[d] = -1;
  }

  // Subtracts from the entries after p the multiple of an earlier row that clears p, which is L's entry there. All that does not wait
  // is loaded first.
  SKUA_INLINE void eliminate(Index p, Index end, int lane, int lanes) const
  {
    const Index       k = A.column[p], last = A.start[k + 1];
    const skua_scalar entry = work[p];
    Index             first = A.diagonal[k] + 1 + lane;
    skua_scalar       multiple;
    do {
      Index              column[entries_in_flight], target[entries_in_flight];
      const skua_scalar *source[entries_in_flight + 1];
      skua_scalar        own[entries_in_flight], awaited[entries_in_flight + 1] = {};
      SKUA_UNROLL
      for (int d = 0; d < entries_in_flight; d++) column[d] = first + d * lanes < last ? A.column[first + d * lanes] : -1;
      find(column, p + 1, end, target);
      SKUA_UNROLL
      for (int d = 0; d < entries_in_flight; d++) {
        source[d] = target[d] < 0 ? nullptr : A.value + first + d * lanes;
        own[d]    = target[d] < 0 ? 0 : work[target[d]];
      }
      source[entries_in_flight] = inverse + k;
      wait_for(source, awaited);
      multiple = entry == 0 ? 0 : entry * awaited[entries_in_flight];
      SKUA_UNROLL
      for (int d = 0; d < entries_in_flight; d++)
        if (target[d] >= 0 && entry != 0) work[target[d]] = own[d] - multiple * awaited[d];
    } while ((first += entries_in_flight * lanes) < last);
    if (lane == 0) A.value[p] = multiple;
  }

  // The rows of a warp take their last steps together, since those wait longest.
  SKUA_INLINE void operator()(Warp warp, Index place, int lane, int lanes) const
  {
    const Index begin = A.start[place], diagonal = A.diagonal[place], end = A.start[place + 1];
    const Index steps = warp.join_threads(diagonal - begin, [](Index a, Index b) { return greater(a, b); });
    for (Index p = diagonal - steps; p < diagonal; p++) {
      if (p >= begin) eliminate(p, end, lane, lanes);
      vendor::sync_warp();
    }
    const skua_scalar pivot = begin < end ? work[diagonal] : 0;
    skua_real         sum   = 0;
    for (Index p = diagonal + lane; p < end; p += lanes) {
      publish(A.value + p, work[p]);
      sum += p == diagonal ? 0 : magnitude(work[p]);
    }
    for (Index p = begin + lane; p < diagonal && !rest_is_upper; p += lanes) sum += magnitude(A.value[p]);
    sum = join_row(warp, sum, lanes);
    if (lane > 0 || begin == end) return;
    publish(inverse + place, 1 / (pivoting.rule == SKUA_PIVOTS_MENDED && is_bad(pivoting, pivot, sum) ? pivot + pivoting.mend : pivot));
    rest[place] = sum;
  }
};

// A row takes many steps, so rows must start earlier than in a solve, and those of a warp wait less for each other if they are fewer.
// Beyond this many warps, their waiting crowds the cache.
Crew choose_crew(const skua_triangles &T)
{
  constexpr Index ample_warps = 2048, most_lead = 3;

  const int spread = T.row_threads < warp_threads && 2 * T.warps <= ample_warps ? 2 : 1;
  return {spread, int(greater<Index>(1, lesser<Index>(most_lead, ample_warps / greater<Index>(spread * T.warps, 1))))};
}

Array<skua_scalar> load(const skua_triangles &T, Index count, const skua_scalar *values, skua_real shift)
{
  const PlacedView   A(T.matrix);
  Array<skua_scalar> loaded(T.matrix.value.size());
  const Index       *item = T.matrix.pattern.item.data();
  skua_scalar       *work = loaded.data();
  for_each(
      loaded.size(), KOKKOS_LAMBDA(int64_t p) { work[p] = item[p] < count ? values[item[p]] : 0; });
  for_each(
      shift != 0 ? T.places : 0, KOKKOS_LAMBDA(int64_t place) {
        if (A.start[place] < A.start[place + 1]) work[A.diagonal[place]] += shift;
      });
  return loaded;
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
    const bool               rest_is_upper = T->upper_only || pivoting.rule == SKUA_PIVOTS_STABLE;
    const Array<skua_scalar> work          = load(*T, count, values, pivoting.shift);
    T->unset_results(0, 1);
    vendor::start_fill(T->matrix.value.data(), unset_byte, T->matrix.value.bytes());
    T->in_order(0, false, EliminateRow{PlacedView(T->matrix), work.data(), pivoting, rest_is_upper, T->result(0), T->result(1)},
                choose_crew(*T));
    vendor::start_copy(T->scale.data(), T->result(0), T->scale.bytes());
    T->transpose_stale = true;
    *bad               = find_bad_pivot(*T, pivoting, T->result(1));
  });
}
