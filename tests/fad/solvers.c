#include "fad/problems.h"
#include "fad/residuals.h"
#include "fad/solvers/solvers.h"

#include <petscdm.h>

/* The options hold until DestroyNewton(). */
static SNES NewNewton(const Problem *problem, const char *options, PetscOptions *own)
{
  SNES snes;

  OK(PetscOptionsCreate(own));
  OK(PetscOptionsInsertString(*own, options));
  OK(PetscOptionsPush(*own));
  OK(SNESCreate(PETSC_COMM_WORLD, &snes));
  if (problem->dm) OK(SNESSetDM(snes, problem->dm));
  OK(SkuaSNESSetResidual(snes, problem->residual));
  OK(SNESSetFromOptions(snes));
  return snes;
}

static void DestroyNewton(SNES *snes, PetscOptions *own)
{
  OK(SNESDestroy(snes));
  OK(PetscOptionsPop());
  OK(PetscOptionsDestroy(own));
}

static SNESConvergedReason Newton(SNES snes, Vec u)
{
  SNESConvergedReason reason;

  OK(VecSet(u, 0));
  OK(SNESSolve(snes, NULL, u));
  OK(SNESGetConvergedReason(snes, &reason));
  return reason;
}

/* Without the auxiliary field, a derived grid's residual would be NaN. */
TEST(the_residual_and_its_auxiliary_field_follow_coarsening_and_refinement)
{
  const char *const variants[] = {"-pc_type mg -pc_mg_levels 3 -mg_levels_pc_type jacobi", "-snes_mf_operator",
                                  "-snes_type fas -snes_fas_levels 2 -fas_levels_snes_type newtonls",
                                  "-snes_grid_sequence 1 -pc_type mg -pc_mg_levels 2"};

  ON_BOTH (s)
    FOR_EACH (options, variants) {
      Problem      problem = NewProblem(BRATU, s);
      PetscOptions own;
      PetscInt     steps, linear, size;
      SNES         snes = NewNewton(&problem, *options, &own);
      Vec          solution;

      const SkuaCounters before = skua_counters;
      assert_true(Newton(snes, problem.u) > 0);
      if (s == SKUA && strstr(*options, "mg")) assert_true(skua_counters.device_multiplies > before.device_multiplies);
      assert_int_equal(skua_counters.host_multiplies, before.host_multiplies);
      OK(SNESGetIterationNumber(snes, &steps));
      OK(SNESGetLinearSolveIterations(snes, &linear));
      OK(SNESGetSolution(snes, &solution));
      OK(VecGetSize(solution, &size));
      assert_in_range(steps, 1, 4);
      if (strstr(*options, "mg")) assert_in_range(linear, steps, 10 * steps);
      assert_int_equal(size, strstr(*options, "sequence") ? 33 * 33 : 17 * 17);
      DestroyNewton(&snes, &own);
      DestroyProblem(&problem);
    }
}

static char printed[1024];

static PetscErrorCode Overhear(const char format[], ...)
{
  va_list arguments;

  va_start(arguments, format);
  (void)vsnprintf(printed, sizeof(printed), format, arguments);
  va_end(arguments);
  return PETSC_SUCCESS;
}

TEST(a_nan_is_a_domain_error_and_a_step_outside_the_stencil_is_named)
{
  PetscErrorCode (*const print)(const char[], ...) = PetscErrorPrintf;
  Problem      problem                             = NewProblem(BRATU, SKUA);
  PetscOptions own;
  SNES         snes = NewNewton(&problem, "", &own);

  OK(SkuaResidualSetConstants(problem.residual, &(Weights){-1}, sizeof(Weights)));
  PetscErrorPrintf                 = Overhear;
  const SNESConvergedReason reason = Newton(snes, problem.u);
  PetscErrorPrintf                 = print;
  assert_int_equal(reason, SNES_DIVERGED_FUNCTION_DOMAIN);
  assert_non_null(strstr(printed, "offset (1, 1, 0)"));
  if (Rank() == 0) assert_non_null(strstr(printed, "point (0, 0, 0)"));
  DestroyNewton(&snes, &own);
  DestroyProblem(&problem);
}

/* It makes the calls that those solvers make. An error inside SNESSolve() would leave vectors locked. */
TEST(a_solver_that_needs_a_residual_which_cannot_be_made_says_what_to_do)
{
  const struct {
    ProblemName name;
    const char *options, *advice;
  } cases[] = {{BRATU, "-snes_type nasm", "-pc_type asm"},
               {ELASTICITY, "-snes_grid_sequence 1 -snes_max_it 0", "a residual for each mesh"}};

  FOR_EACH (c, cases) {
    Problem      problem = NewProblem(c->name, PLAIN);
    PetscOptions own;
    SNES         snes = NewNewton(&problem, c->options, &own);
    DM           dm, *parts = NULL, finer;
    PetscInt     count;

    OK(SNESGetDM(snes, &dm));
    if (c->name == ELASTICITY) FAILS_WITH(c->advice, DMRefine(dm, PETSC_COMM_WORLD, &finer));
    else {
      SkuaResidual r;

      OK(DMCreateDomainDecomposition(dm, &count, NULL, NULL, NULL, &parts));
      FAILS_WITH(c->advice, SkuaDMGetResidual(parts[0], SKUA_LEFT_SIDE, &r));
      for (PetscInt k = 0; k < count; k++) OK(DMDestroy(&parts[k]));
      OK(PetscFree(parts));
    }
    DestroyNewton(&snes, &own);
    DestroyProblem(&problem);
  }
}

TEST(ten_newton_steps_copy_no_more_for_more_iterations_and_leak_no_memory)
{
  const size_t      at_start  = skua_memory_used().now;
  const char *const options[] = {"-ksp_max_it 2", "-ksp_max_it 2", "-ksp_max_it 6"};
  Problem           problem   = NewProblem(BRATU, SKUA);
  PetscInt64        copies[3];
  size_t            memory[3];
  PetscOptions      own;
  PetscInt          steps;
  KSP               ksp;
  SNES              snes = NewNewton(
                   &problem,
                   "-pc_type jacobi -ksp_type cg -ksp_convergence_test skip -snes_max_it 10 -snes_convergence_test skip -snes_linesearch_type basic",
                   &own);

  const PetscInt64 multiplies = skua_counters.device_multiplies;
  OK(SNESGetKSP(snes, &ksp));
  for (int k = 0; k < 3; k++) {
    OK(PetscOptionsInsertString(own, options[k]));
    OK(KSPSetFromOptions(ksp));
    copies[k] = -Copies();
    Newton(snes, problem.u);
    copies[k] += Copies();
    memory[k] = skua_memory_used().now;
    OK(SNESGetIterationNumber(snes, &steps));
    assert_int_equal(steps, 10);
  }
  assert_true(skua_counters.device_multiplies - multiplies >= 100);
  if (Ranks() == 1) assert_int_equal(copies[2], copies[1]);
  assert_int_equal(memory[2], memory[0]);
  DestroyNewton(&snes, &own);
  DestroyProblem(&problem);
  assert_int_equal(skua_memory_used().now, at_start);
}
