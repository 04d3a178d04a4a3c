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
  Vec          vector; /* whose state this is */
  PetscScalar *device; /* allocated at first use, and only where memory is separate */
  SkuaValid    valid;
  int          transfers; /* of the whole array, either way */

  /* In place of `device`, once a group has worked on it. All ranks then have the same `valid`, and each transfer is collective. */
  SkuaGroup group;
  Vec       twin; /* on the driver */

  /* While someone else holds the host array, it is kept up to date; if they may write, it alone is trusted. */
  PetscInt  readers, writers; /* between VecGetArray() or VecGetArrayRead() and the restore */
  PetscBool placed;           /* by VecPlaceArray() */
  PetscBool shared;           /* adopted, though the program may have a pointer to the array */

  /* A sub-vector or local vector is a window on `base`, and has no data of its own meanwhile. */
  Vec              base;
  Vec              whole; /* in a group it is a copy of part of this, which is not referenced */
  PetscInt         offset;
  PetscObjectState state_when_opened;

  /* Of an adopted vector. */
  struct SkuaWorkspace *workspace;    /* NULL if its solver is gone */
  struct Vec_Skua      *next, **link; /* in the workspace's list */
  Vec                   local_form;   /* which shares its host array, if it has ghosts */

  struct _VecOps standard;
} Vec_Skua;

PetscErrorCode SkuaVecGetState(Vec v, Vec_Skua **state);

/* A vector with state always has the operations that keep its two arrays in step. Awake, it has Skua's others too. */
void      SkuaVecSetAwake(const Vec_Skua *state, PetscBool awake);
PetscBool SkuaVecHasState(Vec v);

/* SkuaVecAttach() without a start of the device, which a rank that hands its rows over never needs. */
PetscErrorCode SkuaVecAddState(Vec v);

/* Whether attaching v would replace an operation that the program has set. */
PetscBool SkuaVecIsCustomized(Vec v);

/* Whether v's type is one of Skua's by name. */
PetscBool SkuaVecIsNamed(Vec v);

/* Makes the standard vector w what the attached vector v is: of type skua, or adopted. */
PetscErrorCode SkuaVecAttachLike(Vec v, Vec w);

/* Where v's entries lie on the host, valid or not. */
PetscErrorCode SkuaVecFindHostArray(Vec v, PetscScalar **array);

/* Makes the host array valid, and marks the device's stale. */
PetscErrorCode SkuaVecMoveToHost(Vec v, Vec_Skua *state);

/* foreign.c: opening and closing a vector that cannot keep its entries on this group's device, or for NULL on this rank's. */
PetscBool      SkuaVecIsForeign(SkuaGroup group, Vec v);
PetscErrorCode SkuaVecOpenForeign(SkuaGroup group, Vec v, SkuaAccess access, PetscScalar **array);
PetscErrorCode SkuaVecCloseForeign(SkuaGroup group, Vec v, SkuaAccess access, PetscScalar **array);
PetscErrorCode SkuaVecOpenForeignTwin(SkuaGroup group, Vec v, SkuaAccess access, Vec *twin);
PetscErrorCode SkuaVecCloseForeignTwin(SkuaGroup group, Vec v, SkuaAccess access, Vec *twin);

/* twin.c. All are collective. */

/* The twin is NULL unless the rank drives. Its array on the device is allocated. */
PetscErrorCode SkuaTwinCreate(SkuaGroup group, PetscLayout map, Vec *twin);
PetscErrorCode SkuaTwinUpload(SkuaGroup group, PetscInt n, const PetscScalar host[], Vec twin);
PetscErrorCode SkuaTwinDownload(SkuaGroup group, Vec twin, PetscInt n, PetscScalar host[]);

/* Copies between `part`, and the entries of `whole` that start at `offset` on each rank. */
PetscErrorCode SkuaVecCopyRuns(SkuaGroup group, Vec whole, PetscInt offset, Vec part, PetscBool to_part);

/* The start of the data of PETSc's standard vectors. */
typedef struct {
  VECHEADER
} SkuaVecHeader;

/* Each file's part of the table of operations. */
extern const struct _VecOps SkuaVecStorageOps, SkuaVecWindowOps, SkuaVecLazyArrayOps, SkuaVecArithmeticOps, SkuaVecReductionOps;

/* Frees the MPI operations that reductions made. */
PetscErrorCode SkuaVecFinalizeReductions(void);
