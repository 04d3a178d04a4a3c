#include "vec/borrow/adoption.h"
#include "vec/borrow/local_form.h"

static SkuaVecRegime regime;

SkuaVecMode SkuaVecGetMode(Vec v)
{
  return !SkuaVecHasState(v) ? SKUA_PLAIN : SkuaVecIsNamed(v) ? SKUA_NAMED : SkuaVecIsAttached(v) ? SKUA_AWAKE : SKUA_ASLEEP;
}

static void Leave(Vec_Skua *state)
{
  if (!state->workspace) return;
  *state->link = state->next;
  if (state->next) state->next->link = state->link;
  state->workspace = NULL;
}

static void Move(Vec_Skua *state, SkuaWorkspace *workspace)
{
  if (state->workspace == workspace) return;
  Leave(state);
  state->workspace = workspace;
  state->link      = &workspace->first;
  state->next      = workspace->first;
  if (state->next) state->next->link = &state->next;
  workspace->first = state;
  SkuaVecSetAwake(state, (PetscBool)(workspace == regime.awake));
}

void SkuaWorkspaceClear(SkuaWorkspace *workspace)
{
  while (workspace->first) Leave(workspace->first);
}

PetscErrorCode SkuaWorkspaceFetch(const SkuaWorkspace *workspace)
{
  PetscFunctionBegin;
  for (const Vec_Skua *state = workspace->first; state; state = state->next)
    if (state->group) PetscCall(SkuaVecExpose(state->vector));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void SkuaWorkspaceAbandon(const SkuaWorkspace *workspace)
{
  for (Vec_Skua *state = workspace->first; state; state = state->next)
    if (state->group) state->valid = SKUA_ON_HOST;
}

static void SetAwake(const SkuaWorkspace *workspace, PetscBool awake)
{
  for (const Vec_Skua *state = workspace ? workspace->first : NULL; state; state = state->next) SkuaVecSetAwake(state, awake);
}

SkuaVecRegime SkuaVecGetRegime(void)
{
  return regime;
}

SkuaGroup SkuaVecGetGroup(Vec v)
{
  return regime.group && SkuaGroupSpans(regime.group, v) ? regime.group : NULL;
}

void SkuaVecSetRegime(SkuaVecRegime next)
{
  if (next.awake != regime.awake) {
    SetAwake(regime.awake, PETSC_FALSE);
    SetAwake(next.awake, PETSC_TRUE);
  }
  regime = next;
}

PetscErrorCode SkuaVecIsAdoptable(Vec v, PetscBool *adoptable)
{
  PetscFunctionBegin;
  *adoptable = SkuaVecHasState(v);
  if (*adoptable) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscObjectTypeCompareAny((PetscObject)v, adoptable, VECSEQ, VECMPI, ""));
  if (*adoptable && SkuaVecIsCustomized(v)) *adoptable = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Gives v's state, or NULL if it was left alone. */
static PetscErrorCode Wake(Vec v, Vec_Skua **state)
{
  const SkuaVecMode mode = SkuaVecGetMode(v);
  PetscBool         adoptable;

  PetscFunctionBegin;
  *state = NULL;
  PetscCall(SkuaVecIsAdoptable(v, &adoptable));
  if (!adoptable || mode == SKUA_NAMED || SkuaVecGetGroup(v) != regime.group) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaVecAddState(v));
  PetscCall(SkuaVecGetState(v, state));
  if (mode == SKUA_PLAIN) PetscCall(SkuaVecWrapLocalForm(*state));
  Move(*state, regime.awake);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AdoptPart(Vec v, PETSC_UNUSED void *context)
{
  Vec_Skua *state;

  PetscFunctionBegin;
  PetscCall(Wake(v, &state));
  if (state) state->shared = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVecAdopt(Vec v)
{
  return regime.awake ? SkuaVecForEachPart(v, AdoptPart, NULL) : PETSC_SUCCESS;
}

/* A vector that someone else refers to, or whose array is someone else's, may be the program's. But a recent VecDuplicateVecs()
   cuts its vectors from one array, and those are known by the map that they share. */
static PetscErrorCode AdoptPartOfOperand(Vec v, PETSC_UNUSED void *context)
{
  const SkuaVecHeader *header    = v->data;
  const PetscBool      was_plain = (PetscBool)!SkuaVecHasState(v);
  Vec_Skua            *state;

  PetscFunctionBegin;
  PetscCall(Wake(v, &state));
  if (state && was_plain) state->shared = (PetscBool)(v->hdr.refct > 1 || (header->array != header->array_allocated && !v->map->refcnt));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVecAdoptOperand(Vec v)
{
  return regime.awake && regime.solving && v && !SkuaVecIsAttached(v) ? SkuaVecForEachPart(v, AdoptPartOfOperand, NULL) : PETSC_SUCCESS;
}

PetscErrorCode SkuaVecBorrow(Vec v, SkuaVecOrigin *origin)
{
  Vec_Skua *state = NULL;

  PetscFunctionBegin;
  if (SkuaVecHasState(v)) PetscCall(SkuaVecGetState(v, &state));
  *origin = (SkuaVecOrigin){.was_plain = (PetscBool)!state, .home = state ? state->workspace : NULL};
  if (state && !state->base && !state->group && !regime.group)
    origin->host_was_stale = (PetscBool)(state->valid == SKUA_ON_DEVICE || state->valid == SKUA_ZERO_UNWRITTEN);
  if (!origin->host_was_stale) PetscCall(SkuaVecExpose(v));
  PetscCall(Wake(v, &state));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVecGiveBack(Vec v, SkuaVecOrigin origin)
{
  Vec_Skua *state;

  PetscFunctionBegin;
  if (!origin.host_was_stale || !origin.home) PetscCall(origin.was_plain ? SkuaVecDetach(v) : SkuaVecExpose(v));
  if (!origin.home || !SkuaVecHasState(v)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaVecGetState(v, &state));
  Move(state, origin.home);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVecDisown(Vec_Skua *state)
{
  Leave(state);
  return SkuaVecUnwrapLocalForm(state);
}

PetscErrorCode SkuaVecExpose(Vec v)
{
  PetscScalar *array;

  PetscFunctionBegin;
  if (!SkuaVecHasState(v)) PetscFunctionReturn(PETSC_SUCCESS);
  /* Not VecGetArray(), which refuses a locked vector and raises the state. */
  PetscUseTypeMethod(v, getarray, &array);
  PetscUseTypeMethod(v, restorearray, &array);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ExposePart(Vec v, PETSC_UNUSED void *context)
{
  return SkuaVecExpose(v);
}

PetscErrorCode SkuaVecExposeParts(Vec v)
{
  return SkuaVecForEachPart(v, ExposePart, NULL);
}

PetscErrorCode SkuaVecForEachPart(Vec v, PetscErrorCode (*visit)(Vec, void *), void *context)
{
  PetscBool nested = PETSC_FALSE;
  PetscInt  count;
  Vec      *parts;

  PetscFunctionBegin;
  if (!v) PetscFunctionReturn(PETSC_SUCCESS);
  if (!SkuaVecHasState(v)) PetscCall(PetscObjectTypeCompare((PetscObject)v, VECNEST, &nested));
  if (!nested) PetscCall(visit(v, context));
  else {
    PetscCall(VecNestGetSubVecs(v, &count, &parts));
    for (PetscInt i = 0; i < count; i++) PetscCall(SkuaVecForEachPart(parts[i], visit, context));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
