/* -skua_substitute. A substitute must solve as -pc_type skuamg does, and a fallback as the program's own choice does without Skua. */
#include "support/solves.h"

#include "interop/runtime/runtime.h"
#include "switch/impl.h"

enum { WIDTH = 24, ROWS = WIDTH * WIDTH };

static const Shape grid = {STENCIL, ROWS, ROWS, WIDTH};

/* These leave skuamg too weak to converge in that many iterations, but not the others. */
#define WEAK " -ksp_max_it 14 -pc_skuamg_damping 0.1 -pc_skuamg_threshold 1 -pc_skuamg_interpolation_entries 1"

typedef struct {
  Vec                x;
  PetscInt           iterations;
  KSPConvergedReason reason;
  PetscInt64         multiplies; /* on the device */
} Outcome;

static void Substitute(int side)
{
  Switch(side);
  skua_settings.substitute = (PetscBool)(side == SKUA);
  skua_settings.view       = skua_settings.substitute;
}

static bool Exists(PCType type)
{
  SkuaSlot constructor;

  OK(PetscFunctionListFind(PCList, type, &constructor));
  return constructor != NULL;
}

/* The one of the program's choices that runs on the host, if this PETSc has it. */
static PCType HypreOrGAMG(void)
{
  return Exists(PCHYPRE) ? PCHYPRE : PCGAMG;
}

/* `format` has one place for the type. */
static KSP NewSolverWith(Mat A, const char *format, PCType type)
{
  char options[512];

  OK(PetscSNPrintf(options, sizeof(options), format, type));
  return NewSolver(A, options);
}

static SkuaChoice ChoiceOf(KSP ksp)
{
  SkuaChoice choice;

  OK(SkuaPCGetChoice(ksp->pc, &choice));
  return choice;
}

/* x starts as a seeded guess, for a solver that takes one. */
static Outcome Run(KSP ksp, bool transposed)
{
  const PetscInt64 before = skua_counters.device_multiplies;
  Outcome          outcome;
  Vec              b;

  OK(MatCreateVecs(ksp->pc->mat, &outcome.x, &b));
  Randomize(b, 5);
  Randomize(outcome.x, 6);
  OK(transposed ? KSPSolveTranspose(ksp, b, outcome.x) : KSPSolve(ksp, b, outcome.x));
  OK(KSPGetIterationNumber(ksp, &outcome.iterations));
  OK(KSPGetConvergedReason(ksp, &outcome.reason));
  outcome.multiplies = skua_counters.device_multiplies - before;
  if (HasDrivers()) OK(MPI_Bcast(&outcome.multiplies, 1, MPIU_INT64, 0, PETSC_COMM_WORLD));
  OK(VecDestroy(&b));
  return outcome;
}

static Outcome RunOnce(KSP ksp, bool transposed)
{
  const Outcome outcome = Run(ksp, transposed);

  DestroySolver(&ksp);
  return outcome;
}

/* Closer than the solves' tolerance, so that another preconditioner or another guess would show. Destroys `actual`. */
static void AssertSame(Outcome actual, Outcome expected)
{
  assert_int_equal(actual.reason, expected.reason);
  assert_int_equal(actual.iterations, expected.iterations);
  ASSERT_SAME_VEC(actual.x, expected.x, BY_PRECISION(1e-9, 1e-8));
  OK(VecDestroy(&actual.x));
}

static void AssertSolvesAsSkuamg(KSP ksp, bool transposed, Outcome expected)
{
  const Outcome outcome = Run(ksp, transposed);

  assert_true(outcome.reason > 0);
  assert_true(outcome.multiplies > 3 * (PetscInt64)outcome.iterations); /* a cycle's, beside the method's own */
  AssertSame(outcome, expected);
}

static Mat NewUnsymmetric(void)
{
  Mat A = NewMat(MATAIJ, grid, 1);
  Vec scale;

  OK(MatCreateVecs(A, NULL, &scale));
  Randomize(scale, 2);
  OK(VecScale(scale, 0.1));
  OK(VecShift(scale, 1));
  OK(MatDiagonalScale(A, scale, NULL));
  OK(VecDestroy(&scale));
  return A;
}

