/* -skua_substitute: skuamg stands in for a program's gamg, BoomerAMG or ml.

   The preconditioner keeps its type and its data, so the program's calls to that type still act on it. But its own set-up does not run:
   its operations go to an inner PC of type skuamg. When the substitute gives way, the own set-up runs as if for the first time. */
#include "switch/substitute.h"

#include <petsc/private/pcmgimpl.h>

/* skuamg's set-up needs at most this many times the bytes of its matrix in CSR. */
static const size_t set_up_share = 6;

static struct {
  SkuaSubstitution *first;
} standing;

static const SkuaWrapper wrapper;

PetscErrorCode SkuaPCGetSubstitution(PC pc, SkuaSubstitution **s)
{
  return SkuaGetWrapperData(pc, &wrapper, s);
}

/* One that skuamg can stand in for. BoomerAMG is hypre's default. */
static PetscErrorCode IsMultigrid(PC pc, PetscBool *multigrid)
{
  const char *kind = NULL;

  PetscFunctionBegin;
  PetscTryMethod(pc, "PCHYPREGetType_C", (PC, const char **), (pc, &kind));
  *multigrid = (PetscBool)(!SKUA_COMPLEX && (!kind || !strcmp(kind, "boomeramg")));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaPCGetChoice(PC pc, SkuaChoice *choice)
{
  SkuaSubstitution *s         = NULL;
  PetscBool         multigrid = PETSC_FALSE;

  PetscFunctionBegin;
  if (pc && SkuaIsOneOf(pc, " gamg hypre ml ")) PetscCall(SkuaGetWrapperData(pc, &wrapper, &s));
  if (s) PetscCall(IsMultigrid(pc, &multigrid));
  *choice = multigrid ? s->choice : SKUA_NO_CHOICE;
  if (*choice == SKUA_UNDECIDED && !skua_settings.substitute) *choice = SKUA_OWN_CHOICE;
  if (*choice == SKUA_POSTPONED && pc->reusepreconditioner) *choice = SKUA_OWN_CHOICE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The inner preconditioner is driven through its table. PCSetFromOptions() would give it the program's -pc_type. */
static PetscErrorCode EnsureInner(SkuaSubstitution *s)
{
  PetscFunctionBegin;
  if (s->inner) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PCCreate(PetscObjectComm((PetscObject)s->pc), &s->inner));
  PetscCall(PCSetType(s->inner, PCSKUAMG));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* skuamg asks for another set-up by forgetting which matrix it has seen. */
static void PassOnRequest(const SkuaSubstitution *s)
{
  if (s->choice == SKUA_SUBSTITUTED && SKUA_PC_SEEN_STATE(s->inner) == -1) SKUA_PC_SEEN_STATE(s->pc) = -1;
}

static PetscErrorCode PCPostSolve_Substituted(PC pc, KSP ksp, Vec b, Vec x)
{
  SkuaSubstitution *s;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &s));
  PetscTryTypeMethod(s->inner, postsolve, ksp, b, x);
  PassOnRequest(s);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Empties the slots that would reach the own hierarchy, such as applyrichardson and matapply. PETSc then does that work with PCApply(). */
static void HideOwnOperations(SkuaSubstitution *s)
{
  const SkuaSlot *wrapped = wrapper.ops;
  SkuaSlot       *slot = (SkuaSlot *)s->pc->ops, *hidden = (SkuaSlot *)&s->hidden;

  for (size_t i = 0; i < sizeof(s->hidden) / sizeof(SkuaSlot); i++) {
    if (wrapped[i] || !slot[i] || slot[i] == (SkuaSlot)PCPostSolve_Substituted) continue;
    hidden[i] = slot[i];
    slot[i]   = NULL;
  }
  s->pc->ops->postsolve = PCPostSolve_Substituted;
}

/* gamg and ml make their levels in their set-up, and PCMGGetSmoother() and PCMGGetCoarseSolve() do not check that there are any. So they
   get one level, which has the operators and is never used. */
static PetscErrorCode ShowBlankLevel(SkuaSubstitution *s)
{
  const PC pc = s->pc;
  KSP      solver;

  PetscFunctionBegin;
  if (SkuaIsOneOf(pc, " hypre ")) PetscFunctionReturn(PETSC_SUCCESS);
  const PC_MG *const mg = pc->data;
  if (!mg->levels) {
    PetscCall(PCMGSetLevels(pc, 1, NULL));
    s->has_blank_level = PETSC_TRUE;
  }
  if (!s->has_blank_level) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PCMGGetCoarseSolve(pc, &solver));
  PetscCall(KSPSetOperators(solver, pc->mat, pc->pmat));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void Unlist(const SkuaSubstitution *s)
{
  SkuaSubstitution **link = &standing.first;

  while (*link && *link != s) link = &(*link)->next;
  if (*link) *link = s->next;
}

/* Frees the substitute's hierarchy, and leaves the preconditioner as one that has never been set up. */
static PetscErrorCode Withdraw(SkuaSubstitution *s, SkuaChoice choice)
{
  const PC        pc       = s->pc;
  const PetscBool stood_in = (PetscBool)(s->choice == SKUA_SUBSTITUTED);

  PetscFunctionBegin;
  s->choice = choice;
  if (s->inner) PetscCall(PCReset(s->inner));
  if (!stood_in) PetscFunctionReturn(PETSC_SUCCESS);
  Unlist(s);
  pc->ops->postsolve = NULL;
  SkuaOverride(pc->ops, &s->hidden, sizeof(s->hidden));
  s->hidden       = (struct _PCOps){.setup = NULL};
  pc->setupcalled = PETSC_FALSE;
  pc->flag        = DIFFERENT_NONZERO_PATTERN;
  if (s->has_blank_level) PetscCall(KSPReset(((PC_MG *)pc->data)->levels[0]->smoothd));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Decline(SkuaSubstitution *s, const char *why)
{
  PetscFunctionBegin;
  PetscCall(SkuaJournalRemark(s->pc, "not substituted, since %s", why));
  PetscCall(Withdraw(s, SKUA_OWN_CHOICE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FallBack(SkuaSubstitution *s, SkuaChoice choice, const char *why, const char *detail)
{
  PetscFunctionBegin;
  PetscCall(SkuaJournalRemark(s->pc, "fell back from skuamg, since %s%s", why, detail));
  s->fell_back = PETSC_TRUE;
  PetscCall(Withdraw(s, choice));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaPCGiveWay(PC pc, const char *why)
{
  SkuaSubstitution *s;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &s));
  if (s && s->choice == SKUA_POSTPONED) PetscCall(Decline(s, why));
  if (!s || s->choice != SKUA_SUBSTITUTED) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(Decline(s, why));
  PetscCall(PCSetUp(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaPCConfirmSubstitute(PC pc)
{
  SkuaSubstitution *s;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &s));
  HideOwnOperations(s); /* PCMGSetType() may have set one again */
  PetscCall(SkuaJournalRemark(pc, "skuamg was substituted"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaSubstitutesFallBack(PetscInt64 trial, const char *outcome)
{
  PetscFunctionBegin;
  for (SkuaSubstitution *s = standing.first; s;) {
    if (s->applied_in != trial) s = s->next;
    else {
      PetscCall(FallBack(s, SKUA_OWN_CHOICE, "a solve had to be done again after ", outcome));
      s = standing.first;
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaSubstitutionSetCoordinates(SkuaSubstitution *s, PetscInt dimension, PetscInt points, PetscReal *coordinates)
{
  PetscFunctionBegin;
  PetscCall(EnsureInner(s));
  PetscCall(PCSetCoordinates(s->inner, dimension, points, coordinates));
  PassOnRequest(s);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadOptions(SkuaSubstitution *s, SkuaOptionItems options)
{
  PetscFunctionBegin;
  PetscCall(EnsureInner(s));
  PetscUseTypeMethod(s->inner, setfromoptions, options);
  s->options_read = PETSC_TRUE;
  PassOnRequest(s);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For a program that never calls PCSetFromOptions(). */
static PetscErrorCode ReadOptionsLate(SkuaSubstitution *s)
{
  PetscFunctionBegin;
  PetscObjectOptionsBegin((PetscObject)s->pc);
  PetscCall(ReadOptions(s, PetscOptionsObject));
  PetscOptionsEnd();
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TryFor(size_t bytes, PetscBool *room)
{
  SKUA_SCOPED void *memory = NULL;

  PetscFunctionBegin;
  PetscCall(SkuaDeviceStart());
  const skua_status status = skua_malloc(bytes, &memory);
  *room                    = (PetscBool)(status != SKUA_OUT_OF_MEMORY);
  if (*room) SkuaCallDevice(NULL, status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A rank that ran out of memory in the set-up would leave the others waiting for it. So several ranks try for the room beforehand. */
static PetscErrorCode HasRoom(SkuaGroup group, Mat A, PetscBool *room)
{
  size_t bytes = 0;

  PetscFunctionBegin;
  PetscCall(SkuaMatCountBytes(A, &bytes));
  if (group) PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPIU_SIZE_T, MPI_SUM, group->members));
  SkuaDriveAndAgree(group, TryFor(set_up_share * bytes, room));
  PetscCall(SkuaOnAllRanks(A, room));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Declines, postpones, or leaves the choice open for the substitute's set-up. An own hierarchy from before then goes. */
static PetscErrorCode Consider(SkuaSubstitution *s)
{
  const PC      pc = s->pc;
  SkuaPlacement placement;
  PetscBool     congruent, room = PETSC_TRUE;

  PetscFunctionBegin;
  PetscCall(SkuaPlacePCSetUp(pc, PETSC_TRUE, &placement));
  if (placement.obstacle.kind == SKUA_NOT_WORTH_A_START) {
    s->choice = SKUA_POSTPONED;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (placement.group) PetscCall(SkuaJudgeRoom(pc, placement.group, &placement.obstacle.kind));
  if (placement.obstacle.kind) {
    PetscCall(Decline(s, "its solve is on the host"));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(MatHasCongruentLayouts(pc->pmat, &congruent));
  if (!congruent || !pc->pmat->assembled || !(pc->pmat->ops->getrow || SkuaIsOneOf(pc->pmat, " nest "))) {
    PetscCall(Decline(s, "skuamg needs a square, assembled matrix"));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  s->group = placement.group;
  if (pc->pmat->rmap->size > 1) PetscCall(HasRoom(s->group, pc->pmat, &room));
  if (!room) PetscCall(FallBack(s, SKUA_OWN_FOR_ROOM, "the device is full", ""));
  if (s->choice != SKUA_POSTPONED) PetscFunctionReturn(PETSC_SUCCESS);
  s->choice       = SKUA_UNDECIDED;
  pc->setupcalled = PETSC_FALSE;
  pc->flag        = DIFFERENT_NONZERO_PATTERN;
  PetscCall(s->standard.reset(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUpInner(const SkuaSubstitution *s)
{
  const PC  pc = s->pc, inner = s->inner;
  SkuaVisit visit;

  PetscFunctionBegin;
  PetscCall(PCSetOperators(inner, pc->mat, pc->pmat));
  inner->flag               = pc->flag;
  SKUA_PC_SEEN_STATE(inner) = pc->pmat->hdr.state;
  PetscCall(SkuaVisitBegin(&visit, pc, (PetscBool)!s->group, SKUA_NOT_SOLVING));
  PetscErrorCode error = SkuaTakePC(pc);
  if (!error) error = inner->ops->setup(inner);
  PassOnRequest(s);
  PetscCall(SkuaVisitEnd(&visit, error));
  inner->setupcalled = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* One rank can go on after a full device. Any other error is raised again, since its message has been held back. */
static PetscErrorCode SetUpInnerIfRoom(const SkuaSubstitution *s, PetscBool *room)
{
  const char *held;
  char        message[1024];

  PetscFunctionBegin;
  PetscCall(PetscPushErrorHandler(PetscReturnErrorHandler, NULL));
  const PetscErrorCode error = SetUpInner(s);
  PetscCall(PetscPopErrorHandler());
  *room = (PetscBool)(error != PETSC_ERR_MEM);
  if (!error || !*room) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscErrorMessage(error, NULL, (void *)&held));
  PetscCall(PetscStrncpy(message, held, sizeof(message)));
  SETERRQ(PETSC_COMM_SELF, error, "skuamg, which -skua_substitute chose: %s", message);
}

static PetscErrorCode SetUpSubstitute(SkuaSubstitution *s)
{
  const PC  pc   = s->pc;
  PetscBool room = PETSC_TRUE;

  PetscFunctionBegin;
  if (!s->options_read) PetscCall(ReadOptionsLate(s));
  PetscCall(pc->pmat->rmap->size > 1 ? SetUpInner(s) : SetUpInnerIfRoom(s, &room));
  if (!room) PetscCall(FallBack(s, SKUA_OWN_FOR_ROOM, "the device is full", ""));
  else if (s->inner->failedreason)
    PetscCall(FallBack(s, SKUA_OWN_CHOICE, "its set-up ended with ", PCFailedReasons[s->inner->failedreason]));
  if (s->fell_back) PetscFunctionReturn(PETSC_SUCCESS);

  if (s->choice == SKUA_UNDECIDED) {
    const char *kind = PCNONE;

    /* As hypre's own set-up would. The type decides which operations there are. */
    PetscTryMethod(pc, "PCHYPREGetType_C", (PC, const char **), (pc, &kind));
    if (!kind) PetscUseMethod(pc, "PCHYPRESetType_C", (PC, const char *), (pc, "boomeramg"));
    s->choice      = SKUA_SUBSTITUTED;
    s->next        = standing.first;
    standing.first = s;
  }
  PetscCall(ShowBlankLevel(s));
  HideOwnOperations(s);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCSetUp_Substitution(PC pc)
{
  SkuaSubstitution *s;
  SkuaChoice        choice;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &s));
  PetscCall(SkuaPCGetChoice(pc, &choice));
  if (choice == SKUA_OWN_CHOICE && !skua_settings.substitute)
    PetscCall(SkuaJournalRemark(pc, "skuamg would build its levels on the device; try -skua_substitute"));
  if (choice == SKUA_UNDECIDED || choice == SKUA_POSTPONED) PetscCall(Consider(s));
  else if (s->choice == SKUA_UNDECIDED) s->choice = SKUA_OWN_CHOICE;
  if (s->choice == SKUA_UNDECIDED || s->choice == SKUA_SUBSTITUTED) PetscCall(SetUpSubstitute(s));
  if (s->choice == SKUA_SUBSTITUTED) PetscFunctionReturn(PETSC_SUCCESS);
  s->has_blank_level = PETSC_FALSE;
  PetscCall(s->standard.setup(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Apply(PC pc, PetscBool transposed, Vec x, Vec y)
{
  SkuaSubstitution *s;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &s));
  const PetscBool            substituted = (PetscBool)(s->choice == SKUA_SUBSTITUTED);
  const struct _PCOps *const ops         = substituted ? s->inner->ops : &s->standard;
  if (substituted) s->applied_in = SkuaTrialNoteSubstitute();
  PetscCall((transposed ? ops->applytranspose : ops->apply)(substituted ? s->inner : pc, x, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCApply_Substitution(PC pc, Vec x, Vec y)
{
  return Apply(pc, PETSC_FALSE, x, y);
}

static PetscErrorCode PCApplyTranspose_Substitution(PC pc, Vec x, Vec y)
{
  return Apply(pc, PETSC_TRUE, x, y);
}

PetscErrorCode SkuaSubstitutionFollowKind(SkuaSubstitution *s)
{
  PetscBool multigrid = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(SkuaRewrap(s->pc));
  PetscCall(SkuaSubstitutionIntercept(s));
  PetscCall(IsMultigrid(s->pc, &multigrid));
  if (!multigrid && s->choice == SKUA_SUBSTITUTED) PetscCall(Withdraw(s, SKUA_OWN_CHOICE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCSetFromOptions_Substitution(PC pc, SkuaOptionItems options)
{
  SkuaSubstitution *s;
  SkuaChoice        choice;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &s));
  PetscCall(s->standard.setfromoptions(pc, options));
  PetscCall(SkuaSubstitutionFollowKind(s));
  PetscCall(SkuaPCGetChoice(pc, &choice));
  if (choice == SKUA_UNDECIDED || choice == SKUA_SUBSTITUTED) PetscCall(ReadOptions(s, options));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCView_Substitution(PC pc, PetscViewer viewer)
{
  SkuaSubstitution *s;
  PetscBool         is_ascii;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &s));
  if (s->choice != SKUA_SUBSTITUTED) {
    PetscCall(s->standard.view(pc, viewer));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_ascii));
  if (is_ascii) PetscCall(PetscViewerASCIIPrintf(viewer, "  skuamg stands in for it, under -skua_substitute\n"));
  PetscUseTypeMethod(s->inner, view, viewer);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCReset_Substitution(PC pc)
{
  SkuaSubstitution *s;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &s));
  PetscCall(Withdraw(s, s->fell_back ? s->choice : SKUA_UNDECIDED));
  PetscCall(s->standard.reset(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Start(void *pc, void *data)
{
  SkuaSubstitution *const s = data;

  s->pc     = pc;
  s->choice = SKUA_UNDECIDED;
  return SkuaSubstitutionIntercept(s);
}

static PetscErrorCode Clear(void *data)
{
  SkuaSubstitution *const s = data;

  Unlist(s);
  return PCDestroy(&s->inner);
}

static const struct _PCOps operations = {
    .setup          = PCSetUp_Substitution,
    .apply          = PCApply_Substitution,
    .applytranspose = PCApplyTranspose_Substitution,
    .setfromoptions = PCSetFromOptions_Substitution,
    .view           = PCView_Substitution,
    .reset          = PCReset_Substitution,
    .destroy        = SkuaPCUnwrapAndDestroy,
};

static const SkuaWrapper wrapper = {SKUA_WRAPPER(operations, SkuaSubstitution), .start = Start, .clear = Clear};

PetscErrorCode SkuaWrapSubstitutables(void)
{
  const PCType types[] = {PCGAMG, PCHYPRE, PCML};

  PetscFunctionBegin;
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(types); k++) PetscCall(SkuaWrapType(&PCList, types[k], &wrapper));
  PetscFunctionReturn(PETSC_SUCCESS);
}
