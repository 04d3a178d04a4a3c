/* A factorisation is never trusted: its solves are refined, or the host takes over. */
#include "direct/directs.h"
#include "matrix_file/load.h"

static const Diffusion windy    = {.width = 20, .wind = 0.5};
static const double    rounding = BY_PRECISION(2e-15, 2e-6);
static const char      named[]  = "-ksp_type preonly -pc_type lu -pc_factor_mat_solver_type skua";

#define WITH_BOTH_KINDS(options) for (const char *options = OwnLU(); options; options = options == named ? NULL : named)

TEST(direct_solve_with_inexact_factors_is_refined_to_rounding)
{
  NeedFakeCudss();
  Mat A = NewDiffusion(windy);
  WITH_BOTH_KINDS (options) {
    fake_cudss = (FakeCudss){.error = BY_PRECISION(1e-6, 1e-3)};
    KSP ksp    = NewSolver(A, options);
    OK(KSPSetUp(ksp));
    for (int transposed = 0; transposed < 2; transposed++) {
      fake_cudss.solves = 0;
      assert_true(ErrorOfASolve(ksp, transposed) < rounding);
      assert_in_range(FakeCounts().solves, 2, 4);
    }
    assert_int_equal(WhyOnHost(ksp), SKUA_NO_OBSTACLE);
    DestroySolver(&ksp);
  }
  OK(MatDestroy(&A));
}

TEST(direct_factors_that_fail_are_handed_back_and_not_tried_again_for_that_pattern)
{
  const struct {
    FakeCudss        fault;
    size_t           room;
    SkuaObstacleKind why;
  } cases[] = {{{.error = 0.9}, 0, BY_PRECISION(SKUA_INACCURATE, SKUA_SINGULAR)}, /* singles suspect that sooner */
               {{.status = 5}, 0, SKUA_CUDSS_FAILED},
               {{.status = 0}, 100, SKUA_FACTORS_TOO_LARGE},
               {{.status = 0}, BY_PRECISION(70000, 45000), SKUA_FACTORS_TOO_LARGE}}; /* the matrix fits */

  NeedFakeCudss();
  Mat A = NewDiffusion(windy);
  FOR_EACH (c, cases)
    WITH_BOTH_KINDS (options) {
      const size_t used = skua_memory_used().now;
      KSP          ksp  = NewSolver(A, options);

      fake_cudss = c->fault;
      skua_limit_memory(c->room ? used + c->room : SIZE_MAX);
      for (int round = 0; round < 2; round++) {
        OK(MatScale(A, 2));
        assert_true(ErrorOfASolve(ksp, round) < rounding);
        assert_int_equal(WhyOnHost(ksp), c->why);
        assert_int_equal(FakeCounts().analyses, c->room != 100);
        assert_int_equal(skua_memory_used().now, used);
      }
      skua_limit_memory(SIZE_MAX);
      DestroySolver(&ksp);
    }
  OK(MatDestroy(&A));
}

TEST(direct_values_that_fail_with_the_old_pivots_get_a_new_analysis)
{
  NeedFakeCudss();
  Mat A                              = NewDiffusion(windy);
  KSP ksp                            = NewSolver(A, OwnLU());
  fake_cudss.error_with_old_analysis = 0.9;
  OK(KSPSetUp(ksp));
  OK(MatShift(A, 0.1));
  assert_true(ErrorOfASolve(ksp, false) < rounding);
  assert_int_equal(WhyOnHost(ksp), SKUA_NO_OBSTACLE);
  assert_int_equal(FakeCounts().analyses, 2);
  DestroySolver(&ksp);
  OK(MatDestroy(&A));
}

