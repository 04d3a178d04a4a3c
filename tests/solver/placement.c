/* Where -skua runs a solve. */
#include "support/levels.h"

#include "interop/runtime/runtime.h"
#include "switch/impl.h"

enum { WIDTH = 30, ROWS = WIDTH * WIDTH };

static const Shape grid = {STENCIL, ROWS, ROWS, WIDTH};

static void AssertOnDevice(Mat A, const char *options)
{
  const SkuaCounters cost = AssertSameSwitchedSolve(A, options);

  if (cost.device_multiplies < 2 || cost.host_multiplies)
    fail_msg("%d multiplies on the device and %d on the host with %s", (int)cost.device_multiplies, (int)cost.host_multiplies, options);
}

static void AssertOnHost(Mat A, const char *options)
{
  const int64_t      launches = skua_launches();
  const PetscInt64   copies   = Copies();
  KSP                ksp      = NewSolver(A, options);
  KSPConvergedReason reason;
  Vec                x;

  Switch(SKUA);
  Solve(ksp, &x);
  OK(KSPGetConvergedReason(ksp, &reason));
  assert_true(reason > 0);
  if (Copies() != copies || skua_launches() != launches) fail_msg("the device was used with %s", options);
  OK(VecDestroy(&x));
  DestroySolver(&ksp);
}

static void AssertIterationsMoveOnlyHalos(Mat A, const char *options)
{
  KSP ksp = NewSolver(A, options);

  Switch(SKUA);
  const SkuaCounters cost = CostOfAnIteration(ksp);
  assert_true(cost.device_multiplies > 0);
  assert_int_equal(cost.vector_entries, 0);
  if (Ranks() == 1) assert_int_equal(cost.to_device.copies + cost.to_host.copies, 0);
  DestroySolver(&ksp);
}

TEST(the_switch_runs_krylov_methods_on_the_device)
{
  const char *const methods[] = {"-ksp_type cg -pc_type jacobi",    "-ksp_type cg -ksp_cg_single_reduction -pc_type none",
                                 "-ksp_type gmres -pc_type jacobi", "-ksp_type fgmres -pc_type pbjacobi",
                                 "-ksp_type bicg -pc_type jacobi",  "-ksp_type groppcg -pc_type jacobi"};
  Mat               A         = NewMat(MATAIJ, grid, 1);

  FOR_EACH (options, methods) {
    AssertOnDevice(A, *options);
    AssertIterationsMoveOnlyHalos(A, *options);
  }
  OK(MatDestroy(&A));
}

TEST(the_switch_leaves_what_the_device_cannot_help_on_the_host)
{
  const char *const methods[] = {"-ksp_type preonly -pc_type redundant", "-ksp_type gmres -pc_type asm -sub_pc_type cholesky",
                                 "-ksp_type fbcgsr -pc_type jacobi", "-ksp_type preonly -pc_type jacobi",
                                 "-ksp_type gmres -pc_type bjacobi -sub_pc_type lu"};
  Mat               A         = NewMat(MATAIJ, grid, 1);

  FOR_EACH (options, methods) AssertOnHost(A, *options);
  OK(MatDestroy(&A));
}

TEST(the_switch_leaves_a_tiny_system_on_the_host)
{
  Mat A = NewMat(MATAIJ, grid, 1);
  Vec x;

  if (HasDrivers()) skip();
  Switch(SKUA);
  for (PetscInt more = 0; more < 2; more++) {
    const PetscInt64 before = skua_counters.device_multiplies;
    KSP              ksp    = NewSolver(A, "-ksp_type cg -pc_type jacobi");

    skua_settings.min_rows = ROWS / Ranks() + more;
    Solve(ksp, &x);
    assert_int_equal(skua_counters.device_multiplies == before, more);
    OK(VecDestroy(&x));
    DestroySolver(&ksp);
  }
  OK(MatDestroy(&A));
}

TEST(a_solver_can_change_sides_between_solves)
{
  const PCType types[] = {PCJACOBI, PCREDUNDANT, PCNONE, PCREDUNDANT, PCJACOBI};
  Mat          A       = NewMat(MATAIJ, grid, 1);
  KSP          ksp     = NewSolver(A, "-ksp_type gmres -pc_type jacobi");
  Vec          x[SIDES];
  PC           pc;

  Solve(ksp, &x[PLAIN]);
  Switch(SKUA);
  OK(KSPGetPC(ksp, &pc));
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(types); k++) {
    const int64_t launches = skua_launches();

    OK(PCSetType(pc, types[k]));
    Solve(ksp, &x[SKUA]);
    ASSERT_SAME_VEC(x[SKUA], x[PLAIN], 1e-7);
    if (!skua_settings.poison && !HandsRowsOver()) assert_int_equal(skua_launches() == launches, k % 2); /* poisoning takes kernels */
    OK(VecDestroy(&x[SKUA]));
  }
  OK(VecDestroy(&x[PLAIN]));
  DestroySolver(&ksp);
  OK(MatDestroy(&A));
}

