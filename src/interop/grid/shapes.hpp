// The functions of one coordinate that basis.h describes.
#pragma once

#include "interop/grid/basis.h"
#include "interop/runtime/warp.hpp"

#include <cmath>

namespace skua {

// Outputs that a surrogate's kernel keeps in registers.
constexpr int outputs_at_once = 4;

// a b + c, rounded twice on every device. On the edge of a box, the last bit decides between 0 and 1.
SKUA_INLINE double unfused(double a, double b, double c)
{
  const volatile double product = a * b;
  return product + c;
}

SKUA_INLINE double canonical(const skua_points &points, int64_t point, Index j)
{
  const skua_axis &axis = points.axis[j];
  return greater(-axis.limit, lesser(axis.limit, unfused(axis.scale, points.coordinate[point * points.dimension + j], -axis.shift)));
}

SKUA_INLINE double first_wavelet(double t)
{
  return t <= 0 ? 0.5625 + 1.3125 * t : t <= 1 ? 0.5625 - 0.6875 * t : t <= 3 ? 0.0625 * (t - 3) : 0;
}

// Function k of a group that is neither waves nor polynomials.
SKUA_INLINE double piecewise(const skua_group &group, Index k, double x)
{
  const double z = unfused(group.h, group.first + group.stride * k, group.origin), t = (x - z) / group.h;
  switch (group.shape) {
  case SKUA_BOX: return fabs(x - z) <= group.h;
  case SKUA_HAT: return greater(0.0, 1 - fabs(t));
  case SKUA_BUBBLE: return greater(0.0, (1 - t) * (1 + t));
  case SKUA_END_PARABOLA: return x * (x + z) / 2;
  case SKUA_WAVELET: return fabs(t) <= 1 ? 0.75 - fabs(t) : fabs(t) <= 3 ? 0.125 * (fabs(t) - 3) : 0;
  case SKUA_FIRST_WAVELET: return first_wavelet(t);
  case SKUA_LAST_WAVELET: return first_wavelet(-t);
  default: return 1;
  }
}

// The polynomials call store(k, value) for each function of their group. The factor 2 keeps a whole product near 1 on [-1, 1].

template <class Store>
SKUA_INLINE void newton(const skua_group &group, const double *node, const double *weight, double x, const Store &store)
{
  double product = 1;
  for (Index k = 0; k < group.count; k++) {
    product *= 2 * (x - node[k]);
    store(k, product * weight[k]);
  }
}

// Each is the product over all nodes, less its own factor. Part of that product can overflow, so its exponent is kept apart.
template <class Store>
SKUA_INLINE void lagrange(const skua_group &group, const double *node, const double *weight, double x, const Store &store)
{
  constexpr double on_node  = 1e-250; // nearer than this, a quotient would lose digits
  double           product  = 1;
  int              exponent = 0;
  Index            hit      = -1;
  for (Index q = 0; q < group.nodes; q++) {
    int more = 0;
    product  = frexp(product * 2 * (x - node[q]), &more);
    exponent += more;
    if (fabs(x - node[q]) < on_node) hit = q;
  }
  product = ldexp(product, exponent);
  for (Index k = 0; k < group.count; k++) store(k, hit >= 0 ? double(k == hit) : product * weight[k] / (2 * (x - node[k])));
}

} // namespace skua
