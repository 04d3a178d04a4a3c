include(CheckLinkerFlag)

# Sets residual_passes and residual_link_options, which skua_add_residual() and skua-compile share.
macro(skua_residual_settings)
  set(residual_passes 1 2 3 4)
  set(residual_link_options -Wl,--exclude-libs,ALL -Wl,-Bsymbolic)
  # A shared C++ library would be found before PETSc's own, which under conda is a newer one. Fedora packages the static one apart.
  check_linker_flag(CXX -static-libstdc++ SKUA_HAVE_STATIC_LIBSTDCXX)
  if(SKUA_HAVE_STATIC_LIBSTDCXX)
    list(PREPEND residual_link_options -static-libstdc++)
  endif()
endmacro()

# skua_add_residual(NAME FILE...) makes the shared library NAME from residual files, for the back end in use.
# It has a hidden Kokkos of its own, and exports only the files' kernels.
function(skua_compile_residual name)
  skua_residual_settings()
  set(passes)
  foreach(file IN LISTS ARGN)
    list(FIND ARGN ${file} place) # two files may have one name
    get_filename_component(file ${file} ABSOLUTE)
    get_filename_component(stem ${file} NAME_WE)
    string(MAKE_C_IDENTIFIER ${stem}_${place} stem)
    foreach(pass IN LISTS residual_passes)
      set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/${name}_passes/${stem}_${pass}.cpp)
      file(CONFIGURE OUTPUT ${wrapper} CONTENT "#define SKUA_RESIDUAL_PASS ${pass}\n#include <skua/residual.h>\n#include \"${file}\"\n")
      list(APPEND passes ${wrapper})
    endforeach()
  endforeach()
  add_library(${name} SHARED ${passes})
  target_compile_features(${name} PRIVATE cxx_std_17)
  target_include_directories(${name} PRIVATE $<TARGET_PROPERTY:Skua::headers,INTERFACE_INCLUDE_DIRECTORIES>)
  # Every residual has the same arguments, and few use all.
  target_compile_options(${name} PRIVATE -Wno-unused-parameter)
  # Unoptimised, a residual takes 20 times as long, and CMake's default is no build type. A project asks for something else with a
  # build type that has flags, with -O in CMAKE_CXX_FLAGS, or with compile options, which come after this one.
  string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
  if(NOT CMAKE_CONFIGURATION_TYPES AND NOT CMAKE_CXX_FLAGS_${type} AND NOT CMAKE_CXX_FLAGS MATCHES "(^| )-O")
    target_compile_options(${name} BEFORE PRIVATE -O3)
  endif()
  target_link_libraries(${name} PRIVATE Kokkos::kokkos)
  target_link_options(${name} PRIVATE ${residual_link_options} INTERFACE ${skua_link_options})
  set_target_properties(${name} PROPERTIES CXX_EXTENSIONS OFF CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

# An installed Skua has one that finds Kokkos first.
if(NOT COMMAND skua_add_residual)
  function(skua_add_residual)
    skua_compile_residual(${ARGV})
  endfunction()
endif()
