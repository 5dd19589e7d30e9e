#pragma once

#include <mpi.h>

#include <memory>

namespace keyfold::mpi {

class Communicator;

namespace detail {
MPI_Comm handle_of(const Communicator& comm);
} // namespace detail

/// Whether the states of groups pass through a buffer on the host on their way to and from MPI.
enum class Staging {
  automatic, ///< those on a GPU do, unless this MPI is known to be GPU-aware
  always,
  never
};

/// A private duplicate of an MPI communicator, so that our messages never meet the caller's.
/// Construction is collective. Copies, and the plans made with them, share the one duplicate.
class Communicator {
public:
  explicit Communicator(MPI_Comm communicator, Staging staging = Staging::automatic);

  int rank() const { return rank_; }
  int size() const { return size_; }
  Staging staging() const { return staging_; }

private:
  friend MPI_Comm detail::handle_of(const Communicator& comm);

  std::shared_ptr<MPI_Comm> handle_;
  Staging staging_;
  int rank_ = 0;
  int size_ = 0;
};

} // namespace keyfold::mpi
