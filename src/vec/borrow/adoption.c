/* Standard vectors that compute on the device for the length of a solve. A solver's own vectors stay adopted from one solve to the
   next, so that they need not cross the bus. They sleep meanwhile, because the next solve may be one for the host. */
#include "vec/impl.h"

static Vec_Skua *all_adopted;
static PetscBool all_awake;

SkuaVecMode SkuaVecGetMode(Vec v)
{
  return !SkuaVecHasState(v) ? SKUA_PLAIN : SkuaVecIsNamed(v) ? SKUA_NAMED : SkuaVecIsAttached(v) ? SKUA_AWAKE : SKUA_ASLEEP;
}

PetscErrorCode SkuaVecIsAdoptable(Vec v, PetscBool *adoptable)
{
  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompareAny((PetscObject)v, adoptable, VECSEQ, VECMPI, ""));
  *adoptable = (PetscBool)(SkuaVecHasState(v) || (*adoptable && !SkuaVecIsCustomized(v)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Adopt(Vec v)
{
  Vec_Skua *state;

  PetscFunctionBegin;
  PetscCall(SkuaVecAttach(v));
  PetscCall(SkuaVecGetState(v, &state));
  state->adopted = v;
  state->link    = &all_adopted;
  state->next    = all_adopted;
  if (all_adopted) all_adopted->link = &state->next;
  all_adopted = state;
  PetscCall(SkuaVecWatchLocalForm(v, state));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVecDisown(Vec_Skua *state)
{
  PetscFunctionBegin;
  if (!state->adopted) PetscFunctionReturn(PETSC_SUCCESS);
  *state->link = state->next;
  if (state->next) state->next->link = state->link;
  PetscCall(SkuaVecUnwatchLocalForm(state));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVecSetMode(Vec v, SkuaVecMode mode)
{
  const SkuaVecMode now       = SkuaVecGetMode(v);
  PetscBool         adoptable = PETSC_TRUE;
  Vec_Skua         *state;

  PetscFunctionBegin;
  if (now == mode || now == SKUA_NAMED) PetscFunctionReturn(PETSC_SUCCESS);
  if (now == SKUA_PLAIN) PetscCall(SkuaVecIsAdoptable(v, &adoptable));
  if (mode == SKUA_PLAIN) PetscCall(SkuaVecDetach(v));
  else if (adoptable) {
    if (now == SKUA_PLAIN) PetscCall(Adopt(v));
    PetscCall(SkuaVecGetState(v, &state));
    SkuaVecSetOperations(v, state, (PetscBool)(mode == SKUA_AWAKE));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

void SkuaVecWakeAll(PetscBool awake)
{
  if (awake == all_awake) return;
  all_awake = awake;
  for (const Vec_Skua *state = all_adopted; state; state = state->next) SkuaVecSetOperations(state->adopted, state, awake);
}

PetscBool SkuaVecAllAwake(void)
{
  return all_awake;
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

PetscErrorCode SkuaVecForEachPart(Vec v, PetscErrorCode (*visit)(Vec, void *), void *context)
{
  PetscBool nested;
  PetscInt  count;
  Vec      *parts;

  PetscFunctionBegin;
  if (!v) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscObjectTypeCompare((PetscObject)v, VECNEST, &nested));
  if (!nested) PetscCall(visit(v, context));
  else {
    PetscCall(VecNestGetSubVecs(v, &count, &parts));
    for (PetscInt i = 0; i < count; i++) PetscCall(SkuaVecForEachPart(parts[i], visit, context));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
