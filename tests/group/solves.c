/* Solves that drivers do for their groups, against PETSc's on the same ranks. These need -skua_ranks_per_device. */
#include "group/groups.h"
#include "support/elliptic.h"

static const char *const block_solvers[] = {
    "-pc_type bjacobi",
    "-ksp_type cg -pc_type bjacobi -sub_pc_type icc",
    "-pc_type bjacobi -pc_bjacobi_local_blocks 3 -sub_pc_factor_mat_ordering_type rcm",
    "-pc_type bjacobi -sub_pc_type sor -sub_pc_sor_omega 1.2 -sub_pc_sor_its 2",
    "-pc_type bjacobi -sub_pc_type jacobi -sub_pc_jacobi_type rowmax",
    "-ksp_type bicg -pc_type bjacobi",
    "-pc_type asm -pc_asm_overlap 2",
    "-pc_type asm -pc_asm_local_blocks 2",
    "-ksp_type cg -pc_type asm -pc_asm_type basic -sub_pc_type icc",
    "-pc_type asm -pc_asm_type interpolate",
    "-pc_type asm -pc_asm_type none",
    "-ksp_type bicg -pc_type asm",
    "-pc_type gasm -pc_gasm_overlap 2",
    "-ksp_type bicg -pc_type gasm -pc_gasm_overlap 1 -pc_gasm_type interpolate",
    "-pc_type sor",
    "-pc_type sor -pc_sor_local_forward -pc_sor_its 2 -pc_sor_lits 2 -pc_sor_omega 1.1",
};

static const char *const other_solvers[] = {
    "-ksp_type groppcg -pc_type jacobi",
    "-ksp_type bicg -pc_type pbjacobi",
    "-ksp_type cg -pc_type ksp -ksp_ksp_type chebyshev -ksp_ksp_max_it 3 -ksp_ksp_norm_type none -ksp_pc_type sor",
    "-pc_type fieldsplit -pc_fieldsplit_block_size 2 -pc_fieldsplit_type additive",
    "-pc_type fieldsplit -pc_fieldsplit_block_size 2",
    "-ksp_type cg -pc_type gamg",
    "-ksp_type cg -pc_type skuamg -pc_skuamg_coarse_rows 1000",
};

static void AssertAllAreDriven(void)
{
  Mat A = NewMat(MATAIJ, group_grid, 1);

  FOR_EACH (options, block_solvers) AssertDriven(A, *options);
  OK(MatSetBlockSize(A, 2));
  FOR_EACH (options, other_solvers) AssertDriven(A, *options);
  OK(MatDestroy(&A));
}

TEST(group_keeps_the_programs_blocks_and_iterations)
{
  NeedDrivers();
  AssertAllAreDriven();
}

/* Ranks 0 and 1 become the first and the last. */
TEST(group_may_have_ranks_that_are_not_neighbours)
{
  NeedDrivers();
  if (Ranks() < 3) skip();
  OnRanks(0, Rank() == 1 ? Ranks() : Rank(), AssertAllAreDriven);
}

static void AssertIdleRankIsDriven(void)
{
  const char *const solvers[] = {"-pc_type jacobi", "-pc_type bjacobi", "-pc_type asm", "-pc_type sor", "-pc_type gamg"};
  Mat               A         = NewDiffusion((Diffusion){.width = 16, .wind = 0.5, .idle_rank = true});

  FOR_EACH (options, solvers) AssertDriven(A, *options);
  OK(MatDestroy(&A));
}

/* The idle rank is the first: a driver of others' rows and then, on three ranks, one that has no rows at all. */
TEST(group_may_have_ranks_without_rows)
{
  NeedDrivers();
  AssertIdleRankIsDriven();
  OnRanks(0, -Rank(), AssertIdleRankIsDriven);
}

static void AssertHalfIsDriven(void)
{
  Mat A = NewMat(MATAIJ, group_grid, 1);

  if (Ranks() > 1) AssertDriven(A, "-pc_type bjacobi");
  else AssertSameSwitchedSolve(A, "");
  OK(MatDestroy(&A));
}

TEST(group_forms_on_a_sub_communicator)
{
  NeedDrivers();
  if (Ranks() < 3) skip();
  OnRanks(Rank() / 2, Rank(), AssertHalfIsDriven);
}

