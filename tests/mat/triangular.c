/* Input that could keep a triangular solve, or a search for a shift, from ending. */
#include "interop/triangular/triangles.h"
#include "support/solves.h"

#include <petsc/private/matimpl.h>

static const char *const preconditioners[] = {"-pc_type ilu", "-pc_type icc", "-pc_type sor"};

static KSPConvergedReason SolveForOnes(Mat A, const char *options, Vec *x)
{
  KSP                ksp = NewSolver(A, options);
  KSPConvergedReason reason;
  Vec                b;

  OK(MatCreateVecs(A, x, &b));
  OK(VecSet(b, 1));
  OK(KSPSolve(ksp, b, *x));
  OK(KSPGetConvergedReason(ksp, &reason));
  OK(VecDestroy(&b));
  DestroySolver(&ksp);
  return reason;
}

/* Each is [[2, -1], [-1, 2]], so (1, 1) solves it for b = (1, 1). */
TEST(rows_with_repeated_columns_are_solved_by_petscs_own_sweeps)
{
  struct {
    PetscInt    start[3], column[5];
    PetscScalar value[5];
  } inputs[] = {{{0, 3, 5}, {0, 0, 1, 0, 1}, {1, 1, -1, -1, 2}}, {{0, 2, 5}, {0, 1, 0, 0, 1}, {2, -1, -0.5, -0.5, 2}}};

  if (Ranks() > 1 || PetscDefined(USE_DEBUG)) skip(); /* a debug build of PETSc refuses such rows */
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(inputs); k++) {
    FOR_EACH (options, preconditioners) {
      for (int switched = 0; switched < 2; switched++) {
        Vec x, ones = VecOf(VECSTANDARD, 2, (PetscScalar[]){1, 1});
        Mat A;

        Switch(switched ? SKUA : PLAIN);
        skua_settings.verify = PETSC_FALSE;
        OK(MatCreateSeqAIJWithArrays(PETSC_COMM_WORLD, 2, 2, inputs[k].start, inputs[k].column, inputs[k].value, &A));
        if (!switched) OK(MatConvert(A, MATAIJSKUA, MAT_INPLACE_MATRIX, &A));
        const PetscInt64 multiplies = skua_counters.device_multiplies;
        assert_true(SolveForOnes(A, *options, &x) > 0);
        if (!switched) assert_true(skua_counters.device_multiplies > multiplies); /* the switch may leave the whole solve to the host */
        ASSERT_SAME_VEC(x, ones, 1e-9);
        OK(VecDestroy(&x));
        OK(VecDestroy(&ones));
        OK(MatDestroy(&A));
      }
    }
  }
}

static bool CanBeSwept(PetscInt middle_row[3], const PetscInt *row_order, const PetscInt *column_order)
{
  PetscInt       start[] = {0, 1, 4, 5}, column[] = {0, middle_row[0], middle_row[1], middle_row[2], 2};
  skua_schedule *schedule;

  OK(skua_schedule_create(&(skua_ordering){.pattern = {3, 3, 5, start, column, NULL}, .row = row_order, .column = column_order},
                          &schedule));
  const bool can = skua_schedule_summarize(schedule).is_usable;
  skua_schedule_destroy(&schedule);
  return can;
}

TEST(only_rising_columns_with_a_diagonal_and_true_orderings_are_swept)
{
  PetscInt       good[] = {0, 1, 2}, bad[][3] = {{0, 1, 1}, {0, 0, 1}, {1, 0, 2}, {0, 2, 1}, {-1, 0, 1}, {0, 1, 3}};
  const PetscInt reversed[] = {2, 1, 0}, orders[][3] = {{0, 1, 1}, {0, 1, 3}, {-1, 1, 2}};

  assert_true(CanBeSwept(good, NULL, NULL));
  assert_true(CanBeSwept(good, reversed, reversed));
  assert_false(CanBeSwept(good, reversed, NULL));
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(bad); k++) assert_false(CanBeSwept(bad[k], NULL, NULL));
  FOR_EACH (order, orders) {
    assert_false(CanBeSwept(good, *order, NULL));
    assert_false(CanBeSwept(good, NULL, *order));
  }
}

/* The rows are scheduled from the host's columns, and the mirror has the old ones, with no diagonal in the first row. */
TEST(columns_changed_in_place_are_refused_before_a_sweep_waits)
{
  PetscInt    start[] = {0, 1, 3}, column[] = {1, 0, 1};
  PetscScalar value[] = {2, -1, 2};
  Mat         A;
  Vec         b, x;

  if (Ranks() > 1 || !skua_settings.separate) skip();
  OK(MatCreateSeqAIJWithArrays(PETSC_COMM_WORLD, 2, 2, start, column, value, &A));
  OK(MatConvert(A, MATAIJSKUA, MAT_INPLACE_MATRIX, &A));
  OK(MatCreateVecs(A, &x, &b));
  OK(MatMult(A, x, b));
  column[0] = 0;
  FAILS_WITH("columns were changed in place", MatSOR(A, b, 1.1, SOR_FORWARD_SWEEP | SOR_ZERO_INITIAL_GUESS, 0, 1, 1, x));
  OK(VecDestroy(&x));
  OK(VecDestroy(&b));
  OK(MatDestroy(&A));
}

