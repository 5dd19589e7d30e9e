#include <keyfold/hdf5.hpp>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::DefaultExecutionSpace exec{};
  const keyfold::mpi::Communicator comm{MPI_COMM_WORLD};
  using Vector = Kokkos::View<int*>;
  keyfold::hdf5::write(comm, exec, "zeros.h5", {{"/zeros", Vector("zeros", 5)}}, {.force = true});
  const auto rows =
      keyfold::hdf5::ViewReader(comm, {"zeros.h5"}).read<Vector>(exec, "/zeros").size();
  MPI_Finalize();
  return rows == 5 ? 0 : 1;
}
