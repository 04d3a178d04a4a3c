/* Residuals under a TS: mass matrices, and Dirichlet values that move. */
#include "fad/residuals.h"
#include "support/matrices.h"

extern const SkuaKernel test_heat, test_decay;

enum { NODES = 9 };

typedef struct {
  SkuaResidual residual;
  Vec          u;
  TS           ts;
  PetscOptions options;
} Run;

/* Linear elements and every method reproduce u = t + x (x - 1) / 2 at the nodes. */
static Vec Parabola(VecType type, PetscReal time)
{
  PetscScalar values[NODES];

  for (int i = 0; i < NODES; i++) values[i] = time + 0.5 * i * (i - (NODES - 1)) / PetscSqr(NODES - 1);
  return VecOf(type, NODES, values);
}

static PetscErrorCode MoveEnds(SkuaResidual r, PetscReal time)
{
  return SkuaResidualSetDirichlet(r, Rank() ? 0 : 2, (PetscInt[]){0, NODES - 1}, (PetscScalar[]){time, time});
}

static PetscErrorCode BeforeStage(TS ts, PetscReal time)
{
  Run *run;

  OK(TSGetApplicationContext(ts, (void *)&run));
  return MoveEnds(run->residual, time);
}

static PetscErrorCode BeforeStep(TS ts)
{
  PetscReal time, step;

  OK(TSGetTime(ts, &time));
  OK(TSGetTimeStep(ts, &step));
  return BeforeStage(ts, time + step);
}

/* The elements are dealt to the ranks in turn, so that the fixed unknowns are ghosts too. */
static Run NewRod(void)
{
  PetscInt    ends[2 * NODES], count = 0;
  PetscScalar lengths[NODES];
  Run         run = {.u = Parabola(VECSKUA, 0)};

  for (int e = Ranks() - 1 - Rank(); e < NODES - 1; e += Ranks(), count++) {
    ends[2 * count]     = e;
    ends[2 * count + 1] = e + 1;
    lengths[count]      = 1.0 / (NODES - 1);
  }
  OK(SkuaResidualCreateElements(run.u, &test_heat, count, ends, 1, lengths, &run.residual));
  OK(SkuaResidualSetConstants(run.residual, &(Weights){1}, sizeof(Weights)));
  return run;
}

/* mass u_t + u = 0, from u = 1. */
static Run NewDecay(PetscScalar mass)
{
  Run run = {.u = VecOf(VECSKUA, 1, (PetscScalar[]){1})};

  OK(SkuaResidualCreateElements(run.u, &test_decay, Rank() ? 0 : 1, (PetscInt[]){0}, 0, NULL, &run.residual));
  OK(SkuaResidualSetConstants(run.residual, &(Weights){mass}, sizeof(Weights)));
  OK(SkuaResidualSetParameters(run.residual, 1, (PetscScalar[]){1}));
  return run;
}

static void AddStepper(Run *run, const char *method, const char *more)
{
  OK(PetscOptionsCreate(&run->options));
  OK(PetscOptionsInsertString(
      run->options,
      "-options_suppress_deprecated_warnings -ts_dt 0.015625 -ts_max_time 0.25 -ts_adapt_type none -ts_exact_final_time matchstep "
      "-ksp_type cg -pc_type jacobi -ksp_rtol 1e-13 -snes_atol 1e-13"));
  /* With debugging, PETSc refuses a mass matrix under the default scheme, whose first stage is explicit. */
  if (PetscDefined(USE_DEBUG)) OK(PetscOptionsInsertString(run->options, "-ts_arkimex_type l2"));
  OK(PetscOptionsInsertString(run->options, method));
  OK(PetscOptionsInsertString(run->options, more));
  OK(PetscOptionsPush(run->options));
  OK(TSCreate(PETSC_COMM_WORLD, &run->ts));
  OK(TSSetApplicationContext(run->ts, run));
  OK(SkuaTSSetResidual(run->ts, run->residual));
  OK(TSSetFromOptions(run->ts));
  OK(PetscOptionsPop());
}

static void DestroyRun(Run *run)
{
  OK(TSDestroy(&run->ts));
  OK(PetscOptionsDestroy(&run->options));
  OK(SkuaResidualDestroy(&run->residual));
  OK(VecDestroy(&run->u));
}

static void AssertFollowsTheEnds(Run *run)
{
  Vec expected = Parabola(VECSTANDARD, 0.25);

  OK(TSSolve(run->ts, run->u));
  ASSERT_SAME_VEC(run->u, expected, 1e-10);
  OK(VecDestroy(&expected));
  DestroyRun(run);
}

/* CG needs the Jacobian to be symmetric, and a single linear solve needs it to be exact. */
TEST(a_mass_matrix_feels_dirichlet_values_that_are_set_before_each_stage)
{
  const char *const methods[] = {"-ts_type beuler", "-ts_type theta", "-ts_type cn",      "-ts_type alpha",
                                 "-ts_type rosw",   "-ts_type bdf",   "-ts_type arkimex", "-ts_type arkimex -ts_arkimex_type l2"};
  const char *const solvers[] = {"-snes_type newtonls", "-snes_type ksponly"};

  FOR_EACH (method, methods)
    FOR_EACH (solver, solvers) {
      Run run = NewRod();

      AddStepper(&run, *method, *solver);
      OK(TSSetPreStage(run.ts, BeforeStage));
      AssertFollowsTheEnds(&run);
    }
}

