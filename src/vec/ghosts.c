/* A ghosted vector's local form is a second vector on the same host array. It stays a standard one, whose array is lent as if it
   were the first vector's. */
#include "vec/impl.h"

#define OWNER "Skua_VecOwner"

#define LEND_AS_OWNER(NAME, SLOT, SCALAR) \
  static PetscErrorCode NAME(Vec local, SCALAR **array) \
  { \
    SCALAR *of_owner = NULL; \
    Vec     owner; \
\
    PetscFunctionBegin; \
    PetscCall(SkuaObjectGetData((PetscObject)local, OWNER, (void **)&owner)); \
    PetscUseTypeMethod(owner, SLOT, &of_owner); \
    if (array) *array = ((SkuaVecHeader *)local->data)->array; \
    PetscFunctionReturn(PETSC_SUCCESS); \
  }

LEND_AS_OWNER(VecGetArray_LocalForm, getarray, PetscScalar)
LEND_AS_OWNER(VecGetArrayRead_LocalForm, getarrayread, const PetscScalar)
LEND_AS_OWNER(VecRestoreArray_LocalForm, restorearray, PetscScalar)
LEND_AS_OWNER(VecRestoreArrayRead_LocalForm, restorearrayread, const PetscScalar)

static const struct _VecOps LocalFormOps = {
    .getarray         = VecGetArray_LocalForm,
    .getarrayread     = VecGetArrayRead_LocalForm,
    .restorearray     = VecRestoreArray_LocalForm,
    .restorearrayread = VecRestoreArrayRead_LocalForm,
};

PetscErrorCode SkuaVecWatchLocalForm(Vec v, Vec_Skua *state)
{
  Vec local = NULL;

  PetscFunctionBegin;
  if (state->adopted) PetscCall(VecGhostGetLocalForm(v, &local));
  if (local && local != v && local->petscnative) {
    state->local_form  = local;
    local->petscnative = PETSC_FALSE;
    SkuaOverride(local->ops, &LocalFormOps, sizeof(LocalFormOps));
    PetscCall(SkuaObjectSetData((PetscObject)local, OWNER, v));
  }
  if (local) PetscCall(VecGhostRestoreLocalForm(v, &local));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVecUnwatchLocalForm(Vec_Skua *state)
{
  static const struct _VecOps none; /* a standard vector has none of the four */
  const Vec                   local = state->local_form;

  PetscFunctionBegin;
  if (!local) PetscFunctionReturn(PETSC_SUCCESS);
  SkuaRevert(local->ops, &LocalFormOps, &none, sizeof(none));
  local->petscnative = PETSC_TRUE;
  state->local_form  = NULL;
  PetscCall(PetscObjectCompose((PetscObject)local, OWNER, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}
