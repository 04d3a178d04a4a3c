/* Sparse grids, whose basis functions are evaluated on the device. docs/grids.md is the guide.

   Every rank has the whole grid, so all ranks of its communicator give the same settings. Points are shared out: `points` is a skua or
   standard vector on that communicator, with the `dimension` coordinates of each of this rank's points together, and results have a row
   for each point. Values and coefficients with several outputs keep those of one row together. A point that is not finite is an error on
   every rank, and so is one outside the domain of local polynomials or wavelets. A grid keeps no reference to a vector. */
#ifndef SKUA_GRID_H
#define SKUA_GRID_H

#include <petscmat.h>
#include <skua/core.h>

typedef struct SkuaGridObject *SkuaGrid; /* a PetscObject */

/* Sets `*grid` to a new grid on `comm`, which the caller destroys. It has the rule "localp" of order 1, and no nodes until
   SkuaGridSetDepth() or SkuaGridSetIndices(). Call SkuaInitializePackage() first. Collective. */
SKUA_EXTERN PetscErrorCode SkuaGridCreate(MPI_Comm comm, SkuaGrid *grid);

/* Gives up the caller's reference, and sets `*grid` to NULL; it may be NULL already. Vectors, matrices and rows that were made from the
   grid stay valid. Collective. */
SKUA_EXTERN PetscErrorCode SkuaGridDestroy(SkuaGrid *grid);

/* Sets the grid up, and describes it on an ASCII `viewer`, or on standard output for NULL. A grid cannot be saved, so any other type of
   viewer is an error, PETSC_ERR_SUP. Collective. */
SKUA_EXTERN PetscErrorCode SkuaGridView(SkuaGrid grid, PetscViewer viewer);

/* Chooses the nodes and functions of each axis. `rule` is one of localp, localp-zero, localp-boundary and semi-localp (the local
   polynomials), whose `order` is 0, 1 or 2; wavelet, whose order is 1; or fourier, leja, rleja, clenshaw-curtis, clenshaw-curtis-zero and
   gauss-legendre, which ignore the order. Logically collective. */
SKUA_EXTERN PetscErrorCode SkuaGridSetRule(SkuaGrid grid, const char rule[], PetscInt order);

/* Gives the grid `dimension` axes, one or more, and all nodes whose levels add up to `depth` or less. This replaces any multi-indices that
   were given. The dimension cannot change while there is a box. Collective. */
SKUA_EXTERN PetscErrorCode SkuaGridSetDepth(SkuaGrid grid, PetscInt dimension, PetscInt depth);

/* Instead of a depth, gives the grid `count` different multi-indices. `indices` holds the `dimension` node numbers of each together, and
   is copied. Their order is that of the columns. For the two Clenshaw-Curtis rules they must fill whole levels and leave none out. For
   gauss-legendre, whose nodes are not nested, they are the levels of its tensors, and the nodes come out sorted. Collective. */
SKUA_EXTERN PetscErrorCode SkuaGridSetIndices(SkuaGrid grid, PetscInt dimension, PetscInt count, const PetscInt indices[]);

/* Sets the domain, if it is not [-1, 1] on each axis ([0, 1] for fourier). `lower` and `upper` have a finite number for each axis, with
   lower < upper, and are copied. Two NULLs remove the box. Set the dimension first. Logically collective. */
SKUA_EXTERN PetscErrorCode SkuaGridSetBox(SkuaGrid grid, const PetscReal lower[], const PetscReal upper[]);

/* Reads -skua_grid_rule, _order, _dim, _depth, _lower and _upper, with the prefix of PetscObjectSetOptionsPrefix() if the grid has one.
   Settings that are not given stay as they are, but _dim or _depth replaces any multi-indices. Collective. */
SKUA_EXTERN PetscErrorCode SkuaGridSetFromOptions(SkuaGrid grid);

/* Builds the nodes, and the description of the basis on the device, unless no setting has changed since it last did. The functions below
   that take a grid call this themselves. A grid that would not fit PetscInt or the host's memory is refused before it is built, and its
   settings can then be changed. Collective. */
SKUA_EXTERN PetscErrorCode SkuaGridSetUp(SkuaGrid grid);

