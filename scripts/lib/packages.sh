# shellcheck shell=bash
# Installs what scripts/packages.txt lists and the machine lacks.

# listed_packages "NEED..." "WHERE..." prints the packages that match one word of each.
listed_packages() {
  awk -v needs=" $1 " -v places=" $2 " \
    '/^[a-z0-9]/ && index(needs, " " $2 " ") && index(places, " " $3 " ") { print $1 }' \
    scripts/packages.txt
}

# Debian's own Kokkos does not count: a machine that has it may lack the rest of the list.
have_own_kokkos() {
  [[ -n ${Kokkos_ROOT:-}${Kokkos_DIR:-} ]] && return
  local prefix prefixes
  IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}:${PATH//\/bin/}:/usr/local"
  for prefix in "${prefixes[@]}"; do
    [[ -n $prefix && $prefix != /usr ]] &&
      compgen -G "$prefix/lib*/cmake/Kokkos/KokkosConfig.cmake" >/dev/null && return
  done
  return 1
}

have_mpi() { have mpicc && have mpirun; }

have_hdf5() { [[ -n ${HDF5_ROOT:-}${HDF5_DIR:-} ]] || have h5cc || have h5pcc; }

# install_packages NEED... leaves it to the step that needs a package to fail without it.
install_packages() {
  local package missing=() places="any stock"
  have apt-get || return 0
  have_own_kokkos || places+=" kokkos"
  have_mpi || places+=" mpi"
  have_hdf5 || places+=" hdf5"
  for package in $(listed_packages "$*" "$places"); do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  if ! can_be_root; then
    say "Going on without these Debian packages, as installing needs root: ${missing[*]}"
    return
  fi
  say "Installing ${missing[*]}"
  # One unreachable third-party source must not stop us; if ours failed, the install says so.
  as_root apt-get -qq update || true
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 \
    -o Dpkg::Use-Pty=0 install --no-install-recommends "${missing[@]}" >/dev/null
}

# The same, except on a machine whose software is looked after in another way, such as a cluster.
install_packages_unless_provided() {
  if [[ -n ${KEYFOLD_NO_INSTALL:-} ]]; then
    return
  elif have_own_kokkos && have_mpi && have_hdf5; then
    say "Kokkos, MPI and HDF5 are already here: installing nothing"
  else
    install_packages "$@"
  fi
}
