/* The functions of one coordinate that skua/basis.h describes, with their slopes. Programs have no use for this file. It is C that is
   also C++, because Skua's host code, its kernels and residuals all evaluate them.

   At a kink the slope is that on the right, except at the upper end of the domain. A compiler drops the slopes that nobody uses. */
#ifndef SKUA_SHAPES_H
#define SKUA_SHAPES_H

#include <skua/basis.h>

#include <math.h>

#ifdef __cplusplus
  #include <Kokkos_Macros.hpp>
  #define SKUA_SHAPE_FN KOKKOS_FORCEINLINE_FUNCTION
#else
  #define SKUA_SHAPE_FN static inline __attribute__((unused))
#endif

typedef struct {
  skua_scalar value, slope;
} skua_tangent;

SKUA_SHAPE_FN skua_tangent skua_make_tangent(skua_scalar value, skua_scalar slope)
{
  const skua_tangent tangent = {value, slope};

  return tangent;
}

/* a b + c, rounded twice on every device. On the edge of a cell, the last bit decides between 0 and 1. */
SKUA_SHAPE_FN skua_real skua_unfused(skua_real a, skua_real b, skua_real c)
{
#ifdef __CUDA_ARCH__ /* nvcc keeps a volatile variable in a register, and may then fuse the two after all */
  const skua_real rounded = sizeof(a) == sizeof(float) ? __fmul_rn(a, b) : __dmul_rn(a, b);
#else
  const volatile skua_real rounded = a * b;
#endif

  return rounded + c;
}

/* A coordinate, moved from the box to the rule's own domain. */
SKUA_SHAPE_FN skua_real skua_canonical(const skua_axis *axis, skua_real coordinate)
{
  const skua_real x = skua_unfused(axis->scale, coordinate, -axis->shift);

  return x < -axis->limit ? -axis->limit : x > axis->limit ? axis->limit : x;
}

/* Whether the piece that gives the slope at t lies beyond a knot. */
SKUA_SHAPE_FN bool skua_is_past(skua_real t, skua_real knot, bool from_left)
{
  return from_left ? t > knot : t >= knot;
}

/* These two give their slopes by t. */
SKUA_SHAPE_FN skua_tangent skua_wavelet(skua_real t, bool from_left)
{
  if (skua_is_past(t, 3, from_left) || !skua_is_past(t, -3, from_left)) return skua_make_tangent(0, 0);
  if (skua_is_past(t, 1, from_left)) return skua_make_tangent((t - 3) / 8, 0.125F);
  if (skua_is_past(t, 0, from_left)) return skua_make_tangent(0.75F - t, -1);
  return skua_is_past(t, -1, from_left) ? skua_make_tangent(0.75F + t, 1) : skua_make_tangent((-t - 3) / 8, -0.125F);
}

SKUA_SHAPE_FN skua_tangent skua_first_wavelet(skua_real t, bool from_left)
{
  if (skua_is_past(t, 3, from_left)) return skua_make_tangent(0, 0);
  if (skua_is_past(t, 1, from_left)) return skua_make_tangent((t - 3) / 16, 0.0625F);
  const skua_scalar slope = skua_is_past(t, 0, from_left) ? -0.6875F : 1.3125F;
  return skua_make_tangent(0.5625F + slope * t, slope);
}

/* Function k of a group that is neither waves nor polynomials. */
SKUA_SHAPE_FN skua_tangent skua_piece(const skua_group *group, skua_index k, skua_real x)
{
  const skua_real place = group->first + group->stride * (skua_real)k, h = group->h;
  const skua_real z = skua_unfused(h, place, group->origin), t = (x - z) / h;
  const bool      from_left = x >= 1, is_inside = skua_is_past(t, -1, from_left) && !skua_is_past(t, 1, from_left);
  skua_tangent    f = {0, 0};

  switch (group->shape) {
  case SKUA_CELL: return skua_make_tangent(fabs(x - z) <= h ? 1 : 0, 0);
  case SKUA_END_PARABOLA: return skua_make_tangent(x * (x + z) / 2, x + z / 2);
  case SKUA_HAT:
    if (is_inside) f = skua_is_past(t, 0, from_left) ? skua_make_tangent(1 - t, -1) : skua_make_tangent(1 + t, 1);
    break;
  case SKUA_BUBBLE:
    if (is_inside) f = skua_make_tangent((1 - t) * (1 + t), -2 * t);
    break;
  case SKUA_CUBIC:
    if (is_inside) {
      const skua_real side = (int64_t)place & 2 ? 1 : -1, bubble = (1 - t) * (1 + t); /* `place` is 1, 3 for the first siblings */

      f = skua_make_tangent(bubble * (3 + side * t) / 3, (side * bubble - 2 * t * (3 + side * t)) / 3);
    }
    break;
  case SKUA_WAVELET: f = skua_wavelet(t, from_left); break;
  case SKUA_FIRST_WAVELET: f = skua_first_wavelet(t, from_left); break;
  case SKUA_LAST_WAVELET:
    f       = skua_first_wavelet(-t, !from_left);
    f.slope = -f.slope;
    break;
  default: return skua_make_tangent(1, 0);
  }
  return skua_make_tangent(f.value, f.slope / h);
}

