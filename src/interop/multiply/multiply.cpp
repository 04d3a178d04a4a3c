#include "interop/fusion/deferred.hpp"
#include "interop/primitives/reduction.hpp"
#include "interop/multiply/row_sums.hpp"

using namespace skua;

namespace {

struct Multiply {
  static constexpr bool gathers = true;

  double        alpha;
  const double *x, *z;
  double       *y;

  SKUA_INLINE double        factor(int64_t /*row*/, int64_t column) const { return x[column]; }
  SKUA_INLINE static double term(double value, double factor) { return value * factor; }
  SKUA_INLINE void          finish(int64_t row, double sum) const { y[row] = z ? z[row] + alpha * sum : alpha * sum; }
};

struct MultiplyThen : Multiply {
  Epilogue then;

  SKUA_INLINE static double others(const Epilogue::Linear &step, int64_t row)
  {
    return (step.in[0] ? step.factor[0] * step.in[0][row] : 0) + (step.in[1] ? step.factor[1] * step.in[1][row] : 0);
  }

  // The loads come first, so that they wait together.
  SKUA_INLINE void finish(int64_t row, double sum) const
  {
    const double before = others(then.first, row), scale = then.scale ? then.scale[row] : 1, after = others(then.last, row);
    const double product = z ? z[row] + alpha * sum : alpha * sum, first = then.first.own * product + before, scaled = first * scale;
    if (y) y[row] = product;
    if (then.first.out) then.first.out[row] = first;
    if (then.scaled) then.scaled[row] = scaled;
    if (then.last.out) then.last.out[row] = then.last.own * scaled + after;
  }
};

struct MultiplyAndAdd : Multiply {
  double *dot; // the thread's own

  SKUA_INLINE void finish(int64_t row, double sum) const
  {
    *dot += x[row] * sum;
    y[row] = sum;
  }
};

// On a GPU each warp leaves its share of x . y, for a second kernel to add.
struct MultiplyAndDot {
  Slices   A;
  Multiply op;
  double  *shares;

  SKUA_INLINE void operator()(Warp warp, int64_t w) const
  {
    double dot = 0;
    row_sums::SumRows<MultiplyAndAdd>{A, {op, &dot}, nullptr}.sum_short_rows(warp, Index(w));
    dot = warp.join_threads(dot, Sum<double>());
    if (warp.thread == 0) shares[w] = dot;
  }
};

// On a CPU the multiply is the prologue of x . y, which then finds each tile of both in the cache.
struct MultiplyTile {
  row_sums::SumRows<Multiply> rows;

  SKUA_INLINE void operator()(Warp warp, int64_t begin, int64_t end) const
  {
    static_assert(tile_length % warp_lanes == 0);
    for (int64_t first = begin; first < end; first += warp_lanes) rows.sum_short_rows(warp, Index(first / warp_lanes));
  }
};

struct DotTerm {
  const double *x, *y;

  SKUA_INLINE double operator()(int64_t i) const { return x[i] * y[i]; }
};

struct SumMagnitudes : Multiply {
  static constexpr bool gathers = false;

  SKUA_INLINE static double factor(int64_t /*row*/, int64_t /*column*/) { return 1; }
  SKUA_INLINE static double term(double value, double /*factor*/) { return fabs(value); }
};

struct Pick {
  static constexpr bool gathers = false;

  int64_t first, slope;
  double *picked;

  SKUA_INLINE double        factor(int64_t row, int64_t column) const { return column == first + slope * row; }
  SKUA_INLINE static double term(double value, double factor) { return factor != 0 ? value : 0; } // a NaN elsewhere stays there
  SKUA_INLINE void          finish(int64_t row, double sum) const { picked[row] = sum; }
};

} // namespace

void skua::start_product(const Product &p)
{
  const Multiply plain{p.alpha, p.x, p.z, p.y};
  if (p.steps) sum_rows(*p.A, MultiplyThen{plain, p.then});
  else sum_rows(*p.A, plain);
}

bool skua::can_add_dot(const Product &p)
{
  const skua_layout &A = *p.A;
  return !p.steps && !p.z && p.alpha == 1 && A.rows == A.columns && A.block == 1 && A.finishes_every_row() && !A.segments.size();
}

void skua::start_product_and_dot(const Product &p)
{
  const Slices   A = p.A->view();
  const Multiply plain{1, p.x, nullptr, p.y};
  if constexpr (!vendor::gpu) return start_reduction<Sum<double>>(A.slots, DotTerm{p.x, p.y}, MultiplyTile{{A, plain, nullptr}});
  if (!p.A->dot_shares.size()) p.A->dot_shares = Array<double>(A.warps());
  double *shares = p.A->dot_shares.data();
  for_each_warp(A.warps(), MultiplyAndDot{A, plain, shares});
  start_reduction<Sum<double>>(
      A.warps(), KOKKOS_LAMBDA(int64_t w) { return shares[w]; });
}

void skua::fill_empty_rows(const skua_layout &layout, const double *z, double *y)
{
  if (!layout.finishes_every_row() && z != y) defer(layout.rows, {z ? SKUA_COPY : SKUA_SET, y, {z}, {0}});
}

skua_status skua_layout_multiply(const skua_layout *A, double alpha, const double *x, const double *z, double *y)
{
  return guarded([&] {
    fill_empty_rows(*A, z, y);
    defer(Product{A, alpha, x, z, y, {}});
  });
}

skua_status skua_layout_sum_magnitudes(const skua_layout *A, const double *z, double *y)
{
  return guarded([&] {
    fill_empty_rows(*A, z, y);
    sum_rows(*A, SumMagnitudes{{1, nullptr, z, y}});
  });
}

skua_status skua_layout_pick(const skua_layout *A, skua_index first, int slope, double *picked)
{
  return guarded([&] {
    fill_empty_rows(*A, nullptr, picked);
    sum_rows(*A, Pick{first, slope, picked});
  });
}