TEST(direct_solve_that_fails_late_is_redone_on_the_host_with_the_values_that_were_set_up)
{
  Mat original;
  Vec b, x;

  NeedFakeCudss();
  WITH_BOTH_KINDS (options) {
    Mat A   = NewDiffusion((Diffusion){.width = 20, .wind = 0.5, .idle_rank = true});
    KSP ksp = NewSolver(A, options);

    fake_cudss.solves_until_garbage = 0;
    OK(KSPSetUp(ksp));
    OK(KSPSetReusePreconditioner(ksp, PETSC_TRUE));
    OK(MatDuplicate(A, MAT_COPY_VALUES, &original));
    OK(MatShift(A, 1));
    OK(MatCreateVecs(A, &x, &b));
    Randomize(b, 3);
    fake_cudss.solves_until_garbage = 1;
    for (int transposed = 0; transposed < 2; transposed++) {
      OK((transposed ? KSPSolveTranspose : KSPSolve)(ksp, b, x));
      assert_true(BackwardError(original, transposed, b, x) < rounding);
    }
    assert_int_equal(WhyOnHost(ksp), SKUA_INACCURATE);
    OK(KSPSetReusePreconditioner(ksp, PETSC_FALSE));
    assert_true(ErrorOfASolve(ksp, false) < rounding);
    OK(VecDestroy(&b));
    OK(VecDestroy(&x));
    DestroySolver(&ksp);
    OK(MatDestroy(&original));
    OK(MatDestroy(&A));
  }
}

/* Gives the obstacle of the switched solve. */
static SkuaObstacleKind AssertEndsAsWithoutSkua(Mat A, const char *options)
{
  KSPConvergedReason reason[SIDES];
  PCFailedReason     failure[SIDES];
  SkuaObstacleKind   why = SKUA_NO_OBSTACLE;
  Vec                x[SIDES];

  ON_BOTH (s) {
    Switch(s);
    KSP ksp = NewSolver(A, options);
    Solve(ksp, &x[s]);
    reason[s]  = ksp->reason;
    failure[s] = ksp->pc->failedreason;
    why        = WhyOnHost(ksp);
    DestroySolver(&ksp);
  }
  assert_int_equal(reason[SKUA], reason[PLAIN]);
  assert_int_equal(failure[SKUA], failure[PLAIN]);
  ASSERT_SAME_VEC(x[SKUA], x[PLAIN], 1e-10);
  vectors_compared = false; /* one rank at most has launched kernels */
  DestroyTwins(x);
  return why;
}

TEST(direct_solve_of_a_singular_matrix_ends_as_it_would_without_skua)
{
  NeedCudss();
  Mat matrices[] = {MatOf(3, (PetscScalar[]){1, 2, 0, 2, 4, 0, 0, 0, 1}), MatOf(3, (PetscScalar[]){1, 2, 0, 0, 0, 0, 0, 1, 1}),
                    MatOf(2, (PetscScalar[]){0, 0, 0, 0}), NewDiffusion((Diffusion){.width = 30, .contrast = 3.7, .neumann = true}),
                    NewBeam((Beam){10, 4, 2, NOT_CLAMPED})};
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(matrices); k++) {
    assert_in_range(AssertEndsAsWithoutSkua(matrices[k], OwnLU()), SKUA_INACCURATE, SKUA_SINGULAR);
    OK(MatDestroy(&matrices[k]));
  }
}

TEST(direct_cholesky_of_an_unsymmetric_matrix_reads_one_triangle_as_it_would_without_skua)
{
  NeedCudss();
  Mat A = NewDiffusion(windy);
  if (HasPackage(A, NULL, MAT_FACTOR_CHOLESKY))
    assert_int_equal(AssertEndsAsWithoutSkua(A, "-ksp_type preonly -pc_type cholesky"), SKUA_UNSYMMETRIC);
  OK(MatDestroy(&A));
}

