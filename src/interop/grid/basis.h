/* The kernels of sparse grids, on the descriptions of skua/basis.h. They first compute the factors of the terms, into a table for each
   point, where a factor's place is its slot. All arrays are on the device. */
#pragma once

#include "interop/csr/csr.h"

#include <skua/basis.h>

typedef struct {
  skua_index       dimension, count;
  const skua_axis *axis;
  const skua_real *coordinate; /* point by point */
} skua_points;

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

/* The derivatives of the same product. For each point and output in turn, `gradient` gets one along each axis. */
SKUA_C skua_status skua_dense_basis_differentiate(const skua_dense_basis *basis, skua_points points, skua_index outputs,
                                                  const skua_scalar *coefficient, skua_scalar *gradient);
SKUA_C skua_status skua_sparse_basis_differentiate(const skua_sparse_basis *basis, skua_points points, skua_index outputs,
                                                   const skua_scalar *coefficient, skua_scalar *gradient);

/* Nodes of a sparse basis, none of whose functions reaches another's node. Node i is that of function own[i]. The other functions that
   may not be zero there are in the terms below[start[list[i]]], ..., up to the next start. */
typedef struct {
  skua_points       all; /* of the basis's nodes */
  skua_index        count;
  const skua_index *own, *list, *start, *below;
} skua_stage;

/* A step of forward substitution: from each node's row of `coefficient`, it subtracts what those other functions add there. */
SKUA_C skua_status skua_sparse_basis_substitute(const skua_sparse_basis *basis, skua_stage stage, skua_index outputs,
                                                skua_scalar *coefficient);

/* For each of node i's terms, writes the column and the value of its function there, from offset[i] on. The column is -1 for none. */
SKUA_C skua_status skua_sparse_basis_list(const skua_sparse_basis *basis, skua_stage stage, const int64_t *offset, skua_index *column,
                                          skua_scalar *value);
