#pragma once

#include <skua.h>
#include <stdbool.h>

enum { SIZE_CAUSE_LENGTH = 200 };

/* The bytes of host memory that the ranks of `comm` may use in all. Collective. */
PetscErrorCode GetJobMemory(MPI_Comm comm, double *bytes);

/* Whether PetscInt can index such a matrix and `memory` bytes can hold it with a solver's vectors; if not, `cause` says why.
   The counts are doubles so that a caller's products cannot overflow. */
bool SizeIsPossible(double rows, double cols, double entries, double memory, char cause[SIZE_CAUSE_LENGTH]);
