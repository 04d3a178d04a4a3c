// A number with its derivatives, for forward-mode differentiation, in three sizes:
//
//   Fixed<N>    always N derivatives
//   Bounded<N>  up to N, with no allocation
//   Dynamic     any number, on the heap; kernels work on strips of it instead (partition.hpp)
//
// A plain number converts to a constant, whose derivatives are zero. functions.hpp has those of <math.h>.
#ifndef SKUA_FAD_SCALAR_HPP
#define SKUA_FAD_SCALAR_HPP

#include <Kokkos_Core.hpp>

namespace skua::fad {
namespace storage {

template <int N>
struct Fixed {
  double slope[N];

  KOKKOS_FORCEINLINE_FUNCTION static constexpr int size() { return N; }
  KOKKOS_FORCEINLINE_FUNCTION void                 resize(int /*size*/) {}
};

template <int N>
struct Bounded {
  double slope[N] = {};
  int    used     = 0;

  KOKKOS_FORCEINLINE_FUNCTION int  size() const { return used; }
  KOKKOS_FORCEINLINE_FUNCTION void resize(int size)
  {
    if (size > N) Kokkos::abort("skua::fad::Bounded has too little room for its derivatives");
    used = size;
  }
};

struct Heap {
  double *slope = nullptr;
  int     used  = 0;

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
    slope = size ? new double[size] : nullptr;
    used  = size;
  }
};

} // namespace storage

template <class Storage>
class Scalar {
  double  number;
  Storage derivatives;

public:
  Scalar() = default;
  KOKKOS_FORCEINLINE_FUNCTION Scalar(double constant) : Scalar(constant, 0, [](int) { return 0.0; }) {}

  // Derivative k is slope(k), for k < size. A Fixed takes its own size.
  template <class Slope>
  KOKKOS_FORCEINLINE_FUNCTION Scalar(double value, int size, const Slope &slope) : number(value)
  {
    derivatives.resize(size);
    for (int k = 0; k < derivatives.size(); k++) derivatives.slope[k] = slope(k);
  }

  // The independent variable number `which`, of `size`.
  KOKKOS_FORCEINLINE_FUNCTION static Scalar variable(double value, int size, int which)
  {
    return {value, size, [&](int k) { return k == which ? 1.0 : 0.0; }};
  }

  KOKKOS_FORCEINLINE_FUNCTION double value() const { return number; }
  KOKKOS_FORCEINLINE_FUNCTION int    size() const { return derivatives.size(); }
  KOKKOS_FORCEINLINE_FUNCTION double derivative(int k) const { return k < size() ? derivatives.slope[k] : 0; }

private:
  // The result has `value`, and each of its derivatives is rule(those of the operands). It is a new object, so operands may alias it.
  template <class Rule>
  KOKKOS_FORCEINLINE_FUNCTION static Scalar from(double value, const Scalar &a, const Rule &rule)
  {
    return {value, a.size(), [&](int k) { return rule(a.derivative(k)); }};
  }

  template <class Rule>
  KOKKOS_FORCEINLINE_FUNCTION static Scalar from(double value, const Scalar &a, const Scalar &b, const Rule &rule)
  {
    return {value, a.size() > b.size() ? a.size() : b.size(), [&](int k) { return rule(a.derivative(k), b.derivative(k)); }};
  }

public:
  // clang-format off
  KOKKOS_FORCEINLINE_FUNCTION friend Scalar operator+(const Scalar &a) { return a; }
  KOKKOS_FORCEINLINE_FUNCTION friend Scalar operator-(const Scalar &a) { return from(-a.number, a, [](double da) { return -da; }); }

  KOKKOS_FORCEINLINE_FUNCTION friend Scalar operator+(const Scalar &a, const Scalar &b) { return from(a.number + b.number, a, b, [](double da, double db) { return da + db; }); }
  KOKKOS_FORCEINLINE_FUNCTION friend Scalar operator+(const Scalar &a, double b) { return from(a.number + b, a, [](double da) { return da; }); }
  KOKKOS_FORCEINLINE_FUNCTION friend Scalar operator+(double a, const Scalar &b) { return b + a; }

  KOKKOS_FORCEINLINE_FUNCTION friend Scalar operator-(const Scalar &a, const Scalar &b) { return from(a.number - b.number, a, b, [](double da, double db) { return da - db; }); }
  KOKKOS_FORCEINLINE_FUNCTION friend Scalar operator-(const Scalar &a, double b) { return a + -b; }
  KOKKOS_FORCEINLINE_FUNCTION friend Scalar operator-(double a, const Scalar &b) { return -b + a; }

  KOKKOS_FORCEINLINE_FUNCTION friend Scalar operator*(const Scalar &a, const Scalar &b) { return from(a.number * b.number, a, b, [&](double da, double db) { return da * b.number + a.number * db; }); }
  KOKKOS_FORCEINLINE_FUNCTION friend Scalar operator*(const Scalar &a, double b) { return from(a.number * b, a, [&](double da) { return da * b; }); }
  KOKKOS_FORCEINLINE_FUNCTION friend Scalar operator*(double a, const Scalar &b) { return b * a; }
  // clang-format on

  KOKKOS_FORCEINLINE_FUNCTION friend Scalar operator/(const Scalar &a, const Scalar &b)
  {
    const double quotient = a.number / b.number, inverse = 1 / b.number;
    return from(quotient, a, b, [&](double da, double db) { return (da - quotient * db) * inverse; });
  }

  KOKKOS_FORCEINLINE_FUNCTION friend Scalar operator/(const Scalar &a, double b)
  {
    const double inverse = 1 / b;
    return from(a.number / b, a, [&](double da) { return da * inverse; });
  }

  KOKKOS_FORCEINLINE_FUNCTION friend Scalar operator/(double a, const Scalar &b)
  {
    const double quotient = a / b.number, slope = -quotient / b.number;
    return from(quotient, b, [&](double db) { return slope * db; });
  }

#define SKUA_FAD_ASSIGNMENT(op) \
  KOKKOS_FORCEINLINE_FUNCTION Scalar &operator op##=(const Scalar &b) \
  { \
    return *this = *this op b; \
  } \
  KOKKOS_FORCEINLINE_FUNCTION Scalar &operator op##=(double b) \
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
  KOKKOS_FORCEINLINE_FUNCTION friend bool operator op(const Scalar &a, double b) \
  { \
    return a.number op b; \
  } \
  KOKKOS_FORCEINLINE_FUNCTION friend bool operator op(double a, const Scalar &b) \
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
