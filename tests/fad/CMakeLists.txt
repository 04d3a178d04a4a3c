skua_add_residual(test_residuals residuals.c pointwise.c)
target_sources(skua_tests PRIVATE meshes.c problems.c adjoints.c extremes.c jacobian.c plex.c solvers.c stepping.c terms.c tutorials.c)
target_link_libraries(skua_tests PRIVATE test_residuals cavity_residual elasticity_residual reaction_residual)

add_executable(fad_tests scalar.cpp)
target_compile_definitions(fad_tests PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_libraries(fad_tests PRIVATE Skua::skua Kokkos::kokkos PkgConfig::CMOCKA)
target_link_options(fad_tests PRIVATE -Wl,--exclude-libs,ALL)
set_target_properties(fad_tests PROPERTIES CXX_VISIBILITY_PRESET hidden)
skua_add_test(fad-scalar fad_tests)

add_executable(fad_rules rules.cpp)
target_link_libraries(fad_rules PRIVATE Skua::headers Kokkos::kokkos PkgConfig::CMOCKA)
skua_add_test(fad-rules fad_rules)

skua_add_residual(mistaken_residual mistake.c)
set_target_properties(mistaken_residual PROPERTIES EXCLUDE_FROM_ALL ON)
skua_add_test(fad-mistake ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target mistaken_residual)
set_tests_properties(fad-mistake PROPERTIES PASS_REGULAR_EXPRESSION "mistake\\.c[:(]6[:)][0-9: ]+error")

if(MPIEXEC_EXECUTABLE)
  skua_add_test(4-ranks-jacobians ${MPIEXEC_EXECUTABLE} -n 4 $<TARGET_FILE:skua_tests> -skua_memory separate -only *jacobian*)
endif()

skua_add_tutorial(snes 19)
list(APPEND environment SKUA_EXAMPLES=$<TARGET_FILE_DIR:cavity> SKUA_BENCH_PLEX=$<TARGET_FILE:bench_plex>)
skua_add_test(example-newton ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/tests/examples/test_newton.py)
