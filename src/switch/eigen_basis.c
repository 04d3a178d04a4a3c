/* SLEPc's usual bases are one host array that BLAS works on. Its type "vecs" has separate vectors, and uses their operations. */
#include "switch/slepc.h"

/* The start of SLEPc's table. */
typedef struct {
  SkuaSlot mult, multvec;
  PetscErrorCode (*multinplace)(PetscObject, Mat, PetscInt, PetscInt);
} BVOps;

typedef struct {
  PetscInt count;
  Vec     *column;
} Columns;

static void LeaveColumns(Columns *columns)
{
  for (PetscInt k = 0; columns->column && k < columns->count; k++) (void)VecDestroy(&columns->column[k]);
  SkuaHostLeave(&columns->column);
}

/* A new type starts empty, and may need another leading dimension. */
PetscErrorCode SkuaBVRetype(PetscObject basis, const char *type)
{
  SKUA_SCOPED_BY(LeaveColumns) Columns saved = {0, NULL};

  PetscFunctionBegin;
  if (!strcmp(basis->type_name, type)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(skua_slepc.BVGetSizes(basis, NULL, NULL, &saved.count));
  PetscCall(PetscCalloc1(saved.count, &saved.column));
  for (PetscInt k = 0; k < saved.count; k++) {
    PetscCall(skua_slepc.BVCreateVec(basis, &saved.column[k]));
    PetscCall(skua_slepc.BVCopyVec(basis, k, saved.column[k]));
  }
  if (skua_slepc.BVSetLeadingDimension) PetscCall(skua_slepc.BVSetLeadingDimension(basis, PETSC_DEFAULT));
  PetscCall(skua_slepc.BVSetType(basis, type));
  for (PetscInt k = 0; k < saved.count; k++) PetscCall(skua_slepc.BVInsertVec(basis, k, saved.column[k]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The caller frees the list. The vectors stay the basis's. */
static PetscErrorCode ListColumns(PetscObject basis, PetscInt *count, Vec **list)
{
  Vec column;

  PetscFunctionBegin;
  PetscCall(skua_slepc.BVGetSizes(basis, NULL, NULL, count));
  PetscCall(PetscMalloc1(*count, list));
  for (PetscInt k = 0; k < *count; k++) {
    PetscCall(skua_slepc.BVGetColumn(basis, k, &column));
    (*list)[k] = column;
    PetscCall(skua_slepc.BVRestoreColumn(basis, k, &column));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A restart: the columns from `first` to before `end` become combinations of the active ones. SLEPc's own code does this on the host. */
static PetscErrorCode BVMultInPlace_Skua(PetscObject basis, Mat Q, PetscInt first, PetscInt end)
{
  SKUA_SCOPED_BY(LeaveColumns) Columns sums   = {PetscMax(end - first, 0), NULL};
  SKUA_HOST_SCOPED Vec                *column = NULL;
  const PetscScalar                   *weight;
  PetscInt                             count, first_active, end_active, stride;

  PetscFunctionBegin;
  PetscCall(ListColumns(basis, &count, &column));
  PetscCall(skua_slepc.BVGetActiveColumns(basis, &first_active, &end_active));
  PetscCall(PetscCalloc1(sums.count, &sums.column));
  PetscCall(MatDenseGetLDA(Q, &stride));
  PetscCall(MatDenseGetArrayRead(Q, &weight));
  for (PetscInt k = 0; k < sums.count; k++) {
    PetscCall(VecDuplicate(column[0], &sums.column[k]));
    PetscCall(VecSet(sums.column[k], 0));
    PetscCall(
        VecMAXPY(sums.column[k], end_active - first_active, weight + (size_t)(first + k) * stride + first_active, column + first_active));
  }
  PetscCall(MatDenseRestoreArrayRead(Q, &weight));
  for (PetscInt k = 0; k < sums.count; k++) PetscCall(VecCopy(sums.column[k], column[first + k]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const BVOps       operations = {.multinplace = BVMultInPlace_Skua};
static const SkuaWrapper wrapper    = {SKUA_WRAPPER(operations, BVOps)};

PetscErrorCode SkuaBVTake(PetscObject basis)
{
  SKUA_HOST_SCOPED Vec *column = NULL;
  PetscInt              count;
  BVOps                *standard;

  PetscFunctionBegin;
  PetscCall(ListColumns(basis, &count, &column));
  for (PetscInt k = 0; k < count; k++) PetscCall(SkuaVecAdopt(column[k]));
  PetscCall(SkuaWrap(basis, &wrapper, &standard));
  PetscFunctionReturn(PETSC_SUCCESS);
}