TEST(direct_solver_returns_to_the_device_after_a_nan_in_its_matrix_or_in_b)
{
  PetscReal norm;
  Vec       x, b;

  NeedCudss();
  Mat A   = MatOf(2, (PetscScalar[]){1, NAN, 1, 2});
  KSP ksp = NewSolver(A, OwnLU());
  OK(KSPSetUp(ksp));
  assert_int_equal(WhyOnHost(ksp), SKUA_NOT_FINITE);
  SetEntries(A, (PetscScalar[]){1, 1, 1, 2});
  OK(KSPSetOperators(ksp, A, A));
  OK(KSPSetUp(ksp));
  OK(MatCreateVecs(A, &x, &b));
  OK(VecSet(b, INFINITY));
  if (!PetscDefined(USE_DEBUG)) {
    OK(PCApply(ksp->pc, b, x));
    OK(VecNorm(x, NORM_1, &norm));
    assert_false(isfinite(norm));
  }
  assert_true(ErrorOfASolve(ksp, false) < rounding);
  assert_int_equal(WhyOnHost(ksp), SKUA_NO_OBSTACLE);
  OK(VecDestroy(&x));
  OK(VecDestroy(&b));
  DestroySolver(&ksp);
  OK(MatDestroy(&A));
}

TEST(direct_solver_takes_a_regular_matrix_whose_rows_and_columns_differ_in_scale_by_1e10)
{
  Vec scale;

  NeedCudss();
  Mat A = NewDiffusion(windy);
  OK(MatCreateVecs(A, &scale, NULL));
  for (PetscInt i = A->rmap->rstart; i < A->rmap->rend; i++)
    OK(VecSetValue(scale, i, i % 7 ? 1 : BY_PRECISION(1e-10, 1e-4), INSERT_VALUES));
  OK(VecAssemblyBegin(scale));
  OK(VecAssemblyEnd(scale));
  for (int columns = 0; columns < 2; columns++) {
    Mat scaled;

    OK(MatDuplicate(A, MAT_COPY_VALUES, &scaled));
    OK(MatDiagonalScale(scaled, columns ? NULL : scale, columns ? scale : NULL));
    KSP ksp = NewSolver(scaled, OwnLU());
    assert_true(ErrorOfASolve(ksp, false) < rounding);
    assert_int_equal(WhyOnHost(ksp), SKUA_NO_OBSTACLE);
    DestroySolver(&ksp);
    OK(MatDestroy(&scaled));
  }
  OK(VecDestroy(&scale));
  OK(MatDestroy(&A));
}

TEST(direct_solve_of_a_random_matrix_with_a_weak_diagonal_is_exact_to_rounding)
{
  enum { ROWS = 100 };
  static PetscScalar entries[ROWS * ROWS];

  NeedCudss();
  for (int k = 0; k < ROWS * ROWS; k++) entries[k] = (2 * Hash(11, k) - 1) * (k % (ROWS + 1) ? 1 : 1e-6);
  Mat A = MatOf(ROWS, entries);
  WITH_BOTH_KINDS (options) {
    KSP ksp = NewSolver(A, options);

    assert_true(ErrorOfASolve(ksp, false) < rounding);
    DestroySolver(&ksp);
  }
  OK(MatDestroy(&A));
}

TEST(direct_solve_is_right_when_the_old_pivot_becomes_tiny)
{
  NeedCudss();
  Vec b = VecOf(VECSTANDARD, 2, (PetscScalar[]){1, 3}), ones = VecOf(VECSTANDARD, 2, (PetscScalar[]){1, 1}), x;
  OK(VecDuplicate(b, &x));
  WITH_BOTH_KINDS (options) {
    Mat A   = MatOf(2, (PetscScalar[]){1, 1, 1, 2});
    KSP ksp = NewSolver(A, options);

    OK(KSPSolve(ksp, b, x));
    SetEntries(A, (PetscScalar[]){1e-20, 1, 1, 2});
    OK(KSPSolve(ksp, b, x));
    ASSERT_SAME_VEC(x, ones, 1e-15);
    DestroySolver(&ksp);
    OK(MatDestroy(&A));
  }
  vectors_compared = !Rank() || HasDrivers();
  OK(VecDestroy(&b));
  OK(VecDestroy(&ones));
  OK(VecDestroy(&x));
}