/* FEniCSx gives each object a duplicate of its mesh's communicator. */
TEST(group_serves_objects_on_a_duplicate_communicator)
{
  const MPI_Comm world = PETSC_COMM_WORLD;
  MPI_Comm       duplicate;

  NeedDrivers();
  OK(MPI_Comm_dup(world, &duplicate));
  PETSC_COMM_WORLD = duplicate;
  Mat A            = NewMat(MATAIJ, group_grid, 1);
  PETSC_COMM_WORLD = world;
  AssertDriven(A, "-pc_type bjacobi");
  OK(MatDestroy(&A));
  OK(MPI_Comm_free(&duplicate));
}

TEST(group_relaxes_inodes_as_each_rank_does)
{
  Mat A = NewBeam((Beam){20, 8, 2, ROWS_AND_COLUMNS_ZEROED});

  NeedDrivers();
  AssertDriven(A, "-ksp_type cg -pc_type sor");
  OK(MatSetOption(A, MAT_USE_INODES, PETSC_FALSE));
  OK(MatSetOption(A, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  OK(MatSetValue(A, A->rmap->rstart, A->rmap->rend - 1, 0, ADD_VALUES));
  Assemble(A);
  AssertDriven(A, "-ksp_type cg -pc_type sor");
  OK(MatDestroy(&A));
}

/* A factor of the new values would take fewer iterations. */
TEST(group_keeps_a_preconditioner_that_is_reused_and_then_lets_it_follow)
{
  const char *const solvers[] = {"-pc_type bjacobi", "-pc_type bjacobi -sub_pc_type jacobi", "-pc_type asm"};
  PetscInt          iterations[SIDES][3], lagged = 0;
  Vec               x;

  NeedDrivers();
  FOR_EACH (options, solvers) {
    ON_BOTH (s) {
      Mat A   = NewDiffusion((Diffusion){.width = 16});
      KSP ksp = NewSolver(A, *options);

      Switch(s);
      OK(KSPGMRESSetRestart(ksp, 256)); /* restarts would make the iterations hang on rounding */
      if (PetscDefined(USE_REAL_SINGLE)) OK(SKUA_KSP_ORTHOGONALIZE_TWICE(ksp));
      OK(KSPSetTolerances(ksp, BY_PRECISION(1e-6, 1e-4), PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
      for (int round = 0; round < 3; round++) {
        OK(KSPSetReusePreconditioner(ksp, (PetscBool)(round == 1)));
        if (round) SetDiffusion(A, (Diffusion){.width = 16, .contrast = 30});
        iterations[s][round] = Solve(ksp, &x);
        OK(VecDestroy(&x));
      }
      DestroySolver(&ksp);
      OK(MatDestroy(&A));
    }
    lagged += iterations[PLAIN][1] > iterations[PLAIN][2] + 5;
    for (int round = 0; round < 3; round++)
      assert_in_range(iterations[SKUA][round], iterations[PLAIN][round] - 1, iterations[PLAIN][round] + 1);
  }
  assert_true(lagged > 0);
}

static struct {
  PetscInt    calls;
  PetscScalar seen[SIDES][8];
  int         side;
} watch;

static PetscErrorCode ReadSolution(KSP ksp, PetscInt iteration, PETSC_UNUSED PetscReal norm, PETSC_UNUSED void *context)
{
  const PetscScalar *x;

  OK(VecGetArrayRead(ksp->vec_sol, &x));
  if (iteration < 8) watch.seen[watch.side][iteration] = x[0];
  OK(VecRestoreArrayRead(ksp->vec_sol, &x));
  watch.calls++;
  return PETSC_SUCCESS;
}

TEST(group_lets_one_rank_alone_have_a_monitor)
{
  Mat A = NewMat(MATAIJ, group_grid, 1);
  Vec x;

  NeedDrivers();
  skua_settings.trust_state = PETSC_TRUE;
  for (int watcher = 0; watcher < 2; watcher++) {
    ON_BOTH (s) {
      KSP ksp = NewSolver(A, "-ksp_type cg -pc_type jacobi");

      Switch(s);
      watch.side  = s;
      watch.calls = 0;
      if (Rank() == watcher) OK(KSPMonitorSet(ksp, ReadSolution, NULL, NULL));
      const PetscInt iterations = Solve(ksp, &x);
      assert_int_equal(watch.calls, Rank() == watcher ? iterations + 1 : 0);
      assert_int_equal(ksp->numbermonitors, Rank() == watcher);
      OK(VecDestroy(&x));
      DestroySolver(&ksp);
    }
    for (int k = 1; k < 8 && Rank() == watcher; k++) ASSERT_CLOSE(watch.seen[SKUA][k], watch.seen[PLAIN][k], 1e-10);
  }
  OK(MatDestroy(&A));
}

TEST(group_lets_one_rank_alone_watch_an_inner_solver)
{
  Mat A = NewMat(MATAIJ, group_grid, 1);
  KSP inner;
  Vec x;

  NeedDrivers();
  ON_BOTH (s) {
    KSP ksp = NewSolver(A, "-ksp_type fgmres -ksp_max_it 2 -pc_type ksp -ksp_ksp_type cg -ksp_pc_type jacobi -ksp_ksp_max_it 7");

    Switch(s);
    watch.side = s;
    OK(PCKSPGetKSP(ksp->pc, &inner));
    if (Rank() == 1) OK(KSPMonitorSet(inner, ReadSolution, NULL, NULL));
    Solve(ksp, &x);
    OK(VecDestroy(&x));
    DestroySolver(&ksp);
  }
  for (int k = 1; k < 8 && Rank() == 1; k++) ASSERT_CLOSE(watch.seen[SKUA][k], watch.seen[PLAIN][k], 1e-9);
  OK(MatDestroy(&A));
}

static PetscErrorCode BuildResidual(KSP ksp, PetscInt iteration, PETSC_UNUSED PetscReal norm, PETSC_UNUSED void *context)
{
  PetscReal own;
  Vec       r;

  OK(KSPBuildResidual(ksp, NULL, NULL, &r));
  OK(VecNorm(r, NORM_2, &own));
  if (iteration < 8) watch.seen[watch.side][iteration] = own;
  return VecDestroy(&r);
}

TEST(group_lets_a_monitor_build_the_residual)
{
  Vec x;

  NeedDrivers();
  for (int idle = 0; idle < 2; idle++) {
    Mat A = NewDiffusion((Diffusion){.width = 16, .wind = 0.5, .idle_rank = idle});

    ON_BOTH (s) {
      KSP ksp = NewSolver(A, "-ksp_type gmres -ksp_pc_side right -pc_type bjacobi");

      Switch(s);
      watch.side = s;
      OK(KSPMonitorSet(ksp, BuildResidual, NULL, NULL));
      assert_true(Solve(ksp, &x) >= 8);
      OK(VecDestroy(&x));
      DestroySolver(&ksp);
    }
    for (int k = 0; k < 8; k++) ASSERT_CLOSE(watch.seen[SKUA][k], watch.seen[PLAIN][k], 1e-9);
    OK(MatDestroy(&A));
  }
}

/* The ranks' parts take several rounds, and end in different ones. */
TEST(group_transfers_arrays_of_any_length)
{
  const PetscInt             count = Rank() == 1 ? 7 : 300001 + 70000 * Rank();
  SKUA_HOST_SCOPED PetscInt *own = NULL, *all = NULL;
  SKUA_SCOPED PetscInt      *device = NULL;
  SkuaGroup                  group;
  PetscInt                   total;

  NeedDrivers();
  OK(SkuaGroupFind(PETSC_COMM_WORLD, &group));
  OK(PetscMalloc1(count, &own));
  for (PetscInt i = 0; i < count; i++) own[i] = 3 * i + Rank();
  OK(SkuaGroupGatherIndices(group, count, own, &total, &all));
  OK(SkuaMalloc(NULL, total, &device));
  OK(SkuaGroupUploadIndices(group, own, count, 5, device));
  SKUA_HOST_SCOPED PetscInt *found = NULL;
  OK(PetscMalloc1(total, &found));
  OK(SkuaCopyToHost(found, device, (size_t)total * sizeof(*found)));
  for (PetscInt i = 0; i < total; i++) assert_int_equal(found[i], all[i] + 5);
  OK(SkuaGroupDownload(group, device, (size_t)count * sizeof(*own), own));
  for (PetscInt i = 0; i < count; i++) assert_int_equal(own[i], 3 * i + Rank() + 5);
}