TEST(substitution_puts_skuamg_with_its_options_in_the_place_of_each_multigrid)
{
  const PCType      types[] = {PCGAMG, PCHYPRE, PCML};
  const char *const format  = "-ksp_type richardson -ksp_rtol 1e-3 -pc_skuamg_sweeps 2 -pc_type %s";
  Mat               A       = NewUnsymmetric();

  Substitute(SKUA);
  Outcome expected = RunOnce(NewSolverWith(A, format, PCSKUAMG), false);
  FOR_EACH (type, types) {
    if (!Exists(*type)) continue;
    KSP ksp = NewSolverWith(A, format, *type);

    AssertSolvesAsSkuamg(ksp, false, expected);
    assert_string_equal(ksp->pc->hdr.type_name, *type);
    assert_int_equal(ChoiceOf(ksp), SKUA_SUBSTITUTED);
    DestroySolver(&ksp);
  }
  OK(VecDestroy(&expected.x));
  OK(MatDestroy(&A));
}

TEST(substitution_follows_new_values_and_a_reset_in_transposed_solves)
{
  Outcome expected[3];

  Substitute(SKUA);
  ON_BOTH (s) {
    Mat A   = NewUnsymmetric();
    KSP ksp = NewSolver(A, "-ksp_rtol 1e-4 -pc_skuamg_damping 1.2");

    /* After KSPSetFromOptions(), as a program that hard-codes its type may. */
    OK(PCSetType(ksp->pc, s == SKUA ? HypreOrGAMG() : PCSKUAMG));
    if (s == PLAIN) OK(PCSetFromOptions(ksp->pc));
    for (int round = 0; round < 3; round++) {
      OK(MatShift(A, 0.05));
      if (round == 2) OK(KSPReset(ksp));
      if (round == 2) OK(KSPSetOperators(ksp, A, A));
      if (s == PLAIN) expected[round] = Run(ksp, true);
      else AssertSolvesAsSkuamg(ksp, true, expected[round]);
    }
    DestroySolver(&ksp);
    OK(MatDestroy(&A));
  }
  for (int round = 0; round < 3; round++) OK(VecDestroy(&expected[round].x));
}

TEST(substitution_reaches_inner_solvers_whose_iterations_then_stay_on_the_device)
{
  const char *const formats[] = {
      "-ksp_rtol 1e-3 -pc_type fieldsplit -pc_fieldsplit_block_size 2 -fieldsplit_0_pc_type jacobi -fieldsplit_1_pc_type %s",
      "-ksp_rtol 1e-3 -pc_type bjacobi -sub_pc_type %s", "-ksp_rtol 1e-3 -pc_type asm -sub_pc_type %s",
      "-ksp_rtol 1e-3 -ksp_type fgmres -pc_type ksp -ksp_ksp_max_it 2 -ksp_pc_type %s",
      "-ksp_rtol 1e-3 -pc_type mg -pc_mg_levels 1 -mg_levels_ksp_type richardson -mg_levels_pc_type %s"};
  Mat A = NewMat(MATAIJ, grid, 1);

  Substitute(SKUA);
  FOR_EACH (format, formats) {
    Outcome expected = RunOnce(NewSolverWith(A, *format, PCSKUAMG), false);
    KSP     ksp      = NewSolverWith(A, *format, HypreOrGAMG());

    AssertSolvesAsSkuamg(ksp, false, expected);
    const PetscInt64 moved = skua_counters.vector_entries, on_device = SkuaJournalSolves(PETSC_TRUE);
    AssertSolvesAsSkuamg(ksp, false, expected);
    assert_int_equal(SkuaJournalSolves(PETSC_TRUE), on_device + 1);
    assert_in_range(skua_counters.vector_entries - moved, 0, 3 * A->rmap->n);
    DestroySolver(&ksp);
    OK(VecDestroy(&expected.x));
  }
  OK(MatDestroy(&A));
}

