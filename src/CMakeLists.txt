set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(public_headers ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include)

add_library(skua_headers INTERFACE)
add_library(Skua::headers ALIAS skua_headers)
target_include_directories(skua_headers INTERFACE ${public_headers})

find_package(Threads REQUIRED)

# The C++, which sees Kokkos and no PETSc. It is a library of its own so that Kokkos's flags stay off the C.
file(GLOB_RECURSE interop_sources CONFIGURE_DEPENDS interop/*.cpp)
list(FILTER interop_sources EXCLUDE REGEX simulated_warp.cpp$)
if(SKUA_COMPLEX)
  list(FILTER interop_sources EXCLUDE REGEX "interop/(amg|fad|grid)/[^/]*$")
endif()
if(SKUA_COMPLEX OR PETSC_REAL_TYPE STREQUAL float) # only real doubles are ever narrowed
  list(FILTER interop_sources EXCLUDE REGEX multiply_floats.cpp$)
endif()
add_library(skua_interop STATIC ${interop_sources})
target_include_directories(skua_interop PUBLIC . ${public_headers})
target_link_libraries(skua_interop PRIVATE Kokkos::kokkos Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(skua_interop INTERFACE -Wl,--exclude-libs,ALL) # or the Kokkos that PETSc loads would bind to this one
# A unity build reads Kokkos's headers once, which is most of the work for most files. It needs their private names to differ.
set_target_properties(skua_interop PROPERTIES UNITY_BUILD ${SKUA_UNITY} UNITY_BUILD_BATCH_SIZE 0)
if(SKUA_SIMULATE_GPU)
  if(Kokkos_DEVICES MATCHES "CUDA|HIP")
    message(FATAL_ERROR "SKUA_SIMULATE_GPU needs a Kokkos for the CPU, and this one has ${Kokkos_DEVICES}")
  endif()
  target_sources(skua_interop PRIVATE interop/runtime/simulated_warp.cpp)
  target_compile_definitions(skua_interop PUBLIC SKUA_SIMULATE_GPU)
endif()
# The kernels are vectorised across lanes, which are unrolled. Vectorising the short loops around those is slower,
# and with AVX2, GCC 12 gets their masked loads wrong.
target_compile_options(skua_interop PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-tree-loop-vectorize>)
# GCC 13 and 14 give some lambdas a second name, for older compilers' sake. 14.2 crashes where such a function has variants for each CPU.
target_compile_options(skua_interop PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fabi-compat-version=0>)
# A CPU's loop along a row is under 32 bytes of code. Where it happens to cross a cache line, a multiply takes a third longer.
if(NOT Kokkos_DEVICES MATCHES "CUDA|HIP" AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set_source_files_properties(interop/multiply/multiply.cpp interop/multiply/multiply_floats.cpp PROPERTIES COMPILE_OPTIONS -falign-loops=32)
endif()
# A kernel that copies its arguments to the stack is still right, so no test would see that a solver's iteration takes twice as long.
# The magnitude of a complex number needs the stack, in one kernel of MatNorm().
if(SKUA_WERROR AND NOT SKUA_COMPLEX AND "CUDA" IN_LIST Kokkos_DEVICES AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set_source_files_properties(interop/fusion/deferred.cpp interop/multiply/multiply.cpp interop/triangular/solve.cpp
                              PROPERTIES COMPILE_OPTIONS -Xptxas=--warn-on-local-memory-usage,--warning-as-error)
endif()

# What the core and skua-compile share.
add_library(skua_cache STATIC compile/cache.c compile/files.c)
target_include_directories(skua_cache PRIVATE .)

# The C, as objects that the tests link too.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS device/*.c group/*.c vec/*.c halo/*.c dist/*.c mat/*.c direct/*.c pc/*.c switch/*.c)
if(SKUA_COMPLEX)
  list(FILTER core_sources EXCLUDE REGEX pc/skuamg.c$)
else()
  file(GLOB_RECURSE real_sources CONFIGURE_DEPENDS amg/*.c grid/*.c fad/*.c load/*.c plugin/languages.c)
endif()
add_library(skua_objects OBJECT ${core_sources} ${real_sources} plugin/disguises.c plugin/register.c plugin/report.c)
target_link_libraries(skua_objects PUBLIC skua_interop skua_cache Skua::petsc ${CMAKE_DL_LIBS})
set_source_files_properties(load/obtain.c PROPERTIES COMPILE_DEFINITIONS SKUA_PETSC_BUILD="${PETSC_BUILD}")

# Neither library may be unloaded: PETSc closes them while objects and exit handlers still point into them.
add_library(skua_core SHARED)
add_library(Skua::skua ALIAS skua_core)
target_link_libraries(skua_core PRIVATE skua_objects PUBLIC Skua::petsc)
target_include_directories(skua_core PUBLIC ${public_headers})
target_link_options(skua_core PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map -Wl,-z,nodelete -Wl,--no-undefined
                              INTERFACE ${skua_link_options})
set_target_properties(skua_core PROPERTIES OUTPUT_NAME skua-${PETSC_BUILD} LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

# cuDSS is opened by its name. An installed core does not keep this path.
set_target_properties(skua_core PROPERTIES BUILD_RPATH "${SKUA_CUDSS_DIR}")

add_library(skua_loader MODULE plugin/loader.c plugin/ask.c plugin/describe.c)
target_include_directories(skua_loader PRIVATE .)
target_link_libraries(skua_loader PRIVATE ${CMAKE_DL_LIBS})
target_link_options(skua_loader PRIVATE -Wl,-z,nodelete -Wl,--no-undefined)
set_target_properties(skua_loader PROPERTIES OUTPUT_NAME skua)
add_dependencies(skua_loader skua_core)

file(GLOB compile_sources CONFIGURE_DEPENDS run/compile/*.c)
add_executable(skua_compile run/skua_compile.c run/command.c ${compile_sources})
target_link_libraries(skua_compile PRIVATE skua_cache)
add_executable(skua_run run/skua_run.c run/command.c)
foreach(command compile run)
  target_include_directories(skua_${command} PRIVATE .)
  target_link_libraries(skua_${command} PRIVATE skua_headers)
  set_target_properties(skua_${command} PROPERTIES OUTPUT_NAME skua-${command} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()
add_dependencies(skua_core skua_compile) # SkuaKernelLoad() runs it
skua_write_recipe(${PROJECT_BINARY_DIR}/skua/${PETSC_BUILD}/recipe LIBRARIES ${PROJECT_BINARY_DIR} HEADERS ${public_headers}
                  FORTRAN ${PROJECT_SOURCE_DIR}/fortran/skua.F90)

# The Python module finds the loader from its own place, which is the same here as in a prefix.
file(GLOB python_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ../python/skua/*.py ../python/skua/py.typed)
foreach(file IN LISTS python_files)
  configure_file(../${file} ${PROJECT_BINARY_DIR}/skua/${file} COPYONLY)
endforeach()

add_executable(skua_check run/check.c)
target_include_directories(skua_check PRIVATE .)
target_compile_definitions(skua_check PRIVATE SKUA_PETSC_BUILD="${PETSC_BUILD}")
target_link_libraries(skua_check PRIVATE skua_core)
set_target_properties(skua_check PROPERTIES OUTPUT_NAME check RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/skua/${PETSC_BUILD})

# Listed, so that it has compile commands for the linter.
add_executable(describe_petsc EXCLUDE_FROM_ALL ../cmake/describe_petsc.c plugin/describe.c)
target_include_directories(describe_petsc PRIVATE .)
target_link_libraries(describe_petsc PRIVATE Skua::petsc ${CMAKE_DL_LIBS})
