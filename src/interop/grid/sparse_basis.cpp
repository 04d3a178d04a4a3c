// A warp takes a point, and each lane a term: a tensor product of tiers, of which one function at most is not zero there. The lane finds
// it by arithmetic, so nothing is searched in a full grid, a row's entries come out in order, and their stores are coalesced.
#include "interop/primitives/reduction.hpp"
#include "interop/primitives/scan.hpp"
#include "interop/grid/points.hpp"

using namespace skua;

namespace {

// The function of a tier that is not zero at a point, aligned so that one load brings all of it.
struct alignas(16) Hit {
  skua_scalar value;      // 0 if there is none
  int32_t     number, of; // within the tier, and the tier's count
};

// The same for a gradient.
struct alignas(16) SlopedHit {
  skua_tangent f; // its slope is by the coordinate in the box
  int32_t      number, of;
  Index        axis;
};

struct BasisEntry {
  Index       column; // negative if there is none
  skua_scalar value;
};

struct Hits {
  using Element = Hit;

  skua_sparse_basis basis;
  skua_points       points;
  Hit              *hits;

  SKUA_INLINE void operator()(int64_t i) const
  {
    const skua_group  tier   = basis.tier[i % basis.tiers];
    Index             number = 0;
    const skua_scalar value  = skua_tier_at(&tier, canonical(points, i / basis.tiers, tier.axis), false, &number).value;
    hits[i]                  = {value, int32_t(number), int32_t(tier.count)};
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
    return {value == 0 ? -1 : skua_term_column(&basis, term, key, keys), value};
  }
};

struct SlopedHits {
  using Element = SlopedHit;

  skua_sparse_basis basis;
  skua_points       points;
  SlopedHit        *hits;

