#include "support/matrices.h"

static const Shape square = {STENCIL, 400, 400, 20};

/* The device has its copy before the edit, and must not use it after. */
static void CheckEdit(void (*edit)(Mat))
{
  Mat A[SIDES];

  MatTwins(square, 1, A);
  ASSERT_SAME_ACTION(A);
  ON_BOTH (s) edit(A[s]);
  ASSERT_SAME_MAT(A);
  DestroyMatTwins(A);
}

static void AddToStoredEntries(Mat A)
{
  OK(MatSetValue(A, 399, 398, 2, ADD_VALUES));
  OK(MatSetValue(A, 190, 210, 3, ADD_VALUES));
  Assemble(A);
}

TEST(new_values_reach_the_device)
{
  CheckEdit(AddToStoredEntries);
}

static void InsertFarEntry(Mat A)
{
  if (Rank() == 0) OK(MatSetValue(A, 3, 397, 2, INSERT_VALUES));
  Assemble(A);
}

TEST(a_new_entry_on_one_rank_reaches_the_device_and_the_halo)
{
  CheckEdit(InsertFarEntry);
}

static void StoreScaleRetrieve(Mat A)
{
  Vec x, y;

  OK(MatSetOption(A, MAT_NEW_NONZERO_LOCATIONS, PETSC_FALSE));
  OK(MatStoreValues(A));
  OK(MatScale(A, 3));
  OK(MatCreateVecs(A, &x, &y));
  OK(MatMult(A, x, y));
  OK(MatRetrieveValues(A));
  OK(VecDestroy(&x));
  OK(VecDestroy(&y));
}

TEST(retrieved_values_reach_the_device)
{
  CheckEdit(StoreScaleRetrieve);
}

static void WriteThroughArray(Mat A)
{
  PetscScalar *values;
  Mat          block;

  OK(MatGetDiagonalBlock(A, &block));
  OK(MatSeqAIJGetArray(block, &values));
  values[5] = 42;
  OK(MatSeqAIJRestoreArray(block, &values));
}

TEST(a_write_through_the_array_reaches_the_device)
{
  CheckEdit(WriteThroughArray);
}

static void ZeroRowsAndColumns(Mat A)
{
  OK(MatZeroRowsColumns(A, 2, (PetscInt[]){7, 205}, 1.5, NULL, NULL));
}

TEST(zeroed_rows_and_columns_reach_the_device)
{
  CheckEdit(ZeroRowsAndColumns);
}

static void AddOtherPattern(Mat A)
{
  Mat B = NewMat(MATAIJ, (Shape){SCATTERED, 400, 400, 4}, 2);

  OK(MatAXPY(A, 2, B, DIFFERENT_NONZERO_PATTERN));
  OK(MatTranspose(A, MAT_INPLACE_MATRIX, &A));
  OK(MatDestroy(&B));
}

TEST(a_matrix_survives_having_its_header_merged)
{
  CheckEdit(AddOtherPattern);
}

static void PreallocateAgain(Mat A)
{
  OK(MatSeqAIJSetPreallocation(A, 3, NULL));
  OK(MatMPIAIJSetPreallocation(A, 3, NULL, 3, NULL));
  for (PetscInt row = 0; row < 400 && Rank() == 0; row++) OK(MatSetValue(A, row, 399 - row, 1 + row, INSERT_VALUES));
  Assemble(A);
}

TEST(a_second_preallocation_starts_a_new_mirror)
{
  CheckEdit(PreallocateAgain);
}

TEST(a_matrix_assembles_without_preallocation)
{
  Mat A[SIDES];

  ON_BOTH (s) {
    OK(MatCreate(PETSC_COMM_WORLD, &A[s]));
    OK(MatSetSizes(A[s], PETSC_DECIDE, PETSC_DECIDE, 400, 400));
    OK(MatSetType(A[s], s == SKUA ? MATAIJSKUA : MATAIJ));
    OK(MatSetUp(A[s]));
    AddToStoredEntries(A[s]);
  }
  const PetscInt64 on_device = skua_counters.device_multiplies;
  ASSERT_SAME_MAT(A);
  assert_int_equal(skua_counters.device_multiplies - on_device, 2);
  DestroyMatTwins(A);
}
