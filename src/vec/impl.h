/* What a Skua vector adds to PETSc's standard one. */
#pragma once

#include "device/subclass.h"
#include "vec/vec.h"

typedef enum {
  SKUA_ON_HOST,
  SKUA_ON_DEVICE,
  SKUA_ON_BOTH,
  SKUA_ZERO_ON_HOST,   /* new, so the device can have it without a copy */
  SKUA_ZERO_UNWRITTEN, /* the same, but not even the host's array has been cleared yet */
} SkuaValid;

typedef struct Vec_Skua {
  PetscScalar *device; /* allocated at first use, and only where memory is separate */
  SkuaValid    valid;
  int          transfers; /* of the whole array, either way */

  /* While someone else holds the host array, it is kept up to date; if they may write, it alone is trusted. */
  PetscInt  readers, writers;
  PetscBool placed;
  PetscInt  promises[2]; /* of the host array, for reading and for writing, that have not been kept */

  /* A sub-vector or local vector is a window on `base`, and has no data of its own meanwhile. */
  Vec              base;
  PetscInt         offset;
  PetscObjectState state_when_opened;

  /* Of an adopted vector, which is in a list of them all. */
  Vec              adopted; /* itself */
  struct Vec_Skua *next, **link;
  Vec              local_form; /* which shares its host array, if it has ghosts */

  struct _VecOps standard;
} Vec_Skua;

PetscErrorCode SkuaVecGetState(Vec v, Vec_Skua **state);

/* Switches between all of Skua's operations, and only those that keep the two arrays in step. */
void SkuaVecSetOperations(Vec v, const Vec_Skua *state, PetscBool awake);

/* Whether v has the latter, and whether the former would replace an operation that the program has set. */
PetscBool SkuaVecHasState(Vec v);
PetscBool SkuaVecIsCustomized(Vec v);

/* Takes v off the list of adopted vectors, if it is on it. */
PetscErrorCode SkuaVecDisown(Vec_Skua *state);

/* ghosts.c: makes a ghosted vector's local form fetch the entries before it lends its array, or no longer. */
PetscErrorCode SkuaVecWatchLocalForm(Vec v, Vec_Skua *state);
PetscErrorCode SkuaVecUnwatchLocalForm(Vec_Skua *state);

/* Whether v's type is one of Skua's by name. If so, the second gives w that name. */
PetscBool      SkuaVecIsNamed(Vec v);
PetscErrorCode SkuaVecInheritName(Vec v, Vec w);

/* Where v's entries lie on the host, valid or not. */
PetscErrorCode SkuaVecFindHostArray(Vec v, PetscScalar **array);

/* Makes the host array valid, and marks the device's stale. */
PetscErrorCode SkuaVecMoveToHost(Vec v, Vec_Skua *state);

/* The start of the data of PETSc's standard vectors. */
typedef struct {
  VECHEADER
} SkuaVecHeader;

/* Each file's part of the table of operations. */
extern const struct _VecOps SkuaVecStorageOps, SkuaVecWindowOps, SkuaVecPromiseOps, SkuaVecArithmeticOps, SkuaVecReductionOps;

/* Frees the MPI operations that reductions made. */
PetscErrorCode SkuaVecFinalizeReductions(void);
