/* What a Skua matrix adds to PETSc's aij. PETSc's host arrays are always valid; the device has a mirror of them. */
#pragma once

#include "device/subclass.h"
#include "halo/halo.h"
#include "mat/mat.h"

/* What a sequential matrix looked like when it was mirrored. */
typedef struct {
  PetscObjectState state, nonzero_state;
  skua_csr         host;
} SkuaStamp;

typedef enum { SKUA_WHOLE, SKUA_DIAGONAL_BLOCK, SKUA_OFF_DIAGONAL_BLOCK } SkuaRole;

/* In spptr. MatHeaderMerge() moves it between matrices or drops it, so it points to none, and can be made anew at any time. */
typedef struct {
  /* Of a sequential matrix, or a block of a parallel one. */
  SkuaRole     role;
  SkuaStamp    stamp;
  skua_layout *layout, *transpose;
  PetscBool    values_stale, transpose_stale;

  /* Of a parallel matrix. */
  PetscObjectState state_seen;
  SkuaHalo         halo;
  PetscInt         ghost_count, *ghost_columns; /* that the halo was made for */
  PetscScalar     *ghosts;                      /* on the device */
} Mat_Skua;

PetscErrorCode SkuaMatGetState(Mat A, Mat_Skua **state);
PetscBool      SkuaMatIsParallel(Mat A);

/* The operations of seqaij or mpiaij, whichever A derives from. */
const struct _MatOps *SkuaMatInherited(Mat A);
SkuaSlot              SkuaMatInheritedFunction(Mat A, const char *name);

/* Attaches, and names the type seqaijskua or mpiaijskua. */
PetscErrorCode SkuaMatAdopt(Mat A);

/* A's rows on this rank. A sequential matrix is its own diagonal block, and has no other. */
typedef struct {
  Mat             diagonal, off_diagonal;
  const PetscInt *ghost_columns; /* the global number of each column of off_diagonal, rising */
} SkuaBlocks;

PetscErrorCode SkuaMatGetBlocks(Mat A, SkuaBlocks *blocks);

/* A block's mirror and its transpose, brought up to date. */
PetscErrorCode SkuaBlockGetLayout(Mat block, skua_layout **layout);
PetscErrorCode SkuaBlockGetTranspose(Mat block, skua_layout **transpose);

/* The exchange that fills state->ghosts with the entries of x that the off-diagonal block needs. Collective. */
PetscErrorCode SkuaMatGetHalo(Mat A, SkuaHalo *halo, PetscScalar **ghosts);

/* Frees all that is on the device. */
PetscErrorCode SkuaMatDropMirror(Mat_Skua *state);

/* Each file's part of the table of operations, and of the functions that PETSc looks up by name. */
extern const struct _MatOps SkuaMatMirrorOps, SkuaMatMultiplyOps, SkuaMatConvertOps;

PetscErrorCode MatRetrieveValues_Skua(Mat A);
PetscErrorCode MatProductSetFromOptions_Host(Mat C);
