# Finds Kokkos, and refuses one that would clash with a Kokkos that PETSc loads.

find_package(Kokkos QUIET)
if(NOT Kokkos_FOUND)
  message(FATAL_ERROR "No Kokkos was found. Set Kokkos_ROOT to its prefix, or let scripts/build make one.")
endif()
if(Kokkos_VERSION VERSION_LESS 3.4)
  message(FATAL_ERROR "Skua needs Kokkos 3.4 or later, and found ${Kokkos_VERSION} in ${Kokkos_DIR}.")
endif()
if("CUDA" IN_LIST Kokkos_DEVICES AND Kokkos_VERSION VERSION_LESS 4.1 AND NOT "CUDA_LAMBDA" IN_LIST Kokkos_OPTIONS)
  message(FATAL_ERROR "The Kokkos in ${Kokkos_DIR} was built without -DKokkos_ENABLE_CUDA_LAMBDA=ON, which Skua needs.")
endif()
message(STATUS "Kokkos: ${Kokkos_VERSION} (${Kokkos_DEVICES}) in ${Kokkos_DIR}")

if(Kokkos_CXX_COMPILER_ID STREQUAL NVIDIA)
  foreach(folder ${CMAKE_CURRENT_BINARY_DIR} ${Kokkos_DIR} ${PETSC_PREFIX} ${Skua_SOURCE_DIR})
    if(folder MATCHES " ")
      message(FATAL_ERROR "Kokkos's nvcc_wrapper splits a path at its spaces. Use a folder without any in place of '${folder}'.")
    endif()
  endforeach()
endif()

# Two shared Kokkos libraries in a process would bind to each other's symbols.
get_target_property(kokkos_kind Kokkos::kokkoscore TYPE)
if(kokkos_kind STREQUAL SHARED_LIBRARY)
  get_target_property(kokkos_library Kokkos::kokkoscore LOCATION)
  set(static_kokkos "Build Kokkos with -DBUILD_SHARED_LIBS=OFF -DCMAKE_POSITION_INDEPENDENT_CODE=ON.")
  if(petsc_macros MATCHES "PETSC_HAVE_KOKKOS ")
    message(FATAL_ERROR "The PETSc in ${PETSC_PREFIX} starts and ends a Kokkos, so Skua cannot use the shared ${kokkos_library}. ${static_kokkos}")
  endif()
  execute_process(COMMAND ldd ${PETSC_LIBRARY} OUTPUT_VARIABLE petsc_needs)
  if(petsc_needs MATCHES "kokkoscore[^ ]* => ([^ ]+)")
    file(REAL_PATH ${CMAKE_MATCH_1} theirs)
    file(REAL_PATH ${kokkos_library} ours)
    if(NOT theirs STREQUAL ours)
      message(FATAL_ERROR "PETSc loads ${theirs}, which would clash with the shared ${ours}. ${static_kokkos}")
    endif()
  endif()
  message(WARNING "${kokkos_library} is shared, so a program that uses it too must start it before Skua's first work, "
                  "and end it after the last. A static Kokkos has no such rule.")
endif()

# A private Kokkos gets a private CUDA runtime, so the core needs only the driver, and can say so itself if there is none.
if(NOT kokkos_kind STREQUAL SHARED_LIBRARY AND TARGET Kokkos::CUDA AND TARGET CUDA::cudart)
  get_target_property(cudart CUDA::cudart LOCATION)
  cmake_path(REPLACE_FILENAME cudart libcudart_static.a)
  if(EXISTS ${cudart})
    set_target_properties(CUDA::cudart PROPERTIES IMPORTED_LOCATION ${cudart} INTERFACE_LINK_LIBRARIES "${CMAKE_DL_LIBS};rt;pthread")
  endif()
  if(Kokkos_VERSION VERSION_LESS 3.5) # it names the driver's library, and calls nothing in it
    set_target_properties(Kokkos::CUDA PROPERTIES INTERFACE_LINK_LIBRARIES CUDA::cudart)
  endif()
endif()

# A later Kokkos calls the driver, which a cluster's login node lacks. Programs must link there all the same.
set(skua_link_options)
if(TARGET Kokkos::CUDA AND Kokkos_VERSION VERSION_GREATER_EQUAL 3.5)
  set(skua_link_options -Wl,--allow-shlib-undefined)
endif()
