// The three calls that go from keys and values to results in one step.

#include "views.hpp"

#include <keyfold/keyfold.hpp>

namespace kf = keyfold;

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::DefaultExecutionSpace exec{};
  const auto keys = view_of<int>({4, 4, 1, 4, 4, 1});
  const auto values = view_of<double>({1, 2, 3, 4, 5, 6});

  const auto [group_keys, group_sums] = kf::group_by(exec, keys, values, kf::Sum{});
  print("keys of groups", group_keys);
  print("sums of groups", group_sums);

  const auto [run_keys, run_sums] = kf::reduce_by_key(exec, keys, values, kf::Sum{});
  print("keys of runs", run_keys);
  print("sums of runs", run_sums);

  const Kokkos::View<double*> running("running", values.size());
  kf::scan_by_key(exec, keys, values, running, kf::Sum{});
  print("running sums", running);
}
