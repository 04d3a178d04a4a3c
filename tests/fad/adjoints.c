#include "fad/problems.h"
#include "fad/residuals.h"

#include <petscdm.h>

extern const SkuaKernel test_decay, test_diffusion;

static const double step = BY_PRECISION(1e-5, 1e-2);

static Vec RandomLike(Vec v, int seed)
{
  Vec w;

  OK(VecDuplicate(v, &w));
  Randomize(w, seed);
  return w;
}

/* The present values of a variable, in a vector of its own. */
static Vec ValuesOf(const Problem *problem, SkuaVariable variable)
{
  Vec from = variable == SKUA_UNKNOWNS ? problem->u : problem->fields, x;

  if (variable == SKUA_PARAMETERS) return VecOf(VECSTANDARD, problem->parameters, problem->p);
  OK(VecDuplicate(from, &x));
  OK(VecCopy(from, x));
  return x;
}

static void Set(const Problem *problem, SkuaVariable variable, Vec x)
{
  const PetscScalar *values;
  VecScatter         scatter;
  Vec                all;

  if (variable == SKUA_UNKNOWNS) OK(VecCopy(x, problem->u));
  if (variable == SKUA_AUXILIARY) OK(SkuaResidualSetAuxiliary(problem->residual, x));
  if (variable != SKUA_PARAMETERS) return;
  OK(VecScatterCreateToAll(x, &scatter, &all));
  OK(VecScatterBegin(scatter, x, all, INSERT_VALUES, SCATTER_FORWARD));
  OK(VecScatterEnd(scatter, x, all, INSERT_VALUES, SCATTER_FORWARD));
  OK(VecGetArrayRead(all, &values));
  OK(SkuaResidualSetParameters(problem->residual, problem->parameters, values));
  OK(VecRestoreArrayRead(all, &values));
  OK(VecScatterDestroy(&scatter));
  OK(VecDestroy(&all));
}

/* A function of x, which also gives its gradient unless that is NULL. */
typedef double Functional(void *context, Vec x, Vec gradient);

/* Compares the gradient with a central difference along a random direction. Destroys x. */
static void AssertGradient(Functional *functional, void *context, Vec x)
{
  Vec         gradient = RandomLike(x, 1), direction = RandomLike(x, 2);
  PetscScalar slope;

  OK(VecAXPY(x, step, direction));
  const double above = functional(context, x, NULL);
  OK(VecAXPY(x, -2 * step, direction));
  const double below = functional(context, x, NULL);
  OK(VecAXPY(x, step, direction));
  functional(context, x, gradient);
  OK(VecDot(gradient, direction, &slope));
  assert_true(fabs(slope) > 1e-5);
  ASSERT_CLOSE(slope, (above - below) / (2 * step), 1e-5);
  Vec *const all[] = {&gradient, &direction, &x};
  FOR_EACH (v, all) OK(VecDestroy(*v));
}

typedef struct {
  Problem      problem;
  SkuaVariable variable;
  Vec          lambda;
  const char  *options;
  bool         has_residual;
  SkuaResidual right_side;
} Setting;

static double Weighted(void *context, Vec x, Vec gradient)
{
  const Setting *s = context;
  Vec            f = RandomLike(s->problem.u, 1);
  PetscScalar    value;

  Set(&s->problem, s->variable, x);
  if (s->lambda) {
    OK(SkuaResidualComputeFunction(s->problem.residual, s->problem.u, f));
    OK(VecDot(f, s->lambda, &value));
  } else OK(SkuaResidualComputeObjective(s->problem.residual, s->problem.u, &value));
  if (gradient) OK(SkuaResidualComputeGradient(s->problem.residual, s->problem.u, s->lambda, s->variable, gradient));
  OK(VecDestroy(&f));
  return value;
}

