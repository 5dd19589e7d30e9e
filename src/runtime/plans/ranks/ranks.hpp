#pragma once

#include <optional>
#include <string>

#ifdef KEYFOLD_PLANS_HAVE_MPI
#include <keyfold/mpi/detail/collectives.hpp>
#endif

namespace keyfold::runtime {

/// The processes that share an input: those of a communicator, or else this one alone.
struct Ranks {
#ifdef KEYFOLD_PLANS_HAVE_MPI
  std::optional<mpi::Communicator> comm{};
#endif

  int size() const {
#ifdef KEYFOLD_PLANS_HAVE_MPI
    if (comm)
      return comm->size();
#endif
    return 1;
  }

  /// Runs a local step, which then throws on all ranks or on none.
  template <class Step>
  void together(const Step& step) const {
#ifdef KEYFOLD_PLANS_HAVE_MPI
    if (comm)
      return mpi::detail::collectively(*comm, std::cref(step));
#endif
    step();
  }

  /// Throws on all ranks unless they give the same `words`.
  void require_same([[maybe_unused]] const char* call,
                    [[maybe_unused]] const std::string& words) const {
#ifdef KEYFOLD_PLANS_HAVE_MPI
    if (comm)
      mpi::detail::require_same(*comm, call, words);
#endif
  }
};

} // namespace keyfold::runtime
