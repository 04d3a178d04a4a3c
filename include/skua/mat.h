/* Matrices. These functions do on the device what PETSc has no function for. They take assembled aijskua matrices, and are collective.
   The diagonal is where the global row and column are equal. */
#ifndef SKUA_MAT_H
#define SKUA_MAT_H

#include <petscmat.h>
#include <skua/core.h>

#define MATAIJSKUA    "aijskua"
#define MATSEQAIJSKUA "seqaijskua"
#define MATMPIAIJSKUA "mpiaijskua"
#define MATSOLVERSKUA "skua" /* ILU(0) and ICC(0) */

/* y += alpha A x. */
SKUA_EXTERN PetscErrorCode SkuaMatMultAXPY(Mat A, PetscScalar alpha, Vec x, Vec y);

/* These change stored entries, and add none. */
SKUA_EXTERN PetscErrorCode SkuaMatScaleDiagonal(Mat A, PetscScalar alpha);
SKUA_EXTERN PetscErrorCode SkuaMatScaleOffDiagonal(Mat A, PetscScalar alpha);
SKUA_EXTERN PetscErrorCode SkuaMatShiftOffDiagonal(Mat A, PetscScalar alpha);

/* v_i = 1 / a_ii. Fails with PETSC_ERR_MAT_LU_ZRPVT, naming the first row whose diagonal entry is zero or not stored. */
SKUA_EXTERN PetscErrorCode SkuaMatGetInverseDiagonal(Mat A, Vec v);

/* Y = alpha X + beta Y, with one write-back. X may be plain aij. `structure` is as in MatAXPY(); Y gains any entries of X that it lacks. */
SKUA_EXTERN PetscErrorCode SkuaMatAXPBY(Mat Y, PetscScalar alpha, PetscScalar beta, Mat X, MatStructure structure);

typedef enum { SKUA_LOWER, SKUA_STRICTLY_LOWER, SKUA_UPPER, SKUA_STRICTLY_UPPER } SkuaTriangle;

/* Makes a matrix of A's size from one of its triangles. The caller destroys it. */
SKUA_EXTERN PetscErrorCode SkuaMatCreateTriangle(Mat A, SkuaTriangle triangle, Mat *B);

/* Removes the entries off the diagonal that have |a| <= tolerance. */
SKUA_EXTERN PetscErrorCode SkuaMatDropEntries(Mat A, PetscReal tolerance);

/* Replaces a global column by v: its nonzeros are inserted, and its zeros removed. MatGetColumnVector() is the reverse. */
SKUA_EXTERN PetscErrorCode SkuaMatSetColumnVector(Mat A, Vec v, PetscInt column);

/* MatSetValuesCOO() for values in device memory, written by work on SkuaGetStream(). They stay the caller's. */
SKUA_EXTERN PetscErrorCode SkuaMatSetValuesCOODevice(Mat A, const PetscScalar values[], InsertMode mode);

#endif
