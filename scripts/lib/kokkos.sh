# shellcheck shell=bash
# Builds a private, static Kokkos from Debian's source. Debian's binary one is serial, and PETSc has it loaded already.

kokkos_source() {
  local source=$SKUA_CACHE/kokkos-source download=$SKUA_CACHE/trilinos
  [[ ! -d $source ]] || return 0
  command -v apt-get >/dev/null ||
    die "Skua's own Kokkos comes from Debian's sources, and there is no apt-get. Set Kokkos_ROOT to a Kokkos 3.4 or later: docs/installing.md shows how to build one"
  say "Downloading Kokkos, as part of Debian's source package trilinos (about 170 MB), into $SKUA_CACHE"
  debian_source trilinos "$download"
  mkdir -p "$download/kokkos"
  tar -xf "$download"/trilinos_*.orig.tar.* -C "$download/kokkos" --strip-components=3 --wildcards \
    --no-wildcards-match-slash '*/packages/kokkos'
  mv "$download/kokkos" "$source"
  rm -rf "$download"
}

mend_kokkos_source() {
  local impl=$SKUA_CACHE/kokkos-source/core/src/impl
  # This file of Kokkos 3.4 uses uint32_t, which the headers that it includes no longer declare from GCC 13 on.
  grep -q '<cstdint>' "$impl/Kokkos_MemoryPool.cpp" || sed -i 's/^#include <ostream>/#include <cstdint>\n&/' "$impl/Kokkos_MemoryPool.cpp"
  # In a unity build, these names would be looked up in the namespaces of earlier files.
  sed -i -E 's/([ (])(Impl::human_memory_size|Experimental::RawMemoryAllocationFailure)/\1Kokkos::\2/' "$impl"/Kokkos_{Error,HostSpace}.cpp
}

# What tells a Kokkos built by $CXX from one built by another compiler, or by another version of it.
compiler_tag() {
  local path
  path=$(command -v "$CXX") || die "CXX is '$CXX', which is not a program"
  { echo "$path" && "$path" --version; } | cksum | cut -d ' ' -f 1
}

# The compute capability to build for, as two or three digits.
cuda_architecture() {
  local found
  found=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | head -n 1 | tr -d .) || true
  [[ $found =~ ^[0-9]+$ ]] || found=90
  echo "${SKUA_CUDA_ARCH:-$found}"
}

# Sets kokkos_options for CUDA. Kokkos 3.4 does not compile with CUDA 13, and knows no card after Ampere:
# it is told of the nearest older one, and nvcc of the real one.
cuda_options() {
  local arch=$1 cuda=$SKUA_CACHE/cuda-12.9 known=AMPERE80
  [[ $SKUA_CACHE != *' '* ]] || die "Kokkos's nvcc_wrapper splits a path at its spaces. Set SKUA_CACHE to a folder without any."
  conda_prefix "$cuda" cuda-nvcc-impl cuda-cudart-static cuda-cudart-dev cuda-driver-dev cuda-version=12.9
  ((arch >= 70)) || die "Skua needs compute capability 7.0 or later, and this card has $arch"
  ((arch >= 80)) || known=VOLTA70
  cat >"$cuda/nvcc-$arch" <<WRAPPER
#!/bin/sh
export CUDA_ROOT='$cuda' PATH='$cuda/bin':"\$PATH"
for word; do
  shift
  case \$word in -arch=*) ;; *) set -- "\$@" "\$word" ;; esac
done
exec '$SKUA_CACHE/kokkos-source/bin/nvcc_wrapper' -arch=sm_$arch -DKOKKOS_CUDA_HALF_HPP_ "\$@"
WRAPPER
  chmod +x "$cuda/nvcc-$arch"
  export CUDA_ROOT=$cuda
  cxx=$cuda/nvcc-$arch
  kokkos_options=(-DKokkos_ENABLE_CUDA=ON -DKokkos_ENABLE_CUDA_LAMBDA=ON "-DKokkos_ARCH_$known=ON" "-DCUDAToolkit_ROOT=$cuda")
}

hip_options() {
  local arch=${SKUA_HIP_ARCH:-gfx908}
  [[ $arch =~ ^gfx90[068]$ ]] ||
    die "SKUA_HIP_ARCH is $arch, and Skua's own Kokkos knows only gfx900, gfx906 and gfx908. Set Kokkos_ROOT to a newer Kokkos for that card"
  debian_packages hipcc libamdhip64-dev
  export HIP_PLATFORM=amd HCC_AMDGPU_TARGET=$arch
  cxx=$(command -v hipcc)
  kokkos_options=(-DKokkos_ENABLE_HIP=ON "-DKokkos_ARCH_VEGA${arch#gfx}=ON")
}

# private_kokkos BACKEND: sets Kokkos_ROOT, and cxx to the compiler that it was built with.
private_kokkos() {
  local backend=$1 name=$1 kokkos_options=()
  cxx=${CXX:-c++}
  if [[ ${CXX:-} && $backend =~ serial|openmp ]]; then name+=-$(compiler_tag); fi
  kokkos_source
  case $backend in
  openmp) kokkos_options=(-DKokkos_ENABLE_OPENMP=ON) ;;
  cuda)
    name=cuda-$(cuda_architecture)
    cuda_options "${name#cuda-}"
    ;;
  hip) hip_options ;;
  esac
  Kokkos_ROOT=$SKUA_CACHE/kokkos-$name
  install -D -m 644 -t "$Kokkos_ROOT/share/doc/kokkos" "$SKUA_CACHE/kokkos-source/LICENSE" # an installed Skua has a copy of the prefix
  [[ ! -f $Kokkos_ROOT/.complete ]] || return 0
  say "Building Kokkos ($name) into $Kokkos_ROOT"
  local tree=$Kokkos_ROOT-build log=$Kokkos_ROOT.log
  mend_kokkos_source
  rm -rf "$tree"
  quietly "$log" cmake -S "$SKUA_CACHE/kokkos-source" -B "$tree" -G Ninja -DCMAKE_BUILD_TYPE=Release \
    "-DCMAKE_INSTALL_PREFIX=$Kokkos_ROOT" "-DCMAKE_CXX_COMPILER=$cxx" -DCMAKE_CXX_STANDARD=17 \
    -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 \
    -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DKokkos_ENABLE_SERIAL=ON "${kokkos_options[@]}"
  quietly "$log" cmake --build "$tree" --target install
  rm -rf "$tree"
  touch "$Kokkos_ROOT/.complete"
}
