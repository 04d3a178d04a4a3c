// A warp takes a point, and each lane a term: a tensor product of tiers, of which one function at most is not zero there. The lane finds
// it by arithmetic, so nothing is searched in a full grid, a row's entries come out in order, and their stores are coalesced.
#include "interop/primitives/reduction.hpp"
#include "interop/primitives/scan.hpp"
#include "interop/grid/shapes.hpp"

using namespace skua;

namespace {

// The function of a tier that is not zero at a point, aligned so that one load brings all of it.
struct alignas(16) Hit {
  skua_scalar value;      // 0 if there is none
  int32_t     number, of; // within the tier, and the tier's count
};

struct BasisEntry {
  Index       column; // negative if there is none
  skua_scalar value;
};

struct Hits {
  skua_sparse_basis basis;
  skua_points       points;
  Hit              *hits;

  // The nearest function is the one, unless rounding put the point on the wrong side of an edge.
  SKUA_INLINE void operator()(int64_t i) const
  {
    const skua_group tier = basis.tier[i % basis.tiers];
    const skua_real  x    = canonical(points, i / basis.tiers, tier.axis);
    const auto       nearest =
        lesser<int64_t>(int64_t(rint(greater(0.0, ((x - tier.origin) / tier.h - tier.first) / tier.stride))), tier.count - 1);
    Hit hit{0, 0, int32_t(tier.count)};
    for (int64_t k = greater<int64_t>(nearest - 1, 0); k <= nearest + 1 && k < tier.count && hit.value == 0; k++)
      hit = {piecewise(tier, Index(k), x), int32_t(k), hit.of};
    hits[i] = hit;
  }

  SKUA_INLINE BasisEntry entry(int64_t point, int64_t term) const
  {
    if (term >= basis.terms.count) return {-1, 0};
    skua_scalar value = 1;
    int64_t     key = 0, keys = 1;
    for (int64_t k = 0; k < basis.terms.width; k++) {
      const Index tier = basis.terms.slot[k * basis.terms.count + term];
      if (tier < 0) break;
      const Hit hit = hits[point * basis.tiers + tier];
      value *= hit.value;
      key = key * hit.of + hit.number;
      keys *= hit.of;
    }
    const Index begin = basis.first[term], end = basis.first[term + 1];
    if (value == 0) return {-1, 0};
    if (end - begin == keys) return {basis.column[begin + key], value};
    const Index found = first_where(begin, end, [&](Index i) { return basis.key[i] >= key; });
    return {found < end && basis.key[found] == key ? basis.column[found] : -1, value};
  }
};

// Counts each row into `start`, or fills it from there.
template <bool Fills>
struct BasisRows {
  Hits     hits;
  skua_csr csr;

  SKUA_INLINE void operator()(Warp warp, int64_t point) const
  {
    Index next = Fills ? csr.start[point] : 0;
    for (int64_t first = 0; first < hits.basis.terms.count; first += warp_lanes) {
      PerLane<BasisEntry> entry;
      PerLane<int>        place;
      warp.each([&](int lane) { entry[lane] = hits.entry(point, first + lane); });
      const int found = warp.enumerate(place, [&](int lane) { return entry[lane].column >= 0; });
      warp.each([&](int lane) {
        if (!Fills || entry[lane].column < 0) return;
        csr.column[next + place[lane]] = entry[lane].column;
        csr.value[next + place[lane]]  = entry[lane].value;
      });
      next += found;
    }
    if (!Fills && warp.thread == 0) csr.start[point] = next;
  }
};

struct SparseApply {
  Hits               hits;
  int64_t            outputs;
  const skua_scalar *coefficient;
  skua_scalar       *value;

  SKUA_INLINE void operator()(Warp warp, int64_t w) const
  {
    const int64_t rounds = divide_up<int64_t>(outputs, outputs_at_once), point = w / rounds, first = w % rounds * outputs_at_once;
    skua_scalar   sums[outputs_at_once] = {};
    for (int64_t term = warp.thread; term < hits.basis.terms.count; term += warp_threads) {
      const BasisEntry entry = hits.entry(point, term);
      SKUA_UNROLL
      for (int o = 0; o < outputs_at_once; o++)
        if (entry.column >= 0 && first + o < outputs) sums[o] += entry.value * coefficient[entry.column * outputs + first + o];
    }
    SKUA_UNROLL
    for (int o = 0; o < outputs_at_once; o++) {
      if (first + o >= outputs) break;
      const skua_scalar sum = warp.join_threads(sums[o], Sum<skua_scalar>());
      if (warp.thread == 0) value[point * outputs + first + o] = sum;
    }
  }
};

// The most hits that are stored at once. Points beyond that go in further batches.
constexpr int64_t most_hits = int64_t(1) << 24;

// Calls use(hits, first) for each batch of points, which begins with point `first`.
template <class Use>
void for_each_batch(const skua_sparse_basis &basis, const skua_points &points, const Use &use)
{
  const int64_t    batch = lesser<int64_t>(points.count, greater<int64_t>(most_hits / greater<Index>(basis.tiers, 1), 1));
  const Array<Hit> memory(batch * basis.tiers);
  for (int64_t first = 0; first < points.count; first += batch) {
    const auto count = Index(lesser(batch, points.count - first));
    const Hits hits{basis, {points.dimension, count, points.axis, points.coordinate + first * points.dimension}, memory.data()};
    for_each(int64_t(count) * basis.tiers, hits);
    use(hits, first);
  }
}

template <bool Fills>
void visit_rows(const skua_sparse_basis &basis, const skua_points &points, const skua_csr &csr)
{
  for_each_batch(basis, points, [&](const Hits &hits, int64_t first) {
    skua_csr rows = csr;
    rows.start += first;
    for_each_warp(hits.points.count, BasisRows<Fills>{hits, rows});
  });
}

} // namespace

skua_status skua_sparse_basis_fill(const skua_sparse_basis *basis, skua_points points, skua_csr *csr)
{
  return guarded([&] {
    Array<Index> start(points.count + int64_t(1));
    visit_rows<false>(*basis, points, {0, 0, 0, start.data(), nullptr, nullptr});
    const Index        entries = counts_to_offsets(points.count, start.data());
    Array<Index>       column(entries);
    Array<skua_scalar> value(entries);
    visit_rows<true>(*basis, points, {0, 0, 0, start.data(), column.data(), value.data()});
    *csr = {points.count, csr->columns, entries, start.disown(), column.disown(), value.disown()};
  });
}

skua_status skua_sparse_basis_apply(const skua_sparse_basis *basis, skua_points points, skua_index outputs, const skua_scalar *coefficient,
                                    skua_scalar *value)
{
  return guarded([&] {
    for_each_batch(*basis, points, [&](const Hits &hits, int64_t first) {
      for_each_warp(hits.points.count * divide_up<int64_t>(outputs, outputs_at_once),
                    SparseApply{hits, outputs, coefficient, value + first * outputs});
    });
  });
}
