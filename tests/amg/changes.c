/* When a solver keeps its interpolation, and when it coarsens afresh. */
#include "amg/skuamg.h"

static const Diffusion jumps = {.width = WIDTH, .contrast = 1e4}, moved = {.width = WIDTH, .contrast = 1e4, .offset = 3};

#define ASSERT_SET_UPS(pc, with_coarsening, for_new_values) \
  do { \
    const View view_ = ViewOf(pc); \
    assert_int_equal(view_.coarsenings, with_coarsening); \
    assert_int_equal(view_.refreshes, for_new_values); \
  } while (0)

TEST(skuamg_keeps_its_interpolation_and_its_memory_for_new_values)
{
  const MatType types[] = {MATAIJ, MATAIJSKUA};

  FOR_EACH (type, types) {
    Mat A = NewDiffusion(jumps);

    OK(MatConvert(A, *type, MAT_INPLACE_MATRIX, &A));
    KSP            ksp   = NewMultigrid(A, "");
    const PetscInt first = CONVERGES(ksp);
    const size_t   bytes = skua_memory_used().now;
    for (int round = 0; round < 2; round++) {
      OK(MatScale(A, BY_PRECISION(-1e30, -1e10)));
      assert_in_range(CONVERGES(ksp), first - 1, first + 1);
    }
    ASSERT_SET_UPS(PCOf(ksp), 1, 2);
    assert_in_range(skua_memory_used().now, 1, bytes + bytes / 50);
    DestroySolver(&ksp);
    OK(MatDestroy(&A));
  }
}

TEST(skuamg_coarsens_afresh_after_the_iterations_have_grown_whether_the_matrix_changes_again_or_not)
{
  for (int changes = 0; changes < 2; changes++) {
    Mat A   = NewDiffusion(jumps);
    KSP ksp = NewMultigrid(A, "");

    const PetscInt first = CONVERGES(ksp);
    SetDiffusion(A, moved);
    assert_true(CONVERGES(ksp) > 2 * first);
    ASSERT_SET_UPS(PCOf(ksp), 1, 1);
    if (changes) OK(MatScale(A, 2));
    for (int round = 0; round < 2; round++) assert_in_range(CONVERGES(ksp), 2, first + 3);
    ASSERT_SET_UPS(PCOf(ksp), 2, 1);
    DestroySolver(&ksp);
    OK(MatDestroy(&A));
  }
}

TEST(skuamg_coarsens_afresh_if_the_values_changed_before_its_first_solve)
{
  Mat A   = NewDiffusion(jumps);
  KSP ksp = NewMultigrid(A, "");

  OK(KSPSetUp(ksp));
  SetDiffusion(A, moved);
  CONVERGES(ksp);
  assert_in_range(CONVERGES(ksp), 2, 20);
  DestroySolver(&ksp);
  OK(MatDestroy(&A));
}

TEST(skuamg_under_a_method_of_a_few_fixed_steps_counts_the_cycles_between_set_ups)
{
#define INSIDE "-pc_type ksp -ksp_pc_type skuamg -ksp_pc_skuamg_coarse_rows 30 -ksp_ksp_type "
  const char *const methods[] = {INSIDE "preonly", INSIDE "richardson -ksp_ksp_max_it 2"};

  FOR_EACH (method, methods) {
    Mat A   = NewDiffusion(jumps);
    KSP ksp = NewMultigrid(A, *method), inner;

    const PetscInt first = CONVERGES(ksp);
    SetDiffusion(A, moved);
    assert_true(CONVERGES(ksp) > 2 * first);
    OK(MatScale(A, 2));
    assert_in_range(CONVERGES(ksp), 2, first + 3);
    OK(PCKSPGetKSP(PCOf(ksp), &inner));
    ASSERT_SET_UPS(PCOf(inner), 2, 1);
    DestroySolver(&ksp);
    OK(MatDestroy(&A));
  }
}

TEST(skuamg_coarsens_for_all_new_values_if_told_to)
{
  Mat A   = NewDiffusion(jumps);
  KSP ksp = NewMultigrid(A, "-pc_skuamg_reuse_interpolation 0");

  const PetscInt first = CONVERGES(ksp);
  SetDiffusion(A, moved);
  assert_in_range(CONVERGES(ksp), 2, first + 3);
  ASSERT_SET_UPS(PCOf(ksp), 2, 0);
  DestroySolver(&ksp);
  OK(MatDestroy(&A));
}

TEST(skuamg_coarsens_afresh_for_a_new_pattern_size_or_option)
{
  Mat A = NewDiffusion((Diffusion){.width = WIDTH, .strip = 2}), smaller = NewDiffusion((Diffusion){.width = 17});
  KSP ksp = NewMultigrid(A, "");

  CONVERGES(ksp);
  SetDiffusion(A, (Diffusion){.width = WIDTH});
  assert_in_range(CONVERGES(ksp), 2, 16);
  ASSERT_SET_UPS(PCOf(ksp), 2, 0);

  OK(KSPReset(ksp));
  OK(KSPSetOperators(ksp, smaller, smaller));
  assert_in_range(CONVERGES(ksp), 2, 16);
  const int levels = ViewOf(PCOf(ksp)).levels;

  OK(KSPSetFromOptions(ksp));
  CONVERGES(ksp);
  ASSERT_SET_UPS(PCOf(ksp), 1, 0);
  OK(PetscOptionsSetValue(NULL, "-pc_skuamg_coarse_rows", "2"));
  OK(KSPSetFromOptions(ksp));
  CONVERGES(ksp);
  assert_true(ViewOf(PCOf(ksp)).levels > levels);
  DestroySolver(&ksp);
  OK(MatDestroy(&A));
  OK(MatDestroy(&smaller));
}

/* As when a time step grows. */
TEST(skuamg_gains_coarse_levels_when_new_values_need_them)
{
  Mat A = NewDiffusion((Diffusion){.width = WIDTH});

  OK(MatShift(A, 1000));
  KSP ksp = NewMultigrid(A, "");
  CONVERGES(ksp);
  assert_int_equal(ViewOf(PCOf(ksp)).levels, 1);
  OK(MatShift(A, -1000));
  assert_in_range(CONVERGES(ksp), 2, 16);
  DestroySolver(&ksp);
  OK(MatDestroy(&A));
}
