/* Global bases, by Smolyak's combination: a weighted sum of interpolants on tensor products of nodes, one for each vector of levels.
   A node's function is the sum of its Lagrange polynomials in all the tensors that have it. */
#include "grid/impl.h"

/* The nodes of all levels of one axis, with level l from first[l] on. Each has its number, its position, and the weight of its Lagrange
   polynomial. In a point's table (see interop/grid/basis.h), every axis has a slot for each of them. */
typedef struct {
  PetscInt   levels, total;
  PetscInt  *first, *number;
  PetscReal *position, *weight;
} Levels;

static void FreeLevels(Levels *axis)
{
  (void)PetscFree(axis->first);
  (void)PetscFree3(axis->number, axis->position, axis->weight);
}

/* The polynomials of clenshaw-curtis-zero also vanish at -1 and 1, which have none of their own. */
static PetscInt EndNodes(SkuaRule rule)
{
  return rule.kind == SKUA_CLENSHAW_CURTIS_ZERO ? 2 : 0;
}

/* 1 / prod_(q != a) 2 (z_a - z_q). It can overflow halfway, so the exponent is kept apart. */
static PetscReal LagrangeWeight(PetscInt count, const PetscReal z[], PetscInt a)
{
  double mantissa = 1;
  int    exponent = 0, more;

  for (PetscInt q = 0; q < count; q++) {
    mantissa = frexp(q == a ? mantissa : mantissa * 2 * ((double)z[a] - z[q]), &more);
    exponent += more;
  }
  return ldexp(1 / mantissa, -exponent);
}

