/* Vectors. These functions take a standard vector as well as a skua one. It is then copied to the device for each call, and back if the
   call writes it. */
#ifndef SKUA_VEC_H
#define SKUA_VEC_H

#include <petscvec.h>
#include <skua/core.h>

/* For VecSetType() and -vec_type. The first is the second on one rank, and the third on more. */
#define VECSKUA    "skua"
#define VECSEQSKUA "seqskua"
#define VECMPISKUA "mpiskua"

/* Sets `*array` to this rank's entries of `v` in device memory, for the caller's own kernels on SkuaGetStream(). They are first copied to
   the device if the host's are newer. The array may be NULL if the rank has no entries. It stays the vector's: do not free it, and do not
   use the vector until the matching restore. Not collective.

   The plain form is for reading and writing, `Read` for reading only, and `Write` for setting every entry: that leaves the contents
   undefined, and saves the copy. The two that write fail on a vector that is locked for reading. */
SKUA_EXTERN PetscErrorCode SkuaVecGetDeviceArray(Vec v, PetscScalar **array);
SKUA_EXTERN PetscErrorCode SkuaVecGetDeviceArrayRead(Vec v, const PetscScalar **array);
SKUA_EXTERN PetscErrorCode SkuaVecGetDeviceArrayWrite(Vec v, PetscScalar **array);

/* Gives back the `array` that the matching get took from `v`; it may not be used afterwards. Kernels that were launched on
   SkuaGetStream() need not have ended. After a form that writes, the device's entries are the vector's values. Not collective. */
SKUA_EXTERN PetscErrorCode SkuaVecRestoreDeviceArray(Vec v, PetscScalar **array);
SKUA_EXTERN PetscErrorCode SkuaVecRestoreDeviceArrayRead(Vec v, const PetscScalar **array);
SKUA_EXTERN PetscErrorCode SkuaVecRestoreDeviceArrayWrite(Vec v, PetscScalar **array);

/* VecStrideSet() on the device: sets component `start` of every block of `v` to `value`. `start` is from 0 to one less than the block
   size. Logically collective. */
SKUA_EXTERN PetscErrorCode SkuaVecStrideSet(Vec v, PetscInt start, PetscScalar value);

/* Sets `value` to the largest |x_i|, and `index` to the lowest global i that has it. `index` may be NULL, on all ranks or on none.
   An empty vector gives 0 at -1. Collective; every rank gets the result. */
SKUA_EXTERN PetscErrorCode SkuaVecMaxAbs(Vec x, PetscInt *index, PetscReal *value);

typedef enum { SKUA_SCAN_INCLUSIVE, SKUA_SCAN_EXCLUSIVE } SkuaScanType;

/* Sets y_i to x_0 + ... + x_i, where i is the global index, or to x_0 + ... + x_(i-1) if `type` is exclusive. `y` is the caller's vector,
   with the same local size as `x`, and may be `x`. Collective. */
SKUA_EXTERN PetscErrorCode SkuaVecCumulativeSum(Vec x, SkuaScanType type, Vec y);

#endif
