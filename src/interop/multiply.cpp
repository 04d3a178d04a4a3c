#include "interop/batch.hpp"
#include "interop/row_sums.hpp"

using namespace skua;

namespace {

struct Multiply {
  double        alpha;
  const double *x, *z;
  double       *y;

  SKUA_INLINE double term(int64_t /*row*/, int64_t column, double value) const { return value * x[column]; }
  SKUA_INLINE void   finish(int64_t row, double sum) const { y[row] = z ? z[row] + alpha * sum : alpha * sum; }
};

struct SumMagnitudes : Multiply {
  SKUA_INLINE static double term(int64_t /*row*/, int64_t /*column*/, double value) { return fabs(value); }
};

struct Pick {
  int64_t first, slope;
  double *picked;

  SKUA_INLINE double term(int64_t row, int64_t column, double value) const { return column == first + slope * row ? value : 0; }
  SKUA_INLINE void   finish(int64_t row, double sum) const { picked[row] = sum; }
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
