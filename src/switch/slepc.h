/* The part of SLEPc that Skua uses. Skua is not linked with SLEPc, so its objects are plain PetscObjects here. */
#pragma once

#include "switch/impl.h"

/* Each function's name, and its parameters. */
#define SKUA_SLEPC_FUNCTIONS(EACH) \
  EACH (EPSRegisterAll, void) \
    EACH (EPSGetBV, PetscObject, PetscObject *) \
      EACH (EPSGetST, PetscObject, PetscObject *) \
        EACH (EPSGetTwoSided, PetscObject, PetscBool *) \
          EACH (EPSGetWhichEigenpairs, PetscObject, int *) \
            EACH (STGetKSP, PetscObject, KSP *) \
              EACH (STGetMatMode, PetscObject, int *) \
                EACH (STGetNumMatrices, PetscObject, PetscInt *) \
                  EACH (STGetMatrix, PetscObject, PetscInt, Mat *) \
                    EACH (STGetMatrixTransformed, PetscObject, PetscInt, Mat *) \
                      EACH (BVSetType, PetscObject, const char *) \
                        EACH (BVGetSizes, PetscObject, PetscInt *, PetscInt *, PetscInt *) \
                          EACH (BVGetActiveColumns, PetscObject, PetscInt *, PetscInt *) \
                            EACH (BVGetNumConstraints, PetscObject, PetscInt *) \
                              EACH (BVGetColumn, PetscObject, PetscInt, Vec *) \
                                EACH (BVRestoreColumn, PetscObject, PetscInt, Vec *) \
                                  EACH (BVCreateVec, PetscObject, Vec *) \
                                    EACH (BVCopyVec, PetscObject, PetscInt, Vec) \
                                      EACH (BVInsertVec, PetscObject, PetscInt, Vec)

/* They are set before SkuaWrapKrylovSchur() is called. */
typedef struct {
#define DECLARE(NAME, ...) PetscErrorCode (*NAME)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses): a declaration */
  SKUA_SLEPC_FUNCTIONS(DECLARE)
#undef DECLARE
  PetscErrorCode (*BVSetLeadingDimension)(PetscObject, PetscInt); /* NULL before SLEPc 3.20 */
} SkuaSLEPc;

extern SkuaSLEPc skua_slepc;

/* eigen.c. The list is SLEPc's of eigensolvers. */
PetscErrorCode SkuaWrapKrylovSchur(PetscFunctionList *list);

/* eigen_basis.c. Both are collective, on a BV without constraints. */

/* Changes the type, and keeps the columns. */
PetscErrorCode SkuaBVRetype(PetscObject basis, const char *type);

/* For the type vecs, in a visit to the device: adopts the columns, and keeps restarts there until the basis is unwrapped. */
PetscErrorCode SkuaBVTake(PetscObject basis);
