/* Block Jacobi and Schwarz in a solve that groups hand to their drivers. Schwarz gathers its subdomains into one vector for all blocks.
   PCGASM's own code cannot work on the device at all, so it is applied here without a group too. */
#include "pc/joined.h"
#include "halo/twin_scatter.h"
#include "vec/borrow/adoption.h"

#include <petsc/private/kspimpl.h>
#include <petsc/private/pcasmimpl.h>

/* Which entries of the subdomains are exchanged with the whole vector. The last two are PCGASM's. */
typedef enum { ALL, OWNED, INTERIOR, RESTRICTED, INTERPOLATED, REACHES } Reach;

typedef struct {
  struct _PCOps    standard;
  SkuaJoinedBlocks blocks;
  SkuaDirect       direct;
  Vec              b, x; /* of the subdomains */
  SkuaTwinScatter  scatter[REACHES];
  SkuaSlot         set_type; /* PCGASM's own */
} Joined;

static const SkuaWrapper wrapper;

static PetscBool IsASM(PC pc)
{
  return (PetscBool)!strcmp(pc->hdr.type_name, PCASM);
}

static PetscBool IsGASM(PC pc)
{
  return (PetscBool)!strcmp(pc->hdr.type_name, PCGASM);
}

static PetscBool IsSchwarz(PC pc)
{
  return (PetscBool)(IsASM(pc) || IsGASM(pc));
}

