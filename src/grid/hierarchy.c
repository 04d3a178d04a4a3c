/* Hierarchical bases: a node's function is one term, whose factors are the functions of its numbers on each axis. Factors that are 1 are
 * left out. */
#include "grid/impl.h"

/* Each node number that occurs on an axis gets a slot, and a group of that one function. */
static PetscErrorCode DescribeAxis(SkuaGrid grid, PetscInt j, SkuaIndices *slots, skua_group groups[])
{
  const SkuaIndices         *nodes    = &grid->nodes;
  SKUA_HOST_SCOPED PetscInt *order    = NULL;
  PetscInt                   slot     = -1;
  PetscReal                  position = 0;
  SKUA_INDICES(numbers);

  PetscFunctionBegin;
  PetscCall(SkuaIndicesCreate(1, nodes->count, &numbers));
  for (PetscInt i = 0; i < nodes->count; i++) numbers.index[i] = SkuaIndexAt(nodes, i)[j];
  PetscCall(SkuaIndicesOrder(&numbers, &order));
  for (PetscInt i = 0; i < nodes->count; i++) {
    if (i == 0 || numbers.index[order[i]] != numbers.index[order[i - 1]]) {
      SkuaPiece piece = SkuaRulePiece(grid->rule, numbers.index[order[i]]);

      position         = piece.position;
      piece.group.axis = j;
      piece.group.slot = slot = piece.group.shape == SKUA_ONE ? -1 : grid->dense.slots++;
      piece.group.count       = 1;
      piece.group.first += piece.group.stride * (PetscReal)piece.k;
      if (slot >= 0) groups[grid->dense.groups++] = piece.group;
    }
    SkuaIndexAt(slots, order[i])[j]                  = slot;
    grid->positions[order[i] * nodes->dimension + j] = position;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DescribePieces(SkuaGrid grid, SkuaIndices *slots, skua_group groups[])
{
  PetscFunctionBegin;
  for (PetscInt j = 0; j < grid->dimension; j++) PetscCall(DescribeAxis(grid, j, slots, groups));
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
  PetscCall(PetscMalloc1(grid->nodes.count * grid->dimension, &grid->positions));
  PetscCall(PetscMalloc1(MostGroups(grid), &groups));
  PetscCall((SkuaRuleIsSequence(grid->rule) ? DescribeNewton : DescribePieces)(grid, &slots, groups));
  PetscCall(SkuaIndicesToTerms(&slots, &grid->dense.terms));
  PetscCall(SkuaMallocCopy(grid, grid->dense.groups, groups, &grid->dense.group));
  PetscFunctionReturn(PETSC_SUCCESS);
}
