static const char help[] =
    "Times the Vec and Mat types that the options select. scripts/bench runs it.\n"
    "  -problem NAME -m N   the matrix, from problems.h\n"
    "  -work LIST           any of vectors, mult, cg, gmres, ilu, solve, amg, solution, edits; vectors have m^3 entries\n"
    "  -work packages       lists PETSc's external packages\n"
    "  -convert TYPE        for solution: the matrix type that the solver works on\n"
    "  -shell_operator      for solution: the method multiplies by a shell, on the host\n"
    "  -pc_type shell       for solution: the preconditioner is a solver with the prefix inner_\n"
    "  -last_view           for solution: views the last solver, outside the timings\n";

#include "edits.h"
#include "solution.h"

#include <petscksp.h>
#include <petsc/private/petscimpl.h> /* PetscObjectStateIncrease(), to drop a cached norm */

static PetscErrorCode SetWaves(Vec x)
{
  PetscScalar *array;
  PetscInt     first, end;

  PetscFunctionBeginUser;
  PetscCall(VecGetOwnershipRange(x, &first, &end));
  PetscCall(VecGetArray(x, &array));
  for (PetscInt i = first; i < end; i++) array[i - first] = 1 + (PetscScalar)(i % 1009) / 1013;
  PetscCall(VecRestoreArray(x, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* One operation a round, so that none shares a pass with the next. */
static PetscErrorCode TimeVectors(Timer *timer, PetscInt n)
{
  const double pass = (double)n * sizeof(PetscScalar);
  PetscScalar  result;
  PetscReal    norm;
  Vec          x, y;

  PetscFunctionBeginUser;
  PetscCall(VecCreate(PETSC_COMM_WORLD, &x));
  PetscCall(VecSetSizes(x, PETSC_DECIDE, n));
  PetscCall(VecSetFromOptions(x));
  PetscCall(VecDuplicate(x, &y));
  PetscCall(SetWaves(x));
  PetscCall(VecAXPY(y, 1, x)); /* or a copy might stay on the host */
  BEST_TIME(timer, PetscCall(VecCopy(x, y)));
  PetscCall(Report("copy", timer->best, 2 * pass));
  BEST_TIME(timer, PetscCall(VecAXPY(y, 0.3, x)));
  PetscCall(Report("AXPY", timer->best, 3 * pass));
  BEST_TIME(timer, PetscCall(VecDot(x, y, &result)));
  PetscCall(Report("dot", timer->best, 2 * pass));
  BEST_TIME(timer, PetscCall(PetscObjectStateIncrease((PetscObject)x)); PetscCall(VecNorm(x, NORM_2, &norm)));
  PetscCall(Report("norm", timer->best, pass));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TimeMultiply(Timer *timer, Mat A, Vec b, Vec x)
{
  const int repeats = 20;
  MatInfo   info;
  PetscInt  rows;

  PetscFunctionBeginUser;
  PetscCall(MatGetInfo(A, MAT_GLOBAL_SUM, &info));
  PetscCall(MatGetSize(A, &rows, NULL));
  BEST_TIME(timer, for (int i = 0; i < repeats; i++) PetscCall(MatMult(A, b, x)));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%.0f entries in %" PetscInt_FMT " rows\n", info.nz_used, rows));
  PetscCall(Report("MatMult", timer->best / repeats,
                   info.nz_used * (sizeof(PetscScalar) + sizeof(PetscInt)) + (double)rows * (2 * sizeof(PetscScalar) + sizeof(PetscInt))));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateSolver(Mat A, KSPType method, PCType preconditioner, PetscReal tolerance, PetscInt iterations, KSP *ksp)
{
  PC pc;

  PetscFunctionBeginUser;
  PetscCall(KSPCreate(PETSC_COMM_WORLD, ksp));
  PetscCall(KSPSetOperators(*ksp, A, A));
  PetscCall(KSPSetType(*ksp, method));
  PetscCall(KSPGetPC(*ksp, &pc));
  PetscCall(PCSetType(pc, preconditioner));
  PetscCall(KSPSetTolerances(*ksp, tolerance, 0, PETSC_DEFAULT, iterations));
  PetscCall(KSPSetFromOptions(*ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Two cycles of GMRES(30), and as many iterations of CG. */
static PetscErrorCode TimeIteration(Timer *timer, const char *work, KSPType method, Mat A, Vec b, Vec x)
{
  PetscInt iterations;
  KSP      ksp;

  PetscFunctionBeginUser;
  PetscCall(CreateSolver(A, method, PCJACOBI, 1e-30, 60, &ksp));
  BEST_TIME(timer, PetscCall(KSPSolve(ksp, b, x)));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(Report(work, timer->best / iterations, 0));
  PetscCall(KSPDestroy(&ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The matrix has been multiplied, so no set-up includes its upload. A set-up ends with one application, which some libraries wait for. */
static PetscErrorCode TimeFactorization(Timer *timer, Mat A, Vec b, Vec x)
{
  const PetscInt iterations = 60;
  PetscMPIInt    ranks;
  KSP            ksp = NULL;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  PetscCall(MatMult(A, b, x));
  BEST_TIME(timer, PetscCall(KSPDestroy(&ksp)); PetscCall(CreateSolver(A, KSPPREONLY, ranks > 1 ? PCBJACOBI : PCILU, 0, 1, &ksp));
            PetscCall(KSPSolve(ksp, b, x)));
  PetscCall(Report("ILU(0), set-up", timer->best, 0));
  BEST_TIME(timer, PetscCall(MatScale(A, 1.01)); PetscCall(KSPSolve(ksp, b, x)));
  PetscCall(Report("ILU(0), new values", timer->best, 0));
  PetscCall(KSPSetType(ksp, KSPGMRES));
  PetscCall(KSPSetTolerances(ksp, 1e-30, 0, PETSC_DEFAULT, iterations));
  BEST_TIME(timer, PetscCall(KSPSolve(ksp, b, x)));
  PetscInt done;
  PetscCall(KSPGetIterationNumber(ksp, &done));
  PetscCall(Report("GMRES + ILU(0)", timer->best / done, 0));
  PetscCall(KSPDestroy(&ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The first solve includes the set-up, and any upload. */
static PetscErrorCode TimeSolve(Timer *timer, Mat A, Vec b, Vec x)
{
  PetscBool again;
  KSP       ksp;

  PetscFunctionBeginUser;
  PetscCall(CreateSolver(A, KSPCG, PCJACOBI, 1e-8, 5000, &ksp));
  PetscCall(KSPSetErrorIfNotConverged(ksp, PETSC_TRUE));
  PetscCall(TimerStart(timer));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(TimerLap(timer, &again));
  PetscCall(Report("first solve", timer->best, 0));
  BEST_TIME(timer, PetscCall(KSPSolve(ksp, b, x)));
  PetscCall(Report("later solve", timer->best, 0));
  PetscCall(KSPDestroy(&ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TimeMultigrid(Timer *timer, Mat A, Vec b, Vec x)
{
  PetscInt  iterations;
  PetscBool again;
  KSP       ksp;

  PetscFunctionBeginUser;
  PetscCall(CreateSolver(A, KSPCG, PCGAMG, 1e-8, 500, &ksp));
  PetscCall(KSPSetErrorIfNotConverged(ksp, PETSC_TRUE));
  PetscCall(TimerStart(timer));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(TimerLap(timer, &again));
  PetscCall(Report("GAMG, first set-up and solve", timer->best, 0));
  BEST_TIME(timer, PetscCall(MatScale(A, 1.01)); PetscCall(KSPSolve(ksp, b, x)));
  PetscCall(Report("GAMG, new values and solve", timer->best, 0));
  BEST_TIME(timer, PetscCall(KSPSolve(ksp, b, x)));
  PetscCall(Report("GAMG, solve", timer->best, 0));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "GAMG took %" PetscInt_FMT " iterations\n", iterations));
  PetscCall(KSPDestroy(&ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  char     problem[32] = "stencil7", *work[8];
  PetscInt m = 32, works = 8;
  Timer    timer;
  Mat      A = NULL;
  Vec      b = NULL, x = NULL;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(PetscOptionsGetString(NULL, NULL, "-problem", problem, sizeof(problem), NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-m", &m, NULL));
  PetscCall(PetscOptionsGetStringArray(NULL, NULL, "-work", work, &works, NULL));
  PetscCall(TimerCreate(&timer));
  for (PetscInt k = 0; k < works; k++) {
    if (!A && strcmp(work[k], "vectors") != 0 && strcmp(work[k], "packages") != 0) {
      PetscCall(CreateProblem(problem, m, &A));
      PetscCall(MatCreateVecs(A, &x, &b));
      PetscCall(SetWaves(b));
    }
    if (!strcmp(work[k], "vectors")) PetscCall(TimeVectors(&timer, m * m * m));
    else if (!strcmp(work[k], "mult")) PetscCall(TimeMultiply(&timer, A, b, x));
    else if (!strcmp(work[k], "cg")) PetscCall(TimeIteration(&timer, "CG + Jacobi", KSPCG, A, b, x));
    else if (!strcmp(work[k], "gmres")) PetscCall(TimeIteration(&timer, "GMRES + Jacobi", KSPGMRES, A, b, x));
    else if (!strcmp(work[k], "ilu")) PetscCall(TimeFactorization(&timer, A, b, x));
    else if (!strcmp(work[k], "solve")) PetscCall(TimeSolve(&timer, A, b, x));
    else if (!strcmp(work[k], "amg")) PetscCall(TimeMultigrid(&timer, A, b, x));
    else if (!strcmp(work[k], "solution")) PetscCall(TimeSolution(&timer, A));
    else if (!strcmp(work[k], "packages")) PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s\n", PETSC_HAVE_PACKAGES));
    else if (!strcmp(work[k], "edits")) PetscCall(TimeEdits(&timer, A, b, x));
    else SETERRQ(PETSC_COMM_WORLD, PETSC_ERR_ARG_UNKNOWN_TYPE, "There is no work %s; -help lists them", work[k]);
    PetscCall(PetscFree(work[k]));
  }
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(MatDestroy(&A));
  PetscCall(TimerDestroy(&timer));
  PetscCall(PetscFinalize());
  return 0;
}