/* A wave is exp(i angle), and its angle is 2 pi z x less the whole turns. */
SKUA_SHAPE_FN skua_tangent skua_wave_angle(const skua_group *group, skua_real x)
{
  const skua_real two_pi = (skua_real)6.28318530717958648, turns = group->origin * x;

  return skua_make_tangent(two_pi * (turns - (skua_real)rint(turns)), two_pi * group->origin);
}

/* The product of Newton's polynomials, with one more node. The factor 2 keeps their values near 1 on [-1, 1]. */
SKUA_SHAPE_FN skua_tangent skua_newton_step(skua_tangent product, skua_real node, skua_real x)
{
  return skua_make_tangent(product.value * 2 * (x - node), 2 * (product.slope * (x - node) + product.value));
}

/* What the Lagrange polynomials of a group have in common at x. It leaves out the nearest node, so that nothing is divided by a
   distance that may be zero. */
typedef struct {
  skua_index  nearest;
  skua_scalar product, sum; /* of 2 (x - node), and of 1 / (x - node) */
} skua_lagrange;

SKUA_SHAPE_FN skua_lagrange skua_lagrange_start(const skua_dense_basis *basis, const skua_group *group, skua_real x)
{
  const skua_real *node     = basis->node + group->first_node;
  skua_lagrange    common   = {0, 1, 0};
  int              exponent = 0; /* kept apart, because the product can overflow halfway */

  for (skua_index q = 1; q < group->nodes; q++)
    if (fabs(x - node[q]) < fabs(x - node[common.nearest])) common.nearest = q;
  for (skua_index q = 0; q < group->nodes; q++) {
    int more = 0;

    if (q == common.nearest) continue;
    common.product = (skua_scalar)frexp(common.product * 2 * (x - node[q]), &more);
    common.sum += 1 / (x - node[q]);
    exponent += more;
  }
  common.product = (skua_scalar)ldexp(common.product, exponent);
  return common;
}

SKUA_SHAPE_FN skua_tangent skua_lagrange_at(const skua_dense_basis *basis, const skua_group *group, skua_lagrange common, skua_index k,
                                            skua_real x)
{
  const skua_real  *node  = basis->node + group->first_node;
  const skua_real   gap   = x - node[common.nearest];
  const skua_scalar whole = common.product * basis->weight[group->first_node + k];

  if (k == common.nearest) return skua_make_tangent(gap == 0 ? 1 : whole, whole * common.sum);
  const skua_scalar rest = whole / (x - node[k]);
  return skua_make_tangent(rest * gap, rest * (1 + gap * (common.sum - 1 / (x - node[k]))));
}

/* The function of a tier that is not zero at x, and its number. If `for_slope`, one that is zero there will do if its slope is not.
   It is the nearest one, unless x is on an edge or rounding put it on the wrong side. */
SKUA_SHAPE_FN skua_tangent skua_tier_at(const skua_group *tier, skua_real x, bool for_slope, skua_index *number)
{
  const skua_real place   = ((x - tier->origin) / tier->h - tier->first) / tier->stride;
  const int64_t   rounded = place > 0 ? (int64_t)rint(place) : 0, nearest = rounded < tier->count ? rounded : tier->count - 1;
  skua_tangent    f = {0, 0};

  for (int64_t k = nearest > 0 ? nearest - 1 : 0; k <= nearest + 1 && k < tier->count; k++) {
    *number = (skua_index)k;
    f       = skua_piece(tier, *number, x);
    if (f.value != 0 || (for_slope && f.slope != 0)) break;
  }
  return f;
}

/* The column of a term's function that has this key, of `keys` possible ones; or -1 if the grid lacks it. */
SKUA_SHAPE_FN skua_index skua_term_column(const skua_sparse_basis *basis, int64_t term, int64_t key, int64_t keys)
{
  const skua_index last  = basis->first[term + 1];
  skua_index       begin = basis->first[term], end = last;

  if (end - begin == keys) return basis->column[begin + key];
  while (begin < end) {
    const skua_index middle = begin + (end - begin) / 2;

    if (basis->key[middle] >= key) end = middle;
    else begin = middle + 1;
  }
  return begin < last && basis->key[begin] == key ? basis->column[begin] : -1;
}

/* The group that has a slot. */
SKUA_SHAPE_FN const skua_group *skua_group_of(const skua_dense_basis *basis, skua_index slot)
{
  skua_index begin = 0, end = basis->groups;

  while (end - begin > 1) {
    const skua_index middle = begin + (end - begin) / 2;

    if (basis->group[middle].slot > slot) end = middle;
    else begin = middle;
  }
  return basis->group + begin;
}

#endif
