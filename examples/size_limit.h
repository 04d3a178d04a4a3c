#pragma once

#include <petscdm.h>
#include <skua.h>
#include <stdbool.h>

enum { SIZE_CAUSE_LENGTH = 200 };

/* Whether PetscInt can index such a matrix and `memory` bytes can hold it with a solver's vectors; if not, `cause` says why.
   The counts are doubles so that a caller's arithmetic cannot overflow. */
bool SizeIsPossible(double rows, double cols, double entries, double memory, char cause[SIZE_CAUSE_LENGTH]);

/* Fails if the host's memory cannot hold a two-dimensional DMDA at `bytes_a_point`. Call it before DMSetUp(). Collective. */
PetscErrorCode CheckGridSize(DM dm, int bytes_a_point);
