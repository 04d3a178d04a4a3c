/* Multigrid solvers for tests. */
#pragma once

#include "support/solves.h"

/* A solver, set up, for coupled fields on a DMDA of 49 by 49 points, with that side's types. */
KSP NewGridSolver(int side, PetscInt fields, const char *options);

void AssertOnlyTheCoarsestLevelMoves(KSP ksp, PetscInt fine_rows);
