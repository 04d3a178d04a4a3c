/* Sorted multi-indices are the leaves of a tree with a level for each axis. A walk down it finds those that are nowhere greater than a
   given one, and meets no others. For place i of the sorted order and axis j, `end` has the first place after it that differs on one of
   the axes up to j. */
#include "grid/impl.h"

PetscErrorCode SkuaBelowCreate(const SkuaIndices *list, SkuaBelow *below)
{
  const PetscInt d = list->dimension;

  PetscFunctionBegin;
  below->list = list;
  PetscCall(SkuaIndicesOrder(list, &below->order));
  PetscCall(PetscMalloc1(list->count * d, &below->end));
  PetscCall(PetscMalloc1(list->count, &below->found));
  for (PetscInt i = list->count - 1; i >= 0; i--) {
    bool same = i + 1 < list->count;

    for (PetscInt j = 0; j < d; j++) {
      same                  = same && SkuaIndexAt(list, below->order[i])[j] == SkuaIndexAt(list, below->order[i + 1])[j];
      below->end[i * d + j] = same ? below->end[(i + 1) * d + j] : i + 1;
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The places from `begin` to `end` agree on the axes before j. It recurses only where there is a choice, so never deeply. */
static void Descend(SkuaBelow *below, const PetscInt bound[], PetscInt j, PetscInt begin, PetscInt end)
{
  const PetscInt d = below->list->dimension;

  for (; j < d; j++) {
    if (SkuaIndexAt(below->list, below->order[begin])[j] > bound[j]) return;
    for (PetscInt next; (next = below->end[begin * d + j]) < end && SkuaIndexAt(below->list, below->order[next])[j] <= bound[j];
         begin = next)
      Descend(below, bound, j + 1, begin, next);
    end = below->end[begin * d + j];
  }
  below->found[below->count++] = below->order[begin];
}

void SkuaBelowFind(SkuaBelow *below, PetscInt place)
{
  below->count = 0;
  Descend(below, SkuaIndexAt(below->list, place), 0, 0, below->list->count);
}

void SkuaBelowLeave(SkuaBelow *below)
{
  SkuaHostLeave(&below->order);
  SkuaHostLeave(&below->end);
  SkuaHostLeave(&below->found);
}
