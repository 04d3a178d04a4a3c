/* Page locks on a matrix's host values. */
#include "device/lock.h"
#include "support/solves.h"

#include <petsc/private/matimpl.h>

enum { ROWS = 20000 }; /* of each rank: enough for a lock */

/* A diagonal block of 2 I, and on several ranks a 1 in the next rank's columns. */
typedef struct {
  PetscInt    start[ROWS + 1], column[2][ROWS];
  PetscScalar value[2][ROWS];
} Arrays;

static Mat MatOnArrays(Arrays *arrays)
{
  Mat A;

  for (PetscInt i = 0; i < ROWS; i++) {
    arrays->start[i] = arrays->column[0][i] = i;
    arrays->column[1][i]                    = (Rank() + 1) % Ranks() * ROWS + i;
    arrays->value[0][i]                     = 2;
    arrays->value[1][i]                     = 1;
  }
  arrays->start[ROWS] = ROWS;
  if (Ranks() == 1) OK(MatCreateSeqAIJWithArrays(PETSC_COMM_WORLD, ROWS, ROWS, arrays->start, arrays->column[0], arrays->value[0], &A));
  else
    OK(MatCreateMPIAIJWithSplitArrays(PETSC_COMM_WORLD, ROWS, ROWS, PETSC_DETERMINE, PETSC_DETERMINE, arrays->start, arrays->column[0],
                                      arrays->value[0], arrays->start, arrays->column[1], arrays->value[1], &A));
  return A;
}

static void ScaleThriceOnDevice(Mat A)
{
  UploadForMultiply(A);
  for (int k = 0; k < 3; k++) OK(MatScale(A, 2));
  assert_int_equal(UploadForMultiply(A), 0);
}

/* A program may free or reallocate them at any time, and Skua would not learn of it. */
TEST(a_programs_own_arrays_are_never_page_locked)
{
  if (!skua_settings.separate) skip(); /* PETSc's own code edits then */
  for (int borrowed = 0; borrowed < 2; borrowed++) {
    Arrays *arrays = malloc(sizeof(*arrays));
    Mat     A      = MatOnArrays(arrays);

    if (borrowed) {
      KSP ksp;
      Vec x;

      Switch(SKUA);
      ksp = NewSolver(A, "-pc_type jacobi -ksp_diagonal_scale -ksp_diagonal_scale_fix");
      for (int k = 0; k < 3; k++) {
        const PetscInt64 multiplies = skua_counters.device_multiplies;

        Solve(ksp, &x);
        assert_true(skua_counters.device_multiplies > multiplies);
        OK(VecDestroy(&x));
      }
      DestroySolver(&ksp);
    } else {
      OK(MatConvert(A, MATAIJSKUA, MAT_INPLACE_MATRIX, &A));
      ScaleThriceOnDevice(A);
    }
    ASSERT_CLOSE(arrays->value[0][ROWS / 2], borrowed ? 2 : 16, 1e-14);
    assert_int_equal(SkuaLockedArrays(), 0);
    OK(MatDestroy(&A));
    free(arrays);
  }
}

TEST(a_matrix_that_leaves_a_programs_arrays_locks_its_own_until_it_is_destroyed)
{
  if (!skua_settings.separate) skip();
  Arrays *arrays = malloc(sizeof(*arrays));
  Mat     A = MatOnArrays(arrays), more = NewMat(MATAIJ, (Shape){STENCIL, ROWS * Ranks(), ROWS * Ranks(), 100}, 1);

  OK(MatConvert(A, MATAIJSKUA, MAT_INPLACE_MATRIX, &A));
  ScaleThriceOnDevice(A);
  OK(SkuaMatAXPBY(A, 1, 1, more, DIFFERENT_NONZERO_PATTERN));
  ScaleThriceOnDevice(A);
  assert_int_equal(SkuaLockedArrays(), Ranks() == 1 ? 1 : 2);
  OK(MatDestroy(&A));
  assert_int_equal(SkuaLockedArrays(), 0);
  OK(MatDestroy(&more));
  free(arrays);
}

TEST(a_page_lock_comes_with_the_second_write_back_and_goes_with_the_array)
{
  const int locks = skua_settings.separate;
  Mat       A[SIDES];

  MirroredTwins((Shape){STENCIL, 30000, 30000, 100}, 1, A);
  for (int round = 0; round < 2; round++) {
    ON_BOTH (s) OK(MatScale(A[s], 2));
    if (round == 0) assert_int_equal(SkuaLockedArrays(), 0);
    ON_BOTH (s) OK(MatScale(A[s], 0.25));
    assert_int_equal(SkuaLockedArrays(), locks);
    ASSERT_SAME_MAT(A);
    ON_BOTH (s) {
      OK(MatSetValue(A[s], A[s]->rmap->rstart + round, A[s]->cmap->rend - 1, 1, INSERT_VALUES));
      Assemble(A[s]);
    }
    assert_int_equal(SkuaLockedArrays(), 0);
    ASSERT_SAME_MAT(A);
  }
  for (int twice = 0; twice < 2; twice++) OK(MatScale(A[SKUA], 2));
  DestroyMatTwins(A);
  assert_int_equal(SkuaLockedArrays(), 0);
}
