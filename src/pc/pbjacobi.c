/* Point-block Jacobi. PETSc inverts the blocks, with its pivoting and its reports of failure; they are applied on the device. */
#include "interop/vector/blocks.h"
#include "mat/borrow/borrow.h"
#include "pc/pc.h"

typedef struct {
  struct _PCOps      standard;
  PetscInt           size;
  const PetscScalar *on_host;   /* the inverses, which the matrix owns */
  PetscScalar       *on_device; /* after a set-up on the host, NULL until it is applied on the device */
  PetscBool          applies;   /* whether the matrix is one that the device can work with */
} Blocks;

static const SkuaWrapper wrapper;

static PetscErrorCode Upload(PC pc, Blocks *blocks)
{
  return SkuaMallocCopy(pc, (size_t)pc->pmat->rmap->n * blocks->size, blocks->on_host, &blocks->on_device);
}

static PetscErrorCode Apply(PC pc, bool transposed, Vec x, Vec y)
{
  PetscScalar *xd, *yd;
  Blocks      *blocks;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &blocks));
  if (!blocks->applies || !SkuaVecIsAttached(x)) {
    PetscCall((transposed ? blocks->standard.applytranspose : blocks->standard.apply)(pc, x, y));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (!blocks->on_device) PetscCall(Upload(pc, blocks));
  PetscCall(SkuaVecOpen(x, SKUA_READ, &xd));
  PetscCall(SkuaVecOpen(y, SKUA_WRITE, &yd));
  SkuaCallDevice(pc, skua_multiply_blocks(x->map->n, blocks->size, transposed, blocks->on_device, xd, yd));
  PetscCall(SkuaVecClose(y, SKUA_WRITE, &yd));
  PetscCall(SkuaVecClose(x, SKUA_READ, &xd));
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

  blocks->applies = PETSC_FALSE;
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
  if (SkuaMatIsAttached(pc->pmat)) PetscCall(Upload(pc, blocks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const struct _PCOps operations = {.setup = PCSetUp_Blocks, .apply = PCApply_Blocks, .applytranspose = PCApplyTranspose_Blocks};
static const SkuaWrapper   wrapper    = {SKUA_WRAPPER(operations, Blocks), .clear = ClearBlocks};

PetscErrorCode SkuaWrapPointBlockJacobi(void)
{
  return SkuaWrapType(&PCList, PCPBJACOBI, &wrapper);
}
