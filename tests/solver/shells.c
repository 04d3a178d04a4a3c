/* Solves on the device whose operator or preconditioner is the program's own code. */
#include "support/elliptic.h"
#include "support/solves.h"
#include "switch/impl.h"

#include <petscsnes.h>

static const Diffusion problem = {.width = 24, .wind = 0.3};

static PetscErrorCode Multiply(Mat shell, Vec x, Vec y)
{
  Mat A;

  OK(MatShellGetContext(shell, &A));
  return MatMult(A, x, y);
}

/* As old code does where PETSc lets it: x for writing, and on the first rank alone. */
static PetscErrorCode MultiplyAndTouch(Mat shell, Vec x, Vec y)
{
  PetscScalar *array;

  if (!Rank() && x->ops->getarray) {
    OK(x->ops->getarray(x, &array));
    OK(x->ops->restorearray(x, &array));
    OK(PetscObjectStateIncrease((PetscObject)x));
  }
  return Multiply(shell, x, y);
}

static PetscErrorCode MultiplyTransposed(Mat shell, Vec x, Vec y)
{
  Mat A;

  OK(MatShellGetContext(shell, &A));
  return MatMultTranspose(A, x, y);
}

static Mat NewShell(Mat A, PetscErrorCode (*multiply)(Mat, Vec, Vec))
{
  Mat shell;

  OK(MatCreateShell(PETSC_COMM_WORLD, A->rmap->n, A->cmap->n, A->rmap->N, A->cmap->N, A, &shell));
  OK(MatShellSetOperation(shell, MATOP_MULT, (void (*)(void))multiply));
  OK(MatShellSetOperation(shell, MATOP_MULT_TRANSPOSE, (void (*)(void))MultiplyTransposed));
  return shell;
}

/* The solvers are for the two sides. Gives the whole vectors that an iteration of the second copies, or -1 if that is on the host. */
static PetscInt64 CompareAndCount(KSP ksp[SIDES])
{
  PetscInt      iterations[SIDES];
  SkuaPlacement placement;
  Vec           x[SIDES];

  ON_BOTH (s) {
    Switch(s);
    iterations[s] = Solve(ksp[s], &x[s]);
    assert_true(ksp[s]->reason > 0);
  }
  assert_in_range(iterations[SKUA], iterations[PLAIN] - 1, iterations[PLAIN] + 1);
  ASSERT_SAME_VEC(x[SKUA], x[PLAIN], 1e-7);
  OK(SkuaPlaceSolve(ksp[SKUA], &placement));
  const PetscInt64 copies = CostOfAnIteration(ksp[SKUA]).vector_entries / x[SKUA]->map->n;
  DestroyTwins(x);
  return placement.obstacle.kind ? -1 : copies;
}

TEST(shell_operator_costs_two_copies_an_iteration_beside_a_preconditioner_on_the_device)
{
  const PetscInt64 two = skua_settings.separate ? 2 : 0;
  const struct {
    const char *options;
    PetscErrorCode (*multiply)(Mat, Vec, Vec);
    PetscInt64 least, most;
  } cases[] = {
      {"-pc_type bjacobi", Multiply, two, two}, {"-ksp_type fgmres -pc_type sor", Multiply, two, two},
      {"-pc_type asm", MultiplyAndTouch, 0, 3}, {"-ksp_type bicg -pc_type bjacobi", Multiply, 2 * two, 2 * two},
      {"-pc_type jacobi", Multiply, -1, -1},
  };
  Mat A = NewDiffusion(problem), P = NewDiffusion((Diffusion){.width = problem.width});

  FOR_EACH (c, cases) {
    Mat shell = NewShell(A, c->multiply);
    KSP ksp[SIDES];

    ON_BOTH (s) {
      ksp[s] = NewSolver(P, c->options);
      OK(KSPSetOperators(ksp[s], shell, P));
    }
    const PetscInt64 copies = CompareAndCount(ksp);
    if (copies < c->least || copies > c->most) fail_msg("%d copies with %s", (int)copies, c->options);
    DestroySolver(&ksp[SKUA]);
    DestroySolver(&ksp[PLAIN]);
    OK(MatDestroy(&shell));
  }
  OK(MatDestroy(&A));
  OK(MatDestroy(&P));
}

static PetscErrorCode SolveInside(PC pc, Vec x, Vec y)
{
  KSP inner;

  OK(PCShellGetContext(pc, &inner));
  return KSPSolve(inner, x, y);
}

