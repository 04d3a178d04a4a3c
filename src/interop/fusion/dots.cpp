// Dot products and the 2-norm, which run the deferred work in their own kernel where they can.
#include "interop/fusion/deferred.hpp"
#include "interop/layout/layout.hpp"
#include "interop/primitives/reduction.hpp"
#include "interop/vector/norms.hpp"

using namespace skua;

namespace {

template <int K>
struct Several {
  Scalar value[K];

  SKUA_INLINE Several operator+(Several other) const
  {
    SKUA_UNROLL
    for (int k = 0; k < K; k++) other.value[k] += value[k];
    return other;
  }
};

// The terms of K dot products with one x. They conjugate x, if anything, since that is once for all.
template <int K>
struct DotTerms {
  bool          bilinear;
  const Scalar *x, *y[K];

  DotTerms() = default;

  // Spare places take x itself, which costs no further read of memory.
  DotTerms(bool is_bilinear, const Scalar *common, const Scalar *const *others, int count) : bilinear(is_bilinear), x(common)
  {
    for (int k = 0; k < K; k++) y[k] = k < count ? others[k] : common;
  }

  SKUA_INLINE Several<K> operator()(int64_t i) const
  {
    Several<K>   terms;
    const Scalar common = bilinear ? x[i] : conjugate(x[i]);
    SKUA_UNROLL
    for (int k = 0; k < K; k++) terms.value[k] = common * y[k][i];
    return terms;
  }
};

struct Squares {
  const Scalar *x;

  SKUA_INLINE Scalar operator()(int64_t i) const { return squared_magnitude(x[i]); }
};

// More would not fit a thread's registers.
constexpr int widest = std::min<int>(8, reduction::value_words * sizeof(reduction::Word) / sizeof(Scalar));

// The dots that end a Krylov update come singly or in pairs. They run the update's waiting operations in their own pass.
template <int K>
void start_fused_dots(Index n, const DotTerms<K> &terms)
{
  const Scalar *arrays[K + 1] = {terms.x};
  std::copy_n(terms.y, K, arrays + 1);
  const Batch waiting = take_waiting(n, arrays, K + 1);
  if (waiting.count) start_reduction<Sum<Several<K>>>(n, terms, waiting);
  else if (K == 1 && !terms.bilinear && terms.x == terms.y[0]) start_reduction<Sum<Scalar>>(n, Squares{terms.x});
  else start_reduction<Sum<Several<K>>>(n, terms);
}

// One kernel for as many as the slots hold. Each slot takes an equal share, so that all warps have as much to load.
void some_dots(Index n, bool bilinear, const Scalar *x, int count, const Scalar *const *y, Scalar *result)
{
  const int  slots = divide_up(count, widest);
  const auto first = [&](int slot) { return slot * count / slots; };
  const auto width = [&](int slot) { return first(slot + 1) - first(slot); };
  const auto share = [&](int slot) { return DotTerms<widest>(bilinear, x, y + first(slot), width(slot)); };

  bool swapped = false;
  if (count > widest) start_reductions<Sum<Several<widest>>>(slots, n, share);
  else if (count > 4) start_reduction<Sum<Several<widest>>>(n, share(0));
  else if (count > 2) start_reduction<Sum<Several<4>>>(n, DotTerms<4>(bilinear, x, y, count));
  else if (count == 2) start_fused_dots(n, DotTerms<2>(bilinear, x, y, count));
  else if (bilinear || !start_waiting_multiply_and_dot(n, x, y[0], swapped)) start_fused_dots(n, DotTerms<1>(bilinear, x, y, count));
  for (int slot = 0; slot < slots; slot++) std::memcpy(result + first(slot), reduction::await(slot), sizeof(Scalar) * width(slot));
  if (!bilinear && !swapped) std::transform(result, result + count, result, [](Scalar dot) { return conjugate(dot); });
}

void dots(Index n, bool bilinear, const Scalar *x, Index count, const Scalar *const *y, Scalar *result)
{
  constexpr Index most = Index(widest) * reduction::slots;

  const std::optional<Scalar> known = count == 1 && !bilinear ? recall_dot(n, x, y[0]) : std::nullopt;
  std::fill_n(result, count, known.value_or(0));
  if (known || n == 0) return;
  for (Index k = 0; k < count; k += most) some_dots(n, bilinear, x, int(lesser(most, count - k)), y + k, result + k);
  // A GPU's fused multiply-adds leave rounding in the imaginary part of x . x.
  for (Index k = 0; k < count; k++)
    if (!bilinear && y[k] == x) result[k] = real_part(result[k]);
}

// CG takes the norm of z = B r, and then z . r. So if the waiting operations make r and then z from it, this pass takes both.
Real sum_of_squares(Index n, const Scalar *x)
{
  const Scalar *const both[] = {x, waiting_source_of(x)};
  Scalar              result[2];
  dots(n, false, x, both[1] ? 2 : 1, both, result);
  if (both[1]) remember_dot(n, x, both[1], result[1]);
  return real_part(result[0]);
}

} // namespace

skua_status skua_dots(skua_index n, bool bilinear, const skua_scalar *x, skua_index count, const skua_scalar *const y[],
                      skua_scalar result[])
{
  return guarded([&] { dots(n, SKUA_COMPLEX && bilinear, x, count, y, result); });
}

skua_status skua_norm_2(skua_index n, const skua_scalar *x, skua_real *result)
{
  return guarded([&] {
    const Real squares = sum_of_squares(n, x);
    // Each square that underflowed lost less than the least normal number, which a sum this large does not feel.
    const bool in_range = squares <= most_finite && squares >= Real(n) * (least_normal / epsilon);
    *result             = in_range ? std::sqrt(squares) : scaled_norm_2(n, x);
  });
}

skua_status skua_layout_frobenius(const skua_layout *A, skua_real *norm) { return skua_norm_2(A->entries(), A->value.data(), norm); }
