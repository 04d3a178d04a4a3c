/* The types seqaijskua and mpiaijskua: PETSc's aij, with operations overridden. */
#include "mat/impl.h"

/* By SkuaMatIsParallel(). */
static struct _MatOps inherited[2];
static const MatType  standard_names[] = {MATSEQAIJ, MATMPIAIJ}, skua_names[] = {MATSEQAIJSKUA, MATMPIAIJSKUA};

static PetscErrorCode MatDuplicate_Skua(Mat, MatDuplicateOption, Mat *);
static PetscErrorCode MatDestroy_Skua(Mat);

static const struct _MatOps TypeOps = {
    .duplicate = MatDuplicate_Skua,
    .destroy   = MatDestroy_Skua,
};

static const struct _MatOps *const parts[] = {&TypeOps,           &SkuaMatMirrorOps,    &SkuaMatWriteBackOps, &SkuaMatMultiplyOps,
                                              &SkuaMatConvertOps, &SkuaMatEditOps,      &SkuaMatDiagonalOps,  &SkuaMatAxpyOps,
                                              &SkuaMatNormOps,    &SkuaMatStructureOps, &SkuaMatSubmatrixOps, &SkuaMatProductOps,
                                              &SkuaMatSorOps};

/* Functions that PETSc looks up by name. What aij has under that name comes back when Skua's goes. */
static struct {
  const char *name;
  SkuaSlot    ours, inherited[2];
} composed[] = {
    {.name = "MatRetrieveValues_C", .ours = (SkuaSlot)MatRetrieveValues_Skua},
    {.name = "MatProductSetFromOptions_anytype_C", .ours = (SkuaSlot)MatProductSetFromOptions_Skua},
    {.name = "MatSetPreallocationCOO_C", .ours = (SkuaSlot)MatSetPreallocationCOO_Skua},
    {.name = "MatSetValuesCOO_C", .ours = (SkuaSlot)MatSetValuesCOO_Skua},
};

/* Not by the type's name, which MatHeaderMerge() hides from the destructor. */
PetscBool SkuaMatIsParallel(Mat A)
{
  return (PetscBool)(A->ops->getghosts != NULL);
}

PetscErrorCode SkuaOnAllRanks(Mat A, PetscBool *flag)
{
  int         everywhere = *flag;
  PetscMPIInt size;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(A->hdr.comm, &size));
  if (size > 1) PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &everywhere, 1, MPI_INT, MPI_LAND, A->hdr.comm));
  *flag = (PetscBool)everywhere;
  PetscFunctionReturn(PETSC_SUCCESS);
}

const struct _MatOps *SkuaMatInherited(Mat A)
{
  return &inherited[SkuaMatIsParallel(A)];
}

SkuaSlot SkuaMatInheritedFunction(Mat A, const char *name)
{
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(composed); i++)
    if (!strcmp(composed[i].name, name)) return composed[i].inherited[SkuaMatIsParallel(A)];
  return NULL;
}

/* By a slot that neither users nor PETSc swap. */
PetscBool SkuaMatIsAttached(Mat A)
{
  return (PetscBool)(A->ops->convertfrom == SkuaMatConvertOps.convertfrom);
}

