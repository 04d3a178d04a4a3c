/* The only header of a residual file, which skua_add_residual() compiles for the device. docs/residuals.md is the guide.

   The file is C that is also C++. `Fad` is its type for whatever depends on the unknowns or the parameters: a plain number when F is
   computed, and a number with derivatives otherwise. A residual for grid points or elements has the form

     SKUA_FN void f(const SkuaSite *at, const Constants *c, const Fad u[], const Fad u_dot[], const Fad p[], Fad f[]);

   where f starts as zero, and u_dot is zero outside a time step. One for the cells or the boundary faces of a DMPlex has the form

     SKUA_FN void f(const SkuaQuadraturePoint *at, const Constants *c, Fad f0[], Fad f1[]);

   and stands for the integral of v . f0 + grad v : f1, for each test function v. f0 and f1 start as zero, and are laid out as at->u and
   at->u_x. */
#ifndef SKUA_RESIDUAL_H
#define SKUA_RESIDUAL_H

#include <skua/kernel.h>

#include <math.h>
#include <stdbool.h>

#if SKUA_COMPLEX
  #error "Skua's residuals need a PETSc with real scalars"
#endif

#ifdef SKUA_RESIDUAL_PASS
  #include <skua/fad/pass.hpp>
#else /* as plain C, for editors and linters */
typedef skua_scalar Fad;
  #define SKUA_FN    static inline __attribute__((unused))
  #define SKUA_TABLE static const
  #define SKUA_UNROLL_LOOP
  #define SKUA_VALUE_OF(x)                                   (x)
  #define SKUA_SEED(value, is_varied)                        (value)
  #define SKUA_DEFINE_KERNEL(name, function, Constants, ...) extern const SkuaKernel name
#endif

/* The value of x without its derivatives: to print it, to count with it, or to give it to a function that takes no Fad. Whatever is
   computed from the result is a constant to the Jacobian. */
SKUA_FN skua_scalar SkuaValue(Fad x)
{
  return SKUA_VALUE_OF(x);
}

typedef struct {
  skua_index         index[3], size[3]; /* of a grid point, and of its grid; 0 and 1 in unused dimensions */
  skua_index         element;           /* its number on this rank */
  const skua_scalar *data;              /* the element's */
  skua_real          time;

  /* For the functions below. */
  SkuaShape          shape;
  const skua_index  *nodes;
  const skua_scalar *auxiliary;
  int                auxiliary_size, varied_auxiliary, *stray, *reads_constant;
  skua_scalar       *records;
  int                record_size;
} SkuaSite;

typedef struct {
  const Fad *u, *u_x, *u_dot; /* all fields' components in turn. Component c has the derivative u_x[c * dimension + d] along axis d */
  const Fad *a, *a_x;         /* the same for the auxiliary fields */
  const Fad *p;
  skua_real  x[3], normal[3]; /* 0 in unused dimensions. A face has the outward unit normal, and a cell has zeros */
  skua_real  time;
  skua_index label;        /* the value that chose this term's cells or faces */
  const skua_scalar *data; /* the point's own, from SkuaResidualSetData() */

  /* For SKUA_RECORD(). */
  skua_scalar *records;
  int          record_size;
} SkuaQuadraturePoint;

SKUA_FN void SkuaStoreRecord(skua_scalar *records, int size, int k, Fad value)
{
  if (records && k >= 0 && k < size) records[k] = SkuaValue(value);
}

/* Makes `value` number k of what SkuaResidualComputeRecords() gives for this grid point, element or quadrature point. At other times, or
   if the program asks for fewer numbers, it does nothing. */
#define SKUA_RECORD(at, k, value) SkuaStoreRecord((at)->records, (at)->record_size, k, value)

/* The number, within the stencil of the grid point `at`, of the node that lies (di, dj, dk) points away. Its unknowns start at
   u[number * fields]. One outside the stencil has NaN for its unknowns. One beyond the grid's edge is what DMGlobalToLocal() puts there:
   a point of the grid if the boundary is periodic or a mirror, and zero otherwise.
   Give constants for the offsets, so that the unknowns stay in registers. */
