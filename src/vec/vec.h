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
