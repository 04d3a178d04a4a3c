/* The simulation that the examples of sparse grids replace: -(k u')' = 1 on (0, 1), with log k = sum p_j sin(j pi x) / j. */
#pragma once

#include <skua.h>

enum { OUTPUTS = 2 }; /* u's mean, and u(1/2) */

/* Solves it at each of this rank's `points`, which have that many parameters. The caller destroys the results. */
PetscErrorCode SimulateAt(Vec points, PetscInt parameters, Vec *results);
