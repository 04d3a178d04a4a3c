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

/* Residuals and sparse grids are not in a complex core. A call to them then gets this message from the compiler. */
#if SKUA_COMPLEX
  #define SKUA_EXTERN_REAL SKUA_EXTERN __attribute__((error("Skua's residuals and sparse grids need a PETSc with real scalars")))
#else
  #define SKUA_EXTERN_REAL SKUA_EXTERN
#endif

#if PETSC_VERSION_LT(3, 19, 0) && !defined(PETSC_SUCCESS)
  #define PETSC_SUCCESS 0
#endif

/* Registers Skua's types and reads its options, as -dll_append does. It takes no arguments. Call it after PetscInitialize();
   PetscFinalize() undoes it. A second call does nothing. Collective on PETSC_COMM_WORLD. */
SKUA_EXTERN PetscErrorCode SkuaInitializePackage(void);

/* Sets *stream to the cudaStream_t or hipStream_t that all of Skua's kernels and copies run on, or to NULL on a CPU back end.
   It also starts the work that Skua has deferred, so a kernel launched on the stream now runs after all that was asked of Skua before.
   Call it again before each launch, and before ending a capture of the stream. It is always the same stream.
   Skua owns the stream, which lasts until the process ends: do not destroy it. Not collective. */
SKUA_EXTERN PetscErrorCode SkuaGetStream(void **stream);

/* Starts the deferred work, and waits until Skua's stream and the default streams of its device are idle. It takes no arguments.
   Not collective. */
SKUA_EXTERN PetscErrorCode SkuaSynchronize(void);

#endif
