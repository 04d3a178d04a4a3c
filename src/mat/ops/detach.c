/* Makes a matrix plain aij again: for good, or for the length of a call into PETSc. */
#include "mat/assembly/coo.h"
#include "mat/ops/ops.h"

PetscErrorCode SkuaMatFreeState(Mat A)
{
  PetscFunctionBegin;
  if (!A->spptr) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaMatDropCoo(A->spptr));
  PetscCall(SkuaMatDropMirror(A->spptr));
  PetscCall(PetscFree(A->spptr));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatDetach(Mat A)
{
  Mat       blocks[2] = {NULL, NULL};
  PetscBool named;

  PetscFunctionBegin;
  if (!A || !SkuaMatIsAttached(A)) PetscFunctionReturn(PETSC_SUCCESS);
  if (SkuaMatIsParallel(A)) PetscCall(MatMPIAIJGetSeqAIJ(A, &blocks[0], &blocks[1], NULL));
  for (int b = 0; b < 2; b++) PetscCall(SkuaMatDetach(blocks[b]));
  PetscCall(SkuaMatFreeState(A));
  PetscCall(SkuaMatRevert(A, SkuaMatInherited(A)));
  PetscCall(SkuaMatIsNamed(A, &named));
  PetscCall(SkuaMatSetNamed(A, PETSC_FALSE));
  if (named) PetscCall(MatSetVecType(A, VECSTANDARD));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatHideName(Mat A, SkuaDisguise *disguise)
{
  PetscFunctionBegin;
  disguise->matrix = A && SkuaMatIsAttached(A) ? A : NULL;
  if (!disguise->matrix) PetscFunctionReturn(PETSC_SUCCESS);
  disguise->ops = *A->ops;
  PetscCall(SkuaMatIsNamed(A, &disguise->named));
  PetscCall(SkuaMatSetNamed(A, PETSC_FALSE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatDisguise(Mat A, SkuaDisguise *disguise)
{
  PetscFunctionBegin;
  PetscCall(SkuaMatHideName(A, disguise));
  if (!disguise->matrix) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaMatRevert(A, SkuaMatInherited(A)));
  A->ops->destroy = disguise->ops.destroy; /* MatHeaderMerge() may call it */
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatUndisguise(const SkuaDisguise *disguise)
{
  const Mat A = disguise->matrix;

  PetscFunctionBegin;
  if (!A) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaMatReinstate(A, &disguise->ops));
  if (disguise->named) PetscCall(SkuaMatSetNamed(A, PETSC_TRUE));
  PetscFunctionReturn(PETSC_SUCCESS);
}
