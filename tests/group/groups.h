/* For this folder's tests. */
#pragma once

#include "support/solves.h"
#include "switch/impl.h"

extern const Shape group_grid;

/* Skips the test without -skua_ranks_per_device. */
void NeedDrivers(void);

/* The solve must be PETSc's, and its iterations must stay on the drivers. A rank that hands its rows over must launch no kernel. */
void AssertDriven(Mat A, const char *options);

/* Runs `test` with PETSC_COMM_WORLD split as by MPI_Comm_split(). */
void OnRanks(int color, int key, void (*test)(void));