/* As a script with NumPy views would have it: y's array is taken first, and used last. */
static PetscErrorCode SolveAndScaleThroughAView(PC pc, Vec x, Vec y)
{
  PetscScalar *array, *view;

  OK(VecGetArray(y, &array));
  view = array;
  OK(VecRestoreArray(y, &array));
  OK(SolveInside(pc, x, y));
  for (PetscInt i = 0; i < y->map->n; i++) view[i] *= 1 + (PetscScalar)((y->map->rstart + i) % 3);
  return PetscObjectStateIncrease((PetscObject)y);
}

TEST(shell_preconditioner_around_a_solve_copies_only_what_it_looks_at)
{
  const struct {
    PetscErrorCode (*apply)(PC, Vec, Vec);
    const char *inner;
    PetscInt64  copies;
  } cases[] = {{SolveInside, "-ksp_type preonly -pc_type bjacobi", 0},
               {SolveInside, "-ksp_type gmres -ksp_max_it 3 -pc_type jacobi", 0},
               {SolveAndScaleThroughAView, "-ksp_type preonly -pc_type bjacobi", 2}};
  Mat A     = NewDiffusion(problem);

  FOR_EACH (c, cases) {
    KSP outer[SIDES], inner[SIDES];

    ON_BOTH (s) {
      inner[s] = NewSolver(A, c->inner);
      outer[s] = NewSolver(A, "-ksp_type fgmres -ksp_gmres_restart 200 -pc_type shell");
      OK(PCShellSetContext(outer[s]->pc, inner[s]));
      OK(PCShellSetApply(outer[s]->pc, c->apply));
    }
    const PetscInt64 copies = CompareAndCount(outer);
    assert_int_equal(copies, HasDrivers() ? -1 : skua_settings.separate ? c->copies : 0);
    for (int s = SKUA; s >= PLAIN; s--) {
      DestroySolver(&outer[s]);
      DestroySolver(&inner[s]);
    }
  }
  if (HasDrivers()) vectors_compared = false; /* the inner solves are too brief for the device by themselves */
  OK(MatDestroy(&A));
}

/* F(u) = A u + u³ - 1 */
static PetscErrorCode Residual(PETSC_UNUSED SNES snes, Vec u, Vec f, void *A)
{
  const PetscScalar *in;
  PetscScalar       *out;

  OK(MatMult(A, u, f));
  OK(VecGetArrayRead(u, &in));
  OK(VecGetArray(f, &out));
  for (PetscInt i = 0; i < u->map->n; i++) out[i] += in[i] * in[i] * in[i] - 1;
  OK(VecRestoreArray(f, &out));
  return VecRestoreArrayRead(u, &in);
}

static PetscErrorCode KeepPreconditioner(PETSC_UNUSED SNES snes, PETSC_UNUSED Vec u, Mat J, PETSC_UNUSED Mat P, PETSC_UNUSED void *context)
{
  Assemble(J);
  return PETSC_SUCCESS;
}

TEST(shell_of_finite_differences_gives_newtons_steps_with_the_solves_on_the_device)
{
  PetscInt steps[SIDES], iterations[SIDES];
  Vec      u[SIDES];
  Mat      A = NewDiffusion(problem), J;
  SNES     snes;

  skua_settings.view = PETSC_TRUE;
  ON_BOTH (s) {
    const PetscInt64 before = SkuaJournalSolves(PETSC_TRUE);

    Switch(s);
    OK(MatCreateVecs(A, &u[s], NULL));
    OK(SNESCreate(PETSC_COMM_WORLD, &snes));
    OK(SNESSetFunction(snes, NULL, Residual, A));
    OK(SNESSetSolution(snes, u[s]));
    OK(SNESSetUp(snes));
    OK(MatCreateSNESMF(snes, &J));
    OK(SNESSetJacobian(snes, J, A, KeepPreconditioner, NULL));
    OK(SNESSolve(snes, NULL, u[s]));
    OK(SNESGetIterationNumber(snes, &steps[s]));
    OK(SNESGetLinearSolveIterations(snes, &iterations[s]));
    assert_int_equal(SkuaJournalSolves(PETSC_TRUE) - before, s == SKUA ? steps[s] : 0);
    OK(SNESDestroy(&snes));
    OK(MatDestroy(&J));
  }
  assert_true(steps[PLAIN] > 2);
  assert_int_equal(steps[SKUA], steps[PLAIN]);
  assert_in_range(iterations[SKUA], iterations[PLAIN] - steps[PLAIN], iterations[PLAIN] + steps[PLAIN]);
  ASSERT_SAME_VEC(u[SKUA], u[PLAIN], 1e-7);
  OK(SkuaJournalClear());
  DestroyTwins(u);
  OK(MatDestroy(&A));
}
