# A plain PETSc program, so that the same source times a CUDA PETSc.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(bench ${sources})
target_link_libraries(bench PRIVATE Skua::petsc)
