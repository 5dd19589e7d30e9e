#include <keyfold/sparse.hpp>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  using Exec = Kokkos::DefaultExecutionSpace;
  const KokkosSparse::CrsMatrix<double, int, Exec::device_type> empty;
  return keyfold::sparse::rows_of(Exec(), empty).size() == 0 ? 0 : 1;
}
