#include "support/vectors.h"

enum { OPERATIONS = 27 };

/* Each changes w, and may use x and y. */
static void Operate(int operation, Vec w, Vec x, Vec y)
{
  switch (operation) {
  case 0: OK(VecSet(w, SCALAR(2.5, -1))); break;
  case 1: OK(VecCopy(x, w)); break;
  case 2: OK(VecSwap(w, x)); break;
  case 3: OK(VecScale(w, SCALAR(-1.5, 0.5))); break;
  case 4: OK(VecScale(w, 0)); break;
  case 5: OK(VecShift(w, 0.25)); break;
  case 6: OK(VecAXPY(w, SCALAR(0.7, 0.2), x)); break;
  case 7: OK(VecAYPX(w, -0.3, x)); break;
  case 8: OK(VecAYPX(w, 0, x)); break;
  case 9: OK(VecAXPBY(w, 0.5, -2, x)); break;
  case 10: OK(VecAXPBY(w, 0, 3, x)); break;
  case 11: OK(VecWAXPY(w, -1, x, y)); break;
  case 12: OK(VecWAXPY(w, 0, x, y)); break;
  case 13: OK(VecAXPBYPCZ(w, 0.5, SCALAR(0.25, 1), -0.75, x, y)); break;
  case 14: OK(VecAXPBYPCZ(w, 0.5, 0.25, 0, x, y)); break;
  case 15: OK(VecPointwiseMult(w, x, y)); break;
  case 16: OK(VecPointwiseMult(w, w, x)); break;
  case 17: OK(VecPointwiseMax(w, x, y)); break;
  case 18: OK(VecPointwiseMin(w, x, y)); break;
  case 19: OK(VecPointwiseMaxAbs(w, x, y)); break;
  case 20: OK(VecAbs(w)); break;
  case 21: OK(VecConjugate(w)); break;
  case 22: OK(VecMAXPY(w, 2, (PetscScalar[]){0.5, -0.25}, (Vec[]){x, y})); break;
  case 23: OK(VecZeroEntries(w)); break;
  case 24: OK(VecSqrtAbs(w)); break;
  case 25: OK(VecPointwiseDivide(w, x, y)); break;
  default: OK(VecReciprocal(w));
  }
}

TEST(each_operation_equals_petscs_and_copies_nothing)
{
  FOR_EACH (n, lengths) {
    for (int operation = 0; operation < OPERATIONS; operation++) {
      Vec       v[3][SIDES];
      PetscReal norm[SIDES];

      for (int k = 0; k < 3; k++) RandomTwins(*n, k, v[k]);
      for (int k = 0; k < 3; k++) MoveToDevice(v[k][SKUA]);
      OK(VecNorm(v[0][SKUA], NORM_2, &norm[SKUA])); /* cached, and about to be wrong */
      const PetscInt64 copies = Copies();
      ON_BOTH (s) Operate(operation, v[0][s], v[1][s], v[2][s]);
      ON_BOTH (s) OK(VecNorm(v[0][s], NORM_2, &norm[s]));
      assert_int_equal(Copies(), copies);
      ASSERT_CLOSE(norm[SKUA], norm[PLAIN], BY_PRECISION(1e-11, 1e-8));
      for (int k = 0; k < 3; k++) ASSERT_TWINS(v[k]);
      for (int k = 0; k < 3; k++) DestroyTwins(v[k]);
    }
  }
}

TEST(operands_may_mix_standard_and_skua_vectors)
{
  for (int operation = 0; operation < OPERATIONS; operation++) {
    for (int mix = 1; mix < 7 && !(PetscDefined(USE_DEBUG) && PETSC_VERSION_GE(3, 26, 0)); mix++) {
      Vec v[3][SIDES];

      for (int k = 0; k < 3; k++) {
        v[k][PLAIN] = RandomVec(VECSTANDARD, 70, k);
        v[k][SKUA]  = RandomVec(mix >> k & 1 ? VECSKUA : VECSTANDARD, 70, k);
        MoveToDevice(v[k][SKUA]);
      }
      ON_BOTH (s) Operate(operation, v[0][s], v[1][s], v[2][s]);
      for (int k = 0; k < 3; k++) ASSERT_TWINS(v[k]);
      for (int k = 0; k < 3; k++) DestroyTwins(v[k]);
    }
  }
}

