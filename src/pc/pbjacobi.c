/* Point-block Jacobi. PETSc inverts the blocks, with its pivoting and its reports of failure; they are applied on the device. */
#include "interop/vector/blocks.h"
#include "mat/borrow/borrow.h"
#include "pc/pc.h"

typedef struct {
  struct _PCOps      standard;
  PetscInt           size;
  const PetscScalar *on_host;   /* the inverses, which the matrix owns */
  PetscScalar       *on_device; /* after a set-up on the host, NULL until it is applied on the device */
  PetscBool          uploaded;
  SkuaGroup          group;   /* whose driver has them */
  PetscBool          applies; /* whether the matrix is one that the device can work with */
} Blocks;

static const SkuaWrapper wrapper;

static PetscErrorCode Upload(PC pc, SkuaGroup group, Blocks *blocks)
{
  PetscFunctionBegin;
  blocks->uploaded = PETSC_FALSE;
  PetscCall(SkuaFree(blocks->on_device));
  PetscCall(
      SkuaGroupMallocCopy(group, blocks->on_host, (size_t)pc->pmat->rmap->n * blocks->size * sizeof(PetscScalar), &blocks->on_device));
  blocks->uploaded = PETSC_TRUE;
  blocks->group    = group;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Apply(PC pc, bool transposed, Vec x, Vec y)
{
  const SkuaGroup group = SkuaVecGetGroup(x);
  PetscScalar    *xd, *yd;
  Blocks         *blocks;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &blocks));
  if (!blocks->applies || !SkuaVecIsAttached(x)) {
    PetscCall((transposed ? blocks->standard.applytranspose : blocks->standard.apply)(pc, x, y));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (!blocks->uploaded || blocks->group != group) PetscCall(Upload(pc, group, blocks));
  PetscCall(SkuaVecOpenIn(group, x, SKUA_READ, &xd));
  PetscCall(SkuaVecOpenIn(group, y, SKUA_WRITE, &yd));
  SkuaDriveDevice(group, pc, skua_multiply_blocks(SkuaGroupLength(group, x->map), blocks->size, transposed, blocks->on_device, xd, yd));
  PetscCall(SkuaVecCloseIn(group, y, SKUA_WRITE, &yd));
  PetscCall(SkuaVecCloseIn(group, x, SKUA_READ, &xd));
  PetscCall(PetscLogFlops((2.0 * blocks->size - 1) * x->map->n));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCApply_Blocks(PC pc, Vec x, Vec y)
{
  return Apply(pc, false, x, y);
}

static PetscErrorCode PCApplyTranspose_Blocks(PC pc, Vec x, Vec y)
{
  return Apply(pc, true, x, y);
}

static PetscErrorCode ClearBlocks(void *data)
{
  Blocks *blocks = data;

  blocks->applies = blocks->uploaded = PETSC_FALSE;
  return blocks->on_device ? SkuaFree(blocks->on_device) : PETSC_SUCCESS;
}

static PetscErrorCode PCSetUp_Blocks(PC pc)
{
  Blocks *blocks;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &blocks));
  PetscCall(ClearBlocks(blocks));
  PetscCall(blocks->standard.setup(pc));
  PetscCall(SkuaRewrap(pc));
  PetscCall(SkuaMatIsBorrowable(pc->pmat, &blocks->applies));
  if (!blocks->applies) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatGetBlockSize(pc->pmat, &blocks->size));
  PetscCall(MatInvertBlockDiagonal(pc->pmat, &blocks->on_host)); /* cached */
  if (SkuaMatIsAttached(pc->pmat)) PetscCall(Upload(pc, NULL, blocks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const struct _PCOps operations = {.setup = PCSetUp_Blocks, .apply = PCApply_Blocks, .applytranspose = PCApplyTranspose_Blocks};
static const SkuaWrapper   wrapper    = {SKUA_WRAPPER(operations, Blocks), .clear = ClearBlocks};

PetscErrorCode SkuaWrapPointBlockJacobi(void)
{
  return SkuaWrapType(&PCList, PCPBJACOBI, &wrapper);
}
