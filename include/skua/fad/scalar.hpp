// A number with its derivatives, for forward-mode differentiation, in three sizes:
//
//   Fixed<N>    always N derivatives
//   Bounded<N>  up to N, with no allocation
//   Dynamic     any number, on the heap; kernels work on strips of it instead (partition.hpp)
//
// A plain number converts to a constant, whose derivatives are zero. functions.hpp has those of <math.h>.
//
// In every rule of differentiation, a factor of exactly zero wins over an infinity or a NaN, and an infinite divisor counts as such a
// factor. So x sqrt(|x|) has derivative 0 at 0. A rule raises no division by zero or invalid operation of its own, unless it adds
// opposite infinities, and it overflows only where a term of the derivative does.
#ifndef SKUA_FAD_SCALAR_HPP
#define SKUA_FAD_SCALAR_HPP

#include <skua/config.h>

#include <Kokkos_Core.hpp>

#include <math.h>

namespace skua::fad {
namespace storage {

template <int N>
struct Fixed {
  skua_scalar slope[N];

  KOKKOS_FORCEINLINE_FUNCTION static constexpr int size() { return N; }
  KOKKOS_FORCEINLINE_FUNCTION void                 resize(int /*size*/) {}
};

// Selects rules that test for no zeros, and divide through a reciprocal. Where the full rules would give another derivative, beyond
// rounding, these give an infinity or a NaN. Compiled residuals use them first, and then repair such results (sites.hpp).
template <int N>
struct Quick : Fixed<N> {
};

template <int N>
struct Bounded {
  skua_scalar slope[N] = {};
  int         used     = 0;

  KOKKOS_FORCEINLINE_FUNCTION int  size() const { return used; }
  KOKKOS_FORCEINLINE_FUNCTION void resize(int size)
  {
    if (size > N) Kokkos::abort("skua::fad::Bounded has too little room for its derivatives");
    used = size;
  }
};

struct Heap {
  skua_scalar *slope = nullptr;
  int          used  = 0;

  Heap() = default;
  KOKKOS_INLINE_FUNCTION Heap(const Heap &other) { *this = other; }
  KOKKOS_INLINE_FUNCTION ~Heap() { delete[] slope; }

  KOKKOS_INLINE_FUNCTION Heap &operator=(const Heap &other)
  {
    if (this == &other) return *this;
    resize(other.used);
    for (int k = 0; k < used; k++) slope[k] = other.slope[k];
    return *this;
  }

  KOKKOS_INLINE_FUNCTION int  size() const { return used; }
  KOKKOS_INLINE_FUNCTION void resize(int size)
  {
    if (size == used) return;
    delete[] slope;
    slope = size ? new skua_scalar[size] : nullptr;
    used  = size;
  }
};

} // namespace storage

namespace detail {

template <class Storage>
inline constexpr bool is_quick = false;
template <int N>
inline constexpr bool is_quick<storage::Quick<N>> = true;

KOKKOS_FORCEINLINE_FUNCTION bool is_infinite(skua_scalar a)
{
  return ::fabs(a) == HUGE_VAL;
}

// a b, where a zero wins. The operands are selected, not the result, because a compiler may evaluate both sides of a selection.
KOKKOS_FORCEINLINE_FUNCTION skua_scalar times(skua_scalar a, skua_scalar b)
{
  return (b == 0 ? 0 : a) * (a == 0 ? 0 : b);
}

// a / b, where a zero a or an infinite b wins. A zero b gives an infinity, and no exception.
KOKKOS_FORCEINLINE_FUNCTION skua_scalar over(skua_scalar a, skua_scalar b)
{
  if (a == 0 || is_infinite(b)) return 0;
  return b == 0 ? a * ::copysign(HUGE_VAL, b) : a / b;
}

} // namespace detail

template <class Storage>
class Scalar {
  skua_scalar number;
  Storage     derivatives;

public:
  Scalar() = default;
  KOKKOS_FORCEINLINE_FUNCTION Scalar(skua_scalar constant) : Scalar(constant, 0, [](int) { return 0.0; }) {}

  // Derivative k is slope(k), for k < size. A Fixed takes its own size.
  template <class Slope>
  KOKKOS_FORCEINLINE_FUNCTION Scalar(skua_scalar value, int size, const Slope &slope) : number(value)
  {
    derivatives.resize(size);
    for (int k = 0; k < derivatives.size(); k++) derivatives.slope[k] = slope(k);
  }

  // The independent variable number `which`, of `size`.
  KOKKOS_FORCEINLINE_FUNCTION static Scalar variable(skua_scalar value, int size, int which)
  {
    return {value, size, [&](int k) { return k == which ? 1.0 : 0.0; }};
  }

  // The value, how many derivatives are stored, and derivative k >= 0, which is zero beyond those.
  KOKKOS_FORCEINLINE_FUNCTION skua_scalar value() const { return number; }
  KOKKOS_FORCEINLINE_FUNCTION int         size() const { return derivatives.size(); }
  KOKKOS_FORCEINLINE_FUNCTION skua_scalar derivative(int k) const { return k < size() ? derivatives.slope[k] : 0; }

private:
  KOKKOS_FORCEINLINE_FUNCTION static skua_scalar times(skua_scalar a, skua_scalar b)
  {
    return detail::is_quick<Storage> ? a * b : detail::times(a, b);
  }
  KOKKOS_FORCEINLINE_FUNCTION static skua_scalar over(skua_scalar a, skua_scalar b)
  {
    return detail::is_quick<Storage> ? a * (1 / b) : detail::over(a, b);
  }

