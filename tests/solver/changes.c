/* The switch decides from what is there at each solve, whatever the solver did before. */
#include "support/levels.h"

#include "switch/impl.h"

enum { WIDTH = 24, ROWS = WIDTH * WIDTH };

static const Shape grid = {STENCIL, ROWS, ROWS, WIDTH};

#define SPLIT "-pc_type fieldsplit -pc_fieldsplit_block_size 2 "

/* Runs `script` without the switch and with it. The solve after it must be PETSc's, and under the switch must move no more whole vectors
   than b, x and `more`. Later iterations must move none. */
static void AssertStaysOnDevice(const char *options, void (*script)(KSP, PC, Mat), PetscInt more)
{
  PetscInt iterations[SIDES];
  Vec      x[SIDES];

  if (HasDrivers()) more += 2; /* to try a driver's blocks against the host's */
  ON_BOTH (s) {
    Mat A   = NewMat(MATAIJ, grid, 1);
    KSP ksp = NewSolver(A, options);
    PC  pc;

    Switch(s);
    OK(MatSetBlockSize(A, 2));
    OK(KSPGetPC(ksp, &pc));
    script(ksp, pc, A);
    const SkuaCounters before = skua_counters;
    iterations[s]             = Solve(ksp, &x[s]);
    if (s == SKUA) {
      assert_true(skua_counters.device_multiplies - before.device_multiplies >= iterations[s]);
      assert_int_equal(skua_counters.host_multiplies, before.host_multiplies);
      const PetscInt64 moved = skua_counters.vector_entries - before.vector_entries;
      if (moved > (2 + more) * A->rmap->n) fail_msg("%g vectors were copied with %s", (double)moved / A->rmap->n, options);
      assert_int_equal(CostOfAnIteration(ksp).vector_entries, 0);
    }
    DestroySolver(&ksp);
    OK(MatDestroy(&A));
  }
  assert_true(iterations[PLAIN] > BY_PRECISION(2 + more, 2));
  assert_int_equal(iterations[SKUA], iterations[PLAIN]);
  ASSERT_SAME_VEC(x[SKUA], x[PLAIN], 1e-8);
  DestroyTwins(x);
}

static void SolveOnce(KSP ksp)
{
  Vec x;

  Solve(ksp, &x);
  OK(VecDestroy(&x));
}

static void MakeMultiplicative(KSP ksp, PC pc, Mat A)
{
  SolveOnce(ksp);
  OK(PCFieldSplitSetType(pc, PC_COMPOSITE_MULTIPLICATIVE));
  OK(MatShift(A, 0.1));
}

static void MakeAdditive(KSP ksp, PC pc, PETSC_UNUSED Mat A)
{
  SolveOnce(ksp);
  OK(PCFieldSplitSetType(pc, PC_COMPOSITE_ADDITIVE));
}

TEST(a_split_follows_a_change_of_its_type)
{
  AssertStaysOnDevice(SPLIT "-pc_fieldsplit_type additive", MakeMultiplicative, 4);
  AssertStaysOnDevice(SPLIT "-pc_fieldsplit_type multiplicative", MakeAdditive, 0);
}

static void TakeJacobi(KSP ksp, PC pc, PETSC_UNUSED Mat A)
{
  SolveOnce(ksp);
  OK(PCSetType(pc, PCJACOBI));
}

static void TakeJacobiAndSolve(KSP ksp, PC pc, Mat A)
{
  TakeJacobi(ksp, pc, A);
  SolveOnce(ksp);
}

/* Jacobi's diagonal goes to the host to be checked. */
TEST(a_solver_that_leaves_a_host_preconditioner_goes_to_the_device)
{
  AssertStaysOnDevice("-ksp_type cg -pc_type redundant", TakeJacobi, 2);
  AssertStaysOnDevice("-ksp_type gmres -pc_type redundant", TakeJacobi, 2);
  AssertStaysOnDevice("-ksp_type fgmres -pc_type redundant", TakeJacobiAndSolve, 0);
  AssertStaysOnDevice("-ksp_type lgmres -pc_type redundant", TakeJacobiAndSolve, 3);
  AssertStaysOnDevice("-ksp_type gcr -pc_type redundant", TakeJacobi, 2);
  AssertStaysOnDevice("-ksp_type gmres -pc_type bjacobi -sub_pc_factor_mat_solver_type petsc", TakeJacobi, 2);
}

static void TakeGmres(KSP ksp, PETSC_UNUSED PC pc, PETSC_UNUSED Mat A)
{
  SolveOnce(ksp);
  OK(KSPSetType(ksp, KSPGMRES));
}

TEST(a_preconditioner_that_was_set_up_for_the_host_follows_its_solver_to_the_device)
{
  const char *const types[] = {"",
                               "-pc_type jacobi",
                               "-pc_type pbjacobi",
                               "-pc_type bjacobi -sub_pc_type icc",
                               "-pc_type asm",
                               "-pc_type sor",
                               (SPLIT "-pc_fieldsplit_type symmetric_multiplicative")};
  char              options[256];

  FOR_EACH (type, types) {
    OK(PetscSNPrintf(options, sizeof(options), "-ksp_type fbcgsr %s", *type));
    AssertStaysOnDevice(options, TakeGmres, 6);
  }
}

