// Medians by unsorted dense keys, beside two sorts.

#include "cases.hpp"
#include "peers.hpp"
#include "sort_peer.hpp"
#include "suites.hpp"

#include <keyfold/groups.hpp>
#include <keyfold/quantiles.hpp>

#include <bit>

namespace keyfold::bench {
namespace {

using Doubles = Vector<double>;
using Medians = Kokkos::View<double* [1]>;

/// Each group's last row searches back for its first, and takes the middle.
void pick_medians(const Keys& keys, const Doubles& sorted, const Doubles& medians) {
  const Index rows = keys.extent_int(0);
  Kokkos::parallel_for(
      "bench::pick_medians", over_ints(rows), KOKKOS_LAMBDA(int last) {
        if (last + 1 < rows && keys(last + 1) == keys(last))
          return;
        Index first = last;
        Index step = 1;
        for (; step <= first && keys(first - step) == keys(last); step *= 2)
          first -= step;
        for (; step > 0; step /= 2)
          first -= step <= first && keys(first - step) == keys(last) ? step : 0;
        medians(keys(last)) = (sorted((first + last) / 2) + sorted((first + last + 1) / 2)) / 2;
      });
}

void check_medians(const Doubles& expected, const Medians& medians) {
  Index wrong = 0;
  Kokkos::parallel_reduce(
      "bench::check_medians", over(expected.size()),
      KOKKOS_LAMBDA(Index group, Index & found) {
        const bool both_empty =
            keyfold::detail::is_nan(expected(group)) && keyfold::detail::is_nan(medians(group, 0));
        found += both_empty || fabs(medians(group, 0) - expected(group)) < 1e-15 ? 0 : 1;
      },
      wrong);
  require_none(wrong, "keyfold");
  Kokkos::deep_copy(medians, 2.0);
}

std::vector<double> time_medians(const Settings& settings, const Doubles& values, Index groups) {
  const Keys keys = random_keys(settings, groups, false);
  const Keys sorted_keys("bench::sorted_keys", keys.size());
  const Doubles sorted("bench::sorted", keys.size());
  const Doubles expected("bench::expected", groups);
  Kokkos::deep_copy(expected, NAN);
  const int bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(groups - 1)));
  const auto sort = sort_twice(keys, bits, values, sorted_keys, sorted);
  const double peer = milliseconds(settings, [&] {
    sort();
    pick_medians(sorted_keys, sorted, expected);
  });

  const Exec exec;
  const Medians medians("bench::medians", groups);
  Groups<std::int32_t> plan({.dense = groups});
  const double planned = milliseconds(settings, [&] {
    plan.update(exec, keys);
    quantiles(exec, plan, values, medians, {0.5});
  });
  check_medians(expected, medians);
  return {peer, planned};
}

} // namespace

void bench_medians(const Settings& settings) {
  Table table("Medians of doubles by unsorted dense keys, planning included, by rows and groups",
              {on_gpu ? "Two sorts in CUB" : "Two sorts in Thrust", "quantiles"},
              {{"Ratio", 0, 1}});
  for (const Index rows : settings.rows_or({on_gpu ? 100'000'000 : 10'000'000})) {
    Settings sized = settings;
    sized.rows = rows;
    const Doubles values = random_values<double>(rows, settings.seed);
    for (const Index groups : settings.lengths_or({300, rows / 1000, rows / 10})) {
      const Index count = std::clamp<Index>(groups, 1, INT32_MAX);
      table.add(std::to_string(rows) + ", " + std::to_string(count),
                time_medians(sized, values, count));
    }
  }
  table.finish();
}

} // namespace keyfold::bench
