// What the near null space does to the interpolation.
#include "interop/amg/interpolation.h"
#include "interop/runtime/array.hpp"

using namespace skua;

namespace {

constexpr int most = SKUA_AMG_MOST_WEIGHTS;

// A mode that is this close to those before it, on a row's coarse points, asks for nothing new.
constexpr Real dependent = sizeof(Real) == sizeof(float) ? 1e-4 : 1e-9;

// Points that are nearly in line could fit a mode only by huge weights. A change fades out beyond this size.
constexpr Real largest_change = 0.7;

// Each mode is a linear condition on the change of the weights. They are made orthogonal in turn, so meeting one leaves the others met.
struct FitRow {
  skua_csr       P;
  const Index   *number;
  skua_amg_modes fine, coarse;

  SKUA_INLINE static Scalar dot(const Scalar *a, const Scalar *b, int n)
  {
    Scalar sum = 0;
    for (int k = 0; k < n; k++) sum += a[k] * b[k];
    return sum;
  }

  SKUA_INLINE void operator()(int64_t i) const
  {
    if (number[i] >= 0) return;
    const Index *column = P.column + P.start[i];
    Scalar      *weight = P.value + P.start[i];
    const int    n      = int(P.start[i + 1] - P.start[i]);
    Scalar       basis[most][most], share = 1;
    int          met = 0;
    for (int m = 0; m < fine.count && met < n; m++) {
      Scalar *const v           = basis[met];
      const Scalar  own         = fine.value[int64_t(m) * fine.stride + i];
      Scalar        sum         = 0;
      bool          is_constant = true;
      for (int k = 0; k < n; k++) {
        v[k] = coarse.value[int64_t(m) * coarse.stride + column[k]];
        sum += weight[k];
        is_constant &= magnitude(v[k] - own) <= dependent * magnitude(own);
      }
      // Near a Dirichlet boundary the weights sum to less than 1. All modes then fall off by as much.
      if (met == 0) share = is_constant ? sum : 1;
      const Scalar miss = share * own - dot(v, weight, n), size = dot(v, v, n);
      for (int b = 0; b < met; b++) {
        const Scalar along = dot(v, basis[b], n);
        for (int k = 0; k < n; k++) v[k] -= along * basis[b][k];
      }
      const Real left = dot(v, v, n);
      if (!(left > dependent * dependent * size)) continue;
      const Real   inverse = 1 / sqrt(left), relative = miss * inverse / largest_change;
      const Scalar change = miss * inverse / (met ? 1 + relative * relative * relative * relative : 1);
      for (int k = 0; k < n; k++) weight[k] += change * (v[k] *= inverse);
      met++;
    }
  }
};

} // namespace

skua_status skua_amg_fit_modes(const skua_csr *P, const skua_index *number, skua_amg_modes fine, skua_amg_modes coarse)
{
  return guarded([&] { for_each(fine.count ? P->rows : 0, FitRow{*P, number, fine, coarse}); });
}

skua_status skua_amg_find_components(skua_index n, skua_index size, skua_amg_modes modes, skua_index *component)
{
  return guarded([&] {
    for_each(
        n, KOKKOS_LAMBDA(int64_t i) {
          int m = 0;
          while (size == 1 && m < modes.count - 1 && modes.value[int64_t(m) * modes.stride + i] == 0) m++;
          component[i] = size == 1 ? m : Index(i) % size;
        });
  });
}
