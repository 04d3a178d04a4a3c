#!/usr/bin/env bash
# Builds the conda package. Residuals need Kokkos and the script round nvcc, so those are made in their final place.
set -euo pipefail
export SKUA_CACHE=$PREFIX/lib/skua/tools SKUA_BUILD_DIR=$SRC_DIR/build-conda SKUA_TARGET=demo
export PETSC_DIR=$PREFIX CC=$PREFIX/bin/gcc CXX=$PREFIX/bin/g++ CMAKE_PREFIX_PATH=$PREFIX
export SKUA_CUDA_ARCH=all SKUA_CUDA_ROOT=$PREFIX NVCC_WRAPPER_DEFAULT_COMPILER=$CXX SKUA_CUDSS=no
unset CONDA_PREFIX # nothing may be installed into it
unset PIP_NO_INDEX PIP_NO_DEPENDENCIES # Kokkos comes from PyPI, by its hash

scripts/build -DSKUA_UNITY=ON -DSKUA_TESTS=OFF -DSKUA_BUNDLE_KOKKOS=OFF
cmake --install "$SKUA_BUILD_DIR" --prefix "$PREFIX" --strip
cp "$SKUA_CACHE/kokkos-source/LICENSE" kokkos-LICENSE
rm -r "$SKUA_CACHE/kokkos-source" "$SKUA_CACHE"/*.log "$PREFIX/lib/python3/dist-packages" # the last is for Debian's Python
