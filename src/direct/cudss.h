/* NVIDIA's cuDSS, opened at run time: the sparse LU of a matrix on this rank's device. Nothing here is collective, or checks a result. */
#pragma once

#include "device/device.h"
#include "direct/outcome.h"
#include "interop/csr/csr.h"

/* It is an error only if the program has named a library that cannot be used. The rest needs it to be found. */
PetscErrorCode SkuaCudssOpen(PetscBool *found);

typedef struct SkuaCudss SkuaCudss;

/* Orders A on the host, by its pattern and its present values. A's arrays must outlive the result, which must be destroyed even after a
   failure. b and x are arrays of A's size, for cuDSS to look at. */
SkuaDirectOutcome SkuaCudssAnalyze(const skua_csr *A, int threads, PetscScalar *b, PetscScalar *x, SkuaCudss **lu);
void              SkuaCudssDestroy(SkuaCudss **lu);

/* Factors the values that A has now. Small pivots are replaced without a word. */
SkuaDirectOutcome SkuaCudssFactor(SkuaCudss *lu);
SkuaDirectOutcome SkuaCudssSolve(SkuaCudss *lu, PetscBool transposed, const PetscScalar *b, PetscScalar *x);

/* In both triangles together. */
PetscInt64 SkuaCudssEntries(const SkuaCudss *lu);
