// The rules of differentiation at zeros, infinities and the ends of the range.
#include <skua/fad/functions.hpp>

#include <cfenv>
#include <csetjmp>
#include <cstdarg>
#include <cstdint>

extern "C" {
#include <cmocka.h>
}

using namespace skua::fad;

namespace {

constexpr int trapped = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW; // by -fp_trap

constexpr skua_scalar by_precision(double for_doubles, double for_singles)
{
  return skua_scalar(detail::is_single ? for_singles : for_doubles);
}

// Where exp(x)^2 is out of range, where exp(x) nearly is, and where it is.
constexpr skua_scalar far = by_precision(400, 50), edge = by_precision(709.5, 88.5), beyond = by_precision(720, 95);
constexpr skua_scalar tiny = by_precision(0x1p-1060, 0x1p-140), tolerance = by_precision(1e-12, 1e-5);

struct Outcome {
  skua_scalar derivative;
  int         plain_exceptions, extra_exceptions; // of the same expression on plain numbers, and those beyond them
};

struct Seed {
  skua_scalar change;

  KOKKOS_INLINE_FUNCTION skua_scalar operator()(int /*k*/) const { return change; }
};

// The volatile variables keep the arithmetic between the calls that clear and read the flags.
template <class T, class F>
Outcome differentiate(F f, skua_scalar x, skua_scalar dx, skua_scalar y = 0, skua_scalar dy = 0)
{
  const volatile skua_scalar in[] = {x, dx, y, dy};
  volatile skua_scalar       out[2];

  std::feclearexcept(FE_ALL_EXCEPT);
  out[0]          = f(in[0], in[2]);
  const int plain = std::fetestexcept(trapped);
  const T   z     = f(T(in[0], 1, Seed{in[1]}), T(in[2], 1, Seed{in[3]}));
  out[0]          = z.value();
  out[1]          = z.derivative(0);
  return {out[1], plain, std::fetestexcept(trapped) & ~plain};
}

#define FUNCTION(expression) []([[maybe_unused]] auto x, [[maybe_unused]] auto y) { return expression; }

void expect(Outcome outcome, skua_scalar expected, const char *text)
{
  const bool right = outcome.derivative == expected || std::fabs(outcome.derivative / expected - 1) < tolerance;
  if (!right || outcome.extra_exceptions)
    fail_msg("%s has the derivative %g for %g, and the extra exceptions %#x", text, outcome.derivative, expected, outcome.extra_exceptions);
}

#define CHECK(expression, at, expected) expect(differentiate<T>(FUNCTION(expression), at, 1), expected, #expression)

// In these, y is a zero that does not vary.
template <class T>
void a_factor_of_zero_wins(void ** /*state*/)
{
  CHECK(fmax(sqrt(x), 0.001), 0, 0);
  CHECK(fmax(y + 0.001, sqrt(x)), 0, 0);
  CHECK(fmin(sqrt(x), 2), -1, 0);
  CHECK(x * sqrt(fabs(x)), 0, 0);
  CHECK(sqrt(fabs(x)) * x, 0, 0);
  CHECK(0 * sqrt(x) + y * cbrt(x) + x, 0, 1);
  CHECK(floor(sqrt(x)) + cos(y * sqrt(x)), 0, 0);
  CHECK(y / (1 + sqrt(x)) + 0 / (1 + sqrt(x)), 0, 0);
  CHECK(sqrt(x) / HUGE_VAL, 0, 0);
  CHECK(1 / (1 + exp(x)), beyond, 0);
  CHECK(x / (1 + 2 * exp(x)), beyond, 0);
  CHECK(1 / hypot(exp(x), x), beyond, 0);
  CHECK(atan(exp(x)) + tanh(exp(x)) + erf(exp(x)) + exp(-exp(x)) + pow(exp(x), -2), beyond, 0);
  CHECK(exp(-1 / (x * x)), 0, 0);
  CHECK(atan2(x, y), 0, 0);
}

template <class T>
void a_slope_may_leave_the_range_if_the_derivative_does_not(void ** /*state*/)
{
  CHECK(log(1 / (1 + exp(x))), far, -1);
  CHECK(log((1 + y) / (1 + exp(x))), far, -1);
  CHECK(log(pow(1 + exp(x), -1)), far, -1);
  CHECK(log(1 / exp(x)), -far, -1);
  CHECK(log(pow(exp(x), -1)), -far, -1);
  CHECK(log(exp(x)), -beyond, 1);
  CHECK(log10(exp(x)), edge, 1 / std::log(10));
  CHECK(atan(exp(x)), far, std::exp(-far));
  CHECK(atan2(exp(x), 1), far, std::exp(-far));
  CHECK(x * tiny / tiny, 1, 1);
  CHECK(tanh(x / 0.001), 0.4, 0);
  CHECK(tanh(x), 0.75 * far, 4 * std::exp(-1.5 * far));
}

template <class T>
void an_infinite_derivative_stays_infinite(void ** /*state*/)
{
  CHECK(sqrt(x), 0, HUGE_VAL);
  CHECK(sqrt(-x), 0, -HUGE_VAL);
  CHECK(cbrt(x) + pow(x, 0.25), 0, HUGE_VAL);
  CHECK(asin(x) - acos(x) + acosh(x), 1, HUGE_VAL);
}

// Euler's constant gives the digamma function at whole numbers and halves.
template <class T>
void special_and_piecewise_functions_have_their_closed_forms(void ** /*state*/)
{
  const skua_scalar euler = 0.577215664901532861, at_half = -euler - 2 * std::log(2);

  CHECK(lgamma(x), 1, -euler);
  CHECK(lgamma(x), 0.5, at_half);
  CHECK(lgamma(x), -0.5, at_half + 2);
  CHECK(lgamma(x) - lgamma(1 - x), 0.25, -2 * euler - 6 * std::log(2));
  CHECK(lgamma(x), -0.75, -euler - M_PI / 2 - 3 * std::log(2) + 4.0 / 3);
  CHECK(lgamma(x + 1) - lgamma(x), 30, 1.0 / 30);
  CHECK(tgamma(x), 4, 6 * (11.0 / 6 - euler));
  CHECK(fmod(3 * x, 2) + fmod(7.5, x), 2, 3 - 3 + 0);
  CHECK(fmod(x * x, x - 1), 3.5, 7 - 4);
  CHECK(remainder(7.5, x), 2, -4);
  CHECK(copysign(2 * x, -1) + copysign(5, x), -3, 2);
  CHECK(copysign(x, x), -3, 1);
  CHECK(fdim(3 * x, x) + fdim(x, 5), 1, 2);
  CHECK(fma(x, x, x) + fma(2, x, 1) + fma(2, 3, x), 3, 10);
  CHECK(ldexp(x, 3) + scalbn(x, -1), 3, 8.5);
  CHECK(x + trunc(x) + round(x) + rint(x) + nearbyint(x) + logb(x), 3.3, 1);
  CHECK(isnan(x) || isinf(x) || !isfinite(x) || !signbit(x) ? 0 * x : x, -1, 1);

  const T x = T::variable(6.25, 1, 0);
  T       whole;
  int     exponent;
  assert_true(frexp(x, &exponent).derivative(0) == 0.125 && exponent == 3);
  assert_true(modf(x, &whole) == 0.25 && modf(x, &whole).derivative(0) == 1 && whole == 6 && whole.derivative(0) == 0);
  assert_true(isnan(T(NAN)) && isinf(T(-HUGE_VAL)) && !isfinite(T(NAN)));
}

constexpr skua_scalar some = by_precision(1e20, 1e9), large = by_precision(1e200, 1e25);
constexpr skua_scalar magnitudes[] = {
    0, tiny, 1 / large, 1 / some, 0.5, 1, 2, 30, far, edge, beyond, some, large, by_precision(1e308, 2e38), INFINITY, NAN};

// Within its function's domain, a rule may only overflow, and only if the derivative does.
template <class F>
void sweep(F f, const char *text)
{
  for (const skua_scalar a : magnitudes)
    for (const skua_scalar b : magnitudes)
      for (int way = 0; way < 12; way++) {
        const skua_scalar x = way & 1 ? -a : a, y = way & 2 ? -b : b;
        const Outcome     outcome = differentiate<Fixed<1>>(f, x, way / 4 == 1, y, way / 4 == 2);
        const int         allowed = std::isinf(outcome.derivative) ? FE_OVERFLOW : 0;
        if (outcome.plain_exceptions & FE_INVALID) continue;
        if (outcome.extra_exceptions & ~allowed || (way < 4 && outcome.derivative != 0))
          fail_msg("%s at (%g, %g), way %d, has the derivative %g and the extra exceptions %#x", text, x, y, way, outcome.derivative,
                   outcome.extra_exceptions);
      }
}

#define SWEEP(expression) sweep(FUNCTION(expression), #expression)

void no_rule_raises_an_exception_that_its_function_does_not(void ** /*state*/)
{
  SWEEP(x + y), SWEEP(x - y), SWEEP(x * y), SWEEP(x / y), SWEEP(3 / x), SWEEP(x / tiny), SWEEP(x * HUGE_VAL);
  SWEEP(sqrt(x)), SWEEP(cbrt(x)), SWEEP(exp(x)), SWEEP(exp2(x)), SWEEP(expm1(x));
  SWEEP(log(x)), SWEEP(log2(x)), SWEEP(log10(x)), SWEEP(log1p(x));
  SWEEP(sin(x)), SWEEP(cos(x)), SWEEP(tan(x)), SWEEP(asin(x)), SWEEP(acos(x)), SWEEP(atan(x));
  SWEEP(sinh(x)), SWEEP(cosh(x)), SWEEP(tanh(x)), SWEEP(asinh(x)), SWEEP(acosh(x)), SWEEP(atanh(x));
  SWEEP(erf(x)), SWEEP(erfc(x)), SWEEP(fabs(x)), SWEEP(floor(x)), SWEEP(ceil(x));
  SWEEP(trunc(x)), SWEEP(round(x)), SWEEP(fdim(x, y)), SWEEP(copysign(x, y));
  SWEEP(pow(x, y)), SWEEP(pow(x, 0.5)), SWEEP(pow(2, y)), SWEEP(atan2(x, y)), SWEEP(hypot(x, y)), SWEEP(fmin(x, y)), SWEEP(fmax(x, y));
}

} // namespace

int main()
{
  const CMUnitTest tests[] = {
      cmocka_unit_test(a_factor_of_zero_wins<Fixed<1>>),
      cmocka_unit_test(a_factor_of_zero_wins<Dynamic>),
      cmocka_unit_test(a_slope_may_leave_the_range_if_the_derivative_does_not<Fixed<1>>),
      cmocka_unit_test(an_infinite_derivative_stays_infinite<Fixed<1>>),
      cmocka_unit_test(special_and_piecewise_functions_have_their_closed_forms<Fixed<1>>),
      cmocka_unit_test(no_rule_raises_an_exception_that_its_function_does_not),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr) != 0;
}
