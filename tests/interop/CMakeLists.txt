# The kernels' templates for floats, which the library itself does not instantiate.
if(PETSC_REAL_TYPE STREQUAL double AND NOT SKUA_COMPLEX)
  add_executable(float_tests floats.cpp)
  target_link_libraries(float_tests PRIVATE skua_interop Kokkos::kokkos PkgConfig::CMOCKA)
  target_compile_options(float_tests PRIVATE $<TARGET_PROPERTY:skua_interop,COMPILE_OPTIONS>)
  skua_add_test(floats float_tests)
endif()

# A program with CUDA kernels, streams and contexts of its own. On other back ends it is only listed, for the linter.
add_executable(cuda_program cuda_program.cpp)
target_compile_definitions(cuda_program PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_include_directories(cuda_program PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(cuda_program PRIVATE Skua::skua reaction_residual Kokkos::kokkos PkgConfig::CMOCKA ${CMAKE_DL_LIBS})
target_link_options(cuda_program PRIVATE -Wl,--exclude-libs,ALL)
if("CUDA" IN_LIST Kokkos_DEVICES AND NOT SKUA_COMPLEX) # it has a residual
  skua_add_test(cuda-program cuda_program)
else()
  set_target_properties(cuda_program PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

# The device starts once in a process, so each limit needs its own.
set(with_types client -dll_append $<TARGET_FILE:skua_loader> -vec_type skua -mat_type aijskua)
skua_add_test(memory-limit-too-low ${with_types} -skua_memory_limit 4)
skua_add_test(memory-limit-least ${with_types} -skua_memory_limit 9)
set_tests_properties(memory-limit-too-low PROPERTIES PASS_REGULAR_EXPRESSION "raise -skua_memory_limit: Skua needs 9 MiB"
                                                     FAIL_REGULAR_EXPRESSION "scripts/build")
set_tests_properties(memory-limit-least PROPERTIES PASS_REGULAR_EXPRESSION "seqaijskua seqskua 55")
