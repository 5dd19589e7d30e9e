#pragma once

// Tells the owner of each group which rows it has.

#include <keyfold/mpi/detail/routes.hpp>

namespace keyfold::mpi::detail {

/// A rank's shares and groups, as in Ownership.
struct Roster {
  Routes held;
  Routes owned;
  std::vector<std::int64_t> held_offsets; ///< of its shares, in its own permutation
  std::vector<std::int64_t> places;
  std::vector<std::int64_t> offsets; ///< of its groups, in `places`
};

/// Where each of this rank's groups starts in the permutation of all ranks, then the last's end.
std::vector<std::int64_t> find_offsets(const Communicator& comm, const Roster& roster);

/// The rows of this rank's groups, given those of its shares.
std::vector<std::int64_t> gather_rows(const Communicator& comm, const Roster& roster,
                                      const std::vector<std::int64_t>& rows);

} // namespace keyfold::mpi::detail
