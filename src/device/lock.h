/* Page-locks PETSc's arrays, which makes copies to and from them four times as fast. */
#pragma once

#include "compat.h"

/* `array` must be the start of what PetscMalloc() gave, or else be unlocked before it is freed. A small array is left alone. */
PetscErrorCode SkuaLockArray(void *array, size_t bytes);

/* Does nothing to an array that is not locked. */
void SkuaUnlockArray(const void *array);
void SkuaUnlockAll(void);
int  SkuaLockedArrays(void);

/* How many of these bytes, from the first on, are either all locked or all unlocked. */
size_t SkuaBytesToLockBoundary(const void *memory, size_t bytes);
