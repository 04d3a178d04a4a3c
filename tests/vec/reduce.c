#include "support/vectors.h"

static PetscReal NormOf(NormType type, PetscScalar a, PetscScalar b)
{
  Vec       v = VecOf(VECSKUA, 2, (PetscScalar[]){a, b});
  PetscReal norm;

  OK(VecNorm(v, type, &norm));
  OK(VecDestroy(&v));
  return norm;
}

TEST(reductions_equal_petscs_and_copy_nothing)
{
  enum { SCALARS = 4, REALS = 8 };
  const double long_sum = BY_PRECISION(1e-12, 1e-8); /* BLAS adds the terms one by one */

  FOR_EACH (n, lengths) {
    PetscScalar z[SIDES][SCALARS];
    PetscReal   r[SIDES][REALS];
    PetscInt    at[SIDES][2];
    Vec         x[SIDES], y[SIDES];

    RandomTwins(*n, 1, x);
    RandomTwins(*n, 2, y);
    ON_BOTH (s) OK(VecShift(x[s], 0.5));
    ON_BOTH (s) OK(VecShift(y[s], 1.5));
    const PetscInt64 copies = Copies();
    ON_BOTH (s) {
      OK(VecDot(x[s], y[s], &z[s][0]));
      OK(VecTDot(x[s], y[s], &z[s][1]));
      OK(VecDotNorm2(x[s], y[s], &z[s][2], &r[s][0]));
      OK(VecNorm(x[s], NORM_1, &r[s][1]));
      OK(VecNorm(x[s], NORM_2, &r[s][2]));
      OK(VecNorm(x[s], NORM_INFINITY, &r[s][3]));
      OK(VecNorm(y[s], NORM_1_AND_2, &r[s][4]));
      OK(VecSum(x[s], &z[s][3]));
      OK(VecMax(x[s], &at[s][0], &r[s][6]));
      OK(VecMin(x[s], &at[s][1], &r[s][7]));
    }
    assert_int_equal(Copies(), copies);
    for (int k = 0; k < SCALARS; k++) ASSERT_CLOSE(z[SKUA][k], z[PLAIN][k], long_sum);
    for (int k = 0; k < REALS; k++) ASSERT_CLOSE(r[SKUA][k], r[PLAIN][k], long_sum);
    assert_memory_equal(at[SKUA], at[PLAIN], sizeof(at[SKUA]));
    DestroyTwins(x);
    DestroyTwins(y);
  }
}

static void CheckMDot(PetscInt n, PetscInt count)
{
  enum { MOST = 70 };
  const double scale = BY_PRECISION(0, 1); /* a sum that cancels keeps too few of a single's digits */
  PetscScalar  dots[SIDES][MOST], bilinear[SIDES][MOST];
  Vec          x[SIDES], y[SIDES][MOST];

  RandomTwins(n, 0, x);
  for (int k = 0; k < count; k++)
    ON_BOTH (s) y[s][k] = RandomVec(s == SKUA ? VECSKUA : VECSTANDARD, n, k + 1);
  ON_BOTH (s) OK(VecScale(x[s], 1.1));
  ON_BOTH (s) OK(VecMDot(x[s], count, y[s], dots[s]));
  ON_BOTH (s) OK(VecMTDot(x[s], count, y[s], bilinear[s]));
  for (int k = 0; k < count; k++) {
    ExpectClose(dots[SKUA][k], dots[PLAIN][k], 1e-10, scale, __FILE__, __LINE__);
    ExpectClose(bilinear[SKUA][k], bilinear[PLAIN][k], 1e-10, scale, __FILE__, __LINE__);
    ON_BOTH (s) OK(VecDestroy(&y[s][k]));
  }
  DestroyTwins(x);
}

TEST(mdot_takes_any_number_of_vectors)
{
  const PetscInt counts[] = {1, 2, 3, 4, 5, 8, 9, 17, 31, 32, 33, 64, 70};

  FOR_EACH (count, counts) CheckMDot(1500, *count);
}

TEST(dots_that_share_a_kernel_keep_their_trees_apart)
{
  CheckMDot(140000, 17);
}

TEST(split_phase_reductions_equal_petscs)
{
  PetscScalar r[SIDES][4];
  PetscReal   norm[SIDES][2];
  Vec         x[SIDES], y[SIDES];

  RandomTwins(999, 1, x);
  RandomTwins(999, 2, y);
  MoveToDevice(x[SKUA]);
  MoveToDevice(y[SKUA]);
  const PetscInt64 copies = Copies();
  ON_BOTH (s) {
    OK(VecDotBegin(x[s], y[s], &r[s][0]));
    OK(VecNormBegin(x[s], NORM_2, &norm[s][0]));
    OK(VecNormBegin(y[s], NORM_INFINITY, &norm[s][1]));
    OK(VecTDotBegin(x[s], y[s], &r[s][1]));
    OK(VecMDotBegin(x[s], 2, (Vec[]){x[s], y[s]}, &r[s][2]));
    OK(VecDotEnd(x[s], y[s], &r[s][0]));
    OK(VecNormEnd(x[s], NORM_2, &norm[s][0]));
    OK(VecNormEnd(y[s], NORM_INFINITY, &norm[s][1]));
    OK(VecTDotEnd(x[s], y[s], &r[s][1]));
    OK(VecMDotEnd(x[s], 2, (Vec[]){x[s], y[s]}, &r[s][2]));
  }
  assert_int_equal(Copies(), copies);
  for (int k = 0; k < 2; k++) ASSERT_CLOSE(norm[SKUA][k], norm[PLAIN][k], 1e-12);
  for (int k = 0; k < 4; k++) ASSERT_CLOSE(r[SKUA][k], r[PLAIN][k], 1e-12);
  DestroyTwins(x);
  DestroyTwins(y);
}

