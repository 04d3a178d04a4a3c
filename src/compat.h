/* Where PETSc's versions differ. Each macro is named for the feature. */
#pragma once

#include <skua/core.h>

#define SKUA_HAVE_VEC_MAXPBY           PETSC_VERSION_GE(3, 20, 0)
#define SKUA_VEC_SET_TYPE_KEEPS_VALUES PETSC_VERSION_GE(3, 20, 0)

/* Whether MatConvert() of mpibaij replaces the source's off-diagonal block. */
#define SKUA_CONVERSION_REBUILDS_MPIBAIJ PETSC_VERSION_LT(3, 20, 0)

/* What VecPointwiseDivide() makes of 0/0. */
#define SKUA_ZERO_BY_ZERO (PETSC_VERSION_GE(3, 26, 0) ? 1.0 : 0.0)

#if SKUA_HAVE_VEC_MAXPBY
  #define SKUA_VEC_MAXPBY_OP(function) .maxpby = (function),
#else
  #define SKUA_VEC_MAXPBY_OP(function)
#endif

#define SKUA_HAVE_PC_MAT_APPLY_TRANSPOSE PETSC_VERSION_GE(3, 24, 0)

#if SKUA_HAVE_PC_MAT_APPLY_TRANSPOSE
  #define SKUA_PC_MAT_APPLY_TRANSPOSE_OP(function) .matapplytranspose = (function),
#else
  #define SKUA_PC_MAT_APPLY_TRANSPOSE_OP(function)
#endif

/* What a destructor of a context is given: the context, or its address. */
#if PETSC_VERSION_GE(3, 23, 0)
  #define SKUA_CONTAINER_DATA(argument)                  (*(void **)(argument))
  #define SKUA_CONTAINER_SET_DESTROY(container, destroy) PetscContainerSetCtxDestroy(container, (PetscCtxDestroyFn *)(destroy))
#else
  #define SKUA_CONTAINER_DATA(argument)                  (argument)
  #define SKUA_CONTAINER_SET_DESTROY(container, destroy) PetscContainerSetUserDestroy(container, destroy)
#endif

#if PETSC_VERSION_GE(3, 25, 0)
  #define SKUA_PRODUCT_DATA(argument) (*(void **)(argument))
#else
  #define SKUA_PRODUCT_DATA(argument) (argument)
#endif

#if PETSC_VERSION_GE(3, 26, 0)
  #define SKUA_KSP_ORTHOGONALIZE_TWICE(ksp) KSPOrthogonalizationSetCGSRefinementType(ksp, KSP_ORTHOGONALIZATION_CGS_REFINE_ALWAYS)
#else
  #define SKUA_KSP_ORTHOGONALIZE_TWICE(ksp) KSPGMRESSetCGSRefinementType(ksp, KSP_GMRES_CGS_REFINE_ALWAYS)
#endif

/* Whether a solver scales its matrix and b by the diagonal. */
#if PETSC_VERSION_GE(3, 26, 0)
  #define SKUA_KSP_SCALES_DIAGONALLY(ksp) PETSC_FALSE
#else
  #define SKUA_KSP_SCALES_DIAGONALLY(ksp) ((ksp)->dscale)
#endif

/* The counters of a preconditioner's matrix, as they were at its last set-up. */
#if PETSC_VERSION_GE(3, 26, 0)
  #define SKUA_PC_SEEN_STATE(pc)         ((pc)->matstate.state)
  #define SKUA_PC_SEEN_NONZERO_STATE(pc) ((pc)->matstate.nonzerostate)
#else
  #define SKUA_PC_SEEN_STATE(pc)         ((pc)->matstate)
  #define SKUA_PC_SEEN_NONZERO_STATE(pc) ((pc)->matnonzerostate)
#endif

/* How a star forest counts the ranks that it talks to. */
#if PETSC_VERSION_GE(3, 22, 0)
typedef PetscMPIInt SkuaRankCount;
#else
typedef PetscInt          SkuaRankCount;
#endif

/* The second argument of a type's setfromoptions. */
#if PETSC_VERSION_GE(3, 23, 0)
typedef PetscOptionItems SkuaOptionItems;
#else
typedef PetscOptionItems *SkuaOptionItems;
#endif
