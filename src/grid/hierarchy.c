/* Hierarchical bases: a node's function is one term, whose factors are the functions of its numbers on each axis. Factors that are 1 are
 * left out. */
#include "grid/impl.h"

/* Lists each pair of an axis and a number once, and gives their places in `slots`. Sorted nodes mostly repeat the numbers before them. */
static PetscErrorCode FindFactors(const SkuaIndices *nodes, SkuaIndexSet *factors, SkuaIndices *slots)
{
  const PetscInt d = nodes->dimension;

  PetscFunctionBegin;
  factors->list.dimension = 2;
  for (PetscInt i = 0; i < nodes->count; i++) {
    const PetscInt *index = SkuaIndexAt(nodes, i);
    PetscInt       *place = SkuaIndexAt(slots, i);

    for (PetscInt j = 0; j < d; j++) {
      if (i && index[j] == index[j - d]) place[j] = place[j - d];
      else PetscCall(SkuaIndexSetAdd(factors, (PetscInt[]){j, index[j]}, &place[j]));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each node number that occurs on an axis gets a slot, and a group of that one function. */
static PetscErrorCode DescribePieces(SkuaGrid grid, SkuaIndices *slots, skua_group groups[])
{
  SKUA_HOST_SCOPED PetscInt  *order = NULL, *slot = NULL;
  SKUA_HOST_SCOPED PetscReal *position = NULL;
  SKUA_INDEX_SET(factors);

  PetscFunctionBegin;
  PetscCall(FindFactors(&grid->nodes, &factors, slots));
  PetscCall(SkuaIndicesOrder(&factors.list, &order));
  PetscCall(PetscMalloc1(factors.list.count, &slot));
  PetscCall(PetscMalloc1(factors.list.count, &position));
  for (const PetscInt *f = order; f < order + factors.list.count; f++) {
    SkuaPiece piece = SkuaRulePiece(grid->rule, SkuaIndexAt(&factors.list, *f)[1]);

    position[*f]     = piece.position;
    piece.group.axis = SkuaIndexAt(&factors.list, *f)[0];
    piece.group.slot = slot[*f] = piece.group.shape == SKUA_ONE ? -1 : grid->dense.slots++;
    piece.group.count           = 1;
    piece.group.first += piece.group.stride * (PetscReal)piece.k;
    if (slot[*f] >= 0) groups[grid->dense.groups++] = piece.group;
  }
  for (PetscInt n = 0; n < slots->count * slots->dimension; n++) {
    grid->positions[n] = position[slots->index[n]];
    slots->index[n]    = slot[slots->index[n]];
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Newton's polynomials, as one group for each axis. Function p > 0 vanishes at the nodes before p, and is 1 at its own. */
static PetscErrorCode DescribeNewton(SkuaGrid grid, SkuaIndices *slots, skua_group groups[])
{
  const SkuaIndices          *nodes   = &grid->nodes;
  const PetscInt              highest = SkuaIndicesHighest(nodes, -1);
  SKUA_HOST_SCOPED PetscReal *z = NULL, *weight = NULL;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(highest + 1, &z));
  PetscCall(PetscMalloc1(highest + 1, &weight));
  PetscCall(SkuaRulePositions(grid->rule, highest, z, NULL));
  for (PetscInt p = 1; p <= highest; p++) {
    double at_node = 1;

    for (PetscInt q = 0; q < p; q++) at_node *= 2 * (z[p] - z[q]);
    weight[p - 1] = 1 / at_node;
  }
  grid->dense.nodes = highest;
  PetscCall(SkuaMallocCopy(grid, highest, z, &grid->dense.node));
  PetscCall(SkuaMallocCopy(grid, highest, weight, &grid->dense.weight));
  for (PetscInt j = 0; j < nodes->dimension; j++) {
    skua_group *group = &groups[grid->dense.groups++];

    *group = (skua_group){.shape = SKUA_NEWTON, .axis = j, .count = SkuaIndicesHighest(nodes, j), .slot = grid->dense.slots};
    grid->dense.slots += group->count;
    for (PetscInt i = 0; i < nodes->count; i++) {
      const PetscInt p = SkuaIndexAt(nodes, i)[j];

      SkuaIndexAt(slots, i)[j]                  = p ? group->slot + p - 1 : -1;
      grid->positions[i * nodes->dimension + j] = z[p];
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static size_t MostGroups(SkuaGrid grid)
{
  size_t most = 0;

  for (PetscInt j = 0; j < grid->dimension; j++)
    most += SkuaRuleIsSequence(grid->rule) ? 1 : (size_t)PetscMin(grid->nodes.count, SkuaIndicesHighest(&grid->nodes, j) + 1);
  return most;
}

PetscErrorCode SkuaGridSetUpHierarchy(SkuaGrid grid)
{
  SKUA_HOST_SCOPED skua_group *groups = NULL;
  SKUA_INDICES(slots);

  PetscFunctionBegin;
  PetscCall(SkuaIndicesCreate(grid->dimension, grid->nodes.count, &slots));
  if (!grid->positions) PetscCall(PetscMalloc1(grid->nodes.count * grid->dimension, &grid->positions));
  PetscCall(PetscMalloc1(MostGroups(grid), &groups));
  PetscCall((SkuaRuleIsSequence(grid->rule) ? DescribeNewton : DescribePieces)(grid, &slots, groups));
  PetscCall(SkuaIndicesToTerms(&slots, &grid->dense.terms));
  PetscCall(SkuaMallocCopy(grid, grid->dense.groups, groups, &grid->dense.group));
  PetscFunctionReturn(PETSC_SUCCESS);
}
