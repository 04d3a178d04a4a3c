/* Which nodes a rank's sites read, and how their values get there. */
#include "fad/core/residual.h"

static PetscBool IsGhost(PetscLayout map, PetscInt node)
{
  return (PetscBool)(node >= 0 && (node < map->rstart || node >= map->rend));
}

static PetscErrorCode FindGhosts(SkuaResidual r, size_t length, const PetscInt nodes[])
{
  const SkuaShape shape = SkuaResidualShape(r);
  PetscInt        count = 0;

  PetscFunctionBegin;
  for (size_t k = 0; k < length; k++) {
    PetscCheck(nodes[k] < r->nodes->N, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
               "Element %zu has unknown %" PetscInt_FMT ", but the vector has only %" PetscInt_FMT, k / (size_t)shape.nodes, nodes[k],
               r->nodes->N);
    count += IsGhost(r->nodes, nodes[k]);
  }
  PetscCall(PetscMalloc1(count, &r->ghost_nodes));
  for (size_t k = 0; k < length; k++)
    if (IsGhost(r->nodes, nodes[k])) r->ghost_nodes[r->ghost_count++] = nodes[k];
  PetscCall(PetscSortRemoveDupsInt(&r->ghost_count, r->ghost_nodes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualSetMesh(SkuaResidual r, PetscInt own_nodes, PetscInt sites, PetscInt nodes[])
{
  const size_t length = (size_t)sites * (size_t)SkuaResidualShape(r).nodes;
  PetscInt    *table  = NULL, ghost;

  PetscFunctionBegin;
  PetscCall(PetscLayoutCreateFromSizes(r->hdr.comm, own_nodes, PETSC_DETERMINE, 1, &r->nodes));
  PetscCall(FindGhosts(r, length, nodes));
  for (size_t k = 0; k < length; k++) {
    if (IsGhost(r->nodes, nodes[k])) {
      PetscCall(PetscFindInt(nodes[k], r->ghost_count, r->ghost_nodes, &ghost));
      nodes[k] = own_nodes + ghost;
    } else nodes[k] = nodes[k] < 0 ? -1 : nodes[k] - r->nodes->rstart;
  }
  PetscCall(SkuaMallocCopy(r, length, nodes, &table));
  r->mesh.sites = sites;
  r->mesh.nodes = table;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualCreateStarForest(SkuaResidual r, PetscInt size, PetscSF *sf)
{
  PetscLayout map;
  PetscInt   *ghosts;

  PetscFunctionBegin;
  PetscCall(PetscLayoutCreateFromSizes(r->hdr.comm, size * r->nodes->n, size * r->nodes->N, 1, &map));
  PetscCall(PetscMalloc1(size * r->ghost_count, &ghosts));
  for (PetscInt k = 0; k < size * r->ghost_count; k++) ghosts[k] = size * r->ghost_nodes[k / size] + k % size;
  PetscCall(PetscSFCreate(r->hdr.comm, sf));
  PetscCall(PetscSFSetGraphLayout(*sf, map, size * r->ghost_count, NULL, PETSC_OWN_POINTER, ghosts));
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

static PetscErrorCode SetUpField(SkuaResidual r, PetscInt size, SkuaLocalField *field)
{
  PetscSF sf;

  PetscFunctionBegin;
  if (field->size == size) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaLocalFieldReset(field));
  PetscCall(SkuaMalloc(r, (size_t)size * (size_t)(r->nodes->n + r->ghost_count), &field->values));
  if (r->nodes->size > 1) {
    PetscCall(SkuaResidualCreateStarForest(r, size, &sf));
    PetscCall(SkuaHaloCreate(sf, &field->halo));
    PetscCall(PetscSFDestroy(&sf));
  }
  field->size = size;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaLocalFieldGather(SkuaResidual r, Vec v, PetscInt size, SkuaLocalField *field)
{
  PetscScalar *vd;

  PetscFunctionBegin;
  PetscCall(SetUpField(r, size, field));
  PetscCall(SkuaVecOpen(v, SKUA_READ, &vd));
  if (field->halo) PetscCall(SkuaHaloForwardBegin(field->halo, vd));
  SkuaCallDevice(r, skua_start_copy(field->values, vd, (size_t)v->map->n * sizeof(*vd)));
  if (field->halo) PetscCall(SkuaHaloForwardEnd(field->halo, field->values ? field->values + v->map->n : NULL));
  PetscCall(SkuaVecClose(v, SKUA_READ, &vd));
  PetscFunctionReturn(PETSC_SUCCESS);
}
