/* A plain PETSc program that hard-codes its types: solves diffusion on a line of -n points twice, and prints the iterations.
   With -monitor, it watches the solves. With -convert, it takes the type aijskua after all.
   With -format, it takes another type.
   With -code "KSP PC [DETAIL]", it sets its solver in code, reads no options for that, and prints the residual. */
#include <petscksp.h>

static PetscErrorCode Watch(KSP ksp, PetscInt iteration, PetscReal norm, void *calls)
{
  *(int *)calls += ksp && iteration >= 0 && norm >= 0;
  return 0;
}

static PetscErrorCode SetInCode(KSP ksp, const char *types)
{
  char     method[32], outer[32], inner[32] = "";
  PetscInt count;
  KSP     *blocks;
  PC       pc;

  PetscFunctionBeginUser;
  PetscCheck(sscanf(types, "%31s %31s %31s", method, outer, inner) > 1, PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT, "Too few types");
  PetscCall(KSPSetType(ksp, method));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, outer));
  if (!strcmp(inner, "shared")) PetscCall(PCBJacobiSetTotalBlocks(pc, 1, NULL));
  else if (!strcmp(inner, "filled")) PetscCall(PCFactorSetLevels(pc, 1));
  else if (!strcmp(inner, "mumps")) PetscCall(PCFactorSetMatSolverType(pc, inner));
  else if (*inner) {
    PetscCall(KSPSetUp(ksp));
    PetscCall(PCBJacobiGetSubKSP(pc, &count, NULL, &blocks));
    PetscCall(KSPGetPC(blocks[0], &pc));
    PetscCall(PCSetType(pc, inner));
  }
  PetscFunctionReturn(0);
}

int main(int argc, char **argv)
{
  PetscInt  n = 100, first, end, iterations;
  PetscBool monitor, typed, in_code;
  PetscReal residual;
  char      types[96], format[32] = "";
  int       calls = 0;
  KSP       ksp;
  Mat       A;
  Vec       x, b, r;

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
  PetscCall(PetscOptionsGetString(NULL, NULL, "-format", format, sizeof(format), NULL));
  if (*format) PetscCall(MatConvert(A, format, MAT_INPLACE_MATRIX, &A));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecSet(b, 1));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  if (monitor) PetscCall(KSPMonitorSet(ksp, Watch, &calls, NULL));
  PetscCall(PetscOptionsGetString(NULL, NULL, "-code", types, sizeof(types), &in_code));
  PetscCall(in_code ? SetInCode(ksp, types) : KSPSetFromOptions(ksp));
  for (int solve = 0; solve < 2; solve++) PetscCall(KSPSolve(ksp, b, x));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%" PetscInt_FMT " iterations, %d calls\n", iterations, calls));
  PetscCall(VecDuplicate(b, &r));
  if (in_code) {
    PetscCall(MatResidual(A, b, x, r));
    PetscCall(VecNorm(r, NORM_INFINITY, &residual));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "residual %e\n", (double)residual));
  }
  PetscCall(VecDestroy(&r));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(MatDestroy(&A));
  return PetscFinalize();
}
