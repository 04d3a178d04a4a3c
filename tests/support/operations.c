#include "support/operations.h"

#include <petsc/private/matimpl.h>

static bool IsSquare(Mat A)
{
  return A->rmap->N == A->cmap->N;
}

static void MapPlain(Mat A[SIDES], EntryMap map)
{
  Mat mapped = MapEntries(A[PLAIN], map);

  OK(MatDestroy(&A[PLAIN]));
  A[PLAIN] = mapped;
}

/* Entries between 0.5 and 1.5, on the device. */
static void Factors(Mat A, int seed, Vec *right, Vec *left)
{
  Vec *both[] = {right, left};

  OK(MatCreateVecs(A, right, left));
  for (int k = 0; k < 2; k++) {
    Randomize(*both[k], seed + k);
    OK(VecScale(*both[k], 0.5));
    OK(VecShift(*both[k], 1));
  }
}

static void Scale(Mat A[SIDES], PETSC_UNUSED int seed)
{
  ON_BOTH (s) OK(MatScale(A[s], -0.75));
}

static void ZeroEntries(Mat A[SIDES], PETSC_UNUSED int seed)
{
  ON_BOTH (s) OK(MatZeroEntries(A[s]));
}

static void Shift(Mat A[SIDES], PETSC_UNUSED int seed)
{
  if (IsSquare(A[PLAIN]))
    ON_BOTH (s) {
      OK(MatSetOption(A[s], MAT_NEW_NONZERO_LOCATION_ERR, PETSC_FALSE));
      OK(MatShift(A[s], 0.5));
    }
}

static void SetDiagonal(Mat A[SIDES], int seed)
{
  Vec right, left;

  if (IsSquare(A[PLAIN]))
    ON_BOTH (s) {
      Factors(A[s], seed, &right, &left);
      OK(MatSetOption(A[s], MAT_NEW_NONZERO_LOCATION_ERR, PETSC_FALSE));
      OK(MatDiagonalSet(A[s], left, INSERT_VALUES));
      OK(MatDiagonalSet(A[s], right, ADD_VALUES));
      OK(VecDestroy(&right));
      OK(VecDestroy(&left));
    }
}

static void ScaleRowsAndColumns(Mat A[SIDES], int seed)
{
  Vec right, left;

  ON_BOTH (s) {
    Factors(A[s], seed, &right, &left);
    OK(MatDiagonalScale(A[s], left, right));
    OK(MatDiagonalScale(A[s], seed % 2 ? left : NULL, seed % 2 ? NULL : right));
    OK(VecDestroy(&right));
    OK(VecDestroy(&left));
  }
}

static bool HalveDiagonal(PetscInt row, PetscInt column, PetscScalar *value)
{
  *value *= row == column ? 0.5 : 1;
  return true;
}

static void ScaleDiagonal(Mat A[SIDES], PETSC_UNUSED int seed)
{
  MapPlain(A, HalveDiagonal);
  OK(SkuaMatScaleDiagonal(A[SKUA], 0.5));
}

static bool HalveAndShiftOthers(PetscInt row, PetscInt column, PetscScalar *value)
{
  if (row != column) *value = 0.5 * *value + 0.3;
  return true;
}

static void EditOffDiagonal(Mat A[SIDES], PETSC_UNUSED int seed)
{
  MapPlain(A, HalveAndShiftOthers);
  OK(SkuaMatScaleOffDiagonal(A[SKUA], 0.5));
  OK(SkuaMatShiftOffDiagonal(A[SKUA], 0.3));
}

static void ZeroRows(Mat A[SIDES], int seed, PetscBool keep_pattern)
{
  const PetscInt n = A[PLAIN]->rmap->N, rows[] = {(PetscInt)(n * Hash(seed, Rank())), n / 2};
  Vec            x[SIDES], b[SIDES];

  if (!n || !IsSquare(A[PLAIN])) return;
  if (keep_pattern) Shift(A, seed); /* PETSc needs the diagonal then */
  ON_BOTH (s) {
    Factors(A[s], seed, &x[s], &b[s]);
    OK(MatSetOption(A[s], MAT_NEW_NONZERO_LOCATION_ERR, PETSC_FALSE));
    OK(MatSetOption(A[s], MAT_KEEP_NONZERO_PATTERN, keep_pattern));
    OK(MatZeroRows(A[s], 2, rows, seed % 3 ? 2 : 0, x[s], b[s]));
  }
  ASSERT_TWINS(b);
  DestroyTwins(x);
  DestroyTwins(b);
}

