/* Preconditioners that add up independent solves on parts of a rank's unknowns. PETSc's own code for them works on host arrays:
   block Jacobi's with several blocks a rank, and the additive field split's. */
#include "interop/vector/gather.h"
#include "pc/joined.h"
#include "vec/borrow/adoption.h"

#include <petsc/private/kspimpl.h>

typedef struct {
  KSP       ksp;   /* the preconditioner's */
  PetscInt *index; /* on the device: the part's places in the whole */
  Vec       b, x;
} Part;

typedef struct {
  struct _PCOps standard;
  SkuaGroup     group; /* that the parts were found for */
  PetscBool     found; /* the parts are looked for at the first application on the device */
  PetscInt      count; /* 0 if a part has unknowns of other ranks */
  Part         *part;
} Parts;

static const SkuaWrapper wrapper;

static PetscErrorCode ClearParts(void *data)
{
  Parts *parts = data;

  PetscFunctionBegin;
  for (; parts->count; parts->count--) {
    Part *part = &parts->part[parts->count - 1];

    PetscCall(SkuaFree(part->index));
    PetscCall(VecDestroy(&part->b));
    PetscCall(VecDestroy(&part->x));
  }
  PetscCall(PetscFree(parts->part));
  parts->found = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateParts(PetscInt count, Parts *parts)
{
  PetscFunctionBegin;
  PetscCall(ClearParts(parts));
  PetscCall(PetscCalloc1(count, &parts->part));
  parts->count = count;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The part's unknowns are `global`, less `first`; or for NULL those from `first` on. */
static PetscErrorCode SetPart(PC pc, SkuaGroup group, KSP ksp, const PetscInt global[], PetscInt first, Part *part)
{
  const PetscInt             offset = SkuaGroupOffset(group, pc->pmat->rmap);
  SKUA_HOST_SCOPED PetscInt *index  = NULL;

  PetscFunctionBegin;
  part->ksp = ksp;
  PetscCall(MatCreateVecs(ksp->pc->pmat, &part->x, &part->b));
  PetscCall(PetscMalloc1(part->b->map->n, &index));
  for (PetscInt i = 0; i < part->b->map->n; i++) index[i] = offset + (global ? global[i] - first : first + i);
  PetscCall(SkuaGroupMallocCopy(group, index, (size_t)part->b->map->n * sizeof(*index), &part->index));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindBlocks(PC pc, Parts *parts)
{
  PetscInt count, first = 0;
  KSP     *blocks;

  PetscFunctionBegin;
  PetscCall(SkuaPCGetBlocks(pc, &count, &blocks));
  PetscCall(CreateParts(count, parts));
  for (PetscInt k = 0; k < parts->count; first += blocks[k++]->pc->pmat->rmap->n)
    PetscCall(SetPart(pc, NULL, blocks[k], NULL, first, &parts->part[k]));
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

static PetscErrorCode FindSplits(PC pc, Parts *parts)
{
  SKUA_HOST_SCOPED KSP *splits = NULL;
  const PetscInt       *global;
  PetscInt              count = 0;
  PetscBool             own   = PETSC_TRUE;
  IS                    is;

  PetscFunctionBegin;
  PetscCall(PCFieldSplitGetSubKSP(pc, &count, &splits));
  for (PetscInt k = 0; k < count; k++) PetscCall(IsOwn(pc, k, &own));
  PetscCall(SkuaOnAllRanks(pc->pmat, &own));
  PetscCall(CreateParts(own ? count : 0, parts));
  for (PetscInt k = 0; k < parts->count; k++) {
    PetscCall(PCFieldSplitGetISByIndex(pc, k, &is));
    PetscCall(ISGetIndices(is, &global));
    PetscCall(SetPart(pc, parts->group, splits[k], global, pc->pmat->rmap->rstart, &parts->part[k]));
    PetscCall(ISRestoreIndices(is, &global));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddSolution(PC pc, const Part *part, PetscBool transposed, Vec x, Vec y)
{
  const SkuaGroup group = SkuaVecGetGroup(x);
  const PetscInt  n     = SkuaGroupLength(group, part->b->map);
  PetscScalar    *whole, *own;

  PetscFunctionBegin;
  PetscCall(SkuaVecAdopt(part->b));
  PetscCall(SkuaVecAdopt(part->x));
  PetscCall(SkuaVecOpenIn(group, x, SKUA_READ, &whole));
  PetscCall(SkuaVecOpenIn(group, part->b, SKUA_WRITE, &own));
  SkuaDriveDevice(group, pc, skua_gather(n, part->index, whole, own));
  PetscCall(SkuaVecCloseIn(group, part->b, SKUA_WRITE, &own));
  PetscCall(SkuaVecCloseIn(group, x, SKUA_READ, &whole));

  PetscCall(transposed ? KSPSolveTranspose(part->ksp, part->b, part->x) : KSPSolve(part->ksp, part->b, part->x));
  PetscCall(KSPCheckSolve(part->ksp, pc, part->x));

  PetscCall(SkuaVecOpenIn(group, part->x, SKUA_READ, &own));
  PetscCall(SkuaVecOpenIn(group, y, SKUA_READ_WRITE, &whole));
  SkuaDriveDevice(group, pc, skua_move(&(skua_moves){.targets = n, .target = part->index}, true, own, whole));
  PetscCall(SkuaVecCloseIn(group, y, SKUA_READ_WRITE, &whole));
  PetscCall(SkuaVecCloseIn(group, part->x, SKUA_READ, &own));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddSolutions(PC pc, const Parts *parts, PetscBool transposed, Vec x, Vec y)
{
  PetscFunctionBegin;
  PetscCall(VecSet(y, 0));
  for (PetscInt k = 0; k < parts->count; k++) PetscCall(AddSolution(pc, &parts->part[k], transposed, x, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Whether the preconditioner is, at present, one that is applied here. A single block goes through local vectors, which need no help unless
   it is transposed. A part's solver that wants a guess finds it only in PETSc's own code. A group's blocks are joined.c's. */
static PetscErrorCode FindParts(PC pc, SkuaGroup group, PetscBool transposed, Parts *parts, PetscBool *additive)
{
  PCCompositeType type  = PC_COMPOSITE_ADDITIVE;
  PetscInt        count = 0;
  PetscBool       has_blocks;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)pc, PCBJACOBI, &has_blocks));
  PetscCall(has_blocks ? PCBJacobiGetSubKSP(pc, &count, NULL, NULL) : PCFieldSplitGetType(pc, &type));
  *additive = (PetscBool)(type == PC_COMPOSITE_ADDITIVE && (count != 1 || transposed) && !(has_blocks && group));
  if (!*additive) PetscFunctionReturn(PETSC_SUCCESS);
  if (parts->group != group) PetscCall(ClearParts(parts));
  parts->group = group;
  if (!parts->found) PetscCall(has_blocks ? FindBlocks(pc, parts) : FindSplits(pc, parts));
  parts->found = PETSC_TRUE;
  *additive    = (PetscBool)(parts->count > 0);
  for (PetscInt k = 0; k < parts->count; k++)
    if (!parts->part[k].ksp->guess_zero) *additive = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Apply(PC pc, PetscBool transposed, Vec x, Vec y)
{
  PetscBool additive = PETSC_FALSE;
  Parts    *parts;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &parts));
  if (SkuaVecGetRegime().awake && SkuaVecIsAttached(x) && SkuaVecIsAttached(y) && strcmp(pc->hdr.type_name, PCGASM) != 0)
    PetscCall(FindParts(pc, SkuaVecGetGroup(x), transposed, parts, &additive));
  if (!additive) PetscCall((transposed ? parts->standard.applytranspose : parts->standard.apply)(pc, x, y));
  else PetscCall(AddSolutions(pc, parts, transposed, x, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaPCGASMSolveBlocks(PC pc, PetscBool transposed, Vec b, Vec x)
{
  Parts *parts;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &parts));
  if (!parts->found) PetscCall(FindBlocks(pc, parts));
  parts->found = PETSC_TRUE;
  PetscCall(AddSolutions(pc, parts, transposed, b, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCApply_Additive(PC pc, Vec x, Vec y)
{
  return Apply(pc, PETSC_FALSE, x, y);
}

static PetscErrorCode PCApplyTranspose_Additive(PC pc, Vec x, Vec y)
{
  return Apply(pc, PETSC_TRUE, x, y);
}

/* Block Jacobi chooses its other operations here. */
static PetscErrorCode PCSetUp_Additive(PC pc)
{
  Parts *parts;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &parts));
  if (!pc->setupcalled || pc->flag != SAME_NONZERO_PATTERN) PetscCall(ClearParts(parts));
  PetscCall(parts->standard.setup(pc));
  PetscCall(SkuaRewrap(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const struct _PCOps operations = {.setup = PCSetUp_Additive, .apply = PCApply_Additive, .applytranspose = PCApplyTranspose_Additive};
static const SkuaWrapper   wrapper    = {SKUA_WRAPPER(operations, Parts), .clear = ClearParts};

PetscErrorCode SkuaWrapAdditive(void)
{
  PetscFunctionBegin;
  PetscCall(SkuaWrapType(&PCList, PCBJACOBI, &wrapper));
  PetscCall(SkuaWrapType(&PCList, PCGASM, &wrapper)); /* for its set-up */
  PetscCall(SkuaWrapType(&PCList, PCFIELDSPLIT, &wrapper));
  PetscFunctionReturn(PETSC_SUCCESS);
}
