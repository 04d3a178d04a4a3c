/* Where PETSc's versions differ. Each macro is named for the feature. cmake/PetscFeatures.cmake finds those that a header shows. */
#pragma once

#include <skua/core.h>

#include <petsc_features.h>

/* For a change of behaviour alone. PETSc from git counts as the next release, and not as every later one. */
#define SKUA_PETSC_SINCE(minor) (PETSC_VERSION_MAJOR > 3 || PETSC_VERSION_MINOR + !PETSC_VERSION_RELEASE >= (minor))

#define SKUA_VEC_SET_TYPE_KEEPS_VALUES SKUA_PETSC_SINCE(20)

/* Whether MatConvert() of mpibaij replaces the source's off-diagonal block. */
#define SKUA_CONVERSION_REBUILDS_MPIBAIJ (!SKUA_PETSC_SINCE(20))

/* What VecPointwiseDivide() makes of 0/0. */
#define SKUA_ZERO_BY_ZERO (SKUA_PETSC_SINCE(26) ? 1.0 : 0.0)

#if SKUA_HAVE_VEC_MAXPBY
  #define SKUA_VEC_MAXPBY_OP(function) .maxpby = (function),
#else
  #define SKUA_VEC_MAXPBY_OP(function)
#endif

#if SKUA_HAVE_PC_MAT_APPLY_TRANSPOSE
  #define SKUA_PC_MAT_APPLY_TRANSPOSE_OP(function) .matapplytranspose = (function),
#else
  #define SKUA_PC_MAT_APPLY_TRANSPOSE_OP(function)
#endif

/* What a destructor of a context is given: the context, or its address. */
#if SKUA_HAVE_CONTAINER_CTX_DESTROY
  #define SKUA_CONTAINER_DATA(argument)                  (*(void **)(argument))
  #define SKUA_CONTAINER_SET_DESTROY(container, destroy) PetscContainerSetCtxDestroy(container, (PetscCtxDestroyFn *)(destroy))
#else
  #define SKUA_CONTAINER_DATA(argument)                  (argument)
  #define SKUA_CONTAINER_SET_DESTROY(container, destroy) PetscContainerSetUserDestroy(container, destroy)
#endif

#if SKUA_HAVE_PRODUCT_CTX_DESTROY
  #define SKUA_PRODUCT_DATA(argument) (*(void **)(argument))
#else
  #define SKUA_PRODUCT_DATA(argument) (argument)
#endif

#if SKUA_HAVE_KSP_ORTHOGONALIZATION
  #define SKUA_KSP_ORTHOGONALIZE_TWICE(ksp) KSPOrthogonalizationSetCGSRefinementType(ksp, KSP_ORTHOGONALIZATION_CGS_REFINE_ALWAYS)
#else
  #define SKUA_KSP_ORTHOGONALIZE_TWICE(ksp) KSPGMRESSetCGSRefinementType(ksp, KSP_GMRES_CGS_REFINE_ALWAYS)
#endif

/* Whether a solver scales its matrix and b by the diagonal. */
#if !SKUA_HAVE_KSP_DIAGONAL_SCALE
  #define SKUA_KSP_SCALES_DIAGONALLY(ksp) PETSC_FALSE
#else
  #define SKUA_KSP_SCALES_DIAGONALLY(ksp) ((ksp)->dscale)
#endif

/* The counters of a preconditioner's matrix, as they were at its last set-up. */
#if SKUA_HAVE_PC_MAT_STATE
  #define SKUA_PC_SEEN_STATE(pc)         ((pc)->matstate.state)
  #define SKUA_PC_SEEN_NONZERO_STATE(pc) ((pc)->matstate.nonzerostate)
#else
  #define SKUA_PC_SEEN_STATE(pc)         ((pc)->matstate)
  #define SKUA_PC_SEEN_NONZERO_STATE(pc) ((pc)->matnonzerostate)
#endif

/* How a star forest counts the ranks that it talks to. */
#if SKUA_HAVE_SF_MPI_RANK_COUNT
typedef PetscMPIInt SkuaRankCount;
#else
typedef PetscInt          SkuaRankCount;
#endif

/* The second argument of a type's setfromoptions. */
#if SKUA_HAVE_OPTION_ITEMS_HANDLE
typedef PetscOptionItems SkuaOptionItems;
#else
typedef PetscOptionItems *SkuaOptionItems;
#endif

/* A PETSc without MPI brings a stand-in for one rank. That lacks some functions, and never reports a request as done. */
#ifdef PETSC_HAVE_MPIUNI
  #undef MPI_Test
  #define MPI_Test(request, done, status) (*(done) = 1, MPI_Wait(request, status))
  #ifndef MPI_Ibarrier
    #define MPI_Ibarrier(comm, request) (*(request) = MPI_REQUEST_NULL, MPI_Barrier(comm))
  #endif
  #ifndef MPI_MAX_LIBRARY_VERSION_STRING
    #define MPI_MAX_LIBRARY_VERSION_STRING        8
    #define MPI_Get_library_version(text, length) (*(length) = sprintf(text, "none"), MPI_SUCCESS)
  #endif
#endif
