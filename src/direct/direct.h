/* Direct solves for a matrix on any number of ranks. cuDSS gives the same bits each time only on one GPU, so the rows all go to one rank.
   All functions are collective unless they say otherwise, and all ranks get the same outcome. */
#pragma once

#include "direct/checked.h"
#include "mat/mat.h"

#include <petscpc.h>

/* Starts zeroed. */
typedef struct {
  PetscBool     exists; /* whether it has factors that have passed their check */
  SkuaGroup     group;
  PetscInt      rows, entries, first_entry; /* this rank's, among its driver's */
  PetscInt64    factor_entries;             /* on all drivers */
  PetscInt      analyses, factorizations;
  SkuaCheckedLU lu; /* on a driver */
} SkuaDirect;

/* direct.c */

/* Whether A is assembled, sparse and square, with its rows and columns distributed alike. */
PetscErrorCode SkuaDirectTakes(Mat A, PetscBool *takes);

/* Whether the rank that would factor for `group` has cuDSS. It starts no device. */
PetscErrorCode SkuaDirectHasLibrary(SkuaGroup group, PetscBool *found);

/* Unless the pattern is `new`, the last analysis is used for as long as it serves. After any outcome but the first, `direct` is empty. */
PetscErrorCode SkuaDirectFactor(Mat A, PetscBool symmetric, PetscBool new_pattern, SkuaDirect *direct, SkuaDirectOutcome *outcome);

/* The same for the block-diagonal matrix of each rank's sequential blocks. Each driver factors those of its group. */
PetscErrorCode SkuaDirectFactorBlocks(SkuaGroup group, PetscInt count, const Mat blocks[], PetscBool symmetric, PetscBool new_pattern,
                                      SkuaDirect *direct, SkuaDirectOutcome *outcome);

/* For vectors of any type. After a failure, x is undefined and the matrix can still be copied. */
PetscErrorCode SkuaDirectSolve(SkuaDirect *direct, PetscBool transposed, Vec b, Vec x, SkuaDirectOutcome *outcome);

/* Not collective. */
PetscErrorCode SkuaDirectView(const SkuaDirect *direct, PetscViewer viewer);
void           SkuaDirectClear(SkuaDirect *direct);

/* rows.c */

/* Brings the matrices' rows to the drivers. It keeps the pattern there if it can, and tells whether it did. */
PetscErrorCode SkuaDirectCollect(PetscInt count, const Mat pieces[], PetscBool *same_pattern, SkuaDirect *direct,
                                 SkuaDirectOutcome *outcome);

/* Makes an aij matrix with the values that SkuaDirectFactor() was given, which the program may have changed since. */
PetscErrorCode SkuaDirectCopyMatrix(const SkuaDirect *direct, MPI_Comm comm, Mat *A);

static inline PetscErrorCode SkuaDirectShareOutcome(SkuaGroup group, SkuaDirectOutcome *outcome)
{
  int worst = (int)*outcome;

  PetscFunctionBegin;
  if (group) PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &worst, 1, MPI_INT, MPI_MAX, group->comm));
  *outcome = (SkuaDirectOutcome)worst;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* cost.c: a guess at the seconds that the host takes to factor A, with PETSc's own package or with another. */
PetscErrorCode SkuaDirectGuessHostSeconds(Mat A, PetscBool by_petsc, PetscReal *seconds);

/* factor.c: LU and Cholesky of the MatSolverType skua. Only the first is collective. */

PetscErrorCode SkuaDirectRegister(void);

/* For such a factor: why the host does its work, if it does. */
SkuaDirectOutcome SkuaFactorGetOutcome(Mat F);

/* Marks a preconditioner that solves what the device has handed back, so that the switch does not try the device again. */
PetscErrorCode SkuaPCKeepOnHost(PC pc);
PetscErrorCode SkuaPCIsKeptOnHost(PC pc, PetscBool *kept);
