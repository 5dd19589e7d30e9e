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

/// For shares whose `owners` ascend, with so many rows each. A rank owns `groups`, and whoever
/// sends to it has a share of each.
Roster make_roster(const Communicator& comm, const std::vector<std::int64_t>& owners,
                   const std::vector<std::int64_t>& rows, std::int64_t groups);

/// The ways of the rows of all shares.
struct RowRoutes {
  Routes held;
  Routes owned;
  std::vector<std::int64_t>
      arriving; ///< where each share's rows start in `owned`, then their number
};

RowRoutes route_rows(const Communicator& comm, const Roster& roster);

/// Where each of this rank's groups starts in the permutation of all ranks, then the last's end.
std::vector<std::int64_t> find_offsets(const Communicator& comm, const Roster& roster);

/// The rows of this rank's groups, given those of its shares.
std::vector<std::int64_t> gather_rows(const Communicator& comm, const Roster& roster,
                                      const std::vector<std::int64_t>& rows);

} // namespace keyfold::mpi::detail
