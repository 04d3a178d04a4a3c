#include "csr.h"

bool CsrAllocate(Csr *csr, PetscInt rows, PetscInt cols, PetscInt count)
{
  csr->rows   = rows;
  csr->cols   = cols;
  csr->starts = calloc((size_t)rows + 1, sizeof(PetscInt));
  /* One spare item, since calloc() may return NULL for none. */
  csr->columns = calloc((size_t)count + 1, sizeof(PetscInt));
  csr->values  = calloc((size_t)count + 1, sizeof(PetscScalar));
  return csr->starts && csr->columns && csr->values;
}

void CsrFree(Csr *csr)
{
  free(csr->starts);
  free(csr->columns);
  free(csr->values);
  *csr = (Csr){0};
}

/* A counting sort that fills each row from its end, so that a row keeps the order of the file, which is usually sorted already. */
static void GroupByRow(const Entries *entries, Csr *csr)
{
  for (size_t k = 0; k < entries->count; k++) csr->starts[entries->list[k].row]++;
  for (PetscInt row = 0; row < csr->rows; row++) csr->starts[row + 1] += csr->starts[row];
  for (size_t k = entries->count; k-- > 0;) {
    const PetscInt place = --csr->starts[entries->list[k].row];

    csr->columns[place] = entries->list[k].col;
    csr->values[place]  = entries->list[k].value;
  }
}

static PetscErrorCode SortAndMergeRows(Input *input, Csr *csr)
{
  PetscInt kept = 0;

  PetscFunctionBeginUser;
  for (PetscInt row = 0; row < csr->rows; row++) {
    const PetscInt start = csr->starts[row], end = csr->starts[row + 1];
    PetscBool      sorted;

    PetscCall(PetscSortedInt(end - start, csr->columns + start, &sorted));
    if (!sorted) PetscCall(PetscSortIntWithScalarArray(end - start, csr->columns + start, csr->values + start));
    csr->starts[row] = kept;
    for (PetscInt k = start; k < end; k++) {
      if (k == start || csr->columns[k] != csr->columns[kept - 1]) {
        csr->columns[kept]  = csr->columns[k];
        csr->values[kept++] = csr->values[k];
      } else {
        csr->values[kept - 1] += csr->values[k];
        if (PetscIsInfOrNanScalar(csr->values[kept - 1]))
          InputFail(input, "the sum of the entries at row %" PetscInt_FMT ", column %" PetscInt_FMT " overflows", row + 1,
                    csr->columns[k] + 1);
      }
    }
  }
  csr->starts[csr->rows] = kept;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CsrFromEntries(Input *input, const Entries *entries, Csr *csr)
{
  PetscFunctionBeginUser;
  input->line = 0; /* no single line is to blame from here on */
  if (CsrAllocate(csr, entries->rows, entries->cols, (PetscInt)entries->count)) {
    GroupByRow(entries, csr);
    PetscCall(SortAndMergeRows(input, csr));
  } else InputFail(input, "out of memory for %" PetscInt_FMT " rows and %zu entries", entries->rows, entries->count);
  PetscFunctionReturn(PETSC_SUCCESS);
}
