// Reductions that have no keys: over ranges of rows, and along a whole axis.

#include "views.hpp"

#include <keyfold/keyfold.hpp>

namespace kf = keyfold;

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::DefaultExecutionSpace exec{};
  const auto energy = view_of<double>({3, 9, 4, 1, 7});
  const auto first_hit = view_of<int>({0, 3, 3, 5});

  const auto events = kf::make_segments(exec, first_hit);
  const Kokkos::View<double*> total("total", events.size());
  const Kokkos::View<std::int64_t*> hardest("hardest", events.size());
  kf::reduce(exec, events, energy, std::tuple{total, hardest}, kf::Fused{kf::Sum{}, kf::ArgMax{}});
  print("total energies", total);
  print("hardest hits", hardest);

  // A functor can stand for a view, here for the 3 x 4 matrix with the items 10 i + j.
  const auto item = KOKKOS_LAMBDA(std::int64_t i, std::int64_t j) { return 10.0 * i + j; };
  const Kokkos::View<double*> sums("sums", 3);
  kf::reduce_many(exec, kf::Computed{item, 3, 4}, sums, kf::Sum{}, {.axis = 1});
  print("sums along axis 1", sums);
}