static void ZeroRowsKeepingThem(Mat A[SIDES], int seed)
{
  ZeroRows(A, seed, PETSC_TRUE);
}

static void ZeroRowsRemovingThem(Mat A[SIDES], int seed)
{
  ZeroRows(A, seed, PETSC_FALSE);
}

static bool Scramble(PetscInt row, PetscInt column, PetscScalar *value)
{
  *value = Hash(row, column) - 0.5;
  return true;
}

static bool ScrambleSome(PetscInt row, PetscInt column, PetscScalar *value)
{
  return Scramble(row, column, value) && (row + column) % 3;
}

/* The seed picks the function, and whether X is Skua's. */
static void Combine(Mat A[SIDES], int seed, MatStructure structure)
{
  Mat entries = MapEntries(A[PLAIN], structure == SAME_NONZERO_PATTERN ? Scramble : ScrambleSome), X[SIDES];

  ON_BOTH (s) {
    /* For PETSc, the same pattern includes ghost columns that no longer have entries. */
    OK(MatDuplicate(structure == SAME_NONZERO_PATTERN ? A[s] : entries, MAT_DO_NOT_COPY_VALUES, &X[s]));
    OK(MatAXPY(X[s], 1, entries, SUBSET_NONZERO_PATTERN));
  }
  OK(MatDestroy(&entries));
  OK(MatConvert(X[SKUA], seed % 4 == 3 ? MATAIJ : MATAIJSKUA, MAT_INPLACE_MATRIX, &X[SKUA]));
  if (seed % 4 != 3) ASSERT_SAME_ACTION(X);
  if (seed % 4 == 0)
    ON_BOTH (s) OK(MatAXPY(A[s], 0.7, X[s], structure));
  else if (seed % 4 == 1)
    ON_BOTH (s) OK(MatCopy(X[s], A[s], structure));
  else {
    OK(MatScale(A[PLAIN], -0.5));
    OK(MatAXPY(A[PLAIN], 0.7, X[PLAIN], structure));
    OK(SkuaMatAXPBY(A[SKUA], 0.7, -0.5, X[SKUA], structure));
  }
  DestroyMatTwins(X);
}

static void CombineSame(Mat A[SIDES], int seed)
{
  Combine(A, seed, SAME_NONZERO_PATTERN);
}

static void CombineSubset(Mat A[SIDES], int seed)
{
  Combine(A, seed, SUBSET_NONZERO_PATTERN);
}

static void AddOtherPattern(Mat A[SIDES], int seed)
{
  Mat X[SIDES];

  MatTwins((Shape){SCATTERED, A[PLAIN]->rmap->N, A[PLAIN]->cmap->N, 2}, seed, X);
  OK(MatAXPY(A[PLAIN], 0.5, X[PLAIN], DIFFERENT_NONZERO_PATTERN));
  OK(seed % 2 ? MatAXPY(A[SKUA], 0.5, X[SKUA], DIFFERENT_NONZERO_PATTERN) : SkuaMatAXPBY(A[SKUA], 0.5, 1, X[SKUA], SUBSET_NONZERO_PATTERN));
  DestroyMatTwins(X);
}

static void SetOneValue(Mat A[SIDES], int seed)
{
  ON_BOTH (s) {
    OK(MatSetOption(A[s], MAT_NEW_NONZERO_LOCATION_ERR, PETSC_FALSE));
    if (A[s]->rmap->N && Rank() == seed % Ranks())
      OK(MatSetValue(A[s], (PetscInt)(A[s]->rmap->N * Hash(seed, 1)), (PetscInt)(A[s]->cmap->N * Hash(seed, 2)), 0.9, ADD_VALUES));
    Assemble(A[s]);
  }
}

static void AssembleNothing(Mat A[SIDES], PETSC_UNUSED int seed)
{
  ON_BOTH (s) Assemble(A[s]);
}

/* As finite-difference colouring does: no state rises until the assembly. */
static void WriteBehindPetscsBack(Mat A[SIDES], PETSC_UNUSED int seed)
{
  const PetscInt *start;
  PetscScalar    *values;
  Mat             block;

  ON_BOTH (s) {
    OK(MatGetDiagonalBlock(A[s], &block));
    OK(MatSeqAIJGetCSRAndMemType(block, &start, NULL, &values, NULL));
    if (start[block->rmap->n]) values[start[block->rmap->n] / 2] += 0.6;
    Assemble(A[s]);
  }
}

