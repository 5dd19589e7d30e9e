#pragma once

// What the opaque handles hold, and the boundary that no exception crosses.

#include "c/argument.hpp"

#include <keyfold/keyfold.hpp>

#ifdef KEYFOLD_C_HAS_MPI
#include <keyfold/mpi.hpp>
#endif

#include <variant>

namespace keyfold::c {

using Key = std::int64_t;
using Grouping = std::variant<Runs<Key>, Groups<Key>, Segments<>
#ifdef KEYFOLD_C_HAS_MPI
                              ,
                              mpi::Runs<Key>, mpi::Groups<Key>, mpi::Segments<>
#endif
                              >;

struct Handle {
  Place place;
  Workspace values_room{};
  Workspace out_room{};
};

/// Keeps the exception in flight as this thread's last error, and returns its status.
int record_failure() noexcept;

/// Runs the body of a C function, and returns its status.
template <class Body>
int guarded(const Body& body) noexcept {
  try {
    body();
    return KEYFOLD_OK;
  } catch (...) {
    return record_failure();
  }
}

/// Throws unless there is a handle, and Kokkos still runs.
void require_usable(const char* call, const char* name, const Handle* handle);

void require_planned(const char* call, const keyfold_plan* plan);

/// After the library has refused these, they throw the cause in the caller's own numbers, if they
/// find it. Collective.
void blame_keys(const char* call, const keyfold_plan& plan, const Table<Key>& keys);
void blame_offsets(const char* call, const keyfold_plan& plan, const Table<Key>& offsets);

} // namespace keyfold::c

struct keyfold_context : keyfold::c::Handle {
  keyfold::Workspace workspace{};
};

struct keyfold_plan : keyfold::c::Handle {
  keyfold::c::Grouping grouping;
  std::int64_t base = 0;
  std::optional<std::int64_t> dense;
  std::vector<std::int64_t> dropped; ///< as the caller gave them, but sorted
  std::int64_t rows = 0;             ///< that this rank's values need, as far as it can tell
  bool has_keys = true;              ///< else offsets, and values may have more rows
  std::int32_t key_type = 0;         ///< 0 until an update has succeeded
};
