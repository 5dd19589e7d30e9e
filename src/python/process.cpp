#include "python/process.hpp"

#include "runtime/device.hpp"
#include "runtime/plans/lifetime.hpp"
#include "words/launch.hpp"

#include <keyfold/error.hpp>

#include <unistd.h>

#include <cstring>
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

std::recursive_mutex& await_turn() {
  if (!turns.try_lock()) {
    const pybind11::gil_scoped_release released;
    turns.lock();
  }
  return turns;
}

std::set<std::string> environment_names() {
  std::set<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry)
    names.emplace(*entry, std::strcspn(*entry, "="));
  return names;
}

} // namespace

Turn::Turn() : lock_(await_turn(), std::adopt_lock) {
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
    const std::set<std::string> before = environment_names();
    command::start_mpi(MPI_THREAD_SERIALIZED);
    mpi_is_ours = true;
    // What a lone process has set there would keep a child from running `mpirun`.
    for (const std::string& name : environment_names())
      if (!before.contains(name))
        unsetenv(name.c_str());
  }
  return mpi::Communicator(MPI_COMM_SELF);
}

void before_fork() { await_turn(); }

void after_fork(bool is_child) {
  if (is_child) // whose thread does not count as the mutex's owner
    std::construct_at(&turns);
  else
    turns.unlock();
}

// A daemon thread that came back from a call would be ended as it took the GIL, in a destructor.
void shut_down() {
  await_turn();
  if (!runtime::kokkos_is_running())
    return;
  for (Resident* const resident : residents)
    resident->release();
  runtime::end_kokkos();
  if (mpi_is_ours && !mpi_has(MPI_Finalized))
    MPI_Finalize();
}

} // namespace keyfold::python
