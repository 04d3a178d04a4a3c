/* Point-block Jacobi. PETSc inverts the blocks, with its pivoting and its reports of failure; they are applied on the device. */
#include "interop/vector/blocks.h"
#include "switch/solver.h"

#include <petsc/private/pcimpl.h>

#define STATE "Skua_PointBlockJacobi"

typedef struct {
  PetscInt     size;
  PetscScalar *inverses; /* on the device */
  PetscErrorCode (*on_host[2])(PC, Vec, Vec);
} Blocks;

static PetscErrorCode (*standard_create)(PC);
static struct _PCOps standard;

static PetscErrorCode Apply(PC pc, bool transposed, Vec x, Vec y)
{
  PetscScalar *xd, *yd;
  Blocks      *blocks;

  PetscFunctionBegin;
  PetscCall(SkuaObjectGetData((PetscObject)pc, STATE, (void **)&blocks));
  if (!SkuaVecIsAttached(x)) {
    PetscCall(blocks->on_host[transposed](pc, x, y));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(SkuaVecOpen(x, SKUA_READ, &xd));
  PetscCall(SkuaVecOpen(y, SKUA_WRITE, &yd));
  SkuaCallDevice(pc, skua_multiply_blocks(x->map->n, blocks->size, transposed, blocks->inverses, xd, yd));
  PetscCall(SkuaVecClose(y, SKUA_WRITE, &yd));
  PetscCall(SkuaVecClose(x, SKUA_READ, &xd));
  PetscCall(PetscLogFlops((2.0 * blocks->size - 1) * x->map->n));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCApply_Skua(PC pc, Vec x, Vec y)
{
  return Apply(pc, false, x, y);
}

static PetscErrorCode PCApplyTranspose_Skua(PC pc, Vec x, Vec y)
{
  return Apply(pc, true, x, y);
}

static PetscErrorCode DropBlocks(PC pc)
{
  Blocks *blocks;

  PetscFunctionBegin;
  PetscCall(SkuaObjectGetData((PetscObject)pc, STATE, (void **)&blocks));
  if (!blocks) PetscFunctionReturn(PETSC_SUCCESS);
  pc->ops->apply          = blocks->on_host[0];
  pc->ops->applytranspose = blocks->on_host[1];
  PetscCall(SkuaFree(blocks->inverses));
  PetscCall(PetscFree(blocks));
  PetscCall(PetscObjectCompose((PetscObject)pc, STATE, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCSetUp_Skua(PC pc)
{
  const PetscScalar *inverses;
  Blocks            *blocks;

  PetscFunctionBegin;
  PetscCall(DropBlocks(pc));
  PetscCall(standard.setup(pc));
  if (!SkuaMatIsAttached(pc->pmat) && !SkuaMatIsOnLoan(pc->pmat)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscNew(&blocks));
  *blocks = (Blocks){.on_host = {pc->ops->apply, pc->ops->applytranspose}};
  PetscCall(SkuaObjectSetData((PetscObject)pc, STATE, blocks));
  PetscCall(MatGetBlockSize(pc->pmat, &blocks->size));
  PetscCall(MatInvertBlockDiagonal(pc->pmat, &inverses)); /* cached */
  PetscCall(SkuaMallocCopy(pc, (size_t)pc->pmat->rmap->n * blocks->size, inverses, &blocks->inverses));
  pc->ops->apply          = PCApply_Skua;
  pc->ops->applytranspose = PCApplyTranspose_Skua;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCDestroy_Skua(PC pc)
{
  PetscFunctionBegin;
  PetscCall(DropBlocks(pc));
  PetscCall(standard.destroy(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCCreate_Skua(PC pc)
{
  PetscFunctionBegin;
  PetscCall(standard_create(pc));
  standard         = *pc->ops;
  pc->ops->setup   = PCSetUp_Skua;
  pc->ops->destroy = PCDestroy_Skua;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaRegisterPointBlockJacobi(void)
{
  PetscFunctionBegin;
  PetscCall(PetscFunctionListFind(PCList, PCPBJACOBI, &standard_create));
  PetscCall(PCRegister(PCPBJACOBI, PCCreate_Skua));
  PetscFunctionReturn(PETSC_SUCCESS);
}
