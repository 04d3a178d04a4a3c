/* The program's solvers are set up on the host as ever, which gives their views and their failures. The driver then does the same for all
   blocks at once. Some settings cannot be read, and a shift would act on all blocks, so the result is tried against the host's. */
#include "pc/joined.h"
#include "vec/borrow/adoption.h"

#include <petsc/private/kspimpl.h>

/* Of the largest entry of a rank's result. A factor that loses more to rounding stays on the host. */
static const PetscReal tolerance = PetscDefined(USE_REAL_SINGLE) ? 1e-4 : 1e-9;

/* What a block's solver was like when it was joined. */
struct SkuaBlockStamp {
  PetscObjectId    pc, factor, matrix;
  PetscObjectState seen, pattern;
  PetscReal        omega;
  PetscInt         its, local_its;
  MatSORType       sweeps;
};

static PetscBool IsBare(KSP ksp)
{
  const Mat A = ksp->pc->mat;

  return (PetscBool)(ksp->hdr.type_name && (!strcmp(ksp->hdr.type_name, KSPPREONLY) || !strcmp(ksp->hdr.type_name, "none")) &&
                     !ksp->numbermonitors && !ksp->numberreasonviews && !ksp->view && !ksp->presolve && !ksp->postsolve &&
                     !SKUA_KSP_SCALES_DIAGONALLY(ksp) && A && !A->nullsp && !A->transnullsp && A->rmap->size == 1);
}

