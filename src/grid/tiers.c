/* Sorts local polynomials by their tiers, for the kernels that visit only the functions that are not zero at a point. */
#include "grid/impl.h"

/* For the nodes in the order `sorted`: each one's tier on each axis, and its number within that. Tier t of axis j is described in
   group[slot[j * tiers + t]]; the slot is -1 if no node has that tier, or its function is the constant 1. */
static PetscErrorCode Locate(SkuaGrid grid, const PetscInt sorted[], SkuaIndices *places, SkuaIndices *within, PetscInt tiers,
                             PetscInt slot[], skua_group group[])
{
  const PetscInt  d      = grid->dimension;
  const PetscInt *before = NULL;

  PetscFunctionBegin;
  PetscCall(SkuaIndicesCreate(d, grid->nodes.count, places));
  PetscCall(SkuaIndicesCreate(d, grid->nodes.count, within));
  for (PetscInt i = 0; i < d * tiers; i++) slot[i] = -1;
  for (PetscInt i = 0; i < grid->nodes.count; i++) {
    const PetscInt *index = SkuaIndexAt(&grid->nodes, sorted[i]);
    PetscInt       *tier = SkuaIndexAt(places, i), *k = SkuaIndexAt(within, i);

    for (PetscInt j = 0; j < d; j++) {
      if (before && index[j] == before[j]) {
        tier[j] = tier[j - d];
        k[j]    = k[j - d];
        continue;
      }
      const SkuaPiece piece = SkuaRulePiece(grid->rule, index[j]);
      PetscInt       *own   = &slot[j * tiers + piece.tier];

      tier[j] = piece.tier;
      k[j]    = piece.k;
      if (*own >= 0 || piece.group.shape == SKUA_ONE) continue;
      *own             = grid->sparse.tiers++;
      group[*own]      = piece.group;
      group[*own].axis = j;
    }
    before = index;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A tier's functions rise with their nodes' numbers. So a stable sort of sorted nodes by their tiers leaves rising keys in each term. */
PetscErrorCode SkuaGridSetUpTiers(SkuaGrid grid)
{
  const PetscInt               d = grid->dimension, count = grid->nodes.count;
  const PetscInt               tiers = SkuaRuleTiers(grid->rule, SkuaIndicesHighest(&grid->nodes, -1));
  skua_sparse_basis           *basis = &grid->sparse;
  SKUA_HOST_SCOPED PetscInt   *slot = NULL, *sorted = NULL, *order = NULL, *first = NULL;
  SKUA_HOST_SCOPED int64_t    *key   = NULL;
  SKUA_HOST_SCOPED skua_group *group = NULL;
  SKUA_INDICES(places);
  SKUA_INDICES(within);
  SKUA_INDICES(terms);

  PetscFunctionBegin;
  PetscCall(PetscMalloc1((size_t)d * tiers, &slot));
  PetscCall(PetscMalloc1((size_t)d * tiers, &group));
  PetscCall(SkuaIndicesOrder(&grid->nodes, &sorted));
  PetscCall(Locate(grid, sorted, &places, &within, tiers, slot, group));
  PetscCall(SkuaIndicesOrder(&places, &order));
  PetscCall(PetscMalloc1(count, &grid->term));
  PetscCall(PetscMalloc1(count + 1, &first));
  PetscCall(PetscCalloc1(count, &key));
  for (PetscInt i = 0; i < count; i++) {
    const PetscInt *place = SkuaIndexAt(&places, order[i]);

    if (i == 0 || SkuaIndexCompare(d, place, SkuaIndexAt(&places, order[i - 1]))) first[terms.count++] = i;
    grid->term[sorted[order[i]]] = terms.count - 1;
  }
  first[terms.count] = count;
  PetscCall(SkuaIndicesCreate(d, terms.count, &grid->tiers));
  PetscCall(SkuaIndicesCreate(d, terms.count, &terms));
  for (PetscInt t = 0; t < terms.count; t++) {
    const PetscInt *own  = SkuaIndexAt(&places, order[first[t]]);
    SkuaCount       keys = 1;

    for (PetscInt j = 0; j < d; j++) {
      const PetscInt tier = slot[j * tiers + own[j]], of = tier < 0 ? 1 : group[tier].count;

      keys *= (SkuaCount)of;
      PetscCheck(keys <= 0x1p62, grid->hdr.comm, PETSC_ERR_ARG_OUTOFRANGE,
                 "Multi-index %" PetscInt_FMT " is too deep: its levels have more than 2^62 cells together", sorted[order[first[t]]]);
      SkuaIndexAt(&grid->tiers, t)[j] = own[j];
      SkuaIndexAt(&terms, t)[j]       = tier;
      for (PetscInt i = first[t]; i < first[t + 1] && of > 1; i++) key[i] = key[i] * of + SkuaIndexAt(&within, order[i])[j];
    }
  }
  for (PetscInt i = 0; i < count; i++) order[i] = sorted[order[i]];
  PetscCall(SkuaIndicesToTerms(&terms, &basis->terms));
  PetscCall(SkuaMallocCopy(grid, basis->tiers, group, &basis->tier));
  PetscCall(SkuaMallocCopy(grid, terms.count + 1, first, &basis->first));
  PetscCall(SkuaMallocCopy(grid, count, key, &basis->key));
  PetscCall(SkuaMallocCopy(grid, count, order, &basis->column));
  PetscFunctionReturn(PETSC_SUCCESS);
}
