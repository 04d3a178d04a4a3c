/* Sorts local polynomials by their tiers, for the kernels that visit only the functions that are not zero at a point. */
#include "grid/impl.h"

typedef struct {
  PetscInt     tiers; /* that an axis may have */
  PetscInt    *slot;  /* tier t of axis j is described in group[slot[j * tiers + t]]; -1 if no node has it, or its function is 1 */
  skua_group  *group;
  SkuaIndexSet terms; /* the vectors of tiers, in the order in which they were met */
  int64_t     *key;   /* of each node within its term */

  /* The pieces of the node in hand, and their tiers. */
  SkuaPiece *piece;
  PetscInt  *tier;
} Census;

static void LeaveCensus(Census *census)
{
  SkuaIndexSetLeave(&census->terms);
  (void)PetscFree5(census->slot, census->group, census->key, census->piece, census->tier);
}

static PetscErrorCode DescribeTerm(SkuaGrid grid, PetscInt node, Census *census)
{
  SkuaCount keys = 1;

  PetscFunctionBegin;
  for (PetscInt j = 0; j < grid->dimension; j++) {
    const SkuaPiece *piece = &census->piece[j];
    PetscInt *const  slot  = &census->slot[j * census->tiers + piece->tier];

    keys *= (SkuaCount)piece->group.count;
    if (*slot >= 0 || piece->group.shape == SKUA_ONE) continue;
    *slot                     = grid->sparse.tiers++;
    census->group[*slot]      = piece->group;
    census->group[*slot].axis = j;
  }
  PetscCheck(keys <= 0x1p62, grid->hdr.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "Multi-index %" PetscInt_FMT " is too deep: its levels have more than 2^62 cells together", node);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Finds each node's position, key and term. In sorted order, a node has most of its pieces in common with the one before. */
static PetscErrorCode TakeCensus(SkuaGrid grid, const PetscInt sorted[], Census *census)
{
  const PetscInt d = grid->dimension;

  PetscFunctionBegin;
  for (PetscInt i = 0, term = 0; i < grid->nodes.count; i++) {
    const PetscInt  node = sorted[i], known = census->terms.list.count;
    const PetscInt *index = SkuaIndexAt(&grid->nodes, node), *before = i ? SkuaIndexAt(&grid->nodes, sorted[i - 1]) : NULL;
    bool            same_term = before;
    int64_t         key       = 0;

    for (PetscInt j = 0; j < d; j++) {
      if (before && index[j] == before[j]) continue;
      census->piece[j] = SkuaRulePiece(grid->rule, index[j]);
      same_term        = same_term && census->tier[j] == census->piece[j].tier;
      census->tier[j]  = census->piece[j].tier;
    }
    if (!same_term) PetscCall(SkuaIndexSetAdd(&census->terms, census->tier, &term));
    if (term == known) PetscCall(DescribeTerm(grid, node, census));
    for (PetscInt j = 0; j < d; j++) {
      key                           = key * census->piece[j].group.count + census->piece[j].k;
      grid->positions[node * d + j] = census->piece[j].position;
    }
    census->key[node] = key;
    grid->term[node]  = term;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Numbers the terms in sorted order, in `grid->term` too. */
static PetscErrorCode SortTerms(SkuaGrid grid, const Census *census)
{
  const SkuaIndices         *met   = &census->terms.list;
  SKUA_HOST_SCOPED PetscInt *order = NULL, *number = NULL;
  SKUA_INDICES(slots);

  PetscFunctionBegin;
  PetscCall(SkuaIndicesOrder(met, &order));
  PetscCall(PetscMalloc1(met->count, &number));
  PetscCall(SkuaIndicesCreate(met->dimension, met->count, &grid->tiers));
  PetscCall(SkuaIndicesCreate(met->dimension, met->count, &slots));
  for (PetscInt t = 0; t < met->count; t++) {
    const PetscInt *tier = SkuaIndexAt(met, order[t]);

    number[order[t]] = t;
    for (PetscInt j = 0; j < met->dimension; j++) {
      SkuaIndexAt(&grid->tiers, t)[j] = tier[j];
      SkuaIndexAt(&slots, t)[j]       = census->slot[j * census->tiers + tier[j]];
    }
  }
  for (PetscInt node = 0; node < grid->nodes.count; node++) grid->term[node] = number[grid->term[node]];
  PetscCall(SkuaIndicesToTerms(&slots, &grid->sparse.terms));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A tier's functions rise with their nodes' numbers. So a stable sort of sorted nodes by their terms leaves rising keys in each. */
static PetscErrorCode ListFunctions(SkuaGrid grid, const PetscInt sorted[], const Census *census)
{
  const PetscInt             count = grid->nodes.count, terms = grid->tiers.count;
  SKUA_HOST_SCOPED PetscInt *first = NULL, *column = NULL;
  SKUA_HOST_SCOPED int64_t  *key = NULL;

  PetscFunctionBegin;
  PetscCall(SkuaSortIntoBins(count, sorted, grid->term, terms, &first, &column));
  PetscCall(PetscMalloc1(count, &key));
  for (PetscInt p = 0; p < count; p++) key[p] = census->key[column[p]];
  PetscCall(SkuaMallocCopy(grid, terms + 1, first, &grid->sparse.first));
  PetscCall(SkuaMallocCopy(grid, count, key, &grid->sparse.key));
  PetscCall(SkuaMallocCopy(grid, count, column, &grid->sparse.column));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridSetUpTiers(SkuaGrid grid)
{
  const PetscInt d = grid->dimension, count = grid->nodes.count, tiers = SkuaRuleTiers(grid->rule, SkuaIndicesHighest(&grid->nodes, -1));
  SKUA_SCOPED_BY(LeaveCensus) Census census = {.tiers = tiers, .terms.list.dimension = d};
  SKUA_HOST_SCOPED PetscInt         *sorted = NULL;

  PetscFunctionBegin;
  PetscCall(PetscMalloc5((size_t)d * tiers, &census.slot, (size_t)d * tiers, &census.group, count, &census.key, d, &census.piece, d,
                         &census.tier));
  for (PetscInt i = 0; i < d * tiers; i++) census.slot[i] = -1;
  PetscCall(PetscMalloc1(count, &grid->term));
  PetscCall(PetscMalloc1(count * d, &grid->positions));
  PetscCall(SkuaIndicesOrder(&grid->nodes, &sorted));
  PetscCall(TakeCensus(grid, sorted, &census));
  PetscCall(SkuaMallocCopy(grid, grid->sparse.tiers, census.group, &grid->sparse.tier));
  PetscCall(SortTerms(grid, &census));
  PetscCall(ListFunctions(grid, sorted, &census));
  PetscFunctionReturn(PETSC_SUCCESS);
}
