# A plain PETSc program, so that the same source times a CUDA PETSc.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(bench ${sources})
target_link_libraries(bench PRIVATE Skua::petsc)

# These time parts of the library from inside.
set(parts layout halo)
if(NOT SKUA_COMPLEX)
  list(APPEND parts grid)
endif()
foreach(part IN LISTS parts)
  add_executable(bench_${part} ${part}/${part}.c elements.c graphs.c problems.c timing.c volumes.c)
  target_include_directories(bench_${part} PRIVATE .)
  target_link_libraries(bench_${part} PRIVATE skua_objects)
endforeach()

if(SKUA_COMPLEX)
  return()
endif()

# Finite elements on a DMPlex, by Skua or by PETSc's own assembly.
skua_add_residual(solid_residual plex/solid_residual.c)
add_executable(bench_plex plex/plex.c plex/by_petsc.c)
target_link_libraries(bench_plex PRIVATE solid_residual Skua::skua)
