cmake_minimum_required(VERSION 3.21)
project(Skua VERSION 0.1.0 DESCRIPTION "GPU vectors and matrices for the PETSc that you already have" LANGUAGES C CXX)

option(SKUA_TESTS "Build the tests, which need CMocka" ${PROJECT_IS_TOP_LEVEL})
option(SKUA_EXAMPLES "Build the examples and benchmarks, which need zlib" ${PROJECT_IS_TOP_LEVEL})
option(SKUA_SIMULATE_GPU "Run the GPU's form of the kernels on a CPU back end, slowly, to test it" OFF)
option(SKUA_BUNDLE_KOKKOS "Install a copy of Kokkos, which must have a prefix to itself" OFF)
option(SKUA_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(SKUA_UNITY "Compile the kernels as one file, which shortens a first build and lengthens later ones" OFF)
option(SKUA_WERROR "Make warnings errors" OFF)
set(SKUA_CUDSS_DIR "" CACHE PATH "The folder of libcudss.so.1, if the dynamic loader does not search it")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17) # Kokkos raises it if it must
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

set(skua_describe_root ${PROJECT_SOURCE_DIR}/src)
include(cmake/Petsc.cmake)
include(cmake/Kokkos.cmake)
include(cmake/Residual.cmake)

# A project that has Skua as a subdirectory links these too.
get_directory_property(dependencies IMPORTED_TARGETS)
set_target_properties(${dependencies} PROPERTIES IMPORTED_GLOBAL ON)

add_compile_options(-Wall -Wextra $<$<BOOL:${SKUA_WERROR}>:-Werror>)
if(SKUA_SANITIZE)
  # Checks as calls, and none for what AddressSanitizer reports anyway, halve the time that the kernels take to compile.
  add_compile_options(-O1 -g1 -fsanitize=address,undefined -fno-sanitize=null,vptr,object-size -fno-sanitize-recover=all
                      $<$<C_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=0>)
  add_link_options(-fsanitize=address,undefined)
endif()
add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
configure_file(include/skua/config.h.in include/skua/config.h @ONLY)

add_subdirectory(src)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Install.cmake)
endif()
if(SKUA_EXAMPLES OR SKUA_TESTS)
  add_subdirectory(examples)
  add_subdirectory(bench)
endif()
if(SKUA_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