  // The result has `value`, and each of its derivatives is rule(those of the operands). It is a new object, so operands may alias it.
  template <class Rule>
  KOKKOS_FORCEINLINE_FUNCTION static Scalar from(skua_scalar value, const Scalar &a, const Rule &rule)
  {
    return {value, a.size(), [&](int k) { return rule(a.derivative(k)); }};
  }

  template <class Rule>
  KOKKOS_FORCEINLINE_FUNCTION static Scalar from(skua_scalar value, const Scalar &a, const Scalar &b, const Rule &rule)
  {
    return {value, a.size() > b.size() ? a.size() : b.size(), [&](int k) { return rule(a.derivative(k), b.derivative(k)); }};
  }

public:
  // clang-format off
  KOKKOS_FORCEINLINE_FUNCTION friend Scalar operator+(const Scalar &a) { return a; }
  KOKKOS_FORCEINLINE_FUNCTION friend Scalar operator-(const Scalar &a) { return from(-a.number, a, [](skua_scalar da) { return -da; }); }

  KOKKOS_FORCEINLINE_FUNCTION friend Scalar operator+(const Scalar &a, const Scalar &b) { return from(a.number + b.number, a, b, [](skua_scalar da, skua_scalar db) { return da + db; }); }
  KOKKOS_FORCEINLINE_FUNCTION friend Scalar operator+(const Scalar &a, skua_scalar b) { return from(a.number + b, a, [](skua_scalar da) { return da; }); }
  KOKKOS_FORCEINLINE_FUNCTION friend Scalar operator+(skua_scalar a, const Scalar &b) { return b + a; }

  KOKKOS_FORCEINLINE_FUNCTION friend Scalar operator-(const Scalar &a, const Scalar &b) { return from(a.number - b.number, a, b, [](skua_scalar da, skua_scalar db) { return da - db; }); }
  KOKKOS_FORCEINLINE_FUNCTION friend Scalar operator-(const Scalar &a, skua_scalar b) { return a + -b; }
  KOKKOS_FORCEINLINE_FUNCTION friend Scalar operator-(skua_scalar a, const Scalar &b) { return -b + a; }

  KOKKOS_FORCEINLINE_FUNCTION friend Scalar operator*(const Scalar &a, const Scalar &b) { return from(a.number * b.number, a, b, [&](skua_scalar da, skua_scalar db) { return times(da, b.number) + times(a.number, db); }); }
  KOKKOS_FORCEINLINE_FUNCTION friend Scalar operator*(const Scalar &a, skua_scalar b) { return from(a.number * b, a, [&](skua_scalar da) { return times(da, b); }); }
  KOKKOS_FORCEINLINE_FUNCTION friend Scalar operator*(skua_scalar a, const Scalar &b) { return b * a; }
  // clang-format on

  KOKKOS_FORCEINLINE_FUNCTION friend Scalar operator/(const Scalar &a, const Scalar &b)
  {
    const skua_scalar quotient = a.number / b.number;
    return from(quotient, a, b, [&](skua_scalar da, skua_scalar db) { return over(da - times(quotient, db), b.number); });
  }

  KOKKOS_FORCEINLINE_FUNCTION friend Scalar operator/(const Scalar &a, skua_scalar b)
  {
    return from(a.number / b, a, [&](skua_scalar da) { return over(da, b); });
  }

  // The slope -a / b^2 is never formed: it leaves the range long before the derivative does.
  KOKKOS_FORCEINLINE_FUNCTION friend Scalar operator/(skua_scalar a, const Scalar &b)
  {
    const skua_scalar quotient = a / b.number;
    return from(quotient, b, [&](skua_scalar db) { return over(times(-quotient, db), b.number); });
  }

#define SKUA_FAD_ASSIGNMENT(op) \
  KOKKOS_FORCEINLINE_FUNCTION Scalar &operator op##=(const Scalar &b) \
  { \
    return *this = *this op b; \
  } \
  KOKKOS_FORCEINLINE_FUNCTION Scalar &operator op##=(skua_scalar b) \
  { \
    return *this = *this op b; \
  }
  SKUA_FAD_ASSIGNMENT(+)
  SKUA_FAD_ASSIGNMENT(-)
  SKUA_FAD_ASSIGNMENT(*)
  SKUA_FAD_ASSIGNMENT(/)
#undef SKUA_FAD_ASSIGNMENT

  // Comparisons see the values alone.
#define SKUA_FAD_COMPARISON(op) \
  KOKKOS_FORCEINLINE_FUNCTION friend bool operator op(const Scalar &a, const Scalar &b) \
  { \
    return a.number op b.number; \
  } \
  KOKKOS_FORCEINLINE_FUNCTION friend bool operator op(const Scalar &a, skua_scalar b) \
  { \
    return a.number op b; \
  } \
  KOKKOS_FORCEINLINE_FUNCTION friend bool operator op(skua_scalar a, const Scalar &b) \
  { \
    return a op b.number; \
  }
  SKUA_FAD_COMPARISON(==)
  SKUA_FAD_COMPARISON(!=)
  SKUA_FAD_COMPARISON(<)
  SKUA_FAD_COMPARISON(<=)
  SKUA_FAD_COMPARISON(>)
  SKUA_FAD_COMPARISON(>=)
#undef SKUA_FAD_COMPARISON
};

template <int N>
using Fixed = Scalar<storage::Fixed<N>>;
template <int N>
using Bounded = Scalar<storage::Bounded<N>>;
using Dynamic = Scalar<storage::Heap>;

} // namespace skua::fad

#endif
