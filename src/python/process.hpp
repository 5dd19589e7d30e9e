#pragma once
// What the package shares with the rest of its process: Kokkos, MPI and the interpreter's lock.

#include "runtime/plans/ranks/ranks.hpp"

#include <pybind11/pybind11.h>

#include <mutex>

namespace keyfold::python {

/// Gives one thread at a time the use of Kokkos, which it starts if need be. It is made and ended
/// with the GIL, and lets go of that while it waits.
class Turn {
public:
  Turn();

private:
  std::unique_lock<std::recursive_mutex> lock_;
};

/// Runs kernels without the GIL, and waits for them.
void run_released(const std::function<void()>& work);

/// Holds memory of Kokkos's, and so must let go of it before Kokkos ends, which Python's own
/// clean-up does not promise.
class Resident {
public:
  Resident(const Resident&) = delete;
  Resident& operator=(const Resident&) = delete;
  virtual void release() = 0;

protected:
  Resident();
  virtual ~Resident();
};

/// Ends what holds Kokkos's memory, in a turn unless Kokkos has ended and taken it along.
template <class Held>
void end_in_turn(std::unique_ptr<Held>& held) {
  if (held) {
    const Turn turn;
    held.reset();
  }
}

/// Of a communicator's Fortran handle. Collective.
runtime::Ranks ranks_of(std::optional<MPI_Fint> handle);

/// This process as a job of one rank. It starts MPI if nobody has.
mpi::Communicator this_process();

/// A fork waits for its turn, so that the child inherits no call that is half done.
void before_fork();
void after_fork(bool is_child);

/// Ends Kokkos and MPI, if they were started here. No other thread gets a turn after that.
void shut_down();

} // namespace keyfold::python
