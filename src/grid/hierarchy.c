/* Hierarchical bases: a node's function is one term, whose factors are the functions of its numbers on each axis. Factors that are 1 are
 * left out. */
#include "grid/impl.h"

/* Each node number that occurs on an axis gets a slot, and a group of that one function. */
static PetscErrorCode DescribePieces(SkuaGrid grid, SkuaIndices *slots, skua_group groups[])
{
  const SkuaIndices         *nodes = &grid->nodes;
  SKUA_HOST_SCOPED PetscInt *used  = NULL;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(nodes->count, &used));
  for (PetscInt j = 0; j < nodes->dimension; j++) {
    PetscInt count = nodes->count, place;

    for (PetscInt i = 0; i < count; i++) used[i] = SkuaIndexAt(nodes, i)[j];
    PetscCall(PetscSortRemoveDupsInt(&count, used));
    const PetscInt constant = SkuaRulePiece(grid->rule, used[0]).group.shape == SKUA_ONE, first = grid->dense.slots - constant;
    for (PetscInt u = constant; u < count; u++) {
      const SkuaPiece piece = SkuaRulePiece(grid->rule, used[u]);
      skua_group     *group = &groups[grid->dense.groups++];

      *group       = piece.group;
      group->axis  = j;
      group->slot  = grid->dense.slots++;
      group->count = 1;
      group->first += group->stride * (PetscReal)piece.k;
    }
    for (PetscInt i = 0; i < nodes->count; i++) {
      const PetscInt number = SkuaIndexAt(nodes, i)[j];

      PetscCall(PetscFindInt(number, count, used, &place));
      SkuaIndexAt(slots, i)[j]                  = place < constant ? -1 : first + place;
      grid->positions[i * nodes->dimension + j] = SkuaRulePiece(grid->rule, number).position;
    }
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
    PetscReal at_node = 1;

    for (PetscInt q = 0; q < p; q++) at_node *= 2 * (z[p] - z[q]);
    weight[p - 1] = 1 / at_node;
  }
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
