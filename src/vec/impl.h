/* What a Skua vector adds to PETSc's standard one. */
#pragma once

#include "vec/vec.h"

typedef enum {
  SKUA_ON_HOST,
  SKUA_ON_DEVICE,
  SKUA_ON_BOTH,
  SKUA_ZERO_ON_HOST,   /* new, so the device can have it without a copy */
  SKUA_ZERO_UNWRITTEN, /* the same, but not even the host's array has been cleared yet */
} SkuaValid;

typedef struct {
  PetscScalar *device; /* allocated at first use, and only where memory is separate */
  SkuaValid    valid;
  int          transfers; /* of the whole array, either way */

  /* While someone else holds the host array, it is kept up to date; if they may write, it alone is trusted. */
  PetscInt  readers, writers;
  PetscBool placed;

  /* A sub-vector or local vector is a window on `base`, and has no data of its own meanwhile. */
  Vec              base;
  PetscInt         offset;
  PetscObjectState state_when_opened;

  struct _VecOps standard;
} Vec_Skua;

PetscErrorCode SkuaVecGetState(Vec v, Vec_Skua **state);

/* Gives w the name of v's type, if that is one of Skua's. */
PetscErrorCode SkuaVecInheritName(Vec v, Vec w);

/* Makes the host array valid, and marks the device's stale. */
PetscErrorCode SkuaVecMoveToHost(Vec v, Vec_Skua *state);

/* The start of the data of PETSc's standard vectors. */
typedef struct {
  VECHEADER
} SkuaVecHeader;

/* Each file's part of the table of operations. */
extern const struct _VecOps SkuaVecStorageOps, SkuaVecWindowOps, SkuaVecArithmeticOps, SkuaVecReductionOps;

/* Frees the MPI operations that reductions made. */
PetscErrorCode SkuaVecFinalizeReductions(void);