/* Two coupled fields, with their nodes' coordinates. */
TEST(substitution_keeps_the_programs_calls_working)
{
  const Shape nodes  = {STENCIL, ROWS / 2, ROWS / 2, WIDTH / 2};
  Mat         scalar = NewMat(MATAIJ, nodes, 1), A, *interpolations;
  Outcome     expected;
  PetscReal  *coordinates;
  PetscInt    levels;
  KSP         coarse;

  Substitute(SKUA);
  OK(SkuaMatCreateRepeated(scalar, 2, &A));
  OK(MatSetBlockSize(A, 2));
  OK(PetscMalloc1(A->rmap->n, &coordinates));
  for (PetscInt i = 0; i < A->rmap->n; i++) {
    const PetscInt node = (A->rmap->rstart + i) / 2, place = i % 2 ? node / nodes.per_row : node % nodes.per_row;

    coordinates[i] = (PetscReal)place;
  }
  KSP ksp = NewSolver(A, "-ksp_type cg -ksp_rtol 1e-3 -pc_type skuamg");
  OK(PCSetCoordinates(ksp->pc, 2, A->rmap->n / 2, coordinates));
  expected = RunOnce(ksp, false);

  ksp = NewSolver(A, "-ksp_type cg -ksp_rtol 1e-3 -pc_type gamg -mg_levels_pc_type jacobi");
  OK(PCGAMGSetType(ksp->pc, PCGAMGAGG));
  OK(PCGAMGSetNlevels(ksp->pc, 2));
  OK(PCSetCoordinates(ksp->pc, 2, A->rmap->n / 2, coordinates));
  OK(KSPSetUp(ksp));
  OK(PCMGGetLevels(ksp->pc, &levels));
  assert_int_equal(levels, 1);
  OK(PCMGGetCoarseSolve(ksp->pc, &coarse));
  OK(KSPSetType(coarse, KSPPREONLY));
  OK(PCMGSetType(ksp->pc, PC_MG_MULTIPLICATIVE));
  OK(PCGAMGSetReuseInterpolation(ksp->pc, PETSC_TRUE));
  AssertSolvesAsSkuamg(ksp, false, expected);

  /* Only gamg itself has these. It has kept the coordinates, which give it three modes, and the number of levels. */
  OK(PCGetInterpolations(ksp->pc, &levels, &interpolations));
  assert_int_equal(levels, 2);
  assert_int_equal(interpolations[0]->cmap->bs, 3);
  assert_int_equal(ChoiceOf(ksp), SKUA_OWN_CHOICE);
  OK(MatDestroy(&interpolations[0]));
  OK(PetscFree(interpolations));
  DestroySolver(&ksp);
  OK(PetscFree(coordinates));
  OK(VecDestroy(&expected.x));
  OK(MatDestroy(&scalar));
  OK(MatDestroy(&A));
}

/* Solves without Skua and with substitution, which must end with the program's own choice, and keep that. Gives the multiplies on the
   device of the first solve that had substitution. */
static PetscInt64 AssertEndsWithOwn(Mat A, const char *format, PCType type, bool transposed, void (*prepare)(KSP))
{
  Outcome    expected   = {.x = NULL};
  PetscInt64 multiplies = 0;

  ON_BOTH (s) {
    Substitute(s);
    KSP ksp = NewSolverWith(A, format, type);

    if (prepare) prepare(ksp);
    if (s == PLAIN) expected = Run(ksp, transposed);
    for (int round = 0; round < 2 && s == SKUA; round++) {
      const PetscInt64 on_host = SkuaJournalSolves(PETSC_FALSE), solves = SkuaJournalSolves(PETSC_TRUE) + on_host;
      const Outcome    outcome = Run(ksp, transposed);

      if (!round) multiplies = outcome.multiplies;
      else assert_int_equal(SkuaJournalSolves(PETSC_TRUE) + SkuaJournalSolves(PETSC_FALSE), solves + 1);
      if (strcmp(type, PCGAMG) != 0) assert_int_equal(SkuaJournalSolves(PETSC_FALSE), on_host + 1);
      if (round && strcmp(type, PCGAMG) != 0) assert_int_equal(outcome.multiplies, 0);
      AssertSame(outcome, expected);
    }
    assert_int_not_equal(ChoiceOf(ksp), SKUA_SUBSTITUTED);
    DestroySolver(&ksp);
  }
  assert_true(expected.reason > 0);
  OK(VecDestroy(&expected.x));
  return multiplies;
}

