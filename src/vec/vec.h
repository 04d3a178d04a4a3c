/* Vectors, for the layers above. */
#pragma once

#include "device/device.h"

#include <skua/vec.h>
#include <petsc/private/vecimpl.h>

typedef enum { SKUA_READ = 1, SKUA_WRITE = 2, SKUA_READ_WRITE = 3 } SkuaAccess;

PetscErrorCode SkuaVecRegister(void);

/* Whether v has Skua's operations, whatever its type is called. */
PetscBool SkuaVecIsAttached(Vec v);

/* Gives a standard vector Skua's operations. Its type keeps its name. */
PetscErrorCode SkuaVecAttach(Vec v);

/* Any vector's local entries on the device. Unlike SkuaVecGetDeviceArray(), these leave deferred operations waiting. */
PetscErrorCode SkuaVecOpen(Vec v, SkuaAccess access, PetscScalar **array);
PetscErrorCode SkuaVecClose(Vec v, SkuaAccess access, PetscScalar **array);

/* Fails unless v, called `name`, has as many entries here and in all as a matrix has `what`. */
PetscErrorCode SkuaVecCheckLayout(Vec v, PetscLayout layout, const char *name, const char *what);

/* Turns each rank's norm into that of the whole, without overflow, and keeping a NaN. Collective. */
PetscErrorCode SkuaJoinNorms(MPI_Comm comm, NormType type, PetscReal *norm);