/* A Laplacian with `value` at (7, column) and its mirror image. */
static Mat SpoiledLaplacian(PetscInt column, PetscScalar value)
{
  Mat A = NewMat(MATAIJSKUA, (Shape){STENCIL, 400, 400, 20}, 1);

  if (Rank() == 0) {
    OK(MatSetValue(A, 7, column, value, INSERT_VALUES));
    OK(MatSetValue(A, column, 7, value, INSERT_VALUES));
  }
  Assemble(A);
  return A;
}

TEST(a_factorisation_of_inf_or_nan_fails_under_every_shift)
{
  const union {
    int64_t     bits;
    PetscScalar value;
  } unset = {-1}; /* the NaN that marks a result as not ready */
  const struct {
    PetscInt    column;
    PetscScalar value;
  } spoilers[]                = {{8, INFINITY}, {8, -INFINITY}, {8, NAN}, {8, unset.value}, {7, NAN}, {7, unset.value}};
  const char *const factors[] = {"ilu", "icc"}, *const shifts[] = {"none", "nonzero", "positive_definite", "inblocks"};
  char options[128];
  Vec  x;

  if (!skua_settings.separate) skip(); /* PETSc's own code factors then, and never ends */
  FOR_EACH (spoiler, spoilers) {
    Mat A = SpoiledLaplacian(spoiler->column, spoiler->value);

    FOR_EACH (factor, factors) {
      FOR_EACH (shift, shifts) {
        OK(PetscSNPrintf(options, sizeof(options), "-pc_type bjacobi -sub_pc_type %s -sub_pc_factor_shift_type %s", *factor, *shift));
        if (Ranks() == 1) OK(PetscSNPrintf(options, sizeof(options), "-pc_type %s -pc_factor_shift_type %s", *factor, *shift));
        assert_int_equal(SolveForOnes(A, options, &x), KSP_DIVERGED_PC_FAILED);
        OK(VecDestroy(&x));
      }
    }
    if (Ranks() == 1) {
      KSP strict = NewSolver(A, "-pc_type icc -ksp_error_if_not_converged");

      FAILS_WITH("Inf or NaN", KSPSetUp(strict));
      DestroySolver(&strict);
    }
    OK(MatDestroy(&A));
  }
}

/* The largest shift does not lift a pivot to 100 times the rest of its row, and a shift of zero never grows. */
TEST(a_search_for_a_shift_that_gets_nowhere_ends)
{
  const char *const hopeless[] = {"-pc_type icc -pc_factor_zeropivot 100",
                                  "-pc_type ilu -pc_factor_shift_type positive_definite -pc_factor_zeropivot 100",
                                  "-pc_type ilu -pc_factor_shift_type nonzero -pc_factor_zeropivot 100 -pc_factor_shift_amount 0"};
  Vec               x;

  if (Ranks() > 1 || !skua_settings.separate) skip();
  Mat A = SpoiledLaplacian(8, -1);
  FOR_EACH (options, hopeless) {
    assert_int_equal(SolveForOnes(A, *options, &x), KSP_DIVERGED_PC_FAILED);
    OK(VecDestroy(&x));
  }
  OK(MatDestroy(&A));
}

TEST(an_infinite_penalty_on_the_diagonal_still_factors)
{
  Vec x[SIDES];

  if (!skua_settings.separate) skip(); /* PETSc's own code factors then */
  Mat A[SIDES] = {NULL, SpoiledLaplacian(7, INFINITY)};
  OK(MatConvert(A[SKUA], MATAIJ, MAT_INITIAL_MATRIX, &A[PLAIN]));
  ON_BOTH (s) {
    const size_t before = skua_memory_used().now;
    KSP          ksp    = NewSolver(A[s], "-ksp_type preonly -pc_type bjacobi");

    OK(KSPSetUp(ksp));
    OK(KSPSetUpOnBlocks(ksp));
    assert_int_equal(skua_memory_used().now > before + (size_t)A[s]->rmap->n * 3 * sizeof(PetscScalar), s == SKUA);
    Solve(ksp, &x[s]);
    DestroySolver(&ksp);
  }
  ASSERT_TWINS(x);
  DestroyTwins(x);
  DestroyMatTwins(A);
}

/* As when a time step is rejected, and tried again. */
TEST(a_solver_recovers_from_a_factor_of_nan)
{
  const char *const  factors[] = {"-pc_type ilu", "-pc_type icc"};
  KSPConvergedReason reason;
  Vec                x;

  if (Ranks() > 1 || !skua_settings.separate) skip();
  FOR_EACH (options, factors) {
    Mat A = SpoiledLaplacian(8, NAN), mended = SpoiledLaplacian(8, -1);
    KSP ksp = NewSolver(A, *options);

    for (int again = 0; again < 2; again++) {
      if (again) OK(MatCopy(mended, A, SAME_NONZERO_PATTERN));
      OK(KSPSetOperators(ksp, A, A));
      Solve(ksp, &x);
      OK(KSPGetConvergedReason(ksp, &reason));
      assert_int_equal(reason, again ? KSP_CONVERGED_RTOL : KSP_DIVERGED_PC_FAILED);
      OK(VecDestroy(&x));
    }
    DestroySolver(&ksp);
    OK(MatDestroy(&A));
    OK(MatDestroy(&mended));
  }
}
