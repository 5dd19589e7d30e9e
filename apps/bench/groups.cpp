// Sums by unsorted keys, beside the usual ways. Those are told the keys' range and given all their
// memory; `group_by` allocates its results within the time.

#include "cases.hpp"
#include "peers.hpp"
#include "sort_peer.hpp"
#include "suites.hpp"

#include <keyfold/keyfold.hpp>

#include <Kokkos_ScatterView.hpp>

namespace keyfold::bench {
namespace {

using Doubles = Vector<double>;

/// The sum for each key in fixed point, which no order of adding changes.
struct ExpectedGroups {
  static constexpr double unit = 0x1p-31;
  Vector<Index> sums;
  Vector<int> rows;

  void add(const Keys& keys, const Doubles& values) const {
    const ExpectedGroups own = *this;
    Kokkos::parallel_for(
        "bench::expected", over(keys.size()), KOKKOS_LAMBDA(Index row) {
          Kokkos::atomic_add(&own.sums(keys(row)), static_cast<Index>(rint(values(row) / unit)));
          Kokkos::atomic_add(&own.rows(keys(row)), 1);
        });
  }

  /// Throws unless the keys ascend, cover all rows and have the right sums, then spoils those.
  /// Without keys, result i is that of key i.
  void check(const std::string& who, Index all_rows, const Doubles& results,
             const Keys& keys = {}) const {
    const ExpectedGroups own = *this;
    Index covered = 0;
    Kokkos::parallel_reduce(
        "bench::check", over(results.size()),
        KOKKOS_LAMBDA(Index i, Index & found) {
          const Index key = keys.size() > 0 ? keys(i) : i;
          const bool right =
              0 <= key && key < static_cast<Index>(own.rows.size()) &&
              (keys.size() == 0 || i == 0 || keys(i - 1) < key) &&
              fabs(results(i) / unit - static_cast<double>(own.sums(key))) <= own.rows(key);
          found += right ? own.rows(key) : -1;
          results(i) = 1e30;
        },
        covered);
    if (covered != all_rows)
      throw std::runtime_error(who + " gave wrong results");
  }
};

void sum_by_atomics(const Keys& keys, const Doubles& values, const Doubles& sums) {
  Kokkos::deep_copy(Exec(), sums, 0.0);
  Kokkos::parallel_for(
      "bench::atomics", over_ints(keys.size()),
      KOKKOS_LAMBDA(int row) { Kokkos::atomic_add(&sums(keys(row)), values(row)); });
}

template <class Scatter>
void sum_by_scatter_view(const Keys& keys, const Doubles& values, Doubles sums, Scatter scatter) {
  Kokkos::deep_copy(Exec(), sums, 0.0);
  scatter.reset_except(sums);
  Kokkos::parallel_for(
      "bench::scatter", over_ints(keys.size()),
      KOKKOS_LAMBDA(int row) { scatter.access()(keys(row)) += values(row); });
  Kokkos::Experimental::contribute(sums, scatter);
}

struct Case {
  const Settings& settings;
  Index groups;
  Keys keys;
  Doubles values;
  Doubles sums{"bench::sums", static_cast<std::size_t>(groups)};
  ExpectedGroups expected{Vector<Index>("bench::expected", groups),
                          Vector<int>("bench::rows", groups)};

  double time_dense(const std::string& who, const std::function<void()>& call) const {
    const double time = milliseconds(settings, call);
    expected.check(who, settings.rows, sums);
    return time;
  }

  double time_sort() const {
    const Keys found("bench::found", groups);
    const Vector<int> count("bench::count", 1);
    const int bits = std::max<int>(std::bit_width(sums.size() - 1), 1);
    const double time =
        milliseconds(settings, sort_and_reduce(keys, bits, values, found, sums, count));
    const int runs = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, count)(0);
    expected.check("the sort", settings.rows, Kokkos::subview(sums, std::pair(0, runs)), found);
    return time;
  }

  double time_group_by(const GroupOptions<std::int32_t>& options) const {
    const Workspace workspace;
    decltype(group_by(Exec(), keys, values, Sum{})) result;
    const double time = milliseconds(
        settings, [&] { result = group_by(Exec(), keys, values, Sum{}, options, workspace); });
    expected.check("keyfold", settings.rows, result.values, result.keys);
    return time;
  }

