/* Vectors, for the layers above. */
#pragma once

#include "group/group.h"

#include <skua/vec.h>
#include <petsc/private/vecimpl.h>

typedef enum { SKUA_READ = 1, SKUA_WRITE = 2, SKUA_READ_WRITE = 3 } SkuaAccess;

/* A vector that is destroyed when it goes out of scope. */
#define SKUA_VEC(name) SKUA_SCOPED_BY(SkuaVecLeave) Vec name = NULL

static inline void SkuaVecLeave(Vec *v)
{
  (void)VecDestroy(v);
}

PetscErrorCode SkuaVecRegister(void);

/* Whether v computes on the device, whatever its type is called. */
PetscBool SkuaVecIsAttached(Vec v);

/* Gives a standard vector Skua's operations; its type keeps its name. Detaching leaves any vector with PETSc's alone, and its host
   array valid. */
PetscErrorCode SkuaVecAttach(Vec v);
PetscErrorCode SkuaVecDetach(Vec v);

/* Tells Skua that v holds zeros, which it then need not upload. */
PetscErrorCode SkuaVecAssumeZero(Vec v);

/* For an attached vector that is about to be overwritten: it may become zeros, which neither side then has to copy from the other. */
PetscErrorCode SkuaVecDiscard(Vec v);

/* For such a vector while it is not attached. A VecSet() to zero, as KSPSolve() makes, then leaves its host array stale. */
PetscErrorCode SkuaVecSpareClearing(Vec v);

/* Any vector's local entries on the device. Unlike SkuaVecGetDeviceArray(), these do not launch the operations that are waiting to be
   fused. A vector that is not attached is copied there and back. */
PetscErrorCode SkuaVecOpen(Vec v, SkuaAccess access, PetscScalar **array);
PetscErrorCode SkuaVecClose(Vec v, SkuaAccess access, PetscScalar **array);

/* In a solve that groups hand to their drivers, the group that works on v. Otherwise NULL. */
SkuaGroup SkuaVecGetGroup(Vec v);

/* The same as the two above, for SkuaGroupLength() entries. With a group they are collective, and the array is NULL unless it drives. */
PetscErrorCode SkuaVecOpenIn(SkuaGroup group, Vec v, SkuaAccess access, PetscScalar **array);
PetscErrorCode SkuaVecCloseIn(SkuaGroup group, Vec v, SkuaAccess access, PetscScalar **array);

/* Those entries as a vector of type skua, which is NULL on a rank that does not drive. The group must not be NULL. */
PetscErrorCode SkuaVecOpenTwin(SkuaGroup group, Vec v, SkuaAccess access, Vec *twin);
PetscErrorCode SkuaVecCloseTwin(SkuaGroup group, Vec v, SkuaAccess access, Vec *twin);

/* Fails unless v, called `name`, has as many entries here and in all as a matrix has `what`. */
PetscErrorCode SkuaVecCheckSizes(Vec v, PetscLayout map, const char *name, const char *what);

/* Entry i of a fixed vector that has no structure: magnitudes between 1 and 2, of either sign. */
static inline PetscScalar SkuaNoise(PetscInt i)
{
  uint64_t bits = ((uint64_t)i + 1) * 0x9e3779b97f4a7c15U;

  bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93U;
  return (bits >> 63 ? -1 : 1) * (1 + (PetscReal)(bits >> 11 & 0xffffff) / 0x1000000);
}

/* VecNorm() by Skua's kernels, which keep a NaN, for a vector of any type. */
PetscErrorCode SkuaVecNormOnDevice(Vec x, NormType type, PetscReal *norm);

/* Turns each rank's norm into that of the whole, without overflow, and keeping a NaN. Collective. */
PetscErrorCode SkuaJoinNorms(MPI_Comm comm, NormType type, PetscReal *norm);
