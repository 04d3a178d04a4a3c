/* Which nodes a rank's sites read, and how their values get there. */
#pragma once

#include "halo/halo.h"

/* Local nodes count the rank's own, then its ghosts. */
typedef struct {
  PetscLayout map; /* of global nodes to ranks */
  PetscInt    ghost_count, *ghosts;
} SkuaNodes;

static inline PetscInt SkuaNodesCount(const SkuaNodes *nodes)
{
  return nodes->map->n + nodes->ghost_count;
}

/* They start with no ghosts. Creating is collective. */
PetscErrorCode SkuaNodesCreate(MPI_Comm comm, PetscInt own, SkuaNodes *nodes);
PetscErrorCode SkuaNodesDestroy(SkuaNodes *nodes);

/* Turns global entries of a vector with `size` numbers for each node into local ones, in place. Negative ones stay. New ghosts come
   after the earlier ones, so earlier results stay valid; a SkuaLocalField must be reset. Not collective. */
PetscErrorCode SkuaNodesLocalize(SkuaNodes *nodes, PetscInt size, size_t length, PetscInt entries[]);

/* The star forest from the owners' entries of such a vector to the ghosts. The caller destroys it. */
PetscErrorCode SkuaNodesCreateStarForest(const SkuaNodes *nodes, PetscInt size, PetscSF *sf);

/* A vector's entries on the local nodes, on the device. */
typedef struct {
  PetscInt     size; /* numbers for each node */
  SkuaHalo     halo; /* NULL on one rank */
  PetscScalar *values;
} SkuaLocalField;

/* Fills a field from such a vector, as DMGlobalToLocal() would; and frees what it holds. */
PetscErrorCode SkuaLocalFieldGather(const SkuaNodes *nodes, Vec v, PetscInt size, SkuaLocalField *field);
PetscErrorCode SkuaLocalFieldReset(SkuaLocalField *field);
