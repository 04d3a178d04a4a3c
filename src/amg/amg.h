/* Classical algebraic multigrid on the device. All of these functions are collective on the matrix. */
#pragma once

#include "mat/mat.h"

typedef struct {
  PetscReal threshold;     /* the share of a row's largest coupling from which another is strong; negative for the default */
  PetscInt  weights;       /* the most coarse rows that a row is interpolated from */
  PetscReal damping;       /* the smoother's factor */
  PetscInt  sweeps;        /* of the smoother, before and after each coarse correction */
  PetscReal thinning;      /* the share of a row's couplings, by weight, that the smoother may do without */
  PetscBool single;        /* whether levels may be stored in floats */
  PetscInt  coarsest_rows; /* from which a level is solved directly */
  PetscInt  rank_rows;     /* a coarse level with fewer rows a rank moves to fewer ranks */
} SkuaAMGSettings;

/* What is known of the problem beyond its matrix. */
typedef struct {
  PetscInt     block_size;
  MatNullSpace modes; /* that the matrix nearly annihilates; may be NULL */
} SkuaAMGHints;

typedef enum { SKUA_AMG_SOUND, SKUA_AMG_ZERO_DIAGONAL, SKUA_AMG_NOT_FINITE } SkuaAMGFaultKind;

/* Why a matrix has no hierarchy. All ranks get the same. */
typedef struct {
  SkuaAMGFaultKind kind;
  PetscInt         level, row; /* the finest level is 0 */
} SkuaAMGFault;

/* Each level has at most half the rows of the one before in practice, so no matrix comes near this. */
enum { SKUA_AMG_MOST_LEVELS = 40 };

typedef struct SkuaAMGData *SkuaAMG;

/* The finest level: a matrix of PETSc's, or else a packed one. */
typedef struct {
  Mat      matrix;
  SkuaDist packed;
} SkuaAMGSource;

/* Builds the hierarchy of a square, assembled matrix, and keeps no reference to that. After a fault or an error, *amg is NULL. */
PetscErrorCode SkuaAMGCreate(SkuaAMGSource A, const SkuaAMGSettings *settings, SkuaAMGHints hints, SkuaAMG *amg, SkuaAMGFault *fault);

/* Makes the levels of A with the interpolations that are there. If those do not serve, or after an error, it destroys the hierarchy. */
PetscErrorCode SkuaAMGRefresh(SkuaAMGSource A, SkuaAMG *amg);
PetscErrorCode SkuaAMGDestroy(SkuaAMG *amg);

/* False if the program wrote to A's arrays before the set-up, which did not see that. Only the first call after a set-up does any work. */
PetscErrorCode SkuaAMGIsOf(SkuaAMG amg, Mat A, PetscBool *is_of);

/* x = one V-cycle for b, or its transpose, on two different device arrays. */
PetscErrorCode SkuaAMGCycle(SkuaAMG amg, PetscBool transposed, const PetscScalar *b, PetscScalar *x);

/* A level's sizes, over all ranks. */
typedef struct {
  PetscInt64 rows, ranks; /* that have rows */
  PetscInt64 entries;     /* of the Galerkin product */
  PetscInt64 stored;      /* those of them that the cycle reads */
  PetscInt64 bytes;       /* on the device, with its transfers and vectors */
  PetscBool  single, direct;
} SkuaAMGLevelInfo;

PetscInt       SkuaAMGLevelCount(SkuaAMG amg);
PetscReal      SkuaAMGThreshold(SkuaAMG amg);
PetscErrorCode SkuaAMGGetLevelInfo(SkuaAMG amg, PetscInt level, SkuaAMGLevelInfo *info);