TEST(adjoint_gradients_of_weighted_residuals_and_of_objectives_equal_finite_differences)
{
  const ProblemName names[] = {CAVITY, PERIODIC_LINE, BOX, MIRRORED_LINE, LOADED_LINE, PLEX, ELASTICITY};

  FOR_EACH (name, names)
    for (int k = 0; k < 6; k++) {
      Setting s     = {.problem = NewProblem(*name, k % 2), .variable = (SkuaVariable)(k / 2)};
      Vec     u_dot = RandomLike(s.problem.u, 4);

      s.lambda = k % 2 || *name == ELASTICITY ? RandomLike(s.problem.u, 3) : NULL; /* an element's forces add up to a constant */
      OK(SkuaResidualSetTime(s.problem.residual, 0.3, u_dot, 0));
      if (s.variable != SKUA_AUXILIARY || s.problem.fields) AssertGradient(Weighted, &s, ValuesOf(&s.problem, s.variable));
      else FAILS_WITH("has no auxiliary fields", SkuaResidualComputeGradient(s.problem.residual, s.problem.u, NULL, s.variable, u_dot));
      OK(VecDestroy(&s.lambda));
      OK(VecDestroy(&u_dot));
      DestroyProblem(&s.problem);
    }
}

TEST(adjoint_by_a_field_that_is_read_without_its_derivative_is_refused)
{
  Problem problem  = NewProblem(BRATU, SKUA);
  Vec     gradient = RandomLike(problem.fields, 1);

  FAILS_WITH("Read it with SkuaCoefficient()", SkuaResidualComputeGradient(problem.residual, problem.u, NULL, SKUA_AUXILIARY, gradient));
  OK(VecDestroy(&gradient));
  DestroyProblem(&problem);
}

TEST(adjoint_of_the_matrix_free_jacobian_equals_the_transposed_matrix)
{
  for (ProblemName name = 0; name < PROBLEMS; name++) {
    Problem problem = NewProblem(name, SKUA);
    Vec     v = RandomLike(problem.u, 1), y[2] = {RandomLike(v, 2), RandomLike(v, 3)};
    Mat     J[2];

    OK(SkuaResidualSetTime(problem.residual, 0.3, v, 2.5));
    OK(SkuaResidualCreateJacobian(problem.residual, &J[0]));
    OK(SkuaResidualCreateMatrixFree(problem.residual, &J[1]));
    for (int k = 0; k < 2; k++) {
      OK(SkuaResidualComputeJacobian(problem.residual, problem.u, J[k]));
      OK(MatMultTranspose(J[k], v, y[k]));
    }
    ASSERT_TWINS(y);
    DestroyMatTwins(J);
    DestroyTwins(y);
    OK(VecDestroy(&v));
    DestroyProblem(&problem);
  }
}

/* lambda . u after three steps. */
static double Final(void *context, Vec x, Vec gradient)
{
  const Setting *s = context;
  Vec            u = ValuesOf(&s->problem, SKUA_UNKNOWNS), lambda = RandomLike(u, 5);
  PetscScalar    value;
  TS             ts;

  Set(&s->problem, s->variable, x);
  if (s->right_side) Set(&(Problem){.residual = s->right_side, .parameters = 1}, s->variable, x);
  PushOptions(s->options);
  OK(TSCreate(PETSC_COMM_WORLD, &ts));
  if (s->problem.dm) OK(TSSetDM(ts, s->problem.dm));
  if (s->has_residual) OK(SkuaTSSetResidual(ts, s->problem.residual));
  if (s->right_side) OK(SkuaTSSetRightSide(ts, s->right_side));
  OK(SkuaTSSetAdjointVariable(ts, s->variable));
  OK(TSSetTimeStep(ts, 0.05));
  OK(TSSetMaxSteps(ts, 3));
  OK(TSSetExactFinalTime(ts, TS_EXACTFINALTIME_STEPOVER));
  if (gradient) OK(TSSetSaveTrajectory(ts));
  OK(TSSetFromOptions(ts));
  OK(TSSolve(ts, u));
  OK(VecDot(lambda, u, &value));
  if (gradient) {
    OK(VecSet(gradient, 0));
    OK(TSSetCostGradients(ts, 1, &lambda, &gradient));
    OK(TSAdjointSolve(ts));
  }
  OK(TSDestroy(&ts));
  PopOptions();
  OK(VecDestroy(&u));
  OK(VecDestroy(&lambda));
  return value;
}

#define EXACT "-snes_rtol 1e-13 -snes_stol 0 -snes_atol 1e-13 -ksp_rtol 1e-12 -pc_type jacobi -ksp_gmres_restart 100 "
#define STEPS EXACT "-ts_adapt_type none -ts_trajectory_type memory -ts_trajectory_solution_only 0 "

