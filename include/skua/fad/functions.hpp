// The functions of <math.h> on scalars with derivatives. Call them unqualified, as in C.
//
// The rules in scalar.hpp about zeros and exceptions hold here too: the square root of a constant zero has derivative 0, not NaN.
// At a kink, fabs has slope +1, and fmin and fmax take their first argument. At the origin, hypot and atan2 have slope 0.
// At a jump, as in floor or fmod, the slope is that of the piece which the value lies on.
#ifndef SKUA_FAD_FUNCTIONS_HPP
#define SKUA_FAD_FUNCTIONS_HPP

#include <skua/fad/scalar.hpp>

#include <type_traits>

namespace skua::fad {
namespace detail {

constexpr skua_scalar log_2 = 0.693147180559945309, log_10 = 2.30258509299404568, two_by_root_pi = 1.12837916709551257;
constexpr skua_scalar pi = 3.14159265358979324;

// Bounds that keep a square, a hypot, and the squares of cosh and of exp(-x) in range.
constexpr bool        is_single      = sizeof(skua_scalar) == sizeof(float);
constexpr skua_scalar most_to_square = is_single ? 1e15 : 1e100, most_to_add = is_single ? 1e37 : 1e300;
constexpr skua_scalar most_for_cosh = is_single ? 44 : 355, most_for_bell = is_single ? 11 : 28;

// The slope factor * scale / divisor. It is kept in parts, because it may be out of range where its effect on an argument's
// derivative is not: log(exp(x)) at -720 has the slope 1 / exp(-720), which overflows, and the derivative 1.
struct Slope {
  skua_scalar factor, divisor = 1, scale = 1;
};

// What an argument's derivative `change` adds to the result's.
template <class S>
KOKKOS_FORCEINLINE_FUNCTION skua_scalar effect(const Slope &slope, skua_scalar change)
{
  if constexpr (is_quick<S>) {
    // One test is kept, or every square root of a zero, as in a first guess, would have to be repaired.
    const skua_scalar plain = slope.factor * (slope.scale * change * (1 / slope.divisor));
    return change == 0 || slope.factor == 0 ? 0 : plain;
  } else return slope.factor == 0 ? 0 : times(slope.factor, over(times(slope.scale, change), slope.divisor));
}

template <class S>
KOKKOS_FORCEINLINE_FUNCTION Scalar<S> chain(skua_scalar value, const Slope &by_a, const Scalar<S> &a)
{
  return {value, a.size(), [&](int k) { return effect<S>(by_a, a.derivative(k)); }};
}

template <class S>
KOKKOS_FORCEINLINE_FUNCTION Scalar<S> chain(skua_scalar value, const Slope &by_a, const Scalar<S> &a, const Slope &by_b, const Scalar<S> &b)
{
  return {value, a.size() > b.size() ? a.size() : b.size(),
          [&](int k) { return effect<S>(by_a, a.derivative(k)) + effect<S>(by_b, b.derivative(k)); }};
}

// a > b, without the exception that the operator raises on a CPU for a NaN.
KOKKOS_FORCEINLINE_FUNCTION bool exceeds(skua_scalar a, skua_scalar b)
{
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
  return a > b;
#else
  return __builtin_isgreater(a, b);
#endif
}

// 1 / (1 + x^2). The 1 is lost in rounding long before the square overflows.
KOKKOS_FORCEINLINE_FUNCTION Slope atan_slope(skua_scalar x)
{
  return exceeds(::fabs(x), most_to_square) ? Slope{1 / x, x} : Slope{1, 1 + x * x};
}

// 1 / cosh(x)^2. 1 - tanh(x)^2 would lose every digit long before that square overflows.
KOKKOS_FORCEINLINE_FUNCTION Slope tanh_slope(skua_scalar x)
{
  if (exceeds(::fabs(x), most_for_cosh)) return {0};
  const skua_scalar c = ::cosh(x);
  return {1, c * c};
}

// exp(-x^2).
KOKKOS_FORCEINLINE_FUNCTION skua_scalar bell(skua_scalar x)
{
  return exceeds(::fabs(x), most_for_bell) ? 0 : ::exp(-x * x);
}

// y x^(y - 1), where z = x^y. Each form takes only powers that lie between 1 and z, or between 1 and x.
KOKKOS_FORCEINLINE_FUNCTION Slope pow_slope_by_base(skua_scalar x, skua_scalar y, skua_scalar z)
{
  if (!exceeds(y, 0)) return {y == 0 ? 0 : z, x, y};
  return exceeds(1, y) ? Slope{y, ::pow(x, 1 - y)} : Slope{::pow(x, y - 1), 1, y};
}

// z log(x). A negative x is common with a whole exponent that does not vary, and the NaN then has no effect.
KOKKOS_FORCEINLINE_FUNCTION Slope pow_slope_by_exponent(skua_scalar x, skua_scalar z)
{
  return {z, 1, exceeds(x, 0) ? ::log(x) : x == 0 ? -INFINITY : NAN};
}

// x / z, where z = hypot(x, y).
KOKKOS_FORCEINLINE_FUNCTION skua_scalar cosine(skua_scalar x, skua_scalar z)
{
  return is_infinite(x) ? ::copysign(1.0, x) : over(x, z);
}

// x / (x^2 + y^2). Large arguments are halved, or their hypot could overflow.
KOKKOS_FORCEINLINE_FUNCTION Slope atan2_slope(skua_scalar x, skua_scalar y)
{
  const skua_scalar scale  = exceeds(::fabs(x), most_to_add) || exceeds(::fabs(y), most_to_add) ? 0.5 : 1,
                    radius = ::hypot(scale * x, scale * y);
  return {over(scale * x, radius), radius, scale};
}

// The derivative of lgamma(x). Reflection and the recurrence bring x to where the asymptotic series is exact to rounding.
KOKKOS_INLINE_FUNCTION skua_scalar digamma(skua_scalar x)
{
  skua_scalar sum = 0;
  if (!exceeds(x, 0)) {
    sum = -over(pi, ::tan(pi * (x - ::rint(x))));
    x   = 1 - x;
  }
  while (exceeds(16, x)) sum -= 1 / x++;
  const skua_scalar s = 1 / x / x;
  return sum + ::log(x) - 0.5 / x - s * (1.0 / 12 - s * (1.0 / 120 - s * (1.0 / 252 - s * (1.0 / 240 - s / 132))));
}

// Of z = x - n y by y, for a whole number n.
KOKKOS_FORCEINLINE_FUNCTION Slope remainder_slope(skua_scalar x, skua_scalar y, skua_scalar z)
{
  return {z - x, y};
}

template <class S>
KOKKOS_FORCEINLINE_FUNCTION skua_scalar value_of(const Scalar<S> &a)
{
  return a.value();
}

KOKKOS_FORCEINLINE_FUNCTION skua_scalar value_of(skua_scalar a)
{
  return a;
}

template <class T>
inline constexpr bool has_derivatives = false;
template <class S>
inline constexpr bool has_derivatives<Scalar<S>> = true;

} // namespace detail

// The arguments after the name make a Slope, from the argument x and the result y.
#define SKUA_FAD_FUNCTION(name, ...) \
  template <class S> \
  KOKKOS_FORCEINLINE_FUNCTION Scalar<S> name(const Scalar<S> &a) \
  { \
    const skua_scalar x = a.value(), y = ::name(x); \
    return detail::chain(y, {__VA_ARGS__}, a); \
  }

// clang-format off
//                       factor              divisor
SKUA_FAD_FUNCTION(sqrt,  1,                  2 * ::fabs(y))
SKUA_FAD_FUNCTION(cbrt,  1,                  3 * y * y)
SKUA_FAD_FUNCTION(exp,   y)
SKUA_FAD_FUNCTION(exp2,  y * detail::log_2)
SKUA_FAD_FUNCTION(expm1, ::exp(x))
SKUA_FAD_FUNCTION(log,   1,                  x)
SKUA_FAD_FUNCTION(log2,  1 / detail::log_2,  x)
SKUA_FAD_FUNCTION(log10, 1 / detail::log_10, x)
SKUA_FAD_FUNCTION(log1p, 1,                  1 + x)
SKUA_FAD_FUNCTION(sin,   ::cos(x))
SKUA_FAD_FUNCTION(cos,   -::sin(x))
SKUA_FAD_FUNCTION(tan,   1 + y * y)
SKUA_FAD_FUNCTION(asin,  1,                  ::sqrt((1 - x) * (1 + x)))
SKUA_FAD_FUNCTION(acos,  -1,                 ::sqrt((1 - x) * (1 + x)))
SKUA_FAD_FUNCTION(atan,  detail::atan_slope(x))
SKUA_FAD_FUNCTION(sinh,  ::cosh(x))
SKUA_FAD_FUNCTION(cosh,  ::sinh(x))
SKUA_FAD_FUNCTION(tanh,  detail::tanh_slope(x))
SKUA_FAD_FUNCTION(asinh, 1,                  ::hypot(x, skua_scalar(1)))
SKUA_FAD_FUNCTION(acosh, 1,                  ::sqrt(x - 1) * ::sqrt(x + 1))
SKUA_FAD_FUNCTION(atanh, 1,                  (1 - x) * (1 + x))
SKUA_FAD_FUNCTION(erf,   detail::two_by_root_pi * detail::bell(x))
SKUA_FAD_FUNCTION(erfc,  -detail::two_by_root_pi * detail::bell(x))
SKUA_FAD_FUNCTION(lgamma, detail::digamma(x))
SKUA_FAD_FUNCTION(tgamma, y,                 1, detail::digamma(x))
SKUA_FAD_FUNCTION(floor, 0)
SKUA_FAD_FUNCTION(ceil,  0)
SKUA_FAD_FUNCTION(trunc, 0)
SKUA_FAD_FUNCTION(round, 0)
SKUA_FAD_FUNCTION(rint,  0)
SKUA_FAD_FUNCTION(logb,  0)
SKUA_FAD_FUNCTION(nearbyint, 0)
// clang-format on
#undef SKUA_FAD_FUNCTION

// Its slope is neither zero nor infinite, so it needs no test.
template <class S>
KOKKOS_FORCEINLINE_FUNCTION Scalar<S> fabs(const Scalar<S> &a)
{
  const skua_scalar sign = detail::exceeds(0, a.value()) ? -1 : 1;
  return {::fabs(a.value()), a.size(), [&](int k) { return sign * a.derivative(k); }};
}

// The slopes are expressions in the arguments x and y and the result z. Either argument may be a plain number.
#define SKUA_FAD_FUNCTION(name, by_x, by_y) \
  template <class S> \
  KOKKOS_FORCEINLINE_FUNCTION Scalar<S> name(const Scalar<S> &a, const Scalar<S> &b) \
  { \
    const skua_scalar x = a.value(), y = b.value(), z = ::name(x, y); \
    return detail::chain(z, {by_x}, a, {by_y}, b); \
  } \
  template <class S> \
  KOKKOS_FORCEINLINE_FUNCTION Scalar<S> name(const Scalar<S> &a, skua_scalar y) \
  { \
    const skua_scalar x = a.value(), z = ::name(x, y); \
    return detail::chain(z, {by_x}, a); \
  } \
  template <class S> \
  KOKKOS_FORCEINLINE_FUNCTION Scalar<S> name(skua_scalar x, const Scalar<S> &b) \
  { \
    const skua_scalar y = b.value(), z = ::name(x, y); \
    return detail::chain(z, {by_y}, b); \
  }

// clang-format off
SKUA_FAD_FUNCTION(pow,   detail::pow_slope_by_base(x, y, z), detail::pow_slope_by_exponent(x, z))
SKUA_FAD_FUNCTION(atan2, detail::atan2_slope(y, x),          detail::atan2_slope(-x, y))
SKUA_FAD_FUNCTION(hypot, detail::cosine(x, z),               detail::cosine(y, z))
SKUA_FAD_FUNCTION(fmin,  skua_scalar(z == x),                skua_scalar(z != x))
SKUA_FAD_FUNCTION(fmax,  skua_scalar(z == x),                skua_scalar(z != x))
SKUA_FAD_FUNCTION(fdim,  skua_scalar(z != 0),                skua_scalar(-(z != 0)))
SKUA_FAD_FUNCTION(fmod,  1,                                  detail::remainder_slope(x, y, z))
SKUA_FAD_FUNCTION(remainder, 1,                              detail::remainder_slope(x, y, z))
SKUA_FAD_FUNCTION(copysign, ::copysign(skua_scalar(1), y) * (detail::exceeds(0, x) ? -1 : 1), 0)
// clang-format on
#undef SKUA_FAD_FUNCTION

template <class A, class B, class C,
          class = std::enable_if_t<detail::has_derivatives<A> || detail::has_derivatives<B> || detail::has_derivatives<C>>>
KOKKOS_FORCEINLINE_FUNCTION auto fma(const A &a, const B &b, const C &c)
{
  return detail::chain(::fma(detail::value_of(a), detail::value_of(b), detail::value_of(c)), {1}, a * b + c);
}

template <class S>
KOKKOS_FORCEINLINE_FUNCTION Scalar<S> ldexp(const Scalar<S> &a, int exponent)
{
  return {::ldexp(a.value(), exponent), a.size(), [&](int k) { return ::ldexp(a.derivative(k), exponent); }};
}

template <class S>
KOKKOS_FORCEINLINE_FUNCTION Scalar<S> scalbn(const Scalar<S> &a, int exponent)
{
  return ldexp(a, exponent);
}

template <class S>
KOKKOS_FORCEINLINE_FUNCTION Scalar<S> frexp(const Scalar<S> &a, int *exponent)
{
  (void)::frexp(a.value(), exponent);
  return ldexp(a, -*exponent);
}

// The whole part may be stored in a plain number, or in one with derivatives.
template <class S, class Whole>
KOKKOS_FORCEINLINE_FUNCTION Scalar<S> modf(const Scalar<S> &a, Whole *whole)
{
  skua_scalar     part;
  const Scalar<S> fraction = detail::chain(::modf(a.value(), &part), {1}, a);
  *whole                   = part;
  return fraction;
}

// These see the value x alone.
#define SKUA_FAD_TEST(name, test) \
  template <class S> \
  KOKKOS_FORCEINLINE_FUNCTION bool name(const Scalar<S> &a) \
  { \
    const skua_scalar x = a.value(); \
    return test; \
  }

SKUA_FAD_TEST(isnan, x != x)
SKUA_FAD_TEST(isinf, detail::is_infinite(x))
SKUA_FAD_TEST(isfinite, detail::exceeds(HUGE_VAL, ::fabs(x)))
SKUA_FAD_TEST(signbit, ::copysign(1.0, x) < 0)
#undef SKUA_FAD_TEST

} // namespace skua::fad

#endif
