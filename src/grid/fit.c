/* The coefficients of a surrogate: from values at the nodes, or from scattered samples. */
#include "grid/impl.h"

#include <petscksp.h>

/* Coefficients should be as exact as the basis is. These are near what can be reached where the residual goes to zero, and where it does
   not. GMRES should not restart. */
static const PetscReal at_nodes = 16 * PETSC_MACHINE_EPSILON, at_samples = 450 * PETSC_MACHINE_EPSILON;
static const PetscInt  restart = 200, most_iterations = 20000;

static void LeaveMatrix(Mat *A)
{
  (void)MatDestroy(A);
}

static void LeaveSolver(KSP *ksp)
{
  (void)KSPDestroy(ksp);
}

#define MATRIX(name) SKUA_SCOPED_BY(LeaveMatrix) Mat name = NULL

static PetscErrorCode CreateSolver(SkuaGrid grid, Mat A, KSPType method, PetscReal tolerance, KSP *ksp)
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

/* Rounding can stall a solve just short of the tolerance at the nodes. That for samples will then do. */
static PetscErrorCode IsNearEnough(Mat A, Vec b, Vec x, PetscBool *is_near)
{
  PetscReal of_b, of_residual;
  SKUA_VEC(residual);

  PetscFunctionBegin;
  PetscCall(VecDuplicate(b, &residual));
  PetscCall(MatResidual(A, b, x, residual));
  PetscCall(VecNorm(b, NORM_2, &of_b));
  PetscCall(VecNorm(residual, NORM_2, &of_residual));
  *is_near = (PetscBool)(of_residual <= at_samples * of_b);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* One output at a time. For samples, A's columns have been scaled by `scale`; for the nodes, that is NULL. */
static PetscErrorCode Solve(SkuaGrid grid, Mat A, Vec scale, KSPType method, Vec values, PetscInt outputs, Vec *coefficients)
{
  SKUA_SCOPED_BY(LeaveSolver) KSP ksp = NULL;
  KSPConvergedReason              reason;
  SKUA_VEC(x);
  SKUA_VEC(b);
  SKUA_VEC(result);

  PetscFunctionBegin;
  PetscCall(CreateSolver(grid, A, method, scale ? at_samples : at_nodes, &ksp));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(SkuaGridCreateVector(grid, A->cmap->n, A->cmap->N, outputs, &result));
  for (PetscInt o = 0; o < outputs; o++) {
    PetscCall(CopyOutput(A->rmap->n, values, o, b, 0));
    PetscCall(KSPSolve(ksp, b, x));
    PetscCall(KSPGetConvergedReason(ksp, &reason));
    PetscBool is_solved = (PetscBool)(reason > 0);
    if (!is_solved) PetscCall(IsNearEnough(A, b, x, &is_solved));
    PetscCheck(is_solved, grid->hdr.comm, PETSC_ERR_NOT_CONVERGED,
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

/* The basis at the nodes, of which this rank has `local`. */
static PetscErrorCode MakeNodeMatrix(SkuaGrid grid, PetscInt local, Mat *A)
{
  SKUA_VEC(nodes);

  PetscFunctionBegin;
  PetscCall(SkuaGridMakeNodes(grid, local, grid->nodes.count, grid->positions, PETSC_FALSE, &nodes));
  PetscCall(SkuaGridMakeMatrix(grid, nodes, PETSC_FALSE, grid->dense.is_complex ? 2 * local : local, A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridSolveTransposeByKrylov(SkuaGrid grid, Vec b, Vec *x)
{
  MATRIX(A);
  MATRIX(transpose);

  PetscFunctionBegin;
  PetscCall(MakeNodeMatrix(grid, b->map->n, &A));
  PetscCall(MatTranspose(A, MAT_INITIAL_MATRIX, &transpose));
  PetscCall(Solve(grid, transpose, NULL, KSPGMRES, b, 1, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each rank solves for all nodes, and keeps its own rows. */
static PetscErrorCode InterpolateByStages(SkuaGrid grid, Vec values, PetscInt local, PetscInt outputs, Vec *coefficients)
{
  SKUA_SCOPED PetscScalar *work = NULL;
  PetscScalar             *array;
  SKUA_VEC(all);
  SKUA_VEC(result);

  PetscFunctionBegin;
  PetscCall(SkuaGridGather(values, &all));
  PetscCall(SkuaMalloc(grid, all->map->n, &work));
  PetscCall(SkuaVecOpen(all, SKUA_READ, &array));
  SkuaCallDevice(grid, skua_copy(work, array, (size_t)all->map->n * sizeof(*work)));
  PetscCall(SkuaVecClose(all, SKUA_READ, &array));
  PetscCall(SkuaGridSolveByStages(grid, outputs, work));
  PetscCall(SkuaGridCreateVector(grid, local, grid->nodes.count, outputs, &result));
  PetscCall(SkuaVecOpen(result, SKUA_WRITE, &array));
  SkuaCallDevice(grid, skua_copy(array, work + result->map->rstart, (size_t)result->map->n * sizeof(*work)));
  PetscCall(SkuaVecClose(result, SKUA_WRITE, &array));
  *coefficients = result;
  result        = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The coefficients of a global basis are the values. The matrix of fourier has two columns for each node, so it needs least squares. */
PetscErrorCode SkuaGridInterpolate(SkuaGrid grid, Vec values, Vec *coefficients)
{
  PetscInt outputs = 0, local = 0;
  SKUA_ROWS(rows);
  MATRIX(A);

  PetscFunctionBegin;
  PetscCall(SkuaGridSetUp(grid));
  PetscCall(SkuaGridCountOutputs(grid, values, "values", grid->nodes.count, "nodes", &outputs));
  PetscCall(SkuaGridCountRows(grid, values, "values", outputs, &local));
  PetscCall(CheckFinite(grid, values, coefficients));
  if (SkuaRuleIsGlobal(grid->rule)) {
    PetscCall(SkuaGridCreateVector(grid, local, grid->nodes.count, outputs, coefficients));
    PetscCall(VecCopy(values, *coefficients));
  } else if (SkuaRuleIsLocal(grid->rule)) PetscCall(InterpolateByStages(grid, values, local, outputs, coefficients));
  else if (SkuaRuleIsSequence(grid->rule)) {
    PetscCall(SkuaGridFetchValues(grid, values, &rows));
    PetscCall(SkuaGridSolveSequence(grid, PETSC_FALSE, rows));
    PetscCall(SkuaGridShare(grid, local, rows, coefficients));
  } else {
    PetscCall(MakeNodeMatrix(grid, local, &A));
    PetscCall(Solve(grid, A, NULL, grid->dense.is_complex ? KSPLSQR : KSPGMRES, values, outputs, coefficients));
  }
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
  SKUA_VEC(scale);
  MATRIX(A);

  PetscFunctionBegin;
  PetscCall(SkuaGridSetUp(grid));
  PetscCall(SkuaGridCountRows(grid, points, "points", grid->dimension, &local));
  PetscCall(SkuaGridCountOutputs(grid, values, "values", points->map->N / grid->dimension, "points", &outputs));
  PetscCall(SkuaGridCheckValues(grid, points, values, "values", outputs));
  PetscCall(CheckFinite(grid, values, coefficients));
  PetscCall(SkuaGridCreateMatrix(grid, points, &A));
  PetscCall(NormalizeColumns(A, &scale));
  PetscCall(Solve(grid, A, scale, KSPLSQR, values, outputs, coefficients));
  PetscFunctionReturn(PETSC_SUCCESS);
}