/* ml would otherwise estimate an eigenvalue from a vector that differs each time. */
TEST(substitution_that_does_not_converge_is_done_again_from_the_guess)
{
  const char *const format  = "-pc_type %s -ksp_rtol 1e-6 -ksp_error_if_not_converged -ksp_initial_guess_nonzero "
                              "-mg_levels_pc_type jacobi -pc_ml_SpectralNormScheme_Anorm" WEAK;
  const PCType      types[] = {PCGAMG, PCHYPRE, PCML};

  NEED_DOUBLES(); /* even a weak substitute reaches what singles can */
  Mat A = NewUnsymmetric();
  FOR_EACH (type, types)
    if (Exists(*type)) assert_true(AssertEndsWithOwn(A, format, *type, !strcmp(*type, PCGAMG), NULL) > 42);
  OK(MatDestroy(&A));
}

/* Breaks down with a substitute, on the last rank alone. */
static PetscErrorCode BreakDown(KSP ksp, PetscInt iteration, PETSC_UNUSED PetscReal norm, KSPConvergedReason *reason,
                                PETSC_UNUSED void *context)
{
  *reason = iteration < 2 ? KSP_CONVERGED_ITERATING : KSP_CONVERGED_ITS;
  if (iteration && ChoiceOf(ksp) == SKUA_SUBSTITUTED && Rank() == Ranks() - 1) *reason = KSP_DIVERGED_BREAKDOWN;
  return PETSC_SUCCESS;
}

static void MakeBlockBreakDown(KSP ksp)
{
  KSP *blocks;

  OK(KSPSetUp(ksp));
  OK(PCBJacobiGetSubKSP(ksp->pc, NULL, NULL, &blocks));
  OK(KSPSetConvergenceTest(blocks[0], BreakDown, NULL, NULL));
}

TEST(substitution_that_fails_in_an_inner_solver_raises_no_error)
{
  const char *const format = "-ksp_type fgmres -ksp_rtol 1e-4 -ksp_error_if_not_converged -pc_type bjacobi -sub_ksp_type gmres "
                             "-sub_pc_type %s -sub_mg_levels_pc_type jacobi";
  Mat               A      = NewMat(MATAIJ, grid, 1);

  assert_true(AssertEndsWithOwn(A, format, HypreOrGAMG(), false, MakeBlockBreakDown) > 0);
  OK(MatDestroy(&A));
}

TEST(substitution_still_raises_the_error_of_a_solve_that_nothing_helps)
{
  Mat A = NewMat(MATAIJ, grid, 1);
  Vec x, b;

  Substitute(SKUA);
  KSP ksp = NewSolver(A, "-ksp_type richardson -ksp_richardson_scale 1000 -pc_type gamg -ksp_error_if_not_converged");
  OK(MatCreateVecs(A, &x, &b));
  Randomize(b, 1);
  OK(KSPSetUp(ksp));
  assert_int_equal(ChoiceOf(ksp), SKUA_SUBSTITUTED);
  FAILS_WITH("DIVERGED_DTOL", KSPSolve(ksp, b, x));
  OK(KSPReset(ksp));
  assert_int_equal(ChoiceOf(ksp), SKUA_OWN_CHOICE);
  DestroySolver(&ksp);
  OK(VecDestroy(&x));
  OK(VecDestroy(&b));
  OK(MatDestroy(&A));
}

TEST(substitution_falls_back_when_its_set_up_fails)
{
  Mat A = NewMat(MATAIJ, grid, 1);

  OK(MatShift(A, 1));
  OK(MatSetValue(A, ROWS - 1, ROWS - 1, 0, INSERT_VALUES));
  Assemble(A);
  AssertEndsWithOwn(A, "-pc_type %s -ksp_rtol 1e-4 -ksp_error_if_not_converged -mg_levels_pc_type jacobi -pc_gamg_agg_nsmooths 0", PCGAMG,
                    false, NULL);
  OK(MatDestroy(&A));
}

