/* Between the coefficients of finite elements and their jets at quadrature points, on the reference cell. A jet is a value and its
   derivatives along each axis; SkuaLaunch describes their arrays. A face counts as its cell, with other points. */
#pragma once

#include "interop/runtime/status.h"

/* The functions of all fields on a cell. Each belongs to one component, and those of a component are consecutive. */
typedef struct {
  int          dimension, points, components;
  int          size, most;  /* functions in all, and in the component that has the most */
  skua_index  *first;       /* of each component, and the end */
  skua_scalar *by_function; /* [side][point][place in the jet][function]. A rule for cells has one side */
  skua_scalar *by_point;    /* [side][function][place in the jet][point]. Either order lets neighbouring threads read neighbours */
} skua_tabulation;

typedef struct {
  skua_index        count;
  const skua_index *sides; /* of each, or NULL for cells */
} skua_cells;

/* Where each cell finds a coefficient for each function in turn. Node n is values[n], or if it is negative, essential[-1 - n]. */
typedef struct {
  const skua_index  *nodes;              /* NULL if `values` lists the coefficients themselves */
  const skua_scalar *values, *essential; /* the second may be NULL for zeros */
} skua_coefficients;

/* Gives the field's jets, or only their rows of values. */
SKUA_C skua_status skua_interpolate_jets(skua_tabulation basis, skua_cells cells, skua_coefficients field, int with_derivatives,
                                         skua_scalar *jets);

/* The transpose: for each cell and function, the sum over the points of its jet times the one in `jets`. */
SKUA_C skua_status skua_integrate_jets(skua_tabulation basis, skua_cells cells, const skua_scalar *jets, skua_scalar *out);

/* Each cell's matrix, by rows. `slopes` has a row for the derivative of each row of the output's jets by each of the input's. */
SKUA_C skua_status skua_integrate_matrices(skua_tabulation basis, skua_cells cells, const skua_scalar *slopes, skua_scalar *matrices);

/* For each cell, `count` sums over its points: those of the rows 0, step, 2 step, ... */
SKUA_C skua_status skua_add_up_points(skua_index cells, int points, int count, int step, const skua_scalar *rows, skua_scalar *out);
