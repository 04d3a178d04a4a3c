/* A surrogate is the basis matrix times coefficients. Fitting solves for them, and evaluating needs no matrix. */
#include "grid/impl.h"

#include <petscksp.h>

/* A fit should be as exact as the basis is. At its nodes a hierarchical basis is the identity plus a part that only leads to finer levels,
   so GMRES needs about one iteration for each level, and should not restart before that. */
static const PetscReal tolerance = 1e-13;
static const PetscInt  restart = 200, most_iterations = 20000;

static void LeaveVector(Vec *v)
{
  (void)VecDestroy(v);
}

static void LeaveMatrix(Mat *A)
{
  (void)MatDestroy(A);
}

static void LeaveSolver(KSP *ksp)
{
  (void)KSPDestroy(ksp);
}

#define VECTOR(name) SKUA_SCOPED_BY(LeaveVector) Vec name = NULL
#define MATRIX(name) SKUA_SCOPED_BY(LeaveMatrix) Mat name = NULL

static PetscErrorCode CountOutputs(SkuaGrid grid, Vec v, const char *name, PetscInt rows, const char *of_what, PetscInt *outputs)
{
  PetscFunctionBegin;
  PetscCall(SkuaGridCountRows(grid, v, name, 1, outputs));
  PetscCheck(rows > 0 && v->map->N > 0 && v->map->N % rows == 0, grid->hdr.comm, PETSC_ERR_ARG_SIZ,
             "There are %" PetscInt_FMT " %s, which is no positive multiple of the %" PetscInt_FMT " %s", v->map->N, name, rows, of_what);
  *outputs = v->map->N / rows;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckValues(SkuaGrid grid, Vec points, Vec values, PetscInt outputs)
{
  PetscInt local;

  PetscFunctionBegin;
  PetscCall(SkuaGridCountRows(grid, values, "values", 1, &local));
  PetscCheck(values->map->size == points->map->size, grid->hdr.comm, PETSC_ERR_ARG_NOTSAMECOMM,
             "The values and the points are on different ranks");
  for (int rank = 0; rank < points->map->size; rank++) {
    const PetscInt has  = values->map->range[rank + 1] - values->map->range[rank],
                   rows = (points->map->range[rank + 1] - points->map->range[rank]) / grid->dimension;

    PetscCheck(has == (PetscInt64)rows * outputs, grid->hdr.comm, PETSC_ERR_ARG_SIZ,
               "Rank %d has %" PetscInt_FMT " values, for %" PetscInt_FMT " points of %" PetscInt_FMT " outputs", rank, has, rows, outputs);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GatherOnAllRanks(Vec v, Vec *all)
{
  VecScatter scatter;

  PetscFunctionBegin;
  if (v->map->size == 1) {
    PetscCall(PetscObjectReference((PetscObject)v));
    *all = v;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(VecScatterCreateToAll(v, &scatter, all));
  PetscCall(VecScatterBegin(scatter, v, *all, INSERT_VALUES, SCATTER_FORWARD));
  PetscCall(VecScatterEnd(scatter, v, *all, INSERT_VALUES, SCATTER_FORWARD));
  PetscCall(VecScatterDestroy(&scatter));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridEvaluate(SkuaGrid grid, Vec coefficients, Vec points, Vec values)
{
  PetscScalar *cd, *vd;
  PetscInt     outputs = 0;
  SKUA_POINTS(open);
  VECTOR(all);

  PetscFunctionBegin;
  PetscCall(SkuaGridOpenPoints(grid, points, PETSC_TRUE, &open));
  PetscCall(CountOutputs(grid, coefficients, "coefficients", SkuaGridColumns(grid), "columns", &outputs));
  PetscCall(CheckValues(grid, points, values, outputs));
  PetscCheck(values != points && values != coefficients, grid->hdr.comm, PETSC_ERR_ARG_IDN, "The values need a vector of their own");
  PetscCall(VecSetErrorIfLocked(values, 4));
  PetscCall(GatherOnAllRanks(coefficients, &all));
  PetscCall(SkuaVecOpen(all, SKUA_READ, &cd));
  PetscCall(SkuaVecOpen(values, SKUA_WRITE, &vd));
  SkuaCallDevice(grid, SkuaRuleIsLocal(grid->rule) ? skua_sparse_basis_apply(&grid->sparse, open.points, outputs, cd, vd)
                                                   : skua_dense_basis_apply(&grid->dense, open.points, outputs, cd, vd));
  PetscCall(SkuaVecClose(values, SKUA_WRITE, &vd));
  PetscCall(SkuaVecClose(all, SKUA_READ, &cd));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateSolver(SkuaGrid grid, Mat A, KSPType method, KSP *ksp)
{
  PC pc;

  PetscFunctionBegin;
  PetscCall(KSPCreate(grid->hdr.comm, ksp));
  PetscCall(KSPSetOptionsPrefix(*ksp, grid->hdr.prefix));
  PetscCall(KSPAppendOptionsPrefix(*ksp, "skua_grid_"));
  PetscCall(KSPSetOperators(*ksp, A, A));
  PetscCall(KSPSetType(*ksp, method));
  PetscCall(KSPGetPC(*ksp, &pc));
  PetscCall(PCSetType(pc, PCNONE));
  PetscCall(KSPGMRESSetRestart(*ksp, restart));
  PetscCall(SKUA_KSP_ORTHOGONALIZE_TWICE(*ksp));
  PetscCall(KSPSetTolerances(*ksp, tolerance, PETSC_DEFAULT, PETSC_DEFAULT, most_iterations));
  PetscCall(KSPSetFromOptions(*ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each vector has n rows on this rank, of one or more outputs. Copies output `from_offset` of one to output `to_offset` of the other. */
static PetscErrorCode CopyOutput(PetscInt n, Vec from, PetscInt from_offset, Vec to, PetscInt to_offset)
{
  const PetscScalar *source;
  PetscScalar       *target;

  PetscFunctionBegin;
  PetscCall(VecGetArrayRead(from, &source));
  PetscCall(VecGetArray(to, &target));
  for (PetscInt i = 0; i < n; i++) target[to_offset + i * (to->map->n / n)] = source[from_offset + i * (from->map->n / n)];
  PetscCall(VecRestoreArray(to, &target));
  PetscCall(VecRestoreArrayRead(from, &source));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* One output at a time. A's columns have been scaled by `scale`, which may be NULL. */
static PetscErrorCode Solve(SkuaGrid grid, Mat A, Vec scale, KSPType method, Vec values, PetscInt outputs, Vec *coefficients)
{
  SKUA_SCOPED_BY(LeaveSolver) KSP ksp = NULL;
  KSPConvergedReason              reason;
  VECTOR(x);
  VECTOR(b);
  VECTOR(result);

  PetscFunctionBegin;
  PetscCall(CreateSolver(grid, A, method, &ksp));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(SkuaGridCreateVector(grid, A->cmap->n, A->cmap->N, outputs, &result));
  for (PetscInt o = 0; o < outputs; o++) {
    PetscCall(CopyOutput(A->rmap->n, values, o, b, 0));
    PetscCall(KSPSolve(ksp, b, x));
    PetscCall(KSPGetConvergedReason(ksp, &reason));
    PetscCheck(reason > 0, grid->hdr.comm, PETSC_ERR_NOT_CONVERGED,
               "The fit of output %" PetscInt_FMT " ended with %s. Try more samples, a lower depth, or -skua_grid_ksp_rtol 1e-8", o,
               KSPConvergedReasons[reason]);
    if (scale) PetscCall(VecPointwiseMult(x, x, scale));
    PetscCall(CopyOutput(A->cmap->n, x, 0, result, o));
  }
  *coefficients = result;
  result        = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckFinite(SkuaGrid grid, Vec values, Vec *coefficients)
{
  PetscReal largest;

  PetscFunctionBegin;
  PetscCheck(coefficients, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The address for the coefficients is NULL");
  PetscCall(SkuaVecNormOnDevice(values, NORM_INFINITY, &largest));
  PetscCheck(isfinite(largest), grid->hdr.comm, PETSC_ERR_FP, "One of the values is %s", isnan(largest) ? "NaN" : "infinite");
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The coefficients of a global basis are the values. The matrix of fourier has two columns for each node, so it needs least squares. */
PetscErrorCode SkuaGridInterpolate(SkuaGrid grid, Vec values, Vec *coefficients)
{
  PetscInt outputs = 0, local = 0;
  VECTOR(nodes);
  MATRIX(A);

  PetscFunctionBegin;
  PetscCall(SkuaGridSetUp(grid));
  PetscCall(CountOutputs(grid, values, "values", grid->nodes.count, "nodes", &outputs));
  PetscCall(SkuaGridCountRows(grid, values, "values", outputs, &local));
  PetscCall(CheckFinite(grid, values, coefficients));
  if (SkuaRuleIsGlobal(grid->rule)) {
    PetscCall(SkuaGridCreateVector(grid, local, grid->nodes.count, outputs, coefficients));
    PetscCall(VecCopy(values, *coefficients));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(SkuaGridMakeNodes(grid, local, PETSC_FALSE, &nodes));
  PetscCall(SkuaGridMakeMatrix(grid, nodes, PETSC_FALSE, grid->dense.is_complex ? 2 * local : local, &A));
  PetscCall(Solve(grid, A, NULL, grid->dense.is_complex ? KSPLSQR : KSPGMRES, values, outputs, coefficients));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Functions with small supports meet few samples, and LSQR needs fewer iterations if all columns have one length. */
static PetscErrorCode NormalizeColumns(Mat A, Vec *scale)
{
  SKUA_HOST_SCOPED PetscReal *norms = NULL;
  PetscScalar                *entry;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(A->cmap->N, &norms));
  PetscCall(MatGetColumnNorms(A, NORM_2, norms));
  PetscCall(MatCreateVecs(A, scale, NULL));
  PetscCall(VecGetArrayWrite(*scale, &entry));
  for (PetscInt i = 0; i < A->cmap->n; i++)
    entry[i] = norms[A->cmap->rstart + i] > PETSC_SQRT_MACHINE_EPSILON ? 1 / norms[A->cmap->rstart + i] : 1;
  PetscCall(VecRestoreArrayWrite(*scale, &entry));
  PetscCall(MatDiagonalScale(A, NULL, *scale));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridFit(SkuaGrid grid, Vec points, Vec values, Vec *coefficients)
{
  PetscInt outputs = 0, local;
  VECTOR(scale);
  MATRIX(A);

  PetscFunctionBegin;
  PetscCall(SkuaGridSetUp(grid));
  PetscCall(SkuaGridCountRows(grid, points, "points", grid->dimension, &local));
  PetscCall(CountOutputs(grid, values, "values", points->map->N / grid->dimension, "points", &outputs));
  PetscCall(CheckValues(grid, points, values, outputs));
  PetscCall(CheckFinite(grid, values, coefficients));
  PetscCall(SkuaGridCreateMatrix(grid, points, &A));
  PetscCall(NormalizeColumns(A, &scale));
  PetscCall(Solve(grid, A, scale, KSPLSQR, values, outputs, coefficients));
  PetscFunctionReturn(PETSC_SUCCESS);
}
