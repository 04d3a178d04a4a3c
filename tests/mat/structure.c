#include "support/samples.h"

#include <petsc/private/matimpl.h>

static SkuaTriangle wanted;

static bool IsInTriangle(PetscInt row, PetscInt column, PETSC_UNUSED PetscScalar *value)
{
  return row == column ? wanted == SKUA_LOWER || wanted == SKUA_UPPER : (column < row) == (wanted <= SKUA_STRICTLY_LOWER);
}

/* This rank's share of a shuffle of 0 ... N-1, of which the first `fraction` is kept. */
static IS Shuffle(PetscLayout map, double fraction, int seed)
{
  PetscInt *order;
  IS        is;

  OK(PetscMalloc1(map->N + 1, &order));
  for (PetscInt i = 0; i < map->N; i++) {
    const PetscInt j = (PetscInt)((i + 1) * Hash(seed, i));

    order[i] = i;
    order[i] = order[j];
    order[j] = i;
  }
  OK(ISCreateGeneral(PETSC_COMM_WORLD, (PetscInt)(fraction * map->n), order + map->rstart, PETSC_COPY_VALUES, &is));
  OK(PetscFree(order));
  return is;
}

static IS OwnRange(PetscLayout map)
{
  IS is;

  OK(ISCreateStride(PETSC_COMM_WORLD, map->n / 2, map->rstart + map->n / 3, 1, &is));
  return is;
}

static void CheckSubmatrix(Mat A[SIDES], IS rows, IS columns, bool on_device)
{
  Mat B[SIDES];

  ON_BOTH (s) OK(MatCreateSubMatrix(A[s], rows, columns, MAT_INITIAL_MATRIX, &B[s]));
  AssertType(B[SKUA], MATSEQAIJSKUA, MATMPIAIJSKUA);
  if (on_device) ASSERT_MADE_ON_DEVICE(B[SKUA]);
  ASSERT_SAME_MAT(B);
  const PetscObjectState pattern = B[SKUA]->nonzerostate;
  ON_BOTH (s) OK(MatScale(A[s], 0.5));
  ON_BOTH (s) OK(MatCreateSubMatrix(A[s], rows, columns, MAT_REUSE_MATRIX, &B[s]));
  if (on_device) ASSERT_MADE_ON_DEVICE(B[SKUA]);
  ASSERT_SAME_MAT(B);
  assert_int_equal(B[SKUA]->nonzerostate, pattern);
  DestroyMatTwins(B);
  if (rows != columns) OK(ISDestroy(&rows));
  OK(ISDestroy(&columns));
}

TEST(the_transpose_equals_petscs_and_is_reused)
{
  Mat A[SIDES], B[SIDES];

  FOR_EACH_SAMPLE (A) {
    ON_BOTH (s) OK(MatTranspose(A[s], MAT_INITIAL_MATRIX, &B[s]));
    AssertType(B[SKUA], MATSEQAIJSKUA, MATMPIAIJSKUA);
    ASSERT_MADE_ON_DEVICE(B[SKUA]);
    ASSERT_SAME_MAT(B);
    ON_BOTH (s) OK(MatScale(A[s], 0.5));
    ON_BOTH (s) OK(MatTranspose(A[s], MAT_REUSE_MATRIX, &B[s]));
    assert_int_equal(UploadForMultiply(B[SKUA]), 0);
    ASSERT_SAME_MAT(B);
    DestroyMatTwins(B);
  }
}

TEST(triangles_equal_a_plain_loop)
{
  Mat A[SIDES], B[SIDES];

  FOR_EACH_SAMPLE (A) {
    for (wanted = SKUA_LOWER; wanted <= SKUA_STRICTLY_UPPER; wanted++) {
      B[PLAIN] = MapEntries(A[PLAIN], IsInTriangle);
      OK(SkuaMatCreateTriangle(A[SKUA], wanted, &B[SKUA]));
      ASSERT_SAME_MAT(B);
      DestroyMatTwins(B);
    }
  }
}

TEST(submatrices_by_ranges_and_by_index_sets_equal_petscs)
{
  Mat A[SIDES];

  FOR_EACH_SAMPLE (A) {
    if (A[PLAIN]->rmap->N < 10) continue; /* PETSc's own code fails on an empty selection */
    CheckSubmatrix(A, OwnRange(A[PLAIN]->rmap), OwnRange(A[PLAIN]->cmap), true);
    CheckSubmatrix(A, Shuffle(A[PLAIN]->rmap, 0.7, 1), Shuffle(A[PLAIN]->cmap, 0.6, 2), true);
    if (A[PLAIN]->rmap->N != A[PLAIN]->cmap->N) continue;
    IS both = Shuffle(A[PLAIN]->rmap, 0.8, 3);
    CheckSubmatrix(A, both, both, true);
  }
}

TEST(a_submatrix_may_repeat_a_row)
{
  Mat A[SIDES];
  IS  rows;

  if (Ranks() > 1) skip(); /* mpiaij does not allow it */
  MirroredTwins((Shape){STENCIL, 30, 30, 5}, 1, A);
  OK(ISCreateGeneral(PETSC_COMM_WORLD, 3, (PetscInt[]){12, 14, 12}, PETSC_COPY_VALUES, &rows));
  CheckSubmatrix(A, rows, OwnRange(A[PLAIN]->cmap), false); /* by PETSc's own code */
  DestroyMatTwins(A);
}

TEST(a_permutation_equals_petscs_and_has_sorted_rows)
{
  Mat A[SIDES], B[SIDES];

  FOR_EACH_SAMPLE (A) {
    IS rows = Shuffle(A[PLAIN]->rmap, 1, 3), columns = Shuffle(A[PLAIN]->cmap, 1, 4);

    OK(ISSetPermutation(rows));
    OK(ISSetPermutation(columns));
    ON_BOTH (s) OK(MatPermute(A[s], rows, columns, &B[s]));
    ASSERT_MADE_ON_DEVICE(B[SKUA]);
    ASSERT_SAME_MAT(B);
    DestroyMatTwins(B);
    OK(ISDestroy(&rows));
    OK(ISDestroy(&columns));
  }
}

TEST(a_new_pattern_raises_the_nonzero_state)
{
  Mat A = NewMat(MATAIJSKUA, (Shape){SCATTERED, 90, 90, 30}, 1);

  for (int round = 1; round <= 3; round++) {
    const PetscObjectState before = A->nonzerostate;

    OK(SkuaMatDropEntries(A, 0.2 * round));
    assert_true(A->nonzerostate > before);
  }
  OK(MatDestroy(&A));
}
