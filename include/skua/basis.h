/* How Skua describes a sparse grid's basis to its kernels, and to a residual that calls a surrogate. Programs have no use for it.

   A basis function is a sum of terms, and a term's factors are functions of one coordinate. Each of those has a number, its slot. */
#ifndef SKUA_BASIS_H
#define SKUA_BASIS_H

#include <skua/config.h>

#include <stdbool.h>

/* Raised with any change to this file or to skua/shapes.h. */
enum { SKUA_BASIS_VERSION = 1 };

/* A coordinate X must lie in [lowest, highest]. It stands for x = scale X - shift, which is then kept within [-limit, limit]. */
typedef struct {
  skua_real lowest, highest, scale, shift, limit;
} skua_axis;

/* With t = (x - z) / h for a function at z: */
typedef enum {
  SKUA_ONE,
  SKUA_CELL,          /* 1 where |t| <= 1 */
  SKUA_HAT,           /* max(0, 1 - |t|) */
  SKUA_BUBBLE,        /* max(0, 1 - t^2) */
  SKUA_CUBIC,         /* that times (3 - t) / 3 for the left one of two siblings, and (3 + t) / 3 for the right */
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
  skua_index   functions, slots, groups, nodes;
  bool         is_complex;
  skua_group  *group; /* in the order of their slots */
  skua_real   *node;  /* of the polynomials */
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

/* What a SkuaSurrogate points to. Its arrays follow it, in the same block of memory. */
struct SkuaSurrogateData {
  int               version;
  bool              is_local; /* whether it has the sparse basis, or else the dense one */
  skua_index        dimension, outputs;
  skua_axis        *axis;
  skua_scalar      *coefficient;
  skua_dense_basis  dense;
  skua_sparse_basis sparse;
};

#endif