/* Gives the number of axes, of nodes, and of columns of the basis matrix; any of the three may be NULL. There is a column for each node,
   and for fourier two: the real and the imaginary part. Collective, unless the grid is set up. */
SKUA_EXTERN PetscErrorCode SkuaGridGetSizes(SkuaGrid grid, PetscInt *dimension, PetscInt *nodes, PetscInt *columns);

/* Sets `*indices` to the multi-indices of all nodes, on the host and in the order of the columns, with `dimension` node numbers for each.
   The array stays the grid's, and is valid until a setting is given or the grid is destroyed. Collective, unless the grid is set up. */
SKUA_EXTERN PetscErrorCode SkuaGridGetIndices(SkuaGrid grid, const PetscInt *indices[]);

/* Sets `*nodes` to a new skua vector of the nodes as points of the domain, shared out over the ranks in the order of the columns. Its
   block size is the dimension. The caller destroys it. Collective. */
SKUA_EXTERN PetscErrorCode SkuaGridCreateNodes(SkuaGrid grid, Vec *nodes);

/* Writes the basis at this rank's `points`, one row after another, to `basis`: the caller's device array, with room for that many points
   times the columns. `precision` is PETSC_DOUBLE or PETSC_FLOAT, the type of its entries. `imaginary` is NULL, or for fourier a second
   array: `basis` then gets the real parts and it the imaginary ones, each with one entry a row for each node. The work is on
   SkuaGetStream(), and may not have ended on return. Collective. */
SKUA_EXTERN PetscErrorCode SkuaGridComputeDense(SkuaGrid grid, Vec points, PetscDataType precision, void *basis, void *imaginary);

/* This rank's rows of the basis matrix, without their zeros. The three arrays are in device memory. A row's columns are in rising order
   for a grid that was given a depth. */
typedef struct {
  PetscInt     rows, entries;
  PetscInt    *start, *column; /* rows + 1 offsets, and a column for each entry */
  PetscScalar *value;
} SkuaGridCSR;

/* Fills `csr` with new arrays, which hold the basis at this rank's `points` for work on SkuaGetStream(). The rule must be of local
   polynomials. The caller frees the arrays with SkuaGridDestroyCSR(). Collective. */
SKUA_EXTERN PetscErrorCode SkuaGridCreateCSR(SkuaGrid grid, Vec points, SkuaGridCSR *csr);

/* Frees the arrays of `csr`, and sets its fields to zero. The struct itself stays the caller's, and `csr` may be NULL. Not collective. */
SKUA_EXTERN PetscErrorCode SkuaGridDestroyCSR(SkuaGridCSR *csr);

/* Sets `*basis` to the basis at `points` as a new, assembled aijskua matrix, for any rule. Each rank has the rows of its own points, and
   PETSc shares out the columns. The caller destroys it. Collective. */
SKUA_EXTERN PetscErrorCode SkuaGridCreateMatrix(SkuaGrid grid, Vec points, Mat *basis);

/* Sets `values` to the surrogate at `points`: the basis matrix times `coefficients`, without storing that matrix. The global size of
   `coefficients` is the columns times the number of outputs, which it thereby gives. `values` is a third vector of the caller's, with that
   many entries for each of this rank's points. Collective. */
SKUA_EXTERN PetscErrorCode SkuaGridEvaluate(SkuaGrid grid, Vec coefficients, Vec points, Vec values);

/* Sets `*coefficients` to a new skua vector, for the surrogate of `values` at the nodes. They are finite, and in the order of
   SkuaGridCreateNodes(); their global size is the nodes times the number of outputs, and no node's outputs are split between ranks. The
   caller destroys the result. Where the rule needs a solve, its options have the prefix skua_grid_, and it is an error if it does not
   converge. Collective. */
SKUA_EXTERN PetscErrorCode SkuaGridInterpolate(SkuaGrid grid, Vec values, Vec *coefficients);

/* Sets `*coefficients` to a new skua vector, for the surrogate that has the least sum of squared errors at any `points`. `values` are
   finite, with one or more outputs for each of this rank's points. The caller destroys the result. The solver, LSQR, has options with
   the prefix skua_grid_, and it is an error if it does not converge. Collective. */
SKUA_EXTERN PetscErrorCode SkuaGridFit(SkuaGrid grid, Vec points, Vec values, Vec *coefficients);

#endif
