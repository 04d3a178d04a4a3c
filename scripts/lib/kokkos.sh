# shellcheck shell=bash
# Builds a private, static Kokkos 3.4. The distributions' own are shared, and Debian's is serial and loaded by PETSc already.

# The Kokkos team's package pykokkos-base holds the whole source of Kokkos. Nothing else of it is built.
kokkos_source() {
  local source=$SKUA_CACHE/kokkos-source download=$SKUA_CACHE/kokkos-download
  local package='pykokkos-base==0.0.7 --hash=sha256:6339daced1e81a2748f381847d8717cd77d824407da3c263b9491b5630c642b0'
  [[ ! -d $source ]] || return 0
  python_environment "$download" 'setuptools<81' 'scikit-build<0.19' # pip runs the package's setup.py to read its name
  say "Downloading Kokkos, as part of PyPI's pykokkos-base (3 MB), into $SKUA_CACHE"
  echo "$package" >"$download/requirements"
  quietly "$download.log" "$download/bin/pip" download --no-deps --no-binary :all: --no-build-isolation -d "$download" -r "$download/requirements"
  tar -xf "$download"/pykokkos*.tar.gz -C "$download" --no-same-owner --strip-components=2 pykokkos-base-0.0.7/external/kokkos
  mv "$download/kokkos" "$source"
  rm -rf "$download"
}

mend_kokkos_source() {
  local core=$SKUA_CACHE/kokkos-source/core/src
  # This file uses uint32_t, which the headers that it includes no longer declare from GCC 13 on.
  grep -q '<cstdint>' "$core/impl/Kokkos_MemoryPool.cpp" || sed -i 's/^#include <ostream>/#include <cstdint>\n&/' "$core/impl/Kokkos_MemoryPool.cpp"
  # In a unity build, these names would be looked up in the namespaces of earlier files.
  sed -i -E 's/([ (])(Impl::human_memory_size|Experimental::RawMemoryAllocationFailure)/\1Kokkos::\2/' "$core"/impl/Kokkos_{Error,HostSpace}.cpp
  # It would abort on a card of a later generation than the code, for which the driver compiles the PTX.
  sed -i 's/if (compiled_major != cudaProp.major || compiled_minor > cudaProp.minor)/if (compiled_major > cudaProp.major)/' \
    "$core/Cuda/Kokkos_Cuda_Instance.cpp"
}

# program_tag VARIABLE: what tells a Kokkos built by the compiler in that variable from one built by another, or by another version.
program_tag() {
  local path
  path=$(command -v "${!1}") || die "$1 is '${!1}', which is not a program"
  { echo "$path" && "$path" --version; } | cksum | cut -d ' ' -f 1
}

# The compute capabilities to build for, each as two or three digits, in rising order and joined by dashes.
cuda_architectures() {
  local found asked arch
  found=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | head -n 1 | tr -d .) || true
  [[ $found =~ ^[0-9]+$ ]] || found=90
  asked=${SKUA_CUDA_ARCH:-$found}
  [[ $asked != all ]] || asked=70,80,90,100,120 # a card runs the code for the first of its generation
  [[ $asked =~ ^[1-9][0-9]+(,[1-9][0-9]+)*$ ]] || die "SKUA_CUDA_ARCH is '$asked'; it can be a number such as 80, a list such as 80,90, or all"
  for arch in ${asked//,/ }; do
    ((arch >= 70)) || die "Skua needs compute capability 7.0 or later, which is written 70, and was asked for $arch"
  done
  tr , '\n' <<<"$asked" | sort -nu | paste -sd -
}

