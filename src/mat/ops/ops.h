/* What the operations share with each other, and with the folders above. */
#pragma once

#include "mat/assembly/entries.h"
#include "mat/mirror/mirror.h"

/* multiply.c: r = b - (the ghost block) x, where r is sequential and has the rank's rows. Collective. */
PetscErrorCode SkuaMatSubtractGhostTerms(Mat A, Vec x, Vec b, Vec r);

/* edit.c: applies one map to the stored entries on the diagonal and another to the rest, in both copies. Not collective. */
PetscErrorCode SkuaMatEditEntries(Mat A, skua_affine on_diagonal, skua_affine off_diagonal);

/* structure.c. All but SkuaMatCanHold() are collective. */

/* Clears `on_device` on all ranks, if any has cleared it or PETSc's own code should make new matrices from A. That is so where the
   device is the host, and for the blocks of a parallel matrix, whose results PETSc takes apart. */
PetscErrorCode SkuaMatRebuildsOnDevice(Mat A, PetscBool *on_device);

/* Makes an empty matrix of A's type, with these local sizes and block sizes. The caller destroys it. */
PetscErrorCode SkuaMatCreateLike(Mat A, PetscInt rows, PetscInt columns, PetscInt row_block, PetscInt column_block, Mat *B);

/* Whether B can be filled again with a result of these local sizes, made from A. */
PetscBool SkuaMatCanHold(Mat B, Mat A, PetscInt rows, PetscInt columns);

/* Y = alpha X + beta Y, on the union of their patterns. X must be readable. */
PetscErrorCode SkuaMatUnite(Mat Y, PetscScalar alpha, PetscScalar beta, Mat X);

/* detach.c: frees A's state, if it has any. Collective. */
PetscErrorCode SkuaMatFreeState(Mat A);

/* convert.c: lets PETSc choose the algorithm for the product C, as it would for aij operands. Collective. */
PetscErrorCode MatProductSetFromOptions_Host(Mat C);

/* This folder's overrides, for type.c. */
extern const struct _MatOps SkuaMatMultiplyOps, SkuaMatConvertOps, SkuaMatEditOps, SkuaMatDiagonalOps, SkuaMatAxpyOps, SkuaMatNormOps,
    SkuaMatStructureOps, SkuaMatSubmatrixOps, SkuaMatProductOps;

PetscErrorCode MatProductSetFromOptions_Skua(Mat C);
