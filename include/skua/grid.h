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
SKUA_EXTERN_REAL PetscErrorCode SkuaGridCreate(MPI_Comm comm, SkuaGrid *grid);

/* Gives up the caller's reference, and sets `*grid` to NULL; it may be NULL already. Vectors, matrices and rows that were made from the
   grid stay valid. Collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaGridDestroy(SkuaGrid *grid);

/* Sets the grid up, and describes it on an ASCII `viewer`, or on standard output for NULL. On a binary viewer it is SkuaGridSave() with
   no coefficients. Any other type of viewer is an error, PETSC_ERR_SUP. Collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaGridView(SkuaGrid grid, PetscViewer viewer);

/* Writes the grid's settings and `coefficients`, which may be NULL, to a binary `viewer` on the grid's ranks. The file does not depend on
   the number of ranks, or on PETSc's types of number. The viewer stays open, and may take other objects before and after. Collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaGridSave(SkuaGrid grid, Vec coefficients, PetscViewer viewer);

/* Reads what SkuaGridSave() wrote from a binary `viewer`. It sets `*grid` to a new grid on the viewer's ranks, and `*coefficients` to a new
   skua vector, or to NULL if none were saved. The caller destroys both. `coefficients` may be NULL. A file that is cut, damaged or of
   another kind is an error that says which, and then neither is set. Collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaGridLoad(PetscViewer viewer, SkuaGrid *grid, Vec *coefficients);

/* Chooses the nodes and functions of each axis. `rule` is one of localp, localp-zero, localp-boundary and semi-localp (the local
   polynomials), whose `order` is 0 to 3; wavelet, whose order is 1; or fourier, leja, rleja, clenshaw-curtis, clenshaw-curtis-zero,
   gauss-patterson, gauss-legendre and gauss-hermite, which ignore the order. Logically collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaGridSetRule(SkuaGrid grid, const char rule[], PetscInt order);

/* Gives the grid `dimension` axes, one or more, and all nodes whose levels add up to `depth` or less. This replaces any multi-indices that
   were given. The dimension cannot change while there is a box, or weights or limits for the axes. Collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaGridSetDepth(SkuaGrid grid, PetscInt dimension, PetscInt depth);

/* Instead of a depth, gives the grid `count` different multi-indices. `indices` holds the `dimension` node numbers of each together, and
   is copied. Their order is that of the columns. For the two Clenshaw-Curtis rules and gauss-patterson they must fill whole levels and
   leave none out. For gauss-legendre and gauss-hermite, whose nodes are not nested, they are the levels of the tensors, and the nodes come
   out sorted. Collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaGridSetIndices(SkuaGrid grid, PetscInt dimension, PetscInt count, const PetscInt indices[]);

/* Sets the domain, if it is not [-1, 1] on each axis ([0, 1] for fourier). `lower` and `upper` have a finite number for each axis, with
   lower < upper, and are copied. Two NULLs remove the box. Set the dimension first. Logically collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaGridSetBox(SkuaGrid grid, const PetscReal lower[], const PetscReal upper[]);

/* For gauss-hermite: makes each axis a normal variable with this `mean` and this standard `deviation`, which is positive. Both have a
   finite number for each axis, and are copied. That is the box from mean - sqrt(2) deviation to mean + sqrt(2) deviation, which for this
   rule bounds nothing. Set the rule and the dimension first. Logically collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaGridSetNormal(SkuaGrid grid, const PetscReal mean[], const PetscReal deviation[]);

/* Makes a level on axis j count as weights[j] / (the least weight) levels of the depth, so an axis with a larger weight gets fewer nodes.
   `weights` has a positive number for each axis, and is copied; NULL makes them equal. Set the dimension first. Logically collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaGridSetAxisWeights(SkuaGrid grid, const PetscInt weights[]);

/* Lets neither the depth nor a refinement take axis j beyond level limits[j], unless that is -1. `limits` has a number for each axis, and
   is copied; NULL removes them. Set the dimension first. Logically collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaGridSetLevelLimits(SkuaGrid grid, const PetscInt limits[]);

/* Reads -skua_grid_rule, _order, _dim, _depth, _lower, _upper, _mean, _deviation, _axis_weights and _level_limits, with the prefix of
   PetscObjectSetOptionsPrefix() if the grid has one. Settings that are not given stay as they are, but _dim or _depth replaces any
   multi-indices. Collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaGridSetFromOptions(SkuaGrid grid);

/* Builds the nodes, and the description of the basis on the device, unless no setting has changed since it last did. The functions below
   that take a grid call this themselves. A grid that would not fit PetscInt, the host's memory or the device's is refused before it is
   built, and its settings can then be changed. Collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaGridSetUp(SkuaGrid grid);

/* Gives the number of axes, of nodes, and of columns of the basis matrix; any of the three may be NULL. There is a column for each node,
   and for fourier two: the real and the imaginary part. Collective, unless the grid is set up. */
