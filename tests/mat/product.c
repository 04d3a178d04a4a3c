#include "support/samples.h"

#include <petsc/private/matimpl.h>

typedef PetscErrorCode (*Product)(Mat, Mat, MatReuse, PetscReal, Mat *);

/* Bit 0 of `mix` makes the first operand Skua's, and bit 1 the second. */
static void CheckProduct(Product product, Mat A[SIDES], Mat B[SIDES], int mix)
{
  const Mat first[SIDES] = {A[PLAIN], A[mix & 1]}, second[SIDES] = {B[PLAIN], B[mix >> 1]};
  Mat       C[SIDES];

  if (mix != 3 && !skua_settings.separate) return; /* the result may then be plain aij, from PETSc's own code */
  ON_BOTH (s) OK(product(first[s], second[s], MAT_INITIAL_MATRIX, PETSC_DEFAULT, &C[s]));
  AssertType(C[SKUA], MATSEQAIJSKUA, MATMPIAIJSKUA);
  ASSERT_MADE_ON_DEVICE(C[SKUA]);
  ASSERT_SAME_MAT(C);
  const PetscObjectState pattern = C[SKUA]->nonzerostate;
  ON_BOTH (s) OK(MatScale(A[s], -1.25));
  ON_BOTH (s) OK(MatScale(B[s], 0.8));
  ON_BOTH (s) OK(product(first[s], second[s], MAT_REUSE_MATRIX, PETSC_DEFAULT, &C[s]));
  assert_int_equal(UploadForMultiply(C[SKUA]), 0);
  assert_int_equal(C[SKUA]->nonzerostate, pattern);
  ASSERT_SAME_MAT(C);
  DestroyMatTwins(C);
}

TEST(products_equal_petscs_and_reuse_their_symbolic_phase)
{
  Mat A[SIDES], B[SIDES], P[SIDES];
  int turn = 0;

  FOR_EACH_SAMPLE (A) {
    const PetscInt rows = A[PLAIN]->rmap->N, columns = A[PLAIN]->cmap->N;
    PetscReal      norm;

    if (!rows) continue;
    OK(MatNorm(A[PLAIN], NORM_INFINITY, &norm));
    ON_BOTH (s) OK(MatScale(A[s], 1 / fmax(norm, 1)));
    MatTwins((Shape){SCATTERED, columns, 23 + columns / 50, 4}, 2, B);
    MatTwins((Shape){SCATTERED, rows, 7 + rows / 50, 3}, 3, P);
    for (int mix = 3; mix; mix = mix == 3 ? 1 + turn++ % 2 : 0) {
      CheckProduct(MatMatMult, A, B, mix);
      CheckProduct(MatTransposeMatMult, A, P, mix);
      if (rows == columns) CheckProduct(MatPtAP, A, P, mix);
    }
    DestroyMatTwins(B);
    DestroyMatTwins(P);
  }
}

TEST(a_matrix_with_a_huge_row_is_squared)
{
  Mat A[SIDES];

  MatTwins((Shape){HUGE_ROW, 7001, 7001, 0}, 1, A);
  CheckProduct(MatMatMult, A, A, 3);
  DestroyMatTwins(A);
}

TEST(the_numeric_phase_moves_only_the_result_and_halos)
{
  Mat     A = NewMat(MATAIJSKUA, (Shape){STENCIL, 9000, 9000, 30}, 1), C;
  MatInfo info;

  OK(MatPtAP(A, A, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &C));
  OK(MatGetInfo(C, MAT_LOCAL, &info));
  const PetscInt64 before = CopiedBytes(), result = (PetscInt64)(skua_settings.separate * info.nz_used * sizeof(PetscScalar));
  OK(MatPtAP(A, A, MAT_REUSE_MATRIX, PETSC_DEFAULT, &C));
  assert_in_range(CopiedBytes() - before, result, Ranks() == 1 ? result : 1.1 * result);
  OK(MatDestroy(&A));
  OK(MatDestroy(&C));
}

/* One value in each row; or, across, in each column of the first row. */
static Mat Line(PetscInt length, bool across)
{
  Mat A, transposed;

  OK(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, length, 1, 1, NULL, 1, NULL, &A));
  for (PetscInt row = A->rmap->rstart; row < A->rmap->rend; row++) OK(MatSetValue(A, row, 0, 2, INSERT_VALUES));
  Assemble(A);
  OK(MatConvert(A, MATAIJSKUA, MAT_INPLACE_MATRIX, &A));
  if (!across) return A;
  OK(MatTranspose(A, MAT_INITIAL_MATRIX, &transposed));
  OK(MatDestroy(&A));
  return transposed;
}

#ifndef SKUA_SIMULATE_GPU /* where it takes minutes, and no launch has a limit */
TEST(a_product_may_have_over_four_million_rows)
{
  const PetscInt rows = 4200000;
  Mat            A, B, C;
  PetscReal      norm;

  SKIP_UNDER_SANITIZERS();
  if (Ranks() > 1 || !skua_settings.separate) skip();
  A = Line(rows, false);
  B = Line(1, true);
  OK(MatMatMult(A, B, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &C));
  ASSERT_MADE_ON_DEVICE(C);
  OK(MatNorm(C, NORM_FROBENIUS, &norm));
  ASSERT_CLOSE(norm, 4 * sqrt(rows), 1e-12);
  OK(MatDestroy(&A));
  OK(MatDestroy(&B));
  OK(MatDestroy(&C));
}
#endif

static void AssertOuterProductFails(PetscInt length, const char *words)
{
  Mat A = Line(length, false), B = Line(length, true), C;

  OK(MatProductCreate(A, B, NULL, &C));
  OK(MatProductSetType(C, MATPRODUCT_AB));
  OK(MatProductSetFromOptions(C));
  skua_limit_memory(skua_memory_used().now + 2200000 + 100000 * sizeof(PetscScalar));
  FAILS_WITH(words, MatProductSymbolic(C));
  skua_limit_memory(SIZE_MAX);
  OK(MatDestroy(&A));
  OK(MatDestroy(&B));
  OK(MatDestroy(&C));
}

TEST(a_product_too_large_for_the_indices_or_the_device_says_so)
{
  if (Ranks() > 1 || !skua_settings.separate) skip();
  if (sizeof(PetscInt) == 4)
    AssertOuterProductFails(50000, "a count of 2500000000, which overflows PetscInt. Use more ranks, or a PETSc with 64-bit indices");
  AssertOuterProductFails(1000, sizeof(PetscInt) == 4 ? "4000000 bytes asked for" : "8000000 bytes asked for");
}
