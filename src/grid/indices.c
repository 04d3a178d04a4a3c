/* Lists of multi-indices. Sorted means lexicographically, with the first axis the most significant. */
#include "grid/impl.h"

void SkuaIndicesLeave(SkuaIndices *list)
{
  SkuaHostLeave(&list->index);
}

PetscErrorCode SkuaIndicesCreate(PetscInt dimension, PetscInt count, SkuaIndices *list)
{
  PetscInt numbers;

  PetscFunctionBegin;
  PetscCall(PetscIntMultError(count, dimension, &numbers));
  *list = (SkuaIndices){dimension, count, NULL};
  PetscCall(PetscCalloc1(numbers, &list->index));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each multi-index is the one before with its last number raised. Where that passes the depth or a limit, the number becomes 0 and the one
   before it is raised instead. */
PetscErrorCode SkuaIndicesCreateFull(SkuaGrid grid, SkuaRule rule, SkuaIndices *list)
{
  const PetscInt dimension = grid->dimension;
  PetscInt64     spare     = (PetscInt64)grid->depth * SkuaGridLeastWeight(grid);
  SkuaCount      count     = 0;

  PetscFunctionBegin;
  PetscCall(SkuaGridCountFull(grid, rule, SKUA_COUNT_NODES, &count));
  PetscCall(SkuaIndicesCreate(dimension, (PetscInt)count, list));
  for (PetscInt i = 1; i < list->count; i++) {
    PetscInt *index = SkuaIndexAt(list, i);

    PetscCall(PetscArraycpy(index, index - dimension, dimension));
    for (PetscInt j = dimension - 1;; j--) {
      const PetscInt64 weight = SkuaGridAxisWeight(grid, j);

      spare += weight * SkuaRuleLevel(rule, index[j]++);
      const PetscInt level = SkuaRuleLevel(rule, index[j]);
      if (weight * level <= spare && level <= SkuaGridLevelLimit(grid, j)) {
        spare -= weight * level;
        break;
      }
      index[j] = 0;
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int CompareAt(const SkuaIndices *list, const PetscInt order[], PetscInt rank, const PetscInt index[])
{
  return SkuaIndexCompare(list->dimension, SkuaIndexAt(list, order ? order[rank] : rank), index);
}

/* Moves `*begin` to where the multi-index belongs, which must not be past `end`. */
static PetscInt Bisect(const SkuaIndices *list, const PetscInt order[], const PetscInt index[], PetscInt *begin, PetscInt end)
{
  while (*begin < end) {
    const PetscInt middle = *begin + (end - *begin) / 2;

    if (CompareAt(list, order, middle, index) < 0) *begin = middle + 1;
    else end = middle;
  }
  return *begin == list->count || CompareAt(list, order, *begin, index) ? -1 : order ? order[*begin] : *begin;
}

PetscInt SkuaIndicesFind(const SkuaIndices *list, const PetscInt order[], const PetscInt index[])
{
  return Bisect(list, order, index, &(PetscInt){0}, list->count);
}

/* It first takes doubling steps from `*near`, until it has passed the multi-index. */
PetscInt SkuaIndicesSeek(const SkuaIndices *list, const PetscInt order[], const PetscInt index[], PetscInt *near)
{
  PetscInt end = *near;

  for (PetscInt64 step = 1; *near > 0 && CompareAt(list, order, *near - 1, index) >= 0; step *= 2) {
    end = *near - 1;
    *near -= (PetscInt)PetscMin(step, *near);
  }
  for (PetscInt64 step = 1; end < list->count && CompareAt(list, order, end, index) < 0; step *= 2) {
    *near = end + 1;
    end += (PetscInt)PetscMin(step, list->count - end);
  }
  return Bisect(list, order, index, near, end);
}

PetscErrorCode SkuaIndicesCreateDistinct(const SkuaIndices *list, SkuaIndices *distinct)
{
  SKUA_HOST_SCOPED PetscInt *order = NULL;

  PetscFunctionBegin;
  PetscCall(SkuaIndicesOrder(list, &order));
  PetscCall(SkuaIndicesCreate(list->dimension, list->count, distinct));
  distinct->count = 0;
  for (PetscInt i = 0; i < list->count; i++) {
    const PetscInt *index = SkuaIndexAt(list, order[i]);

    if (i > 0 && !SkuaIndexCompare(list->dimension, index, SkuaIndexAt(list, order[i - 1]))) continue;
    PetscCall(PetscArraycpy(SkuaIndexAt(distinct, distinct->count), index, list->dimension));
    distinct->count++;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscInt SkuaIndicesHighest(const SkuaIndices *list, PetscInt axis)
{
  const size_t numbers = (size_t)list->count * list->dimension;
  PetscInt     highest = 0;

  if (axis < 0)
    for (size_t i = 0; i < numbers; i++) highest = PetscMax(highest, list->index[i]);
  else
    for (size_t i = (size_t)axis; i < numbers; i += (size_t)list->dimension) highest = PetscMax(highest, list->index[i]);
  return highest;
}

PetscErrorCode SkuaIndicesToTerms(const SkuaIndices *slots, skua_terms *terms)
{
  SKUA_HOST_SCOPED PetscInt *packed = NULL;
  const size_t               count  = (size_t)slots->count;

  PetscFunctionBegin;
  *terms = (skua_terms){.count = slots->count};
  PetscCall(PetscMalloc1(count * slots->dimension, &packed));
  for (size_t i = 0; i < count; i++) {
    PetscInt width = 0;

    for (PetscInt j = 0; j < slots->dimension; j++)
      if (SkuaIndexAt(slots, (PetscInt)i)[j] >= 0) packed[width++ * count + i] = SkuaIndexAt(slots, (PetscInt)i)[j];
    terms->width = PetscMax(terms->width, width);
    while (width < slots->dimension) packed[width++ * count + i] = -1;
  }
  PetscCall(SkuaMallocCopy(NULL, count * terms->width, packed, &terms->slot));
  PetscFunctionReturn(PETSC_SUCCESS);
}
