#include "session.hpp"

#include "hdf5/library.hpp"
#include "runtime/device.hpp"
#include "words/launch.hpp"

#include <keyfold/error.hpp>

#include <sched.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <thread>

namespace keyfold::command {
namespace {

using namespace std::chrono_literals;
using mpi::detail::check;

// 1 for each core that this process may use, and 0 for the others.
std::vector<int> usable_cores() {
#ifdef __linux__
  cpu_set_t mask;
  std::vector<int> cores(CPU_SETSIZE, 0);
  if (sched_getaffinity(0, sizeof mask, &mask) == 0)
    for (int core = 0; core < CPU_SETSIZE; ++core)
      cores[core] = CPU_ISSET(core, &mask) ? 1 : 0;
  return cores;
#else
  return std::vector<int>(std::thread::hardware_concurrency(), 1);
#endif
}

} // namespace

Session::Session() {
  hdf5::set_up_process();
  start_mpi(MPI_THREAD_FUNNELED);
  comm_.emplace(MPI_COMM_WORLD);
}

Session::~Session() {
  comm_.reset();
  MPI_Finalize();
}

void Session::require_one_job() const {
  // Of the tasks of `srun --pty`, only the first runs, in the user's interactive shell.
  if (any_is_set({"SLURM_PTY_PORT"}) && !any_is_set({"OMPI_COMM_WORLD_SIZE"}))
    return;
  // mpirun may itself run under srun, so its word comes first.
  for (const char* const name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const char* const started = std::getenv(name);
    if (started == nullptr)
      continue;
    detail::require(comm_->size() > 1 || std::strtol(started, nullptr, 10) <= 1,
                    "the launcher has started ", started,
                    " processes, but MPI has made each a job of one rank; use this MPI's own "
                    "mpirun, or srun with --mpi=pmix or --mpi=pmi2, or unset ",
                    name, " if separate jobs are meant");
    return;
  }
}

bool Session::all_have_failed() const {
  // The job itself talks only on the duplicate, so this cannot be mistaken for one of its steps.
  MPI_Request barrier = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
  const auto deadline = std::chrono::steady_clock::now() + 20s;
  int arrived = 0;
  while (MPI_Test(&barrier, &arrived, MPI_STATUS_IGNORE) == MPI_SUCCESS && arrived == 0 &&
         std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(200us);
  return arrived != 0;
}

void Session::abort(int status) const {
  MPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

int share_of_cores(const mpi::Communicator& comm) {
  MPI_Comm node = MPI_COMM_NULL;
  check(MPI_Comm_split_type(mpi::detail::handle_of(comm), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL,
                            &node),
        "MPI_Comm_split_type");
  const std::vector<int> mine = usable_cores();
  std::vector<int> users(mine.size());
  check(MPI_Allreduce(mine.data(), users.data(), static_cast<int>(mine.size()), MPI_INT, MPI_SUM,
                      node),
        "MPI_Allreduce");
  MPI_Comm_free(&node);

  double share = 1e-6; // so that three thirds are not rounded down
  for (std::size_t core = 0; core < mine.size(); ++core)
    share += mine[core] == 0 ? 0 : 1.0 / users[core];
  return std::max(1, static_cast<int>(share));
}

bool environment_sets_threads() {
  // OpenMP binds the main thread before main(), after which its mask no longer shows the cores.
  const char* binding = std::getenv("OMP_PROC_BIND");
  return any_is_set({"KOKKOS_NUM_THREADS", "OMP_NUM_THREADS", "OMP_PLACES"}) ||
         (binding != nullptr && std::string_view(binding) != "false");
}

std::string versions() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string mpi(text.data());
  return "keyfold " KEYFOLD_VERSION "\n" + runtime::back_end() + "\nMPI " +
         std::to_string(MPI_VERSION) + "." + std::to_string(MPI_SUBVERSION) + " (" +
         mpi.substr(0, mpi.find_first_of(",\n")) + ")\nHDF5 " + hdf5::library_version();
}

} // namespace keyfold::command
