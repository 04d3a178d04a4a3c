/* A factorisation on this rank's device whose every result is checked against the matrix. Nothing here is collective. */
#pragma once

#include "direct/cudss.h"

/* Starts zeroed. */
typedef struct {
  skua_csr     matrix, transpose; /* the caller fills the first; the second is made when it is needed */
  PetscScalar *residual, *correction;
  SkuaCudss   *factors;
} SkuaCheckedLU;

/* Makes room for a matrix, in the place of any other. */
SkuaDirectOutcome SkuaCheckedLUAllocate(PetscInt rows, PetscInt64 entries, SkuaCheckedLU *lu);
void              SkuaCheckedLUClear(SkuaCheckedLU *lu);

SkuaDirectOutcome SkuaCheckedLUAnalyze(int threads, SkuaCheckedLU *lu);

/* Factors the values that the matrix has now, and tries the factors on a solve. With `symmetric`, it makes sure of that too. */
SkuaDirectOutcome SkuaCheckedLUFactor(PetscBool symmetric, SkuaCheckedLU *lu);

/* On device arrays. It refines x until its backward error is at the level of rounding. */
SkuaDirectOutcome SkuaCheckedLUSolve(SkuaCheckedLU *lu, PetscBool transposed, const PetscScalar *b, PetscScalar *x);