SKUA_EXTERN_REAL PetscErrorCode SkuaGridGetSizes(SkuaGrid grid, PetscInt *dimension, PetscInt *nodes, PetscInt *columns);

/* Sets `*indices` to the multi-indices of all nodes, on the host and in the order of the columns, with `dimension` node numbers for each.
   The array stays the grid's, and is valid until a setting is given or the grid is destroyed. Collective, unless the grid is set up. */
SKUA_EXTERN_REAL PetscErrorCode SkuaGridGetIndices(SkuaGrid grid, const PetscInt *indices[]);

/* Sets `*nodes` to a new skua vector of the nodes as points of the domain, shared out over the ranks in the order of the columns. Its
   block size is the dimension. The caller destroys it. Collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaGridCreateNodes(SkuaGrid grid, Vec *nodes);

/* Writes the basis at this rank's `points`, one row after another, to `basis`: the caller's device array, with room for that many points
   times the columns. `precision` is PETSC_DOUBLE or PETSC_FLOAT, the type of its entries. `imaginary` is NULL, or for fourier a second
   array: `basis` then gets the real parts and it the imaginary ones, each with one entry a row for each node. The work is on
   SkuaGetStream(), and may not have ended on return. Collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaGridComputeDense(SkuaGrid grid, Vec points, PetscDataType precision, void *basis, void *imaginary);

/* This rank's rows of the basis matrix, without their zeros. The three arrays are in device memory. A row's columns are in rising order
   for a grid that was given a depth. */
typedef struct {
  PetscInt     rows, entries;
  PetscInt    *start, *column; /* rows + 1 offsets, and a column for each entry */
  PetscScalar *value;
} SkuaGridCSR;

/* Fills `csr` with new arrays, which hold the basis at this rank's `points` for work on SkuaGetStream(). The rule must be of local
   polynomials. The caller frees the arrays with SkuaGridDestroyCSR(). Collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaGridCreateCSR(SkuaGrid grid, Vec points, SkuaGridCSR *csr);

/* Frees the arrays of `csr`, and sets its fields to zero. The struct itself stays the caller's, and `csr` may be NULL. Not collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaGridDestroyCSR(SkuaGridCSR *csr);

/* Sets `*basis` to the basis at `points` as a new, assembled aijskua matrix, for any rule. Each rank has the rows of its own points, and
   PETSc shares out the columns. The caller destroys it. Collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaGridCreateMatrix(SkuaGrid grid, Vec points, Mat *basis);

/* Sets `values` to the surrogate at `points`: the basis matrix times `coefficients`, without storing that matrix. The global size of
   `coefficients` is the columns times the number of outputs, which it thereby gives. `values` is a third vector of the caller's, with that
   many entries for each of this rank's points. Collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaGridEvaluate(SkuaGrid grid, Vec coefficients, Vec points, Vec values);

/* The same for the surrogate's derivatives by the coordinates. For each of this rank's points, and each output in turn, `gradients` has an
   entry for each axis. At a kink it is the derivative from above, except at the upper end of the domain. Collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaGridEvaluateGradient(SkuaGrid grid, Vec coefficients, Vec points, Vec gradients);

/* Sets `*coefficients` to a new skua vector, for the surrogate of `values` at the nodes. They are finite, and in the order of
   SkuaGridCreateNodes(); their global size is the nodes times the number of outputs, and no node's outputs are split between ranks. The
   caller destroys the result. For wavelet and fourier it takes a Krylov solve, whose options have the prefix skua_grid_, and it is an
   error if that does not converge. Collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaGridInterpolate(SkuaGrid grid, Vec values, Vec *coefficients);

/* Sets `*coefficients` to a new skua vector, for the surrogate that has the least sum of squared errors at any `points`. `values` are
   finite, with one or more outputs for each of this rank's points. The caller destroys the result. The solver, LSQR, has options with
   the prefix skua_grid_, and it is an error if it does not converge. Collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaGridFit(SkuaGrid grid, Vec points, Vec values, Vec *coefficients);

/* What a refinement does along each axis, at a node whose coefficient is large. They are Tasmanian's "classic" and "parents". */
typedef enum {
  SKUA_REFINE_CHILDREN,     /* it adds the node's children */
  SKUA_REFINE_PARENTS_FIRST /* the same, unless the grid lacks a parent of the node: then it adds that */
} SkuaGridRefinement;

