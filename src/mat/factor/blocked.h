/* Incomplete factors of the *blocked* formats, seqbaij and seqsbaij. Eliminating a block's rows one by one gives the same product L U as
   PETSc's inverses of whole blocks. So the device factors an aij copy, the *points*, and leaves to PETSc whatever that would not reproduce.
 */
#pragma once

#include "interop/triangular/triangles.h"
#include "mat/mat.h"

typedef enum { SKUA_AIJ, SKUA_BAIJ, SKUA_SBAIJ, SKUA_FORMATS } SkuaFormat;

/* That of a sequential matrix. Any type that is not blocked counts as aij. */
SkuaFormat SkuaMatGetFormat(Mat A);

/* Makes A's points if *points is NULL, and otherwise gives them A's present values. They stay the same object while A keeps its pattern.
   The caller destroys them. */
PetscErrorCode SkuaBlockedCopyPoints(Mat A, Mat *points);

/* The way back: makes the matrix that had these points, for a factor of the given type. The caller destroys it. */
PetscErrorCode SkuaBlockedRebuild(Mat points, SkuaFormat format, MatFactorType type, Mat *A);

/* PETSc orders A's blocks. This gives the same order of single rows, which the caller destroys; or NULL if `of_blocks` is no such order. */
PetscErrorCode SkuaBlockedOrderPoints(Mat A, IS of_blocks, IS *of_points);

/* Whether PETSc would accept these settings, and make the factor that the device does. */
PetscErrorCode SkuaBlockedSettingsFit(Mat A, MatFactorType type, IS rows, const MatFactorInfo *info, PetscBool *fit);

/* Factors the copy's `count` values, which are on the device. `done` is false if PETSc's result might be another. */
PetscErrorCode SkuaBlockedFactor(Mat F, Mat points, const MatFactorInfo *info, PetscInt count, const PetscScalar values[],
                                 skua_triangles *triangles, PetscBool *done);

/* Changes what MatGetInfo() says of the factor F of an aij copy into what PETSc says of the blocked factor. */
void SkuaBlockedAmendInfo(Mat F, SkuaFormat format, MatInfo *info);
