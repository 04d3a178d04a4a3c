// The functions of <math.h> on scalars with derivatives. Call them unqualified, as in C.
//
// Where an argument does not vary, the result does not either, even if the function's slope is infinite there: so the square
// root of a constant zero has derivative 0, not NaN. At a kink, fabs has slope +1, and fmin and fmax take their first argument.
#ifndef SKUA_FAD_FUNCTIONS_HPP
#define SKUA_FAD_FUNCTIONS_HPP

#include <skua/fad/scalar.hpp>

#include <math.h>

namespace skua::fad {
namespace detail {

constexpr double log_2 = 0.693147180559945309, log_10 = 2.30258509299404568, two_by_root_pi = 1.12837916709551257;

KOKKOS_FORCEINLINE_FUNCTION double times(double slope, double change)
{
  return change == 0 ? 0 : slope * change;
}

template <class S>
KOKKOS_FORCEINLINE_FUNCTION Scalar<S> chain(double value, double by_a, const Scalar<S> &a)
{
  return {value, a.size(), [&](int k) { return times(by_a, a.derivative(k)); }};
}

template <class S>
KOKKOS_FORCEINLINE_FUNCTION Scalar<S> chain(double value, double by_a, const Scalar<S> &a, double by_b, const Scalar<S> &b)
{
  return {value, a.size() > b.size() ? a.size() : b.size(),
          [&](int k) { return times(by_a, a.derivative(k)) + times(by_b, b.derivative(k)); }};
}

} // namespace detail

// `slope` is an expression in the argument x and the result y.
#define SKUA_FAD_FUNCTION(name, slope) \
  template <class S> \
  KOKKOS_FORCEINLINE_FUNCTION Scalar<S> name(const Scalar<S> &a) \
  { \
    const double x = a.value(), y = ::name(x); \
    return detail::chain(y, slope, a); \
  }

// clang-format off
SKUA_FAD_FUNCTION(sqrt,  0.5 / y)
SKUA_FAD_FUNCTION(cbrt,  1 / (3 * y * y))
SKUA_FAD_FUNCTION(exp,   y)
SKUA_FAD_FUNCTION(exp2,  y * detail::log_2)
SKUA_FAD_FUNCTION(expm1, ::exp(x))
SKUA_FAD_FUNCTION(log,   1 / x)
SKUA_FAD_FUNCTION(log2,  1 / (x * detail::log_2))
SKUA_FAD_FUNCTION(log10, 1 / (x * detail::log_10))
SKUA_FAD_FUNCTION(log1p, 1 / (1 + x))
SKUA_FAD_FUNCTION(sin,   ::cos(x))
SKUA_FAD_FUNCTION(cos,   -::sin(x))
SKUA_FAD_FUNCTION(tan,   1 + y * y)
SKUA_FAD_FUNCTION(asin,  1 / ::sqrt((1 - x) * (1 + x)))
SKUA_FAD_FUNCTION(acos,  -1 / ::sqrt((1 - x) * (1 + x)))
SKUA_FAD_FUNCTION(atan,  1 / (1 + x * x))
SKUA_FAD_FUNCTION(sinh,  ::cosh(x))
SKUA_FAD_FUNCTION(cosh,  ::sinh(x))
SKUA_FAD_FUNCTION(tanh,  1 / (::cosh(x) * ::cosh(x)))
SKUA_FAD_FUNCTION(asinh, 1 / ::hypot(x, 1.0))
SKUA_FAD_FUNCTION(acosh, 1 / (::sqrt(x - 1) * ::sqrt(x + 1)))
SKUA_FAD_FUNCTION(atanh, 1 / ((1 - x) * (1 + x)))
SKUA_FAD_FUNCTION(erf,   detail::two_by_root_pi * ::exp(-x * x))
SKUA_FAD_FUNCTION(erfc,  -detail::two_by_root_pi * ::exp(-x * x))
SKUA_FAD_FUNCTION(fabs,  x < 0 ? -1.0 : 1.0)
SKUA_FAD_FUNCTION(floor, 0.0)
SKUA_FAD_FUNCTION(ceil,  0.0)
// clang-format on
#undef SKUA_FAD_FUNCTION

// The slopes are expressions in the arguments x and y and the result z. Either argument may be a plain number.
#define SKUA_FAD_FUNCTION(name, by_x, by_y) \
  template <class S> \
  KOKKOS_FORCEINLINE_FUNCTION Scalar<S> name(const Scalar<S> &a, const Scalar<S> &b) \
  { \
    const double x = a.value(), y = b.value(), z = ::name(x, y); \
    return detail::chain(z, by_x, a, by_y, b); \
  } \
  template <class S> \
  KOKKOS_FORCEINLINE_FUNCTION Scalar<S> name(const Scalar<S> &a, double y) \
  { \
    const double x = a.value(), z = ::name(x, y); \
    return detail::chain(z, by_x, a); \
  } \
  template <class S> \
  KOKKOS_FORCEINLINE_FUNCTION Scalar<S> name(double x, const Scalar<S> &b) \
  { \
    const double y = b.value(), z = ::name(x, y); \
    return detail::chain(z, by_y, b); \
  }

// clang-format off
SKUA_FAD_FUNCTION(pow,   y == 0 ? 0 : y * ::pow(x, y - 1),      z == 0 ? 0 : z * ::log(x))
SKUA_FAD_FUNCTION(atan2, y / ::hypot(x, y) / ::hypot(x, y),     -x / ::hypot(x, y) / ::hypot(x, y))
SKUA_FAD_FUNCTION(hypot, z == 0 ? 0 : x / z,                    z == 0 ? 0 : y / z)
SKUA_FAD_FUNCTION(fmin,  z == x ? 1.0 : 0.0,                    z == x ? 0.0 : 1.0)
SKUA_FAD_FUNCTION(fmax,  z == x ? 1.0 : 0.0,                    z == x ? 0.0 : 1.0)
// clang-format on
#undef SKUA_FAD_FUNCTION

} // namespace skua::fad

#endif
