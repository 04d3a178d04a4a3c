# shellcheck shell=bash
# What a build needs of the system: how to tell that it is there, and what each system calls it. Source packages.sh first.

# package_names SYSTEM NEED...
package_names() {
  local system=$1
  shift
  awk -v name="$system" -v needs=" $* " '
    NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) column = i }
    index(needs, " " $1 " ") && !named[$column]++ { printf "%s%s", gap, $column; gap = " " }' <<'TABLE'
need        apt                dnf                  conda
compilers   g++                gcc-c++              gxx
ar          binutils           binutils             binutils
cmake       cmake              cmake                cmake
ninja       ninja-build        ninja-build          ninja
pkg-config  pkg-config         pkgconf-pkg-config   pkg-config
python3     python3            python3              python
venv        python3-venv       python3              python
zlib        zlib1g-dev         zlib-devel           zlib
cmocka      libcmocka-dev      libcmocka-devel      cmocka
petsc       libpetsc-real-dev  petsc-openmpi-devel  petsc
TABLE
}

# has_module MODULE: asks pkg-config as CMake will.
has_module() {
  local prefixes=${CMAKE_PREFIX_PATH:+$CMAKE_PREFIX_PATH:}
  PKG_CONFIG_PATH=${PKG_CONFIG_PATH:+$PKG_CONFIG_PATH:}${prefixes//://lib/pkgconfig:} pkg-config --exists "$1"
}

is_met() {
  case $1 in
  compilers) { [[ ${CC:-} ]] || command -v cc; } && { [[ ${CXX:-} ]] || command -v c++; } ;;
  cmake) [[ $(cmake --version) =~ ([0-9]+)\.([0-9]+) ]] && ((BASH_REMATCH[1] * 100 + BASH_REMATCH[2] >= 321)) ;;
  ar | ninja | pkg-config | python3) command -v "$1" ;;
  venv) python3 -c 'import ensurepip' ;;
  zlib | cmocka) has_module "$1" ;;
  petsc) has_module 'petsc >= 3.18' ;;
  esac >/dev/null 2>&1
}

unmet() {
  local need
  for need; do is_met "$need" || echo "$need"; done
}

builds_for_conda() { [[ ${CONDA_PREFIX:-} && ${PETSC_DIR:-} -ef $CONDA_PREFIX ]]; }

# Takes the PETSc of the active conda environment, unless PETSC_DIR is set, and decides whose tools come first.
heed_conda() {
  [[ ${CONDA_PREFIX:-} ]] || return 0
  if [[ ! -v PETSC_DIR && -f $CONDA_PREFIX/include/petscconf.h ]]; then
    say "Using the PETSc of the active conda environment, $CONDA_PREFIX"
    PETSC_DIR=$CONDA_PREFIX
  fi
  # FEniCSx's environment has a pkg-config and a C compiler of its own. Those cannot see the system's libraries, or join its C++ compiler.
  local outside=${PATH//"$CONDA_PREFIX/bin:"/}
  if ! builds_for_conda || PATH=$outside command -v c++ >/dev/null; then PATH=$outside:$CONDA_PREFIX/bin; fi
  # Not CMAKE_PREFIX_PATH, from which CMake would take the C compiler too.
  if builds_for_conda; then export PKG_CONFIG_PATH=${PKG_CONFIG_PATH:+$PKG_CONFIG_PATH:}$CONDA_PREFIX/lib/pkgconfig ZLIB_ROOT=${ZLIB_ROOT:-$CONDA_PREFIX}; fi
}

# provide NEED...: installs those that are unmet, into the conda environment that the build is for or else with apt-get.
# If some are left, it stops and names their packages.
provide() {
  local missing packages
  mapfile -t missing < <(unmet "$@")
  ((${#missing[@]})) || return 0
  if builds_for_conda; then
    read -ra packages <<<"$(package_names conda "${missing[@]}")"
    [[ ! $(conda_tool) ]] || conda_packages "${packages[@]}"
  elif command -v apt-get >/dev/null && { ((EUID == 0)) || command -v sudo >/dev/null; }; then
    read -ra packages <<<"$(package_names apt "${missing[@]}")"
    debian_packages "${packages[@]}"
  fi
  hash -r
  mapfile -t missing < <(unmet "$@")
  ((${#missing[@]})) || return 0
  die "these are missing or too old: ${missing[*]}. Skua needs CMake 3.21 and PETSc 3.18, or later ones.
  Debian, Ubuntu:  apt-get install $(package_names apt "${missing[@]}")
  Fedora, RHEL:    dnf install $(package_names dnf "${missing[@]}")
  conda:           conda install -c conda-forge $(package_names conda "${missing[@]}")
For a PETSc of your own, set PETSC_DIR."
}