static PetscErrorCode ReplacePreconditioner(KSP ksp, PetscInt iteration, PETSC_UNUSED PetscReal norm, PETSC_UNUSED void *context)
{
  PC pc;

  if (iteration != 2) return PETSC_SUCCESS;
  OK(PCCreate(PETSC_COMM_WORLD, &pc));
  OK(PCSetType(pc, PCNONE));
  OK(PCSetOperators(pc, ksp->pc->mat, ksp->pc->pmat));
  OK(KSPSetPC(ksp, pc));
  return PCDestroy(&pc);
}

static void ReplaceBetweenSolves(KSP ksp, PETSC_UNUSED PC pc, PETSC_UNUSED Mat A)
{
  SolveOnce(ksp);
  OK(ReplacePreconditioner(ksp, 2, 0, NULL));
}

static void ReplaceInMonitor(KSP ksp, PETSC_UNUSED PC pc, PETSC_UNUSED Mat A)
{
  OK(KSPMonitorSet(ksp, ReplacePreconditioner, NULL, NULL));
  SolveOnce(ksp);
  OK(KSPMonitorCancel(ksp));
  SolveOnce(ksp);
}

TEST(a_solver_may_get_another_preconditioner_object)
{
  AssertStaysOnDevice("-ksp_type gmres -pc_type jacobi", ReplaceBetweenSolves, 0);
  AssertStaysOnDevice("-ksp_type fgmres -pc_type jacobi", ReplaceInMonitor, 0);
  AssertStaysOnDevice("-ksp_type gmres -pc_type kaczmarz", ReplaceInMonitor, 0);
}

static void ReadOptionsAgain(KSP ksp, PETSC_UNUSED PC pc, PETSC_UNUSED Mat A)
{
  SolveOnce(ksp);
  OK(KSPSetFromOptions(ksp));
}

TEST(options_that_choose_the_solve_may_be_read_again)
{
  AssertStaysOnDevice("-ksp_type cg -ksp_cg_single_reduction -pc_type none", ReadOptionsAgain, 0);
  AssertStaysOnDevice("-ksp_type minres -pc_type none", ReadOptionsAgain, 0);
}

static void SetUpEarly(PETSC_UNUSED KSP ksp, PC pc, PETSC_UNUSED Mat A)
{
  OK(PCSetUp(pc));
  OK(PCSetUpOnBlocks(pc));
}

TEST(a_preconditioner_may_be_set_up_before_its_solver)
{
  const char *const types[] = {"", "-pc_type bjacobi -sub_pc_type icc", "-pc_type pbjacobi"};

  FOR_EACH (options, types) AssertStaysOnDevice(*options, SetUpEarly, 0);
  AssertStaysOnDevice("-pc_type asm", SetUpEarly, 3); /* these make a few vectors on the host */
  AssertStaysOnDevice(SPLIT, SetUpEarly, 4);

  Mat A   = NewMat(MATAIJ, grid, 1);
  KSP ksp = NewSolver(A, "-ksp_type cg -pc_type gamg -mg_levels_pc_type jacobi");
  SetUpEarly(ksp, ksp->pc, A);
  AssertOnlyTheCoarsestLevelMoves(ksp, ROWS);
  DestroySolver(&ksp);
  OK(MatDestroy(&A));
}

static void Reset(KSP ksp, PETSC_UNUSED PC pc, Mat A)
{
  Mat smaller = NewMat(MATAIJ, (Shape){STENCIL, 400, 400, 20}, 1);

  OK(KSPSetOperators(ksp, smaller, smaller));
  SolveOnce(ksp);
  OK(KSPReset(ksp));
  OK(KSPSetOperators(ksp, A, A));
  OK(MatDestroy(&smaller));
}

TEST(incomplete_factors_stay_on_the_device_after_a_reset)
{
  AssertStaysOnDevice("", Reset, 0);
  AssertStaysOnDevice(Ranks() > 1 ? "-sub_pc_type icc" : "-pc_type icc", Reset, 0);
}

static PetscErrorCode CheckWhoIsAwake(KSP ksp, PETSC_UNUSED PetscInt iteration, PETSC_UNUSED PetscReal norm, void *other)
{
  assert_int_equal(SkuaVecGetMode(ksp->work[0]), SKUA_AWAKE);
  for (PetscInt k = 0; k < ((KSP)other)->nwork; k++) assert_int_equal(SkuaVecGetMode(((KSP)other)->work[k]), SKUA_ASLEEP);
  return PETSC_SUCCESS;
}

/* So its cost does not grow with their number. */
TEST(a_solve_wakes_no_other_solvers_vectors)
{
  Mat A = NewMat(MATAIJ, grid, 1);
  KSP ksp[2];

  if (HasDrivers()) skip(); /* whose callbacks always run on the host */
  Switch(SKUA);
  skua_settings.trust_state = PETSC_TRUE; /* or the monitor would find all asleep */
  for (int k = 0; k < 2; k++) ksp[k] = NewSolver(A, "-ksp_type cg -pc_type jacobi");
  SolveOnce(ksp[0]);
  OK(KSPMonitorSet(ksp[1], CheckWhoIsAwake, ksp[0], NULL));
  SolveOnce(ksp[1]);
  assert_int_equal(SkuaVecGetMode(ksp[1]->work[0]), SKUA_ASLEEP);
  for (int k = 1; k >= 0; k--) DestroySolver(&ksp[k]);
  OK(MatDestroy(&A));
}
