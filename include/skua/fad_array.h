/* A device array of numbers with derivatives, for C++ kernels that use <skua/fad/partition.hpp>. Nothing here is collective. */
#ifndef SKUA_FAD_ARRAY_H
#define SKUA_FAD_ARRAY_H

#include <skua/core.h>

typedef struct SkuaFadArrayData *SkuaFadArray;

/* All values and derivatives start as zero. */
SKUA_EXTERN PetscErrorCode SkuaFadArrayCreate(PetscInt count, PetscInt derivatives, SkuaFadArray *array);
SKUA_EXTERN PetscErrorCode SkuaFadArrayDestroy(SkuaFadArray *array);

/* Makes scalar i the independent variable number variable[i], or a constant if that is negative. Both lists are on the host. */
SKUA_EXTERN PetscErrorCode SkuaFadArraySeed(SkuaFadArray array, const PetscScalar values[], const PetscInt variable[]);

/* Copies to the host: a value for each scalar, and its derivatives one after another. Either may be NULL. */
SKUA_EXTERN PetscErrorCode SkuaFadArrayGetValues(SkuaFadArray array, PetscScalar values[], PetscScalar derivatives[]);

/* The numbers of a skua::fad::Array, for kernels on SkuaGetStream(). They stay the array's. */
SKUA_EXTERN PetscErrorCode SkuaFadArrayGetDeviceArray(SkuaFadArray array, PetscScalar **numbers);

#endif
