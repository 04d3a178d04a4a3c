/* Which direct solves the switch gives to the device, and that the program sees no difference. */
#include "direct/directs.h"

#include <petscdmda.h>

static const Diffusion windy = {.width = 20, .wind = 0.5}, still = {.width = 20};
static const double    rounding = BY_PRECISION(2e-15, 2e-6);

static void AssertServed(Mat A, const char *options)
{
  KSP ksp = NewSolver(A, options);

  for (int transposed = 0; transposed < 2; transposed++) {
    const double error = ErrorOfASolve(ksp, transposed);

    if (WhyOnHost(ksp) || !(error < rounding)) fail_msg("obstacle %d and error %g with %s", (int)WhyOnHost(ksp), error, options);
  }
  DestroySolver(&ksp);
}

static void AssertNotServed(Mat A, const char *options, SkuaObstacleKind why)
{
  KSP ksp = NewSolver(A, options);

  assert_true(ErrorOfASolve(ksp, false) < rounding);
  assert_int_equal(WhyOnHost(ksp), why);
  DestroySolver(&ksp);
}

TEST(direct_solves_run_on_the_device_in_each_format_and_with_an_idle_rank)
{
  const MatType formats[] = {MATAIJ, MATAIJSKUA, MATBAIJ, MATSBAIJ};

  NeedCudss();
  Mat A = NewDiffusion((Diffusion){.width = 20, .wind = 0.5, .idle_rank = true}), S = NewBeam((Beam){12, 6, 2, ROWS_REMOVED}), B;
  AssertServed(A, OwnLU());
  if (HasPackage(A, NULL, MAT_FACTOR_LU)) AssertServed(A, "-ksp_type preonly -pc_type lu");
  OK(MatSetOption(S, MAT_SYMMETRIC, PETSC_TRUE));
  FOR_EACH (format, formats) {
    OK(MatConvert(S, *format, MAT_INITIAL_MATRIX, &B));
    AssertServed(B, Ranks() > 1 ? OwnLU() : "-ksp_type preonly -pc_type cholesky");
    OK(MatDestroy(&B));
  }
  OK(MatDestroy(&A));
  OK(MatDestroy(&S));
}

TEST(direct_solve_copies_only_b_and_x_and_gives_the_same_bits_each_time)
{
  Vec x[2];

  NeedCudss();
  Mat A   = NewDiffusion(windy);
  KSP ksp = NewSolver(A, OwnLU());
  Solve(ksp, &x[0]);
  const PetscInt64 before = CopiedBytes();
  Solve(ksp, &x[1]);
  if (!Rank() && skua_settings.separate) assert_int_equal(CopiedBytes() - before, 2 * A->rmap->N * sizeof(PetscScalar));
  if (Rank()) assert_int_equal(CopiedBytes(), before);
  PetscBool same;
  OK(VecEqual(x[0], x[1], &same));
  assert_true(same);
  DestroyTwins(x);
  DestroySolver(&ksp);
  OK(MatDestroy(&A));
}