TEST(direct_cholesky_of_package_skua_gives_the_inertia)
{
  PetscInt negative, zero, positive;
  Mat      F;

  NEED_REAL_SCALARS();
  NeedCudss();
  Switch(PLAIN);
  Mat A   = MatOf(2, (PetscScalar[]){2, 1, 1, 0});
  KSP ksp = NewSolver(A, "-ksp_type preonly -pc_type cholesky -pc_factor_mat_solver_type skua");
  OK(KSPSetUp(ksp));
  OK(PCFactorGetMatrix(ksp->pc, &F));
  OK(MatGetInertia(F, &negative, &zero, &positive));
  assert_true(negative == 1 && zero == 0 && positive == 1);
  assert_true(ErrorOfASolve(ksp, false) < rounding);
  assert_int_equal(WhyOnHost(ksp), SKUA_NO_OBSTACLE);
  DestroySolver(&ksp);
  OK(MatDestroy(&A));
}

TEST(direct_package_skua_reports_a_singular_matrix_as_a_zero_pivot)
{
  const char *const kinds[] = {named, "-ksp_type preonly -pc_type cholesky -pc_factor_mat_solver_type skua"};

  NeedCudss();
  Mat A = MatOf(3, (PetscScalar[]){1, 2, 0, 2, 4, 0, 0, 0, 1});
  FOR_EACH (options, kinds) {
    KSP ksp = NewSolver(A, *options);

    assert_true(isinf(ErrorOfASolve(ksp, false)));
    assert_int_equal(ksp->pc->failedreason, PC_FACTOR_NUMERIC_ZEROPIVOT);
    DestroySolver(&ksp);
  }
  OK(MatDestroy(&A));
}

TEST(direct_package_skua_solves_on_the_host_without_cudss)
{
  *skua_settings.cudss = '\0';
  Mat A                = NewDiffusion(windy);
  KSP ksp              = NewSolver(A, named);
  for (int transposed = 0; transposed < 2; transposed++) assert_true(ErrorOfASolve(ksp, transposed) < rounding);
  assert_int_equal(WhyOnHost(ksp), SKUA_NO_CUDSS);
  DestroySolver(&ksp);
  OK(MatDestroy(&A));
}

/* The square and regular ones of the collection. */
TEST(direct_solves_of_real_matrices_are_as_accurate_as_with_mumps)
{
  const char *const names[] = {"1138_bus", "nos4",     "nos3",     "bcsstk03",      "bcsstk13", "bcsstk18",
                               "gr_30_30", "orsirr_1", "sherman5", "adder_dcop_05", "west0479", "tumorAntiAngiogenesis_2",
                               "plskz362"};
  const char *const folder  = getenv("SKUA_MATRICES");

  if (!folder || !*folder) skip();
  SKIP_UNDER_SANITIZERS();
  NeedCudss();
  FOR_EACH (name, names) {
    char      path[PETSC_MAX_PATH_LEN];
    double    error[SIDES];
    PetscBool filled;
    Mat       A;

    OK(PetscSNPrintf(path, sizeof(path), "%s/%s.mtx", folder, *name));
    OK(MatCreate(PETSC_COMM_WORLD, &A));
    OK(MatSetType(A, MATAIJ));
    OK(MatFillFromFile(A, path, &filled));
    if (!HasPackage(A, MATSOLVERMUMPS, MAT_FACTOR_LU)) skip();
    ON_BOTH (s) {
      Switch(s);
      skua_settings.substitute = (PetscBool)(s == SKUA);
      KSP ksp                  = NewSolver(A, "-ksp_type preonly -pc_type lu -pc_factor_mat_solver_type mumps -mat_mumps_icntl_14 200");
      error[s]                 = ErrorOfASolve(ksp, false);
      if (s == SKUA && !Rank())
        print_message("%s: %.1e, and %.1e with MUMPS%s\n", *name, error[SKUA], error[PLAIN], WhyOnHost(ksp) ? "; handed back" : "");
      DestroySolver(&ksp);
    }
    if (!(error[SKUA] <= 10 * fmax(error[PLAIN], 1e-17) && error[SKUA] < 1e-12)) fail_msg("%s is solved less accurately", *name);
    OK(MatDestroy(&A));
  }
}
