/* A field split scatters from and to the whole array of a vector, which a nested vector gathers on the host. So on the device, the split
   is applied to flat copies. */
#include "pc/pc.h"
#include "vec/borrow/adoption.h"

typedef struct {
  struct _PCOps standard;
  Vec           flat[2]; /* for the input and the output */
} Nested;

static const SkuaWrapper wrapper;

/* Copies between a vector and its flat form. The operator A tells how a nested vector is divided: as A's rows are. */
static PetscErrorCode CopyParts(Mat A, Vec from, Vec to)
{
  SKUA_HOST_SCOPED IS *rows = NULL;
  PetscInt             count;
  Vec                  source, target;

  PetscFunctionBegin;
  PetscCall(MatNestGetSize(A, &count, NULL));
  PetscCall(PetscMalloc1(count, &rows));
  PetscCall(MatNestGetISs(A, rows, NULL));
  for (PetscInt k = 0; k < count; k++) {
    PetscCall(VecGetSubVector(from, rows[k], &source));
    PetscCall(VecGetSubVector(to, rows[k], &target));
    PetscCall(VecCopy(source, target));
    PetscCall(VecRestoreSubVector(to, rows[k], &target));
    PetscCall(VecRestoreSubVector(from, rows[k], &source));
  }
  PetscCall(PetscObjectStateIncrease((PetscObject)to));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Whether v is nested, with no nest among its parts. */
static PetscErrorCode IsNestedOnce(Vec v, PetscBool *once)
{
  PetscInt count = 0;
  Vec     *parts;

  PetscFunctionBegin;
  *once = PETSC_FALSE;
  if (!SkuaVecIsAttached(v)) PetscCall(PetscObjectTypeCompare((PetscObject)v, VECNEST, once));
  if (*once) PetscCall(VecNestGetSubVecs(v, &count, &parts));
  for (PetscInt k = 0; k < count; k++)
    if (!SkuaVecIsAttached(parts[k])) *once = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Apply(PC pc, PetscBool transposed, Vec x, Vec y)
{
  PetscBool flatten = PETSC_FALSE;
  Nested   *nested;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &nested));
  PetscErrorCode (*const apply)(PC, Vec, Vec) = transposed ? nested->standard.applytranspose : nested->standard.apply;
  if (SkuaVecGetRegime().awake) PetscCall(IsNestedOnce(x, &flatten));
  if (flatten) PetscCall(IsNestedOnce(y, &flatten));
  if (flatten) PetscCall(PetscObjectTypeCompare((PetscObject)pc->mat, MATNEST, &flatten));
  if (!flatten) {
    PetscCall(apply(pc, x, y));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  for (int k = 0; k < 2; k++) {
    if (!nested->flat[k]) PetscCall(VecCreateMPI(pc->hdr.comm, x->map->n, x->map->N, &nested->flat[k]));
    PetscCall(VecSetBlockSize(nested->flat[k], PetscAbs(x->map->bs)));
    PetscCall(SkuaVecAdopt(nested->flat[k]));
  }
  PetscCall(CopyParts(pc->mat, x, nested->flat[0]));
  PetscCall(apply(pc, nested->flat[0], nested->flat[1]));
  PetscCall(CopyParts(pc->mat, nested->flat[1], y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCApply_Nested(PC pc, Vec x, Vec y)
{
  return Apply(pc, PETSC_FALSE, x, y);
}

static PetscErrorCode PCApplyTranspose_Nested(PC pc, Vec x, Vec y)
{
  return Apply(pc, PETSC_TRUE, x, y);
}

static PetscErrorCode ClearNested(void *data)
{
  PetscFunctionBegin;
  for (int k = 0; k < 2; k++) PetscCall(VecDestroy(&((Nested *)data)->flat[k]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCReset_Nested(PC pc)
{
  Nested *nested;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &nested));
  PetscCall(ClearNested(nested));
  PetscCall(nested->standard.reset(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const struct _PCOps operations = {.apply = PCApply_Nested, .applytranspose = PCApplyTranspose_Nested, .reset = PCReset_Nested};
static const SkuaWrapper   wrapper    = {SKUA_WRAPPER(operations, Nested), .clear = ClearNested};

PetscErrorCode SkuaWrapNestedVectors(void)
{
  return SkuaWrapType(&PCList, PCFIELDSPLIT, &wrapper);
}
