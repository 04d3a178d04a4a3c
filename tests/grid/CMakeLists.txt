target_sources(skua_tests PRIVATE basis.c size.c surrogate.c)

add_executable(grid_dump dump.c ../support/grids.c ../support/harness.c ../support/vectors.c)
target_include_directories(grid_dump PRIVATE ..)
target_link_libraries(grid_dump PRIVATE skua_objects PkgConfig::CMOCKA)

set(SKUA_TASMANIAN "" CACHE FILEPATH "A Python that has Tasmanian, for more tests")
list(APPEND environment SKUA_GRID_DUMP=$<TARGET_FILE:grid_dump> SKUA_EXAMPLES=$<TARGET_FILE_DIR:surrogate>)
if(SKUA_TASMANIAN)
  skua_add_test(tasmanian ${SKUA_TASMANIAN} ${CMAKE_CURRENT_SOURCE_DIR}/test_tasmanian.py)
endif()
skua_add_test(example-grids ${Python3_EXECUTABLE} -B ${PROJECT_SOURCE_DIR}/tests/examples/test_grids.py)
skua_add_test(example-sizes ${Python3_EXECUTABLE} -B ${PROJECT_SOURCE_DIR}/tests/examples/test_sizes.py)