  std::vector<double> times() const {
    expected.add(keys, values);
    const auto scatter = Kokkos::Experimental::create_scatter_view(sums);
    std::vector<double> times{
        time_dense("atomics", [&] { sum_by_atomics(keys, values, sums); }),
        time_dense("ScatterView", [&] { sum_by_scatter_view(keys, values, sums, scatter); }),
        time_sort()};
    times.push_back(*std::min_element(times.begin(), times.end()));

    const GroupOptions<std::int32_t> dense{.dense = groups};
    Groups<std::int32_t> plan(dense);
    const auto reuse = [&] { reduce(Exec(), plan, values, sums, Sum{}); };
    times.push_back(time_group_by(dense));
    times.push_back(time_group_by({}));
    times.push_back(time_dense("keyfold", [&] {
      plan.update(Exec(), keys);
      reuse();
    }));
    times.push_back(time_dense("keyfold", reuse));
    return times;
  }
};

/// Ids of 40 bits, far apart, in the order of the keys that they stand for.
struct Ids {
  Index spacing;

  Vector<Index> of(const Keys& keys) const {
    Vector<Index> ids("bench::ids", keys.size());
    const Index step = spacing;
    Kokkos::parallel_for(
        "bench::ids", over(keys.size()), KOKKOS_LAMBDA(Index row) {
          ids(row) = keys(row) * step + static_cast<Index>(random_bits(0, keys(row)) % step);
        });
    return ids;
  }

  Keys keys_of(const Vector<Index>& ids) const {
    Keys keys("bench::keys", ids.size());
    const Index step = spacing;
    Kokkos::parallel_for(
        "bench::keys", over(ids.size()),
        KOKKOS_LAMBDA(Index i) { keys(i) = static_cast<std::int32_t>(ids(i) / step); });
    return keys;
  }
};

std::vector<double> time_ids(const Case& dense) {
  constexpr int bits = 40;
  const Settings& settings = dense.settings;
  const Ids spread{(Index{1} << bits) / dense.groups};
  const Vector<Index> ids = spread.of(dense.keys);
  dense.expected.add(dense.keys, dense.values);

  const Vector<Index> found("bench::found", dense.groups);
  const Vector<int> count("bench::count", 1);
  const auto sort = sort_and_reduce(ids, bits, dense.values, found, dense.sums, count);
  int runs = 0;
  const double peer = milliseconds(settings, [&] {
    sort();
    Kokkos::deep_copy(runs, Kokkos::subview(count, 0));
  });
  dense.expected.check("the sort", settings.rows, first_items(dense.sums, runs),
                       spread.keys_of(first_items(found, runs)));

  const Workspace workspace;
  const auto call = [&] { return group_by(Exec(), ids, dense.values, Sum{}, {}, workspace); };
  const double ours = milliseconds(settings, call);
  const auto result = call();
  dense.expected.check("keyfold", settings.rows, result.values, spread.keys_of(result.keys));
  return {peer, ours};
}

} // namespace

void bench_ids(const Settings& settings) {
  Table table("Sums of doubles by unsorted ids of 40 bits, by rows and groups",
              {on_gpu ? "CUB sort and ReduceByKey" : "Thrust sort and reduce_by_key", "group_by"},
              {{"Ratio", 0, 1}});
  for (const Index rows : settings.rows_or({1'000'000, on_gpu ? 100'000'000 : 10'000'000})) {
    Settings sized = settings;
    sized.rows = rows;
    const Doubles values = random_values<double>(rows, settings.seed);
    for (const Index groups : settings.lengths_or({300, rows / 1000, rows / 100, rows / 3})) {
      const Index count = std::clamp<Index>(groups, 1, INT32_MAX);
      table.add(std::to_string(rows) + ", " + std::to_string(count),
                time_ids({sized, count, random_keys(sized, count, false), values}));
    }
  }
  table.finish();
}

void bench_groups(const Settings& settings) {
  const Doubles values = random_values<double>(settings.rows, settings.seed);
  const std::vector<Index> usual{16, 1024, 1 << 20, 1 << 26};
  for (const bool zipf : {false, true}) {
    Table table(std::string("Sums of doubles by ") + (zipf ? "Zipf" : "uniform") +
                    " unsorted keys, by number of groups",
                {"Atomics", "ScatterView",
                 on_gpu ? "CUB sort and ReduceByKey" : "Thrust sort and reduce_by_key",
                 "The best of those", "group_by", "group_by, range not given", "plan included",
                 "plan reused"},
                {{"Ratio, group_by", 3, 4},
                 {"Ratio, range not given", 3, 5},
                 {"Ratio, included", 3, 6},
                 {"Ratio, reused", 3, 7}});
    for (const Index groups : settings.lengths_or(usual)) {
      const Index count = std::clamp<Index>(groups, 1, INT32_MAX);
      table.add(std::to_string(count),
                Case{settings, count, random_keys(settings, count, zipf), values}.times());
    }
    table.finish();
  }
}

} // namespace keyfold::bench
