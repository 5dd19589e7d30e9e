# shellcheck shell=bash
# Configures with Ninja and ccache where they exist.

# CMake reads these only when it makes a new build folder, so an existing one keeps its choices.
use_fast_tools() {
  if have ninja; then
    export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}
  fi
  if have ccache; then
    export CMAKE_C_COMPILER_LAUNCHER=ccache CMAKE_CXX_COMPILER_LAUNCHER=ccache
    # Relative paths let all checkouts share their objects.
    export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1
    # ccache does not know that -march=native means something else on another processor.
    CCACHE_NAMESPACE=keyfold-$(grep -sm1 -E '^(flags|Features)' /proc/cpuinfo | cksum | tr ' ' -) ||
      true
    export CCACHE_NAMESPACE
  fi
}

# configure PRESET [CMAKE ARGUMENT]...
configure() {
  local users_arguments
  read -ra users_arguments <<<"${KEYFOLD_CMAKE_ARGS:-}"
  have cmake || fail "cmake is not on the PATH; docs/building.md lists what keyfold needs"
  use_fast_tools
  cmake --log-level=WARNING --preset "$@" "${users_arguments[@]}"
}