/* Crank-Nicolson also evaluates F at the start of the step, where these values do not hold. */
TEST(dirichlet_values_may_be_set_for_the_end_of_each_step)
{
  const char *const methods[] = {"-ts_type beuler", "-ts_type cn"};

  FOR_EACH (method, methods) {
    Run run = NewRod();

    AddStepper(&run, *method, "");
    OK(TSSetPreStep(run.ts, BeforeStep));
    AssertFollowsTheEnds(&run);
  }
}

/* A program's own backward Euler step, from a state that does not have the new values yet. */
TEST(one_newton_step_with_the_shifted_jacobian_reaches_new_dirichlet_values)
{
  const PetscReal step     = 0.125;
  Run             run      = NewRod();
  Vec             expected = Parabola(VECSTANDARD, step), u_dot, f, correction;
  PetscBool       symmetric;
  Mat             J, transposed;
  KSP             ksp;

  Vec *const all[] = {&u_dot, &f, &correction};
  FOR_EACH (v, all) OK(VecDuplicate(run.u, *v));
  OK(VecSet(u_dot, 0));
  OK(MoveEnds(run.residual, step));
  OK(SkuaResidualSetTime(run.residual, step, u_dot, 1 / step));
  OK(SkuaResidualCreateJacobian(run.residual, &J));
  OK(SkuaResidualComputeJacobian(run.residual, run.u, J));
  OK(SkuaResidualComputeFunction(run.residual, run.u, f));
  OK(MatTranspose(J, MAT_INITIAL_MATRIX, &transposed));
  OK(MatMultEqual(J, transposed, 3, &symmetric));
  assert_true(symmetric);
  OK(KSPCreate(PETSC_COMM_WORLD, &ksp));
  OK(KSPSetOperators(ksp, J, J));
  OK(KSPSetTolerances(ksp, Tolerance(1e-13), PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
  OK(KSPSolve(ksp, f, correction));
  OK(VecAXPY(run.u, -1, correction));
  ASSERT_SAME_VEC(run.u, expected, 1e-10);
  OK(KSPDestroy(&ksp));
  OK(MatDestroy(&J));
  OK(MatDestroy(&transposed));
  OK(VecDestroy(&expected));
  FOR_EACH (v, all) OK(VecDestroy(*v));
  DestroyRun(&run);
}

static void AssertDecaysAtRate(Run *run, PetscReal rate)
{
  PetscScalar end;

  OK(TSSolve(run->ts, run->u));
  OK(VecSum(run->u, &end));
  ASSERT_CLOSE(end, exp(-0.25 * rate), 5e-4);
  DestroyRun(run);
}

TEST(a_mass_matrix_counts_under_every_kind_of_implicit_method)
{
  const char *const methods[] = {"-ts_type theta", "-ts_type arkimex", "-ts_type rosw", "-ts_type bdf"};

  FOR_EACH (method, methods) {
    Run run = NewDecay(4);

    AddStepper(&run, *method, "");
    AssertDecaysAtRate(&run, 0.25);
  }
}

static PetscErrorCode Loss(PETSC_UNUSED TS ts, PETSC_UNUSED PetscReal time, Vec u, Vec g, PETSC_UNUSED void *context)
{
  return VecAXPBY(g, -0.5, 0, u);
}

TEST(arkimex_keeps_a_right_hand_side)
{
  Run run = NewDecay(1);

  AddStepper(&run, "-ts_type arkimex", "");
  OK(TSSetRHSFunction(run.ts, NULL, Loss, NULL));
  AssertDecaysAtRate(&run, 1.5);

  run = NewDecay(4);
  AddStepper(&run, "-ts_type arkimex", "-ts_arkimex_fully_implicit");
  OK(TSSetRHSFunction(run.ts, NULL, Loss, NULL));
  AssertDecaysAtRate(&run, 1.5 / 4);
}

TEST(a_method_that_cannot_take_a_mass_matrix_refuses_only_that)
{
  const struct {
    const char *method, *remedy;
    bool        has_right_side;
  } cases[] = {{"-ts_type arkimex", "-ts_arkimex_fully_implicit", true},
               {"-ts_type arkimex -ts_arkimex_type ars122", "-ts_arkimex_type 2e", false},
               {"-ts_type irk", "-ts_type bdf", false}};
  Vec f = RandomVec(VECSKUA, 1, 1), u_dot = RandomVec(VECSKUA, 1, 2);

  FOR_EACH (c, cases) {
    Run            run = NewDecay(4);
    TSEquationType equation;

    AddStepper(&run, c->method, "");
    if (c->has_right_side) OK(TSSetRHSFunction(run.ts, NULL, Loss, NULL));
    FAILS_WITH(c->remedy, TSComputeIFunction(run.ts, 0, run.u, u_dot, f, PETSC_TRUE));
    OK(SkuaResidualSetConstants(run.residual, &(Weights){1}, sizeof(Weights)));
    OK(TSComputeIFunction(run.ts, 0, run.u, u_dot, f, PETSC_TRUE));
    OK(TSGetEquationType(run.ts, &equation));
    assert_true(equation < TS_EQ_IMPLICIT);
    DestroyRun(&run);
  }
  OK(VecDestroy(&f));
  OK(VecDestroy(&u_dot));
}
