/* A list of multi-indices that grows, with a hash table of their places. The table is open, and at most half full. */
#include "grid/impl.h"

static size_t FirstBucket(const SkuaIndexSet *set, const PetscInt index[])
{
  uint64_t hash = 0;

  for (PetscInt j = 0; j < set->list.dimension; j++) hash = (hash + (uint64_t)index[j] + 1) * 0x9e3779b97f4a7c15U;
  return (size_t)((hash ^ hash >> 32) * 0xd6e8feb86659fd93U >> 24) & (set->buckets - 1);
}

/* The bucket that has this multi-index, or the empty one where it belongs. */
static PetscInt *Find(const SkuaIndexSet *set, const PetscInt index[])
{
  size_t b = FirstBucket(set, index);

  while (set->bucket[b] && SkuaIndexCompare(set->list.dimension, SkuaIndexAt(&set->list, set->bucket[b] - 1), index))
    b = (b + 1) & (set->buckets - 1);
  return set->bucket + b;
}

static PetscErrorCode Grow(SkuaIndexSet *set)
{
  PetscFunctionBegin;
  set->buckets = PetscMax(4 * set->buckets, 64);
  PetscCall(PetscRealloc(set->buckets / 2 * set->list.dimension * sizeof(PetscInt), &set->list.index));
  PetscCall(PetscFree(set->bucket));
  PetscCall(PetscCalloc1(set->buckets, &set->bucket));
  for (PetscInt i = 0; i < set->list.count; i++) *Find(set, SkuaIndexAt(&set->list, i)) = i + 1;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaIndexSetAdd(SkuaIndexSet *set, const PetscInt index[], PetscInt *place)
{
  SkuaIndices *list = &set->list;

  PetscFunctionBegin;
  if ((size_t)list->count == set->buckets / 2) PetscCall(Grow(set));
  PetscInt *bucket = Find(set, index);
  if (!*bucket) {
    PetscCheck((PetscInt64)(list->count + 1) * list->dimension < PETSC_MAX_INT, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
               "The grid would have more than %" PetscInt_FMT " nodes in dimension %" PetscInt_FMT ", which overflows PetscInt",
               list->count, list->dimension);
    memcpy(SkuaIndexAt(list, list->count), index, (size_t)list->dimension * sizeof(*index));
    *bucket = ++list->count;
  }
  *place = *bucket - 1;
  PetscFunctionReturn(PETSC_SUCCESS);
}

void SkuaIndexSetLeave(SkuaIndexSet *set)
{
  SkuaIndicesLeave(&set->list);
  SkuaHostLeave(&set->bucket);
}
