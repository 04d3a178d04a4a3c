/* Linear solves for tests. */
#pragma once

#include "support/matrices.h"

/* A solver with options of its own, as on a command line. */
KSP  NewSolver(Mat A, const char *options);
void DestroySolver(KSP *ksp);

/* Solves with a seeded right-hand side, and gives the iterations. */
PetscInt Solve(KSP ksp, Vec *x);

/* The twins must take the same iterations, give or take one (two in single precision), to the same solution, and Skua's must multiply on
 * the device. */
void AssertSameSolve(Mat A[SIDES], const char *options);

/* Turns -skua on for the side SKUA, for systems of any size, and off for the other. */
void Switch(int side);

/* The same for one matrix, with and without the switch. Gives what the switched solve added to the counters. */
SkuaCounters AssertSameSwitchedSolve(Mat A, const char *options);

/* What an iteration adds to this rank's counters, in a solve after the first. */
SkuaCounters CostOfAnIteration(KSP ksp);
