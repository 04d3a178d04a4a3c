/* Sparse grids, whose basis functions are evaluated on the device. docs/grids.md is the guide. All functions are collective.

   Every rank has the whole grid. Points are shared out: `points` is a vector of any type with `dimension` coordinates for each of this
   rank's points, and results have a row for each. Values and coefficients with several outputs keep those of one row together. */
#ifndef SKUA_GRID_H
#define SKUA_GRID_H

#include <petscmat.h>
#include <skua/core.h>

typedef struct SkuaGridObject *SkuaGrid; /* a PetscObject */

SKUA_EXTERN PetscErrorCode SkuaGridCreate(MPI_Comm comm, SkuaGrid *grid);
SKUA_EXTERN PetscErrorCode SkuaGridDestroy(SkuaGrid *grid);
SKUA_EXTERN PetscErrorCode SkuaGridView(SkuaGrid grid, PetscViewer viewer);

/* The default is "localp" of order 1. Only local polynomials and wavelets have an order; other rules ignore it. */
SKUA_EXTERN PetscErrorCode SkuaGridSetRule(SkuaGrid grid, const char rule[], PetscInt order);

/* The grid of all nodes whose levels add up to `depth` or less. */
SKUA_EXTERN PetscErrorCode SkuaGridSetDepth(SkuaGrid grid, PetscInt dimension, PetscInt depth);

/* Instead of that, `count` multi-indices of node numbers, which are copied. Their order is that of the columns.
   For gauss-legendre, whose nodes are not nested, they are the levels of its tensors. */
SKUA_EXTERN PetscErrorCode SkuaGridSetIndices(SkuaGrid grid, PetscInt dimension, PetscInt count, const PetscInt indices[]);

/* The domain, if not [-1, 1] on each axis ([0, 1] for fourier). Both arrays are copied; two NULLs undo it. Set the dimension first. */
SKUA_EXTERN PetscErrorCode SkuaGridSetBox(SkuaGrid grid, const PetscReal lower[], const PetscReal upper[]);

/* Reads -skua_grid_rule, _order, _dim, _depth, _lower and _upper. */
SKUA_EXTERN PetscErrorCode SkuaGridSetFromOptions(SkuaGrid grid);

/* Builds the grid. The functions below do that themselves, also after a setting has changed. */
SKUA_EXTERN PetscErrorCode SkuaGridSetUp(SkuaGrid grid);

/* Any may be NULL. There is a column for each node; fourier has two, for the real and the imaginary part. */
SKUA_EXTERN PetscErrorCode SkuaGridGetSizes(SkuaGrid grid, PetscInt *dimension, PetscInt *nodes, PetscInt *columns);

/* The nodes' multi-indices. They stay the grid's, until a setting changes. */
SKUA_EXTERN PetscErrorCode SkuaGridGetIndices(SkuaGrid grid, const PetscInt *indices[]);

/* The nodes as points, shared out over the ranks in order. The caller destroys them. */
SKUA_EXTERN PetscErrorCode SkuaGridCreateNodes(SkuaGrid grid, Vec *nodes);

/* Writes this rank's rows of the basis matrix, one after another, to the caller's device array, by work on SkuaGetStream(). `precision`
   is PETSC_DOUBLE or PETSC_FLOAT. `imaginary` is NULL, or for fourier a second array: each then gets one entry for each node. */
SKUA_EXTERN PetscErrorCode SkuaGridComputeDense(SkuaGrid grid, Vec points, PetscDataType precision, void *basis, void *imaginary);

/* This rank's rows, without their zeros, in device memory. A row's columns rise, if the grid's multi-indices do. */
typedef struct {
  PetscInt     rows, entries;
  PetscInt    *start, *column; /* rows + 1 offsets, and a column for each entry */
  PetscScalar *value;
} SkuaGridCSR;

/* For local polynomials. The caller destroys the arrays, which is not collective. */
SKUA_EXTERN PetscErrorCode SkuaGridCreateCSR(SkuaGrid grid, Vec points, SkuaGridCSR *csr);
SKUA_EXTERN PetscErrorCode SkuaGridDestroyCSR(SkuaGridCSR *csr);

/* The basis matrix of any rule, of type aijskua. The caller destroys it. */
SKUA_EXTERN PetscErrorCode SkuaGridCreateMatrix(SkuaGrid grid, Vec points, Mat *basis);

/* Sets `values` to the surrogate's at the points, without storing the matrix. The size of `coefficients` gives the number of outputs. */
SKUA_EXTERN PetscErrorCode SkuaGridEvaluate(SkuaGrid grid, Vec coefficients, Vec points, Vec values);

/* Make the coefficients for values at the nodes, or for the least squares of the errors at any points. The caller destroys them.
   The solver takes options with the prefix skua_grid_, and it is an error if it does not converge. */
SKUA_EXTERN PetscErrorCode SkuaGridInterpolate(SkuaGrid grid, Vec values, Vec *coefficients);
SKUA_EXTERN PetscErrorCode SkuaGridFit(SkuaGrid grid, Vec points, Vec values, Vec *coefficients);

#endif
