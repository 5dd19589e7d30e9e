// One plan that serves several calls: the centre of mass and the median mass of each halo.

#include "views.hpp"

#include <keyfold/keyfold.hpp>

namespace kf = keyfold;

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::DefaultExecutionSpace exec{};
  const auto halo = view_of<int>({70, 20, -1, 70, 20});
  const auto mass = view_of<double>({1, 2, 9, 3, 2});
  const Kokkos::View<double* [2]> position("position", 5);
  Kokkos::parallel_for(
      5, KOKKOS_LAMBDA(int p) {
        position(p, 0) = p;
        position(p, 1) = 10 * p;
      });
  print("positions", position);

  const auto halos = kf::find_groups(exec, halo, {.drop = {-1}});
  print("halos", halos.keys());

  const Kokkos::View<double* [2]> centre("centre", halos.size());
  kf::reduce(exec, halos, kf::weighted(position, mass), centre, kf::Mean{});
  print("centres", centre);

  const Kokkos::View<double* [2]> own_centre("own_centre", 5);
  kf::broadcast(exec, halos, centre, own_centre);
  print("each particle's", own_centre);

  const Kokkos::View<double**> median("median", halos.size(), 1);
  kf::quantiles(exec, halos, mass, median, {0.5});
  print("median masses", median);
}