PetscErrorCode SkuaPCGetBlocks(PC pc, PetscInt *count, KSP **blocks)
{
  PetscFunctionBegin;
  *count  = 0;
  *blocks = NULL;
  if (IsGASM(pc)) PetscCall(PCGASMGetSubdomains(pc, count, NULL, NULL));
  if (!IsGASM(pc) || *count)
    PetscCall((IsGASM(pc) ? PCGASMGetSubKSP : IsASM(pc) ? PCASMGetSubKSP : PCBJacobiGetSubKSP)(pc, count, NULL, blocks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscBool SkuaPCAddsItsBlocks(PC pc)
{
  return (PetscBool)(!IsASM(pc) || ((PC_ASM *)pc->data)->loctype == PC_COMPOSITE_ADDITIVE);
}

PetscErrorCode SkuaPCGetJoinedFactor(PC pc, SkuaDirect **direct)
{
  Joined *joined;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &joined));
  *direct = &joined->direct;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ClearScatters(Joined *joined)
{
  PetscFunctionBegin;
  for (int reach = 0; reach < REACHES; reach++) PetscCall(SkuaTwinScatterClear(&joined->scatter[reach]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ClearJoined(void *data)
{
  Joined *const joined = data;

  PetscFunctionBegin;
  PetscCall(SkuaJoinedBlocksClear(&joined->blocks));
  SkuaDirectClear(&joined->direct);
  PetscCall(VecDestroy(&joined->b));
  PetscCall(VecDestroy(&joined->x));
  PetscCall(ClearScatters(joined));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaPCJoinBlocks(SkuaGroup group, PC pc, SkuaJoining *joining)
{
  Joined  *joined;
  PetscInt count;
  KSP     *blocks;

  PetscFunctionBegin;
  *joining = SKUA_JOINS_DIFFERENTLY;
  if (!SkuaPCAddsItsBlocks(pc)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &joined));
  PetscCall(SkuaPCGetBlocks(pc, &count, &blocks));
  /* A single block's matrix is part of the program's, so PETSc's own application tells its solver whether to follow that. */
  if (!IsSchwarz(pc) && count == 1) PetscCall(KSPSetReusePreconditioner(blocks[0], pc->reusepreconditioner));
  PetscCall(SkuaBlocksJoin(group, count, blocks, &joined->blocks));
  *joining = joined->blocks.joining;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Appends the entries of one subdomain, which starts at `first` in the vector of all. */
static PetscErrorCode ListSubdomain(PC pc, PetscInt k, PetscInt first, Reach reach, PetscInt *count, PetscInt roots[], PetscInt leaves[])
{
  const PC_ASM *const        schwarz  = pc->data;
  SKUA_HOST_SCOPED PetscInt *interior = NULL;
  const PetscInt            *row;
  PetscInt                   rows, interior_rows = 0, found = 0;

  PetscFunctionBegin;
  if (reach == INTERIOR) {
    PetscCall(ISGetLocalSize(schwarz->is_local[k], &interior_rows));
    PetscCall(ISGetIndices(schwarz->is_local[k], &row));
    PetscCall(PetscMalloc1(interior_rows, &interior));
    PetscCall(PetscArraycpy(interior, row, interior_rows));
    PetscCall(ISRestoreIndices(schwarz->is_local[k], &row));
    PetscCall(PetscSortInt(interior_rows, interior));
  }
  PetscCall(ISGetLocalSize(schwarz->is[k], &rows));
  PetscCall(ISGetIndices(schwarz->is[k], &row));
  for (PetscInt i = 0; i < rows; i++) {
    if (reach == INTERIOR) PetscCall(PetscFindInt(row[i], interior_rows, interior, &found));
    if (found < 0 || (reach != ALL && (row[i] < pc->pmat->rmap->rstart || row[i] >= pc->pmat->rmap->rend))) continue;
    roots[*count]      = row[i];
    leaves[(*count)++] = first + i;
  }
  PetscCall(ISRestoreIndices(schwarz->is[k], &row));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* What PCGASM restricts for its transpose is what it otherwise interpolates. */
static PetscErrorCode List(PC pc, const Joined *joined, Reach reach, PetscInt *count, PetscInt roots[], PetscInt leaves[])
{
  const PC_ASM *const schwarz = pc->data;

  PetscFunctionBegin;
  if (IsGASM(pc))
    PetscCall(SkuaPCGASMListRestriction(pc, reach == RESTRICTED ? joined->standard.apply : joined->standard.applytranspose, count, roots,
                                        leaves));
  else
    for (PetscInt k = 0, first = 0; k < schwarz->n_local_true; first += schwarz->pmat[k++]->rmap->n)
      PetscCall(ListSubdomain(pc, k, first, reach, count, roots, leaves));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Exchange(PC pc, Joined *joined, Reach reach, PetscBool to_whole, Vec from, Vec to)
{
  SkuaTwinScatter *const scatter = &joined->scatter[reach];
  const SkuaGroup        group   = joined->direct.exists ? joined->direct.group : SkuaVecGetGroup(from);

  PetscFunctionBegin;
  if (scatter->group != group || (!group && !scatter->on_driver)) {
    SKUA_HOST_SCOPED PetscInt *roots = NULL, *leaves = NULL;
    PetscInt                   count = 0;

    PetscCall(PetscMalloc1(joined->b->map->n, &roots));
    PetscCall(PetscMalloc1(joined->b->map->n, &leaves));
    PetscCall(List(pc, joined, reach, &count, roots, leaves));
    PetscCall(SkuaTwinScatterCreate(group, pc->pmat->rmap, joined->b->map, count, roots, leaves, scatter));
  }
  PetscCall(VecSet(to, 0));
  PetscCall(SkuaTwinScatterApply(scatter, to_whole, to_whole, from, to));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A direct solve that fails its check is dropped, and is then not `done`. */
static PetscErrorCode SolveBlocks(PC pc, Joined *joined, PetscBool transposed, Vec b, Vec x, PetscBool *done)
{
  SkuaDirectOutcome outcome = SKUA_DIRECT_SOLVES;

  PetscFunctionBegin;
  if (joined->direct.exists) PetscCall(SkuaDirectSolve(&joined->direct, transposed, b, x, &outcome));
  else if (SkuaVecGetGroup(b)) PetscCall(SkuaJoinedBlocksSolve(&joined->blocks, transposed, b, x));
  else PetscCall(SkuaPCGASMSolveBlocks(pc, transposed, b, x));
  *done = (PetscBool)!outcome;
  if (outcome) SkuaDirectClear(&joined->direct);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateSubdomainVectors(PC pc, Joined *joined)
{
  PetscInt count, rows = 0;
  KSP     *blocks;

  PetscFunctionBegin;
  PetscCall(SkuaPCGetBlocks(pc, &count, &blocks));
  for (PetscInt k = 0; k < count; k++) rows += blocks[k]->pc->pmat->rmap->n;
  PetscCall(VecCreateMPI(PetscObjectComm((PetscObject)pc), rows, PETSC_DETERMINE, &joined->b));
  PetscCall(VecDuplicate(joined->b, &joined->x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ApplySchwarz(PC pc, Joined *joined, PetscBool transposed, Vec x, Vec y, PetscBool *done)
{
  Reach restricts = RESTRICTED, interpolates = INTERPOLATED;

  PetscFunctionBegin;
  if (IsASM(pc)) {
    const PC_ASM *const schwarz = pc->data;

    restricts    = schwarz->type & PC_ASM_RESTRICT ? ALL : OWNED;
    interpolates = schwarz->type & PC_ASM_INTERPOLATE ? ALL : schwarz->lprolongation ? INTERIOR : OWNED;
  }
  if (!joined->b) PetscCall(CreateSubdomainVectors(pc, joined));
  PetscCall(SkuaVecAdopt(joined->b));
  PetscCall(SkuaVecAdopt(joined->x));
  PetscCall(Exchange(pc, joined, transposed ? interpolates : restricts, PETSC_FALSE, x, joined->b));
  PetscCall(SolveBlocks(pc, joined, transposed, joined->b, joined->x, done));
  if (*done) PetscCall(Exchange(pc, joined, transposed ? restricts : interpolates, PETSC_TRUE, joined->x, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc's versions differ in the transpose with interior sets. SOR's transpose is an error unless the sweep is symmetric. Both are left to
   PETSc, on the host. */
static PetscErrorCode IsJoined(PC pc, const Joined *joined, PetscBool transposed, Vec x, PetscBool *is_joined)
{
  const SkuaGroup group = SkuaVecGetGroup(x);
  int             own   = 0;

  PetscFunctionBegin;
  *is_joined = (PetscBool)(group && group == joined->blocks.group && joined->blocks.joining == SKUA_JOINS && !joined->blocks.outdated &&
                           SkuaVecIsAttached(x));
  if (joined->direct.exists || (IsGASM(pc) && SkuaVecGetRegime().awake && !SkuaVecGetRegime().group)) *is_joined = PETSC_TRUE;
  if (!*is_joined || !transposed) PetscFunctionReturn(PETSC_SUCCESS);
  own = (group && !joined->direct.exists && joined->blocks.kind == SKUA_BLOCKS_SOR) || (IsASM(pc) && ((PC_ASM *)pc->data)->lprolongation);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_INT, MPI_LOR, PetscObjectComm((PetscObject)pc)));
  *is_joined = (PetscBool)!own;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Apply(PC pc, PetscBool transposed, Vec x, Vec y)
{
  PetscBool is_joined = PETSC_FALSE, done = PETSC_FALSE;
  Joined   *joined;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &joined));
  PetscCall(IsJoined(pc, joined, transposed, x, &is_joined));
  if (is_joined)
    PetscCall(IsSchwarz(pc) ? ApplySchwarz(pc, joined, transposed, x, y, &done) : SolveBlocks(pc, joined, transposed, x, y, &done));
  if (!done) PetscCall((transposed ? joined->standard.applytranspose : joined->standard.apply)(pc, x, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCApply_Joined(PC pc, Vec x, Vec y)
{
  return Apply(pc, PETSC_FALSE, x, y);
}

static PetscErrorCode PCApplyTranspose_Joined(PC pc, Vec x, Vec y)
{
  return Apply(pc, PETSC_TRUE, x, y);
}

/* After a set-up, PETSc's own code applies it until the blocks have been joined again. */
static PetscErrorCode PCSetUp_Joined(PC pc)
{
  Joined *joined;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &joined));
  if (!pc->setupcalled) PetscCall(ClearJoined(joined));
  joined->blocks.outdated = PETSC_TRUE;
  PetscCall(joined->standard.setup(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCGASMSetType_Joined(PC pc, PCGASMType type)
{
  Joined *joined;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &joined));
  PetscCall(ClearScatters(joined));
  PetscCall(((PetscErrorCode(*)(PC, PCGASMType))joined->set_type)(pc, type));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Start(void *pc, void *data)
{
  Joined *const joined = data;

  PetscFunctionBegin;
  PetscCall(PetscObjectQueryFunction(pc, "PCGASMSetType_C", &joined->set_type));
  if (joined->set_type) PetscCall(PetscObjectComposeFunction(pc, "PCGASMSetType_C", PCGASMSetType_Joined));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const struct _PCOps operations = {.setup = PCSetUp_Joined, .apply = PCApply_Joined, .applytranspose = PCApplyTranspose_Joined};
static const SkuaWrapper   wrapper    = {SKUA_WRAPPER(operations, Joined), .start = Start, .clear = ClearJoined};

PetscErrorCode SkuaWrapJoined(void)
{
  PetscFunctionBegin;
  PetscCall(SkuaWrapType(&PCList, PCBJACOBI, &wrapper));
  PetscCall(SkuaWrapType(&PCList, PCASM, &wrapper));
  PetscCall(SkuaWrapType(&PCList, PCGASM, &wrapper));
  PetscFunctionReturn(PETSC_SUCCESS);
}
