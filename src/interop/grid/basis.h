/* Basis functions of sparse grids: sums of products of functions of one coordinate. All arrays are on the device. */
#pragma once

#include "interop/csr/csr.h"

#include <stdbool.h>

/* A coordinate X must lie in [lowest, highest]. It stands for x = scale X - shift, which is then kept within [-limit, limit]. */
typedef struct {
  double lowest, highest, scale, shift, limit;
} skua_axis;

typedef struct {
  skua_index       dimension, count;
  const skua_axis *axis;
  const double    *coordinate; /* point by point */
} skua_points;

/* With t = (x - z) / h for a function at z: */
typedef enum {
  SKUA_ONE,
  SKUA_BOX,           /* 1 where |t| <= 1 */
  SKUA_HAT,           /* max(0, 1 - |t|) */
  SKUA_BUBBLE,        /* max(0, 1 - t^2) */
  SKUA_END_PARABOLA,  /* x (x + z) / 2, for z = -1 or 1 */
  SKUA_WAVELET,       /* piecewise linear on |t| <= 3 */
  SKUA_FIRST_WAVELET, /* the same, next to the lower end */
  SKUA_LAST_WAVELET,
  SKUA_WAVE,     /* exp(2 pi i z x) */
  SKUA_NEWTON,   /* function k is weight[k] prod_(q <= k) 2 (x - node[q]) */
  SKUA_LAGRANGE, /* function k is weight[k] prod_(q != k) 2 (x - node[q]), over all the group's nodes */
} skua_shape;

/* Functions of one coordinate that are computed together. */
typedef struct {
  skua_shape shape;
  skua_index axis, count;
  double     origin, h, first, stride; /* function k lies at z = origin + h (first + stride k) */
  skua_index slot;                     /* of function 0, in a point's table */
  skua_index first_node, nodes;        /* of a polynomial */
} skua_group;

/* Product p multiplies the slots slot[p], slot[count + p], ..., up to `width` of them or the first that is negative. */
typedef struct {
  skua_index  count, width;
  skua_index *slot;
} skua_products;

/* Any basis, function by function. */
typedef struct {
  skua_index    functions, slots, groups;
  bool          is_complex;
  skua_group   *group;
  double       *node, *weight; /* of the polynomials */
  skua_products terms;
  skua_index   *first_term; /* of each function; NULL if it has one term, of weight 1 */
  double       *term_weight;
} skua_dense_basis;

/* A basis of local functions. A tier is a group whose supports do not overlap, so a point meets one function of it at most, and one of
   each product of tiers. Such a function's key is its numbers within the tiers, as the digits of one number. */
typedef struct {
  skua_index    tiers;
  skua_group   *tier; /* its slot is its number */
  skua_products products;
  skua_index   *first; /* of each product's functions in the next two arrays */
  int64_t      *key;   /* rising */
  skua_index   *column;
} skua_sparse_basis;

/* The first coordinate that is NaN or outside its axis, or -1. */
SKUA_C skua_status skua_points_find_outside(skua_points points, skua_index *found);

/* A complex basis is interleaved unless `imaginary` is given. The arrays are of floats if `single`. */
SKUA_C skua_status skua_dense_basis_fill(const skua_dense_basis *basis, skua_points points, bool single, void *real, void *imaginary);

/* Sets the rows, the entries and the arrays of `csr`, which the caller frees. */
SKUA_C skua_status skua_sparse_basis_fill(const skua_sparse_basis *basis, skua_points points, skua_csr *csr);

/* value = (the real, interleaved matrix) coefficient, where both have `outputs` columns and are stored by rows. */
SKUA_C skua_status skua_dense_basis_apply(const skua_dense_basis *basis, skua_points points, skua_index outputs, const double *coefficient,
                                          double *value);
SKUA_C skua_status skua_sparse_basis_apply(const skua_sparse_basis *basis, skua_points points, skua_index outputs,
                                           const double *coefficient, double *value);
