// A spectral element code keeps a copy of a node in each element that touches it, and sums the
// copies after each local step. This assembles the mass matrix of a square, and finds its area:
//
//   mpirun -n 3 spectral_elements

#include <keyfold/mpi.hpp>

#include <iostream>

namespace kf = keyfold;

constexpr int side = 12;  // elements along each edge of the square
constexpr int points = 3; // along each edge of an element

/// Of Gauss-Lobatto quadrature on an edge of length 1.
KOKKOS_INLINE_FUNCTION double weight(int point) { return (point == 1 ? 4.0 : 1.0) / 6; }

void print_area() {
  const Kokkos::DefaultExecutionSpace exec{};
  const kf::mpi::Communicator comm{MPI_COMM_WORLD};

  const int first = side * side * comm.rank() / comm.size();
  const int rows = (side * side * (comm.rank() + 1) / comm.size() - first) * points * points;
  const Kokkos::RangePolicy<> each_row(exec, 0, rows);
  const Kokkos::View<std::int64_t*> global_id("global_id", rows);
  const Kokkos::View<double*> mass("mass", rows), copies("copies", rows);
  Kokkos::parallel_for(
      "number_nodes", each_row, KOKKOS_LAMBDA(int row) {
        const int element = first + row / (points * points);
        const int i = element % side * (points - 1) + row % points;
        const int j = element / side * (points - 1) + row / points % points;
        global_id(row) = j * (side * (points - 1) + 1) + i;
        copies(row) = 1;
      });
  const auto nodes = kf::mpi::find_shared(comm, exec, global_id);

  // The elements' own masses are found while the messages that count the copies are on their way.
  auto pending = kf::begin_gather_scatter(exec, nodes, copies, kf::Sum{});
  Kokkos::parallel_for(
      "local_mass", each_row,
      KOKKOS_LAMBDA(int row) { mass(row) = weight(row % points) * weight(row / points % points); });
  pending.wait();
  kf::gather_scatter(exec, nodes, mass, kf::Sum{});

  // Each copy of a node now has its whole mass, so a sum over the nodes divides by the copies.
  const Kokkos::View<double> area("area");
  const auto share = KOKKOS_LAMBDA(std::int64_t row) { return mass(row) / copies(row); };
  kf::mpi::reduce_many(comm, exec, kf::Computed{share, rows}, area, kf::Sum{});
  const auto on_host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, area);
  if (comm.rank() == 0)
    std::cout << "area " << on_host() << '\n';
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    print_area();
  }
  MPI_Finalize();
}
