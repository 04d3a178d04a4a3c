#include "mat/assembly/aij_copy.h"

/* Without the program's options, or -mat_view would show the copy too. */
PetscErrorCode SkuaMatCopyAs(Mat A, MatType type, Mat *copy)
{
  PetscOptions none;

  PetscFunctionBegin;
  PetscCall(MatDestroy(copy));
  PetscCall(PetscOptionsCreate(&none));
  PetscCall(PetscOptionsPush(none));
  const PetscErrorCode error = MatConvert(A, type, MAT_INITIAL_MATRIX, copy);
  PetscCall(PetscOptionsPop());
  PetscCall(PetscOptionsDestroy(&none));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatCopyAsAIJ(Mat A, Mat *copy)
{
  return SkuaMatCopyAs(A, MATAIJ, copy);
}
