#include "interop/vector/norms.h"
#include "interop/vector/norms.hpp"
#include "interop/primitives/reduction.hpp"

using namespace skua;

namespace {

Real norm_max(Index n, const Scalar *x)
{
  return reduce<Largest<Real>>(
      n, KOKKOS_LAMBDA(int64_t i) { return magnitude(x[i]); });
}

struct KeyedIndex {
  Real    key;
  int64_t index;
};

struct FirstLargest {
  using Value = KeyedIndex;
  SKUA_INLINE static KeyedIndex identity() { return {-infinity, INT64_MAX}; }
  SKUA_INLINE KeyedIndex        operator()(KeyedIndex a, KeyedIndex b) const
  {
    return b.key > a.key || (b.key == a.key && b.index < a.index) || b.key != b.key ? b : a;
  }
};

} // namespace

skua_status skua_sum(skua_index n, const skua_scalar *x, skua_scalar *result)
{
  return guarded([&] {
    *result = reduce<Sum<Scalar>>(
        n, KOKKOS_LAMBDA(int64_t i) { return x[i]; });
  });
}

skua_status skua_norm_1(skua_index n, const skua_scalar *x, skua_real *result)
{
  return guarded([&] {
    *result = reduce<Sum<Real>>(
        n, KOKKOS_LAMBDA(int64_t i) { return magnitude(x[i]); });
  });
}

// Scaling by a power of two is exact. It is done in two halves, because the whole may not be a finite number.
Real skua::scaled_norm_2(Index n, const Scalar *x)
{
  const Real largest = norm_max(n, x);
  if (largest == 0 || !std::isfinite(largest)) return largest;
  const int  exponent = std::ilogb(largest);
  const Real half = std::ldexp(Real(1), -exponent / 2), rest = std::ldexp(Real(1), -exponent + exponent / 2);
  const Real sum = reduce<Sum<Real>>(
      n, KOKKOS_LAMBDA(int64_t i) { return squared_magnitude(x[i] * half * rest); });
  return std::ldexp(std::sqrt(sum), exponent);
}

skua_status skua_norm_max(skua_index n, const skua_scalar *x, skua_real *result)
{
  return guarded([&] { *result = norm_max(n, x); });
}

skua_status skua_largest_quotient(skua_index n, const skua_scalar *x, const skua_scalar *y, skua_real *result)
{
  return guarded([&] {
    *result = reduce<Largest<Real>>(
        n, KOKKOS_LAMBDA(int64_t i) { return magnitude(y[i] == 0 ? x[i] : x[i] / y[i]); });
  });
}

skua_status skua_find_zero(skua_index n, const skua_scalar *x, skua_index *index)
{
  return guarded([&] {
    *index = find_first(
        n, KOKKOS_LAMBDA(int64_t i) { return x[i] == 0; });
  });
}

skua_status skua_locate(skua_extreme extreme, skua_index n, const skua_scalar *x, skua_index *index, skua_real *result)
{
  return guarded([&] {
    const Real       sign = extreme == SKUA_SMALLEST ? -1 : 1;
    const KeyedIndex best = reduce<FirstLargest>(
        n, KOKKOS_LAMBDA(int64_t i) {
          const Real key = extreme == SKUA_LARGEST_MAGNITUDE ? magnitude(x[i]) : sign * real_part(x[i]);
          return key == key || i == 0 ? KeyedIndex{key, i} : FirstLargest::identity();
        });
    *index  = Index(best.index);
    *result = sign * best.key;
  });
}
