find_package(ZLIB REQUIRED)

add_executable(solve
  solve.c
  diffusion.c
  size_limit.c
  matrix_file/csr.c
  matrix_file/distribute.c
  matrix_file/entries.c
  matrix_file/input.c
  matrix_file/load.c
  matrix_file/matrix_market.c
  matrix_file/number.c
  matrix_file/petsc_binary.c)
target_link_libraries(solve PRIVATE Skua::skua ZLIB::ZLIB m)
