/* What a Skua matrix adds to PETSc's aij. PETSc's host arrays are always valid, and the device has a copy of them: the mirror.

   A parallel aij matrix keeps a rank's rows in two sequential matrices, its blocks: one for the rank's own columns, and one for the other
   columns, the ghosts. A sequential matrix counts as its own only block. Each block has its own mirror. */
#pragma once

#include "device/subclass.h"
#include "halo/halo.h"
#include "interop/layout/values.h"
#include "mat/mat.h"

/* A block's state counters and host arrays at some moment. */
typedef struct {
  PetscObjectState state, nonzero_state;
  skua_csr         host;
} SkuaStamp;

typedef enum { SKUA_WHOLE, SKUA_DIAGONAL_BLOCK, SKUA_OFF_DIAGONAL_BLOCK } SkuaRole;

/* Zero, unless the matrix joins the blocks of a group. */
typedef struct {
  int             ranks;  /* of that group */
  const PetscInt *levels; /* of its rows, from those ranks, while its factor is being analysed */
} SkuaOrigin;

/* In spptr. MatHeaderMerge() moves it between matrices or drops it, so it points to none, and can be made anew at any time. */
typedef struct {
  /* Of a block. */
  SkuaRole     role;
  SkuaStamp    stamp; /* when the mirror was last brought up to date */
  skua_layout *layout, *transpose;
  PetscBool    values_stale, transpose_stale;
  PetscBool    values_suspect;  /* the next use compares hashes even if the state has not risen */
  PetscBool    rise_is_suspect; /* if the state has risen, the next use compares hashes before it uploads */
  PetscInt64   version;         /* of the values on the device; no two are alike, even of different matrices */
  PetscBool    written_back;    /* before, to the array in the stamp */
  SkuaOrigin   origin;

  /* Of either. */
  struct SkuaAssemblyData *coo;         /* where the entries of MatSetPreallocationCOO() go; assembly/coo.c owns it */
  PetscBool                in_coo_call; /* MatSetValuesCOO() has set the values, and is about to assemble */

  /* Of a parallel matrix. */
  PetscObjectState state_seen; /* its own state, when the blocks' mirrors were last judged */
  SkuaHalo         halo;
  PetscInt         ghost_count, *ghost_columns; /* that the halo was made for */
  PetscScalar     *ghosts;                      /* on the device */
  Vec              scratch;                     /* for SOR */
} Mat_Skua;

enum { SKUA_OWN, SKUA_GHOST };

/* A matrix's rows on this rank. */
typedef struct {
  int             count;
  Mat             block[2]; /* by SKUA_OWN and SKUA_GHOST */
  PetscInt        ghost_count;
  const PetscInt *ghost_columns; /* the global number of each column of the second block, rising */
} SkuaBlocks;

/* Not by the type's name, which MatHeaderMerge() hides from the destructor. */
static inline PetscBool SkuaMatIsParallel(Mat A)
{
  return (PetscBool)(A->ops->getghosts != NULL);
}
