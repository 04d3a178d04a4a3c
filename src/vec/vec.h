/* Vectors, for the layers above. */
#pragma once

#include "device/device.h"

#include <skua/vec.h>
#include <petsc/private/vecimpl.h>

typedef enum { SKUA_READ = 1, SKUA_WRITE = 2, SKUA_READ_WRITE = 3 } SkuaAccess;

PetscErrorCode SkuaVecRegister(void);

/* Whether v computes on the device, whatever its type is called. */
PetscBool SkuaVecIsAttached(Vec v);

/* Gives a standard vector Skua's operations; its type keeps its name. Detaching leaves any vector with PETSc's alone, and its host
   array valid. */
PetscErrorCode SkuaVecAttach(Vec v);
PetscErrorCode SkuaVecDetach(Vec v);

/* adoption.c: standard vectors under -skua. An adopted vector is attached while it is awake. Asleep it has PETSc's arithmetic,
   and its entries stay where they are until someone asks for them. The duplicates of one that is awake are adopted too. */
typedef enum { SKUA_PLAIN, SKUA_ASLEEP, SKUA_AWAKE, SKUA_NAMED /* of type skua, and so always attached */ } SkuaVecMode;

SkuaVecMode SkuaVecGetMode(Vec v);

/* Does nothing to a named vector, nor to one that cannot be adopted. */
PetscErrorCode SkuaVecSetMode(Vec v, SkuaVecMode mode);

/* Whether v is standard with PETSc's own operations, adopted already, or named. */
PetscErrorCode SkuaVecIsAdoptable(Vec v, PetscBool *adoptable);

/* Wakes all adopted vectors or puts them to sleep, unless that was the last thing asked for. */
void      SkuaVecWakeAll(PetscBool awake);
PetscBool SkuaVecAllAwake(void);

/* Hands v's host array to someone who may read or write it without telling. The second tells Skua of zeros that it need not upload. */
PetscErrorCode SkuaVecExpose(Vec v);
PetscErrorCode SkuaVecAssumeZero(Vec v);

/* Calls `visit` on v or, if that is nested, on its parts. */
PetscErrorCode SkuaVecForEachPart(Vec v, PetscErrorCode (*visit)(Vec, void *), void *context);

/* promise.c. The first gives what held before. Claiming gives the vector that has last promised its array for this access, or NULL. */
PetscBool      SkuaVecPromiseArrays(PetscBool promise);
Vec            SkuaVecClaim(SkuaAccess access);
PetscErrorCode SkuaVecKeepPromise(Vec v, SkuaAccess access);

/* Any vector's local entries on the device. Unlike SkuaVecGetDeviceArray(), these leave deferred operations waiting. */
PetscErrorCode SkuaVecOpen(Vec v, SkuaAccess access, PetscScalar **array);
PetscErrorCode SkuaVecClose(Vec v, SkuaAccess access, PetscScalar **array);

/* Fails unless v, called `name`, has as many entries here and in all as a matrix has `what`. */
PetscErrorCode SkuaVecCheckSizes(Vec v, PetscLayout layout, const char *name, const char *what);

/* Entry i of a fixed vector that has no structure: magnitudes between 1 and 2, of either sign. */
static inline PetscScalar SkuaNoise(PetscInt i)
{
  uint64_t bits = ((uint64_t)i + 1) * 0x9e3779b97f4a7c15U;

  bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93U;
  return (bits >> 63 ? -1 : 1) * (1 + (double)(bits >> 11 & 0xffffff) / 0x1000000);
}

/* VecNorm() by Skua's kernels, which keep a NaN, for a vector of any type. */
PetscErrorCode SkuaVecNormOnDevice(Vec x, NormType type, PetscReal *norm);

/* Turns each rank's norm into that of the whole, without overflow, and keeping a NaN. Collective. */
PetscErrorCode SkuaJoinNorms(MPI_Comm comm, NormType type, PetscReal *norm);
