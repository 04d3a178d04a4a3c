pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

# One program, linked with the library's objects so that tests can see its counters and layouts.
file(GLOB sources CONFIGURE_DEPENDS support/*.c interop/*.c vec/*.c halo/*.c mat/*.c solver/*.c)
add_executable(skua_tests main.c ${sources})
target_include_directories(skua_tests PRIVATE .)
target_link_libraries(skua_tests PRIVATE skua_objects matrix_file PkgConfig::CMOCKA)

set(SKUA_MATRICES "$ENV{SKUA_MATRICES}" CACHE PATH "SuiteSparse matrices and their reference.tsv, for more tests")
set(environment
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 OPENBLAS_NUM_THREADS=1 OMP_WAIT_POLICY=passive
    SKUA_MPIEXEC=${MPIEXEC_EXECUTABLE} SKUA_MATRICES=${SKUA_MATRICES} SKUA_PLUGIN=$<TARGET_FILE:skua_loader>)

function(skua_add_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600)
endfunction()

foreach(memory auto separate)
  skua_add_test(1-rank-${memory} skua_tests -skua_memory ${memory})
  if(MPIEXEC_EXECUTABLE)
    foreach(ranks 2 3)
      skua_add_test(${ranks}-ranks-${memory} ${MPIEXEC_EXECUTABLE} -n ${ranks} $<TARGET_FILE:skua_tests> -skua_memory ${memory})
    endforeach()
  endif()
endforeach()
skua_add_test(1-rank-unfused skua_tests -skua_memory separate -skua_fuse 0)

# A program that knows nothing of Skua, for the loader.
add_executable(client plugin/client.c)
target_link_libraries(client PRIVATE Skua::petsc)
list(APPEND environment SKUA_CLIENT=$<TARGET_FILE:client>)
skua_add_test(plugin ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/plugin/test_plugin.py)

list(APPEND environment SKUA_SOLVE=$<TARGET_FILE:solve>)
skua_add_test(example-solve ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/examples/test_solve.py)

add_subdirectory(fad)
