/* Sorts local polynomials by their tiers, for the kernels that visit only the functions that are not zero at a point. */
#include "grid/impl.h"

/* Gives each node 2 d numbers in `places`: its tier on each axis, and then its number within each of those. Tier t of axis j is described
   in group[slot[j * tiers + t]]; the slot is -1 if no node has that tier, or its function is the constant 1. */
static PetscErrorCode Locate(SkuaGrid grid, SkuaIndices *places, PetscInt tiers, PetscInt slot[], skua_group group[])
{
  const PetscInt d = grid->dimension;

  PetscFunctionBegin;
  PetscCall(SkuaIndicesCreate(2 * d, grid->nodes.count, places));
  for (PetscInt i = 0; i < d * tiers; i++) slot[i] = -1;
  for (PetscInt i = 0; i < grid->nodes.count; i++)
    for (PetscInt j = 0; j < d; j++) {
      const SkuaPiece piece = SkuaRulePiece(grid->rule, SkuaIndexAt(&grid->nodes, i)[j]);
      PetscInt       *own   = &slot[j * tiers + piece.tier];

      SkuaIndexAt(places, i)[j]     = piece.tier;
      SkuaIndexAt(places, i)[d + j] = piece.k;
      if (*own >= 0 || piece.group.shape == SKUA_ONE) continue;
      *own             = grid->sparse.tiers++;
      group[*own]      = piece.group;
      group[*own].axis = j;
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridSetUpTiers(SkuaGrid grid)
{
  const PetscInt               d = grid->dimension, count = grid->nodes.count;
  const PetscInt               tiers = SkuaRuleTiers(grid->rule, SkuaIndicesHighest(&grid->nodes, -1));
  skua_sparse_basis           *basis = &grid->sparse;
  SKUA_HOST_SCOPED PetscInt   *slot = NULL, *order = NULL, *first = NULL;
  SKUA_HOST_SCOPED int64_t    *key   = NULL;
  SKUA_HOST_SCOPED skua_group *group = NULL;
  SKUA_INDICES(places);
  SKUA_INDICES(terms);

  PetscFunctionBegin;
  PetscCall(PetscMalloc1((size_t)d * tiers, &slot));
  PetscCall(PetscMalloc1((size_t)d * tiers, &group));
  PetscCall(Locate(grid, &places, tiers, slot, group));
  PetscCall(SkuaIndicesOrder(&places, &order));
  PetscCall(PetscMalloc1(count, &grid->term));
  PetscCall(PetscMalloc1(count + 1, &first));
  PetscCall(PetscCalloc1(count, &key));
  for (PetscInt i = 0; i < count; i++) {
    const PetscInt *place = SkuaIndexAt(&places, order[i]);

    if (i == 0 || SkuaIndexCompare(d, place, SkuaIndexAt(&places, order[i - 1]))) first[terms.count++] = i;
    grid->term[order[i]] = terms.count - 1;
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
                 "Multi-index %" PetscInt_FMT " is too deep: its levels have more than 2^62 cells together", order[first[t]]);
      SkuaIndexAt(&grid->tiers, t)[j] = own[j];
      SkuaIndexAt(&terms, t)[j]       = tier;
      for (PetscInt i = first[t]; i < first[t + 1] && of > 1; i++) key[i] = key[i] * of + SkuaIndexAt(&places, order[i])[d + j];
    }
  }
  PetscCall(SkuaIndicesToTerms(&terms, &basis->terms));
  PetscCall(SkuaMallocCopy(grid, basis->tiers, group, &basis->tier));
  PetscCall(SkuaMallocCopy(grid, terms.count + 1, first, &basis->first));
  PetscCall(SkuaMallocCopy(grid, count, key, &basis->key));
  PetscCall(SkuaMallocCopy(grid, count, order, &basis->column));
  PetscFunctionReturn(PETSC_SUCCESS);
}
