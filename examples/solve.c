#include <skua.h>
#include <petsctime.h>

#include "diffusion.h"
#include "matrix_file/load.h"
#include "options.h"

#define USAGE "usage: solve FILE [PETSc options], or solve -grid N [PETSc options]\n"

static const char help[] = USAGE "Solves A y = A x for x_i = cos(1 + i), starting from y = 0.\n"
                                 "  FILE            A in Matrix Market or PETSc binary format, plain or gzipped\n"
                                 "  -grid N         A from 7-point diffusion on N x N x N points\n"
                                 "  -mat_type aij   plain PETSc, for comparison\n\n";

static PetscErrorCode VecSetCosines(Vec x)
{
  PetscScalar *values;
  PetscInt     start, end;

  PetscFunctionBeginUser;
  PetscCall(VecGetOwnershipRange(x, &start, &end));
  PetscCall(VecGetArrayWrite(x, &values));
  for (PetscInt i = start; i < end; i++) values[i - start] = PetscCosReal(1 + (PetscReal)i);
  PetscCall(VecRestoreArrayWrite(x, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrintSummary(Mat A, Vec b)
{
  PetscInt  rows, cols;
  PetscReal frobenius, norm_b;
  MatInfo   info;

  PetscFunctionBeginUser;
  PetscCall(MatGetSize(A, &rows, &cols));
  PetscCall(MatGetInfo(A, MAT_GLOBAL_SUM, &info));
  PetscCall(MatNorm(A, NORM_FROBENIUS, &frobenius));
  PetscCall(VecNorm(b, NORM_2, &norm_b));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "rows %" PetscInt_FMT " cols %" PetscInt_FMT " nonzeros %.0f frobenius %.15e norm_Ax %.15e\n",
                        rows, cols, info.nz_used, (double)frobenius, (double)norm_b));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* |b - A y| / |b|, or |b - A y| if b = 0. The solver's own norm may be preconditioned or come from a recurrence. */
static PetscErrorCode ComputeResidual(Mat A, Vec b, Vec y, PetscReal *residual)
{
  Vec       r;
  PetscReal norm_b;

  PetscFunctionBeginUser;
  PetscCall(VecDuplicate(b, &r));
  PetscCall(MatMult(A, y, r));
  PetscCall(VecAXPY(r, -1.0, b));
  PetscCall(VecNorm(r, NORM_2, residual));
  PetscCall(VecNorm(b, NORM_2, &norm_b));
  if (norm_b > 0) *residual /= norm_b;
  PetscCall(VecDestroy(&r));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Solve(Mat A, Vec b, Vec y)
{
  KSP            ksp;
  PC             pc;
  PetscInt       rows, cols, iterations;
  PetscReal      residual;
  PetscLogDouble start, end;
  const char    *reason;

  PetscFunctionBeginUser;
  PetscCall(MatGetSize(A, &rows, &cols));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  if (rows != cols) PetscCall(KSPSetType(ksp, KSPLSQR));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, rows == cols ? PCJACOBI : PCNONE));
  PetscCall(KSPSetFromOptions(ksp));

  PetscCall(VecSet(y, 0.0));
  PetscCallMPI(MPI_Barrier(PETSC_COMM_WORLD));
  PetscCall(PetscTime(&start));
  PetscCall(KSPSetUp(ksp));
  PetscCall(KSPSolve(ksp, b, y));
  PetscCall(PetscTime(&end));

  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(KSPGetConvergedReasonString(ksp, &reason));
  PetscCall(ComputeResidual(A, b, y, &residual));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "iterations %" PetscInt_FMT " reason %s residual %.6e seconds %.6f\n", iterations, reason,
                        (double)residual, end - start));
  PetscCall(KSPDestroy(&ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  Mat       A;
  Vec       x, b;
  PetscInt  grid = 2; /* -help alone solves this tiny problem, since PETSc lists an option only on reaching it */
  PetscBool has_grid, has_help, filled = PETSC_FALSE;

  PetscFunctionBeginUser;
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(SkuaInitializePackage());
  PetscCall(GetIntOption("-grid", &grid, &has_grid));
  PetscCall(PetscOptionsHasHelp(NULL, &has_help));

  PetscCall(MatCreate(PETSC_COMM_WORLD, &A));
  PetscCall(MatSetType(A, MATAIJSKUA));
  PetscCall(MatSetFromOptions(A));
  if (argc > 1 && argv[1][0] != '-') PetscCall(MatFillFromFile(A, argv[1], &filled));
  else if (has_grid || has_help) PetscCall(MatFillDiffusion(A, grid, &filled));
  else PetscCall(PetscFPrintf(PETSC_COMM_WORLD, PETSC_STDERR, USAGE));

  if (filled) {
    PetscCall(MatCreateVecs(A, &x, &b));
    PetscCall(VecSetCosines(x));
    PetscCall(MatMult(A, x, b));
    PetscCall(PrintSummary(A, b));
    PetscCall(Solve(A, b, x));
    PetscCall(VecDestroy(&x));
    PetscCall(VecDestroy(&b));
  }
  PetscCall(MatDestroy(&A));
  PetscCall(PetscFinalize());
  return filled ? EXIT_SUCCESS : EXIT_FAILURE;
}
