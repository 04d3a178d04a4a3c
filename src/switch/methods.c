/* Wraps the set-up and the solve of every KSP type. */
#include "switch/impl.h"

/* A solve on the host inside a stay fetches b and x, and x then goes back. */
static const PetscInt copies_a_host_solve = 3;

typedef struct {
  struct _KSPOps standard;
  PetscObjectId  vectors_in; /* the PC whose workspace has all of the method's vectors, or 0 */

  /* A smoother solves many times in one stay, and is placed once. */
  PetscInt64    placed_in; /* that stay, or 0 */
  SkuaPlacement placement;
  SkuaEntry    *entry;

  Vec guess; /* a copy of the initial one, for a solve that may be done again */
} Method;

static const SkuaWrapper wrapper;

static PetscObjectId CurrentWorkspace(void)
{
  return skua_switch.visit->leader ? skua_switch.visit->leader->pc->hdr.id : 0;
}

/* Work vectors are duplicates of x and b. Before the first solve there are none, and a DM's would not be adopted. So the solver gets a
   temporary x and b to duplicate. */
static PetscErrorCode SetUpInVisit(KSP ksp, Method *method)
{
  const PetscBool lacks_vectors = (PetscBool)(skua_switch.visit->leader && ksp->dm && !ksp->vec_sol && !ksp->vec_rhs);
  Vec            *x, *b;

  PetscFunctionBegin;
  if (lacks_vectors) {
    PetscCall(KSPCreateVecs(ksp, 1, &x, 1, &b));
    ksp->vec_sol = *x;
    ksp->vec_rhs = *b;
  }
  method->vectors_in   = CurrentWorkspace();
  PetscErrorCode error = SkuaTakeKSP(ksp);
  if (!error) error = method->standard.setup(ksp);
  if (lacks_vectors) {
    ksp->vec_sol = ksp->vec_rhs = NULL;
    PetscCall(VecDestroyVecs(1, &x));
    PetscCall(VecDestroyVecs(1, &b));
  }
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode KSPSetUp_Skua(KSP ksp)
{
  SkuaPlacement placement;
  SkuaVisit     visit;
  Method       *method;
  PetscBool     replaced;

  PetscFunctionBegin;
  PetscCall(SkuaKSPOverride(ksp, &replaced));
  if (replaced) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaGetWrapperData(ksp, &wrapper, &method));
  method->placed_in = 0;
  PetscCall(VecDestroy(&method->guess));
  PetscCall(SkuaKSPNoteMethod(ksp));
  PetscCall(SkuaPlaceKSPSetUp(ksp, &placement));
  PetscCall(SkuaVisitPlace(&visit, ksp->pc, placement, SKUA_NOT_SOLVING));
  PetscCall(SkuaVisitEnd(&visit, SetUpInVisit(ksp, method)));
  PetscCall(SkuaRewrap(ksp)); /* some types choose their solve in their set-up */
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Vectors of type skua compute on the device, whatever the switch makes of their solver. */
static PetscBool ComputesOnDevice(KSP ksp, const Method *method)
{
  return (PetscBool)(!method->placement.obstacle.kind || SkuaVecGetMode(ksp->vec_sol) == SKUA_NAMED);
}

/* A set-up in the first application would come too late to see its parts. A substitute that has been postponed is due as soon as the
   solve can go to the device. */
static PetscErrorCode SetUpIfDue(KSP ksp)
{
  SkuaPlacement placement;
  SkuaChoice    choice;

  PetscFunctionBegin;
  PetscCall(SkuaPCGetChoice(ksp->pc, &choice));
  if (!SkuaPCAwaitsSetUp(ksp->pc) && choice != SKUA_POSTPONED) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaPlaceKSPSetUp(ksp, &placement));
  if (placement.obstacle.kind && placement.obstacle.kind != SKUA_PARTS_UNKNOWN) PetscFunctionReturn(PETSC_SUCCESS);
  if (choice == SKUA_POSTPONED) SKUA_PC_SEEN_STATE(ksp->pc) = -1;
  PetscCall(PCSetUp(ksp->pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A set-up substitutes on a guess at where the solve will be. On the host, skuamg would copy vectors in every iteration. */
static PetscErrorCode ReviewSubstitute(KSP ksp, const Method *method)
{
  SkuaChoice choice;

  PetscFunctionBegin;
  PetscCall(SkuaPCGetChoice(ksp->pc, &choice));
  if (SkuaIsOneOf(ksp->pc, " skuamg ") || (choice == SKUA_SUBSTITUTED && !method->placement.obstacle.kind))
    skua_switch.ran_skuamg = PETSC_TRUE;
  if (choice != SKUA_SUBSTITUTED) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(method->placement.obstacle.kind ? SkuaPCGiveWay(ksp->pc, "its solve is on the host") : SkuaPCConfirmSubstitute(ksp->pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Inside a solve on the device, a solver is placed once. What a callback changes meanwhile counts from the next solve on: the callback
   may run on only some of the ranks, and placing is collective. */
static PetscErrorCode Place(KSP ksp, Method *method)
{
  const SkuaVisit *caller = skua_switch.visit;
  const PetscInt64 stay   = caller && caller->activity == SKUA_SOLVING ? caller->stay : 0;

  PetscFunctionBegin;
  if (stay && method->placed_in == stay) PetscFunctionReturn(PETSC_SUCCESS);
  method->placed_in = stay;
  method->entry     = NULL;
  PetscCall(SkuaPCOverride(ksp->pc));
  PetscCall(SkuaKSPNoteMethod(ksp));
  PetscCall(SetUpIfDue(ksp));
  PetscCall(SkuaPCReviewDirect(ksp->pc));
  PetscCall(SkuaPlaceSolve(ksp, &method->placement));
  PetscCall(ReviewSubstitute(ksp, method));
  if (skua_settings.view) PetscCall(SkuaJournalFind(ksp, ComputesOnDevice(ksp, method), method->placement, &method->entry));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* GMRES sums its basis into a private vector that meets no multiply and no preconditioner. If that was made for the host or for another
   workspace, the whole basis would be fetched. Some types can make their vectors again. For the others, whose reset is missing or would
   destroy a context of the program's, the sum is adopted when it is first added to x. */
static PetscErrorCode TakeBasis(KSP ksp, Method *method)
{
  const PetscObjectId before = method->vectors_in;
  SkuaVecRegime       regime = SkuaVecGetRegime();

  PetscFunctionBegin;
  method->vectors_in = CurrentWorkspace();
  if (!method->vectors_in || SkuaVecGetMode(ksp->vec_sol) == SKUA_NAMED) PetscFunctionReturn(PETSC_SUCCESS);
  if (method->vectors_in != before && SkuaIsOneOf(ksp, " gmres pgmres pipefgmres ")) {
    PetscUseTypeMethod(ksp, reset);
    PetscCall(method->standard.setup(ksp));
  } else if (SkuaIsOneOf(ksp, " fgmres lgmres dgmres ")) {
    regime.adopts_terms_of = ksp->vec_sol;
    SkuaVecSetRegime(regime);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveInVisit(KSP ksp, Method *method, SkuaNesting nesting, PetscBool *callbacks_copied)
{
  PetscFunctionBegin;
  PetscCall(SkuaTakeKSP(ksp));
  PetscCall(TakeBasis(ksp, method));
  PetscCall(SkuaTrialSaveGuess(ksp));
  PetscCall(SkuaSolveWithCallbacks(ksp, method->standard.solve, callbacks_copied));
  if (skua_settings.verify && nesting != SKUA_INSIDE_DEVICE && ComputesOnDevice(ksp, method)) PetscCall(SkuaVerifySolve(ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Fetch(Vec v, PETSC_UNUSED void *context)
{
  return SkuaVecGetGroup(v) ? SkuaVecExpose(v) : PETSC_SUCCESS;
}

/* A solve on the host may ask for arrays on some ranks alone. */
static PetscErrorCode FetchFromDrivers(KSP ksp)
{
  SkuaSolver *solver;

  PetscFunctionBegin;
  if (!SkuaDevicesMayBeShared()) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaPCGetSolver(ksp->pc, &solver));
  PetscCall(SkuaWorkspaceFetch(&solver->workspace));
  PetscCall(SkuaVecForEachPart(ksp->vec_rhs, Fetch, NULL));
  PetscCall(SkuaVecForEachPart(ksp->vec_sol, Fetch, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A rank on which that solve has failed is about to fill x with infinities. The others would then upload it without that rank. */
static PetscErrorCode ReturnToDrivers(Vec x)
{
  const SkuaGroup group = SkuaVecGetGroup(x);
  Vec             twin;

  PetscFunctionBegin;
  if (!group || SkuaVecGetMode(x) != SKUA_AWAKE) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaVecOpenTwin(group, x, SKUA_READ, &twin));
  PetscCall(SkuaVecCloseTwin(group, x, SKUA_READ, &twin));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Solve(KSP ksp, Method *method)
{
  const SkuaNesting nesting          = SkuaCurrentNesting();
  const PetscInt64  moved_before     = SkuaUnexpectedEntries();
  PetscBool         callbacks_copied = PETSC_FALSE;
  SkuaVisit         visit;

  PetscFunctionBegin;
  if (method->placement.obstacle.kind && nesting == SKUA_INSIDE_DEVICE)
    skua_switch.expected_entries += (PetscInt64)copies_a_host_solve * ksp->vec_rhs->map->n;
  PetscCall(SkuaVisitPlace(&visit, ksp->pc, method->placement, SKUA_SOLVING));
  PetscCall(SkuaVisitEnd(&visit, SolveInVisit(ksp, method, nesting, &callbacks_copied)));
  if (method->placement.obstacle.kind) PetscCall(ReturnToDrivers(ksp->vec_sol));
  if (method->placement.obstacle.kind == SKUA_NOT_WORTH_A_START) PetscCall(SkuaNoteHostSolve(ksp));
  if (nesting == SKUA_OUTERMOST)
    PetscCall(SkuaJournalWatchTraffic(ksp, method->placement, callbacks_copied, SkuaUnexpectedEntries() - moved_before));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Inside a stay, the host runs ahead of the device, so a clock means something only between two waits. Those would slow a smoother. */
static PetscErrorCode SolveAndRecord(KSP ksp, Method *method)
{
  SkuaEntry *const entry   = method->entry;
  const PetscBool  in_stay = (PetscBool)(SkuaCurrentNesting() == SKUA_INSIDE_DEVICE);
  const PetscBool  timed   = (PetscBool)(!in_stay || !SkuaKSPIsSmoother(ksp));
  SkuaSolver      *solver;

  PetscFunctionBegin;
  if (timed && in_stay) PetscCall(SkuaSynchronize());
  const double start = MPI_Wtime();
  PetscCall(Solve(ksp, method));
  if (timed && in_stay) PetscCall(SkuaSynchronize());
  PetscCall(SkuaPCGetSolver(ksp->pc, &solver));
  SkuaJournalCount(entry, ksp->vec_rhs->map->N, timed ? MPI_Wtime() - start : -1, solver->set_up_seconds);
  solver->set_up_seconds = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PlaceAndSolve(KSP ksp)
{
  Method *method;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(ksp, &wrapper, &method));
  PetscCall(Place(ksp, method));
  if (method->placement.obstacle.kind) PetscCall(FetchFromDrivers(ksp));
  /* The journal names the obstacle after an outermost solve, in which a callback may have replaced it. */
  const PetscObject culprit = skua_switch.visit ? NULL : method->placement.obstacle.object;
  PetscCall(PetscObjectReference(culprit));
  const PetscErrorCode error = method->entry ? SolveAndRecord(ksp, method) : Solve(ksp, method);
  PetscCall(PetscObjectDereference(culprit));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PlaceAnewAndSolve(KSP ksp)
{
  Method *method;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(ksp, &wrapper, &method));
  method->placed_in = 0;
  PetscCall(PlaceAndSolve(ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode KSPSolve_Skua(KSP ksp)
{
  Method *method;

  PetscFunctionBegin;
  if (skua_settings.substitute) {
    PetscCall(SkuaGetWrapperData(ksp, &wrapper, &method));
    PetscCall(SkuaSolveOnTrial(ksp, &method->guess, PlaceAndSolve, PlaceAnewAndSolve));
  } else PetscCall(PlaceAndSolve(ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A method that has this takes all right-hand sides at once, in no trial of its own. */
static PetscErrorCode KSPMatSolve_Skua(KSP ksp, Mat B, Mat X)
{
  Method *method;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(ksp, &wrapper, &method));
  PetscCall(SkuaPCRequireTrial(ksp->pc));
  PetscCall(method->standard.matsolve(ksp, B, X));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Some options choose another solve. */
static PetscErrorCode KSPSetFromOptions_Skua(KSP ksp, SkuaOptionItems options)
{
  Method *method;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(ksp, &wrapper, &method));
  PetscCall(method->standard.setfromoptions(ksp, options));
  PetscCall(SkuaRewrap(ksp));
  PetscCall(SkuaKSPForesee(ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscBool SkuaKSPIsWrapped(KSP ksp)
{
  return (PetscBool)(ksp->ops->setup == KSPSetUp_Skua);
}

static PetscErrorCode ClearMethod(void *method)
{
  return VecDestroy(&((Method *)method)->guess);
}

static const struct _KSPOps operations = {
    .setup = KSPSetUp_Skua, .solve = KSPSolve_Skua, .matsolve = KSPMatSolve_Skua, .setfromoptions = KSPSetFromOptions_Skua};
static const SkuaWrapper wrapper = {SKUA_WRAPPER(operations, Method), .clear = ClearMethod};

PetscErrorCode SkuaWrapMethods(void)
{
  return SkuaWrapType(&KSPList, NULL, &wrapper);
}
