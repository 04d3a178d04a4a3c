# Writes petsc_features.h, for src/compat.h. The features are read from PETSc's headers, because the version of a PETSc from git
# does not tell which of the next release's it has.

set(petsc_features "/* What the PETSc in use has. */\n")

# skua_petsc_feature(NAME HEADER PATTERN) defines SKUA_HAVE_<NAME> as whether a line of the header has the pattern.
function(skua_petsc_feature name header pattern)
  find_file(header_path ${header} PATHS ${PETSC_INCLUDE_DIRS} ${PETSC_INCLUDEDIR} NO_DEFAULT_PATH NO_CACHE REQUIRED)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header_path})
  file(STRINGS ${header_path} line REGEX "${pattern}" LIMIT_COUNT 1)
  string(COMPARE NOTEQUAL "${line}" "" found)
  set(petsc_features "${petsc_features}#define SKUA_HAVE_${name} ${found}\n" PARENT_SCOPE)
endfunction()

skua_petsc_feature(VEC_MAXPBY petsc/private/vecimpl.h "\\(\\*maxpby\\)")
skua_petsc_feature(PC_MAT_APPLY_TRANSPOSE petsc/private/pcimpl.h "\\(\\*matapplytranspose\\)")
skua_petsc_feature(PC_MAT_STATE petsc/private/pcimpl.h "^ *MatState +matstate")
skua_petsc_feature(OPTION_ITEMS_HANDLE petsc/private/pcimpl.h "setfromoptions\\)\\(PC, PetscOptionItems\\)")
skua_petsc_feature(CONTAINER_CTX_DESTROY petscsys.h " PetscContainerSetCtxDestroy\\(")
skua_petsc_feature(PRODUCT_CTX_DESTROY petsc/private/matimpl.h "PetscCtxDestroyFn +\\*destroy")
skua_petsc_feature(KSP_ORTHOGONALIZATION petscksp.h " KSPOrthogonalizationSetCGSRefinementType\\(")
skua_petsc_feature(KSP_DIAGONAL_SCALE petsc/private/kspimpl.h "PetscBool +dscale[^a-z0-9]")
skua_petsc_feature(SF_MPI_RANK_COUNT petscsf.h " PetscSFGetRootRanks\\(PetscSF, PetscMPIInt")

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/include/petsc_features.h CONTENT "${petsc_features}")
