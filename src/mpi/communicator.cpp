#include <keyfold/error.hpp>
#include <keyfold/mpi/communicator.hpp>
#include <keyfold/mpi/detail/transport.hpp>

namespace keyfold::mpi {
namespace {

bool mpi_is_running() {
  int initialized = 0;
  int finalized = 0;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  return initialized != 0 && finalized == 0;
}

// A plan that lives in main() may well outlast MPI_Finalize.
void release(MPI_Comm* handle) {
  if (*handle != MPI_COMM_NULL && mpi_is_running())
    MPI_Comm_free(handle);
  delete handle;
}

} // namespace

Communicator::Communicator(MPI_Comm communicator, Staging staging)
    : handle_(new MPI_Comm(MPI_COMM_NULL), release), staging_(staging) {
  using keyfold::detail::require;
  require(mpi_is_running(), "keyfold::mpi::Communicator: MPI is not initialised");
  require(communicator != MPI_COMM_NULL, "keyfold::mpi::Communicator: given MPI_COMM_NULL");
  int is_inter = 0;
  detail::check(MPI_Comm_test_inter(communicator, &is_inter), "MPI_Comm_test_inter");
  require(is_inter == 0, "keyfold::mpi::Communicator: given an intercommunicator");

  detail::check(MPI_Comm_dup(communicator, handle_.get()), "MPI_Comm_dup");
  detail::check(MPI_Comm_set_errhandler(*handle_, MPI_ERRORS_RETURN), "MPI_Comm_set_errhandler");
  detail::check(MPI_Comm_rank(*handle_, &rank_), "MPI_Comm_rank");
  detail::check(MPI_Comm_size(*handle_, &size_), "MPI_Comm_size");
}

MPI_Comm detail::handle_of(const Communicator& comm) { return *comm.handle_; }

} // namespace keyfold::mpi