TEST(a_dot_has_the_same_bits_whether_or_not_it_shares_a_kernel)
{
  Vec         x = RandomVec(VECSKUA, 5000011, 1), y = RandomVec(VECSKUA, 5000011, 2);
  PetscScalar shared, alone;

  for (int with_itself = 0; with_itself < 2; with_itself++) {
    OK(VecAXPY(x, 0.3, y));
    OK(VecDot(x, with_itself ? x : y, &shared));
    OK(VecDot(x, with_itself ? x : y, &alone));
    ASSERT_CLOSE(shared, alone, 0);
  }
  OK(VecDestroy(&x));
  OK(VecDestroy(&y));
}

TEST(the_2_norm_neither_overflows_nor_underflows)
{
  const double large = BY_PRECISION(1e200, 1e30), least = BY_PRECISION(0x1p-1074, 0x1p-149), most = BY_PRECISION(0x1p1021, 0x1p125);

  ASSERT_CLOSE(NormOf(NORM_2, 3 * large, 4 * large), 5 * large, 1e-15);
  ASSERT_CLOSE(NormOf(NORM_2, 3 / large, -4 / large), 5 / large, 1e-15);
  ASSERT_CLOSE(NormOf(NORM_2, 3 * least, 4 * least), 5 * least, 0);
  ASSERT_CLOSE(NormOf(NORM_2, 3 * most, 4 * most), 5 * most, 0);
  ASSERT_CLOSE(NormOf(NORM_2, 0, 0), 0, 0);
}

TEST(norms_keep_inf_and_nan)
{
  const NormType types[] = {NORM_1, NORM_2, NORM_INFINITY};

  FOR_EACH (type, types) {
    ASSERT_CLOSE(NormOf(*type, 1, -INFINITY), INFINITY, 0);
    ASSERT_CLOSE(NormOf(*type, 1, NAN), NAN, 0);
    ASSERT_CLOSE(NormOf(*type, NAN, 1), NAN, 0);
    ASSERT_CLOSE(NormOf(*type, INFINITY, NAN), NAN, 0);
  }
}

TEST(extremes_take_the_lowest_index_on_ties)
{
  const struct {
    PetscScalar entries[3];
    PetscInt    max, min, max_abs;
  } cases[] = {{{-3, -1, -1}, 1, 0, 0}, {{0, 0, 0}, 0, 0, 0}, {{2, -5, 5}, 2, 1, 1}, {{-INFINITY, -INFINITY, -INFINITY}, 0, 0, 0}};

  FOR_EACH (c, cases) {
    Vec       v = VecOf(VECSKUA, 3, c->entries);
    PetscInt  at;
    PetscReal value;

    OK(VecMax(v, &at, &value));
    assert_true(at == c->max && value == c->entries[c->max]);
    OK(VecMin(v, &at, &value));
    assert_true(at == c->min && value == c->entries[c->min]);
    OK(SkuaVecMaxAbs(v, &at, &value));
    assert_true(at == c->max_abs && value == PetscAbsScalar(c->entries[c->max_abs]));
    OK(VecDestroy(&v));
  }
}

TEST(the_largest_quotient_counts_all_ranks_and_skips_zero_divisors)
{
  Vec       x = VecOf(VECSKUA, 3, (PetscScalar[]){1, -3, -8}), y = VecOf(VECSKUA, 3, (PetscScalar[]){2, 0, 2});
  PetscReal largest;

  OK(VecMaxPointwiseDivide(x, y, &largest));
  ASSERT_CLOSE(largest, 4, 0);
  OK(VecDestroy(&x));
  OK(VecDestroy(&y));
}

/* Whole numbers, so that every order of summing is exact. */
TEST(the_cumulative_sum_runs_across_ranks)
{
  FOR_EACH (n, lengths) {
    for (SkuaScanType type = SKUA_SCAN_INCLUSIVE; type <= SKUA_SCAN_EXCLUSIVE; type++) {
      PetscScalar *terms, *sums, sum = 0;

      OK(PetscMalloc2(*n, &terms, *n, &sums));
      for (PetscInt i = 0; i < *n; i++) {
        terms[i] = SCALAR(floor(20 * Hash(4, i)) - 9, i % 3);
        sums[i]  = type == SKUA_SCAN_INCLUSIVE ? sum + terms[i] : sum;
        sum += terms[i];
      }
      Vec x = VecOf(VECSKUA, *n, terms), y = RandomVec(VECSKUA, *n, 1), expected = VecOf(VECSTANDARD, *n, sums);
      OK(SkuaVecCumulativeSum(x, type, y));
      ASSERT_SAME_VEC(y, expected, 0);
      OK(SkuaVecCumulativeSum(x, type, x));
      ASSERT_SAME_VEC(x, expected, 0);
      OK(VecDestroy(&x));
      OK(VecDestroy(&y));
      OK(VecDestroy(&expected));
      OK(PetscFree2(terms, sums));
    }
  }
}
