/* Timing work that may be asynchronous. */
#pragma once

#include "problems.h"

typedef struct {
  Vec    probe; /* a dot product of it waits for the device, whatever the type */
  int    rounds;
  double began, round_began, best;
} Timer;

PetscErrorCode TimerCreate(Timer *timer);
PetscErrorCode TimerDestroy(Timer *timer);
PetscErrorCode TimerWait(const Timer *timer, double *now); /* once the device has finished */
PetscErrorCode TimerStart(Timer *timer);
PetscErrorCode TimerLap(Timer *timer, PetscBool *again);

/* Leaves in timer->best the shortest of several runs of the statements. */
#define BEST_TIME(timer, ...) \
  do { \
    PetscCall(TimerStart(timer)); \
    for (PetscBool again_ = PETSC_TRUE; again_;) { \
      __VA_ARGS__; \
      PetscCall(TimerLap(timer, &again_)); \
    } \
  } while (0)

/* Leaves in `seconds` the time of one run of the statements. It can stand within a round of the same timer. */
#define TIME_ONCE(timer, seconds, ...) \
  do { \
    double began_ = 0, ended_ = 0; \
    PetscCall(TimerWait(timer, &began_)); \
    __VA_ARGS__; \
    PetscCall(TimerWait(timer, &ended_)); \
    (seconds) = ended_ - began_; \
  } while (0)

/* Prints a line for scripts/bench. `bytes` is what a CSR code would have to move, or 0. */
PetscErrorCode Report(const char *work, double seconds, double bytes);
