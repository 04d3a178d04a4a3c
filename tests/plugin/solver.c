/* A plain PETSc program that hard-codes its types: solves diffusion on a line of -n points twice, and prints the iterations.
   With -monitor, it watches the solves. With -convert, it takes the type aijskua after all. */
#include <petscksp.h>

static PetscErrorCode Watch(KSP ksp, PetscInt iteration, PetscReal norm, void *calls)
{
  *(int *)calls += ksp && iteration >= 0 && norm >= 0;
  return 0;
}

int main(int argc, char **argv)
{
  PetscInt  n = 100, first, end, iterations;
  PetscBool monitor, typed;
  int       calls = 0;
  KSP       ksp;
  Mat       A;
  Vec       x, b;

  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-n", &n, NULL));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-monitor", &monitor));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-convert", &typed));
  PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, n, n, 3, NULL, 2, NULL, &A));
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  for (PetscInt row = first; row < end; row++)
    PetscCall(
        MatSetValues(A, 1, &row, 3, (PetscInt[]){row - 1, row, row + 1 < n ? row + 1 : -1}, (PetscScalar[]){-1, 2.1, -1}, INSERT_VALUES));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  if (typed) PetscCall(MatConvert(A, "aijskua", MAT_INPLACE_MATRIX, &A));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecSet(b, 1));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  if (monitor) PetscCall(KSPMonitorSet(ksp, Watch, &calls, NULL));
  PetscCall(KSPSetFromOptions(ksp));
  for (int solve = 0; solve < 2; solve++) PetscCall(KSPSolve(ksp, b, x));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%" PetscInt_FMT " iterations, %d calls\n", iterations, calls));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(MatDestroy(&A));
  return PetscFinalize();
}