/* On the last rank alone. */
TEST(substitution_falls_back_to_the_host_when_the_device_is_full)
{
  const char *const options  = "-ksp_type cg -ksp_rtol 1e-4 -pc_type gamg";
  Mat               A        = NewMat(MATAIJ, grid, 1);
  Outcome           expected = RunOnce(NewSolver(A, options), false);

  Substitute(SKUA);
  for (int strict = 0; strict < 2; strict++) { /* only then is the set-up tried at all */
    skua_settings.strict = (PetscBool)strict;
    KSP ksp              = NewSolver(A, options);
    if (Rank() == (HasDrivers() ? 0 : Ranks() - 1)) skua_limit_memory(skua_memory_used().now + 2500 * sizeof(PetscScalar));
    const Outcome outcome = Run(ksp, false);
    skua_limit_memory(SIZE_MAX);
    assert_int_equal(ChoiceOf(ksp), strict ? SKUA_OWN_FOR_ROOM : SKUA_OWN_CHOICE);
    assert_int_equal(outcome.multiplies, 0);
    AssertSame(outcome, expected);
    DestroySolver(&ksp);
  }

  KSP ksp = NewSolver(A, options);
  OK(KSPSetUp(ksp));
  assert_int_equal(ChoiceOf(ksp), SKUA_SUBSTITUTED);
  DestroySolver(&ksp);
  OK(VecDestroy(&expected.x));
  OK(MatDestroy(&A));
}

static void RequireMoreRows(PETSC_UNUSED KSP ksp)
{
  skua_settings.min_rows = ROWS + 1;
}

static void SetUpFirst(KSP ksp)
{
  OK(PCSetUp(ksp->pc));
  assert_int_equal(ChoiceOf(ksp), skua_settings.substitute ? SKUA_SUBSTITUTED : SKUA_OWN_CHOICE);
}

TEST(substitution_leaves_a_solve_that_is_on_the_host_or_that_nothing_tests)
{
  Mat A = NewMat(MATAIJ, grid, 1);

  assert_int_equal(AssertEndsWithOwn(A, "-ksp_rtol 1e-4 -pc_type %s", HypreOrGAMG(), false, RequireMoreRows), 0);
  AssertEndsWithOwn(A, "-ksp_rtol 1e-4 -ksp_type fbcgsr -pc_type %s", HypreOrGAMG(), false, SetUpFirst);
  if (!PetscDefined(USE_REAL_SINGLE)) /* where one cycle of GAMG hangs on the rounding of its estimates */
    AssertEndsWithOwn(A, "-ksp_type preonly -pc_type %s -pc_hypre_boomeramg_max_iter 5", HypreOrGAMG(), false, SetUpFirst);
  if (Exists(PCHYPRE) && sizeof(PetscInt) == 4) /* ParaSails has no 64-bit indices */
    assert_int_equal(AssertEndsWithOwn(A, "-ksp_rtol 1e-4 -pc_type %s -pc_hypre_type parasails", PCHYPRE, false, NULL), 0);
  OK(MatDestroy(&A));
}

TEST(the_programs_own_skuamg_takes_a_small_solve_to_the_device)
{
  const char *const variants[] = {
      "-pc_type skuamg", "-pc_type bjacobi -sub_pc_type skuamg",
      "-pc_type fieldsplit -pc_fieldsplit_block_size 2 -fieldsplit_0_pc_type jacobi -fieldsplit_1_pc_type skuamg"};
  Mat A = NewMat(MATAIJ, grid, 1);

  Switch(SKUA);
  skua_settings.min_rows = ROWS + 1;
  skua_settings.view     = PETSC_TRUE;
  FOR_EACH (options, variants) {
    const PetscInt64 on_host = SkuaJournalSolves(PETSC_FALSE);
    KSP              ksp     = NewSolver(A, *options);

    assert_int_equal(CostOfAnIteration(ksp).vector_entries, 0);
    assert_int_equal(SkuaJournalSolves(PETSC_FALSE), on_host);
    DestroySolver(&ksp);
  }
  OK(MatDestroy(&A));
}
