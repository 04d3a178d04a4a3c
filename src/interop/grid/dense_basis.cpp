// The functions of one coordinate are tabulated for each point, and the terms of a basis function take their factors from that table.
// A thread works on a tile of points at once, so that it reads a function's description once for all of them.
// For gradients, the table holds each point once for each axis, with the slopes along that axis.
#include "interop/runtime/array.hpp"
#include "interop/primitives/reduction.hpp"
#include "interop/grid/points.hpp"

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

// A value with its derivative along one axis.
template <class Number>
struct Sloped {
  Number value, slope = {};

  SKUA_INLINE void operator*=(Sloped b)
  {
    slope *= b.value;
    b.slope *= value;
    slope += b.slope;
    value *= b.value;
  }
  SKUA_INLINE void operator+=(Sloped b)
  {
    value += b.value;
    slope += b.slope;
  }
};

template <class Number>
constexpr bool is_sloped = std::is_same_v<Number, Sloped<skua_scalar>> || std::is_same_v<Number, Sloped<Complex>>;
template <class Number>
constexpr bool is_complex_number = std::is_same_v<Number, Complex> || std::is_same_v<Number, Sloped<Complex>>;

// One slot of the table, or one basis function, at the points of a tile.
template <class Number>
struct alignas(16) Tile {
  Number at[tile_points];
};

template <class Number>
struct FunctionTable {
  using Plain = std::conditional_t<is_complex_number<Number>, Complex, skua_scalar>;

  skua_dense_basis basis;
  skua_points      points;
  Tile<Number>    *tiles;

  SKUA_INLINE Tile<Number> *of(int64_t tile) const { return tiles + tile * basis.slots; }

  // A point has one row of the table, or one for each axis.
  SKUA_INLINE int64_t rows_a_point() const { return is_sloped<Number> ? points.dimension : 1; }
  SKUA_INLINE int64_t rows() const { return points.count * rows_a_point(); }

  // Fills in one group in one row. The last tile repeats the last row.
  SKUA_INLINE void operator()(int64_t i) const
  {
    const int64_t    tile = i / tile_points / basis.groups, row = lesser(tile * tile_points + i % tile_points, rows() - 1);
    const skua_group group = basis.group[i / tile_points % basis.groups];
    const skua_real  x     = canonical(points, row / rows_a_point(), group.axis);
    const skua_real  speed = row % rows_a_point() == group.axis ? points.axis[group.axis].scale : 0; // of x, along the row's axis
    Tile<Number>    *slot  = of(tile) + group.slot;
    const int        p     = int(i % tile_points);
    if constexpr (is_complex_number<Number>) {
      const skua_tangent angle = skua_wave_angle(&group, x);
      const Complex      wave{skua_scalar(cos(angle.value)), skua_scalar(sin(angle.value))};
      store(slot->at[p], wave, Complex{-speed * angle.slope * wave.imaginary, speed * angle.slope * wave.real});
    } else if (group.shape == SKUA_NEWTON) {
      skua_tangent product{1, 0};
      for (Index k = 0; k < group.count; k++) {
        product = skua_newton_step(product, basis.node[k], x);
        store(slot[k].at[p], product.value * basis.weight[k], speed * product.slope * basis.weight[k]);
      }
    } else if (group.shape == SKUA_LAGRANGE) {
      const skua_lagrange common = skua_lagrange_start(&basis, &group, x);
      for (Index k = 0; k < group.count; k++) {
        const skua_tangent f = skua_lagrange_at(&basis, &group, common, k, x);
        store(slot[k].at[p], f.value, speed * f.slope);
      }
    } else {
      const skua_tangent f = skua_piece(&group, 0, x);
      store(slot->at[p], f.value, speed * f.slope);
    }
  }

  SKUA_INLINE static void store(Number &entry, Plain value, [[maybe_unused]] Plain slope)
  {
    if constexpr (is_sloped<Number>) entry = {value, slope};
    else entry = value;
  }

  SKUA_INLINE Tile<Number> term(int64_t tile, Index t, skua_scalar weight) const
  {
    Tile<Number> result;
    for (Number &value : result.at) store(value, Plain{weight}, Plain{});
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
  const int64_t rows_a_point = is_sloped<Number> ? points.dimension : 1,
                tile_bytes   = greater<int64_t>(basis.slots, 1) * sizeof(Tile<Number>);
  const int64_t batch = lesser<int64_t>(points.count, greater<int64_t>(most_table_bytes / tile_bytes * tile_points / rows_a_point, 1));
  const Array<Tile<Number>> memory(divide_up<int64_t>(batch * rows_a_point, tile_points) * basis.slots);
  for (int64_t first = 0; first < points.count; first += batch) {
    const FunctionTable<Number> table{basis, some_points(points, first, batch), memory.data()};
    const int64_t               tiles = divide_up<int64_t>(table.points.count * rows_a_point, tile_points);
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
  template <class Plain>
  SKUA_INLINE skua_scalar weigh(Sloped<Plain> basis, int64_t f, int64_t output) const
  {
    return weigh(basis.slope, f, output);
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
        const int64_t row = tile * tile_points + p, each = table.rows_a_point();
        if (first + o >= outputs || row >= table.rows()) continue;
        const skua_scalar sum = warp.join_threads(sums[o].at[p], Sum<skua_scalar>());
        if (warp.thread == 0) value[(row / each * outputs + first + o) * each + row % each] = sum;
      }
    }
  }
};

template <class Number>
void apply(const skua_dense_basis &basis, const skua_points &points, int64_t outputs, const skua_scalar *coefficient, skua_scalar *value)
{
  for_each_table<Number>(basis, points, [&](const FunctionTable<Number> &table, int64_t tiles, int64_t first) {
    for_each_warp(tiles * divide_up<int64_t>(outputs, outputs_at_once),
                  Apply<Number>{table, outputs, coefficient, value + first * outputs * table.rows_a_point()});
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

skua_status skua_dense_basis_differentiate(const skua_dense_basis *basis, skua_points points, skua_index outputs,
                                           const skua_scalar *coefficient, skua_scalar *gradient)
{
  const auto differentiate = basis->is_complex ? apply<Sloped<Complex>> : apply<Sloped<skua_scalar>>;
  return guarded([&] { differentiate(*basis, points, outputs, coefficient, gradient); });
}
