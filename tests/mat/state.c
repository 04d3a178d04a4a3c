/* PETSc raises a matrix's state after most operations. That rise must not hide a change, nor cost an upload. */
#include "interop/runtime/runtime.h"
#include "support/matrices.h"

#include <petsc/private/matimpl.h>

static const Shape grid = {STENCIL, 60, 60, 6};

enum { SCALE, ZERO_ENTRIES, DIAGONAL_SCALE, SHIFT, DIAGONAL_SET, ZERO_ROWS, COPY, TRANSPOSE, PRODUCT, COO, OPERATIONS };

/* Makes the matrix that the operation writes, and does it with no interface function around it, so that no rise follows. */
static Mat CallDirectly(int operation, Mat source)
{
  const PetscInt row = source->rmap->rstart;
  PetscErrorCode (*set_values)(Mat, const PetscScalar[], InsertMode);
  Mat A;
  Vec v;

  OK(MatCreateVecs(source, &v, NULL));
  Randomize(v, 1);
  if (operation == PRODUCT) OK(MatMatMult(source, source, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &A));
  else OK(MatDuplicate(source, MAT_COPY_VALUES, &A));
  OK(MatSetOption(A, MAT_KEEP_NONZERO_PATTERN, PETSC_TRUE));
  if (operation == COO) OK(MatSetPreallocationCOO(A, 1, (PetscInt[]){row}, (PetscInt[]){row}));
  UploadForMultiply(A);
  switch (operation) {
  case SCALE: OK(A->ops->scale(A, 2)); break;
  case ZERO_ENTRIES: OK(A->ops->zeroentries(A)); break;
  case DIAGONAL_SCALE: OK(A->ops->diagonalscale(A, v, v)); break;
  case SHIFT: OK(A->ops->shift(A, 2)); break;
  case DIAGONAL_SET: OK(A->ops->diagonalset(A, v, ADD_VALUES)); break;
  case ZERO_ROWS: OK(A->ops->zerorows(A, 1, &row, 2, NULL, NULL)); break;
  case COPY: OK(source->ops->copy(source, A, SAME_NONZERO_PATTERN)); break;
  case TRANSPOSE: OK(source->ops->transpose(source, MAT_REUSE_MATRIX, &A)); break;
  case PRODUCT: OK(A->ops->productnumeric(A)); break;
  default:
    OK(PetscObjectQueryFunction((PetscObject)A, "MatSetValuesCOO_C", &set_values));
    OK(set_values(A, (PetscScalar[]){3}, INSERT_VALUES));
  }
  OK(VecDestroy(&v));
  return A;
}

TEST(a_change_is_seen_after_an_operation_that_no_rise_followed)
{
  Mat source[SIDES];

  if (!skua_settings.separate) skip(); /* PETSc's own code edits then */
  MirroredTwins(grid, 1, source);
  for (int operation = 0; operation < OPERATIONS; operation++) {
    for (int by_assembly = 0; by_assembly < 2; by_assembly++) {
      Mat          A[SIDES] = {NULL, CallDirectly(operation, source[SKUA])}, block;
      PetscScalar *values;

      OK(MatGetDiagonalBlock(A[SKUA], &block));
      OK(MatSeqAIJGetCSRAndMemType(block, NULL, NULL, &values, NULL));
      values[0] += 1;
      if (by_assembly) Assemble(A[SKUA]);
      else OK(PetscObjectStateIncrease((PetscObject)A[SKUA]));
      OK(MatConvert(A[SKUA], MATAIJ, MAT_INITIAL_MATRIX, &A[PLAIN]));
      ASSERT_SAME_ACTION(A);
      DestroyMatTwins(A);
    }
  }
  DestroyMatTwins(source);
}

TEST(an_operation_that_no_rise_followed_leaves_nothing_to_upload)
{
  Mat source[SIDES];

  if (!skua_settings.separate) skip();
  MirroredTwins(grid, 1, source);
  for (int operation = 0; operation < OPERATIONS; operation++) {
    Mat A = CallDirectly(operation, source[SKUA]);

    assert_int_equal(UploadForMultiply(A), 0);
    OK(MatDestroy(&A));
  }
  DestroyMatTwins(source);
}

/* A hash of the values would be a launch more. */
static void AssertReadyToMultiply(Mat A)
{
  int64_t launches[2];

  for (int round = 0; round < 2; round++) {
    const int64_t before = skua_launches();

    assert_int_equal(UploadForMultiply(A), 0);
    OK(skua_flush());
    launches[round] = skua_launches() - before;
  }
  assert_int_equal(launches[0], launches[1]);
}

TEST(petscs_own_rise_after_an_edit_costs_neither_an_upload_nor_a_hash)
{
  Mat A[SIDES], B, C;
  Vec v;

  if (!skua_settings.separate) skip();
  MirroredTwins(grid, 1, A);
  const PetscInt row = A[SKUA]->rmap->rstart;
  OK(MatSetOption(A[SKUA], MAT_KEEP_NONZERO_PATTERN, PETSC_TRUE));
  OK(MatCreateVecs(A[SKUA], &v, NULL));
  OK(MatDuplicate(A[SKUA], MAT_COPY_VALUES, &B));
  UploadForMultiply(B);
  for (int operation = SCALE; operation <= COPY; operation++) {
    Randomize(v, operation);
    switch (operation) {
    case SCALE: OK(MatScale(A[SKUA], 2)); break;
    case ZERO_ENTRIES: OK(MatZeroEntries(A[SKUA])); break;
    case DIAGONAL_SCALE: OK(MatDiagonalScale(A[SKUA], v, v)); break;
    case SHIFT: OK(MatShift(A[SKUA], 2)); break;
    case DIAGONAL_SET: OK(MatDiagonalSet(A[SKUA], v, ADD_VALUES)); break;
    case ZERO_ROWS: OK(MatZeroRows(A[SKUA], 1, &row, 2, NULL, NULL)); break;
    default: OK(MatCopy(B, A[SKUA], SAME_NONZERO_PATTERN));
    }
    OK(skua_flush());
    AssertReadyToMultiply(A[SKUA]);
  }
  for (int kind = 0; kind < 3; kind++) {
    for (int again = 0; again < 2; again++) {
      if (again) UploadForMultiply(C); /* makes the halo */
      OK((kind == 0   ? MatMatMult
          : kind == 1 ? MatTransposeMatMult
                      : MatPtAP)(B, B, again ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX, PETSC_DEFAULT, &C));
    }
    AssertReadyToMultiply(C);
    OK(MatDestroy(&C));
  }
  OK(MatSetPreallocationCOO(B, 1, (PetscInt[]){row}, (PetscInt[]){row}));
  if (Ranks() > 1) UploadForMultiply(B);
  const PetscInt64 uploaded = skua_counters.to_device.bytes;
  OK(MatSetValuesCOO(B, (PetscScalar[]){3}, INSERT_VALUES));
  if (Ranks() == 1) assert_int_equal(skua_counters.to_device.bytes - uploaded, sizeof(PetscScalar)); /* and not the pattern */
  AssertReadyToMultiply(B);
  OK(VecDestroy(&v));
  OK(MatDestroy(&B));
  DestroyMatTwins(A);
}
