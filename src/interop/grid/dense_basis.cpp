// The functions of one coordinate are tabulated for each point, and the terms of a basis function take their factors from that table.
// A thread works on a tile of points at once, so that it reads a function's description once for all of them.
#include "interop/runtime/array.hpp"
#include "interop/primitives/reduction.hpp"
#include "interop/grid/shapes.hpp"

using namespace skua;

namespace {

constexpr int     tile_points      = 8;
constexpr int64_t most_table_bytes = int64_t(256) << 20; // points beyond this go in further batches
constexpr Index   warp_functions   = 128;                // enough to pay for a warp's start

struct Complex {
  skua_scalar real, imaginary = 0;

  SKUA_INLINE void operator*=(Complex b) { *this = {real * b.real - imaginary * b.imaginary, real * b.imaginary + imaginary * b.real}; }
  SKUA_INLINE void operator+=(Complex b) { *this = {real + b.real, imaginary + b.imaginary}; }
};

// One slot of the table, or one basis function, at the points of a tile.
template <class Number>
struct alignas(16) Tile {
  Number at[tile_points];
};

template <class Number>
struct FunctionTable {
  skua_dense_basis basis;
  skua_points      points;
  Tile<Number>    *tiles;

  SKUA_INLINE Tile<Number> *of(int64_t tile) const { return tiles + tile * basis.slots; }

  // Fills in one group at one point. The last tile repeats the last point.
  SKUA_INLINE void operator()(int64_t i) const
  {
    const int64_t    tile  = i / tile_points / basis.groups;
    const int        p     = int(i % tile_points);
    const skua_group group = basis.group[i / tile_points % basis.groups];
    const skua_real  x     = canonical(points, lesser<int64_t>(tile * tile_points + p, points.count - 1), group.axis);
    Tile<Number>    *slot  = of(tile) + group.slot;
    if constexpr (std::is_same_v<Number, Complex>) {
      const skua_real turns = group.origin * x, angle = 2 * M_PI * (turns - rint(turns));
      slot->at[p] = {cos(angle), sin(angle)};
    } else {
      const auto store = [&](Index k, skua_scalar value) { slot[k].at[p] = value; };
      if (group.shape == SKUA_NEWTON) newton(group, basis.node + group.first_node, basis.weight + group.first_node, x, store);
      else if (group.shape == SKUA_LAGRANGE) lagrange(group, basis.node + group.first_node, basis.weight + group.first_node, x, store);
      else store(0, piecewise(group, 0, x));
    }
  }

  SKUA_INLINE Tile<Number> term(int64_t tile, Index t, skua_scalar weight) const
  {
    Tile<Number> result;
    for (Number &value : result.at) value = Number{weight};
    for (int64_t k = 0; k < basis.terms.width; k++) {
      const Index slot = basis.terms.slot[k * basis.terms.count + t];
      if (slot < 0) break;
      const Tile<Number> factor = of(tile)[slot];
      SKUA_UNROLL
      for (int p = 0; p < tile_points; p++) result.at[p] *= factor.at[p];
    }
    return result;
  }

  SKUA_INLINE Tile<Number> function(int64_t tile, Index f) const
  {
    if (!basis.first_term) return term(tile, f, 1);
    Tile<Number> sum{};
    for (Index t = basis.first_term[f]; t < basis.first_term[f + 1]; t++) {
      const Tile<Number> addend = term(tile, t, basis.term_weight[t]);
      SKUA_UNROLL
      for (int p = 0; p < tile_points; p++) sum.at[p] += addend.at[p];
    }
    return sum;
  }
};

// Calls use(table, tiles, first) for each batch of points, which begins with point `first`.
template <class Number, class Use>
void for_each_table(const skua_dense_basis &basis, const skua_points &points, const Use &use)
{
  const int64_t all_tiles         = divide_up<int64_t>(points.count, tile_points),
                tile_bytes        = greater<int64_t>(basis.slots, 1) * sizeof(Tile<Number>);
  const int64_t             batch = lesser(all_tiles, greater<int64_t>(most_table_bytes / tile_bytes, 1));
  const Array<Tile<Number>> memory(batch * basis.slots);
  for (int64_t first = 0; first < points.count; first += batch * tile_points) {
    const auto                  count = Index(lesser(batch * tile_points, points.count - first));
    const int64_t               tiles = divide_up<int64_t>(count, tile_points);
    const FunctionTable<Number> table{
        basis, {points.dimension, count, points.axis, points.coordinate + first * points.dimension}, memory.data()};
    for_each(tiles * basis.groups * tile_points, table);
    use(table, tiles, first);
  }
}

template <class Number, class Real>
struct Fill {
  FunctionTable<Number> table;
  int64_t               warps_a_tile;
  Real                 *real, *imaginary;

