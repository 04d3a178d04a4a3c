#include "fad/core/nodes.h"
#include "vec/vec.h"

static PetscBool IsGhost(PetscLayout map, PetscInt node)
{
  return (PetscBool)(node < map->rstart || node >= map->rend);
}

PetscErrorCode SkuaNodesCreate(MPI_Comm comm, PetscInt own, SkuaNodes *nodes)
{
  return PetscLayoutCreateFromSizes(comm, own, PETSC_DETERMINE, 1, &nodes->map);
}

PetscErrorCode SkuaNodesDestroy(SkuaNodes *nodes)
{
  PetscFunctionBegin;
  PetscCall(PetscLayoutDestroy(&nodes->map));
  PetscCall(PetscFree(nodes->ghosts));
  nodes->ghost_count = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Gives each of the `wanted` nodes, which rise, its place among the ghosts, and appends those that are new. */
static PetscErrorCode PlaceGhosts(SkuaNodes *nodes, PetscInt count, const PetscInt wanted[], PetscInt place[])
{
  PetscInt *ghosts, found;

  PetscFunctionBegin;
  for (PetscInt k = 0; k < count; k++) place[k] = -1;
  PetscCall(PetscMalloc1(nodes->ghost_count + count, &ghosts));
  for (PetscInt g = 0; g < nodes->ghost_count; g++) {
    ghosts[g] = nodes->ghosts[g];
    PetscCall(PetscFindInt(ghosts[g], count, wanted, &found));
    if (found >= 0 && found < count) place[found] = g;
  }
  for (PetscInt k = 0; k < count; k++) {
    if (place[k] >= 0) continue;
    place[k]                     = nodes->ghost_count;
    ghosts[nodes->ghost_count++] = wanted[k];
  }
  PetscCall(PetscFree(nodes->ghosts));
  nodes->ghosts = ghosts;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaNodesLocalize(SkuaNodes *nodes, PetscInt size, size_t length, PetscInt entries[])
{
  SKUA_HOST_SCOPED PetscInt *wanted = NULL, *place = NULL;
  PetscInt                   count = 0, found;

  PetscFunctionBegin;
  for (size_t k = 0; k < length; k++) count += entries[k] >= 0 && IsGhost(nodes->map, entries[k] / size);
  PetscCall(PetscMalloc1(count + 1, &wanted));
  count = 0;
  for (size_t k = 0; k < length; k++)
    if (entries[k] >= 0 && IsGhost(nodes->map, entries[k] / size)) wanted[count++] = entries[k] / size;
  PetscCall(PetscSortRemoveDupsInt(&count, wanted));
  PetscCall(PetscMalloc1(count + 1, &place));
  PetscCall(PlaceGhosts(nodes, count, wanted, place));
  for (size_t k = 0; k < length; k++) {
    if (entries[k] < 0) continue;
    if (IsGhost(nodes->map, entries[k] / size)) {
      PetscCall(PetscFindInt(entries[k] / size, count, wanted, &found));
      entries[k] = size * (nodes->map->n + place[found]) + entries[k] % size;
    } else entries[k] -= size * nodes->map->rstart;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaNodesCreateStarForest(const SkuaNodes *nodes, PetscInt size, PetscSF *sf)
{
  PetscLayout map;
  PetscInt   *ghosts;

  PetscFunctionBegin;
  PetscCall(PetscLayoutCreateFromSizes(nodes->map->comm, size * nodes->map->n, size * nodes->map->N, 1, &map));
  PetscCall(PetscMalloc1(size * nodes->ghost_count, &ghosts));
  for (PetscInt k = 0; k < size * nodes->ghost_count; k++) ghosts[k] = size * nodes->ghosts[k / size] + k % size;
  PetscCall(PetscSFCreate(nodes->map->comm, sf));
  PetscCall(PetscSFSetGraphLayout(*sf, map, size * nodes->ghost_count, NULL, PETSC_OWN_POINTER, ghosts));
  PetscCall(PetscFree(ghosts));
  PetscCall(PetscLayoutDestroy(&map));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaLocalFieldReset(SkuaLocalField *field)
{
  PetscFunctionBegin;
  field->size = 0;
  PetscCall(SkuaHaloDestroy(&field->halo));
  PetscCall(SkuaFree(field->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUpField(const SkuaNodes *nodes, PetscInt size, SkuaLocalField *field)
{
  PetscSF sf;

  PetscFunctionBegin;
  if (field->size == size) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaLocalFieldReset(field));
  /* Never NULL, which would mean that there is no such vector: a rank may have sites whose values are all essential. */
  PetscCall(SkuaMalloc(NULL, (size_t)size * (size_t)SkuaNodesCount(nodes) + 1, &field->values));
  if (nodes->map->size > 1) {
    PetscCall(SkuaNodesCreateStarForest(nodes, size, &sf));
    PetscCall(SkuaHaloCreate(sf, &field->halo));
    PetscCall(PetscSFDestroy(&sf));
  }
  field->size = size;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaLocalFieldGather(const SkuaNodes *nodes, Vec v, PetscInt size, SkuaLocalField *field)
{
  PetscScalar *vd;

  PetscFunctionBegin;
  PetscCall(SetUpField(nodes, size, field));
  PetscCall(SkuaVecOpen(v, SKUA_READ, &vd));
  if (field->halo) PetscCall(SkuaHaloForwardBegin(field->halo, vd));
  SkuaCallDevice(v, skua_start_copy(field->values, vd, (size_t)v->map->n * sizeof(*vd)));
  if (field->halo) PetscCall(SkuaHaloForwardEnd(field->halo, field->values + v->map->n));
  PetscCall(SkuaVecClose(v, SKUA_READ, &vd));
  PetscFunctionReturn(PETSC_SUCCESS);
}