TEST(adjoint_in_time_equals_finite_differences)
{
  for (SkuaVariable variable = SKUA_PARAMETERS; variable <= SKUA_AUXILIARY; variable++) {
    Setting s = {.problem = NewProblem(PLEX, SKUA), .variable = variable, .options = STEPS "-ts_type beuler", .has_residual = true};

    OK(VecAbs(s.problem.u));
    AssertGradient(Final, &s, ValuesOf(&s.problem, variable));
    DestroyProblem(&s.problem);
  }
  /* u_t = p u, and then u_t + p u = p u at two of the three unknowns. */
  for (int has_residual = 0; has_residual < 2; has_residual++) {
    Setting s = {.problem      = {.u = RandomVec(VECSKUA, 3, 1), .parameters = 1, .p = {0.8}},
                 .variable     = SKUA_PARAMETERS,
                 .has_residual = has_residual,
                 .options      = has_residual ? STEPS "-ts_type cn" : STEPS "-ts_type rk"};

    OK(SkuaResidualCreateElements(s.problem.u, &test_decay, Rank() ? 0 : 3, (PetscInt[]){0, 1, 2}, 0, NULL, &s.problem.residual));
    OK(SkuaResidualCreateElements(s.problem.u, &test_decay, Rank() ? 0 : 3, (PetscInt[]){0, 1, 1}, 0, NULL, &s.right_side));
    OK(SkuaResidualSetConstants(s.problem.residual, &(Weights){1}, sizeof(Weights)));
    AssertGradient(Final, &s, ValuesOf(&s.problem, s.variable));
    OK(SkuaResidualDestroy(&s.right_side));
    DestroyProblem(&s.problem);
  }
}

static double Reduced(void *tao, Vec x, Vec gradient)
{
  Vec       scratch = RandomLike(x, 1);
  PetscReal value;

  OK(TaoSetSolution(tao, x));
  OK(TaoComputeObjectiveAndGradient(tao, x, &value, gradient ? gradient : scratch));
  OK(VecDestroy(&scratch));
  return value;
}

/* By the parameters, by all auxiliary values, and by every other one. The objective depends on them itself. */
TEST(adjoint_gradient_for_tao_equals_finite_differences)
{
  PushOptions(EXACT);
  for (int k = 0; k < 3; k++) {
    const SkuaVariable variable = k ? SKUA_AUXILIARY : SKUA_PARAMETERS;
    Problem            problem  = NewProblem(PLEX, SKUA);
    SkuaResidual       objective;
    PetscInt           first, end;
    IS                 varied = NULL;
    SNES               snes;
    Tao                tao;
    Vec                x;

    OK(VecSet(problem.u, 1));
    OK(SkuaResidualCreatePlex(problem.dm, &test_diffusion, "halves", 1, &objective));
    OK(SkuaResidualSetAuxiliary(objective, problem.fields));
    OK(SkuaResidualSetParameters(objective, 2, problem.p));
    OK(VecGetOwnershipRange(problem.fields, &first, &end));
    if (k == 2) {
      OK(ISCreateStride(PETSC_COMM_WORLD, (end - first) / 2, first, 2, &varied));
      OK(VecCreateMPI(PETSC_COMM_WORLD, (end - first) / 2, PETSC_DETERMINE, &x));
      OK(VecISCopy(problem.fields, varied, SCATTER_REVERSE, x));
    } else x = ValuesOf(&problem, variable);
    OK(SNESCreate(PETSC_COMM_WORLD, &snes));
    OK(SNESSetDM(snes, problem.dm));
    OK(SkuaSNESSetResidual(snes, problem.residual));
    OK(SNESSetFromOptions(snes));
    OK(TaoCreate(PETSC_COMM_WORLD, &tao));
    OK(SkuaTaoSetObjective(tao, snes, problem.u, objective, variable, varied));
    OK(SNESDestroy(&snes));
    OK(SkuaResidualDestroy(&objective));
    OK(ISDestroy(&varied));
    AssertGradient(Reduced, tao, x);
    OK(TaoDestroy(&tao));
    DestroyProblem(&problem);
  }
  PopOptions();
}