# Sets CUDA_ROOT to the toolkit. Kokkos 3.4 does not compile with CUDA 13.
cuda_toolkit() {
  export CUDA_ROOT=${SKUA_CUDA_ROOT:-$SKUA_CACHE/cuda-12.9}
  if [[ ${SKUA_CUDA_ROOT:-} ]]; then
    [[ $("$CUDA_ROOT/bin/nvcc" --version 2>&1) == *'release 12.'* ]] || die "SKUA_CUDA_ROOT is '$CUDA_ROOT', which has no bin/nvcc of CUDA 12"
    return
  fi
  conda_prefix "$CUDA_ROOT" cuda-nvcc-impl cuda-cudart-static cuda-cudart-dev cuda-driver-dev cuda-version=12.9
  # glibc declares sinpi and cospi from 2.41 on, and rsqrt from 2.42 on. Every declaration must agree that they do not throw.
  local header clash='^((extern .*|__func__\([a-z]+) (sinpi|cospi|rsqrt)f?\([a-z ]+\))([;)])'
  for header in "$CUDA_ROOT"/targets/*/include/crt/math_functions.{h,hpp}; do
    if grep -qE "$clash" "$header"; then sed -i -E "s/$clash/\\1 noexcept\\4/" "$header"; fi
  done
}

# cuda_options ARCHITECTURES NAME: sets kokkos_options, and cxx to a script that compiles for those cards.
# Kokkos 3.4 takes one card, and knows none after Ampere: it is told of one that is no newer than the oldest, and nvcc of the real ones.
cuda_options() {
  local archs=$1 newest=${1##*-} folder=$SKUA_CACHE/nvcc known=AMPERE80 host arch older='' script
  [[ $SKUA_CACHE != *' '* ]] || die "Kokkos's nvcc_wrapper splits a path at its spaces. Set SKUA_CACHE to a folder without any."
  host=$(command -v "${NVCC_WRAPPER_DEFAULT_COMPILER:-g++}") || die "CUDA needs g++, or another compiler in NVCC_WRAPPER_DEFAULT_COMPILER"
  [[ $("$host" -dM -E -x c++ /dev/null) =~ __GNUC__\ ([0-9]+) ]] && ((BASH_REMATCH[1] > 14)) &&
    die "CUDA 12 takes GCC 14 at most, and $host is GCC ${BASH_REMATCH[1]}. Name an older one in NVCC_WRAPPER_DEFAULT_COMPILER:" \
      "the package is g++-14 on Debian and Ubuntu, gcc14-c++ on Fedora, and gxx=14 on conda-forge"
  cuda_toolkit
  ((${archs%%-*} >= 80)) || known=VOLTA70
  for arch in ${archs//-/ }; do ((arch == newest)) || older+=" -gencode=arch=compute_$arch,code=sm_$arch"; done

  # -arch adds PTX for later cards. nvcc_wrapper passes on one such option only, so the others go round it.
  script="#!/bin/sh
export CUDA_ROOT='$CUDA_ROOT' PATH='$CUDA_ROOT/bin':\"\$PATH\" NVCC_WRAPPER_DEFAULT_COMPILER=\"\${NVCC_WRAPPER_DEFAULT_COMPILER:-$host}\"
export NVCC_APPEND_FLAGS=\"\$NVCC_APPEND_FLAGS -Wno-deprecated-gpu-targets${older:+ --threads=0}$older\"
for word; do
  shift
  case \$word in -arch=*) ;; *) set -- \"\$@\" \"\$word\" ;; esac
done
exec '$folder/nvcc_wrapper' -arch=sm_$newest -DKOKKOS_CUDA_HALF_HPP_ \"\$@\""
  cxx=$folder/nvcc-$2
  if [[ $(cat "$cxx" 2>/dev/null) != "$script" ]]; then # ccache goes by its date
    install -D -t "$folder" "$SKUA_CACHE/kokkos-source/bin/nvcc_wrapper"
    echo "$script" >"$cxx"
    chmod +x "$cxx"
  fi
  kokkos_options=(-DKokkos_ENABLE_CUDA=ON -DKokkos_ENABLE_CUDA_LAMBDA=ON "-DKokkos_ARCH_$known=ON" "-DCUDAToolkit_ROOT=$CUDA_ROOT")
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
  local backend=$1 name=$1 kokkos_options=() archs
  cxx=${CXX:-c++}
  if [[ ${CXX:-} && $backend =~ serial|openmp ]]; then name+=-$(program_tag CXX); fi
  kokkos_source
  case $backend in
  openmp) kokkos_options=(-DKokkos_ENABLE_OPENMP=ON) ;;
  cuda)
    archs=$(cuda_architectures)
    name=cuda-$archs
    [[ ! ${NVCC_WRAPPER_DEFAULT_COMPILER:-} ]] || name+=-$(program_tag NVCC_WRAPPER_DEFAULT_COMPILER)
    [[ ! ${SKUA_CUDA_ROOT:-} ]] || name+=-$(cksum <<<"$SKUA_CUDA_ROOT" | cut -d ' ' -f 1)
    cuda_options "$archs" "${name#cuda-}"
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
  # It would use libdl for profilers only, and name it by a path that holds for one C library.
  quietly "$log" cmake -S "$SKUA_CACHE/kokkos-source" -B "$tree" -G Ninja -DCMAKE_BUILD_TYPE=Release \
    "-DCMAKE_INSTALL_PREFIX=$Kokkos_ROOT" "-DCMAKE_CXX_COMPILER=$cxx" -DCMAKE_CXX_STANDARD=17 \
    -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 \
    -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DKokkos_ENABLE_SERIAL=ON -DKokkos_ENABLE_LIBDL=OFF "${kokkos_options[@]}"
  quietly "$log" cmake --build "$tree" --target install
  rm -rf "$tree"
  touch "$Kokkos_ROOT/.complete"
}
