/* Lists of multi-indices. Sorted means lexicographically, with the first axis the most significant. */
#include "grid/impl.h"

void SkuaIndicesLeave(SkuaIndices *list)
{
  SkuaHostLeave(&list->index);
}

int SkuaIndexCompare(PetscInt dimension, const PetscInt a[], const PetscInt b[])
{
  for (PetscInt j = 0; j < dimension; j++)
    if (a[j] != b[j]) return a[j] < b[j] ? -1 : 1;
  return 0;
}

static PetscErrorCode CheckCount(PetscInt dimension, double count, const char *what)
{
  PetscFunctionBegin;
  /* The factor 2 leaves room for the two columns of a complex function. */
  PetscCheck(count * (double)PetscMax(dimension, 2) < (double)PETSC_MAX_INT, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "The grid has at least %.4g %s of %" PetscInt_FMT
             " coordinates, too many for %d-bit indices. Lower the depth or the dimension%s",
             count, what, dimension, (int)(8 * sizeof(PetscInt)), sizeof(PetscInt) < 8 ? ", or use a PETSc with 64-bit indices" : "");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaIndicesCreate(PetscInt dimension, double count, const char *what, SkuaIndices *list)
{
  PetscFunctionBegin;
  PetscCall(CheckCount(dimension, count, what));
  *list = (SkuaIndices){dimension, (PetscInt)count, NULL};
  PetscCall(PetscCalloc1((size_t)count * dimension, &list->index));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* within[s] counts the multi-indices on the axes so far whose levels add up to s or less. It stops once there are too many. */
static PetscErrorCode CountFull(SkuaRule rule, PetscInt dimension, PetscInt depth, double *count)
{
  double *within, *added;

  PetscFunctionBegin;
  PetscCall(PetscMalloc2(depth + 1, &within, depth + 1, &added));
  for (PetscInt s = 0; s <= depth; s++) {
    within[s] = SkuaRuleNodes(rule, s);
    added[s]  = within[s] - SkuaRuleNodes(rule, s - 1);
  }
  for (PetscInt j = 1; j < dimension && within[depth] > 1 && within[depth] * (double)dimension < (double)PETSC_MAX_INT; j++)
    for (PetscInt s = depth; s >= 0; s--) {
      within[s] *= added[0];
      for (PetscInt l = 1; l <= s; l++) within[s] += added[l] * within[s - l];
    }
  *count = within[depth];
  PetscCall(PetscFree2(within, added));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaIndicesCheckFull(SkuaRule rule, PetscInt dimension, PetscInt depth)
{
  double count = 0;

  PetscFunctionBegin;
  PetscCall(CountFull(rule, dimension, depth, &count));
  PetscCall(CheckCount(dimension, count, "nodes"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Counts like an odometer, whose last wheel turns until the levels run out. */
PetscErrorCode SkuaIndicesCreateFull(SkuaRule rule, PetscInt dimension, PetscInt depth, SkuaIndices *list)
{
  PetscInt levels = 0;
  double   count  = 0;

  PetscFunctionBegin;
  PetscCall(CountFull(rule, dimension, depth, &count));
  PetscCall(SkuaIndicesCreate(dimension, count, "nodes", list));
  for (PetscInt i = 1; i < list->count; i++) {
    PetscInt *index = SkuaIndexAt(list, i);

    PetscCall(PetscArraycpy(index, index - dimension, dimension));
    for (PetscInt j = dimension - 1;; j--) {
      levels -= SkuaRuleLevel(rule, index[j]++);
      const PetscInt level = SkuaRuleLevel(rule, index[j]);
      if (levels + level <= depth) {
        levels += level;
        break;
      }
      index[j] = 0;
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int ComparePlaces(const void *a, const void *b, void *context)
{
  const SkuaIndices *list = context;
  const PetscInt     i = *(const PetscInt *)a, k = *(const PetscInt *)b;
  const int          sign = SkuaIndexCompare(list->dimension, SkuaIndexAt(list, i), SkuaIndexAt(list, k));

  return sign ? sign : (i > k) - (i < k);
}

PetscErrorCode SkuaIndicesOrder(const SkuaIndices *list, PetscInt **order)
{
  PetscFunctionBegin;
  PetscCall(PetscMalloc1(list->count + 1, order));
  for (PetscInt i = 0; i < list->count; i++) (*order)[i] = i;
  qsort_r(*order, (size_t)list->count, sizeof(**order), ComparePlaces, (void *)list);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscInt SkuaIndicesFind(const SkuaIndices *list, const PetscInt order[], const PetscInt index[])
{
  for (PetscInt begin = 0, end = list->count; begin < end;) {
    const PetscInt middle = begin + (end - begin) / 2, place = order ? order[middle] : middle;
    const int      sign = SkuaIndexCompare(list->dimension, SkuaIndexAt(list, place), index);

    if (!sign) return place;
    if (sign < 0) begin = middle + 1;
    else end = middle;
  }
  return -1;
}

PetscErrorCode SkuaIndicesCreateDistinct(const SkuaIndices *list, SkuaIndices *distinct)
{
  SKUA_HOST_SCOPED PetscInt *order = NULL;

  PetscFunctionBegin;
  PetscCall(SkuaIndicesOrder(list, &order));
  PetscCall(SkuaIndicesCreate(list->dimension, (double)list->count, "nodes", distinct));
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
  PetscInt highest = 0;

  for (PetscInt i = PetscMax(axis, 0); i < list->count * list->dimension; i += axis < 0 ? 1 : list->dimension)
    highest = PetscMax(highest, list->index[i]);
  return highest;
}

PetscErrorCode SkuaIndicesToProducts(const SkuaIndices *slots, skua_products *products)
{
  SKUA_HOST_SCOPED PetscInt *packed = NULL;
  const size_t               count  = (size_t)slots->count;

  PetscFunctionBegin;
  *products = (skua_products){.count = slots->count};
  PetscCall(PetscMalloc1(count * slots->dimension, &packed));
  for (size_t i = 0; i < count; i++) {
    PetscInt width = 0;

    for (PetscInt j = 0; j < slots->dimension; j++)
      if (SkuaIndexAt(slots, (PetscInt)i)[j] >= 0) packed[width++ * count + i] = SkuaIndexAt(slots, (PetscInt)i)[j];
    products->width = PetscMax(products->width, width);
    while (width < slots->dimension) packed[width++ * count + i] = -1;
  }
  PetscCall(SkuaMallocCopy(NULL, count * products->width, packed, &products->slot));
  PetscFunctionReturn(PETSC_SUCCESS);
}
