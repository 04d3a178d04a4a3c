/* The kernels that prepare a level's smoother or its inverse, against plain loops. */
#include "amg/stages.h"

#include <float.h>

static PetscScalar DiagonalOf(const skua_csr *A, PetscInt i)
{
  FOR_EACH_ENTRY (p, *A, i)
    if (A->column[p] == i) return A->value[p];
  return 0;
}

/* The sum of the magnitudes beside the diagonal that are no larger than `bound`. */
static PetscReal OthersUpTo(const skua_csr *A, PetscInt i, PetscReal bound)
{
  PetscReal sum = 0;

  FOR_EACH_ENTRY (p, *A, i) sum += A->column[p] == i || fabs(A->value[p]) > bound ? 0 : fabs(A->value[p]);
  return sum;
}

static PetscReal OthersOf(const skua_csr *A, PetscInt i)
{
  return OthersUpTo(A, i, INFINITY);
}

TEST(amg_survey_finds_isolated_rows_cuts_and_extremes)
{
  MAPPED_CSR(A) = NewLevel();
  MAPPED(PetscInt, kind, A.columns);
  MAPPED(PetscReal, cut, A.columns);
  MAPPED(PetscReal, mass, A.rows);
  PetscReal       least[2] = {INFINITY, INFINITY}, most[2] = {0, 0}; /* of all rows, and of the coupled ones */
  PetscReal       cut_off = 0, allowed = 0;
  skua_amg_survey survey;

  for (PetscInt i = 0; i < A.rows; i++) kind[i] = i % 3;
  RUN(skua_amg_survey_rows(&A, true, 0.3, (skua_amg_rows){kind, cut, mass}, &survey));
  for (PetscInt i = 0; i < A.rows; i++) {
    const PetscReal diagonal = fabs(DiagonalOf(&A, i)), others = OthersOf(&A, i);
    const bool      isolated = others <= 0.1 * diagonal;

    assert_int_equal(kind[i], isolated ? SKUA_AMG_ISOLATED : i % 3);
    ASSERT_CLOSE(mass[i], diagonal, 0);
    assert_true(OthersUpTo(&A, i, cut[i]) <= 0.3 * fmin(diagonal, others) * (1 + 1e-6));
    cut_off += OthersUpTo(&A, i, cut[i]);
    allowed += 0.3 * fmin(diagonal, others);
    for (int k = 0; k <= !isolated; k++) {
      least[k] = fmin(least[k], diagonal);
      most[k]  = fmax(most[k], fmax(diagonal, others));
    }
  }
  assert_true(cut_off > allowed / 3);
  assert_true(most[1] < most[0]);
  ASSERT_CLOSE(survey.least, least[0], 1e-14);
  ASSERT_CLOSE(survey.most, most[0], 1e-14);
  ASSERT_CLOSE(survey.least_coupled, least[1], 1e-14);
  ASSERT_CLOSE(survey.most_coupled, most[1], 1e-14);
  assert_true(survey.not_finite == -1 && survey.zero_diagonal == -1);
}

TEST(amg_survey_finds_the_first_faulty_rows_and_passes_a_row_of_zeros)
{
  MAPPED_CSR(A) = NewLevel();
  MAPPED(PetscInt, kind, A.columns);
  MAPPED(PetscReal, cut, A.columns);
  MAPPED(PetscReal, mass, A.rows);
  skua_amg_survey survey;

  for (PetscInt i = 0; i < A.rows; i++)
    FOR_EACH_ENTRY (p, A, i) {
      if (i == 5 || (A.column[p] == i && (i == 71 || i == 201))) A.value[p] = 0;
      if (p == A.start[i + 1] - 1 && (i == 100 || i == 150)) A.value[p] = i == 100 ? NAN : INFINITY;
    }
  RUN(skua_amg_survey_rows(&A, true, 0.3, (skua_amg_rows){kind, cut, mass}, &survey));
  assert_int_equal(survey.zero_diagonal, 71);
  assert_int_equal(survey.not_finite, 100);
  assert_int_equal(kind[5], SKUA_AMG_ISOLATED);
}

TEST(amg_thinning_moves_entries_that_are_small_both_ways_to_the_diagonal)
{
  MAPPED_CSR(A)        = NewLevel();
  MAPPED_CSR(expected) = NewCsr(A.rows, A.columns, A.entries);
  MAPPED(PetscReal, cut, A.columns);
  SKUA_CSR(thinned);
  PetscInt entries;

  for (PetscInt j = 0; j < A.columns; j++) cut[j] = Hash(8, j);
  for (PetscInt i = 0; i < A.rows; EndRow(&expected, i++)) {
    PetscScalar moved    = 0;
    PetscInt    diagonal = 0;

    FOR_EACH_ENTRY (p, A, i) {
      const PetscInt j = A.column[p];

      if (j == i) diagonal = expected.entries;
      if (j != i && fabs(A.value[p]) <= fmin(cut[i], cut[j])) moved += A.value[p];
      else Append(&expected, j, A.value[p]);
    }
    expected.value[diagonal] += moved;
  }
  assert_in_range(expected.entries, A.entries / 4, A.entries - A.entries / 8);
  RUN(skua_amg_thin(&A, cut, &thinned));
  ASSERT_SAME_CSR(&thinned, &expected, BY_PRECISION(1e-13, 1e-10));
  RUN(skua_amg_count_thinned(&A, cut, &entries));
  assert_int_equal(entries, expected.entries);
}