static PetscErrorCode Compose(Mat A, PetscBool ours)
{
  PetscFunctionBegin;
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(composed); i++)
    PetscCall(PetscObjectComposeFunction_Private((PetscObject)A, composed[i].name,
                                                 ours ? composed[i].ours : composed[i].inherited[SkuaMatIsParallel(A)]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatIsNamed(Mat A, PetscBool *named)
{
  return PetscObjectTypeCompareAny((PetscObject)A, named, MATSEQAIJSKUA, MATMPIAIJSKUA, "");
}

PetscBool SkuaMatHasSkuaVectors(Mat A)
{
  return (PetscBool)(A && SkuaMatIsAttached(A) && A->defaultvectype && strstr(A->defaultvectype, VECSKUA));
}

PetscErrorCode SkuaMatCheck(Mat A)
{
  PetscFunctionBegin;
  PetscValidHeaderSpecific(A, MAT_CLASSID, 1);
  PetscCheck(SkuaMatIsAttached(A), PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "The matrix is of type %s. Make it aijskua, with -mat_type or MatConvert()",
             A->hdr.type_name ? A->hdr.type_name : "(not set)");
  PetscCheck(A->assembled && !A->factortype, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE, "The matrix must be assembled, and not factored");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatIsReadable(Mat A, PetscBool *readable)
{
  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompareAny((PetscObject)A, readable, MATSEQAIJ, MATMPIAIJ, MATSEQAIJSKUA, MATMPIAIJSKUA, ""));
  if (!A->assembled || A->factortype || A->structure_only) *readable = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatRevert(Mat A, const struct _MatOps *original)
{
  PetscFunctionBegin;
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(parts); i++) SkuaRevert(A->ops, parts[i], original, sizeof(*A->ops));
  PetscCall(Compose(A, PETSC_FALSE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscBool SkuaMatIsCustomized(Mat A)
{
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(parts); i++)
    if (SkuaWouldOverrideForeign(A->ops, parts[i], sizeof(*A->ops))) return PETSC_TRUE;
  return PETSC_FALSE;
}

PetscErrorCode SkuaMatGetState(Mat A, Mat_Skua **state)
{
  PetscFunctionBegin;
  if (!A->spptr) {
    PetscCall(PetscNew(state));
    A->spptr = *state;
    PetscCall(Compose(A, PETSC_TRUE));
  }
  *state = A->spptr;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FreeState(Mat A)
{
  PetscFunctionBegin;
  if (A->spptr) PetscCall(SkuaMatDropMirror(A->spptr));
  PetscCall(PetscFree(A->spptr));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc exports few of aij's functions, so they are read off an empty matrix. */
static PetscErrorCode LearnInherited(void)
{
  PetscFunctionBegin;
  if (inherited[0].destroy) PetscFunctionReturn(PETSC_SUCCESS);
  for (int parallel = 0; parallel < 2; parallel++) {
    PetscErrorCode (*construct)(Mat);
    Mat sample;

    PetscCall(MatCreate(PETSC_COMM_SELF, &sample));
    PetscCall(PetscFunctionListFind(MatList, standard_names[parallel], &construct));
    PetscCall(construct(sample));
    inherited[parallel] = *sample->ops;
    for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(composed); i++)
      PetscCall(PetscObjectQueryFunction_Private((PetscObject)sample, composed[i].name, &composed[i].inherited[parallel]));
    PetscCall(MatDestroy(&sample));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatAttach(Mat A)
{
  PetscFunctionBegin;
  if (SkuaMatIsAttached(A)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaDeviceStart());
  PetscCall(LearnInherited());
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(parts); i++) SkuaOverride(A->ops, parts[i], sizeof(*A->ops));
  /* PCASM cuts its blocks in another way if the matrix has this operation. */
  if (!SkuaMatIsParallel(A)) A->ops->getdiagonalblock = SkuaMatInherited(A)->getdiagonalblock;
  PetscCall(Compose(A, PETSC_TRUE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatSetSkuaType(Mat A)
{
  PetscFunctionBegin;
  PetscCall(SkuaMatAttach(A));
  PetscCall(PetscObjectChangeTypeName((PetscObject)A, skua_names[SkuaMatIsParallel(A)]));
  PetscCall(MatSetVecType(A, VECSKUA));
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
  PetscCall(FreeState(A));
  PetscCall(SkuaMatRevert(A, SkuaMatInherited(A)));
  PetscCall(SkuaMatIsNamed(A, &named));
  PetscCall(PetscObjectChangeTypeName((PetscObject)A, standard_names[SkuaMatIsParallel(A)]));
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
  PetscCall(PetscObjectChangeTypeName((PetscObject)A, standard_names[SkuaMatIsParallel(A)]));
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
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(parts); i++) SkuaReinstate(A->ops, parts[i], &disguise->ops, sizeof(*A->ops));
  PetscCall(Compose(A, PETSC_TRUE));
  if (disguise->named) PetscCall(PetscObjectChangeTypeName((PetscObject)A, skua_names[SkuaMatIsParallel(A)]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatCreateLike(Mat A, PetscInt rows, PetscInt columns, PetscInt row_block, PetscInt column_block, Mat *B)
{
  PetscFunctionBegin;
  PetscCall(MatCreate(PetscObjectComm((PetscObject)A), B));
  PetscCall(MatSetSizes(*B, rows, columns, PETSC_DETERMINE, PETSC_DETERMINE));
  if (row_block > 1 || column_block > 1) PetscCall(MatSetBlockSizes(*B, PetscMax(row_block, 1), PetscMax(column_block, 1)));
  PetscCall(MatSetType(*B, A->hdr.type_name));
  PetscCall(SkuaMatAttach(*B));
  PetscCall(PetscLayoutSetUp((*B)->rmap));
  PetscCall(PetscLayoutSetUp((*B)->cmap));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The copy of a block is for PETSc's own use, or is attached when its parent needs it. */
static PetscErrorCode MatDuplicate_Skua(Mat A, MatDuplicateOption option, Mat *B)
{
  Mat_Skua *state, *of_copy;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetState(A, &state));
  PetscCall(SkuaMatInherited(A)->duplicate(A, option, B));
  PetscCall(state->role == SKUA_WHOLE ? SkuaMatAttach(*B) : Compose(*B, PETSC_FALSE));
  if (state->coo) {
    PetscCall(SkuaMatGetState(*B, &of_copy));
    of_copy->coo = SkuaAssemblyShare(state->coo);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatDestroy_Skua(Mat A)
{
  PetscFunctionBegin;
  PetscCall(FreeState(A));
  PetscCall(Compose(A, PETSC_FALSE));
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

PetscErrorCode SkuaMatRegister(void)
{
  PetscFunctionBegin;
  PetscCall(MatRegisterRootName(MATAIJSKUA, MATSEQAIJSKUA, MATMPIAIJSKUA));
  PetscCall(MatRegister(MATSEQAIJSKUA, MatCreate_SeqAIJSkua));
  PetscCall(MatRegister(MATMPIAIJSKUA, MatCreate_MPIAIJSkua));
  PetscFunctionReturn(PETSC_SUCCESS);
}
