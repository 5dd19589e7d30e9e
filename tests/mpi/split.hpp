#pragma once

// Every rank draws the same whole problem, works on its own rows, and checks its part of the
// result.

#include "support/operators.hpp"

#include <keyfold/mpi.hpp>

namespace support {

inline keyfold::mpi::Communicator world() { return keyfold::mpi::Communicator(MPI_COMM_WORLD); }

/// This rank's range of `count` items. Ranks are often empty, and often meet at or beside `edges`.
inline oracle::Range split(Random& random, const keyfold::mpi::Communicator& comm, Index count,
                           const oracle::Groups& edges = {}) {
  std::vector<Index> cuts{0, count};
  while (std::ssize(cuts) <= comm.size()) {
    Index cut = random.between(0, count);
    if (random.one_in(3))
      cut = cuts[random.between(0, std::ssize(cuts) - 1)] + random.among({0, 0, 1});
    else if (!edges.empty() && random.one_in(2))
      cut = edges[random.between(0, std::ssize(edges) - 1)].end + random.between(-1, 1);
    cuts.push_back(std::clamp<Index>(cut, 0, count));
  }
  std::ranges::sort(cuts);
  return {cuts[comm.rank()], cuts[comm.rank() + 1]};
}

/// The groups that start in a rank's rows. The last rank also has those at the very end.
inline oracle::Range starting_in(const keyfold::mpi::Communicator& comm, oracle::Range rows,
                                 const oracle::Groups& groups) {
  const auto before = [&](Index row) {
    return std::ranges::lower_bound(groups, row, {}, &oracle::Range::begin) - groups.begin();
  };
  return {before(rows.begin),
          comm.rank() + 1 == comm.size() ? std::ssize(groups) : before(rows.end)};
}

template <class T>
std::vector<T> part(const std::vector<T>& items, oracle::Range range) {
  return {items.begin() + range.begin, items.begin() + range.end};
}

/// Whether the test has failed on any rank, so that all stop together.
inline bool failed_anywhere() {
  int failed = testing::Test::HasFailure() ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  return failed != 0;
}

} // namespace support
