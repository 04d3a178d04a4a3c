# This folder is installed, and then builds by itself.
cmake_minimum_required(VERSION 3.21)
if(NOT TARGET Skua::skua)
  project(SkuaExamples LANGUAGES C)
  find_package(Skua REQUIRED)
  add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
endif()
find_package(ZLIB REQUIRED)

add_library(size_limit STATIC size_limit.c)
target_include_directories(size_limit PUBLIC . $<TARGET_PROPERTY:Skua::skua,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(size_limit PUBLIC Skua::petsc)

# The reader, which the tests use too.
file(GLOB reader_sources CONFIGURE_DEPENDS matrix_file/*.c)
add_library(matrix_file STATIC ${reader_sources})
target_link_libraries(matrix_file PUBLIC size_limit PRIVATE ZLIB::ZLIB)

add_executable(solve solve.c diffusion.c)
target_link_libraries(solve PRIVATE matrix_file Skua::skua)

if(SKUA_COMPLEX) # the rest use residuals and grids
  return()
endif()

foreach(example cavity elasticity inverse reaction)
  skua_add_residual(${example}_residual ${example}_residual.c)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE ${example}_residual size_limit Skua::skua)
endforeach()

add_executable(grid_basis grid_basis.c)
target_link_libraries(grid_basis PRIVATE Skua::skua)

foreach(example study surrogate)
  add_executable(${example} ${example}.c rod.c)
  target_link_libraries(${example} PRIVATE Skua::skua)
endforeach()
