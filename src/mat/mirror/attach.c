#include "mat/mirror/attach.h"

typedef struct {
  struct _MatOps operations;
  SkuaMatMethod  methods[SKUA_MAT_METHODS];
} Behaviour;

/* What attaching installs, and what it replaces. */
static struct {
  Behaviour skua;   /* only the slots that it overrides */
  Behaviour aij[2]; /* by SkuaMatIsParallel() */
} behaviours;

static const MatType standard_names[] = {MATSEQAIJ, MATMPIAIJ}, skua_names[] = {MATSEQAIJSKUA, MATMPIAIJSKUA};

void SkuaMatDefineOverrides(const struct _MatOps *operations, const SkuaMatMethod methods[SKUA_MAT_METHODS])
{
  behaviours.skua.operations = *operations;
  for (int m = 0; m < SKUA_MAT_METHODS; m++) behaviours.skua.methods[m] = methods[m];
}

/* PETSc exports few of aij's functions, so they are read off an empty matrix. */
static PetscErrorCode LearnAij(void)
{
  PetscFunctionBegin;
  if (behaviours.aij[1].operations.destroy) PetscFunctionReturn(PETSC_SUCCESS);
  for (int parallel = 0; parallel < 2; parallel++) {
    Behaviour *aij = &behaviours.aij[parallel];
    PetscErrorCode (*construct)(Mat);
    Mat sample;

    PetscCall(MatCreate(PETSC_COMM_SELF, &sample));
    PetscCall(PetscFunctionListFind(MatList, standard_names[parallel], &construct));
    PetscCall(construct(sample));
    aij->operations = *sample->ops;
    for (int m = 0; m < SKUA_MAT_METHODS; m++) {
      aij->methods[m].name = behaviours.skua.methods[m].name;
      PetscCall(PetscObjectQueryFunction_Private((PetscObject)sample, aij->methods[m].name, &aij->methods[m].function));
    }
    PetscCall(MatDestroy(&sample));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

const struct _MatOps *SkuaMatInherited(Mat A)
{
  return &behaviours.aij[SkuaMatIsParallel(A)].operations;
}

SkuaSlot SkuaMatInheritedFunction(Mat A, const char *name)
{
  for (int m = 0; m < SKUA_MAT_METHODS; m++)
    if (!strcmp(behaviours.skua.methods[m].name, name)) return behaviours.aij[SkuaMatIsParallel(A)].methods[m].function;
  return NULL;
}

PetscErrorCode SkuaMatComposeMethods(Mat A, PetscBool skuas)
{
  const SkuaMatMethod *methods = skuas ? behaviours.skua.methods : behaviours.aij[SkuaMatIsParallel(A)].methods;

  PetscFunctionBegin;
  for (int m = 0; m < SKUA_MAT_METHODS; m++)
    PetscCall(PetscObjectComposeFunction_Private((PetscObject)A, methods[m].name, methods[m].function));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* By a slot that neither programs nor PETSc swap. */
PetscBool SkuaMatIsAttached(Mat A)
{
  return (PetscBool)(A->ops->convertfrom && A->ops->convertfrom == behaviours.skua.operations.convertfrom);
}

PetscErrorCode SkuaMatAttach(Mat A)
{
  PetscFunctionBegin;
  if (SkuaMatIsAttached(A)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaDeviceStart());
  PetscCall(LearnAij());
  SkuaOverride(A->ops, &behaviours.skua.operations, sizeof(*A->ops));
  /* PCASM cuts its blocks in another way if the matrix has this operation. */
  if (!SkuaMatIsParallel(A)) A->ops->getdiagonalblock = SkuaMatInherited(A)->getdiagonalblock;
  PetscCall(SkuaMatComposeMethods(A, PETSC_TRUE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatRevert(Mat A, const struct _MatOps *original)
{
  SkuaRevert(A->ops, &behaviours.skua.operations, original, sizeof(*A->ops));
  return SkuaMatComposeMethods(A, PETSC_FALSE);
}

PetscErrorCode SkuaMatReinstate(Mat A, const struct _MatOps *saved)
{
  SkuaReinstate(A->ops, &behaviours.skua.operations, saved, sizeof(*A->ops));
  return SkuaMatComposeMethods(A, PETSC_TRUE);
}

PetscBool SkuaMatIsCustomized(Mat A)
{
  return SkuaWouldOverrideForeign(A->ops, &behaviours.skua.operations, sizeof(*A->ops));
}

PetscErrorCode SkuaMatIsNamed(Mat A, PetscBool *named)
{
  return PetscObjectTypeCompareAny((PetscObject)A, named, MATSEQAIJSKUA, MATMPIAIJSKUA, "");
}

PetscErrorCode SkuaMatSetNamed(Mat A, PetscBool named)
{
  return PetscObjectChangeTypeName((PetscObject)A, (named ? skua_names : standard_names)[SkuaMatIsParallel(A)]);
}

PetscErrorCode SkuaMatSetSkuaType(Mat A)
{
  PetscFunctionBegin;
  PetscCall(SkuaMatAttach(A));
  PetscCall(SkuaMatSetNamed(A, PETSC_TRUE));
  PetscCall(MatSetVecType(A, VECSKUA));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatGetState(Mat A, Mat_Skua **state)
{
  PetscFunctionBegin;
  if (!A->spptr) {
    PetscCall(PetscNew(state));
    A->spptr = *state;
    PetscCall(SkuaMatComposeMethods(A, PETSC_TRUE));
  }
  *state = A->spptr;
  PetscFunctionReturn(PETSC_SUCCESS);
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
