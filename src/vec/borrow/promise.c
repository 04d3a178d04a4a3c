/* VecScatter asks for its vectors' arrays before its star forest sees them, which would bring both to the host. So inside Skua's own
   wrappers, an attached vector only promises its array. The star forest then claims the vector, and either works on the device or
   has the promise kept. Elsewhere these functions are the plain ones. */
#include "vec/impl.h"

static PetscBool promising;
static Vec       unclaimed[2]; /* lent for reading, and for writing */

PetscBool SkuaVecPromiseArrays(PetscBool promise)
{
  const PetscBool before = promising;

  promising = promise;
  return before;
}

static PetscErrorCode Lend(Vec v, SkuaAccess access, PetscScalar **array)
{
  return access == SKUA_READ ? v->ops->getarrayread(v, (const PetscScalar **)array) : v->ops->getarray(v, array);
}

static PetscErrorCode Get(Vec v, SkuaAccess access, PetscScalar **array, PetscMemType *type)
{
  Vec_Skua *state;

  PetscFunctionBegin;
  if (type) *type = PETSC_MEMTYPE_HOST;
  if (!promising || unclaimed[access != SKUA_READ]) PetscCall(Lend(v, access, array));
  else {
    PetscCall(SkuaVecGetState(v, &state));
    PetscCall(SkuaVecFindHostArray(v, array));
    state->promises[access != SKUA_READ]++;
    unclaimed[access != SKUA_READ] = v;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Restore(Vec v, SkuaAccess access, PetscScalar **array)
{
  Vec_Skua *state;

  PetscFunctionBegin;
  const PetscBool used_unseen = (PetscBool)(unclaimed[access != SKUA_READ] == v);
  if (used_unseen) unclaimed[access != SKUA_READ] = NULL;
  PetscCall(SkuaVecGetState(v, &state));
  if (state->promises[access != SKUA_READ]) state->promises[access != SKUA_READ]--;
  else PetscCall(access == SKUA_READ ? v->ops->restorearrayread(v, (const PetscScalar **)array) : v->ops->restorearray(v, array));
  PetscCheck(!used_unseen, PETSC_COMM_SELF, PETSC_ERR_PLIB,
             "A preconditioner used a vector's array in a way that Skua does not know. Use standard types, and -skua 0");
  PetscFunctionReturn(PETSC_SUCCESS);
}

Vec SkuaVecClaim(SkuaAccess access)
{
  const Vec v = unclaimed[access != SKUA_READ];

  unclaimed[access != SKUA_READ] = NULL;
  return v;
}

PetscErrorCode SkuaVecKeepPromise(Vec v, SkuaAccess access)
{
  PetscScalar *array;
  Vec_Skua    *state;

  PetscFunctionBegin;
  if (!v) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaVecGetState(v, &state));
  state->promises[access != SKUA_READ]--;
  PetscCall(Lend(v, access, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode VecGetArrayAndMemType_Skua(Vec v, PetscScalar **array, PetscMemType *type)
{
  return Get(v, SKUA_READ_WRITE, array, type);
}

static PetscErrorCode VecGetArrayReadAndMemType_Skua(Vec v, const PetscScalar **array, PetscMemType *type)
{
  return Get(v, SKUA_READ, (PetscScalar **)array, type);
}

static PetscErrorCode VecRestoreArrayAndMemType_Skua(Vec v, PetscScalar **array)
{
  return Restore(v, SKUA_READ_WRITE, array);
}

static PetscErrorCode VecRestoreArrayReadAndMemType_Skua(Vec v, const PetscScalar **array)
{
  return Restore(v, SKUA_READ, (PetscScalar **)array);
}

/* They never give a device pointer: a PETSc without GPU support would read it on the host. */
const struct _VecOps SkuaVecPromiseOps = {
    .getarrayandmemtype         = VecGetArrayAndMemType_Skua,
    .getarrayreadandmemtype     = VecGetArrayReadAndMemType_Skua,
    .restorearrayandmemtype     = VecRestoreArrayAndMemType_Skua,
    .restorearrayreadandmemtype = VecRestoreArrayReadAndMemType_Skua,
};
