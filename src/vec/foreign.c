/* A vector of another type gets a device array for the one use. */
#include "vec/borrow/adoption.h"
#include "vec/impl.h"

/* A program may ask one rank alone for the entries of a named vector, so those never stay with a driver. */
PetscBool SkuaVecIsForeign(SkuaGroup group, Vec v)
{
  return (PetscBool)(!SkuaVecIsAttached(v) || (group && (group != SkuaVecGetRegime().group || SkuaVecIsNamed(v))));
}

static PetscErrorCode CopyIn(SkuaGroup group, Vec v, PetscScalar *device)
{
  const PetscScalar *host;

  PetscFunctionBegin;
  PetscCall(VecGetArrayRead(v, &host));
  const PetscErrorCode error = SkuaGroupUpload(group, host, (size_t)v->map->n * sizeof(*host), device);
  skua_counters.vector_entries += v->map->n;
  PetscCall(VecRestoreArrayRead(v, &host));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CopyOut(SkuaGroup group, const PetscScalar *device, Vec v)
{
  PetscScalar *host;

  PetscFunctionBegin;
  PetscCall(VecGetArrayWrite(v, &host));
  const PetscErrorCode error = SkuaGroupDownload(group, device, (size_t)v->map->n * sizeof(*host), host);
  skua_counters.vector_entries += v->map->n;
  PetscCall(VecRestoreArrayWrite(v, &host));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVecOpenForeign(SkuaGroup group, Vec v, SkuaAccess access, PetscScalar **array)
{
  PetscFunctionBegin;
  SkuaDrive(group, SkuaDeviceStart());
  if (!skua_settings.separate && !group) {
    PetscCall(access == SKUA_READ ? VecGetArrayRead(v, (const PetscScalar **)array) : VecGetArray(v, array));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  SkuaDriveAndAgree(group, SkuaMalloc(v, SkuaGroupLength(group, v->map), array));
  if (access & SKUA_READ) PetscCall(CopyIn(group, v, *array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVecCloseForeign(SkuaGroup group, Vec v, SkuaAccess access, PetscScalar **array)
{
  PetscFunctionBegin;
  if (!skua_settings.separate && !group) {
    SkuaCallDevice(v, skua_flush());
    PetscCall(access == SKUA_READ ? VecRestoreArrayRead(v, (const PetscScalar **)array) : VecRestoreArray(v, array));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (access & SKUA_WRITE) PetscCall(CopyOut(group, *array, v));
  PetscCall(SkuaFree(*array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVecOpenForeignTwin(SkuaGroup group, Vec v, SkuaAccess access, Vec *twin)
{
  PetscScalar *device = NULL;

  PetscFunctionBegin;
  PetscCall(SkuaTwinCreate(group, v->map, twin));
  if (!(access & SKUA_READ)) PetscFunctionReturn(PETSC_SUCCESS);
  SkuaDrive(group, SkuaVecOpen(*twin, SKUA_WRITE, &device));
  PetscCall(CopyIn(group, v, device));
  SkuaDrive(group, SkuaVecClose(*twin, SKUA_WRITE, &device));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVecCloseForeignTwin(SkuaGroup group, Vec v, SkuaAccess access, Vec *twin)
{
  PetscScalar *device = NULL;

  PetscFunctionBegin;
  if (access & SKUA_WRITE) {
    SkuaDrive(group, SkuaVecOpen(*twin, SKUA_READ, &device));
    PetscCall(CopyOut(group, device, v));
    SkuaDrive(group, SkuaVecClose(*twin, SKUA_READ, &device));
  }
  PetscCall(VecDestroy(twin));
  PetscFunctionReturn(PETSC_SUCCESS);
}