SKUA_FN int SkuaNeighbor(const SkuaSite *at, int di, int dj, int dk)
{
  const int offset[3] = {di, dj, dk}, width = at->shape.width;
  int       in_box = 0, in_star = 0, axes = 0;
  bool      is_inside = true;

  SKUA_UNROLL_LOOP
  for (int d = 2; d >= 0; d--) {
    const int reach = d < at->shape.dimension ? width : 0, distance = offset[d] < 0 ? -offset[d] : offset[d];

    if (distance > reach) {
      is_inside = false;
      break;
    }
    in_box = in_box * (2 * reach + 1) + offset[d] + reach;
    if (distance) in_star = 2 * (d * width + distance) - (offset[d] < 0);
    axes += distance > 0;
  }
  if (is_inside && at->shape.stencil == SKUA_BOX) return in_box;
  if (is_inside && axes <= 1) return in_star;
  for (int d = 0; d < 3 && at->stray; d++) at->stray[d] = offset[d];
  return at->shape.nodes;
}

/* A pointer to that neighbour's fields in `u`, which is the residual's argument u or u_dot. */
#define SKUA_AT(at, u, di, dj, dk) ((u) + SkuaNeighbor(at, di, dj, dk) * (at)->shape.fields)

SKUA_FN skua_scalar SkuaLoadAuxiliary(const SkuaSite *at, int node, int field)
{
  if (node < 0 || node >= at->shape.nodes || field < 0 || field >= at->auxiliary_size) return NAN;
  return at->nodes[node] < 0 ? 0 : at->auxiliary[(int64_t)at->nodes[node] * at->auxiliary_size + field];
}

/* Field number `field` of the vector given to SkuaResidualSetAuxiliary(). For a grid point, `node` is a result of SkuaNeighbor(); for an
   element, it is the number of one of its unknowns. Gives NaN if there is no such node or field.
   The result has no derivative, so a residual that calls this is refused a gradient with respect to the auxiliary fields. */
SKUA_FN skua_scalar SkuaAuxiliary(const SkuaSite *at, int node, int field)
{
  if (at->reads_constant) *at->reads_constant = 1;
  return SkuaLoadAuxiliary(at, node, field);
}

/* The same number with its derivative, for such gradients. SkuaValue() of it is a field that they should hold constant. */
SKUA_FN Fad SkuaCoefficient(const SkuaSite *at, int node, int field)
{
  return SKUA_SEED(SkuaLoadAuxiliary(at, node, field),
                   at->varied_auxiliary >= 0 && at->varied_auxiliary == node * at->auxiliary_size + field);
}

/* These define the SkuaKernel `name`, which the program declares `extern const`, from the residual `function`. `Constants` is the type
   of its second argument, and `parameters` the length of p. All numbers are constant expressions.
   A grid point has `fields` unknowns and as many outputs; its stencil is SKUA_STAR or SKUA_BOX, and reaches `width` points each way.
   An element has one output for each of its `unknowns`, which is added to that unknown's equation. */
#define SKUA_POINT_RESIDUAL(name, function, Constants, dimension, fields, stencil, width, parameters) \
  SKUA_DEFINE_KERNEL(name, function, Constants, Sites, 0, 0, stencil, dimension, width, \
                     SKUA_STENCIL_NODES(stencil, dimension, 2 * (width) + 1), fields, fields, parameters)
#define SKUA_ELEMENT_RESIDUAL(name, function, Constants, unknowns, parameters) \
  SKUA_DEFINE_KERNEL(name, function, Constants, Sites, 0, 0, SKUA_ELEMENT, 0, 0, unknowns, 1, unknowns, parameters)

/* The same for the cells and for the boundary faces of a DMPlex. One kernel serves every shape of cell and every degree.
   `components` counts those of all the DM's fields, and `auxiliary` those of the auxiliary fields, or is 0 if the function reads none.
   `data` is how many numbers each quadrature point keeps. */
#define SKUA_CELL_RESIDUAL(name, function, Constants, dimension, components, auxiliary, data, parameters) \
  SKUA_DEFINE_KERNEL(name, function, Constants, Points, auxiliary, data, SKUA_PLEX_CELL, dimension, 0, 1, components, \
                     (components) * ((dimension) + 1), parameters)
#define SKUA_FACE_RESIDUAL(name, function, Constants, dimension, components, auxiliary, data, parameters) \
  SKUA_DEFINE_KERNEL(name, function, Constants, Points, auxiliary, data, SKUA_PLEX_FACE, dimension, 0, 1, components, \
                     (components) * ((dimension) + 1), parameters)

#define SKUA_STENCIL_NODES(stencil, dimension, side) \
  ((stencil) == SKUA_STAR ? 1 + (dimension) * ((side)-1) : (side) * ((dimension) > 1 ? (side) : 1) * ((dimension) > 2 ? (side) : 1))

#ifdef SKUA_RESIDUAL_PASS
  #include <skua/fad/points.hpp>
  #include <skua/fad/sites.hpp>
#endif

#endif