  SKUA_INLINE void operator()(int64_t i) const
  {
    const skua_group   tier   = basis.tier[i % basis.tiers];
    Index              number = 0;
    const skua_tangent f      = skua_tier_at(&tier, canonical(points, i / basis.tiers, tier.axis), true, &number);
    hits[i]                   = {{f.value, f.slope * points.axis[tier.axis].scale}, int32_t(number), int32_t(tier.count), tier.axis};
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

// What a surrogate adds up at a point, and where that goes.
struct AllTerms {
  int64_t terms;

  SKUA_INLINE int64_t count(int64_t /*point*/) const { return terms; }
  SKUA_INLINE int64_t term(int64_t /*point*/, int64_t k) const { return k; }
  SKUA_INLINE void    store(skua_scalar *column, int64_t stride, int64_t point, skua_scalar sum) const { column[point * stride] = sum; }
};

// The same for a substitution. Points count from node `first` of the stage.
struct TermsBelow {
  skua_stage stage;
  int64_t    first;

  SKUA_INLINE int64_t count(int64_t point) const { return stage.start[list(point) + 1] - stage.start[list(point)]; }
  SKUA_INLINE int64_t term(int64_t point, int64_t k) const { return stage.below[stage.start[list(point)] + k]; }
  SKUA_INLINE Index   list(int64_t point) const { return stage.list[first + point]; }
  SKUA_INLINE void    store(skua_scalar *column, int64_t stride, int64_t point, skua_scalar sum) const
  {
    column[stage.own[first + point] * stride] -= sum;
  }
};

template <class Terms>
struct SparseApply {
  Hits               hits;
  Terms              terms;
  int64_t            outputs;
  const skua_scalar *coefficient;
  skua_scalar       *value;

  SKUA_INLINE void operator()(Warp warp, int64_t w) const
  {
    const int64_t rounds = divide_up<int64_t>(outputs, outputs_at_once), point = w / rounds, first = w % rounds * outputs_at_once;
    const int64_t count                 = terms.count(point);
    skua_scalar   sums[outputs_at_once] = {};
    for (int64_t k = warp.thread; k < count; k += warp_threads) {
      const BasisEntry entry = hits.entry(point, terms.term(point, k));
      SKUA_UNROLL
      for (int o = 0; o < outputs_at_once; o++)
        if (entry.column >= 0 && first + o < outputs) sums[o] += entry.value * coefficient[entry.column * outputs + first + o];
    }
    SKUA_UNROLL
    for (int o = 0; o < outputs_at_once; o++) {
      if (first + o >= outputs) break;
      const skua_scalar sum = warp.join_threads(sums[o], Sum<skua_scalar>());
      if (warp.thread == 0) terms.store(value + first + o, outputs, point, sum);
    }
  }
};

struct ListBelow {
  Hits           hits;
  TermsBelow     terms;
  const int64_t *offset;
  Index         *column;
  skua_scalar   *value;

  SKUA_INLINE void operator()(Warp warp, int64_t point) const
  {
    for (int64_t k = warp.thread; k < terms.count(point); k += warp_threads) {
      const BasisEntry entry    = hits.entry(point, terms.term(point, k));
      column[offset[point] + k] = entry.column;
      value[offset[point] + k]  = entry.value;
    }
  }
};

// Derivatives that a thread keeps in registers.
constexpr int axes_at_once = 8;

// A warp takes one point, one output and a few axes. Each derivative of a term is its product with one factor replaced by its slope.
struct SparseGradient {
  SlopedHits         hits;
  int64_t            outputs;
  const skua_scalar *coefficient;
  skua_scalar       *gradient;

  SKUA_INLINE void add_term(int64_t point, int64_t output, int64_t first_axis, int64_t term, skua_scalar (&sums)[axes_at_once]) const
  {
    const skua_sparse_basis &basis = hits.basis;
    skua_scalar              value = 1, slope[axes_at_once] = {};
    int64_t                  key = 0, keys = 1;
    for (int64_t k = 0; k < basis.terms.width; k++) {
      const Index tier = basis.terms.slot[k * basis.terms.count + term];
      if (tier < 0) break;
      const SlopedHit   hit   = hits.hits[point * basis.tiers + tier];
      const skua_scalar along = value * hit.f.slope;
      SKUA_UNROLL
      for (int a = 0; a < axes_at_once; a++) slope[a] = hit.axis - first_axis == a ? along : slope[a] * hit.f.value;
      value *= hit.f.value;
      key = key * hit.of + hit.number;
      keys *= hit.of;
    }
    const Index column = skua_term_column(&basis, term, key, keys);
    if (column < 0) return;
    const skua_scalar weight = coefficient[column * outputs + output];
    SKUA_UNROLL
    for (int a = 0; a < axes_at_once; a++) sums[a] += weight * slope[a];
  }

  SKUA_INLINE void operator()(Warp warp, int64_t w) const
  {
    const int64_t dimension = hits.points.dimension, rounds = divide_up<int64_t>(dimension, axes_at_once);
    const int64_t row = w / rounds, point = row / outputs, output = row % outputs, first_axis = w % rounds * axes_at_once;
    skua_scalar   sums[axes_at_once] = {};
    for (int64_t term = warp.thread; term < hits.basis.terms.count; term += warp_threads) add_term(point, output, first_axis, term, sums);
    SKUA_UNROLL
    for (int a = 0; a < axes_at_once; a++) {
      if (first_axis + a >= dimension) break;
      const skua_scalar sum = warp.join_threads(sums[a], Sum<skua_scalar>());
      if (warp.thread == 0) gradient[row * dimension + first_axis + a] = sum;
    }
  }
};

// The most hits that are stored at once. Points beyond that go in further batches.
constexpr int64_t most_hits = int64_t(1) << 24;

// Calls use(hits, first) for each batch of points, which begins with point `first`.
template <class Table = Hits, class Use>
void for_each_batch(const skua_sparse_basis &basis, const skua_points &points, const Use &use)
{
  const int64_t batch = lesser<int64_t>(points.count, greater<int64_t>(most_hits / greater<Index>(basis.tiers, 1), 1));
  const Array<typename Table::Element> memory(batch * basis.tiers);
  for (int64_t first = 0; first < points.count; first += batch) {
    const Table hits{basis, some_points(points, first, batch), memory.data()};
    for_each(int64_t(hits.points.count) * basis.tiers, hits);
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

Array<skua_real> gather_nodes(skua_stage stage)
{
  const int64_t    d = stage.all.dimension;
  Array<skua_real> own(stage.count * d);
  skua_real       *coordinate = own.data();
  for_each(
      own.size(), KOKKOS_LAMBDA(int64_t i) { coordinate[i] = stage.all.coordinate[stage.own[i / d] * d + i % d]; });
  return own;
}

template <class Work>
void for_each_batch_of_stage(const skua_sparse_basis &basis, const skua_stage &stage, const Work &work)
{
  const Array<skua_real> own = gather_nodes(stage);
  for_each_batch(basis, {stage.all.dimension, stage.count, stage.all.axis, own.data()}, work);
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
                    SparseApply<AllTerms>{hits, {basis->terms.count}, outputs, coefficient, value + first * outputs});
    });
  });
}

skua_status skua_sparse_basis_differentiate(const skua_sparse_basis *basis, skua_points points, skua_index outputs,
                                            const skua_scalar *coefficient, skua_scalar *gradient)
{
  return guarded([&] {
    for_each_batch<SlopedHits>(*basis, points, [&](const SlopedHits &hits, int64_t first) {
      for_each_warp(int64_t(hits.points.count) * outputs * divide_up<int64_t>(points.dimension, axes_at_once),
                    SparseGradient{hits, outputs, coefficient, gradient + first * outputs * points.dimension});
    });
  });
}

skua_status skua_sparse_basis_substitute(const skua_sparse_basis *basis, skua_stage stage, skua_index outputs, skua_scalar *coefficient)
{
  return guarded([&] {
    for_each_batch_of_stage(*basis, stage, [&](const Hits &hits, int64_t first) {
      for_each_warp(hits.points.count * divide_up<int64_t>(outputs, outputs_at_once),
                    SparseApply<TermsBelow>{hits, {stage, first}, outputs, coefficient, coefficient});
    });
  });
}

skua_status skua_sparse_basis_list(const skua_sparse_basis *basis, skua_stage stage, const int64_t *offset, skua_index *column,
                                   skua_scalar *value)
{
  return guarded([&] {
    for_each_batch_of_stage(*basis, stage, [&](const Hits &hits, int64_t first) {
      for_each_warp(hits.points.count, ListBelow{hits, {stage, first}, offset + first, column, value});
    });
  });
}