/* Chooses more nodes for a grid of local polynomials or wavelets, and sets `*nodes` to a new skua vector of them, laid out as by
   SkuaGridCreateNodes(). The caller destroys it. It is empty if there are none to add. The grid does not change until SkuaGridAddNodes().
   `values` and `coefficients` are those of SkuaGridInterpolate(). A node is refined if, for any output, its coefficient exceeds `tolerance`
   times the largest magnitude of that output's values. A tolerance of 0 refines all. Collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaGridRefine(SkuaGrid grid, Vec values, Vec coefficients, PetscReal tolerance, SkuaGridRefinement how,
                                               Vec *nodes);

/* Adds the nodes of the latest SkuaGridRefine() to the grid, whose nodes are then sorted. `added` has the values at those. `*values` has
   them at the old nodes: the caller's reference to it is given up, and it is set to a new skua vector of the values at all nodes, for
   SkuaGridInterpolate(). After an error, the grid and `*values` are as they were. Collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaGridAddNodes(SkuaGrid grid, Vec added, Vec *values);

/* Sets `*weights` to a new skua vector with each node's quadrature weight, shared out as by SkuaGridCreateNodes(). The sum of the weights
   times the values is the integral of their surrogate over the domain. For gauss-hermite, that is over all space, and with the factor
   exp(-x^2) for each coordinate x, or exp(-(x - mean)^2 / (2 deviation^2)). The caller destroys the vector. Collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaGridCreateWeights(SkuaGrid grid, Vec *weights);

/* In the next three, `coefficients` are finite and as for SkuaGridEvaluate(). The results go to the caller's arrays on the host, and are
   the same on all ranks. They are exact for the surrogate, but for rounding. Its inputs are taken to be independent, and uniform over the
   domain, or normal for gauss-hermite. Collective. */

/* Sets `integrals`, which has room for one for each output, to that integral of the surrogate. */
SKUA_EXTERN_REAL PetscErrorCode SkuaGridIntegrate(SkuaGrid grid, Vec coefficients, PetscScalar integrals[]);

/* Sets `mean` and `variance`, which have room for one for each output. Either may be NULL, on all ranks or on none. */
SKUA_EXTERN_REAL PetscErrorCode SkuaGridComputeMoments(SkuaGrid grid, Vec coefficients, PetscScalar mean[], PetscReal variance[]);

/* Sets Sobol's indices: the share of the variance that each input causes alone, in `first`, and with any others, in `total`. For each
   output in turn, these have room for one for each axis. Either may be NULL. An output that does not vary gets zeros. */
SKUA_EXTERN_REAL PetscErrorCode SkuaGridComputeSobol(SkuaGrid grid, Vec coefficients, PetscReal first[], PetscReal total[]);

/* A grid's basis and coefficients in device memory, for a residual to call through <skua/surrogate.h>. The host cannot read it. */
typedef struct SkuaSurrogateData *SkuaSurrogate;

/* Sets `*surrogate` to a new one, from `coefficients` as for SkuaGridEvaluate(). It has copies of all that it needs, so the grid and the
   vector may change or be destroyed. The caller destroys it after the residual's last use. Collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaGridCreateSurrogate(SkuaGrid grid, Vec coefficients, SkuaSurrogate *surrogate);

/* Frees `*surrogate`, which may be NULL, and sets it to NULL. Not collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaGridDestroySurrogate(SkuaSurrogate *surrogate);

#endif