TEST(the_switch_multiplies_other_sparse_formats_on_the_device)
{
  const MatType types[] = {MATBAIJ, MATSBAIJ, Ranks() == 1 ? MATSELL : MATBAIJ};
  Mat           A       = NewMat(MATAIJ, grid, 1), B;

  OK(MatSetOption(A, MAT_SYMMETRIC, PETSC_TRUE));
  FOR_EACH (type, types) {
    OK(MatConvert(A, *type, MAT_INITIAL_MATRIX, &B));
    AssertOnDevice(B, "-ksp_type cg -pc_type jacobi");
    AssertIterationsMoveOnlyHalos(B, "-ksp_type cg -pc_type jacobi");
    OK(MatScale(B, 3));
    AssertOnDevice(B, "-ksp_type cg -pc_type none");
    OK(MatDestroy(&B));
  }
  OK(MatDestroy(&A));
}

/* A MatFDColoring keeps pointers into both of a rank's blocks, and writes each Jacobian through them. */
TEST(the_switch_leaves_a_parallel_baij_matrix_its_blocks)
{
  PetscObjectId before, after;
  Mat           A, own, ghosts;

  if (Ranks() == 1) skip();
  A = NewMat(MATAIJ, grid, 1);
  OK(MatConvert(A, MATBAIJ, MAT_INPLACE_MATRIX, &A));
  OK(MatMPIBAIJGetSeqBAIJ(A, &own, &ghosts, NULL));
  OK(PetscObjectGetId((PetscObject)ghosts, &before));
  AssertOnDevice(A, "-ksp_type cg -pc_type jacobi");
  OK(MatMPIBAIJGetSeqBAIJ(A, &own, &ghosts, NULL));
  OK(PetscObjectGetId((PetscObject)ghosts, &after));
  assert_int_equal(after, before);
  OK(MatDestroy(&A));
}

TEST(the_switch_keeps_algebraic_multigrid_on_the_device)
{
  const char *options = "-ksp_type cg -pc_type gamg -mg_levels_ksp_type chebyshev -mg_levels_pc_type jacobi";
  Mat         A       = NewMat(MATAIJ, grid, 1);

  AssertOnDevice(A, options);
  KSP ksp = NewSolver(A, options);
  AssertOnlyTheCoarsestLevelMoves(ksp, ROWS);
  OK(MatShift(A, 0.1));
  AssertOnlyTheCoarsestLevelMoves(ksp, ROWS);
  DestroySolver(&ksp);
  OK(MatDestroy(&A));
}

TEST(the_switch_keeps_geometric_multigrid_on_the_device)
{
  const char *const variants[] = {"-pc_type mg -pc_mg_levels 4 -mg_levels_pc_type jacobi",
                                  "-pc_type mg -pc_mg_levels 4 -mg_levels_pc_type pbjacobi -pc_mg_galerkin both"};

  for (PetscInt fields = 1; fields <= 3; fields += 2) {
    FOR_EACH (options, variants) {
      PetscInt iterations[SIDES];
      Vec      x[SIDES];

      ON_BOTH (s) {
        Switch(s);
        KSP ksp = NewGridSolver(PLAIN, fields, *options);

        iterations[s] = Solve(ksp, &x[s]);
        if (s == SKUA) AssertOnlyTheCoarsestLevelMoves(ksp, fields * 49 * 49);
        DestroySolver(&ksp);
      }
      assert_int_equal(iterations[SKUA], iterations[PLAIN]);
      ASSERT_SAME_VEC(x[SKUA], x[PLAIN], 1e-8);
      DestroyTwins(x);
    }
  }
}

TEST(the_switch_covers_the_blocks_of_a_nested_matrix)
{
  const char *const splits[] = {
      "-pc_type jacobi", "-pc_type fieldsplit -fieldsplit_pc_type jacobi -fieldsplit_0_pc_type jacobi -fieldsplit_1_pc_type jacobi",
      "-pc_type fieldsplit -pc_fieldsplit_type additive",
      ("-ksp_type fgmres -pc_type fieldsplit -pc_fieldsplit_type schur -fieldsplit_0_ksp_max_it 3 -fieldsplit_1_ksp_max_it 3 "
       "-fieldsplit_0_ksp_type richardson -fieldsplit_1_ksp_type richardson -fieldsplit_0_pc_type jacobi -fieldsplit_1_pc_type jacobi")};
  Mat blocks[4], A;

  for (int k = 0; k < 4; k++) blocks[k] = NewMat(MATAIJ, grid, k);
  OK(MatScale(blocks[1], 0.01));
  OK(MatScale(blocks[2], -0.02));
  OK(MatCreateNest(PETSC_COMM_WORLD, 2, NULL, 2, NULL, blocks, &A));
  FOR_EACH (options, splits) AssertOnDevice(A, *options);
  FOR_EACH (options, splits) AssertIterationsMoveOnlyHalos(A, *options);
  OK(MatNestSetVecType(A, VECNEST));
  FOR_EACH (options, splits) {
    AssertOnDevice(A, *options);
    AssertIterationsMoveOnlyHalos(A, *options);
  }
  OK(MatDestroy(&A));
  for (int k = 0; k < 4; k++) OK(MatDestroy(&blocks[k]));
}

