/* Conversions, and the products that PETSc makes on the host. PETSc looks both up by the name of the type, so the matrix is disguised as
 * aij for them. */
#include "mat/ops/ops.h"

/* MatConvert() with an empty options database. With the program's, -matconvert_type would replace `type`, and recurse without end. */
static PetscErrorCode ConvertOnHost(Mat A, MatType type, MatReuse reuse, Mat *B)
{
  PetscOptions const options = A->hdr.options;
  PetscOptions       none;

  PetscFunctionBegin;
  PetscCall(PetscOptionsCreate(&none));
  A->hdr.options             = none;
  const PetscErrorCode error = MatConvert(A, type, reuse, B);
  A->hdr.options             = options;
  if (!error && (*B)->hdr.options == none) (*B)->hdr.options = options;
  PetscCall(PetscOptionsDestroy(&none));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatConvert_Skua(Mat A, MatType type, MatReuse reuse, Mat *B)
{
  SkuaDisguise disguise;

  PetscFunctionBegin;
  if (reuse == MAT_INPLACE_MATRIX) PetscCall(SkuaMatDetach(A));
  PetscCall(SkuaMatDisguise(A, &disguise));
  const PetscErrorCode error = ConvertOnHost(A, type, reuse, B);
  PetscCall(SkuaMatUndisguise(&disguise));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatConvertFrom_Skua(Mat A, MatType type, MatReuse reuse, Mat *B)
{
  const MatType standard = !strcmp(type, MATSEQAIJSKUA) ? MATSEQAIJ : !strcmp(type, MATMPIAIJSKUA) ? MATMPIAIJ : MATAIJ;

  PetscFunctionBegin;
  if (reuse == MAT_REUSE_MATRIX) PetscCall(SkuaMatDetach(*B));
  PetscCall(MatConvert_Skua(A, standard, reuse, B));
  PetscCall(SkuaMatSetSkuaType(*B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Only the choice of algorithm is made in disguise, so the result still takes its operands' type. */
PetscErrorCode MatProductSetFromOptions_Host(Mat C)
{
  const Mat    operands[] = {C->product->A, C->product->B, C->product->C};
  SkuaDisguise disguises[3];
  PetscBool    any = PETSC_FALSE;

  PetscFunctionBegin;
  for (int k = 0; k < 3; k++) {
    PetscCall(SkuaMatDisguise(operands[k], &disguises[k]));
    if (disguises[k].matrix) any = PETSC_TRUE;
  }
  const PetscErrorCode error = any ? MatProductSetFromOptions(C) : PETSC_SUCCESS;
  for (int k = 0; k < 3; k++) PetscCall(SkuaMatUndisguise(&disguises[k]));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

const struct _MatOps SkuaMatConvertOps = {
    .convert     = MatConvert_Skua,
    .convertfrom = MatConvertFrom_Skua,
};
