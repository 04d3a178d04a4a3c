/* What a group does with a solve that it cannot take, or cannot finish. These need -skua_ranks_per_device. */
#include "group/groups.h"
#include "support/elliptic.h"

/* With so many rows for a device, ranks that took turns on one would lose. */
static void AssertStaysOnHost(Mat A, const char *options, SkuaObstacleKind why)
{
  SkuaPlacement placement;
  PetscInt      iterations[SIDES];
  Vec           x[SIDES];

  ON_BOTH (s) {
    KSP ksp = NewSolver(A, options);

    Switch(s);
    skua_settings.min_rows  = A->rmap->N / 8;
    const PetscInt64 before = skua_counters.device_multiplies;
    iterations[s]           = Solve(ksp, &x[s]);
    assert_int_equal(skua_counters.device_multiplies, before);
    OK(SkuaPlaceSolve(ksp, &placement));
    DestroySolver(&ksp);
  }
  assert_int_equal(placement.obstacle.kind, why);
  assert_int_equal(iterations[SKUA], iterations[PLAIN]);
  DestroyTwins(x);
}

TEST(group_leaves_blocks_that_it_cannot_reproduce_on_the_host_or_to_each_rank)
{
  const char *const iterated = "-ksp_type fgmres -pc_type bjacobi -sub_ksp_type gmres -sub_ksp_max_it 3";
  const char *const shifted  = "-ksp_max_it 5 -pc_type bjacobi -sub_pc_type icc";
  Mat               A        = NewDiffusion((Diffusion){.width = 16});

  NeedDrivers();
  AssertStaysOnHost(A, iterated, SKUA_UNJOINED_BLOCKS);
  AssertStaysOnHost(A, "-pc_type asm -pc_asm_local_blocks 2 -pc_asm_local_type multiplicative", SKUA_UNEQUAL_BLOCKS);
  AssertStaysOnHost(A, "-pc_type bjacobi -sub_pc_type sor -sub_pc_sor_diagonal_shift 0.5", SKUA_UNEQUAL_BLOCKS);
  AssertSameSwitchedSolve(A, iterated);

  /* Only the first rank's factor needs a shift. */
  if (Rank() == 0) OK(MatSetValue(A, 3, 3, -1, INSERT_VALUES));
  Assemble(A);
  AssertStaysOnHost(A, shifted, SKUA_UNEQUAL_BLOCKS);
  OK(MatDestroy(&A));
}

TEST(group_reports_a_zero_pivot_on_one_rank_as_petsc_does)
{
  const char *const solvers[] = {
      "-pc_type bjacobi", "-pc_type asm -pc_asm_overlap 0", "-pc_type skuamg",
      "-pc_type gamg -mg_levels_pc_type none -mg_coarse_sub_pc_factor_shift_type none -mg_coarse_sub_pc_factor_zeropivot 1e10"};
  KSPConvergedReason reason[SIDES];
  Mat                A = NewDiffusion((Diffusion){.width = 16});
  Vec                x;

  NeedDrivers();
  if (Rank() == 1) OK(MatSetValue(A, A->rmap->rstart, A->rmap->rstart, 0, INSERT_VALUES));
  Assemble(A);
  FOR_EACH (options, solvers) {
    if (IS_LACKING(*options)) continue;
    ON_BOTH (s) {
      KSP ksp = NewSolver(A, *options);

      Switch(s);
      skua_settings.verify = PETSC_FALSE;
      Solve(ksp, &x);
      OK(KSPGetConvergedReason(ksp, &reason[s]));
      OK(VecDestroy(&x));
      DestroySolver(&ksp);
    }
    assert_true(reason[PLAIN] < 0);
    assert_int_equal(reason[SKUA], reason[PLAIN]);
  }
  OK(MatDestroy(&A));
}

static void AssertFaultNamesTheRow(void)
{
  Mat            A   = NewDiffusion((Diffusion){.width = 16});
  KSP            ksp = NewSolver(A, "-pc_type skuamg -ksp_error_if_not_converged");
  const PetscInt row = 250;

  if (Rank() == Ranks() - 1) OK(MatSetValue(A, row, row, 0, INSERT_VALUES));
  Assemble(A);
  FAILS_WITH("row 250 has a zero", KSPSetUp(ksp));
  DestroySolver(&ksp);
  OK(MatDestroy(&A));
}

TEST(group_names_a_faulty_row_by_the_programs_number)
{
  NeedDrivers();
  NEED_REAL_SCALARS();
  OnRanks(0, Rank() == 1 ? Ranks() : Rank(), AssertFaultNamesTheRow);
}

/* Each limit lets the solve get a little further. With several drivers, one that fails in an exchange cannot reach the others. */
TEST(group_hears_of_a_full_device_on_all_ranks_and_can_go_on)
{
  const char *const solvers[] = {"-ksp_type gmres -pc_type jacobi", "-ksp_type bicg -pc_type asm", "-ksp_type cg -pc_type skuamg"};
  Vec               x, b;

  NeedDrivers();
  if (Ranks() > skua_settings.ranks_per_device || !skua_settings.separate) skip();
  Switch(SKUA);
  skua_settings.verify = PETSC_FALSE;
  skua_settings.strict = PETSC_TRUE;
  FOR_EACH (options, solvers) {
    int failures = 0;

    if (IS_LACKING(*options)) continue;
    for (int error = 1; error; failures += !!error) {
      Mat A   = NewMat(MATAIJ, group_grid, 1);
      KSP ksp = NewSolver(A, *options);

      OK(MatCreateVecs(A, &x, &b));
      Randomize(b, 1);
      skua_limit_memory(skua_memory_used().now + 20000 * (size_t)failures);
      CatchErrors();
      error = (int)KSPSolve(ksp, b, x);
      skua_limit_memory(SIZE_MAX);
      if (error) ExpectCaught(error, "The device has no room", __FILE__, __LINE__);
      else OK(PetscPopErrorHandler());
      int first = error;
      OK(MPI_Bcast(&first, 1, MPI_INT, 0, PETSC_COMM_WORLD));
      assert_int_equal(error, first);
      assert_true(error || ksp->reason > 0);
      OK(VecDestroy(&x));
      OK(VecDestroy(&b));
      DestroySolver(&ksp);
      OK(MatDestroy(&A));
    }
    assert_true(failures > 2);
  }
}
