// Every sum along the rows of a layout of PETSc's own scalars.
#include "interop/multiply/multiply.hpp"
#include "interop/multiply/rows.h"

using namespace skua;

template void skua::start_multiply(const Layout<Scalar> &, const Multiply<Scalar> &);
template void skua::start_multiply_and_shares(const Layout<Scalar> &, const Multiply<Scalar> &, const Scalar *);
template void skua::start_multiply_and_dot(const Layout<Scalar> &, const Scalar *, Scalar *);

namespace {

struct SumMagnitudes : multiplying::Plain<Scalar> {
  static constexpr bool gathers = false;

  SKUA_INLINE static Scalar factor(int64_t /*row*/, int64_t /*column*/) { return 1; }
  SKUA_INLINE static Real   term(Scalar value, Scalar /*factor*/) { return magnitude(value); }
};

struct Pick {
  using Number                  = Scalar;
  using Factor                  = bool; // whether the entry is the one to pick
  static constexpr bool gathers = false;

  int64_t first, slope;
  Scalar *picked;

  SKUA_INLINE bool          factor(int64_t row, int64_t column) const { return column == first + slope * row; }
  SKUA_INLINE static Scalar term(Scalar value, bool wanted) { return wanted ? value : 0; } // a NaN elsewhere in the row does not spread
  SKUA_INLINE void          finish(int64_t row, Scalar sum) const { picked[row] = sum; }
};

struct DotShare {
  const Scalar *first, *second;
  int64_t       in_first;

  SKUA_INLINE Scalar operator()(int64_t w) const { return w < in_first ? first[w] : second[w - in_first]; }
};

} // namespace

void skua::start_adding_shares(const Slicing &A, const Slicing *B)
{
  const Array<Scalar> &first = A.dot_shares;
  start_reduction<Sum<Scalar>>(first.size() + (B ? B->dot_shares.size() : 0),
                               DotShare{first.data(), B ? B->dot_shares.data() : nullptr, first.size()});
}

skua_status skua_layout_sum_magnitudes(const skua_layout *A, const skua_scalar *z, skua_scalar *y)
{
  return guarded([&] {
    fill_empty_rows(*A, z, y);
    sum_rows(*A, SumMagnitudes{{1, nullptr, z, y}});
  });
}

skua_status skua_layout_pick(const skua_layout *A, skua_index first, int slope, skua_scalar *picked)
{
  return guarded([&] {
    fill_empty_rows<Scalar>(*A, nullptr, picked);
    sum_rows(*A, Pick{first, slope, picked});
  });
}
