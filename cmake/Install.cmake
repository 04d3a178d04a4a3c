# What depends on the PETSc goes under lib/skua/<build>, so that cores for several can share a prefix. No file holds the prefix's path.

set(core_home lib/skua/${PETSC_BUILD})
set(package_home lib/cmake/Skua)

set_target_properties(skua_core skua_check PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
set_target_properties(skua_check PROPERTIES INSTALL_RPATH $ORIGIN/../..)
install(TARGETS skua_loader skua_core LIBRARY DESTINATION lib)
install(TARGETS skua_run skua_compile RUNTIME DESTINATION bin)
install(TARGETS skua_check RUNTIME DESTINATION ${core_home})
install(DIRECTORY include/ DESTINATION include PATTERN *.in EXCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/include/skua/config.h DESTINATION ${core_home}/include/skua)
install(FILES README.md LICENSE DESTINATION share/doc/skua)
install(FILES LICENSE DESTINATION share/doc/skua RENAME copyright) # Debian's name for it
install(DIRECTORY docs DESTINATION share/doc/skua)
install(DIRECTORY examples/python/ DESTINATION share/doc/skua/examples FILES_MATCHING PATTERN *.py PATTERN __pycache__ EXCLUDE)
install(DIRECTORY examples DESTINATION share/doc/skua PATTERN python EXCLUDE PATTERN __pycache__ EXCLUDE)

# skua-demo runs the example `solve`, in the build folder and in a prefix. The core installed last is the one that it shows.
if(TARGET solve)
  set(solve_from_demo examples/solve)
  configure_file(scripts/lib/skua-demo.in skua-demo @ONLY)
  set(solve_from_demo ../${core_home}/solve)
  configure_file(scripts/lib/skua-demo.in package/skua-demo @ONLY)
  set_target_properties(solve PROPERTIES INSTALL_RPATH $ORIGIN/../.. INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS solve RUNTIME DESTINATION ${core_home})
  install(PROGRAMS ${PROJECT_BINARY_DIR}/package/skua-demo DESTINATION bin)
  add_custom_target(demo) # all that is installed
  add_dependencies(demo solve skua_loader skua_run skua_check)
endif()

# A compiled Fortran module would suit one compiler and one PETSc only, so it is source.
install(FILES fortran/skua.F90 DESTINATION share/skua)
install(DIRECTORY python/skua DESTINATION lib/skua/python PATTERN __pycache__ EXCLUDE)
file(CONFIGURE OUTPUT package/skua.pth CONTENT "../../skua/python\n") # Debian's Python reads it, if the prefix is /usr
install(FILES ${PROJECT_BINARY_DIR}/package/skua.pth DESTINATION lib/python3/dist-packages)

# Residuals are compiled with the core's Kokkos.
set(installed_kokkos ${Kokkos_DIR})
if(SKUA_BUNDLE_KOKKOS)
  get_filename_component(kokkos_prefix ${Kokkos_DIR}/../../.. ABSOLUTE)
  file(RELATIVE_PATH kokkos_config ${kokkos_prefix} ${Kokkos_DIR})
  install(DIRECTORY ${kokkos_prefix}/ DESTINATION ${core_home}/kokkos USE_SOURCE_PERMISSIONS PATTERN .complete EXCLUDE)
  set(installed_kokkos "\${CMAKE_CURRENT_LIST_DIR}/kokkos/${kokkos_config}")
  set(moved_kokkos MOVE ${kokkos_prefix}/ "\${prefix}/${core_home}/kokkos/")
endif()
skua_write_recipe(${PROJECT_BINARY_DIR}/package/recipe LIBRARIES "\${prefix}/lib" HEADERS "\${prefix}/include" "\${prefix}/${core_home}/include"
                  FORTRAN "\${prefix}/share/skua/skua.F90" ${moved_kokkos})
install(FILES ${PROJECT_BINARY_DIR}/package/recipe DESTINATION ${core_home})
set(residual_compiler)
if("CUDA" IN_LIST Kokkos_DEVICES OR "HIP" IN_LIST Kokkos_DEVICES)
  set(residual_compiler ${CMAKE_CXX_COMPILER})
endif()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(package/SkuaConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
configure_file(cmake/package/Core.cmake.in package/Core.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/Core.cmake DESTINATION ${core_home})
install(FILES cmake/package/SkuaConfig.cmake ${PROJECT_BINARY_DIR}/package/SkuaConfigVersion.cmake cmake/Petsc.cmake cmake/Kokkos.cmake
              cmake/Residual.cmake cmake/describe_petsc.c DESTINATION ${package_home})
install(FILES src/plugin/describe.c src/plugin/describe.h DESTINATION ${package_home}/plugin)

# PETSc's flags are written out, because its own .pc file may be off pkg-config's path. The core installed last is the default.
list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_cflags)
string(JOIN " " petsc_cflags ${PETSC_CFLAGS} ${mpi_cflags})
get_filename_component(petsc_library_dir ${PETSC_LIBRARY} DIRECTORY)
string(JOIN " " petsc_libs -Wl,-rpath,${petsc_library_dir} ${PETSC_LDFLAGS} ${MPI_C_LIBRARIES})
configure_file(cmake/package/skua.pc.in package/skua.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/skua.pc DESTINATION lib/pkgconfig)
install(FILES ${PROJECT_BINARY_DIR}/package/skua.pc DESTINATION lib/pkgconfig RENAME skua-${PETSC_BUILD}.pc)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME skua)
set(CPACK_PACKAGE_CONTACT "The Skua developers")
set(CPACK_PACKAGE_DESCRIPTION "Runs the linear solves of unmodified PETSc programs on a GPU, and computes exact Jacobians there.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, g++, libpetsc-real-dev, pkg-config")
include(CPack)
