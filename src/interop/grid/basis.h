/* Basis functions of sparse grids. Each is a sum of terms, and a term's factors are functions of one coordinate. The kernels first compute
   those factors, into a table for each point, where a factor's place is its slot. All arrays are on the device. */
#pragma once

#include "interop/csr/csr.h"

#include <stdbool.h>

/* A coordinate X must lie in [lowest, highest]. It stands for x = scale X - shift, which is then kept within [-limit, limit]. */
typedef struct {
  skua_real lowest, highest, scale, shift, limit;
} skua_axis;

typedef struct {
  skua_index       dimension, count;
  const skua_axis *axis;
  const skua_real *coordinate; /* point by point */
} skua_points;

/* With t = (x - z) / h for a function at z: */
typedef enum {
  SKUA_ONE,
  SKUA_CELL,          /* 1 where |t| <= 1 */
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
  skua_real  origin, h, first, stride; /* function k lies at z = origin + h (first + stride k) */
  skua_index slot;                     /* of function 0, in a point's table */
  skua_index first_node, nodes;        /* of a polynomial */
} skua_group;

/* The factors of term t are in the slots slot[t], slot[count + t], ...: `width` of them, or those before the first that is negative. */
typedef struct {
  skua_index  count, width;
  skua_index *slot;
} skua_terms;

/* Any basis, function by function. */
typedef struct {
  skua_index   functions, slots, groups;
  bool         is_complex;
  skua_group  *group;
  skua_real   *node; /* of the polynomials */
  skua_scalar *weight;
  skua_terms   terms;
  skua_index  *first_term; /* of each function; NULL if it has one term, of weight 1 */
  skua_scalar *term_weight;
} skua_dense_basis;

/* A basis of local functions. A tier is a group whose supports do not overlap, so at most one of its functions is not zero at a point.
   The same holds for a tensor product of one tier on each axis, and `terms` lists those that the grid has. Within one, a function's key
   has its number in each tier as a digit, whose base is that tier's count. */
typedef struct {
  skua_index  tiers;
  skua_group *tier; /* its slot is its number */
  skua_terms  terms;
  skua_index *first; /* where each term's functions begin in the next two arrays */
  int64_t    *key;   /* rising within a term */
  skua_index *column;
} skua_sparse_basis;

/* The place in `coordinate` of the first that is NaN or outside its axis, or -1. */
SKUA_C skua_status skua_points_find_outside(skua_points points, skua_index *found);

/* Writes a row of all functions for each point. A complex basis is interleaved unless `imaginary` is given. The arrays are of floats if
 * `single`. */
SKUA_C skua_status skua_dense_basis_fill(const skua_dense_basis *basis, skua_points points, bool single, void *real, void *imaginary);

/* Sets the rows, the entries and the arrays of `csr`, which the caller frees. */
SKUA_C skua_status skua_sparse_basis_fill(const skua_sparse_basis *basis, skua_points points, skua_csr *csr);

/* value = B coefficient, where B is the basis at the points, with the real and imaginary parts of a complex function in two columns.
   `value` and `coefficient` have `outputs` columns, and are stored by rows. */
SKUA_C skua_status skua_dense_basis_apply(const skua_dense_basis *basis, skua_points points, skua_index outputs,
                                          const skua_scalar *coefficient, skua_scalar *value);
SKUA_C skua_status skua_sparse_basis_apply(const skua_sparse_basis *basis, skua_points points, skua_index outputs,
                                           const skua_scalar *coefficient, skua_scalar *value);
