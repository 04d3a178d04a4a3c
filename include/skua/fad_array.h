/* A device array of numbers with derivatives, for C++ kernels that use <skua/fad/partition.hpp>. */
#ifndef SKUA_FAD_ARRAY_H
#define SKUA_FAD_ARRAY_H

#include <skua/core.h>

typedef struct SkuaFadArrayData *SkuaFadArray;

/* Makes an array on this rank's device, with all values and derivatives zero. Not collective.
     count        how many scalars it holds
     derivatives  how many each has, which may be none
     array        the result, which the caller destroys */
SKUA_EXTERN_REAL PetscErrorCode SkuaFadArrayCreate(PetscInt count, PetscInt derivatives, SkuaFadArray *array);

/* Frees *array, which may be NULL, and sets it to NULL. Not collective. */
SKUA_EXTERN_REAL PetscErrorCode SkuaFadArrayDestroy(SkuaFadArray *array);

/* Sets every scalar of the array. Not collective.
     values    one for each scalar
     variable  for each scalar, which of its derivatives is 1, while the others are 0; or a negative number for a constant
   Both lists are on the host, and stay the caller's. */
SKUA_EXTERN_REAL PetscErrorCode SkuaFadArraySeed(SkuaFadArray array, const PetscScalar values[], const PetscInt variable[]);

/* Copies the array into the caller's memory on the host, after the kernels that are on SkuaGetStream(). Not collective.
     values       room for one for each scalar, or NULL
     derivatives  room for all derivatives of each scalar in turn, or NULL */
SKUA_EXTERN_REAL PetscErrorCode SkuaFadArrayGetValues(SkuaFadArray array, PetscScalar values[], PetscScalar derivatives[]);

/* Gives the address on the device that a skua::fad::Array needs, for kernels on SkuaGetStream(). Not collective.
     numbers  the result: each scalar's value, then its derivatives. It stays the array's, needs no restoring, and is valid until the
              array is destroyed */
SKUA_EXTERN_REAL PetscErrorCode SkuaFadArrayGetDeviceArray(SkuaFadArray array, PetscScalar **numbers);

#endif
