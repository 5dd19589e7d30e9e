// What a reproducible sum costs beside our plain one.

#include "plain_sum.hpp"
#include "suites.hpp"

#include <keyfold/operators/reproducible.hpp>
#include <keyfold/reduce.hpp>

namespace keyfold::bench {
namespace {

template <class T>
void add_rows(Table& table, const Settings& settings, const std::vector<std::int64_t>& lengths) {
  const Exec exec;
  const Vector<T> values = random_values<T>(settings.rows, settings.seed);
  const ExpectedSums<T> expected(values);
  for (const std::int64_t length : lengths) {
    const RandomRuns input = random_runs(settings.rows, length, settings.seed);
    const Vector<T> sums("bench::results", input.count);
    const auto plan = find_runs(exec, input.keys);
    const auto checked = [&](const char* who, const std::function<void()>& call) {
      const double time = milliseconds(settings, call);
      expected.check_sums(who, input.offsets, sums);
      return time;
    };
    table.add(type_name<T> + (length == 0 ? ", all in one" : ", " + std::to_string(length)),
              {checked("Sum", [&] { plain_sum(plan, values, sums); }), checked("Reproducible", [&] {
                 reduce(exec, plan, values, sums, Reproducible{Sum{}});
               })});
  }
}

void print_table(const Settings& settings, const std::vector<std::int64_t>& lengths) {
  Table table("Reproducible sums, plan reused, by mean run length", {"Sum", "Reproducible"},
              {{"Cost", 1, 0}});
  add_rows<float>(table, settings, lengths);
  add_rows<double>(table, settings, lengths);
  table.finish();
}

} // namespace

void bench_reproducible(const Settings& settings) {
  print_table(settings, settings.lengths_or({16, 256, 65536, 0}));
  if (settings.lengths.empty())
    print_table(settings, {1, 4});
}

} // namespace keyfold::bench