PetscErrorCode SkuaBlockIsBare(KSP ksp, PetscBool *bare)
{
  PetscBool prints;

  PetscFunctionBegin;
  PetscCall(PetscOptionsHasName(ksp->hdr.options, ksp->hdr.prefix, "-ksp_converged_reason", &prints));
  *bare = (PetscBool)(!prints && IsBare(ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetKind(KSP ksp, SkuaBlocksKind *kind)
{
  const PC          pc   = ksp->pc;
  const char *const type = pc->hdr.type_name ? pc->hdr.type_name : "";
  SkuaIncompleteFit fit;
  PetscBool         is_aij, bare;

  PetscFunctionBegin;
  *kind = SKUA_BLOCKS_OTHER;
  PetscCall(SkuaBlockIsBare(ksp, &bare));
  if (!bare) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscObjectTypeCompare((PetscObject)pc->pmat, MATSEQAIJ, &is_aij));
  if (!strcmp(type, PCNONE) || !strcmp(type, PCJACOBI)) *kind = SKUA_BLOCKS_SCALE;
  else if (is_aij && !strcmp(type, PCSOR)) *kind = SKUA_BLOCKS_SOR;
  else if (!strcmp(type, PCILU) || !strcmp(type, PCICC)) {
    PetscCall(SkuaPCIncompleteGetFit(pc, PETSC_TRUE, &fit));
    if (fit == SKUA_INCOMPLETE_FITS) *kind = !strcmp(type, PCILU) ? SKUA_BLOCKS_ILU : SKUA_BLOCKS_ICC;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaBlocksGetKind(MPI_Comm comm, PetscInt count, const KSP blocks[], SkuaBlocksKind *kind)
{
  int kinds = count ? 0 : 1 << SKUA_BLOCKS_OTHER;

  PetscFunctionBegin;
  *kind = SKUA_BLOCKS_OTHER;
  for (PetscInt k = 0; k < count; k++) {
    PetscCall(GetKind(blocks[k], kind));
    kinds |= 1 << *kind;
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &kinds, 1, MPI_INT, MPI_BOR, comm));
  if (kinds != 1 << *kind) *kind = SKUA_BLOCKS_OTHER;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaJoinedBlocksClear(SkuaJoinedBlocks *joined)
{
  PetscFunctionBegin;
  PetscCall(PetscFree(joined->stamp));
  PetscCall(VecDestroy(&joined->scale));
  PetscCall(MatDestroy(&joined->factor));
  PetscCall(SkuaBlocksTwinClear(&joined->twin));
  *joined = (SkuaJoinedBlocks){.group = NULL};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscBool IsFactor(SkuaBlocksKind kind)
{
  return (PetscBool)(kind == SKUA_BLOCKS_ILU || kind == SKUA_BLOCKS_ICC);
}

static PetscErrorCode TakeStamp(PC pc, SkuaBlocksKind kind, struct SkuaBlockStamp *stamp)
{
  Mat F;

  PetscFunctionBegin;
  *stamp = (struct SkuaBlockStamp){.pc = pc->hdr.id, .seen = SKUA_PC_SEEN_STATE(pc)};
  if (IsFactor(kind)) {
    PetscCall(PCFactorGetMatrix(pc, &F));
    stamp->factor  = F->hdr.id;
    stamp->matrix  = pc->pmat->hdr.id;
    stamp->pattern = SKUA_PC_SEEN_NONZERO_STATE(pc);
  } else if (kind == SKUA_BLOCKS_SOR) {
    PetscCall(PCSORGetOmega(pc, &stamp->omega));
    PetscCall(PCSORGetIterations(pc, &stamp->its, &stamp->local_its));
    PetscCall(PCSORGetSymmetric(pc, &stamp->sweeps));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef enum { UNCHANGED, NEW_VALUES, NEW_SOLVERS, FAILED } Change;

/* Sets the blocks up, and finds the greatest change on any rank. */
static PetscErrorCode Review(SkuaGroup group, SkuaBlocksKind kind, PetscInt count, const KSP blocks[], SkuaJoinedBlocks *joined,
                             int *change)
{
  PetscFunctionBegin;
  *change = joined->group == group && joined->kind == kind && joined->count == count ? UNCHANGED : NEW_SOLVERS;
  if (*change) {
    PetscCall(PetscFree(joined->stamp));
    PetscCall(PetscCalloc1(count, &joined->stamp));
  }
  joined->group = group;
  joined->kind  = kind;
  joined->count = count;
  joined->rows  = 0;
  for (PetscInt k = 0; k < count; k++) {
    struct SkuaBlockStamp now, *const then = &joined->stamp[k];

    PetscCall(KSPSetUp(blocks[k]));
    PetscCall(PCSetUp(blocks[k]->pc));
    PetscCall(TakeStamp(blocks[k]->pc, kind, &now));
    if (now.seen != then->seen || now.omega != then->omega || now.its != then->its || now.local_its != then->local_its ||
        now.sweeps != then->sweeps)
      *change = PetscMax(*change, NEW_VALUES);
    if (now.pc != then->pc || now.factor != then->factor || now.matrix != then->matrix || now.pattern != then->pattern)
      *change = PetscMax(*change, NEW_SOLVERS);
    if (blocks[k]->pc->failedreason) *change = FAILED;
    *then = now;
    joined->rows += blocks[k]->pc->pmat->rmap->n;
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, change, 1, MPI_INT, MPI_MAX, group->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveOnHost(PetscInt count, const KSP blocks[], Vec b, Vec x)
{
  const PetscScalar *from;
  PetscScalar       *to;
  Vec                own_b, own_x;

  PetscFunctionBegin;
  PetscCall(VecGetArrayRead(b, &from));
  PetscCall(VecGetArrayWrite(x, &to));
  for (PetscInt k = 0, first = 0; k < count; first += blocks[k++]->pc->pmat->rmap->n) {
    const PetscInt rows = blocks[k]->pc->pmat->rmap->n;

    if (!rows) continue;
    PetscCall(VecCreateSeqWithArray(PETSC_COMM_SELF, 1, rows, from + first, &own_b));
    PetscCall(VecCreateSeqWithArray(PETSC_COMM_SELF, 1, rows, to + first, &own_x));
    PetscCall(PCApply(blocks[k]->pc, own_b, own_x));
    PetscCall(VecDestroy(&own_b));
    PetscCall(VecDestroy(&own_x));
  }
  PetscCall(VecRestoreArrayWrite(x, &to));
  PetscCall(VecRestoreArrayRead(b, &from));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindScale(const KSP blocks[], SkuaJoinedBlocks *joined)
{
  SKUA_VEC(ones);

  PetscFunctionBegin;
  PetscCall(VecDestroy(&joined->scale));
  PetscCall(VecCreateMPI(joined->group->comm, joined->rows, PETSC_DETERMINE, &ones));
  PetscCall(VecDuplicate(ones, &joined->scale));
  PetscCall(VecSet(ones, 1));
  PetscCall(SolveOnHost(joined->count, blocks, ones, joined->scale));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TryAgainstHost(const KSP blocks[], SkuaJoinedBlocks *joined)
{
  const PetscScalar *expected, *found;
  PetscScalar       *entry;
  PetscReal          largest = 0;
  int                same    = 1;
  SKUA_VEC(b);
  SKUA_VEC(on_host);
  SKUA_VEC(on_device);

  PetscFunctionBegin;
  PetscCall(VecCreateMPI(joined->group->comm, joined->rows, PETSC_DETERMINE, &b));
  PetscCall(VecDuplicate(b, &on_host));
  PetscCall(VecDuplicate(b, &on_device));
  PetscCall(VecGetArrayWrite(b, &entry));
  for (PetscInt i = 0; i < joined->rows; i++) entry[i] = SkuaNoise(b->map->rstart + i);
  PetscCall(VecRestoreArrayWrite(b, &entry));
  PetscCall(SolveOnHost(joined->count, blocks, b, on_host));
  PetscCall(SkuaJoinedBlocksSolve(joined, PETSC_FALSE, b, on_device));
  PetscCall(VecGetArrayRead(on_host, &expected));
  PetscCall(VecGetArrayRead(on_device, &found));
  for (PetscInt i = 0; i < joined->rows; i++) largest = PetscMax(largest, PetscAbsScalar(expected[i]));
  for (PetscInt i = 0; i < joined->rows; i++) same &= PetscAbsScalar(found[i] - expected[i]) <= tolerance * largest;
  PetscCall(VecRestoreArrayRead(on_device, &found));
  PetscCall(VecRestoreArrayRead(on_host, &expected));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &same, 1, MPI_INT, MPI_LAND, joined->group->comm));
  if (!same) joined->joining = SKUA_JOINS_DIFFERENTLY;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FollowMatrices(const KSP blocks[], PetscBool changed, SkuaJoinedBlocks *joined)
{
  SKUA_HOST_SCOPED SkuaTwinBlock *matrices = NULL;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(joined->count, &matrices));
  for (PetscInt k = 0; k < joined->count; k++) matrices[k] = (SkuaTwinBlock){.matrix = blocks[k]->pc->pmat};
  PetscCall(SkuaBlocksTwinFollow(joined->group, joined->count, matrices, changed, &joined->twin));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Join(SkuaGroup group, PetscInt count, const KSP blocks[], SkuaJoinedBlocks *joined)
{
  SkuaBlocksKind kind;
  int            change = FAILED;

  PetscFunctionBegin;
  PetscCall(SkuaBlocksGetKind(group->comm, count, blocks, &kind));
  if (kind != SKUA_BLOCKS_OTHER) PetscCall(Review(group, kind, count, blocks, joined, &change));
  if (change == FAILED) {
    PetscCall(SkuaJoinedBlocksClear(joined));
    joined->joining = SKUA_JOINS_DIFFERENTLY;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  /* SOR reads its matrix in each application, and so sees a change that PETSc was not told of. */
  if (kind == SKUA_BLOCKS_SOR) PetscCall(FollowMatrices(blocks, (PetscBool)(change != UNCHANGED), joined));
  if (!change || (change == NEW_VALUES && IsFactor(kind) && joined->joining == SKUA_JOINS_NARROWLY)) PetscFunctionReturn(PETSC_SUCCESS);
  joined->joining = SKUA_JOINS;
  if (kind == SKUA_BLOCKS_SCALE) PetscCall(FindScale(blocks, joined));
  else if (kind == SKUA_BLOCKS_SOR) PetscCall(SkuaBlocksTwinJudgeRelaxation(&joined->twin, joined->stamp->omega, &joined->joining));
  else PetscCall(SkuaBlocksJoinFactors(blocks, (PetscBool)(change == NEW_SOLVERS), joined));
  if (kind != SKUA_BLOCKS_SCALE && joined->joining == SKUA_JOINS) PetscCall(TryAgainstHost(blocks, joined));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaBlocksJoin(SkuaGroup group, PetscInt count, const KSP blocks[], SkuaJoinedBlocks *joined)
{
  PetscFunctionBegin;
  const PetscErrorCode error = Join(group, count, blocks, joined);
  if (error) PetscCall(SkuaJoinedBlocksClear(joined));
  joined->outdated = PETSC_FALSE;
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The twins of b and x are parallel where there are several drivers. MatSolve() would refuse those, and the operations do not. */
static PetscErrorCode SolveOnDriver(const SkuaJoinedBlocks *joined, PetscBool transposed, Vec b, Vec x)
{
  const struct SkuaBlockStamp *const sor = joined->stamp;

  PetscFunctionBegin;
  if (!b->map->n) PetscFunctionReturn(PETSC_SUCCESS);
  if (joined->kind == SKUA_BLOCKS_SOR)
    PetscUseTypeMethod(joined->twin.matrix, sor, b, sor->omega, (MatSORType)(sor->sweeps | SOR_ZERO_INITIAL_GUESS), 0, sor->its,
                       sor->local_its, x);
  else if (transposed && joined->kind == SKUA_BLOCKS_ILU) PetscUseTypeMethod(joined->factor, solvetranspose, b, x);
  else PetscUseTypeMethod(joined->factor, solve, b, x);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaJoinedBlocksSolve(const SkuaJoinedBlocks *joined, PetscBool transposed, Vec b, Vec x)
{
  Vec bt, xt;

  PetscFunctionBegin;
  if (joined->kind == SKUA_BLOCKS_SCALE) {
    PetscCall(SkuaVecAdopt(joined->scale));
    PetscCall(VecPointwiseMult(x, b, joined->scale));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(SkuaVecOpenTwin(joined->group, b, SKUA_READ, &bt));
  PetscCall(SkuaVecOpenTwin(joined->group, x, SKUA_WRITE, &xt));
  SkuaDrive(joined->group, SolveOnDriver(joined, transposed, bt, xt));
  PetscCall(SkuaVecCloseTwin(joined->group, x, SKUA_WRITE, &xt));
  PetscCall(SkuaVecCloseTwin(joined->group, b, SKUA_READ, &bt));
  PetscFunctionReturn(PETSC_SUCCESS);
}
