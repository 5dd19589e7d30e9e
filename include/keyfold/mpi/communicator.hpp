#pragma once

#include <mpi.h>

#include <memory>

namespace keyfold::mpi {

/// A private duplicate of an MPI communicator, so that our messages never meet the caller's.
/// Construction is collective. Copies, and the plans made with them, share the one duplicate.
class Communicator {
public:
  explicit Communicator(MPI_Comm communicator);

  int rank() const { return rank_; }
  int size() const { return size_; }
  MPI_Comm handle() const { return *handle_; }

private:
  std::shared_ptr<MPI_Comm> handle_;
  int rank_ = 0;
  int size_ = 0;
};

} // namespace keyfold::mpi