  SKUA_INLINE void store(int64_t i, skua_scalar value) const { real[i] = Real(value); }
  SKUA_INLINE void store(int64_t i, Complex value) const
  {
    (imaginary ? real[i] : real[2 * i])          = Real(value.real);
    (imaginary ? imaginary[i] : real[2 * i + 1]) = Real(value.imaginary);
  }

  SKUA_INLINE void operator()(Warp warp, int64_t w) const
  {
    const int64_t tile = w / warps_a_tile, begin = w % warps_a_tile * warp_functions, functions = table.basis.functions;
    for (int64_t f = begin + warp.thread; f < lesser(begin + warp_functions, functions); f += warp_threads) {
      const Tile<Number> values = table.function(tile, Index(f));
      SKUA_UNROLL
      for (int p = 0; p < tile_points; p++)
        if (tile * tile_points + p < table.points.count) store((tile * tile_points + p) * functions + f, values.at[p]);
    }
  }
};

template <class Number, class Real>
void fill(const skua_dense_basis &basis, const skua_points &points, void *real, void *imaginary)
{
  const int64_t warps_a_tile = divide_up(basis.functions, warp_functions), parts = basis.is_complex && !imaginary ? 2 : 1;
  for_each_table<Number>(basis, points, [&](const FunctionTable<Number> &table, int64_t tiles, int64_t first) {
    const auto rows = [&](void *array) { return array ? static_cast<Real *>(array) + first * basis.functions * parts : nullptr; };
    for_each_warp(tiles * warps_a_tile, Fill<Number, Real>{table, warps_a_tile, rows(real), rows(imaginary)});
  });
}

// A warp takes one tile and a few outputs.
template <class Number>
struct Apply {
  FunctionTable<Number> table;
  int64_t               outputs;
  const skua_scalar    *coefficient;
  skua_scalar          *value;

  SKUA_INLINE skua_scalar weigh(skua_scalar basis, int64_t f, int64_t output) const { return basis * coefficient[f * outputs + output]; }
  SKUA_INLINE skua_scalar weigh(Complex basis, int64_t f, int64_t output) const
  {
    return weigh(basis.real, 2 * f, output) + weigh(basis.imaginary, 2 * f + 1, output);
  }

  SKUA_INLINE void operator()(Warp warp, int64_t w) const
  {
    const int64_t     rounds = divide_up<int64_t>(outputs, outputs_at_once), tile = w / rounds, first = w % rounds * outputs_at_once;
    Tile<skua_scalar> sums[outputs_at_once] = {};
    for (int64_t f = warp.thread; f < table.basis.functions; f += warp_threads) {
      const Tile<Number> values = table.function(tile, Index(f));
      SKUA_UNROLL
      for (int o = 0; o < outputs_at_once; o++)
        for (int p = 0; p < tile_points && first + o < outputs; p++) sums[o].at[p] += weigh(values.at[p], f, first + o);
    }
    SKUA_UNROLL
    for (int o = 0; o < outputs_at_once; o++) {
      SKUA_UNROLL
      for (int p = 0; p < tile_points; p++) {
        const int64_t point = tile * tile_points + p;
        if (first + o >= outputs || point >= table.points.count) continue;
        const skua_scalar sum = warp.join_threads(sums[o].at[p], Sum<skua_scalar>());
        if (warp.thread == 0) value[point * outputs + first + o] = sum;
      }
    }
  }
};

template <class Number>
void apply(const skua_dense_basis &basis, const skua_points &points, int64_t outputs, const skua_scalar *coefficient, skua_scalar *value)
{
  for_each_table<Number>(basis, points, [&](const FunctionTable<Number> &table, int64_t tiles, int64_t first) {
    for_each_warp(tiles * divide_up<int64_t>(outputs, outputs_at_once),
                  Apply<Number>{table, outputs, coefficient, value + first * outputs});
  });
}

struct IsOutside {
  skua_points points;

  SKUA_INLINE bool operator()(int64_t i) const
  {
    const skua_axis &axis = points.axis[i % points.dimension];
    return !(points.coordinate[i] >= axis.lowest && points.coordinate[i] <= axis.highest);
  }
};

} // namespace

skua_status skua_points_find_outside(skua_points points, skua_index *found)
{
  return guarded([&] { *found = find_first(points.count * points.dimension, IsOutside{points}); });
}

skua_status skua_dense_basis_fill(const skua_dense_basis *basis, skua_points points, bool single, void *real, void *imaginary)
{
  const auto of_reals   = single ? fill<skua_scalar, float> : fill<skua_scalar, double>,
             of_complex = single ? fill<Complex, float> : fill<Complex, double>;
  return guarded([&] { (basis->is_complex ? of_complex : of_reals)(*basis, points, real, imaginary); });
}

skua_status skua_dense_basis_apply(const skua_dense_basis *basis, skua_points points, skua_index outputs, const skua_scalar *coefficient,
                                   skua_scalar *value)
{
  return guarded([&] { (basis->is_complex ? apply<Complex> : apply<skua_scalar>)(*basis, points, outputs, coefficient, value); });
}
