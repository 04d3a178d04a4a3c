#include "vec/borrow/lazy_array.h"
#include "vec/borrow/adoption.h"
#include "vec/impl.h"

/* The vectors that no star forest has taken yet. */
static struct {
  Vec source, target;
} untaken;

static Vec *Untaken(SkuaAccess access)
{
  return access == SKUA_READ ? &untaken.source : &untaken.target;
}

Vec SkuaVecTakeLazyArray(SkuaAccess access)
{
  const Vec v = *Untaken(access);

  *Untaken(access) = NULL;
  return v;
}

static PetscErrorCode GetForReal(Vec v, SkuaAccess access, PetscScalar **array)
{
  return access == SKUA_READ ? v->ops->getarrayread(v, (const PetscScalar **)array) : v->ops->getarray(v, array);
}

static PetscErrorCode RestoreForReal(Vec v, SkuaAccess access, PetscScalar **array)
{
  return access == SKUA_READ ? v->ops->restorearrayread(v, (const PetscScalar **)array) : v->ops->restorearray(v, array);
}

/* The array can be restored at once, because PETSc lets no one write to a scatter's vectors before it ends. */
PetscErrorCode SkuaVecFetchLazyArray(Vec v, SkuaAccess access)
{
  PetscScalar *array;

  PetscFunctionBegin;
  if (v) PetscCall(GetForReal(v, access, &array));
  if (v) PetscCall(RestoreForReal(v, access, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Get(Vec v, SkuaAccess access, PetscScalar **array, PetscMemType *type)
{
  PetscFunctionBegin;
  if (type) *type = PETSC_MEMTYPE_HOST;
  if (!SkuaVecGetRegime().lazy_arrays) PetscCall(GetForReal(v, access, array));
  else {
    PetscCall(SkuaVecFindHostArray(v, array));
    if (*Untaken(access)) PetscCall(SkuaVecFetchLazyArray(v, access));
    else *Untaken(access) = v;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Restore(Vec v, SkuaAccess access, PetscScalar **array)
{
  PetscFunctionBegin;
  if (!SkuaVecGetRegime().lazy_arrays) PetscCall(RestoreForReal(v, access, array));
  else if (*Untaken(access) == v) {
    *Untaken(access) = NULL;
    SETERRQ(PETSC_COMM_SELF, PETSC_ERR_PLIB,
            "A preconditioner used a vector's array in a way that Skua does not know. Use standard types, and -skua 0");
  }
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
const struct _VecOps SkuaVecLazyArrayOps = {
    .getarrayandmemtype         = VecGetArrayAndMemType_Skua,
    .getarrayreadandmemtype     = VecGetArrayReadAndMemType_Skua,
    .restorearrayandmemtype     = VecRestoreArrayAndMemType_Skua,
    .restorearrayreadandmemtype = VecRestoreArrayReadAndMemType_Skua,
};
