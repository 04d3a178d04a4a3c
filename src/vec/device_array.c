/* A vector's device array, for users' own kernels. */
#include "interop/vector/elementwise.h"
#include "vec/vec.h"

PetscErrorCode SkuaVecCheckSizes(Vec v, PetscLayout map, const char *name, const char *what)
{
  PetscFunctionBegin;
  PetscCheck(v, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The vector %s is NULL", name);
  PetscCheck(v->map->n == map->n && v->map->N == map->N, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "The vector %s has %" PetscInt_FMT " entries (%" PetscInt_FMT " on this rank), but the matrix has %" PetscInt_FMT
             " %s (%" PetscInt_FMT ")",
             name, v->map->N, v->map->n, map->N, what, map->n);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Get(Vec v, SkuaAccess access, PetscScalar **array)
{
  PetscFunctionBegin;
  PetscValidHeaderSpecific(v, VEC_CLASSID, 1);
  PetscCheck(v->hdr.type_name && v->data, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE, "Set the vector's sizes and type first");
  PetscCheck(array, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The array's address is NULL");
  if (access & SKUA_WRITE) PetscCall(VecSetErrorIfLocked(v, 1));
  PetscCall(SkuaVecOpen(v, access, array));
  SkuaCallDevice(v, skua_hand_over());
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Restore(Vec v, SkuaAccess access, PetscScalar **array)
{
  PetscFunctionBegin;
  PetscValidHeaderSpecific(v, VEC_CLASSID, 1);
  PetscCheck(array && (*array || !v->map->n), PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "Restore the array that you got, once");
  SkuaCallDevice(v, skua_hand_over());
  PetscCall(SkuaVecClose(v, access, array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVecGetDeviceArray(Vec v, PetscScalar **array)
{
  return Get(v, SKUA_READ_WRITE, array);
}

PetscErrorCode SkuaVecGetDeviceArrayRead(Vec v, const PetscScalar **array)
{
  return Get(v, SKUA_READ, (PetscScalar **)array);
}

PetscErrorCode SkuaVecGetDeviceArrayWrite(Vec v, PetscScalar **array)
{
  return Get(v, SKUA_WRITE, array);
}

PetscErrorCode SkuaVecRestoreDeviceArray(Vec v, PetscScalar **array)
{
  return Restore(v, SKUA_READ_WRITE, array);
}

PetscErrorCode SkuaVecRestoreDeviceArrayRead(Vec v, const PetscScalar **array)
{
  return Restore(v, SKUA_READ, (PetscScalar **)array);
}

PetscErrorCode SkuaVecRestoreDeviceArrayWrite(Vec v, PetscScalar **array)
{
  return Restore(v, SKUA_WRITE, array);
}
