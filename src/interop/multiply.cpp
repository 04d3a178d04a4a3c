#include "interop/batch.hpp"
#include "interop/row_sums.hpp"

using namespace skua;

namespace {

struct Multiply {
  double        alpha;
  const double *x, *z;
  double       *y;

  SKUA_INLINE double        factor(int64_t /*row*/, int64_t column) const { return x[column]; }
  SKUA_INLINE static double term(double value, double factor) { return value * factor; }
  SKUA_INLINE void          finish(int64_t row, double sum) const { y[row] = z ? z[row] + alpha * sum : alpha * sum; }
};

struct SumMagnitudes : Multiply {
  SKUA_INLINE static double factor(int64_t /*row*/, int64_t /*column*/) { return 1; }
  SKUA_INLINE static double term(double value, double /*factor*/) { return fabs(value); }
};

struct Pick {
  int64_t first, slope;
  double *picked;

  SKUA_INLINE double        factor(int64_t row, int64_t column) const { return column == first + slope * row; }
  SKUA_INLINE static double term(double value, double factor) { return factor != 0 ? value : 0; } // a NaN elsewhere stays there
  SKUA_INLINE void          finish(int64_t row, double sum) const { picked[row] = sum; }
};

} // namespace

void skua::fill_empty_rows(const skua_layout &layout, const double *z, double *y)
{
  if (layout.slots() != layout.rows && z != y) defer(layout.rows, {z ? SKUA_COPY : SKUA_SET, y, {z}, {0}});
}

skua_status skua_layout_multiply(const skua_layout *A, double alpha, const double *x, const double *z, double *y)
{
  return guarded([&] {
    fill_empty_rows(*A, z, y);
    sum_rows(*A, Multiply{alpha, x, z, y});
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
