#include "support/matrices.h"

static const Shape square = {STENCIL, 120, 120, 10};

#define ASSERT_SKUA(A) AssertType(A, MATSEQAIJSKUA, MATMPIAIJSKUA)

static void AssertVectorType(Mat A, const char *on_one_rank, const char *on_several)
{
  Vec x;

  OK(MatCreateVecs(A, &x, NULL));
  AssertType(x, on_one_rank, on_several);
  OK(VecDestroy(&x));
}

TEST(a_duplicate_keeps_the_type_and_has_its_own_values)
{
  Mat A[SIDES], B[SIDES];

  MatTwins(square, 1, A);
  ASSERT_SAME_ACTION(A);
  ON_BOTH (s) OK(MatDuplicate(A[s], MAT_COPY_VALUES, &B[s]));
  ON_BOTH (s) OK(MatScale(B[s], 2));
  ASSERT_SKUA(B[SKUA]);
  AssertVectorType(B[SKUA], VECSEQSKUA, VECMPISKUA);
  ASSERT_SAME_MAT(A);
  DestroyMatTwins(A);
  ASSERT_SAME_MAT(B);
  DestroyMatTwins(B);
}

TEST(conversion_from_and_to_aij_works_in_every_mode)
{
  Mat A[SIDES] = {NewMat(MATAIJ, square, 1), NULL}, back[SIDES] = {A[PLAIN], NULL};

  OK(MatConvert(A[PLAIN], MATAIJSKUA, MAT_INITIAL_MATRIX, &A[SKUA]));
  OK(MatConvert(A[SKUA], MATAIJ, MAT_INITIAL_MATRIX, &back[SKUA]));
  for (int round = 0; round < 2; round++) {
    ASSERT_SKUA(A[SKUA]);
    ASSERT_SAME_MAT(A);
    AssertType(back[SKUA], MATSEQAIJ, MATMPIAIJ);
    AssertVectorType(back[SKUA], VECSEQ, VECMPI);
    ASSERT_SAME_HOST_MAT(back);
    OK(MatScale(A[PLAIN], 3));
    OK(MatConvert(A[PLAIN], MATAIJSKUA, MAT_REUSE_MATRIX, &A[SKUA]));
    OK(MatConvert(A[SKUA], MATAIJ, MAT_REUSE_MATRIX, &back[SKUA]));
  }
  OK(MatSetType(back[SKUA], MATAIJSKUA));
  ASSERT_SKUA(back[SKUA]);
  ASSERT_SAME_MAT(back);
  OK(MatConvert(back[SKUA], MATAIJ, MAT_INPLACE_MATRIX, &back[SKUA]));
  AssertType(back[SKUA], MATSEQAIJ, MATMPIAIJ);
  AssertVectorType(back[SKUA], VECSEQ, VECMPI);
  ASSERT_SAME_HOST_MAT(back);
  OK(MatDestroy(&back[SKUA]));
  DestroyMatTwins(A);
}

TEST(conversion_through_other_types_keeps_the_matrix)
{
  const MatType types[] = {MATDENSE, MATBAIJ, MATSBAIJ, Ranks() == 1 ? MATSELL : MATAIJ}; /* older PETSc cannot make mpisell */

  FOR_EACH (type, types) {
    Mat A[SIDES];

    MatTwins(square, 1, A);
    OK(MatSetOption(A[SKUA], MAT_SYMMETRIC, PETSC_TRUE));
    OK(MatConvert(A[SKUA], *type, MAT_INPLACE_MATRIX, &A[SKUA]));
    OK(MatConvert(A[SKUA], MATAIJSKUA, MAT_INPLACE_MATRIX, &A[SKUA]));
    ASSERT_SKUA(A[SKUA]);
    ASSERT_SAME_ACTION(A);
    DestroyMatTwins(A);
  }
}

