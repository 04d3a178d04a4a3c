#include "support/solves.h"
#include "support/transports.h"

enum { WIDTH = 30 };

static const Shape grid = {STENCIL, (PetscInt)WIDTH *WIDTH, (PetscInt)WIDTH *WIDTH, WIDTH};

TEST(krylov_methods_take_aijs_iterations)
{
  const char *const methods[] = {"-ksp_type cg -pc_type jacobi",     "-ksp_type gmres -pc_type jacobi", "-ksp_type bicg -pc_type jacobi",
                                 "-ksp_type pipecg -pc_type jacobi", "-ksp_type minres -pc_type none",  "-ksp_type fgmres -pc_type asm",
                                 "-ksp_type bcgs -pc_type bjacobi",  "-ksp_type cg -pc_type sor",       "-ksp_type gcr -pc_type redundant"};
  Mat               A[SIDES];

  MatTwins(grid, 1, A);
  FOR_EACH (options, methods) AssertSameSolve(A, *options);
  DestroyMatTwins(A);
}

TEST(an_iteration_moves_only_a_halo_that_goes_through_the_host)
{
  const char *const methods[]  = {"-ksp_type cg -pc_type jacobi", "-ksp_type gmres -pc_type jacobi"};
  const int         neighbours = (Rank() > 0) + (Rank() < Ranks() - 1);
  const size_t      halo       = skua_settings.separate ? sizeof(PetscScalar) * WIDTH * neighbours : 0;
  Mat               A          = NewMat(MATAIJSKUA, grid, 1);

  skua_best_transport = SKUA_BY_HOST;
  FOR_EACH (options, methods) {
    KSP                ksp  = NewSolver(A, *options);
    const SkuaCounters cost = CostOfAnIteration(ksp);

    assert_int_equal(cost.device_multiplies, 1);
    assert_int_equal(cost.host_multiplies, 0);
    assert_int_equal(cost.to_device.bytes, halo);
    assert_int_equal(cost.to_host.bytes, halo);
    DestroySolver(&ksp);
  }
  OK(MatDestroy(&A));
}

TEST(the_same_solve_gives_the_same_bits)
{
  Vec x[2];

  SKIP_UNDER_SANITIZERS();
  for (int run = 0; run < 2; run++) {
    Mat A   = NewMat(MATAIJSKUA, (Shape){POWER_LAW, 40000, 40000, 0}, 1);
    KSP ksp = NewSolver(A, "-ksp_type lsqr -pc_type none -ksp_max_it 15");

    assert_int_equal(Solve(ksp, &x[run]), 15);
    DestroySolver(&ksp);
    OK(MatDestroy(&A));
  }
  ASSERT_SAME_VEC(x[1], x[0], 0);
  DestroyTwins(x);
}

TEST(ilu_keeps_the_shift_that_was_asked_for)
{
  MatFactorShiftType shift;
  PC                 pc;

  if (Ranks() > 1) skip();
  Mat A   = NewMat(MATAIJSKUA, grid, 1);
  KSP ksp = NewSolver(A, "-pc_type ilu -pc_factor_shift_type nonzero");
  OK(KSPSetUp(ksp));
  OK(KSPGetPC(ksp, &pc));
  OK(PCFactorGetShiftType(pc, &shift));
  assert_int_equal(shift, MAT_SHIFT_NONZERO);
  DestroySolver(&ksp);
  OK(MatDestroy(&A));
}

TEST(additive_schwarz_cuts_the_blocks_that_it_cuts_for_aij)
{
  Mat A[SIDES];
  Vec x[SIDES];

  if (Ranks() > 1) skip(); /* PETSc then calls a partitioner, which is random */
  MatTwins(grid, 1, A);
  ON_BOTH (s) {
    KSP ksp = NewSolver(A[s], "-ksp_type preonly -pc_type asm -pc_asm_local_blocks 3");

    Solve(ksp, &x[s]);
    DestroySolver(&ksp);
  }
  ASSERT_TWINS(x);
  DestroyTwins(x);
  DestroyMatTwins(A);
}
