#include "edits.h"

#define TIME(work, ...) \
  do { \
    PetscCall(MatMult(A, b, x)); \
    BEST_TIME(timer, __VA_ARGS__); \
    PetscCall(Report(work, timer->best, 0)); \
  } while (0)

static PetscErrorCode TimeValues(Timer *timer, Mat A, Vec b, Vec x)
{
  PetscReal norm;
  Mat       B;

  PetscFunctionBeginUser;
  PetscCall(MatDuplicate(A, MAT_COPY_VALUES, &B));
  PetscCall(MatMult(B, b, x));
  TIME("MatScale", PetscCall(MatScale(A, 1.01)));
  TIME("MatDiagonalScale", PetscCall(MatDiagonalScale(A, b, b)));
  TIME("MatShift", PetscCall(MatShift(A, 0.1)));
  TIME("MatZeroEntries", PetscCall(MatZeroEntries(A)));
  TIME("MatAXPY, same pattern", PetscCall(MatAXPY(A, 0.1, B, SAME_NONZERO_PATTERN)));
  TIME("MatAXPY, subset", PetscCall(MatAXPY(A, 0.1, B, SUBSET_NONZERO_PATTERN)));
  TIME("MatCopy", PetscCall(MatCopy(B, A, SAME_NONZERO_PATTERN)));
  TIME("MatNorm, Frobenius", PetscCall(MatNorm(A, NORM_FROBENIUS, &norm)));
  TIME("MatNorm, 1", PetscCall(MatNorm(A, NORM_1, &norm)));
  TIME("MatNorm, infinity", PetscCall(MatNorm(A, NORM_INFINITY, &norm)));
  TIME("MatGetRowSum", PetscCall(MatGetRowSum(A, x)));
  TIME("MatGetColumnVector", PetscCall(MatGetColumnVector(A, x, 1)));
  PetscCall(MatDestroy(&B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TimeStructure(Timer *timer, Mat A, Vec b, Vec x)
{
  PetscInt first, end;
  Mat      B;
  IS       most, reversed;

  PetscFunctionBeginUser;
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  PetscCall(ISCreateStride(PETSC_COMM_WORLD, (end - first) / 10 * 9, first, 1, &most));
  PetscCall(ISCreateStride(PETSC_COMM_WORLD, end - first, end - 1, -1, &reversed));
  PetscCall(ISSetPermutation(reversed));
  TIME("MatTranspose", PetscCall(MatTranspose(A, MAT_INITIAL_MATRIX, &B)); PetscCall(MatDestroy(&B)));
  TIME("MatCreateSubMatrix", PetscCall(MatCreateSubMatrix(A, most, most, MAT_INITIAL_MATRIX, &B)); PetscCall(MatDestroy(&B)));
  TIME("MatPermute", PetscCall(MatPermute(A, reversed, reversed, &B)); PetscCall(MatDestroy(&B)));
  TIME("MatMatMult", PetscCall(MatMatMult(A, A, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &B)); PetscCall(MatDestroy(&B)));
  PetscCall(MatMatMult(A, A, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &B));
  TIME("MatMatMult, numeric", PetscCall(MatMatMult(A, A, MAT_REUSE_MATRIX, PETSC_DEFAULT, &B)));
  PetscCall(MatDestroy(&B));
  PetscCall(ISDestroy(&most));
  PetscCall(ISDestroy(&reversed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ListEntries(Mat A, PetscInt row[], PetscInt column[], PetscScalar value[])
{
  const PetscInt    *columns;
  const PetscScalar *values;
  PetscInt           first, end, count;

  PetscFunctionBeginUser;
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  for (PetscInt i = first, k = 0; i < end; i++) {
    PetscCall(MatGetRow(A, i, &count, &columns, &values));
    for (PetscInt j = 0; j < count; j++, k++) {
      row[k]    = i;
      column[k] = columns[j];
      value[k]  = values[j];
    }
    PetscCall(MatRestoreRow(A, i, &count, &columns, &values));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TimeCoo(Timer *timer, Mat A, Vec b, Vec x)
{
  PetscInt    *row, *column;
  PetscScalar *value;
  PetscBool    again;
  MatInfo      info;

  PetscFunctionBeginUser;
  PetscCall(MatGetInfo(A, MAT_LOCAL, &info));
  const PetscCount count = (PetscCount)info.nz_used;
  PetscCall(PetscMalloc3(count, &row, count, &column, count, &value));
  PetscCall(ListEntries(A, row, column, value));
  PetscCall(TimerStart(timer)); /* once, because it may change the lists */
  PetscCall(MatSetPreallocationCOO(A, count, row, column));
  PetscCall(TimerLap(timer, &again));
  PetscCall(Report("MatSetPreallocationCOO", timer->best, 0));
  PetscCall(MatSetValuesCOO(A, value, INSERT_VALUES));
  TIME("MatSetValuesCOO", PetscCall(MatSetValuesCOO(A, value, INSERT_VALUES)));
  PetscCall(PetscFree3(row, column, value));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TimeEdits(Timer *timer, Mat A, Vec b, Vec x)
{
  PetscFunctionBeginUser;
  PetscCall(TimeValues(timer, A, b, x));
  PetscCall(TimeStructure(timer, A, b, x));
  PetscCall(TimeCoo(timer, A, b, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}
