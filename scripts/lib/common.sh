# shellcheck shell=bash
# Sourced first by every script: strict mode, the checkout as working folder, messages and sudo.
set -euo pipefail
cd -P "$(dirname "${BASH_SOURCE[0]}")/../.."

say() { echo "==> $*" >&2; }

fail() {
  echo "${0##*/}: error: $*" >&2
  exit 1
}

have() { command -v "$1" >/dev/null; }

can_be_root() { ((EUID == 0)) || { have sudo && sudo true; }; }

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# shellcheck disable=SC2034  # for the scripts that source this
cache=${KEYFOLD_CACHE:-${XDG_CACHE_HOME:-${HOME:-$PWD/build}/.cache}/keyfold}

# nproc would answer with OMP_NUM_THREADS.
jobs=${KEYFOLD_JOBS:-$(env -u OMP_NUM_THREADS nproc)}
export CMAKE_BUILD_PARALLEL_LEVEL=$jobs CTEST_PARALLEL_LEVEL=$jobs
