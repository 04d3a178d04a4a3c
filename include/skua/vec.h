/* Vectors. These functions take a vector of any type: a standard one is copied to the device and back. */
#ifndef SKUA_VEC_H
#define SKUA_VEC_H

#include <petscvec.h>
#include <skua/core.h>

#define VECSKUA    "skua"
#define VECSEQSKUA "seqskua"
#define VECMPISKUA "mpiskua"

/* Lend this rank's entries in device memory, for kernels on SkuaGetStream(). The vector owns the array, and must not be
   used until the matching restore. `Write` leaves the contents undefined, and saves a copy. Not collective. */
SKUA_EXTERN PetscErrorCode SkuaVecGetDeviceArray(Vec v, PetscScalar **array);
SKUA_EXTERN PetscErrorCode SkuaVecGetDeviceArrayRead(Vec v, const PetscScalar **array);
SKUA_EXTERN PetscErrorCode SkuaVecGetDeviceArrayWrite(Vec v, PetscScalar **array);
SKUA_EXTERN PetscErrorCode SkuaVecRestoreDeviceArray(Vec v, PetscScalar **array);
SKUA_EXTERN PetscErrorCode SkuaVecRestoreDeviceArrayRead(Vec v, const PetscScalar **array);
SKUA_EXTERN PetscErrorCode SkuaVecRestoreDeviceArrayWrite(Vec v, PetscScalar **array);

/* VecStrideSet() on the device: sets component `start` of every block. Logically collective. */
SKUA_EXTERN PetscErrorCode SkuaVecStrideSet(Vec v, PetscInt start, PetscScalar value);

/* Gives the largest |x_i| and the lowest global i that has it; `index` may be NULL. An empty vector gives 0 at -1. Collective. */
SKUA_EXTERN PetscErrorCode SkuaVecMaxAbs(Vec x, PetscInt *index, PetscReal *value);

typedef enum { SKUA_SCAN_INCLUSIVE, SKUA_SCAN_EXCLUSIVE } SkuaScanType;

/* Sets y_i to x_0 + ... + x_i, or to x_0 + ... + x_(i-1) if exclusive, across ranks. y may be x. Collective. */
SKUA_EXTERN PetscErrorCode SkuaVecCumulativeSum(Vec x, SkuaScanType type, Vec y);

#endif
