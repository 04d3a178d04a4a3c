/* skua-run --check: says what this core runs on, and solves a small system the way a program that hard-codes aij would. */
#include "plugin/plugin.h"

#include <petscksp.h>

enum { ROWS_A_RANK = 20000 };

static PetscErrorCode ViewLibraries(void)
{
  char        petsc[256], mpi[MPI_MAX_LIBRARY_VERSION_STRING];
  const char *prefix;
  int         length, ranks;

  PetscFunctionBegin;
  PetscCall(PetscGetVersion(petsc, sizeof(petsc)));
  PetscCall(PetscGetPetscDir(&prefix));
  PetscCallMPI(MPI_Get_library_version(mpi, &length));
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  mpi[strcspn(mpi, ",\n")] = '\0';
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "Skua:     %s, the core for %s\nPETSc:    %s in %s\nMPI:      %s, %d rank%s\n", SKUA_VERSION,
                        SKUA_PETSC_BUILD, petsc, prefix, mpi, ranks, ranks == 1 ? "" : "s"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateMatrix(Mat *A)
{
  PetscInt first, end, rows;

  PetscFunctionBegin;
  PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, ROWS_A_RANK, ROWS_A_RANK, PETSC_DETERMINE, PETSC_DETERMINE, 3, NULL, 1, NULL, A));
  PetscCall(MatGetOwnershipRange(*A, &first, &end));
  PetscCall(MatGetSize(*A, &rows, NULL));
  for (PetscInt row = first; row < end; row++)
    PetscCall(
        MatSetValues(*A, 1, &row, 3, (PetscInt[]){row - 1, row, row + 1 < rows ? row + 1 : -1}, (PetscScalar[]){-1, 3, -1}, INSERT_VALUES));
  PetscCall(MatAssemblyBegin(*A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*A, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The solution is all ones. */
static PetscErrorCode Solve(PetscInt *iterations, PetscReal *error)
{
  KSP ksp;
  Mat A;
  Vec x, b;
  PC  pc;

  PetscFunctionBegin;
  PetscCall(CreateMatrix(&A));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecSet(x, 1));
  PetscCall(MatMult(A, x, b));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetType(ksp, KSPCG));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCJACOBI));
  PetscCall(KSPSetTolerances(ksp, PETSC_SMALL / 100, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(KSPGetIterationNumber(ksp, iterations));
  PetscCall(VecShift(x, -1));
  PetscCall(VecNorm(x, NORM_INFINITY, error));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscInt  iterations;
  PetscReal error;
  PetscBool on_device = PETSC_FALSE;

  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(ViewLibraries());
  PetscCall(SkuaViewDevices_Private());
  PetscCall(Solve(&iterations, &error));
  PetscCall(SkuaWasUsed_Private(&on_device));
  const PetscBool passed = (PetscBool)(on_device && error < 100 * PETSC_SMALL);
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "Solve:    %" PetscInt_FMT " iterations of CG on the %s, with an error of %.1e: %s\n", iterations,
                        on_device ? "device" : "host", (double)error, passed ? "ok" : "FAILED"));
  PetscCall(PetscFinalize());
  return !passed;
}
