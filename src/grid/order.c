/* Sorts multi-indices by their digits, from the least significant on. As many axes as fit are packed into one key for that. */
#include "grid/impl.h"

enum { KEY_BITS = 64, MOST_DIGIT_BITS = 11 }; /* the counts of such a digit fit the L1 cache */

typedef struct {
  uint64_t key;
  PetscInt place;
} Item;

static int Bits(uint64_t number)
{
  return number ? KEY_BITS - __builtin_clzll(number) : 0;
}

/* Leaves the result in `*items`, which it may swap with `*spare`. A short list gets short digits, which have few counts to clear. */
static void SortItems(PetscInt count, int key_bits, Item **items, Item **spare)
{
  const int      digit_bits = PetscMin(Bits((uint64_t)count), MOST_DIGIT_BITS);
  const uint64_t digits     = (uint64_t)1 << digit_bits;
  PetscInt       next[(1 << MOST_DIGIT_BITS) + 1];

  for (int shift = 0; shift < key_bits; shift += digit_bits) {
    Item *from = *items, *to = *spare;

    memset(next, 0, (digits + 1) * sizeof(*next));
    for (PetscInt i = 0; i < count; i++) next[(from[i].key >> shift & (digits - 1)) + 1]++;
    for (uint64_t digit = 0; digit < digits; digit++) next[digit + 1] += next[digit];
    for (PetscInt i = 0; i < count; i++) to[next[from[i].key >> shift & (digits - 1)]++] = from[i];
    *items = to;
    *spare = from;
  }
}

static PetscErrorCode Sort(const SkuaIndices *list, PetscInt order[])
{
  SKUA_HOST_SCOPED Item     *items = NULL, *spare = NULL;
  SKUA_HOST_SCOPED PetscInt *bits = NULL; /* of each axis */

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(list->count, &items));
  PetscCall(PetscMalloc1(list->count, &spare));
  PetscCall(PetscCalloc1(list->dimension, &bits));
  for (PetscInt i = 0; i < list->count; i++)
    for (PetscInt j = 0; j < list->dimension; j++) bits[j] |= SkuaIndexAt(list, i)[j];
  for (PetscInt j = 0; j < list->dimension; j++) bits[j] = Bits((uint64_t)bits[j]);
  for (PetscInt end = list->dimension, begin = end; end > 0; end = begin) {
    int key_bits = 0;

    while (begin > 0 && key_bits + bits[begin - 1] <= KEY_BITS) key_bits += (int)bits[--begin];
    for (PetscInt i = 0; i < list->count; i++) {
      uint64_t key = 0;

      for (PetscInt j = begin; j < end; j++) key = key << bits[j] | (uint64_t)SkuaIndexAt(list, order[i])[j];
      items[i] = (Item){key, order[i]};
    }
    SortItems(list->count, key_bits, &items, &spare);
    for (PetscInt i = 0; i < list->count; i++) order[i] = items[i].place;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaIndicesOrder(const SkuaIndices *list, PetscInt **order)
{
  PetscInt sorted = 1;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(list->count + 1, order));
  for (PetscInt i = 0; i < list->count; i++) (*order)[i] = i;
  while (sorted < list->count && SkuaIndexCompare(list->dimension, SkuaIndexAt(list, sorted - 1), SkuaIndexAt(list, sorted)) <= 0) sorted++;
  if (sorted < list->count) PetscCall(Sort(list, *order));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaSortIntoBins(PetscInt count, const PetscInt given[], const PetscInt bin[], PetscInt bins, PetscInt **first,
                                PetscInt **order)
{
  PetscFunctionBegin;
  PetscCall(PetscCalloc1(bins + 1, first));
  PetscCall(PetscMalloc1(count, order));
  for (PetscInt i = 0; i < count; i++) (*first)[bin[i]]++;
  for (PetscInt b = 0; b < bins; b++) (*first)[b + 1] += (*first)[b];
  for (PetscInt k = count - 1; k >= 0; k--) {
    const PetscInt i = given ? given[k] : k;

    (*order)[--(*first)[bin[i]]] = i;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
