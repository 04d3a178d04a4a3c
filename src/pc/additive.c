/* Preconditioners that add up independent solves on parts of a rank's unknowns. PETSc's own code for them works on host arrays:
   block Jacobi's with several blocks a rank, and the additive field split's. */
#include "interop/vector/gather.h"
#include "switch/switch.h"

#define PARTS "Skua_PCParts"

typedef struct {
  KSP       ksp;   /* the preconditioner's */
  PetscInt *index; /* on the device: the part's places in the whole */
  Vec       b, x;
} Part;

typedef struct {
  PetscInt count; /* 0 if the preconditioner is not of this kind */
  Part     part[];
} Parts;

static PetscErrorCode ClearParts(void *data)
{
  Parts *parts = data;

  PetscFunctionBegin;
  for (Part *part = parts->part; part < parts->part + parts->count; part++) {
    PetscCall(SkuaFree(part->index));
    PetscCall(VecDestroy(&part->b));
    PetscCall(VecDestroy(&part->x));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateParts(PC pc, PetscInt count, Parts **parts)
{
  PetscFunctionBegin;
  PetscCall(SkuaObjectCreateData((PetscObject)pc, PARTS, sizeof(Parts) + (size_t)count * sizeof(Part), ClearParts, parts));
  (*parts)->count = count;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The part's unknowns are `global`, less `first`; or for NULL those from `first` on. */
static PetscErrorCode SetPart(KSP ksp, const PetscInt global[], PetscInt first, Part *part)
{
  SKUA_HOST_SCOPED PetscInt *index = NULL;

  PetscFunctionBegin;
  part->ksp = ksp;
  PetscCall(MatCreateVecs(ksp->pc->pmat, &part->x, &part->b));
  PetscCall(PetscMalloc1(part->b->map->n, &index));
  for (PetscInt i = 0; i < part->b->map->n; i++) index[i] = global ? global[i] - first : first + i;
  PetscCall(SkuaMallocCopy(ksp, part->b->map->n, index, &part->index));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindBlocks(PC pc, Parts **parts)
{
  PetscInt count, first = 0;
  KSP     *blocks;

  PetscFunctionBegin;
  PetscCall(PCBJacobiGetSubKSP(pc, &count, NULL, &blocks));
  PetscCall(CreateParts(pc, count, parts));
  for (PetscInt k = 0; k < (*parts)->count; first += blocks[k++]->pc->pmat->rmap->n)
    PetscCall(SetPart(blocks[k], NULL, first, &(*parts)->part[k]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode IsOwn(PC pc, PetscInt split, PetscBool *own)
{
  PetscInt least, most;
  IS       is;

  PetscFunctionBegin;
  PetscCall(PCFieldSplitGetISByIndex(pc, split, &is));
  PetscCall(ISGetMinMax(is, &least, &most));
  if (least <= most && (least < pc->pmat->rmap->rstart || most >= pc->pmat->rmap->rend)) *own = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindSplits(PC pc, Parts **parts)
{
  SKUA_HOST_SCOPED KSP *splits = NULL;
  const PetscInt       *global;
  PCCompositeType       type;
  PetscInt              count = 0;
  PetscBool             own   = PETSC_TRUE;
  IS                    is;

  PetscFunctionBegin;
  PetscCall(PCFieldSplitGetType(pc, &type));
  if (type == PC_COMPOSITE_ADDITIVE) PetscCall(PCFieldSplitGetSubKSP(pc, &count, &splits));
  for (PetscInt k = 0; k < count; k++) PetscCall(IsOwn(pc, k, &own));
  PetscCall(SkuaOnAllRanks(pc->pmat, &own));
  PetscCall(CreateParts(pc, own ? count : 0, parts));
  for (PetscInt k = 0; k < (*parts)->count; k++) {
    PetscCall(PCFieldSplitGetISByIndex(pc, k, &is));
    PetscCall(ISGetIndices(is, &global));
    PetscCall(SetPart(splits[k], global, pc->pmat->rmap->rstart, &(*parts)->part[k]));
    PetscCall(ISRestoreIndices(is, &global));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaPCForgetParts(PC pc)
{
  return PetscObjectCompose((PetscObject)pc, PARTS, NULL);
}

static PetscErrorCode AddSolution(PC pc, const Part *part, PetscBool transposed, Vec x, Vec y)
{
  const PetscInt n = part->b->map->n;
  PetscScalar   *whole, *own;

  PetscFunctionBegin;
  PetscCall(SkuaVecSetMode(part->b, SKUA_AWAKE));
  PetscCall(SkuaVecSetMode(part->x, SKUA_AWAKE));
  PetscCall(SkuaVecOpen(x, SKUA_READ, &whole));
  PetscCall(SkuaVecOpen(part->b, SKUA_WRITE, &own));
  SkuaCallDevice(pc, skua_gather(n, part->index, whole, own));
  PetscCall(SkuaVecClose(part->b, SKUA_WRITE, &own));
  PetscCall(SkuaVecClose(x, SKUA_READ, &whole));

  PetscCall(transposed ? KSPSolveTranspose(part->ksp, part->b, part->x) : KSPSolve(part->ksp, part->b, part->x));
  PetscCall(KSPCheckSolve(part->ksp, pc, part->x));

  PetscCall(SkuaVecOpen(part->x, SKUA_READ, &own));
  PetscCall(SkuaVecOpen(y, SKUA_READ_WRITE, &whole));
  SkuaCallDevice(pc, skua_move(&(skua_moves){.targets = n, .target = part->index}, true, own, whole));
  PetscCall(SkuaVecClose(y, SKUA_READ_WRITE, &whole));
  PetscCall(SkuaVecClose(part->x, SKUA_READ, &own));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A single block goes through local vectors, which need no help unless it is transposed. A block's solver that wants a guess takes it
   from y, which only PETSc's code does. */
PetscErrorCode SkuaPCApplyParts(PC pc, PetscBool transposed, Vec x, Vec y, PetscBool *done)
{
  const PetscBool has_blocks = (PetscBool)!strcmp(pc->hdr.type_name, PCBJACOBI);
  Parts          *parts      = NULL;
  PetscInt        count      = 0;

  PetscFunctionBegin;
  if (has_blocks) PetscCall(PCBJacobiGetSubKSP(pc, &count, NULL, NULL));
  *done = PETSC_FALSE;
  if (count == 1 && !transposed) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaObjectGetData((PetscObject)pc, PARTS, (void **)&parts));
  if (!parts && strcmp(pc->hdr.type_name, PCASM) != 0) PetscCall(has_blocks ? FindBlocks(pc, &parts) : FindSplits(pc, &parts));
  *done = (PetscBool)(parts && parts->count);
  for (PetscInt k = 0; *done && has_blocks && k < parts->count; k++) *done = parts->part[k].ksp->guess_zero;
  if (!*done) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(VecSet(y, 0));
  for (PetscInt k = 0; k < parts->count; k++) PetscCall(AddSolution(pc, &parts->part[k], transposed, x, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}
