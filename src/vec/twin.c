/* The vector that holds a group's entries on its driver. */
#include "vec/impl.h"

static PetscErrorCode Create(SkuaGroup group, PetscLayout map, Vec *twin)
{
  PetscScalar *device;

  PetscFunctionBegin;
  PetscCall(VecCreate(group->drivers, twin));
  PetscCall(VecSetSizes(*twin, SkuaGroupLength(group, map), map->N));
  PetscCall(VecSetType(*twin, VECSKUA));
  PetscCall(SkuaVecOpen(*twin, SKUA_WRITE, &device));
  PetscCall(SkuaVecClose(*twin, SKUA_WRITE, &device));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaTwinCreate(SkuaGroup group, PetscLayout map, Vec *twin)
{
  PetscFunctionBegin;
  *twin = NULL;
  if (SkuaGroupDrives(group)) SkuaGroupKeepError(group, Create(group, map, twin));
  const PetscErrorCode error = SkuaGroupAgree(group);
  if (error) PetscCall(VecDestroy(twin));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaTwinUpload(SkuaGroup group, PetscInt n, const PetscScalar host[], Vec twin)
{
  PetscScalar *device = NULL;

  PetscFunctionBegin;
  SkuaDrive(group, SkuaVecOpen(twin, SKUA_WRITE, &device));
  PetscCall(SkuaGroupUpload(group, host, (size_t)n * sizeof(*host), device));
  SkuaDrive(group, SkuaVecClose(twin, SKUA_WRITE, &device));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaTwinDownload(SkuaGroup group, Vec twin, PetscInt n, PetscScalar host[])
{
  PetscScalar *device = NULL;

  PetscFunctionBegin;
  SkuaDrive(group, SkuaVecOpen(twin, SKUA_READ, &device));
  PetscCall(SkuaGroupDownload(group, device, (size_t)n * sizeof(*host), host));
  SkuaDrive(group, SkuaVecClose(twin, SKUA_READ, &device));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVecCopyRuns(SkuaGroup group, Vec whole, PetscInt offset, Vec part, PetscBool to_part)
{
  const SkuaAccess           of_whole = to_part ? SKUA_READ : SKUA_READ_WRITE, of_part = to_part ? SKUA_WRITE : SKUA_READ;
  const PetscInt             own[] = {SkuaGroupOffset(group, whole->map) + offset, SkuaGroupOffset(group, part->map), part->map->n};
  SKUA_HOST_SCOPED PetscInt *runs  = NULL;
  PetscScalar               *wd, *pd;
  PetscInt                   count;

  PetscFunctionBegin;
  PetscCall(SkuaGroupGatherIndices(group, 3, own, &count, &runs));
  PetscCall(SkuaVecOpenIn(group, whole, of_whole, &wd));
  PetscCall(SkuaVecOpenIn(group, part, of_part, &pd));
  for (PetscInt k = 0; k < count; k += 3) {
    const PetscInt *const run = runs + k;

    if (run[2])
      SkuaDriveDevice(
          group, whole,
          skua_start_copy(to_part ? pd + run[1] : wd + run[0], to_part ? wd + run[0] : pd + run[1], (size_t)run[2] * sizeof(*wd)));
  }
  PetscCall(SkuaVecCloseIn(group, part, of_part, &pd));
  PetscCall(SkuaVecCloseIn(group, whole, of_whole, &wd));
  PetscFunctionReturn(PETSC_SUCCESS);
}
