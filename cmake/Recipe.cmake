# Writes the recipe from which skua-compile takes the compiler and its flags; src/run/compile/recipe.h has the format.
# The flags are those that CMake would give a target of skua_add_residual().

# Adds what linking `item` brings to the lists recipe_compile, recipe_link_options and recipe_libraries, and raises recipe_standard.
function(skua_collect_usage item)
  string(REGEX REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1" item "${item}")
  if(NOT TARGET "${item}")
    if(item MATCHES "^[A-Za-z0-9_]")
      set(item -l${item})
    endif()
    list(APPEND recipe_libraries ${item})
  else()
    foreach(property COMPILE_DEFINITIONS COMPILE_FEATURES COMPILE_OPTIONS INCLUDE_DIRECTORIES LINK_LIBRARIES LINK_OPTIONS)
      get_property(${property} TARGET ${item} PROPERTY INTERFACE_${property})
    endforeach()
    list(APPEND recipe_compile "$<$<BOOL:${COMPILE_DEFINITIONS}>:-D$<JOIN:${COMPILE_DEFINITIONS},$<SEMICOLON>-D>>" ${COMPILE_OPTIONS})
    list(APPEND recipe_link_options ${LINK_OPTIONS})
    foreach(folder IN LISTS INCLUDE_DIRECTORIES)
      if(NOT folder IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES AND NOT folder IN_LIST recipe_compile)
        list(APPEND recipe_compile -isystem ${folder})
      endif()
    endforeach()
    if(COMPILE_FEATURES MATCHES "cxx_std_(2[0-9])")
      set(recipe_standard ${CMAKE_MATCH_1})
    endif()
    get_target_property(kind ${item} TYPE)
    if(NOT kind STREQUAL INTERFACE_LIBRARY)
      get_target_property(file ${item} LOCATION)
      list(APPEND recipe_libraries ${file})
    endif()
    foreach(dependency IN LISTS LINK_LIBRARIES)
      skua_collect_usage("${dependency}")
    endforeach()
  endif()
  foreach(result recipe_compile recipe_link_options recipe_libraries recipe_standard)
    set(${result} "${${result}}" PARENT_SCOPE)
  endforeach()
endfunction()

# skua_write_recipe(FILE LIBRARIES folder HEADERS folder... FORTRAN file [MOVE from to])
# The paths are those of Skua's own parts. MOVE gives the new place of a folder that is copied, as a bundled Kokkos is.
function(skua_write_recipe file)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "LIBRARIES;FORTRAN" "HEADERS;MOVE")
  skua_residual_settings()
  set(recipe_standard 17)
  skua_collect_usage(Kokkos::kokkos)

  # A static library must follow all that need it, so the last mention of each stays.
  list(REVERSE recipe_libraries)
  list(REMOVE_DUPLICATES recipe_libraries)
  list(REVERSE recipe_libraries)
  foreach(library IN LISTS recipe_libraries)
    cmake_path(GET library PARENT_PATH folder)
    if(library MATCHES "^/.*\\.so[.0-9]*$" AND NOT folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES AND NOT folder MATCHES "/stubs$")
      list(APPEND recipe_link_options -Wl,-rpath,${folder})
    endif()
  endforeach()

  # hipcc wants its target when it links too, or it asks the machine for a GPU.
  string(REGEX MATCHALL "--(amdgpu-target|offload-arch)=[a-z0-9]+" amd_targets "${recipe_compile}")
  list(APPEND recipe_link_options ${amd_targets})

  # Kokkos may send the commands of another compiler to its nvcc_wrapper.
  set(compiler ${CMAKE_CXX_COMPILER})
  get_property(launcher GLOBAL PROPERTY RULE_LAUNCH_COMPILE)
  if(launcher MATCHES "kokkos_launch_compiler")
    set(compiler ${Kokkos_CXX_COMPILER})
  endif()

  separate_arguments(own_flags NATIVE_COMMAND "${CMAKE_CXX_FLAGS}")
  list(FILTER own_flags EXCLUDE REGEX "^-(O|W[^lp])")
  list(TRANSFORM given_HEADERS PREPEND -I)
  list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_cflags)
  cmake_path(GET PETSC_LIBRARY PARENT_PATH petsc_folder)
  set(pass ${residual_passes})
  set(compile ${own_flags} -std=c++${recipe_standard} -DNDEBUG -fPIC -fvisibility=hidden ${given_HEADERS} ${recipe_compile})
  set(link ${own_flags} ${residual_link_options} ${recipe_link_options} ${recipe_libraries})
  set(cflags ${given_HEADERS} ${PETSC_CFLAGS} ${mpi_cflags})
  # The linker may lack what the core needs at run time: conda's has an older C library than the system, and a login node no driver.
  set(libs -L${given_LIBRARIES} -Wl,-rpath,${given_LIBRARIES} -lskua-${PETSC_BUILD} -Wl,--allow-shlib-undefined
           -Wl,-rpath,${petsc_folder} ${PETSC_LDFLAGS} ${MPI_C_LIBRARIES} -lm)
  set(fortran ${given_FORTRAN})

  set(text "# What skua-compile uses for Skua ${PROJECT_VERSION} on ${PETSC_BUILD}. Each line is a key, a space and one word.\n")
  foreach(key PETSC_DIR PETSC_ARCH compiler pass compile link cflags libs fortran)
    string(APPEND text "${key} $<JOIN:$<1:${${key}}>,\n${key} >\n") # $<1:> keeps the commas in a word
  endforeach()
  string(REPLACE "$<LINK_LANGUAGE:" "$<COMPILE_LANGUAGE:" text "${text}") # file(GENERATE) knows only the second
  string(REPLACE "SHELL:" "" text "${text}")
  if(given_MOVE)
    string(REPLACE ${given_MOVE} text "${text}")
  endif()
  file(GENERATE OUTPUT ${file} CONTENT "${text}" CONDITION $<COMPILE_LANGUAGE:CXX>)
endfunction()
