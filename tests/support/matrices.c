#include "support/matrices.h"

#include "mat/mirror/mirror.h"

const Shape shapes[] = {
    {SCATTERED, 0, 0, 0},        {SCATTERED, 1, 1, 3},       {SCATTERED, 2, 2, 3},      {SCATTERED, 40, 40, 0},
    {SCATTERED, 33, 33, 9},      {SCATTERED, 301, 97, 12},   {SCATTERED, 65, 410, 45},  {STENCIL, 1073, 1073, 29},
    {MOSTLY_EMPTY, 900, 900, 6}, {POWER_LAW, 2600, 2600, 0}, {HUGE_ROW, 7001, 7001, 0}, {FAR_CORNER, 600, 210000, 5},
    {SCATTERED, 1, 12, 40},      {BLOCKS, 216, 216, 2},      {BLOCKS, 1080, 720, 3},    {BLOCKS, 288, 288, 4},
};

/* Gives the number of entries. A column may come twice. */
static PetscInt RowColumns(Shape shape, int seed, PetscInt row, PetscInt column[])
{
  const double   draw = Hash(seed, row);
  const PetscInt n = shape.columns, width = shape.per_row;
  PetscInt       count = 0, scattered = 0;

  switch (shape.kind) {
  case SCATTERED: scattered = draw < 0.2 && shape.rows > 2 ? 0 : (PetscInt)ceil(draw * width); break;
  case TANGLED:
    column[count++] = row;
    scattered       = (PetscInt)ceil(draw * width);
    break;
  case MOSTLY_EMPTY: scattered = draw < 0.85 ? 0 : width; break;
  case POWER_LAW: scattered = row == 7 ? n : (PetscInt)fmin(n, 2 / (draw + 1e-9)); break;
  case STENCIL:
    if (row >= width) column[count++] = row - width;
    if (row % width) column[count++] = row - 1;
    column[count++] = row;
    if ((row + 1) % width && row + 1 < n) column[count++] = row + 1;
    if (row + width < n) column[count++] = row + width;
    break;
  case HUGE_ROW:
    for (PetscInt j = row == n / 2 ? 0 : PetscMax(row - 1, 0); j < (row == n / 2 ? n : PetscMin(row + 2, n)); j++) column[count++] = j;
    break;
  case BLOCKS:
    for (PetscInt k = 0; k < width * (PetscInt)(9 * Hash(seed, row / width)); k++)
      column[count++] = (PetscInt)(Hash(seed + 31 * (row / width), k / width) * n) / width * width + k % width;
    break;
  case FAR_CORNER:
    for (PetscInt k = 0; k < width; k++) column[count++] = row + (PetscInt)(50 * Hash(seed + row, k));
    if (row % 97 == 0) column[count++] = 66000 + row;
    if (row % 211 == 0) column[count++] = n - 1 - row;
    break;
  }
  for (; count < scattered; count++) column[count] = (PetscInt)(n * Hash(seed + 31 * row, count + 1000));
  return count;
}

