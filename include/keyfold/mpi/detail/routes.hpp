#pragma once

// An exchange between all ranks in which only those that have something for each other talk.

#include <keyfold/mpi/detail/transport.hpp>

#include <algorithm>

namespace keyfold::mpi::detail {

/// A range of a buffer's items that go to, or come from, one rank.
struct Route {
  int rank = 0;
  std::int64_t first = 0;
  std::int64_t count = 0;
};

/// One end of an exchange: a buffer that lists its items in the order of the ranks.
struct Routes {
  std::vector<Route> others; ///< none is empty
  Route own;
  std::int64_t items = 0;
};

/// The routes of a buffer that has `counts[r]` items for rank r.
Routes make_routes(const Communicator& comm, const std::vector<std::int64_t>& counts);

/// What each rank has for this one, given what this one has for each.
std::vector<std::int64_t> exchange_counts(const Communicator& comm,
                                          const std::vector<std::int64_t>& counts);

/// Moves all but a rank's own items. The memory must be such as MPI can reach.
void exchange_items(const Communicator& comm, const void* sent, const Routes& out, void* received,
                    const Routes& in, std::size_t item_bytes);

/// The items that all ranks have for this one, its own too.
template <class T>
std::vector<T> deliver(const Communicator& comm, const T* sent, const Routes& out,
                       const Routes& in) {
  std::vector<T> received;
  collectively(comm, [&] { received.resize(in.items); });
  exchange_items(comm, sent, out, received.data(), in, sizeof(T));
  std::copy_n(sent + out.own.first, out.own.count, received.begin() + in.own.first);
  return received;
}

enum class Memory { host, cuda, other_device };

/// Whether items in such memory have to be copied to the host for MPI.
bool must_stage(const Communicator& comm, Memory memory);

} // namespace keyfold::mpi::detail
