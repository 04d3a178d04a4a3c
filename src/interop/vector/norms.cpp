#include "interop/vector/norms.h"
#include "interop/fusion/deferred.hpp"
#include "interop/primitives/reduction.hpp"

#include <cfloat>

using namespace skua;

namespace {

template <int K>
struct Several {
  double value[K];

  SKUA_INLINE Several operator+(Several other) const
  {
    SKUA_UNROLL
    for (int k = 0; k < K; k++) other.value[k] += value[k];
    return other;
  }
};

// The terms of K dot products with one x.
template <int K>
struct Products {
  const double *x, *y[K];

  Products() = default;

  // Spare places take x itself, which costs no further read of memory.
  Products(const double *common, const double *const *others, int count) : x(common)
  {
    for (int k = 0; k < K; k++) y[k] = k < count ? others[k] : common;
  }

  SKUA_INLINE Several<K> operator()(int64_t i) const
  {
    Several<K>   terms;
    const double common = x[i];
    SKUA_UNROLL
    for (int k = 0; k < K; k++) terms.value[k] = common * y[k][i];
    return terms;
  }
};

struct Squares {
  const double *x;

  SKUA_INLINE double operator()(int64_t i) const { return x[i] * x[i]; }
};

constexpr int widest = reduction::value_words;

// The dots that end a Krylov update come singly or in pairs. They run the update's waiting operations in their own pass.
template <int K>
void start_fused_dots(Index n, const Products<K> &products)
{
  const double *arrays[K + 1] = {products.x};
  std::copy_n(products.y, K, arrays + 1);
  const Batch waiting = take_waiting(n, arrays, K + 1);
  if (waiting.count) start_reduction<Sum<Several<K>>>(n, products, waiting);
  else if (K == 1 && products.x == products.y[0]) start_reduction<Sum<double>>(n, Squares{products.x});
  else start_reduction<Sum<Several<K>>>(n, products);
}

// One kernel for as many as the slots hold. Each slot takes an equal share, so that all warps have as much to load.
void some_dots(Index n, const double *x, int count, const double *const *y, double *result)
{
  const int  slots = divide_up(count, widest);
  const auto first = [&](int slot) { return slot * count / slots; };
  const auto width = [&](int slot) { return first(slot + 1) - first(slot); };
  const auto share = [&](int slot) { return Products<widest>(x, y + first(slot), width(slot)); };

  if (count > widest) start_reductions<Sum<Several<widest>>>(slots, n, share);
  else if (count > 4) start_reduction<Sum<Several<widest>>>(n, share(0));
  else if (count > 2) start_reduction<Sum<Several<4>>>(n, Products<4>(x, y, count));
  else if (count == 2) start_fused_dots(n, Products<2>(x, y, count));
  else if (!start_waiting_product_and_dot(n, x, y[0])) start_fused_dots(n, Products<1>(x, y, count));
  for (int slot = 0; slot < slots; slot++) std::memcpy(result + first(slot), reduction::await(slot), sizeof(double) * width(slot));
}

void dots(Index n, const double *x, Index count, const double *const *y, double *result)
{
  constexpr Index most = Index(widest) * reduction::slots;

  const bool known = count == 1 && n == known_dot.n && std::minmax(x, y[0]) == std::minmax(known_dot.a, known_dot.b);
  std::fill_n(result, count, known ? known_dot.value : 0.0);
  if (known || n == 0) return;
  for (Index k = 0; k < count; k += most) some_dots(n, x, int(lesser(most, count - k)), y + k, result + k);
}

// CG takes the norm of z = B r, and then z . r. So where z is about to be made from a vector that is new too, this pass does both.
double sum_of_squares(Index n, const double *x)
{
  const double *const both[] = {x, waiting_source_of(x)};
  double              result[2];
  dots(n, x, both[1] ? 2 : 1, both, result);
  if (both[1]) known_dot = {x, both[1], n, result[1]};
  return result[0];
}

double norm_max(Index n, const double *x)
{
  return reduce<Largest<double>>(
      n, KOKKOS_LAMBDA(int64_t i) { return fabs(x[i]); });
}

// Scaling by a power of two is exact. It is done in two halves, because the whole may not be a finite number.
double scaled_norm_2(Index n, const double *x)
{
  const double largest = norm_max(n, x);
  if (largest == 0 || !std::isfinite(largest)) return largest;
  const int    exponent = std::ilogb(largest);
  const double half = std::ldexp(1.0, -exponent / 2), rest = std::ldexp(1.0, -exponent + exponent / 2);
  const double sum = reduce<Sum<double>>(
      n, KOKKOS_LAMBDA(int64_t i) {
        const double scaled = x[i] * half * rest;
        return scaled * scaled;
      });
  return std::ldexp(std::sqrt(sum), exponent);
}

struct Candidate {
  double  key;
  int64_t index;
};

struct FirstLargest {
  using Value = Candidate;
  SKUA_INLINE static Candidate identity() { return {-HUGE_VAL, INT64_MAX}; }
  SKUA_INLINE Candidate        operator()(Candidate a, Candidate b) const
  {
    return b.key > a.key || (b.key == a.key && b.index < a.index) || b.key != b.key ? b : a;
  }
};

} // namespace

skua_status skua_dots(skua_index n, const double *x, skua_index count, const double *const y[], double result[])
{
  return guarded([&] { dots(n, x, count, y, result); });
}

skua_status skua_sum(skua_index n, const double *x, double *result)
{
  return guarded([&] {
    *result = reduce<Sum<double>>(
        n, KOKKOS_LAMBDA(int64_t i) { return x[i]; });
  });
}

skua_status skua_norm_1(skua_index n, const double *x, double *result)
{
  return guarded([&] {
    *result = reduce<Sum<double>>(
        n, KOKKOS_LAMBDA(int64_t i) { return fabs(x[i]); });
  });
}

skua_status skua_norm_2(skua_index n, const double *x, double *result)
{
  return guarded([&] {
    const double squares = sum_of_squares(n, x);
    // Each square that underflowed lost less than DBL_MIN, which a sum this large does not feel.
    const bool in_range = squares <= DBL_MAX && squares >= double(n) * (DBL_MIN / DBL_EPSILON);
    *result             = in_range ? std::sqrt(squares) : scaled_norm_2(n, x);
  });
}

skua_status skua_norm_max(skua_index n, const double *x, double *result)
{
  return guarded([&] { *result = norm_max(n, x); });
}

skua_status skua_largest_quotient(skua_index n, const double *x, const double *y, double *result)
{
  return guarded([&] {
    *result = reduce<Largest<double>>(
        n, KOKKOS_LAMBDA(int64_t i) { return fabs(y[i] == 0 ? x[i] : x[i] / y[i]); });
  });
}

skua_status skua_find_zero(skua_index n, const double *x, skua_index *index)
{
  return guarded([&] {
    *index = find_first(
        n, KOKKOS_LAMBDA(int64_t i) { return x[i] == 0; });
  });
}

skua_status skua_locate(skua_extreme extreme, skua_index n, const double *x, skua_index *index, double *result)
{
  return guarded([&] {
    const double    sign = extreme == SKUA_SMALLEST ? -1 : 1;
    const Candidate best = reduce<FirstLargest>(
        n, KOKKOS_LAMBDA(int64_t i) {
          const double key = extreme == SKUA_LARGEST_MAGNITUDE ? fabs(x[i]) : sign * x[i];
          return key == key || i == 0 ? Candidate{key, i} : FirstLargest::identity();
        });
    *index  = Index(best.index);
    *result = sign * best.key;
  });
}
