#include <keyfold/runs.hpp>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::View<int*> zeros("zeros", 5);
  return keyfold::find_runs(Kokkos::DefaultExecutionSpace(), zeros).size() == 1 ? 0 : 1;
}