TEST(a_split_runs_on_the_device_beside_one_that_cannot)
{
  Mat A = NewMat(MATAIJ, grid, 1);

  assert_true(AssertSameSwitchedSolve(A, "-ksp_type fgmres -pc_type fieldsplit -pc_fieldsplit_block_size 2 -fieldsplit_0_ksp_type cg "
                                         "-fieldsplit_0_pc_type jacobi -fieldsplit_1_pc_type redundant")
                  .device_multiplies > 0);
  OK(MatDestroy(&A));
}

/* What the report says of the outermost solver, which must converge. */
static bool IsReportedOnDevice(KSP ksp)
{
  const PetscInt64   before = SkuaJournalSolves(PETSC_TRUE);
  KSPConvergedReason reason;
  Vec                x;

  Switch(SKUA);
  skua_settings.view = PETSC_TRUE;
  Solve(ksp, &x);
  OK(KSPGetConvergedReason(ksp, &reason));
  assert_true(reason > 0);
  OK(VecDestroy(&x));
  DestroySolver(&ksp);
  return SkuaJournalSolves(PETSC_TRUE) > before;
}

TEST(every_solver_of_a_schur_split_is_examined)
{
#define SCHUR "-ksp_type fgmres -pc_type fieldsplit -pc_fieldsplit_block_size 2 -pc_fieldsplit_type schur -fieldsplit_1_ksp_type preonly "
  Mat A = NewMat(MATAIJ, grid, 1);

  OK(MatShift(A, 2));
  assert_true(IsReportedOnDevice(NewSolver(A, SCHUR "-fieldsplit_1_upper_pc_type jacobi")));
  assert_false(IsReportedOnDevice(NewSolver(A, SCHUR "-fieldsplit_1_upper_pc_type redundant")));
  OK(MatDestroy(&A));
}

TEST(a_nest_whose_blocks_interleave_stays_on_the_host)
{
  Mat blocks[4] = {NewMat(MATAIJ, grid, 1), NULL, NULL, NewMat(MATAIJ, grid, 2)}, A;
  IS  sets[2];

  for (int k = 0; k < 2; k++) OK(ISCreateStride(PETSC_COMM_WORLD, blocks[0]->rmap->n, 2 * blocks[0]->rmap->rstart + k, 2, &sets[k]));
  OK(MatCreateNest(PETSC_COMM_WORLD, 2, sets, 2, sets, blocks, &A));
  AssertOnHost(A, "-ksp_type cg -pc_type none");
  OK(MatDestroy(&A));
  for (int k = 0; k < 2; k++) OK(ISDestroy(&sets[k]));
  for (int k = 0; k < 4; k++) OK(MatDestroy(&blocks[k]));
}

/* Rank 0 finds a direct solve in its block of the middle level, and the others only hear of it. */
TEST(ranks_that_find_different_obstacles_take_the_same_side)
{
  char options[256];

  OK(PetscSNPrintf(options, sizeof(options),
                   "-pc_type mg -pc_mg_levels 3 -mg_levels_ksp_type richardson -mg_levels_pc_type bjacobi -mg_levels_1_sub_pc_type %s",
                   Rank() ? PCILU : PCLU));
  Switch(SKUA);
  assert_false(IsReportedOnDevice(NewGridSolver(PLAIN, 1, options)));
}

/* Each limit is a tenth above the last. */
TEST(a_solve_goes_to_the_device_only_once_it_fits)
{
  const char *const solvers[] = {"-ksp_type cg -pc_type jacobi", "-ksp_type fgmres -pc_type bjacobi", "-pc_type asm", "-pc_type sor"};

  if (!skua_settings.separate) skip();
  SKIP_UNDER_SANITIZERS();
  Switch(SKUA);
  skua_settings.verify = PETSC_FALSE;
  FOR_EACH (options, solvers) {
    PetscInt64 multiplies = 0;
    int        on_host    = -1;

    for (size_t room = 300000 / (size_t)Ranks(); !multiplies; room += room / 10, on_host++) {
      Mat A   = NewMat(MATAIJ, (Shape){STENCIL, 4900, 4900, 70}, 1);
      KSP ksp = NewSolver(A, *options);
      Vec x;

      OK(KSPSetTolerances(ksp, 1e-30, 0, PETSC_DEFAULT, 32));
      multiplies = -skua_counters.device_multiplies;
      skua_limit_memory(skua_memory_used().now + room);
      assert_int_equal(Solve(ksp, &x), 32);
      skua_limit_memory(SIZE_MAX);
      multiplies += skua_counters.device_multiplies;
      OK(VecDestroy(&x));
      DestroySolver(&ksp);
      OK(MatDestroy(&A));
    }
    assert_true(on_host > 2);
  }
}
