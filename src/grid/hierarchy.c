/* Hierarchical bases: a node's function is one product, of the functions of its numbers on each axis. Factors that are 1 are left out. */
#include "grid/impl.h"

/* Each number that occurs on an axis gets a slot. */
static PetscErrorCode DescribePieces(SkuaGrid grid, SkuaIndices *slots, PetscSegBuffer groups)
{
  const SkuaIndices         *nodes = &grid->nodes;
  SKUA_HOST_SCOPED PetscInt *used  = NULL;
  skua_group                *group;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(nodes->count, &used));
  for (PetscInt j = 0; j < nodes->dimension; j++) {
    PetscInt count = nodes->count, place;

    for (PetscInt i = 0; i < count; i++) used[i] = SkuaIndexAt(nodes, i)[j];
    PetscCall(PetscSortRemoveDupsInt(&count, used));
    const PetscInt constant = SkuaRulePiece(grid->rule, used[0]).group.shape == SKUA_ONE, first = grid->dense.slots - constant;
    for (PetscInt u = constant; u < count; u++) {
      const SkuaPiece piece = SkuaRulePiece(grid->rule, used[u]);

      PetscCall(PetscSegBufferGet(groups, 1, &group));
      *group       = piece.group;
      group->axis  = j;
      group->slot  = grid->dense.slots++;
      group->count = 1;
      group->first += group->stride * (double)piece.k;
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

/* Function p > 0 vanishes at the nodes before p, and is 1 at its own. */
static PetscErrorCode DescribeNewton(SkuaGrid grid, SkuaIndices *slots, PetscSegBuffer groups)
{
  const SkuaIndices          *nodes   = &grid->nodes;
  const PetscInt              highest = SkuaIndicesHighest(nodes, -1);
  SKUA_HOST_SCOPED PetscReal *z = NULL, *weight = NULL;
  skua_group                 *group;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(highest + 1, &z));
  PetscCall(PetscMalloc1(highest + 1, &weight));
  PetscCall(SkuaRulePositions(grid->rule, highest, z, NULL));
  for (PetscInt p = 1; p <= highest; p++) {
    PetscReal product = 1;

    for (PetscInt q = 0; q < p; q++) product *= 2 * (z[p] - z[q]);
    weight[p - 1] = 1 / product;
  }
  PetscCall(SkuaMallocCopy(grid, highest, z, &grid->dense.node));
  PetscCall(SkuaMallocCopy(grid, highest, weight, &grid->dense.weight));
  for (PetscInt j = 0; j < nodes->dimension; j++) {
    PetscCall(PetscSegBufferGet(groups, 1, &group));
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

static PetscErrorCode Describe(SkuaGrid grid, PetscSegBuffer groups)
{
  skua_group *group;
  size_t      count;
  SKUA_INDICES(slots);

  PetscFunctionBegin;
  PetscCall(SkuaIndicesCreate(grid->dimension, (double)grid->nodes.count, "nodes", &slots));
  PetscCall(PetscMalloc1(grid->nodes.count * grid->dimension, &grid->positions));
  PetscCall((SkuaRuleIsSequence(grid->rule) ? DescribeNewton : DescribePieces)(grid, &slots, groups));
  PetscCall(SkuaIndicesToProducts(&slots, &grid->dense.terms));
  PetscCall(PetscSegBufferGetSize(groups, (void *)&count));
  PetscCall(PetscSegBufferExtractInPlace(groups, &group));
  grid->dense.groups = (PetscInt)count;
  PetscCall(SkuaMallocCopy(grid, count, group, &grid->dense.group));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridSetUpHierarchy(SkuaGrid grid)
{
  PetscSegBuffer groups;

  PetscFunctionBegin;
  PetscCall(PetscSegBufferCreate(sizeof(skua_group), 64, &groups));
  const PetscErrorCode error = Describe(grid, groups);
  PetscCall(PetscSegBufferDestroy(&groups));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}
