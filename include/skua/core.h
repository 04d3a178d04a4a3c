/* Starting Skua, and sharing its stream. */
#ifndef SKUA_CORE_H
#define SKUA_CORE_H

#include <petscsys.h>
#include <skua/config.h>

#ifdef __cplusplus
  #define SKUA_EXTERN extern "C" __attribute__((visibility("default")))
#else
  #define SKUA_EXTERN extern __attribute__((visibility("default")))
#endif

#if PETSC_VERSION_LT(3, 19, 0) && !defined(PETSC_SUCCESS)
  #define PETSC_SUCCESS 0
#endif

/* Registers Skua's types and reads its options, as -dll_append does. Call it after PetscInitialize().
   Collective on PETSC_COMM_WORLD. A second call does nothing. */
SKUA_EXTERN PetscErrorCode SkuaInitializePackage(void);

/* Gives the cudaStream_t or hipStream_t that all of Skua's kernels run on, or NULL on a CPU back end.
   A kernel launched on it now runs after all that was asked of Skua before. Not collective. */
SKUA_EXTERN PetscErrorCode SkuaGetStream(void **stream);

/* Waits until the stream is idle. Not collective. */
SKUA_EXTERN PetscErrorCode SkuaSynchronize(void);

#endif