static PetscErrorCode CreateLevels(SkuaRule rule, PetscInt levels, Levels *axis)
{
  PetscFunctionBegin;
  axis->levels = levels;
  PetscCall(PetscCalloc1(levels + 1, &axis->first));
  for (PetscInt l = 0; l < levels; l++) axis->first[l + 1] = axis->first[l] + (PetscInt)SkuaRuleNodes(rule, l) + EndNodes(rule);
  axis->total = axis->first[levels];
  PetscCall(PetscCalloc3(axis->total, &axis->number, axis->total, &axis->position, axis->total, &axis->weight));
  for (PetscInt l = 0; l < levels; l++) {
    const PetscInt first = axis->first[l], count = axis->first[l + 1] - first;
    PetscReal     *z = axis->position + first;

    PetscCall(SkuaRulePositions(rule, l, z, axis->number + first));
    for (PetscInt end = 0; end < EndNodes(rule); end++) z[count - 1 - end] = end ? -1 : 1;
    for (PetscInt a = 0; a < count; a++) axis->weight[first + a] = LagrangeWeight(count, z, a);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode UploadLevels(SkuaGrid grid, const Levels *axis)
{
  skua_dense_basis            *basis = &grid->dense;
  SKUA_HOST_SCOPED skua_group *group = NULL;

  PetscFunctionBegin;
  PetscCall(PetscIntMultError(grid->dimension, axis->total, &basis->slots));
  basis->groups = grid->dimension * axis->levels;
  basis->nodes  = axis->total;
  PetscCall(PetscMalloc1(basis->groups, &group));
  for (PetscInt g = 0; g < basis->groups; g++) {
    const PetscInt j = g / axis->levels, first = axis->first[g % axis->levels], nodes = axis->first[g % axis->levels + 1] - first;

    group[g] = (skua_group){.shape      = SKUA_LAGRANGE,
                            .axis       = j,
                            .count      = nodes - EndNodes(grid->rule),
                            .slot       = j * axis->total + first,
                            .first_node = first,
                            .nodes      = nodes};
  }
  PetscCall(SkuaMallocCopy(grid, basis->groups, group, &basis->group));
  PetscCall(SkuaMallocCopy(grid, axis->total, axis->position, &basis->node));
  PetscCall(SkuaMallocCopy(grid, axis->total, axis->weight, &basis->weight));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindTensors(SkuaGrid grid, SkuaIndices *tensors)
{
  const SkuaIndices *given         = &grid->given;
  const SkuaRule     node_is_level = {SKUA_LEJA, 0}; /* one new node in each level */
  SKUA_INDICES(levels);

  PetscFunctionBegin;
  if (!given->count) {
    PetscCall(SkuaIndicesCreateFull(grid, node_is_level, tensors));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(SkuaIndicesCreate(given->dimension, given->count, &levels));
  for (PetscInt i = 0; i < given->count * given->dimension; i++) levels.index[i] = SkuaRuleLevel(grid->rule, given->index[i]);
  PetscCall(SkuaIndicesCreateDistinct(&levels, tensors));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The weight of T is the sum of (-1)^|e| over the e in {0, 1}^d for which T + e is a tensor: a difference along each axis in turn. */
static PetscErrorCode WeighTensors(SkuaGrid grid, const SkuaIndices *tensors, PetscReal weight[])
{
  SKUA_HOST_SCOPED PetscInt *below = NULL;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(tensors->dimension, &below));
  for (PetscInt t = 0; t < tensors->count; t++) weight[t] = 1;
  for (PetscInt j = 0; j < tensors->dimension; j++)
    for (PetscInt t = 0; t < tensors->count; t++) {
      if (!SkuaIndexAt(tensors, t)[j]) continue;
      PetscCall(PetscArraycpy(below, SkuaIndexAt(tensors, t), tensors->dimension));
      below[j]--;
      const PetscInt place = SkuaIndicesFind(tensors, NULL, below);
      PetscCheck(place >= 0, grid->hdr.comm, PETSC_ERR_ARG_WRONG,
                 "The multi-indices of %s must leave no level out, and one of level %" PetscInt_FMT " on axis %" PetscInt_FMT
                 " has none below it",
                 SkuaRuleNames[grid->rule.kind], below[j] + 1, j);
      weight[place] -= weight[t];
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridFindTensors(SkuaGrid grid, SkuaIndices *tensors, PetscReal **weight)
{
  PetscFunctionBegin;
  PetscCall(FindTensors(grid, tensors));
  PetscCall(PetscMalloc1(tensors->count, weight));
  PetscCall(WeighTensors(grid, tensors, *weight));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static SkuaCount TensorSize(SkuaRule rule, const SkuaIndices *tensors, PetscInt t)
{
  SkuaCount size = 1;

  for (PetscInt j = 0; j < tensors->dimension; j++) size *= SkuaRuleNodes(rule, SkuaIndexAt(tensors, t)[j]);
  return size;
}

/* The Lagrange polynomials of the tensors whose weight is not zero. */
typedef struct {
  SkuaIndices places, numbers; /* on each axis: the node's place in Levels, and its number */
  PetscReal  *weight;
} Terms;

static void FreeTerms(Terms *terms)
{
  SkuaIndicesLeave(&terms->places);
  SkuaIndicesLeave(&terms->numbers);
  SkuaHostLeave(&terms->weight);
}

static PetscErrorCode CreateTerms(SkuaGrid grid, const SkuaIndices *tensors, const PetscReal weight[], Terms *terms)
{
  SkuaCount count = 0, nodes = (SkuaCount)grid->given.count;

  PetscFunctionBegin;
  if (!grid->given.count) PetscCall(SkuaGridCountFull(grid, grid->rule, SKUA_COUNT_NODES, &nodes));
  for (PetscInt t = 0; t < tensors->count; t++) count += weight[t] != 0 ? TensorSize(grid->rule, tensors, t) : 0;
  PetscCall(SkuaGridCheckTerms(grid, nodes, count));
  PetscCall(SkuaIndicesCreate(grid->dimension, (PetscInt)count, &terms->places));
  PetscCall(SkuaIndicesCreate(grid->dimension, (PetscInt)count, &terms->numbers));
  PetscCall(PetscMalloc1(terms->places.count, &terms->weight));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void ListTerms(SkuaGrid grid, const SkuaIndices *tensors, const PetscReal weight[], const Levels *axis, Terms *terms)
{
  for (PetscInt t = 0, term = 0; t < tensors->count; t++) {
    const PetscInt size = weight[t] != 0 ? (PetscInt)TensorSize(grid->rule, tensors, t) : 0;

    for (PetscInt i = 0; i < size; i++, term++) {
      for (PetscInt j = 0, rest = i; j < grid->dimension; j++) {
        const PetscInt level = SkuaIndexAt(tensors, t)[j], nodes = axis->first[level + 1] - axis->first[level] - EndNodes(grid->rule);
        const PetscInt place = axis->first[level] + rest % nodes;

        SkuaIndexAt(&terms->places, term)[j]  = place;
        SkuaIndexAt(&terms->numbers, term)[j] = axis->number[place];
        rest /= nodes;
      }
      terms->weight[term] = weight[t];
    }
  }
}

/* The user's nodes, if there are any, keep their order. */
static PetscErrorCode FindNodes(SkuaGrid grid, const Terms *terms)
{
  PetscFunctionBegin;
  PetscCall(SkuaIndicesCreateDistinct(&terms->numbers, &grid->nodes));
  if (!grid->given.count || SkuaRuleIsGauss(grid->rule)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCheck(grid->nodes.count == grid->given.count, grid->hdr.comm, PETSC_ERR_ARG_WRONG,
             "The multi-indices of %s must fill their levels, which have %" PetscInt_FMT " nodes, and there are %" PetscInt_FMT,
             SkuaRuleNames[grid->rule.kind], grid->nodes.count, grid->given.count);
  PetscCall(PetscArraycpy(grid->nodes.index, grid->given.index, grid->nodes.count * grid->dimension));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Sorts the terms by their node, so that one thread adds them up, in a fixed order. */
static PetscErrorCode UploadTerms(SkuaGrid grid, const Levels *axis, const Terms *terms)
{
  const PetscInt              count = terms->places.count, d = grid->dimension;
  SKUA_HOST_SCOPED PetscInt  *node_order = NULL, *order = NULL, *first = NULL;
  SKUA_HOST_SCOPED PetscReal *weight = NULL;
  SKUA_INDICES(columns);
  SKUA_INDICES(slots);

  PetscFunctionBegin;
  PetscCall(SkuaIndicesOrder(&grid->nodes, &node_order));
  PetscCall(SkuaIndicesCreate(1, count, &columns));
  for (PetscInt t = 0; t < count; t++) columns.index[t] = SkuaIndicesFind(&grid->nodes, node_order, SkuaIndexAt(&terms->numbers, t));
  PetscCall(SkuaIndicesOrder(&columns, &order));
  PetscCall(SkuaIndicesCreate(d, count, &slots));
  PetscCall(PetscCalloc1(grid->nodes.count + 1, &first));
  PetscCall(PetscMalloc1(count, &weight));
  PetscCall(PetscMalloc1(grid->nodes.count * d, &grid->positions));
  for (PetscInt t = 0; t < count; t++) {
    const PetscInt column = columns.index[order[t]], *place = SkuaIndexAt(&terms->places, order[t]);

    first[column + 1] = t + 1;
    weight[t]         = terms->weight[order[t]];
    for (PetscInt j = 0; j < d; j++) {
      SkuaIndexAt(&slots, t)[j]       = place[j] == 0 && axis->first[1] == 1 ? -1 : j * axis->total + place[j]; /* a lone node's is 1 */
      grid->positions[column * d + j] = axis->position[place[j]];
    }
  }
  PetscCall(SkuaIndicesToTerms(&slots, &grid->dense.terms));
  PetscCall(SkuaMallocCopy(grid, grid->nodes.count + 1, first, &grid->dense.first_term));
  PetscCall(SkuaMallocCopy(grid, count, weight, &grid->dense.term_weight));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridSetUpTensors(SkuaGrid grid)
{
  SKUA_SCOPED_BY(FreeLevels) Levels axis   = {.first = NULL};
  SKUA_SCOPED_BY(FreeTerms) Terms   terms  = {.weight = NULL};
  SKUA_HOST_SCOPED PetscReal       *weight = NULL;
  SKUA_INDICES(tensors);

  PetscFunctionBegin;
  PetscCall(SkuaGridFindTensors(grid, &tensors, &weight));
  PetscCall(CreateTerms(grid, &tensors, weight, &terms));
  PetscCall(CreateLevels(grid->rule, SkuaIndicesHighest(&tensors, -1) + 1, &axis));
  ListTerms(grid, &tensors, weight, &axis, &terms);
  PetscCall(FindNodes(grid, &terms));
  PetscCall(UploadLevels(grid, &axis));
  PetscCall(UploadTerms(grid, &axis, &terms));
  PetscFunctionReturn(PETSC_SUCCESS);
}