static void WriteThroughArray(Mat A[SIDES], PETSC_UNUSED int seed)
{
  PetscScalar *values;
  MatInfo      info;
  Mat          block;

  ON_BOTH (s) {
    OK(MatGetDiagonalBlock(A[s], &block));
    OK(MatGetInfo(block, MAT_LOCAL, &info));
    OK(MatSeqAIJGetArray(block, &values));
    if (info.nz_used > 0) values[0] -= 0.6;
    OK(MatSeqAIJRestoreArray(block, &values));
  }
}

static bool IsLargeOrDiagonal(PetscInt row, PetscInt column, PetscScalar *value)
{
  return row == column || PetscAbsScalar(*value) > 0.0123;
}

static void DropEntries(Mat A[SIDES], PETSC_UNUSED int seed)
{
  MapPlain(A, IsLargeOrDiagonal);
  OK(SkuaMatDropEntries(A[SKUA], 0.0123));
}

static PetscInt replaced_column;

static bool IsInOtherColumn(PETSC_UNUSED PetscInt row, PetscInt column, PETSC_UNUSED PetscScalar *value)
{
  return column != replaced_column;
}

static void ReplaceColumn(Mat A[SIDES], int seed)
{
  Vec v[SIDES];

  if (!A[PLAIN]->cmap->N) return;
  replaced_column = (PetscInt)(A[PLAIN]->cmap->N * Hash(seed, 3));
  MapPlain(A, IsInOtherColumn);
  ON_BOTH (s) OK(MatCreateVecs(A[s], NULL, &v[s]));
  for (PetscInt row = A[PLAIN]->rmap->rstart; row < A[PLAIN]->rmap->rend; row++) {
    if (Hash(seed, row) < 0.7) continue;
    OK(MatSetValue(A[PLAIN], row, replaced_column, Hash(seed, row), INSERT_VALUES));
    OK(VecSetValue(v[SKUA], row, Hash(seed, row), INSERT_VALUES));
  }
  Assemble(A[PLAIN]);
  OK(VecAssemblyBegin(v[SKUA]));
  OK(VecAssemblyEnd(v[SKUA]));
  OK(SkuaMatSetColumnVector(A[SKUA], v[SKUA], replaced_column));
  OK(VecSet(v[SKUA], 5));
  ON_BOTH (s) OK(MatGetColumnVector(A[s], v[s], replaced_column));
  ASSERT_TWINS(v);
  DestroyTwins(v);
}

static void TransposeInPlace(Mat A[SIDES], PETSC_UNUSED int seed)
{
  ON_BOTH (s) OK(MatTranspose(A[s], MAT_INPLACE_MATRIX, &A[s]));
}

static void Duplicate(Mat A[SIDES], PETSC_UNUSED int seed)
{
  Mat copy;

  OK(MatDuplicate(A[SKUA], MAT_COPY_VALUES, &copy));
  OK(MatDestroy(&A[SKUA]));
  A[SKUA] = copy;
}

#define OPERATION(name, keeps_mirror) \
  { \
    #name, name, keeps_mirror \
  }

const Operation operations[] = {
    OPERATION(Scale, true),
    OPERATION(ZeroEntries, true),
    OPERATION(Shift, true),
    OPERATION(SetDiagonal, true),
    OPERATION(ScaleRowsAndColumns, true),
    OPERATION(ScaleDiagonal, true),
    OPERATION(EditOffDiagonal, true),
    OPERATION(ZeroRowsKeepingThem, true),
    OPERATION(ZeroRowsRemovingThem, false),
    OPERATION(CombineSame, true),
    OPERATION(CombineSubset, true),
    OPERATION(AddOtherPattern, false),
    OPERATION(SetOneValue, false),
    OPERATION(AssembleNothing, true),
    OPERATION(WriteBehindPetscsBack, false),
    OPERATION(WriteThroughArray, false),
    OPERATION(DropEntries, true),
    OPERATION(ReplaceColumn, false),
    OPERATION(TransposeInPlace, true),
    OPERATION(Duplicate, false),
};

const int operation_count = PETSC_STATIC_ARRAY_LENGTH(operations);
