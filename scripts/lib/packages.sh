# shellcheck shell=bash
# Installs packages from Debian, conda-forge and PyPI, and says so first.

# Downloads and private builds outlive a checkout here.
SKUA_CACHE=${SKUA_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/skua}

say() { printf '== %s\n' "$*" >&2; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

# quietly LOG COMMAND...: shows the command's output only if it fails.
quietly() {
  local log=$1
  shift
  mkdir -p "$(dirname "$log")"
  "$@" >"$log" 2>&1 || {
    tail -n 40 "$log" >&2
    die "'$*' failed; the whole output is in $log"
  }
}

# debian_packages NAME...: installs those that are missing.
debian_packages() {
  local name missing=() as_root=()
  if ! command -v dpkg-query >/dev/null; then
    say "This is not Debian, so these packages are yours to provide: $*"
    return
  fi
  for name; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed ]] || missing+=("$name")
  done
  ((${#missing[@]})) || return 0
  say "Installing Debian packages: ${missing[*]}"
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "there is no sudo; ask for: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  quietly "$SKUA_CACHE/apt.log" "${as_root[@]}" apt-get update
  quietly "$SKUA_CACHE/apt.log" "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y --no-install-recommends "${missing[@]}"
}

# An activated shell may know its tool only as a function, and name the program in a variable.
conda_tool() { type -P micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}" | head -n 1 || true; }

# conda_packages SPEC...: adds to the active environment, and changes none of the packages that it has.
conda_packages() {
  say "Installing from conda-forge into $CONDA_PREFIX: $*"
  quietly "$SKUA_CACHE/conda.log" "$(conda_tool)" install -y -p "$CONDA_PREFIX" --freeze-installed --override-channels -c conda-forge "$@"
}

# conda_prefix PREFIX SPEC...: makes an environment of conda-forge's packages, unless it is there.
conda_prefix() {
  local prefix=$1 tool
  shift
  [[ $(cat "$prefix/.specs" 2>/dev/null) != "$*" ]] || return 0
  tool=$(conda_tool)
  [[ $tool ]] || die "these come from conda-forge, which needs micromamba, mamba or conda on the PATH: $*"
  say "Installing from conda-forge into $prefix: $*"
  rm -rf "$prefix"
  quietly "$prefix.log" "$tool" create -y -p "$prefix" --override-channels -c conda-forge "$@"
  echo "$*" >"$prefix/.specs"
}

# python_environment PREFIX REQUIREMENT...: makes a virtual environment of PyPI's packages, unless it is there.
python_environment() {
  local prefix=$1
  shift
  [[ $(cat "$prefix/.specs" 2>/dev/null) != "$*" ]] || return 0
  python3 -c 'import ensurepip' 2>/dev/null || debian_packages python3-venv
  say "Installing from PyPI into $prefix: $*"
  rm -rf "$prefix"
  quietly "$prefix.log" python3 -m venv "$prefix"
  quietly "$prefix.log" "$prefix/bin/pip" install --no-cache-dir "$@" # a wheel that pip built may hold its first prefix
  echo "$*" >"$prefix/.specs"
}
