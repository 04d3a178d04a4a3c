pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

# One program, linked with the library's objects so that tests can see its counters and layouts.
file(GLOB sources CONFIGURE_DEPENDS support/*.c interop/*.c device/*.c group/*.c vec/*.c halo/*.c dist/*.c mat/*.c direct/*.c amg/*.c solver/*.c)
if(SKUA_COMPLEX) # it has no multigrid, residuals or grids
  list(FILTER sources EXCLUDE REGEX "/(amg/[^/]*|solver/substitute.c|support/grids.c)$")
endif()
add_executable(skua_tests main.c ${sources})
target_include_directories(skua_tests PRIVATE .)
target_link_libraries(skua_tests PRIVATE skua_objects matrix_file fake_cudss PkgConfig::CMOCKA)
target_compile_definitions(skua_tests PRIVATE FAKE_CUDSS="$<TARGET_FILE:fake_cudss>")
set_target_properties(skua_tests PROPERTIES BUILD_RPATH "${SKUA_CUDSS_DIR}")

add_library(fake_cudss SHARED direct/fake/cudss.c)
target_include_directories(fake_cudss PRIVATE .)
target_link_libraries(fake_cudss PRIVATE skua_headers Skua::petsc)

set(SKUA_MATRICES "$ENV{SKUA_MATRICES}" CACHE PATH "SuiteSparse matrices and their reference.tsv, for more tests")
set(environment
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 OPENBLAS_NUM_THREADS=1 OMP_WAIT_POLICY=passive
    SKUA_MPIEXEC=${MPIEXEC_EXECUTABLE} SKUA_MATRICES=${SKUA_MATRICES} SKUA_PLUGIN=$<TARGET_FILE:skua_loader>)

string(REGEX MATCH "(real|complex)[0-9]+" scalars ${PETSC_BUILD})
list(APPEND environment SKUA_SCALARS=${scalars})

if(Kokkos_DEVICES MATCHES "CUDA|HIP")
  list(APPEND environment SKUA_FAKE_CUDSS=)
else()
  list(APPEND environment SKUA_FAKE_CUDSS=$<TARGET_FILE:fake_cudss>)
endif()

if(SKUA_SANITIZE) # MPI leaks by design; the tests check PETSc's heap and the device's themselves
  list(APPEND environment ASAN_OPTIONS=detect_leaks=0 UBSAN_OPTIONS=print_stacktrace=1)
endif()

function(skua_add_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600)
  if(name MATCHES "^([0-9]+)-ranks") # for ctest -j
    set_tests_properties(${name} PROPERTIES PROCESSORS ${CMAKE_MATCH_1})
  endif()
endfunction()

# Builds one of PETSc's own tutorials, where its source is installed, and names it in SKUA_TUTORIAL_<number>.
function(skua_add_tutorial folder number)
  find_file(source ex${number}.c PATHS ${PETSC_PREFIX}/share/petsc/examples/src/${folder}/tutorials NO_DEFAULT_PATH NO_CACHE)
  if(source)
    add_executable(tutorial_${number} ${source})
    target_compile_options(tutorial_${number} PRIVATE -w)
    target_link_libraries(tutorial_${number} PRIVATE Skua::petsc)
    set(environment ${environment} SKUA_TUTORIAL_${number}=$<TARGET_FILE:tutorial_${number}> PARENT_SCOPE)
  endif()
endfunction()

foreach(memory auto separate)
  skua_add_test(1-rank-${memory} skua_tests -skua_memory ${memory})
  if(MPIEXEC_EXECUTABLE)
    foreach(ranks 2 3)
      skua_add_test(${ranks}-ranks-${memory} ${MPIEXEC_EXECUTABLE} -n ${ranks} $<TARGET_FILE:skua_tests> -skua_memory ${memory})
    endforeach()
  endif()
endforeach()
if(MPIEXEC_EXECUTABLE) # one group of two, and then one of two beside one of one
  skua_add_test(2-ranks-grouped ${MPIEXEC_EXECUTABLE} -n 2 $<TARGET_FILE:skua_tests> -skua_memory separate -skua_ranks_per_device 2 -only
                "@(group|direct|shell|gasm|factors_@(with|of|that)|the_switch|substitution|a_solver|a_null|callbacks|ghosted|arrays|skuamg_is)_*")
  skua_add_test(3-ranks-grouped ${MPIEXEC_EXECUTABLE} -n 3 $<TARGET_FILE:skua_tests> -skua_memory separate -skua_ranks_per_device 2 -only
                "@(group|direct|shell|gasm|factors_@(with|of|that)|the_switch_keeps|a_solver_that_is)_*")
  skua_add_test(2-ranks-unstarted ${MPIEXEC_EXECUTABLE} -n 2 $<TARGET_FILE:skua_tests> -skua_memory separate -skua_ranks_per_device 2
                -unstarted -only unstarted_*)
endif()
skua_add_test(1-rank-unstarted skua_tests -skua_memory separate -unstarted -only direct_factor_of_an_unstarted_*)
skua_add_test(1-rank-unfused skua_tests -skua_memory separate -skua_fuse 0)

# Programs that know nothing of Skua.
add_executable(client plugin/client.c)
add_executable(solver plugin/solver.c)
add_executable(own_kokkos interop/own_kokkos.cpp)
foreach(program client solver own_kokkos)
  target_link_libraries(${program} PRIVATE Skua::petsc)
  string(TOUPPER ${program} name)
  list(APPEND environment SKUA_${name}=$<TARGET_FILE:${program}>)
endforeach()
target_compile_definitions(own_kokkos PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_libraries(own_kokkos PRIVATE Kokkos::kokkos)
target_link_options(own_kokkos PRIVATE -Wl,--exclude-libs,ALL)
list(APPEND environment SKUA_RUN=$<TARGET_FILE:skua_run> SKUA_BUILD=${PROJECT_BINARY_DIR})
skua_add_test(plugin ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/plugin/test_plugin.py)
skua_add_test(run ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/plugin/test_run.py)
if(PROJECT_IS_TOP_LEVEL AND NOT SKUA_COMPLEX) # they build residuals
  skua_add_test(package ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/package/test_package.py Package)
  skua_add_test(package-paths ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/package/test_package.py Paths)
  skua_add_test(bindings ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/package/test_bindings.py)
endif()

# skua-compile and Make build these. They are listed so that they have compile commands for the linter.
add_library(without_cmake OBJECT EXCLUDE_FROM_ALL ../examples/bratu/bratu.c ../examples/bratu/physics.c package/languages/springs.c)
target_compile_options(without_cmake PRIVATE -Wno-unused-parameter)
target_link_libraries(without_cmake PRIVATE Skua::skua)

skua_add_test(layers ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/scripts/test_layers.py)
skua_add_test(setup ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/scripts/test_setup.py)

skua_add_tutorial(ksp/ksp 45)
skua_add_test(tutorial ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/clients/test_tutorial.py)

set(SKUA_PYTHON "" CACHE FILEPATH "A Python with petsc4py, FEniCSx, SLEPc and SciPy on this PETSc, for more tests")
if(SKUA_PYTHON)
  list(APPEND environment SKUA_PYTHON=${SKUA_PYTHON})
  skua_add_test(clients ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/clients/test_clients.py)
  if(PROJECT_IS_TOP_LEVEL)
    skua_add_test(package-languages ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/package/test_languages.py)
    skua_add_test(package-loading ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/package/test_loading.py)
    skua_add_test(package-compile ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/package/test_compile.py)
  endif()
endif()

list(APPEND environment SKUA_SOLVE=$<TARGET_FILE:solve>)
skua_add_test(example-solve ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/examples/test_solve.py)

if(NOT SKUA_COMPLEX)
  add_subdirectory(fad)
  add_subdirectory(grid)
endif()
add_subdirectory(interop)
