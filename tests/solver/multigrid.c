#include "support/levels.h"

enum { WIDTH = 48 };

static const Shape grid = {STENCIL, (PetscInt)WIDTH *WIDTH, (PetscInt)WIDTH *WIDTH, WIDTH};

TEST(gamg_takes_aijs_iterations_and_stays_on_the_device)
{
  const char *options = "-ksp_type cg -pc_type gamg -mg_levels_ksp_type chebyshev -mg_levels_pc_type jacobi";
  Mat         A[SIDES];

  MatTwins(grid, 1, A);
  AssertSameSolve(A, options);
  KSP ksp = NewSolver(A[SKUA], options);
  AssertOnlyTheCoarsestLevelMoves(ksp, grid.rows);
  DestroySolver(&ksp);
  DestroyMatTwins(A);
}

TEST(gamg_follows_new_values)
{
  PetscInt iterations[SIDES];
  Mat      A[SIDES];
  Vec      x[SIDES];

  MatTwins(grid, 1, A);
  ON_BOTH (s) {
    KSP ksp = NewSolver(A[s], "-ksp_type cg -pc_type gamg -pc_gamg_reuse_interpolation -mg_levels_pc_type jacobi");

    for (int round = 0; round < 3; round++) {
      if (round) OK(VecDestroy(&x[s]));
      OK(MatShift(A[s], 0.05));
      OK(MatScale(A[s], 3));
      const PetscInt64 before = skua_counters.device_multiplies;
      iterations[s]           = Solve(ksp, &x[s]);
      assert_int_equal(skua_counters.device_multiplies > before, s == SKUA);
    }
    DestroySolver(&ksp);
  }
  assert_int_equal(iterations[SKUA], iterations[PLAIN]);
  ASSERT_SAME_VEC(x[SKUA], x[PLAIN], 1e-8);
  DestroyTwins(x);
  DestroyMatTwins(A);
}

TEST(geometric_multigrid_takes_aijs_iterations_with_any_number_of_fields)
{
  const char *const variants[] = {"-pc_type mg -pc_mg_levels 4 -mg_levels_pc_type jacobi",
                                  "-pc_type mg -pc_mg_levels 4 -mg_levels_pc_type pbjacobi -pc_mg_galerkin both"};

  for (PetscInt fields = 1; fields <= 3; fields += 2) {
    FOR_EACH (options, variants) {
      PetscInt iterations[SIDES];
      Vec      x[SIDES];

      ON_BOTH (s) {
        KSP ksp = NewGridSolver(s, fields, *options);

        iterations[s] = Solve(ksp, &x[s]);
        if (s == SKUA) AssertOnlyTheCoarsestLevelMoves(ksp, fields * 49 * 49);
        DestroySolver(&ksp);
      }
      assert_in_range(iterations[PLAIN], 2, 30);
      assert_int_equal(iterations[SKUA], iterations[PLAIN]);
      ASSERT_SAME_VEC(x[SKUA], x[PLAIN], 1e-8);
      DestroyTwins(x);
    }
  }
}

TEST(point_block_jacobi_applies_petscs_inverses_on_the_device)
{
  for (PetscInt fields = 1; fields <= 9; fields += 4) {
    Vec x[SIDES], y[SIDES];

    ON_BOTH (s) {
      KSP ksp = NewGridSolver(s, fields, "-pc_type pbjacobi");
      Mat A;
      PC  pc;

      OK(KSPGetPC(ksp, &pc));
      OK(KSPGetOperators(ksp, &A, NULL));
      OK(MatCreateVecs(A, &x[s], &y[s]));
      Randomize(x[s], 1);
      MoveToDevice(x[s]);
      const PetscInt64 copies = Copies();
      OK(PCApply(pc, x[s], y[s]));
      OK(PCApplyTranspose(pc, y[s], x[s]));
      assert_int_equal(Copies(), copies);
      DestroySolver(&ksp);
    }
    ASSERT_TWINS(x);
    DestroyTwins(x);
    DestroyTwins(y);
  }
}
