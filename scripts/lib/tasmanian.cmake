# Included in Tasmanian's own build, to shorten it. The tests ask it only for small grids, and run none of its programs.
set(CMAKE_CXX_FLAGS_RELEASE -O0)
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(not_installed gridtest benchmarksgrid dreamtest addontester example_sparse_grids example_dream example_optimization)
list(TRANSFORM not_installed PREPEND Tasmanian_)
cmake_language(DEFER CALL set_target_properties ${not_installed} PROPERTIES EXCLUDE_FROM_ALL ON)