void Assemble(Mat A)
{
  OK(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  OK(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
}

Mat NewMat(MatType type, Shape shape, int seed)
{
  PetscInt     local = PETSC_DECIDE, local_columns = PETSC_DECIDE, first = 0, *column, *own, *other;
  PetscScalar *value;
  Mat          A;

  OK(PetscSplitOwnership(PETSC_COMM_WORLD, &local, &shape.rows));
  OK(PetscSplitOwnership(PETSC_COMM_WORLD, &local_columns, &shape.columns));
  OK(MPI_Scan(&local, &first, 1, MPIU_INT, MPI_SUM, PETSC_COMM_WORLD));
  first -= local;
  OK(PetscMalloc4(shape.columns + shape.per_row + 8, &column, shape.columns + shape.per_row + 8, &value, local, &own, local, &other));
  for (PetscInt i = 0; i < local; i++) {
    const PetscInt count = RowColumns(shape, seed, first + i, column);

    own[i]   = PetscMin(count, local_columns);
    other[i] = PetscMin(count, shape.columns - local_columns);
  }
  OK(MatCreate(PETSC_COMM_WORLD, &A));
  OK(MatSetSizes(A, local, local_columns, shape.rows, shape.columns));
  OK(MatSetType(A, type));
  OK(MatSeqAIJSetPreallocation(A, 0, own));
  OK(MatMPIAIJSetPreallocation(A, 0, own, 0, other));
  OK(MatSetOption(A, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  for (PetscInt row = first; row < first + local; row++) {
    const PetscInt count = RowColumns(shape, seed, row, column);

    for (PetscInt k = 0; k < count; k++) {
      const double draw = Hash(seed + 7, (uint64_t)row + column[k]);

      if (shape.kind == STENCIL) value[k] = column[k] == row ? 4 + draw / 10 : -0.8 - draw / 5;
      else value[k] = RandomScalar(seed + 7, (uint64_t)row * shape.columns + column[k]);
    }
    OK(MatSetValues(A, 1, &row, count, column, value, INSERT_VALUES));
  }
  Assemble(A);
  OK(PetscFree4(column, value, own, other));
  return A;
}

void MatTwins(Shape shape, int seed, Mat twins[SIDES])
{
  twins[PLAIN] = NewMat(MATAIJ, shape, seed);
  twins[SKUA]  = NewMat(MATAIJSKUA, shape, seed);
}

void DestroyMatTwins(Mat twins[SIDES])
{
  ON_BOTH (s) OK(MatDestroy(&twins[s]));
}

/* PETSc adds a row of thousands of terms one by one, which costs a larger share of a single's digits. */
static const double long_sum = BY_PRECISION(1e-12, 1e-9);

void ExpectSameAction(Mat actual, Mat expected, bool on_device, const char *file, int line)
{
  const Mat        A[SIDES]   = {expected, actual};
  const PetscInt64 multiplies = skua_counters.device_multiplies;
  Vec              x[SIDES], y[SIDES];

  ON_BOTH (s) OK(MatCreateVecs(A[s], &x[s], &y[s]));
  ON_BOTH (s) Randomize(x[s], 91);
  ON_BOTH (s) OK(MatMult(A[s], x[s], y[s]));
  ExpectSameVec(y[SKUA], y[PLAIN], long_sum, file, line);
  ON_BOTH (s) Randomize(y[s], 92);
  ON_BOTH (s) OK(MatMultTranspose(A[s], y[s], x[s]));
  ExpectSameVec(x[SKUA], x[PLAIN], long_sum, file, line);
  _assert_int_equal(skua_counters.device_multiplies - multiplies, on_device ? 2 : 0, file, line);
  DestroyTwins(x);
  DestroyTwins(y);
}

void ExpectSameMat(Mat actual, Mat expected, bool on_device, const char *file, int line)
{
  const Mat          A[SIDES] = {expected, actual};
  PetscInt           first[SIDES], end[SIDES], count[SIDES];
  const PetscInt    *column[SIDES];
  const PetscScalar *value[SIDES];

  ON_BOTH (s) OK(MatGetOwnershipRange(A[s], &first[s], &end[s]));
  _assert_true(first[SKUA] == first[PLAIN] && end[SKUA] == end[PLAIN], "the same rows", file, line);
  for (PetscInt row = first[PLAIN]; row < end[PLAIN]; row++) {
    ON_BOTH (s) OK(MatGetRow(A[s], row, &count[s], &column[s], &value[s]));
    _assert_int_equal(count[SKUA], count[PLAIN], file, line);
    for (PetscInt k = 0; k < count[PLAIN]; k++) {
      _assert_int_equal(column[SKUA][k], column[PLAIN][k], file, line);
      ExpectClose(value[SKUA][k], value[PLAIN][k], long_sum, 1, file, line);
    }
    ON_BOTH (s) OK(MatRestoreRow(A[s], row, &count[s], &column[s], &value[s]));
  }
  ExpectSameAction(actual, expected, on_device, file, line);
}

void ExpectMadeOnDevice(Mat A, const char *file, int line)
{
  SkuaLikeness likeness;

  if (!skua_settings.separate) return;
  _assert_true(SkuaMatIsAttached(A), "attached", file, line);
  OK(SkuaMatCompare(A, &likeness));
  _assert_true(likeness == SKUA_SAME, "made on the device", file, line);
}

void MirroredTwins(Shape shape, int seed, Mat twins[SIDES])
{
  MatTwins(shape, seed, twins);
  ASSERT_SAME_ACTION(twins);
}

PetscInt64 UploadForMultiply(Mat A)
{
  PetscInt64 bytes[2];
  Vec        x, y;

  OK(MatCreateVecs(A, &x, &y));
  for (int round = 0; round < 2; round++) {
    bytes[round] = -skua_counters.to_device.bytes;
    OK(MatMult(A, x, y));
    bytes[round] += skua_counters.to_device.bytes;
  }
  OK(VecDestroy(&x));
  OK(VecDestroy(&y));
  return bytes[0] - bytes[1];
}

Mat MapEntries(Mat A, EntryMap map)
{
  PetscInt           m, n, first, end, count, kept = 0, *start, *column;
  const PetscInt    *columns;
  const PetscScalar *values;
  PetscScalar       *value;
  MatInfo            info;
  Mat                B;

  OK(MatGetLocalSize(A, &m, &n));
  OK(MatGetOwnershipRange(A, &first, &end));
  OK(MatGetInfo(A, MAT_LOCAL, &info));
  OK(PetscMalloc3(m + 1, &start, (size_t)info.nz_used + 1, &column, (size_t)info.nz_used + 1, &value));
  start[0] = 0;
  for (PetscInt row = first; row < end; start[++row - first] = kept) {
    OK(MatGetRow(A, row, &count, &columns, &values));
    for (PetscInt k = 0; k < count; k++) {
      column[kept] = columns[k];
      value[kept]  = values[k];
      kept += map(row, columns[k], &value[kept]);
    }
    OK(MatRestoreRow(A, row, &count, &columns, &values));
  }
  OK(MatCreate(PETSC_COMM_WORLD, &B));
  OK(MatSetSizes(B, m, n, PETSC_DETERMINE, PETSC_DETERMINE));
  OK(MatSetType(B, MATAIJ));
  OK(MatSeqAIJSetPreallocationCSR(B, start, column, value));
  OK(MatMPIAIJSetPreallocationCSR(B, start, column, value));
  OK(MatSetOption(B, MAT_NEW_NONZERO_LOCATION_ERR, PETSC_FALSE));
  OK(PetscFree3(start, column, value));
  return B;
}
