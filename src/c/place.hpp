#pragma once

#include <keyfold/detail/compat.hpp>
#include <keyfold/error.hpp>

#ifdef KEYFOLD_C_HAS_MPI
#include <keyfold/mpi/detail/transport.hpp>
#endif

namespace keyfold::c {

using detail::require;
using Exec = Kokkos::DefaultExecutionSpace;

/// Where a context and its plans work.
struct Place {
  Exec exec{};
  bool device_pointers = false;
#ifdef KEYFOLD_C_HAS_MPI
  std::optional<mpi::Communicator> comm{};
#endif

  /// Runs a local step, which then throws on all ranks or on none.
  template <class Step>
  void together(const Step& step) const {
#ifdef KEYFOLD_C_HAS_MPI
    if (comm)
      return mpi::detail::collectively(*comm, step);
#endif
    step();
  }
};

} // namespace keyfold::c
