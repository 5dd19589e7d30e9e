#include "python/process.hpp"

#include "runtime/device.hpp"
#include "runtime/plans/lifetime.hpp"
#include "words/launch.hpp"

#include <keyfold/error.hpp>

#include <set>

namespace keyfold::python {
namespace {

// Recursive, since the collector may end a plan during a call.
std::recursive_mutex turns;
std::set<Resident*> residents; // guarded by the GIL
bool mpi_is_ours = false;

bool mpi_has(int (*happened)(int*)) {
  int flag = 0;
  happened(&flag);
  return flag != 0;
}

} // namespace

Turn::Turn() : lock_(turns, std::try_to_lock) {
  if (!lock_) {
    const pybind11::gil_scoped_release released;
    lock_.lock();
  }
  if (runtime::kokkos_is_running())
    return;
  if (runtime::kokkos_has_ended())
    throw Error("keyfold cannot be used once Kokkos has ended");
  runtime::start_kokkos();
}

void run_released(const std::function<void()>& work) {
  const pybind11::gil_scoped_release released;
  work();
  runtime::wait();
}

Resident::Resident() { residents.insert(this); }
Resident::~Resident() { residents.erase(this); }

runtime::Ranks ranks_of(std::optional<MPI_Fint> handle) {
  runtime::Ranks ranks;
  if (handle) {
    const pybind11::gil_scoped_release released;
    ranks.comm.emplace(MPI_Comm_f2c(*handle));
  }
  return ranks;
}

mpi::Communicator this_process() {
  if (!mpi_has(MPI_Initialized)) {
    command::start_mpi(MPI_THREAD_SERIALIZED);
    mpi_is_ours = true;
  }
  return mpi::Communicator(MPI_COMM_SELF);
}

void shut_down() {
  if (!runtime::kokkos_is_running())
    return;
  const Turn turn;
  for (Resident* const resident : residents)
    resident->release();
  runtime::end_kokkos();
  if (mpi_is_ours && !mpi_has(MPI_Finalized))
    MPI_Finalize();
}

} // namespace keyfold::python
