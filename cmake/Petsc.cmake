# Finds PETSc and its MPI, and refuses a PETSc that Skua cannot serve.
# Gives the target Skua::petsc, PETSC_INDEX_BITS, PETSC_REAL_TYPE, SKUA_COMPLEX, PETSC_LIBRARY,
# and PETSC_BUILD (the name of this kind of PETSc).
# skua_describe_root is the folder that holds plugin/describe.c.

find_package(PkgConfig REQUIRED)
set(PETSC_DIR "$ENV{PETSC_DIR}" CACHE PATH "PETSc's prefix; empty for the one that pkg-config finds")
set(PETSC_ARCH "$ENV{PETSC_ARCH}" CACHE STRING "The build under PETSC_DIR, if PETSc is not installed")

set(petsc_module petsc)
if(PETSC_DIR)
  find_file(petsc_pc NAMES PETSc.pc petsc.pc PATHS "${PETSC_DIR}/${PETSC_ARCH}" "${PETSC_DIR}"
            PATH_SUFFIXES lib/pkgconfig lib64/pkgconfig NO_DEFAULT_PATH NO_CACHE)
  if(NOT petsc_pc)
    message(FATAL_ERROR "PETSC_DIR is ${PETSC_DIR}, but there is no lib/pkgconfig/PETSc.pc under it (PETSC_ARCH is '${PETSC_ARCH}').")
  endif()
  set(petsc_module ${petsc_pc})
endif()
pkg_check_modules(PETSC IMPORTED_TARGET ${petsc_module})
if(NOT PETSC_FOUND)
  message(FATAL_ERROR "No PETSc was found. Install it (Debian: libpetsc-real-dev), or set PETSC_DIR.")
endif()
if(PETSC_VERSION VERSION_LESS 3.18)
  message(FATAL_ERROR "Skua needs PETSc 3.18 or later, and found ${PETSC_VERSION} in ${PETSC_PREFIX}.")
endif()

find_file(petscconf petscconf.h PATHS ${PETSC_INCLUDE_DIRS} ${PETSC_INCLUDEDIR} NO_DEFAULT_PATH NO_CACHE REQUIRED)
file(STRINGS ${petscconf} petsc_macros REGEX "^#define PETSC_")
set(SKUA_COMPLEX OFF)
if(petsc_macros MATCHES "PETSC_USE_COMPLEX ")
  set(SKUA_COMPLEX ON)
endif()
if(petsc_macros MATCHES "PETSC_USE_REAL_DOUBLE ")
  set(PETSC_REAL_TYPE double)
elseif(petsc_macros MATCHES "PETSC_USE_REAL_SINGLE " AND NOT SKUA_COMPLEX AND NOT petsc_macros MATCHES "PETSC_USE_64BIT_INDICES ")
  set(PETSC_REAL_TYPE float) # a halo sends an index in the room of a scalar
else()
  message(FATAL_ERROR "Skua serves real and complex doubles, and real singles with 32-bit indices. The PETSc in ${PETSC_PREFIX} is of another kind.")
endif()
if(NOT petsc_macros MATCHES "PETSC_HAVE_DYNAMIC_LIBRARIES " OR NOT petsc_macros MATCHES "PETSC_USE_SHARED_LIBRARIES ")
  message(FATAL_ERROR "The PETSc in ${PETSC_PREFIX} is static, so it cannot load a plugin.")
endif()
set(PETSC_INDEX_BITS 32)
if(petsc_macros MATCHES "PETSC_USE_64BIT_INDICES ")
  set(PETSC_INDEX_BITS 64)
endif()

add_library(Skua::petsc INTERFACE IMPORTED)
target_link_libraries(Skua::petsc INTERFACE PkgConfig::PETSC m)
list(GET PETSC_LINK_LIBRARIES 0 PETSC_LIBRARY)

if(NOT petsc_macros MATCHES "PETSC_HAVE_MPIUNI ")
  # The MPI must be PETSc's: the one in its prefix, or else the wrapper that compiled it.
  pkg_get_variable(petsc_compiler ${petsc_module} ccompiler)
  if(NOT MPI_C_COMPILER AND EXISTS "${PETSC_PREFIX}/bin/mpicc")
    set(MPI_HOME "${PETSC_PREFIX}")
    set(ENV{MPICH_CC} ${CMAKE_C_COMPILER}) # conda's wrappers name a compiler that need not be installed
    set(ENV{OMPI_CC} ${CMAKE_C_COMPILER})
  elseif(NOT MPI_C_COMPILER AND petsc_compiler MATCHES "mpi[^/]*$")
    find_program(MPI_C_COMPILER NAMES ${petsc_compiler} mpicc)
  endif()
  find_package(MPI REQUIRED COMPONENTS C)
  target_link_libraries(Skua::petsc INTERFACE MPI::MPI_C)
endif()

# The loader's own code names the build, so the two cannot disagree.
try_run(describe_status describe_compiled ${PROJECT_BINARY_DIR}/describe
        SOURCES ${CMAKE_CURRENT_LIST_DIR}/describe_petsc.c ${skua_describe_root}/plugin/describe.c
        COMPILE_DEFINITIONS -D_GNU_SOURCE CMAKE_FLAGS -DINCLUDE_DIRECTORIES=${skua_describe_root}
        LINK_LIBRARIES Skua::petsc ${CMAKE_DL_LIBS}
        COMPILE_OUTPUT_VARIABLE describe_log RUN_OUTPUT_VARIABLE PETSC_BUILD)
if(NOT describe_compiled OR NOT describe_status EQUAL 0)
  message(FATAL_ERROR "A program that links the PETSc in ${PETSC_PREFIX} does not work:\n${describe_log}\n${PETSC_BUILD}")
endif()
message(STATUS "PETSc: ${PETSC_BUILD} in ${PETSC_PREFIX}")
