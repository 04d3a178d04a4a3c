#include "wrappers.h"

static PetscErrorCode CreateNest(Mat A, Mat *nest)
{
  PetscInt first, end;
  IS       halves[2];
  Mat      blocks[4];

  PetscFunctionBeginUser;
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  const PetscInt middle = (first + end) / 2;
  PetscCall(ISCreateStride(PETSC_COMM_WORLD, middle - first, first, 1, &halves[0]));
  PetscCall(ISCreateStride(PETSC_COMM_WORLD, end - middle, middle, 1, &halves[1]));
  for (int k = 0; k < 4; k++) PetscCall(MatCreateSubMatrix(A, halves[k / 2], halves[k % 2], MAT_INITIAL_MATRIX, &blocks[k]));
  PetscCall(MatCreateNest(PETSC_COMM_WORLD, 2, halves, 2, halves, blocks, nest));
  PetscCall(MatNestSetVecType(*nest, VECNEST));
  for (int k = 0; k < 4; k++) PetscCall(MatDestroy(&blocks[k]));
  for (int k = 0; k < 2; k++) PetscCall(ISDestroy(&halves[k]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* MatConvert() takes many times as long for these types. */
static PetscErrorCode CopyInBlocks(Mat A, MatType type, Mat *copy)
{
  PetscInt           bs, first, end, length, longest = 0;
  const PetscInt    *column;
  const PetscScalar *value;

  PetscFunctionBeginUser;
  PetscCall(MatGetBlockSize(A, &bs));
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  for (PetscInt i = first; i < end; i++) {
    PetscCall(MatGetRow(A, i, &length, NULL, NULL));
    longest = PetscMax(longest, length / bs);
    PetscCall(MatRestoreRow(A, i, &length, NULL, NULL));
  }
  PetscCall((strcmp(type, MATSBAIJ) ? MatCreateBAIJ : MatCreateSBAIJ)(PETSC_COMM_WORLD, bs, end - first, end - first, PETSC_DETERMINE,
                                                                      PETSC_DETERMINE, longest, NULL, longest, NULL, copy));
  if (!strcmp(type, MATSBAIJ)) PetscCall(MatSetOption(*copy, MAT_IGNORE_LOWER_TRIANGULAR, PETSC_TRUE));
  for (PetscInt i = first; i < end; i++) {
    PetscCall(MatGetRow(A, i, &length, &column, &value));
    PetscCall(MatSetValues(*copy, 1, &i, length, column, value, INSERT_VALUES));
    PetscCall(MatRestoreRow(A, i, &length, &column, &value));
  }
  PetscCall(MatAssemblyBegin(*copy, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*copy, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The copy has no near null space, which BoomerAMG would copy at each set-up and not use. It takes the block size as its functions. */
PetscErrorCode Convert(Mat A, Mat *converted)
{
  char      type[32];
  PetscBool wanted;
  PetscInt  bs;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsGetString(NULL, NULL, "-convert", type, sizeof(type), &wanted));
  if (!wanted) {
    PetscCall(PetscObjectReference((PetscObject)A));
    *converted = A;
  } else if (!strcmp(type, MATNEST)) PetscCall(CreateNest(A, converted));
  else if (!strcmp(type, MATBAIJ) || !strcmp(type, MATSBAIJ)) PetscCall(CopyInBlocks(A, type, converted));
  else {
    PetscCall(MatConvert(A, type, MAT_INITIAL_MATRIX, converted));
    PetscCall(MatGetBlockSize(A, &bs));
    PetscCall(MatSetBlockSize(*converted, bs));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultiplyByCopy(Mat shell, Vec x, Vec y)
{
  Mat copy;

  PetscFunctionBeginUser;
  PetscCall(MatShellGetContext(shell, &copy));
  PetscCall(MatMult(copy, x, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SetOperators(KSP ksp, Mat A)
{
  PetscBool wanted;
  PetscInt  rows;
  Mat       copy, shell;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsHasName(NULL, NULL, "-shell_operator", &wanted));
  if (!wanted) PetscFunctionReturn(KSPSetOperators(ksp, A, A));
  PetscCall(MatDuplicate(A, MAT_COPY_VALUES, &copy));
  PetscCall(MatGetLocalSize(A, &rows, NULL));
  PetscCall(MatCreateShell(PETSC_COMM_WORLD, rows, rows, PETSC_DETERMINE, PETSC_DETERMINE, copy, &shell));
  PetscCall(MatShellSetOperation(shell, MATOP_MULT, (void (*)(void))MultiplyByCopy));
  PetscCall(PetscObjectCompose((PetscObject)shell, "copy", (PetscObject)copy));
  PetscCall(KSPSetOperators(ksp, shell, A));
  PetscCall(MatDestroy(&copy));
  PetscCall(MatDestroy(&shell));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveInside(PC pc, Vec b, Vec x)
{
  KSP inner;

  PetscFunctionBeginUser;
  PetscCall(PCShellGetContext(pc, &inner));
  PetscCall(KSPSolve(inner, b, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FillShell(KSP ksp, Mat A)
{
  PetscBool is_shell;
  KSP       inner;
  PC        pc;

  PetscFunctionBeginUser;
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PetscObjectTypeCompare((PetscObject)pc, PCSHELL, &is_shell));
  if (!is_shell) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &inner));
  PetscCall(KSPSetOptionsPrefix(inner, "inner_"));
  PetscCall(KSPSetOperators(inner, A, A));
  PetscCall(KSPSetFromOptions(inner));
  PetscCall(PCShellSetContext(pc, inner));
  PetscCall(PCShellSetApply(pc, SolveInside));
  PetscCall(PetscObjectCompose((PetscObject)pc, "inner", (PetscObject)inner));
  PetscCall(KSPDestroy(&inner));
  PetscFunctionReturn(PETSC_SUCCESS);
}
