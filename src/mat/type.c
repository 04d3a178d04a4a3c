/* The types seqaijskua and mpiaijskua: PETSc's aij, with the operations that the subfolders override. */
#include "mat/assembly/coo.h"
#include "mat/factor/triangles.h"
#include "mat/ops/ops.h"

/* The duplicate of a parallel matrix's block stays plain aij. If it becomes a block itself, SkuaMatGetBlocks() attaches it. */
static PetscErrorCode MatDuplicate_Skua(Mat A, MatDuplicateOption option, Mat *B)
{
  Mat_Skua *state;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetState(A, &state));
  PetscCall(SkuaMatInherited(A)->duplicate(A, option, B));
  PetscCall(state->role == SKUA_WHOLE ? SkuaMatAttach(*B) : SkuaMatComposeMethods(*B, PETSC_FALSE));
  PetscCall(SkuaMatShareCoo(A, *B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatDestroy_Skua(Mat A)
{
  PetscFunctionBegin;
  PetscCall(SkuaMatFreeState(A));
  PetscCall(SkuaMatComposeMethods(A, PETSC_FALSE));
  PetscCall(SkuaMatInherited(A)->destroy(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Construct(Mat A, MatType standard)
{
  PetscErrorCode (*construct)(Mat);

  PetscFunctionBegin;
  PetscCall(PetscFunctionListFind(MatList, standard, &construct));
  PetscCall(construct(A));
  PetscCall(SkuaMatSetSkuaType(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatCreate_SeqAIJSkua(Mat A)
{
  return Construct(A, MATSEQAIJ);
}

static PetscErrorCode MatCreate_MPIAIJSkua(Mat A)
{
  return Construct(A, MATMPIAIJ);
}

static void DefineOverrides(void)
{
  const struct _MatOps *const parts[] = {&SkuaMatMirrorOps,    &SkuaMatAgreementOps, &SkuaMatMultiplyOps, &SkuaMatConvertOps,
                                         &SkuaMatEditOps,      &SkuaMatDiagonalOps,  &SkuaMatAxpyOps,     &SkuaMatNormOps,
                                         &SkuaMatStructureOps, &SkuaMatSubmatrixOps, &SkuaMatProductOps,  &SkuaMatSorOps};
  const SkuaMatMethod         methods[SKUA_MAT_METHODS] = {
              {"MatRetrieveValues_C", (SkuaSlot)MatRetrieveValues_Skua},
              {"MatProductSetFromOptions_anytype_C", (SkuaSlot)MatProductSetFromOptions_Skua},
              {"MatSetPreallocationCOO_C", (SkuaSlot)MatSetPreallocationCOO_Skua},
              {"MatSetValuesCOO_C", (SkuaSlot)MatSetValuesCOO_Skua},
  };
  struct _MatOps operations = {.duplicate = MatDuplicate_Skua, .destroy = MatDestroy_Skua};

  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(parts); i++) SkuaOverride(&operations, parts[i], sizeof(operations));
  SkuaMatDefineOverrides(&operations, methods);
}

PetscErrorCode SkuaMatRegister(void)
{
  PetscFunctionBegin;
  DefineOverrides();
  PetscCall(MatRegisterRootName(MATAIJSKUA, MATSEQAIJSKUA, MATMPIAIJSKUA));
  PetscCall(MatRegister(MATSEQAIJSKUA, MatCreate_SeqAIJSkua));
  PetscCall(MatRegister(MATMPIAIJSKUA, MatCreate_MPIAIJSkua));
  PetscFunctionReturn(PETSC_SUCCESS);
}
