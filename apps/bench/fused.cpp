#include "cases.hpp"
#include "suites.hpp"

#include <keyfold/keyfold.hpp>

namespace keyfold::bench {
namespace {

template <class T>
void fused(const Settings& settings, Table& table, double bandwidth) {
  const Exec exec;
  const Vector<T> values = random_values<T>(settings.rows, settings.seed, settings.offset);
  const ExpectedSums<T> expected(values);
  for (const std::int64_t length : settings.lengths_or({16, 256, 65536})) {
    const RandomRuns input = random_runs(settings.rows, length, settings.seed);
    const auto plan = find_runs(exec, input.keys);
    const Vector<T> sums("bench::sums", plan.size());
    const Vector<T> least("bench::least", plan.size());
    const Vector<T> greatest("bench::greatest", plan.size());
    const double time = milliseconds(settings, [&] {
      reduce(exec, plan, values, std::tuple(sums, least, greatest), Fused{Sum{}, Min{}, Max{}});
    });
    expected.check_sums("keyfold", input.offsets, sums);
    check_extrema(input.offsets, values, least, greatest);
    table.add(case_name<T>(length), {bytes_of(values, sums, least, greatest) / bandwidth, time});
  }
}

} // namespace

void bench_fused(const Settings& settings) {
  const double bandwidth = measure_bandwidth(settings);
  Table table =
      against_bandwidth("Sum, min and max fused, plan reused, by mean run length", bandwidth);
  fused<float>(settings, table, bandwidth);
  fused<double>(settings, table, bandwidth);
  table.finish();
}

} // namespace keyfold::bench
