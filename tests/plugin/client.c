/* A plain PETSc program, which knows nothing of Skua: prints its types, and the 1-norm of A times ones, where A = diag(1 ... 10).
   With -fail, the last rank alone makes a mistake. With -twice, PETSc is started a second time. */
#include <petscmat.h>

static PetscErrorCode Multiply(void)
{
  PetscMPIInt rank, size;
  PetscInt    first, end;
  PetscBool   fail;
  PetscReal   norm;
  MatType     mat_type;
  VecType     vec_type;
  Mat         A;
  Vec         x, y;

  PetscFunctionBeginUser;
  PetscCall(MatCreate(PETSC_COMM_WORLD, &A));
  PetscCall(MatSetSizes(A, PETSC_DECIDE, PETSC_DECIDE, 10, 10));
  PetscCall(MatSetFromOptions(A));
  PetscCall(MatSetUp(A));
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  for (PetscInt row = first; row < end; row++) PetscCall(MatSetValue(A, row, row, 1.0 + row, INSERT_VALUES));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscCall(VecCreate(PETSC_COMM_WORLD, &x));
  PetscCall(VecSetSizes(x, PETSC_DECIDE, 10));
  PetscCall(VecSetFromOptions(x));
  PetscCall(VecDuplicate(x, &y));
  PetscCall(VecSet(x, 1));

  PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &size));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-fail", &fail));
  if (fail && rank == size - 1) PetscCall(VecPlaceArray(x, NULL));

  PetscCall(MatMult(A, x, y));
  PetscCall(VecNorm(y, NORM_1, &norm));
  PetscCall(MatGetType(A, &mat_type));
  PetscCall(VecGetType(y, &vec_type));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s %s %d\n", mat_type, vec_type, (int)norm));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(0);
}

int main(int argc, char **argv)
{
  PetscBool twice = PETSC_TRUE;

  MPI_Init(&argc, &argv);
  for (int run = 0; run < (twice ? 2 : 1); run++) {
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(PetscOptionsHasName(NULL, NULL, "-twice", &twice));
    PetscCall(Multiply());
    PetscCall(PetscFinalize());
  }
  return MPI_Finalize();
}
