#include "halo/twin_scatter.h"

static PetscErrorCode CreateOnDriver(SkuaGroup group, PetscLayout of_roots, PetscInt count, const PetscInt roots[], PetscInt leaves[],
                                     SkuaScatter *scatter)
{
  const MPI_Comm comm = group ? group->drivers : of_roots->comm;
  PetscLayout    map;
  PetscSF        sf;

  PetscFunctionBegin;
  PetscCall(SkuaDeviceStart());
  PetscCall(PetscLayoutCreateFromSizes(comm, SkuaGroupLength(group, of_roots), of_roots->N, 1, &map));
  PetscCall(PetscSFCreate(comm, &sf));
  PetscCall(PetscSFSetGraphLayout(sf, map, count, leaves, PETSC_COPY_VALUES, roots));
  const PetscErrorCode error = SkuaScatterCreate(sf, 1, scatter);
  PetscCall(PetscSFDestroy(&sf));
  PetscCall(PetscLayoutDestroy(&map));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaTwinScatterCreate(SkuaGroup group, PetscLayout of_roots, PetscLayout of_leaves, PetscInt count, PetscInt roots[],
                                     PetscInt leaves[], SkuaTwinScatter *scatter)
{
  const PetscInt             offset    = SkuaGroupOffset(group, of_leaves);
  SKUA_HOST_SCOPED PetscInt *all_roots = NULL, *all_leaves = NULL;
  PetscInt                   first, rows, total;
  int                        is_local = 1;

  PetscFunctionBegin;
  PetscCall(SkuaTwinScatterClear(scatter));
  if (!group) {
    PetscCall(CreateOnDriver(NULL, of_roots, count, roots, leaves, &scatter->on_driver));
    scatter->is_local = SkuaScatterIsLocal(scatter->on_driver);
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(SkuaGroupNumberForTwin(group, of_roots, count, roots));
  SkuaGroupRange(group, of_roots, &first, &rows);
  for (PetscInt k = 0; k < count; k++) {
    leaves[k] += offset;
    is_local &= roots[k] >= first && roots[k] < first + rows;
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &is_local, 1, MPI_INT, MPI_LAND, group->comm));
  PetscCall(SkuaGroupGatherIndices(group, count, roots, &total, &all_roots));
  PetscCall(SkuaGroupGatherIndices(group, count, leaves, &total, &all_leaves));
  SkuaDriveAndAgree(group, CreateOnDriver(group, of_roots, total, all_roots, all_leaves, &scatter->on_driver));
  scatter->group    = group;
  scatter->is_local = (PetscBool)is_local;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaTwinScatterFromForest(SkuaGroup group, PetscLayout of_roots, PetscLayout of_leaves, PetscSF sf, PetscInt width,
                                         SkuaTwinScatter *scatter)
{
  SKUA_HOST_SCOPED PetscInt *roots = NULL, *leaves = NULL;
  const PetscInt            *leaf;
  const PetscSFNode         *root;
  PetscInt                   count;

  PetscFunctionBegin;
  PetscCall(PetscSFGetGraph(sf, NULL, &count, &leaf, &root));
  PetscCall(PetscMalloc1(count * width, &roots));
  PetscCall(PetscMalloc1(count * width, &leaves));
  for (PetscInt k = 0; k < count * width; k++) {
    const PetscInt i = k / width;

    roots[k]  = of_roots->range[root[i].rank] + root[i].index * width + k % width;
    leaves[k] = (leaf ? leaf[i] : i) * width + k % width;
  }
  PetscCall(SkuaTwinScatterCreate(group, of_roots, of_leaves, count * width, roots, leaves, scatter));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaTwinScatterClear(SkuaTwinScatter *scatter)
{
  scatter->group = NULL;
  return SkuaScatterDestroy(&scatter->on_driver);
}

PetscErrorCode SkuaTwinScatterApply(const SkuaTwinScatter *scatter, PetscBool reverse, PetscBool add, Vec from, Vec to)
{
  const SkuaGroup group = scatter->group;
  PetscScalar    *source, *target;

  PetscFunctionBegin;
  PetscCall(SkuaVecOpenIn(group, from, SKUA_READ, &source));
  PetscCall(SkuaVecOpenIn(group, to, SKUA_READ_WRITE, &target));
  SkuaDrive(group, SkuaScatterApply(scatter->on_driver, reverse, add, source, target));
  PetscCall(SkuaVecCloseIn(group, to, SKUA_READ_WRITE, &target));
  PetscCall(SkuaVecCloseIn(group, from, SKUA_READ, &source));
  PetscFunctionReturn(PETSC_SUCCESS);
}
