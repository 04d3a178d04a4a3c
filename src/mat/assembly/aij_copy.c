#include "mat/assembly/aij_copy.h"

/* The program's matrix must keep its arrays, since a MatFDColoring has pointers into them. So a duplicate is converted where PETSc would
   replace them. */
static PetscErrorCode Convert(Mat A, MatType type, Mat *copy)
{
  PetscBool is_at_risk = PETSC_FALSE;
  SKUA_MAT(duplicate);

  PetscFunctionBegin;
  if (SKUA_CONVERSION_REBUILDS_MPIBAIJ) PetscCall(PetscObjectTypeCompare((PetscObject)A, MATMPIBAIJ, &is_at_risk));
  if (is_at_risk) PetscCall(MatDuplicate(A, MAT_COPY_VALUES, &duplicate));
  PetscCall(MatConvert(is_at_risk ? duplicate : A, type, MAT_INITIAL_MATRIX, copy));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Without the program's options, or -mat_view would show the copy too. */
PetscErrorCode SkuaMatCopyAs(Mat A, MatType type, Mat *copy)
{
  PetscOptions none;

  PetscFunctionBegin;
  PetscCall(MatDestroy(copy));
  PetscCall(PetscOptionsCreate(&none));
  PetscCall(PetscOptionsPush(none));
  const PetscErrorCode error = Convert(A, type, copy);
  PetscCall(PetscOptionsPop());
  PetscCall(PetscOptionsDestroy(&none));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatCopyAsAIJ(Mat A, Mat *copy)
{
  return SkuaMatCopyAs(A, MATAIJ, copy);
}