TEST(a_chain_of_deferred_operations_keeps_its_order)
{
  Vec v[3][SIDES];

  for (int k = 0; k < 3; k++) RandomTwins(5000, k, v[k]);
  for (int step = 0; step < 600; step++) {
    const int operation = (int)(24 * Hash(1, step)), w = (int)(3 * Hash(2, step));

    ON_BOTH (s) Operate(operation, v[w][s], v[(w + 1) % 3][s], v[(w + 2) % 3][s]);
    if (step % 20 < 19) continue;
    for (int k = 0; k < 3; k++) ASSERT_SAME_VEC(v[k][SKUA], v[k][PLAIN], 1e-11);
    for (int k = 0; k < 3; k++)
      ON_BOTH (s) Randomize(v[k][s], step + k);
  }
  for (int k = 0; k < 3; k++) DestroyTwins(v[k]);
}

TEST(maxpy_takes_any_number_of_vectors)
{
  enum { MOST = 41 };
  PetscScalar alpha[MOST];
  Vec         x[SIDES][MOST], y[SIDES];

  RandomTwins(700, 0, y);
  for (int k = 0; k < MOST; k++) {
    alpha[k] = RandomScalar(3, k) / 2;
    ON_BOTH (s) x[s][k] = RandomVec(s == SKUA ? VECSKUA : VECSTANDARD, 700, k + 1);
  }
  for (int count = 0; count <= MOST; count++) {
    ON_BOTH (s) OK(VecMAXPY(y[s], count, alpha, x[s]));
    ASSERT_TWINS(y);
  }
  for (int k = 0; k < MOST; k++)
    ON_BOTH (s) OK(VecDestroy(&x[s][k]));
  DestroyTwins(y);
}

TEST(a_zero_factor_drops_nan)
{
  Vec x = RandomVec(VECSKUA, 100, 1), y = RandomVec(VECSKUA, 100, 2), twice = RandomVec(VECSTANDARD, 100, 1);

  OK(VecScale(twice, 2));
  OK(VecShift(y, INFINITY));
  OK(VecAXPY(y, -1, twice));
  OK(VecShift(y, -INFINITY));
  OK(VecAXPBY(y, 2, 0, x));
  ASSERT_SAME_VEC(y, twice, 0);
  OK(VecDestroy(&x));
  OK(VecDestroy(&y));
  OK(VecDestroy(&twice));
}

TEST(division_by_zero_follows_petsc)
{
  const PetscScalar top[] = {1, 0, -2, 0, 6}, bottom[] = {0, 0, 4, 5, -0.0};
  Vec               x[SIDES], y[SIDES];

  ON_BOTH (s) x[s] = VecOf(s == SKUA ? VECSKUA : VECSTANDARD, 5, top);
  ON_BOTH (s) y[s] = VecOf(s == SKUA ? VECSKUA : VECSTANDARD, 5, bottom);
  ON_BOTH (s) OK(VecPointwiseDivide(x[s], x[s], y[s]));
  ON_BOTH (s) OK(VecReciprocal(y[s]));
  ASSERT_TWINS(x);
  ASSERT_TWINS(y);
  DestroyTwins(x);
  DestroyTwins(y);
}

TEST(strided_fill_equals_vecstrideset)
{
  Vec v[SIDES];

  RandomTwins((PetscInt)Ranks() * 3 * 111, 1, v);
  ON_BOTH (s) OK(VecSetBlockSize(v[s], 3));
  OK(VecStrideSet(v[PLAIN], 2, 7));
  OK(SkuaVecStrideSet(v[SKUA], 2, 7));
  ASSERT_TWINS(v);
  FAILS_WITH("Component 3 is not in a block of size 3", SkuaVecStrideSet(v[SKUA], 3, 7));
  DestroyTwins(v);
}
