/* Compressed sparse rows, with the columns of each row increasing. */
#pragma once

#include <skua.h>

#include "entries.h"

typedef struct {
  PetscInt     rows, cols;
  PetscInt    *starts; /* row i is starts[i] <= k < starts[i + 1] */
  PetscInt    *columns;
  PetscScalar *values;
} Csr;

/* Allocates zeroed arrays; false if memory runs out. Call CsrFree() either way. */
bool CsrAllocate(Csr *csr, PetscInt rows, PetscInt cols, PetscInt count);
void CsrFree(Csr *csr);

/* Sorts the entries and sums duplicates. A lack of memory or a sum that overflows is recorded in `input`. */
PetscErrorCode CsrFromEntries(Input *input, const Entries *entries, Csr *csr);
