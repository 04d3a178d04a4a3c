/* Block Jacobi and Schwarz with direct solves, on ranks that share a device. Each block alone would start CUDA on its own rank. So the
   driver factors all of its group's as one matrix, and the blocks put their own set-ups off until someone applies one of them. */
#include "pc/joined.h"
#include "switch/direct.h"

typedef struct {
  struct _PCOps standard;
  PetscBool     is_due, new_pattern; /* whether a set-up has changed the blocks' matrices since they were looked at */
  PetscBool     handed_back;         /* until the pattern changes */
} Blocks;

static const SkuaWrapper wrapper;

/* Tells whether all ranks' blocks are plain direct solves, whether any is Cholesky, and what this rank's would take on the host. */
static PetscErrorCode Survey(PC pc, PetscBool *plain, PetscBool *symmetric, PetscReal *seconds)
{
  int      any[2] = {0, 0}; /* is not plain; is Cholesky */
  PetscInt count;
  KSP     *blocks;

  PetscFunctionBegin;
  PetscCall(SkuaPCGetBlocks(pc, &count, &blocks));
  for (PetscInt k = 0; k < count && !any[0]; k++) {
    PetscBool fits = PETSC_FALSE;

    if (SkuaIsOneOf(blocks[k]->pc, " lu cholesky ") && !blocks[k]->pc->reusepreconditioner) PetscCall(SkuaBlockIsBare(blocks[k], &fits));
    if (fits) PetscCall(SkuaJudgeDirectBlock(blocks[k]->pc, &fits, seconds));
    any[0] |= !fits;
    any[1] |= (int)SkuaIsOneOf(blocks[k]->pc, " cholesky ");
  }
  any[0] |= !SkuaPCAddsItsBlocks(pc);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, any, 2, MPI_INT, MPI_LOR, PetscObjectComm((PetscObject)pc)));
  *plain     = (PetscBool)!any[0];
  *symmetric = (PetscBool)any[1];
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Gives the group that should factor the blocks, or NULL. */
static PetscErrorCode Judge(PC pc, PetscBool *symmetric, SkuaGroup *group)
{
  const PetscInt   rows  = pc->pmat->rmap->N;
  SkuaObstacleKind kind  = SKUA_NO_OBSTACLE;
  PetscBool        plain = PETSC_FALSE, pending, found = PETSC_FALSE;
  PetscReal        seconds = 0;

  PetscFunctionBegin;
  *group = NULL;
  if (!skua_settings.switched_on || !*skua_settings.cudss || !SkuaDevicesMayBeShared() || pc->pmat->rmap->size == 1 ||
      SkuaJudgeRows(rows, (SkuaSharing){1, 1, 1}))
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaStartIsPending(pc, &pending));
  PetscCall(Survey(pc, &plain, symmetric, pending ? &seconds : NULL));
  if (plain && pending) PetscCall(SkuaJudgeStart(pc, seconds, (SkuaSharing){1, 1, 1}, &kind));
  if (kind) skua_switch.seconds_on_host += seconds;
  if (plain && !kind) PetscCall(SkuaGroupFindShared(PetscObjectComm((PetscObject)pc), group));
  if (*group && !SkuaJudgeRows(rows, (SkuaSharing){(*group)->count, (*group)->most_members, (*group)->most_drivers}))
    PetscCall(SkuaDirectHasLibrary(*group, &found));
  if (found) PetscCall(SkuaJudgeDevice((PetscObject)pc, *group, 0, &kind));
  if (!found || kind) *group = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Factor(PC pc, Blocks *state, SkuaDirect *direct)
{
  SKUA_HOST_SCOPED Mat *matrices = NULL;
  SkuaGroup             group    = NULL;
  SkuaDirectOutcome     outcome;
  PetscBool             symmetric = PETSC_FALSE;
  PetscInt              count;
  KSP                  *blocks;

  PetscFunctionBegin;
  if (!state->handed_back) PetscCall(Judge(pc, &symmetric, &group));
  if (!group) {
    SkuaDirectClear(direct);
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(SkuaPCGetBlocks(pc, &count, &blocks));
  PetscCall(PetscMalloc1(count, &matrices));
  for (PetscInt k = 0; k < count; k++) matrices[k] = blocks[k]->pc->pmat;
  PetscCall(SkuaDirectFactorBlocks(group, count, matrices, symmetric, state->new_pattern, direct, &outcome));
  state->handed_back = (PetscBool)(outcome > SKUA_DIRECT_NOT_FINITE);
  PetscCall(SkuaJournalRemark(pc, outcome ? "the device handed its blocks back" : "its drivers factored its blocks"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Tells whether every block on this rank was still leaving its work to the driver, and sets whether they do from now on. */
static PetscErrorCode Defer(PC pc, PetscBool defer, PetscBool *were_deferred)
{
  SkuaDirectPC *d;
  PetscBool     bare = PETSC_FALSE;
  PetscInt      count;
  KSP          *blocks;

  PetscFunctionBegin;
  *were_deferred = PETSC_TRUE;
  PetscCall(SkuaPCGetBlocks(pc, &count, &blocks));
  for (PetscInt k = 0; k < count; k++) {
    PetscCall(SkuaPCGetDirect(blocks[k]->pc, &d));
    if (d) PetscCall(SkuaBlockIsBare(blocks[k], &bare));
    if (!d || !d->is_deferred || d->shows_parts || !bare) *were_deferred = PETSC_FALSE;
    if (d) d->is_deferred = defer;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* With `suspect`, the program may have changed the blocks' solvers. */
static PetscErrorCode Serve(PC pc, Blocks *state, PetscBool suspect)
{
  SkuaDirect *direct;
  PetscBool   unchanged;

  PetscFunctionBegin;
  PetscCall(SkuaPCGetJoinedFactor(pc, &direct));
  if (state->is_due) {
    PetscCall(Factor(pc, state, direct));
    state->is_due = state->new_pattern = PETSC_FALSE;
    PetscCall(Defer(pc, direct->exists, &unchanged));
  } else if (suspect && direct->exists) {
    PetscCall(Defer(pc, PETSC_TRUE, &unchanged));
    PetscCall(SkuaOnAllRanks(pc->pmat, &unchanged));
    if (unchanged) PetscFunctionReturn(PETSC_SUCCESS);
    SkuaDirectClear(direct);
    PetscCall(Defer(pc, PETSC_FALSE, &unchanged));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaPCServeBlocks(PC pc)
{
  Blocks *state = NULL;

  PetscFunctionBegin;
  if (pc->setupcalled && SkuaIsOneOf(pc, " bjacobi asm gasm ")) PetscCall(SkuaGetWrapperData(pc, &wrapper, &state));
  if (state) PetscCall(Serve(pc, state, PETSC_FALSE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The blocks wait for their own set-up, since the program may first want to change their solvers. */
static PetscErrorCode PCSetUp_Blocks(PC pc)
{
  Blocks *state;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &state));
  if (pc->flag != SAME_NONZERO_PATTERN) {
    state->new_pattern = PETSC_TRUE;
    state->handed_back = PETSC_FALSE;
  }
  PetscCall(state->standard.setup(pc));
  state->is_due = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCSetUpOnBlocks_Blocks(PC pc)
{
  Blocks *state;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &state));
  if (pc->setupcalled) PetscCall(Serve(pc, state, PETSC_TRUE));
  PetscCall(state->standard.setuponblocks(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Apply(PC pc, PetscBool transposed, Vec x, Vec y)
{
  Blocks *state;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &state));
  if (state->is_due) PetscCall(Serve(pc, state, PETSC_FALSE));
  PetscCall((transposed ? state->standard.applytranspose : state->standard.apply)(pc, x, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCApply_Blocks(PC pc, Vec x, Vec y)
{
  return Apply(pc, PETSC_FALSE, x, y);
}

static PetscErrorCode PCApplyTranspose_Blocks(PC pc, Vec x, Vec y)
{
  return Apply(pc, PETSC_TRUE, x, y);
}

static const struct _PCOps operations = {
    .setup = PCSetUp_Blocks, .setuponblocks = PCSetUpOnBlocks_Blocks, .apply = PCApply_Blocks, .applytranspose = PCApplyTranspose_Blocks};
static const SkuaWrapper wrapper = {SKUA_WRAPPER(operations, Blocks)};

PetscErrorCode SkuaWrapDirectBlocks(void)
{
  PetscFunctionBegin;
  PetscCall(SkuaWrapType(&PCList, PCBJACOBI, &wrapper));
  PetscCall(SkuaWrapType(&PCList, PCASM, &wrapper));
  PetscCall(SkuaWrapType(&PCList, PCGASM, &wrapper));
  PetscFunctionReturn(PETSC_SUCCESS);
}
