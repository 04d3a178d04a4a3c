#include "support/csr.h"

void *NewMapped(size_t bytes)
{
  void *memory = NULL;

  OK(skua_malloc_mapped(PetscMax(bytes, 1), &memory));
  memset(memory, 0, bytes);
  return memory;
}

void FreeMapped(void *pointer)
{
  OK(skua_free_mapped(*(void **)pointer));
}

void FreeMappedCsr(skua_csr *A)
{
  FreeMapped(&A->start);
  FreeMapped(&A->column);
  FreeMapped(&A->value);
}

skua_csr NewCsr(PetscInt rows, PetscInt columns, PetscInt most_entries)
{
  return (skua_csr){.rows    = rows,
                    .columns = columns,
                    .start   = NewMapped((rows + 1) * sizeof(PetscInt)),
                    .column  = NewMapped(most_entries * sizeof(PetscInt)),
                    .value   = NewMapped(most_entries * sizeof(PetscScalar))};
}

skua_csr CopyCsr(const skua_csr *A)
{
  skua_csr copy = NewCsr(A->rows, A->columns, A->entries);

  copy.entries = A->entries;
  OK(skua_copy(copy.start, A->start, (A->rows + 1) * sizeof(PetscInt)));
  OK(skua_copy(copy.column, A->column, A->entries * sizeof(PetscInt)));
  OK(skua_copy(copy.value, A->value, A->entries * sizeof(PetscScalar)));
  return copy;
}

skua_csr RowsOfMat(Mat A)
{
  const PetscInt    *column;
  const PetscScalar *value;
  PetscInt           count;
  MatInfo            info;

  OK(MatGetInfo(A, MAT_LOCAL, &info));
  skua_csr rows = NewCsr(A->rmap->n, A->cmap->N, (PetscInt)info.nz_used);
  for (PetscInt i = 0; i < rows.rows; EndRow(&rows, i++)) {
    OK(MatGetRow(A, A->rmap->rstart + i, &count, &column, &value));
    for (PetscInt k = 0; k < count; k++) Append(&rows, column[k], value[k]);
    OK(MatRestoreRow(A, A->rmap->rstart + i, &count, &column, &value));
  }
  return rows;
}

void Append(skua_csr *A, PetscInt column, PetscScalar value)
{
  A->column[A->entries]  = column;
  A->value[A->entries++] = value;
}

void EndRow(skua_csr *A, PetscInt row)
{
  A->start[row + 1] = A->entries;
}

void ShuffleRows(skua_csr *A)
{
  for (PetscInt i = 0; i < A->rows; i++)
    FOR_EACH_ENTRY (p, *A, i) {
      const PetscInt    q = p + (PetscInt)(Hash(3, p) * (A->start[i + 1] - p)), column = A->column[q];
      const PetscScalar value = A->value[q];

      A->column[q] = A->column[p];
      A->value[q]  = A->value[p];
      A->column[p] = column;
      A->value[p]  = value;
    }
}

void ExpectSameCsr(const skua_csr *actual, const skua_csr *expected, double tolerance, const char *file, int line)
{
  MAPPED_CSR(A) = CopyCsr(actual);

  _assert_int_equal(A.rows, expected->rows, file, line);
  _assert_int_equal(A.columns, expected->columns, file, line);
  _assert_int_equal(A.entries, expected->entries, file, line);
  for (PetscInt i = 0; i <= A.rows; i++) _assert_int_equal(A.start[i], expected->start[i], file, line);
  for (PetscInt i = 0; i < A.rows; i++) {
    double scale = 0;

    FOR_EACH_ENTRY (p, A, i) scale = fmax(scale, PetscAbsScalar(expected->value[p]));
    FOR_EACH_ENTRY (p, A, i) {
      _assert_int_equal(A.column[p], expected->column[p], file, line);
      ExpectClose(A.value[p], expected->value[p], tolerance, scale, file, line);
    }
  }
}

Mat MatOfRows(const skua_csr *rows, PetscInt own_columns)
{
  MAPPED_CSR(copy) = CopyCsr(rows);
  Mat A;

  for (PetscInt i = 0; i < copy.rows; i++)
    OK(PetscSortIntWithScalarArray(copy.start[i + 1] - copy.start[i], copy.column + copy.start[i], copy.value + copy.start[i]));
  OK(MatCreate(PETSC_COMM_WORLD, &A));
  OK(MatSetSizes(A, copy.rows, own_columns, PETSC_DETERMINE, copy.columns));
  OK(MatSetType(A, MATAIJ));
  OK(MatSeqAIJSetPreallocationCSR(A, copy.start, copy.column, copy.value));
  OK(MatMPIAIJSetPreallocationCSR(A, copy.start, copy.column, copy.value));
  OK(MatSetOption(A, MAT_NEW_NONZERO_LOCATION_ERR, PETSC_FALSE));
  return A;
}

Mat MatOfDist(SkuaDist A)
{
  const PetscInt own = A->cmap->n;
  MAPPED_CSR(rows)   = CopyCsr(&A->rows);

  assert_int_equal(rows.columns, own + A->ghost_count);
  for (PetscInt *j = rows.column; j < rows.column + rows.entries; j++) *j = *j < own ? A->cmap->rstart + *j : A->ghost_columns[*j - own];
  rows.columns = A->cmap->N;
  return MatOfRows(&rows, own);
}
