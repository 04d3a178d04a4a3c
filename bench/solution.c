#include "solution.h"

#include "graphs.h"
#include "wrappers.h"

static const PetscReal tolerance = 1e-8;
/* A method stops by the residual that it updates, which rounding parts from the true one by less than this factor. */
static const PetscReal drift = 1.01;

typedef struct {
  double   set_up, solve, new_values;
  PetscInt iterations;
} Round;

/* b is the image of a random x. With a smooth b, the rounding of x alone leaves more than the tolerance where coefficients jump by 1e6. */
static PetscErrorCode SetRightHandSide(Mat A, Vec b, Vec x)
{
  PetscScalar *array;
  PetscInt     first, end;

  PetscFunctionBeginUser;
  PetscCall(VecGetOwnershipRange(x, &first, &end));
  PetscCall(VecGetArray(x, &array));
  for (PetscInt i = first; i < end; i++) array[i - first] = 2 * Uniform(i);
  PetscCall(VecRestoreArray(x, &array));
  PetscCall(MatMult(A, x, b));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckResidual(Mat A, Vec b, Vec x, Vec r, PetscInt iterations)
{
  PetscReal residual, size;

  PetscFunctionBeginUser;
  PetscCall(MatMult(A, x, r));
  PetscCall(VecAXPY(r, -1, b));
  PetscCall(VecNorm(r, NORM_2, &residual));
  PetscCall(VecNorm(b, NORM_2, &size));
  PetscCheck(residual <= drift * tolerance * size, PETSC_COMM_WORLD, PETSC_ERR_NOT_CONVERGED,
             "After %" PetscInt_FMT " iterations the true residual is %g of the right-hand side, not %g", iterations,
             (double)(residual / size), (double)tolerance);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* With a new solver, which replaces *ksp. */
static PetscErrorCode TimeRound(const Timer *timer, Mat A, Vec b, Vec x, Vec r, KSP *ksp, Round *round)
{
  PetscFunctionBeginUser;
  PetscCall(KSPDestroy(ksp));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, ksp));
  PetscCall(SetOperators(*ksp, A));
  PetscCall(KSPSetType(*ksp, KSPCG));
  PetscCall(KSPSetNormType(*ksp, KSP_NORM_UNPRECONDITIONED));
  PetscCall(KSPSetTolerances(*ksp, tolerance, 0, PETSC_DEFAULT, 500));
  PetscCall(KSPSetFromOptions(*ksp));
  PetscCall(FillShell(*ksp, A));
  TIME_ONCE(timer, round->set_up, PetscCall(KSPSetUp(*ksp)); PetscCall(KSPSetUpOnBlocks(*ksp)));
  TIME_ONCE(timer, round->solve, PetscCall(KSPSolve(*ksp, b, x)));
  PetscCall(KSPGetIterationNumber(*ksp, &round->iterations));
  PetscCall(CheckResidual(A, b, x, r, round->iterations));

  PetscCall(MatScale(A, 1.01));
  PetscCall(MatMult(A, x, r)); /* so that the new values are on the device */
  PetscCall(SetOperators(*ksp, A));
  TIME_ONCE(timer, round->new_values, PetscCall(KSPSetUp(*ksp)); PetscCall(KSPSetUpOnBlocks(*ksp)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TimeRounds(Timer *timer, Mat A)
{
  KSP   ksp  = NULL;
  Round best = {INFINITY, INFINITY, INFINITY, 0}, round = best;
  Vec   b, x, r;

  PetscFunctionBeginUser;
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecDuplicate(b, &r));
  PetscCall(SetRightHandSide(A, b, x));
  PetscCall(TimerStart(timer));
  for (PetscBool again = PETSC_TRUE; again;) {
    PetscCall(TimeRound(timer, A, b, x, r, &ksp, &round));
    PetscCall(TimerLap(timer, &again));
    if (timer->rounds == 1) PetscCall(Report("first round", round.set_up + round.solve, 0));
    best.set_up     = fmin(best.set_up, round.set_up);
    best.solve      = fmin(best.solve, round.solve);
    best.new_values = fmin(best.new_values, round.new_values);
  }
  PetscCall(Report("set-up", best.set_up, 0));
  PetscCall(Report("solve", best.solve, 0));
  PetscCall(Report("new values", best.new_values, 0));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%" PetscInt_FMT " iterations to the solution\n", round.iterations));
  PetscCall(KSPViewFromOptions(ksp, NULL, "-last_view"));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&r));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TimeSolution(Timer *timer, Mat A)
{
  MatInfo  info;
  PetscInt rows;
  Mat      converted;

  PetscFunctionBeginUser;
  PetscCall(MatGetInfo(A, MAT_GLOBAL_SUM, &info));
  PetscCall(MatGetSize(A, &rows, NULL));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%.0f bytes as CSR\n",
                        info.nz_used * (sizeof(PetscScalar) + sizeof(PetscInt)) + (rows + 1.0) * sizeof(PetscInt)));
  PetscCall(Convert(A, &converted));
  PetscCall(TimeRounds(timer, converted));
  PetscCall(MatDestroy(&converted));
  PetscFunctionReturn(PETSC_SUCCESS);
}
