#include "entries.h"

#include "../size_limit.h"

/* Any small number would do, since the capacity doubles. */
enum { FIRST_CAPACITY = 1024 };

bool EntriesSetSize(Input *input, Entries *entries, double rows, double cols, double declared)
{
  char cause[SIZE_CAUSE_LENGTH];

  if (!SizeIsPossible(rows, cols, declared, entries->memory, cause)) return InputFail(input, "%s", cause);
  entries->rows = (PetscInt)rows;
  entries->cols = (PetscInt)cols;
  return true;
}

bool EntriesAppend(Input *input, Entries *entries, PetscInt row, PetscInt col, PetscScalar value)
{
  /* Adding the other triangle can take a symmetric matrix past the count that EntriesSetSize() accepted. */
  if (entries->count == (size_t)PETSC_MAX_INT) return InputFail(input, "impossible size: more entries than this PETSc can index");
  if (entries->count == entries->capacity) {
    Entry *list = GrowArray(input, entries->list, &entries->capacity, sizeof(Entry));

    if (!list) return false;
    entries->list = list;
  }
  entries->list[entries->count++] = (Entry){row, col, value};
  return true;
}

void *GrowArray(Input *input, void *array, size_t *capacity, size_t item_bytes)
{
  const size_t wanted = *capacity ? 2 * *capacity : FIRST_CAPACITY;
  void        *grown  = realloc(array, wanted * item_bytes);

  if (grown) *capacity = wanted;
  else InputFail(input, "out of memory for another %zu bytes", wanted * item_bytes);
  return grown;
}
