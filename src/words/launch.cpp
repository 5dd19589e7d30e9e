#include "words/launch.hpp"

#include "job/base/ranks.hpp"

#include <algorithm>
#include <cstdlib>

namespace keyfold::command {
namespace {

// Alone, Open MPI would start a daemon, look for ssh and probe every network: ten times as slow.
void prepare_to_run_alone() {
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
  setenv("OMPI_MCA_pml", "ob1", 0);
  setenv("OMPI_MCA_btl", "self", 0);
  // Lone processes would all have one temporary folder, and remove it under each other.
  setenv("OMPI_MCA_orte_create_session_dirs", "0", 0);
}

} // namespace

bool any_is_set(std::initializer_list<const char*> variables) {
  return std::any_of(variables.begin(), variables.end(),
                     [](const char* name) { return std::getenv(name) != nullptr; });
}

void start_mpi(int threads) {
  if (!any_is_set({"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK", "PMI_FD", "SLURM_STEP_ID"}))
    prepare_to_run_alone();
  int provided = 0;
  mpi::detail::check(MPI_Init_thread(nullptr, nullptr, threads, &provided), "MPI_Init_thread");
}

} // namespace keyfold::command
