// What kernels ask of a scalar, so that one source serves real and complex ones.
#pragma once

#include <Kokkos_Macros.hpp>
#include <cmath>
#include <limits>
#include <skua/config.h>
#include <type_traits>

// C's complex number, which C++ lacks. It is laid out and passed as that is, so the C interface needs no conversions. Kokkos::complex
// is aligned more strictly, and does not mix with integers.
struct skua_complex {
  skua_real re, im;

  skua_complex() = default;
  KOKKOS_FORCEINLINE_FUNCTION constexpr skua_complex(skua_real real, skua_real imaginary = 0) : re(real), im(imaginary) {}

  using Z = skua_complex;
  KOKKOS_FORCEINLINE_FUNCTION friend bool operator==(Z a, Z b) { return a.re == b.re && a.im == b.im; }
  KOKKOS_FORCEINLINE_FUNCTION friend bool operator!=(Z a, Z b) { return !(a == b); }
  KOKKOS_FORCEINLINE_FUNCTION friend Z    operator+(Z a, Z b) { return {a.re + b.re, a.im + b.im}; }
  KOKKOS_FORCEINLINE_FUNCTION friend Z    operator-(Z a, Z b) { return {a.re - b.re, a.im - b.im}; }
  KOKKOS_FORCEINLINE_FUNCTION friend Z    operator*(Z a, Z b) { return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }
  KOKKOS_FORCEINLINE_FUNCTION friend Z    operator*(skua_real a, Z b) { return {a * b.re, a * b.im}; }
  KOKKOS_FORCEINLINE_FUNCTION friend Z    operator*(Z a, skua_real b) { return b * a; }
  KOKKOS_FORCEINLINE_FUNCTION Z          &operator+=(Z b) { return *this = *this + b; }
  KOKKOS_FORCEINLINE_FUNCTION Z          &operator-=(Z b) { return *this = *this - b; }
  KOKKOS_FORCEINLINE_FUNCTION Z          &operator*=(Z b) { return *this = *this * b; }

  // Smith's method, which squares nothing, and so has the range of a real division.
  KOKKOS_FORCEINLINE_FUNCTION friend Z operator/(Z a, Z b)
  {
    if (b.im == 0) return {a.re / b.re, a.im / b.re};
    if (std::fabs(b.re) < std::fabs(b.im)) {
      a = {a.im, -a.re};
      b = {b.im, -b.re};
    }
    const skua_real ratio = b.im / b.re, divisor = b.re + b.im * ratio;
    return {(a.re + a.im * ratio) / divisor, (a.im - a.re * ratio) / divisor};
  }
};

namespace skua {

using Index  = skua_index;
using Scalar = skua_scalar;
using Real   = skua_real;

// What a matrix is stored in to save bytes. Only multigrid asks for that, and it has no complex form.
using Narrow = std::conditional_t<SKUA_COMPLEX, Scalar, float>;

// As constants, because a device's code cannot call numeric_limits.
constexpr Real epsilon = std::numeric_limits<Real>::epsilon(), infinity = std::numeric_limits<Real>::infinity();
constexpr Real least_normal = std::numeric_limits<Real>::min(), most_finite = std::numeric_limits<Real>::max();

KOKKOS_FORCEINLINE_FUNCTION Real real_part(Real x) { return x; }
KOKKOS_FORCEINLINE_FUNCTION Real conjugate(Real x) { return x; }
KOKKOS_FORCEINLINE_FUNCTION Real magnitude(Real x) { return std::fabs(x); }
KOKKOS_FORCEINLINE_FUNCTION Real squared_magnitude(Real x) { return x * x; }
KOKKOS_FORCEINLINE_FUNCTION Real square_root(Real x) { return std::sqrt(x); }

KOKKOS_FORCEINLINE_FUNCTION Real         real_part(skua_complex z) { return z.re; }
KOKKOS_FORCEINLINE_FUNCTION skua_complex conjugate(skua_complex z) { return {z.re, -z.im}; }
KOKKOS_FORCEINLINE_FUNCTION Real         magnitude(skua_complex z) { return std::hypot(z.re, z.im); }
KOKKOS_FORCEINLINE_FUNCTION Real         squared_magnitude(skua_complex z) { return z.re * z.re + z.im * z.im; }

// The one whose real part is not negative.
KOKKOS_FORCEINLINE_FUNCTION skua_complex square_root(skua_complex z)
{
  const Real larger = std::sqrt(magnitude(z) / 2 + std::fabs(z.re) / 2), lesser = larger == 0 ? 0 : std::fabs(z.im) / (2 * larger);
  return z.re >= 0 ? skua_complex(larger, std::copysign(lesser, z.im)) : skua_complex(lesser, std::copysign(larger, z.im));
}

} // namespace skua