TEST(direct_solver_analyses_only_a_new_pattern)
{
  SkuaDirectPC *d;

  NeedCudss();
  Mat A   = NewDiffusion(windy);
  KSP ksp = NewSolver(A, OwnLU());
  OK(SkuaPCGetDirect(ksp->pc, &d));
  for (int round = 1; round <= 3; round++) {
    SetDiffusion(A, (Diffusion){.width = windy.width, .wind = 0.3 * round});
    assert_true(ErrorOfASolve(ksp, round == 2) < rounding);
    assert_int_equal(d->direct.analyses, 1);
    assert_int_equal(d->direct.factorizations, round);
  }
  OK(MatSetOption(A, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  OK(MatSetOption(A, MAT_NEW_NONZERO_LOCATION_ERR, PETSC_FALSE));
  OK(MatSetValue(A, 3, A->cmap->N - 1, 0.25, INSERT_VALUES));
  Assemble(A);
  assert_true(ErrorOfASolve(ksp, true) < rounding);
  assert_int_equal(d->direct.analyses, 2);
  DestroySolver(&ksp);
  OK(MatDestroy(&A));
}

TEST(direct_solver_takes_many_right_hand_sides)
{
  Mat B, X;
  Vec b, x;

  NeedCudss();
  Mat A   = NewDiffusion(windy);
  KSP ksp = NewSolver(A, HasPackage(A, NULL, MAT_FACTOR_LU) ? "-ksp_type preonly -pc_type lu" : OwnLU());
  OK(MatCreateDense(PETSC_COMM_WORLD, A->rmap->n, PETSC_DECIDE, A->rmap->N, 5, NULL, &B));
  OK(MatSetRandom(B, NULL));
  OK(MatDuplicate(B, MAT_DO_NOT_COPY_VALUES, &X));
  OK(KSPMatSolve(ksp, B, X));
  for (PetscInt k = 0; k < 5; k++) {
    OK(MatDenseGetColumnVecRead(B, k, &b));
    OK(MatDenseGetColumnVecRead(X, k, &x));
    assert_true(BackwardError(A, false, b, x) < rounding);
    OK(MatDenseRestoreColumnVecRead(X, k, &x));
    OK(MatDenseRestoreColumnVecRead(B, k, &b));
  }
  assert_int_equal(WhyOnHost(ksp), SKUA_NO_OBSTACLE);
  OK(MatDestroy(&B));
  OK(MatDestroy(&X));
  DestroySolver(&ksp);
  OK(MatDestroy(&A));
}

/* Ranks that have a device each send their vectors to the first through the host. */
TEST(direct_solver_inside_another_keeps_its_iterations_and_their_vectors_on_the_device)
{
  const char *const inner = Ranks() > 1 ? "redundant" : "lu";
  const struct {
    const char *format, *type;
    bool        on_one_device;
  } cases[] = {
      {"-pc_type bjacobi -pc_bjacobi_local_blocks 3 -sub_pc_type %s", "lu", false},
      {"-pc_type asm -pc_asm_local_blocks 2 -sub_pc_type %s", "lu", false},
      {"-ksp_type cg -pc_type asm -pc_asm_type basic -pc_asm_local_blocks 2 -sub_pc_type %s", "cholesky", false},
      {"-pc_type fieldsplit -pc_fieldsplit_block_size 2 -fieldsplit_pc_type %s", inner, true},
      {"-ksp_type cg -pc_type gamg -pc_gamg_coarse_eq_limit 200 -mg_levels_pc_type jacobi -mg_coarse_pc_type %s", inner, true},
  };
  SkuaGroup whole;

  NeedCudss();
  Mat A = NewDiffusion((Diffusion){.width = 24});
  OK(MatSetBlockSize(A, 2));
  OK(SkuaGroupFindWhole(PETSC_COMM_WORLD, &whole));
  FOR_EACH (c, cases) {
    char options[256];

    OK(PetscSNPrintf(options, sizeof(options), c->format, c->type));
    AssertSameSwitchedSolve(A, options);
    KSP ksp = NewSolver(A, options);
    if (!(c->on_one_device && whole && whole->is_funnel) && CostOfAnIteration(ksp).vector_entries) fail_msg("copies with %s", options);
    DestroySolver(&ksp);
  }
  OK(MatDestroy(&A));
}

TEST(direct_solver_of_another_package_is_served_only_as_a_substitute_and_without_its_features)
{
  const char *const mumps = "-ksp_type preonly -pc_type lu -pc_factor_mat_solver_type mumps";
  char              options[256];

  NeedCudss();
  Mat A = NewDiffusion(windy);
  if (HasPackage(A, MATSOLVERMUMPS, MAT_FACTOR_LU)) {
    AssertNotServed(A, mumps, SKUA_OTHER_PACKAGE);
    skua_settings.substitute = PETSC_TRUE;
    OK(PetscSNPrintf(options, sizeof(options), "%s -mat_mumps_icntl_14 200 -other_mat_mumps_icntl_24 1", mumps));
    AssertServed(A, options);
    OK(PetscSNPrintf(options, sizeof(options), "%s -mat_mumps_icntl_14 200 -mat_mumps_icntl_24 1", mumps));
    AssertNotServed(A, options, SKUA_PACKAGE_FEATURE);
  }
  AssertNotServed(A, "-ksp_type preonly -pc_type redundant -redundant_pc_factor_mat_ordering_type rcm", SKUA_PACKAGE_FEATURE);
  if (Ranks() == 1) AssertNotServed(A, "-ksp_type preonly -pc_type lu -pc_factor_shift_type positive_definite", SKUA_PACKAGE_FEATURE);
  if (Ranks() == 1) AssertNotServed(A, "-ksp_type preonly -pc_type lu -pc_factor_zeropivot 1e-4", SKUA_PACKAGE_FEATURE);
  skua_settings.min_rows = A->rmap->N + 1;
  AssertNotServed(A, OwnLU(), SKUA_TOO_FEW_ROWS);
  skua_settings.min_rows = 0;
  *skua_settings.cudss   = '\0';
  AssertNotServed(A, OwnLU(), SKUA_DIRECT_SOLVE);
  OK(MatDestroy(&A));
}

TEST(direct_substitute_stands_in_for_each_package_whose_own_factor_stays_unused)
{
  const MatSolverType packages[] = {MATSOLVERSUPERLU_DIST, MATSOLVERMUMPS, MATSOLVERSUPERLU, MATSOLVERUMFPACK, MATSOLVERCHOLMOD};
  char                options[256];

  NeedCudss();
  skua_settings.substitute = PETSC_TRUE;
  Mat A                    = NewDiffusion(still);
  OK(MatSetOption(A, MAT_SYMMETRIC, PETSC_TRUE));
  OK(MatSetOption(A, MAT_HERMITIAN, PETSC_TRUE)); /* as a complex CHOLMOD asks */
  FOR_EACH (package, packages)
    for (int symmetric = 0; symmetric < 2; symmetric++) {
      if (!HasPackage(A, *package, symmetric ? MAT_FACTOR_CHOLESKY : MAT_FACTOR_LU)) continue;
      OK(PetscSNPrintf(options, sizeof(options), "-ksp_type preonly -pc_type %s -pc_factor_mat_solver_type %s",
                       symmetric ? PCCHOLESKY : PCLU, *package));
      AssertServed(A, options);
    }
  OK(MatDestroy(&A));
}

/* The matrix has changed by then, and the factor has not been told. */
TEST(direct_solver_gives_a_program_that_asks_its_own_factor_of_the_values_that_were_set_up)
{
  Vec b, x;
  Mat F, original;

  NeedCudss();
  Mat A = NewDiffusion(still);
  if (Ranks() > 1 && !HasPackage(A, MATSOLVERMUMPS, MAT_FACTOR_CHOLESKY)) skip();
  KSP ksp = NewSolver(A, "-ksp_type preonly -pc_type cholesky");
  assert_true(ErrorOfASolve(ksp, false) < rounding);
  assert_int_equal(WhyOnHost(ksp), SKUA_NO_OBSTACLE);
  OK(MatDuplicate(A, MAT_COPY_VALUES, &original));
  OK(MatShift(A, 1));
  OK(PCFactorGetMatrix(ksp->pc, &F));
  OK(MatCreateVecs(A, &x, &b));
  Randomize(b, 1);
  OK(MatSolve(F, b, x));
  assert_true(BackwardError(original, false, b, x) < rounding);
  assert_true(ErrorOfASolve(ksp, false) < rounding);
  assert_int_equal(WhyOnHost(ksp), SKUA_PACKAGE_FEATURE);
  OK(VecDestroy(&b));
  OK(VecDestroy(&x));
  DestroySolver(&ksp);
  OK(MatDestroy(&original));
  OK(MatDestroy(&A));
}

TEST(direct_solver_survives_a_reset_and_a_change_of_type_and_frees_its_factors)
{
  NeedCudss();
  Mat A = NewDiffusion(windy), B = NewDiffusion((Diffusion){.width = 7});
  KSP ksp = NewSolver(A, OwnLU());
  assert_true(ErrorOfASolve(ksp, false) < rounding);
  const size_t with_factors = skua_memory_used().now;
  OK(KSPReset(ksp));
  if (!Rank()) assert_true(skua_memory_used().now + (size_t)A->rmap->N * 5 * sizeof(PetscScalar) < with_factors);
  OK(KSPSetOperators(ksp, B, B));
  assert_true(ErrorOfASolve(ksp, false) < rounding);
  OK(PCSetType(ksp->pc, PCSVD));
  OK(PCSetType(ksp->pc, PCREDUNDANT));
  assert_true(ErrorOfASolve(ksp, true) < rounding);
  assert_int_equal(WhyOnHost(ksp), SKUA_NO_OBSTACLE);
  DestroySolver(&ksp);
  OK(MatDestroy(&A));
  OK(MatDestroy(&B));
}

TEST(direct_ordering_gets_the_cores_of_the_ranks_that_wait)
{
  cpu_set_t all, own, after;
  int       core = -1;

  NeedFakeCudss();
  assert_false(sched_getaffinity(0, sizeof(all), &all));
  if (Ranks() == 1 || CPU_COUNT(&all) < 2) skip();
  for (int passed = 0; passed <= Rank() % CPU_COUNT(&all);) passed += CPU_ISSET(++core, &all) != 0;
  CPU_ZERO(&own);
  CPU_SET(core, &own);
  Mat A = NewDiffusion(windy);
  assert_false(sched_setaffinity(0, sizeof(own), &own));
  AssertServed(A, OwnLU());
  assert_false(sched_getaffinity(0, sizeof(after), &after) || sched_setaffinity(0, sizeof(all), &all));
  assert_true(CPU_EQUAL(&after, &own));
  assert_int_equal(FakeCounts().cores, PetscMin(Ranks(), CPU_COUNT(&all)));
  assert_int_equal(FakeCounts().threads, FakeCounts().cores);
  OK(MatDestroy(&A));
}

/* For a 7-point matrix whose ranks each have a slab of the grid. */
static PetscReal GuessFor(MPI_Comm comm, PetscInt side, PetscInt height)
{
  PetscReal seconds;
  DM        grid;
  Mat       A;

  OK(DMDACreate3d(comm, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR, side, side, height, 1, PETSC_DECIDE, 1, 1,
                  1, NULL, NULL, NULL, &grid));
  OK(DMSetUp(grid));
  OK(DMCreateMatrix(grid, &A));
  OK(SkuaDirectGuessHostSeconds(A, PETSC_TRUE, &seconds));
  OK(MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPIU_REAL, MPI_MAX, comm));
  OK(MatDestroy(&A));
  OK(DMDestroy(&grid));
  return seconds;
}

TEST(direct_guess_tells_a_solid_mesh_from_a_plane_one_of_the_same_size)
{
  assert_true(GuessFor(PETSC_COMM_WORLD, 25, 25) > 20 * GuessFor(PETSC_COMM_WORLD, 125, 1));
}

TEST(direct_guess_does_not_fall_when_the_ranks_have_thin_slabs)
{
  if (Ranks() < 3) skip();
  assert_true(GuessFor(PETSC_COMM_WORLD, 25, 25) > GuessFor(PETSC_COMM_SELF, 25, 25));
}

/* It needs a process of its own, which -unstarted leaves without a device. */
TEST(direct_factor_of_an_unstarted_device_moves_there_once_its_solves_are_worth_it)
{
  PetscBool unstarted;
  int       solves = 0;

  OK(PetscOptionsHasName(NULL, NULL, "-unstarted", &unstarted));
  if (!unstarted) skip();
  NeedCudss();
  skua_settings.start_seconds = 2e-3; /* a factorisation and a few solves, by the estimate */
  Mat A                       = NewDiffusion(windy);
  KSP ksp                     = NewSolver(A, OwnLU());
  for (; solves < 100 && SkuaDeviceInUse() < 0; solves++) {
    assert_int_equal(WhyOnHost(ksp), SKUA_NOT_WORTH_A_START);
    assert_true(ErrorOfASolve(ksp, false) < rounding);
  }
  assert_in_range(solves, 5, 50);
  assert_int_equal(WhyOnHost(ksp), SKUA_NO_OBSTACLE);
  DestroySolver(&ksp);
  OK(MatDestroy(&A));
}
