#include "mat/borrow/borrow.h"
#include "switch/impl.h"

#define SOLVER "Skua_Solver"

/* A matrix or a vector, which is referenced meanwhile. */
struct SkuaBorrowed {
  struct SkuaBorrowed *next;
  Mat                  matrix;
  PetscBool            is_shell;
  Vec                  vector;
  SkuaVecOrigin        origin;
  PetscObjectState     state; /* of the vector, when it was borrowed */
};

SkuaSwitch skua_switch;

static PetscErrorCode ClearSolver(void *solver)
{
  SkuaWorkspaceClear(&((SkuaSolver *)solver)->workspace);
  return PETSC_SUCCESS;
}

PetscErrorCode SkuaPCGetSolver(PC pc, SkuaSolver **solver)
{
  return SkuaObjectEnsureData((PetscObject)pc, SOLVER, sizeof(**solver), ClearSolver, solver);
}

SkuaNesting SkuaCurrentNesting(void)
{
  return !skua_switch.visit ? SKUA_OUTERMOST : skua_switch.visit->leader ? SKUA_INSIDE_DEVICE : SKUA_INSIDE_HOST;
}

/* A whole stay uses its leader's workspace, so a smoother's visit wakes nothing. */
PetscErrorCode SkuaVisitBegin(SkuaVisit *visit, PC pc, PetscBool on_device, SkuaActivity activity)
{
  SkuaVisit *const outer  = skua_switch.visit;
  SkuaVecRegime    regime = {.solving = (PetscBool)(activity == SKUA_SOLVING)};
  SkuaSolver      *solver;

  PetscFunctionBegin;
  *visit = (SkuaVisit){.outer = outer, .activity = activity, .regime_outside = SkuaVecGetRegime()};
  if (on_device && outer && outer->leader) {
    visit->leader = outer->leader;
    visit->group = regime.group = outer->group;
    visit->stay                 = outer->stay;
    regime.awake                = visit->regime_outside.awake;
  } else if (on_device) {
    PetscCall(SkuaPCGetSolver(pc, &solver));
    PetscCall(PetscObjectReference((PetscObject)pc));
    visit->pc     = pc;
    visit->leader = visit;
    visit->stay   = ++skua_switch.stays;
    regime.awake  = &solver->workspace;
  }
  skua_switch.visit = visit;
  SkuaVecSetRegime(regime);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVisitPlace(SkuaVisit *visit, PC pc, SkuaPlacement placement, SkuaActivity activity)
{
  PetscFunctionBegin;
  PetscCall(SkuaVisitBegin(visit, pc, (PetscBool)!placement.obstacle.kind, activity));
  SkuaVecRegime regime = SkuaVecGetRegime();
  visit->group = regime.group = placement.group;
  SkuaVecSetRegime(regime);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GiveBack(const struct SkuaBorrowed *item)
{
  if (item->vector) return SkuaVecGiveBack(item->vector, item->origin);
  return item->is_shell ? SkuaUnwrap(item->matrix) : SkuaMatGiveBack(item->matrix);
}

/* An error in giving one object back does not keep the others from the program. An error in a group may be this rank's alone, so
   nothing is then fetched from the driver. */
PetscErrorCode SkuaVisitEnd(SkuaVisit *visit, PetscErrorCode error)
{
  PetscFunctionBegin;
  if (visit->group && visit->leader == visit) {
    if (!error) error = SkuaGroupAgree(visit->group);
    if (error) SkuaWorkspaceAbandon(SkuaVecGetRegime().awake);
  }
  skua_switch.visit = visit->outer;
  SkuaVecSetRegime(visit->regime_outside);
  for (struct SkuaBorrowed *item; (item = visit->borrowed);) {
    const PetscErrorCode own = GiveBack(item);

    if (!error) error = own;
    visit->borrowed = item->next;
    PetscCall(MatDestroy(&item->matrix));
    PetscCall(VecDestroy(&item->vector));
    PetscCall(PetscFree(item));
  }
  PetscCall(PCDestroy(&visit->pc));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Record(SkuaVisit *visit, Mat A, Vec v)
{
  struct SkuaBorrowed *item;

  PetscFunctionBegin;
  PetscCall(PetscNew(&item));
  PetscCall(PetscObjectReference(A ? (PetscObject)A : (PetscObject)v));
  *item           = (struct SkuaBorrowed){.next = visit->borrowed, .matrix = A, .vector = v, .state = v ? v->hdr.state : 0};
  visit->borrowed = item;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVisitBorrowMat(SkuaVisit *visit, Mat A)
{
  PetscFunctionBegin;
  PetscCall(Record(visit, A, NULL));
  PetscCall(SkuaMatBorrow(visit->group, A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVisitBorrowShell(SkuaVisit *visit, Mat A)
{
  PetscBool is_new;

  PetscFunctionBegin;
  PetscCall(SkuaMatWrapShell(A, &is_new));
  if (!is_new) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(Record(visit, A, NULL));
  visit->borrowed->is_shell = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscBool IsOfAnOuterStay(const SkuaWorkspace *workspace)
{
  for (const SkuaVisit *visit = skua_switch.visit; visit; visit = visit->outer)
    if (visit->regime_outside.awake == workspace) return PETSC_TRUE;
  return PETSC_FALSE;
}

/* A vector goes back to the workspace of a solver that is waiting for this one. Any other solver may be gone by then, and adopts the
   vector again when it needs it. */
PetscErrorCode SkuaVisitBorrowVec(SkuaVisit *visit, Vec v)
{
  PetscFunctionBegin;
  PetscCall(Record(visit, NULL, v));
  SkuaVecOrigin *const origin = &visit->borrowed->origin;
  const PetscErrorCode error  = SkuaVecBorrow(v, origin);
  if (!IsOfAnOuterStay(origin->home)) origin->home = NULL;
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscBool SkuaAnyVisitIsOnDevice(void)
{
  for (const SkuaVisit *visit = skua_switch.visit; visit; visit = visit->outer)
    if (visit->leader) return PETSC_TRUE;
  return PETSC_FALSE;
}

SkuaGroup SkuaVisitsGetGroup(KSP ksp)
{
  for (const SkuaVisit *visit = skua_switch.visit; visit; visit = visit->outer)
    if (visit->group && SkuaGroupSpans(visit->group, ksp)) return visit->group;
  return NULL;
}

static PetscBool HasAnEmptyRank(PetscLayout map)
{
  for (PetscMPIInt rank = 0; rank < map->size; rank++)
    if (map->range[rank] == map->range[rank + 1]) return PETSC_TRUE;
  return PETSC_FALSE;
}

/* An inner solver's b and x are not among the borrowed vectors. A callback that builds the solution also fetches the method's own, each
   when PETSc first asks for its array. A rank without rows skips some of those requests, so then all are fetched beforehand. */
static PetscErrorCode FetchForGroup(const SkuaVisit *leader, KSP ksp)
{
  SkuaSolver *solver;

  PetscFunctionBegin;
  PetscCall(SkuaVecExposeParts(ksp->vec_rhs));
  PetscCall(SkuaVecExposeParts(ksp->vec_sol));
  PetscCall(SkuaPCGetSolver(leader->pc, &solver));
  if (HasAnEmptyRank(ksp->vec_rhs->map)) PetscCall(SkuaWorkspaceFetch(&solver->workspace));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A vector whose state has not risen, as b's has not, is still valid on the host. A group cannot go by that: one rank's callback may raise
   the state, and all must do the same. */
PetscErrorCode SkuaVisitsExposeVectors(KSP ksp)
{
  PetscFunctionBegin;
  for (const SkuaVisit *visit = skua_switch.visit; visit; visit = visit->outer) {
    if (visit->group && !SkuaGroupSpans(visit->group, ksp)) continue;
    for (const struct SkuaBorrowed *item = visit->borrowed; item; item = item->next)
      if (item->vector && (visit->group || item->vector->hdr.state != item->state)) PetscCall(SkuaVecExpose(item->vector));
    if (visit->group && visit->leader == visit) PetscCall(FetchForGroup(visit, ksp));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVisitsExposeIfBorrowed(Vec v)
{
  PetscFunctionBegin;
  for (const SkuaVisit *visit = skua_switch.visit; visit; visit = visit->outer)
    for (const struct SkuaBorrowed *item = visit->borrowed; item; item = item->next)
      if (item->vector == v && !item->origin.host_was_stale) PetscCall(SkuaVecExpose(v));
  PetscFunctionReturn(PETSC_SUCCESS);
}
