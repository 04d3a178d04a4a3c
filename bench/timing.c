#include "timing.h"

/* The first round pays for copies and set-up and the second for page locks, so there are always three. Fast work gets more. */
enum { LEAST_ROUNDS = 3, MOST_ROUNDS = 12 };
static const double enough_seconds = 1.0;

PetscErrorCode TimerCreate(Timer *timer)
{
  PetscFunctionBeginUser;
  PetscCall(VecCreate(PETSC_COMM_WORLD, &timer->probe));
  PetscCall(VecSetSizes(timer->probe, 1, PETSC_DETERMINE));
  PetscCall(VecSetFromOptions(timer->probe));
  PetscCall(VecSet(timer->probe, 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TimerDestroy(Timer *timer)
{
  return VecDestroy(&timer->probe);
}

PetscErrorCode TimerWait(const Timer *timer, double *now)
{
  PetscScalar dot;

  PetscFunctionBeginUser;
  PetscCall(VecDot(timer->probe, timer->probe, &dot));
  *now = MPI_Wtime();
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TimerStart(Timer *timer)
{
  timer->rounds = 0;
  timer->best   = INFINITY;
  return TimerWait(timer, &timer->round_began);
}

PetscErrorCode TimerLap(Timer *timer, PetscBool *again)
{
  double now = 0;

  PetscFunctionBeginUser;
  PetscCall(TimerWait(timer, &now));
  timer->best = fmin(timer->best, now - timer->round_began);
  if (++timer->rounds == 1) timer->began = now;
  int more = timer->rounds < LEAST_ROUNDS || (timer->rounds < MOST_ROUNDS && now - timer->began < enough_seconds);
  PetscCallMPI(MPI_Bcast(&more, 1, MPI_INT, 0, PETSC_COMM_WORLD));
  *again             = (PetscBool)more;
  timer->round_began = MPI_Wtime();
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode Report(const char *work, double seconds, double bytes)
{
  return PetscPrintf(PETSC_COMM_WORLD, "result\t%s\t%.6e\t%.6e\n", work, seconds, bytes);
}
