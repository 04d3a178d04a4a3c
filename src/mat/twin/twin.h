/* The matrices that hold a group's rows on its driver. All of these functions are collective. */
#pragma once

#include "mat/mirror/mirror.h"

/* whole.c: the twin of an mpiaij matrix lives on the device alone, packed. A keeps it until it is destroyed. */

/* Brings the twin up to date. It is NULL unless the rank drives, and `twin` may be NULL. */
PetscErrorCode SkuaMatHandOver(SkuaGroup group, Mat A, SkuaDist *twin);

/* y = z + alpha op(A) x, with the twin as it was last handed over. z may be NULL. */
PetscErrorCode SkuaMatMultiplyTwin(Mat A, PetscBool transposed, PetscScalar alpha, Vec x, Vec z, Vec y);

/* blocks.c: the twin of sequential matrices, a few on each rank, has them all along its diagonal. Factors and SOR analyse a pattern on the
   host, so it is of type seqaijskua, and its host arrays are memory that the group shares. */

/* Starts zeroed. */
typedef struct {
  SkuaGroup  group;
  Mat        matrix;  /* NULL unless the rank drives */
  PetscInt64 pattern; /* rises whenever `matrix` is replaced */
  PetscInt   inodes;  /* in the group's blocks; a row that is in none counts as one */

  SkuaShared        memory;
  PetscInt          first_entry; /* this rank's */
  PetscInt          count;       /* of its blocks */
  struct SkuaPiece *piece;
} SkuaBlocksTwin;

/* If `padded` has rows, the twin has that pattern for the block, with zeros where the matrix has no entry. It may change only with the
   matrix's own, unless the twin is cleared. */
typedef struct {
  Mat      matrix;
  skua_csr padded;
} SkuaTwinBlock;

/* Makes the twin, or brings it up to date. Under -skua_trust_state, only `suspect` makes it look at the values. */
PetscErrorCode SkuaBlocksTwinFollow(SkuaGroup group, PetscInt count, const SkuaTwinBlock blocks[], PetscBool suspect, SkuaBlocksTwin *twin);
PetscErrorCode SkuaBlocksTwinClear(SkuaBlocksTwin *twin);

/* relax.c */

/* Whether a driver can do what the ranks' blocks would, and if not, why. */
typedef enum { SKUA_JOINS, SKUA_JOINS_NARROWLY, SKUA_JOINS_DIFFERENTLY } SkuaJoining;

PetscErrorCode SkuaBlocksTwinJudgeRelaxation(const SkuaBlocksTwin *blocks, PetscReal omega, SkuaJoining *joining);

/* Brings the twin of an mpiaij matrix's diagonal blocks up to date, for SOR. A keeps that too. */
PetscErrorCode SkuaMatHandOverDiagonal(SkuaGroup group, Mat A, PetscReal omega, SkuaJoining *joining);

/* MatSOR(), where `done` tells whether the twins could do it. Any sweep but the first from zero needs the whole twin. */
PetscErrorCode SkuaMatRelaxTwin(Mat A, Vec b, PetscReal omega, MatSORType type, PetscReal shift, PetscInt its, PetscInt local_its, Vec x,
                                PetscBool *done);