TEST(amg_smoother_weights_are_l1_jacobis_up_to_jacobis)
{
  const PetscInt zeros = 5, noise = 8;
  MAPPED_CSR(A) = NewLevel();
  MAPPED(PetscReal, mass, A.rows);
  MAPPED(PetscScalar, weight, A.rows);

  FOR_EACH_ENTRY (p, A, zeros) A.value[p] = 0;
  for (PetscInt i = 0; i < A.rows; i++) mass[i] = fabs(DiagonalOf(&A, i)) * (i == noise ? 1 / DBL_EPSILON : 3);
  RUN(skua_amg_smoother_weights(&A, 1.6, mass, weight));
  for (PetscInt i = 0; i < A.rows; i++) {
    const PetscScalar diagonal = DiagonalOf(&A, i);

    if (i == zeros) ASSERT_CLOSE(weight[i], 1, 0);
    else if (i == noise) ASSERT_CLOSE(fabs(weight[i]), 1 / mass[i], 1e-13);
    else ASSERT_CLOSE(weight[i], copysign(fmin(1 / fabs(diagonal), 1.6 / (fabs(diagonal) + OthersOf(&A, i))), diagonal), 1e-14);
  }
}

static void Multiply(const skua_csr *A, const PetscScalar *x, PetscScalar *y)
{
  for (PetscInt i = 0; i < A->rows; i++) {
    y[i] = 0;
    FOR_EACH_ENTRY (p, *A, i) y[i] += A->value[p] * x[A->column[p]];
  }
}

/* With X for its inverse, A X b = b for a b in A's range, and X b is of a moderate size. Frees A. */
static void AssertInverts(skua_csr matrix)
{
  MAPPED_CSR(A) = matrix;
  MAPPED(PetscReal, mass, A.rows);
  MAPPED(PetscScalar, x, A.rows);
  MAPPED(PetscScalar, b, A.rows);
  MAPPED(PetscScalar, found, A.rows);
  SKUA_CSR(inverse);

  for (PetscInt i = 0; i < A.rows; i++) {
    mass[i] = fabs(DiagonalOf(&A, i));
    x[i]    = Hash(1, i);
  }
  RUN(skua_amg_invert(&A, mass, &inverse));
  assert_int_equal(inverse.entries, A.rows * A.rows);
  MAPPED_CSR(X) = CopyCsr(&inverse);
  Multiply(&A, x, b);
  Multiply(&X, b, x);
  Multiply(&A, x, found);
  for (PetscInt i = 0; i < A.rows; i++) {
    assert_true(fabs(x[i]) < 10);
    ExpectClose(found[i], b[i], 1e-11, 1, __FILE__, __LINE__);
  }
}

/* Rows of either sign, whose couplings stay within pieces of `piece` rows, and sum to -`share` times the diagonal. */
static skua_csr NewPieces(PetscInt n, PetscInt piece, PetscReal share)
{
  skua_csr A = NewCsr(n, n, n * n);

  for (PetscInt i = 0; i < n; EndRow(&A, i++)) {
    const PetscReal sign = i % 3 ? 0.1 : -0.7;
    PetscScalar     sum  = 0;

    for (PetscInt j = 0; j < n; j++) {
      if (j == i || j / piece != i / piece || (PetscAbsInt(i - j) > 1 && Hash(Rank(), i * n + j) < 0.7)) continue;
      Append(&A, j, -sign * (0.1 + Hash(9, i * n + j)));
      sum -= A.value[A.entries - 1];
    }
    Append(&A, i, sum != 0 || share == 1 ? sum / share : sign);
  }
  return A;
}

TEST(amg_inverse_solves_nonsymmetric_systems)
{
  const PetscInt sizes[] = {0, 1, 2, 33, 70};

  FOR_EACH (n, sizes) AssertInverts(NewPieces(*n, 100, 0.9));
}

TEST(amg_inverse_solves_consistent_singular_systems)
{
  AssertInverts(NewPieces(1, 1, 1));
  AssertInverts(NewPieces(40, 40, 1));
  AssertInverts(NewPieces(36, 7, 1)); /* six null vectors, one of them a row of zeros */
}