TEST(a_matrix_loads_from_petscs_binary_format)
{
  Mat         A[SIDES] = {NewMat(MATAIJ, (Shape){SCATTERED, 70, 50, 8}, 1), NULL};
  char        path[]   = "skua-test-XXXXXX";
  PetscViewer viewer;

  if (Rank() == 0) assert_true(mkstemp(path) >= 0);
  OK(MPI_Bcast(path, sizeof(path), MPI_CHAR, 0, PETSC_COMM_WORLD));
  OK(MatCreate(PETSC_COMM_WORLD, &A[SKUA]));
  OK(MatSetType(A[SKUA], MATAIJSKUA));
  ON_BOTH (s) {
    OK(PetscViewerCreate(PETSC_COMM_WORLD, &viewer));
    OK(PetscViewerSetType(viewer, PETSCVIEWERBINARY));
    OK(PetscViewerBinarySetSkipInfo(viewer, PETSC_TRUE));
    OK(PetscViewerFileSetMode(viewer, s == SKUA ? FILE_MODE_READ : FILE_MODE_WRITE));
    OK(PetscViewerFileSetName(viewer, path));
    OK(s == SKUA ? MatLoad(A[s], viewer) : MatView(A[s], viewer));
    OK(PetscViewerDestroy(&viewer));
  }
  if (Rank() == 0) OK(remove(path));
  ASSERT_SKUA(A[SKUA]);
  ASSERT_SAME_MAT(A);
  DestroyMatTwins(A);
}

/* PETSc's own code computes these. What is tested is that it is found for an aijskua operand. */
TEST(products_with_a_dense_matrix_work_in_both_orders)
{
  Mat A[SIDES], C[SIDES], dense;

  MatTwins(square, 1, A);
  OK(MatConvert(A[PLAIN], MATDENSE, MAT_INITIAL_MATRIX, &dense));
  for (int order = 0; order < 3; order++) {
    ON_BOTH (s)
      OK((order == 2 ? MatTransposeMatMult : MatMatMult)(order == 1 ? dense : A[s], order == 1 ? A[s] : dense, MAT_INITIAL_MATRIX,
                                                         PETSC_DEFAULT, &C[s]));
    ASSERT_SAME_HOST_MAT(C);
    DestroyMatTwins(C);
  }
  OK(MatDestroy(&dense));
  DestroyMatTwins(A);
}

TEST(a_row_times_a_column_is_one_entry)
{
  Mat row[SIDES], column[SIDES], product[SIDES];

  MatTwins((Shape){SCATTERED, 1, 12, 40}, 1, row);
  MatTwins((Shape){SCATTERED, 12, 1, 3}, 2, column);
  ON_BOTH (s) OK(MatMatMult(row[s], column[s], MAT_INITIAL_MATRIX, PETSC_DEFAULT, &product[s]));
  ASSERT_MADE_ON_DEVICE(product[SKUA]);
  ASSERT_SAME_MAT(product);
  DestroyMatTwins(row);
  DestroyMatTwins(column);
  DestroyMatTwins(product);
}

/* PETSc's own code colours. What is tested is that it accepts the type. */
TEST(colourings_that_ask_for_aij_by_name_accept_aijskua)
{
  const MatColoringType types[] = {MATCOLORINGJP, MATCOLORINGGREEDY};
  Mat                   A[SIDES];

  MatTwins(square, 1, A);
  FOR_EACH (type, types) {
    PetscInt colors[SIDES];

    ON_BOTH (s) {
      MatColoring coloring;
      ISColoring  result;

      OK(MatColoringCreate(A[s], &coloring));
      OK(MatColoringSetType(coloring, *type));
      OK(MatColoringSetWeightType(coloring, MAT_COLORING_WEIGHT_LEXICAL));
      OK(MatColoringApply(coloring, &result));
      OK(ISColoringGetColors(result, NULL, &colors[s], NULL));
      OK(ISColoringDestroy(&result));
      OK(MatColoringDestroy(&coloring));
    }
    assert_int_equal(colors[SKUA], colors[PLAIN]);
  }
  ASSERT_SKUA(A[SKUA]);
  DestroyMatTwins(A);
}
