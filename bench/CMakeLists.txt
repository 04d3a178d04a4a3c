# A plain PETSc program, so that the same source times a CUDA PETSc.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(bench ${sources})
target_link_libraries(bench PRIVATE Skua::petsc)

add_executable(bench_layout layout/layout.c graphs.c problems.c timing.c)
target_include_directories(bench_layout PRIVATE .)
target_link_libraries(bench_layout PRIVATE skua_objects)

add_executable(bench_grid grid/grid.c timing.c)
target_include_directories(bench_grid PRIVATE .)
target_link_libraries(bench_grid PRIVATE skua_objects)
