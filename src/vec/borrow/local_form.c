#include "vec/borrow/local_form.h"
#include "device/wrap.h"

typedef struct {
  struct _VecOps standard;
  Vec_Skua      *owner; /* which unwraps its local form before it goes */
} LocalForm;

static const SkuaWrapper wrapper;

#define AS_OWNER(NAME, SLOT, SCALAR) \
  static PetscErrorCode NAME(Vec local, SCALAR **array) \
  { \
    SCALAR    *of_owner = NULL; \
    LocalForm *form; \
\
    PetscFunctionBegin; \
    PetscCall(SkuaGetWrapperData(local, &wrapper, &form)); \
    PetscUseTypeMethod(form->owner->vector, SLOT, &of_owner); \
    if (array) *array = ((SkuaVecHeader *)local->data)->array; \
    PetscFunctionReturn(PETSC_SUCCESS); \
  }

AS_OWNER(VecGetArray_LocalForm, getarray, PetscScalar)
AS_OWNER(VecGetArrayRead_LocalForm, getarrayread, const PetscScalar)
AS_OWNER(VecRestoreArray_LocalForm, restorearray, PetscScalar)
AS_OWNER(VecRestoreArrayRead_LocalForm, restorearrayread, const PetscScalar)

/* A duplicate would copy the wrapper, and could outlive its owner. So it is made from the bare vector. */
#define UNWRAPPED(NAME, SLOT, PARAMETERS, ...) \
  static PetscErrorCode NAME PARAMETERS \
  { \
    LocalForm *form; \
\
    PetscFunctionBegin; \
    PetscCall(SkuaGetWrapperData(local, &wrapper, &form)); \
    Vec_Skua *const owner = form->owner; \
    PetscCall(SkuaVecUnwrapLocalForm(owner)); \
    const PetscErrorCode error = local->ops->SLOT(local, __VA_ARGS__); \
    PetscCall(SkuaVecWrapLocalForm(owner)); \
    PetscCall(error); \
    PetscFunctionReturn(PETSC_SUCCESS); \
  }

UNWRAPPED(VecDuplicate_LocalForm, duplicate, (Vec local, Vec *copy), copy)
UNWRAPPED(VecDuplicateVecs_LocalForm, duplicatevecs, (Vec local, PetscInt count, Vec **copies), count, copies)

static const struct _VecOps operations = {
    .duplicate        = VecDuplicate_LocalForm,
    .duplicatevecs    = VecDuplicateVecs_LocalForm,
    .getarray         = VecGetArray_LocalForm,
    .getarrayread     = VecGetArrayRead_LocalForm,
    .restorearray     = VecRestoreArray_LocalForm,
    .restorearrayread = VecRestoreArrayRead_LocalForm,
};

static const SkuaWrapper wrapper = {SKUA_WRAPPER(operations, LocalForm), .fills_slots = PETSC_TRUE};

PetscErrorCode SkuaVecWrapLocalForm(Vec_Skua *state)
{
  LocalForm *form;
  Vec        local;

  PetscFunctionBegin;
  PetscCall(VecGhostGetLocalForm(state->vector, &local));
  if (local && local != state->vector) {
    PetscCall(SkuaVecDetach(local)); /* it may have been a solver's operand itself */
    PetscCall(SkuaWrap(local, &wrapper, &form));
    form->owner        = state;
    state->local_form  = local;
    local->petscnative = PETSC_FALSE;
  }
  if (local) PetscCall(VecGhostRestoreLocalForm(state->vector, &local));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVecUnwrapLocalForm(Vec_Skua *state)
{
  const Vec local = state->local_form;

  PetscFunctionBegin;
  if (!local) PetscFunctionReturn(PETSC_SUCCESS);
  state->local_form  = NULL;
  local->petscnative = PETSC_TRUE;
  PetscCall(SkuaUnwrap(local));
  PetscFunctionReturn(PETSC_SUCCESS);
}
