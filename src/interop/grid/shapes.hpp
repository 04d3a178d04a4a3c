// The functions of one coordinate that basis.h describes.
#pragma once

#include "interop/grid/basis.h"
#include "interop/runtime/warp.hpp"

#include <cmath>

namespace skua {

// Outputs that a surrogate's kernel keeps in registers.
constexpr int outputs_at_once = 4;

// a b + c, rounded twice on every device. On the edge of a cell, the last bit decides between 0 and 1.
SKUA_INLINE skua_real unfused(skua_real a, skua_real b, skua_real c)
{
  const volatile skua_real rounded = a * b;
  return rounded + c;
}

// Coordinate j of a point, moved from the box to the rule's own domain.
SKUA_INLINE skua_real canonical(const skua_points &points, int64_t point, Index j)
{
  const skua_axis &axis = points.axis[j];
  return greater(-axis.limit, lesser(axis.limit, unfused(axis.scale, points.coordinate[point * points.dimension + j], -axis.shift)));
}

SKUA_INLINE skua_scalar first_wavelet(skua_real t)
{
  return t <= 0 ? 0.5625 + 1.3125 * t : t <= 1 ? 0.5625 - 0.6875 * t : t <= 3 ? 0.0625 * (t - 3) : 0;
}

// Function k of a group that is neither waves nor polynomials.
SKUA_INLINE skua_scalar piecewise(const skua_group &group, Index k, skua_real x)
{
  const skua_real z = unfused(group.h, group.first + group.stride * k, group.origin), t = (x - z) / group.h;
  switch (group.shape) {
  case SKUA_CELL: return fabs(x - z) <= group.h;
  case SKUA_HAT: return greater(0.0, 1 - fabs(t));
  case SKUA_BUBBLE: return greater(0.0, (1 - t) * (1 + t));
  case SKUA_END_PARABOLA: return x * (x + z) / 2;
  case SKUA_WAVELET: return fabs(t) <= 1 ? 0.75 - fabs(t) : fabs(t) <= 3 ? 0.125 * (fabs(t) - 3) : 0;
  case SKUA_FIRST_WAVELET: return first_wavelet(t);
  case SKUA_LAST_WAVELET: return first_wavelet(-t);
  default: return 1;
  }
}

// The polynomials call store(k, value) for each function of their group. The factor 2 keeps their values near 1 on [-1, 1].

template <class Store>
SKUA_INLINE void newton(const skua_group &group, const skua_real *node, const skua_scalar *weight, skua_real x, const Store &store)
{
  skua_scalar factors = 1;
  for (Index k = 0; k < group.count; k++) {
    factors *= 2 * (x - node[k]);
    store(k, factors * weight[k]);
  }
}

// Each is prod_q 2 (x - node[q]), divided by the factor of its own node. That can overflow halfway, so its exponent is kept apart.
template <class Store>
SKUA_INLINE void lagrange(const skua_group &group, const skua_real *node, const skua_scalar *weight, skua_real x, const Store &store)
{
  constexpr skua_real on_node  = 1e-250; // nearer than this, a quotient would lose digits
  skua_scalar         factors  = 1;
  int                 exponent = 0;
  Index               hit      = -1;
  for (Index q = 0; q < group.nodes; q++) {
    int more = 0;
    factors  = frexp(factors * 2 * (x - node[q]), &more);
    exponent += more;
    if (fabs(x - node[q]) < on_node) hit = q;
  }
  factors = ldexp(factors, exponent);
  for (Index k = 0; k < group.count; k++) store(k, hit >= 0 ? skua_scalar(k == hit) : factors * weight[k] / (2 * (x - node[k])));
}

} // namespace skua
