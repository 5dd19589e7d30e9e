// Each kernel that depends on the width of a warp, through the verbs and against the oracle. One
// operator is not commutative, and the other has atomic operations.

#include "steps/dense.hpp"
#include "support/columns.hpp"
#include "support/events.hpp"
#include "support/groups.hpp"
#include "support/plans.hpp"
#include "support/samples.hpp"

#include <gmock/gmock.h>

#include <set>

namespace {

namespace kf = keyfold;
using namespace support;

constexpr Index most_values = 20000; // several tiles for each team

/// Calls `check(random)` until it has had its trials, and has launched each of these kernels.
template <class Check>
void until_launched(std::set<std::string> kernels, int usual_trials, const Check& check) {
  for (int trial = 0;
       trial < (kernels.empty() ? trials(usual_trials) : 200) && !testing::Test::HasFailure();
       ++trial) {
    SCOPED_TRACE(testing::Message() << "seed " << seed_of_trial(trial));
    Random random(seed_of_trial(trial));
    for (const std::string& kernel : watch([&] { check(random); }).kernels)
      kernels.erase(kernel);
  }
  EXPECT_THAT(kernels, testing::IsEmpty());
}

template <class Case>
void tiles_match_the_oracle(Random& random) {
  using Value = typename Case::Value;
  const Index lines = random.among<Index>({1, 1, 1, 2, 3, 16, 31, 64, 70});
  const oracle::Grid grid{{random.between(1, most_values / lines), lines}, 0};
  const auto items = draw_values<Case>(random, grid.items());
  const Guarded<Value, 2> values(random, grid.extents, items);
  const auto op = bound_op<Case>();
  with_random_plan(random, grid.length(), [&](const auto& plan, const oracle::Groups& groups) {
    const Guarded<Value, 2> totals(random, {plan.size(), lines});
    kf::reduce(Exec{}, plan, values.const_view(), totals.view(), Case::op());
    ASSERT_TRUE(
        same(totals.items(), oracle::reduce(op, items, grid, oracle::shared(groups), plan.size())));
    kf::scan(Exec{}, plan, values.const_view(), values.view(), Case::op());
    ASSERT_TRUE(same(values.items(), oracle::scan(op, items, grid, oracle::shared(groups), false)));
  });
}

const std::set<std::string> tile_kernels{"keyfold::runs::flag",          "keyfold::segments::flag",
                                         "keyfold::segments::flag_long", "keyfold::reduce::spans",
                                         "keyfold::carries::join",       "keyfold::scan::spans"};

TEST(Tiles, ComposeMaps) { until_launched(tile_kernels, 30, tiles_match_the_oracle<AffineCase>); }
TEST(Tiles, SumFloats) { until_launched(tile_kernels, 30, tiles_match_the_oracle<SumCase<float>>); }

template <class Case>
void groups_match_the_oracle(Random& random) {
  const oracle::Grid grid{{random.size(most_values)}, 0};
  const UnsortedKeys<Index> keys(random, grid.length());
  const auto items = draw_values<Case>(random, grid.length());
  const oracle::Members<Index> expected(keys.items, keys.options);
  const auto plan = kf::find_groups(Exec{}, to_view(keys.items), keys.options);
  ASSERT_TRUE(same(to_vector(plan.keys()), expected.keys));
  const Guarded<typename Case::Result, 1> totals(random, {plan.size()});
  kf::reduce(Exec{}, plan, to_view(items), totals.view(), Case::op());
  ASSERT_TRUE(same(totals.items(), expected.reduce(bound_op<Case>(), items, grid)));
  ASSERT_TRUE(same(to_vector(plan.permutation()), expected.permutation));
}

TEST(Groups, ComposeMaps) {
  until_launched({"keyfold::keys::enter", "keyfold::keys::place", "keyfold::keys::fill_buckets",
                  "keyfold::groups::private_tables", "keyfold::groups::move"},
                 30, groups_match_the_oracle<AffineCase>);
}

TEST(Groups, SumFloats) {
  until_launched({"keyfold::groups::private_tables", "keyfold::groups::shared_table"}, 30,
                 groups_match_the_oracle<SumCase<float>>);
}

/// Its states are so large that they get tiles of another size.
TEST(Tiles, SumReproducibly) {
  until_launched({"keyfold::reduce::spans", "keyfold::carries::join"}, 10, [](Random& random) {
    const oracle::Grid grid{{random.between(1, most_values)}, 0};
    const std::vector<double> items = mixed_values(random, grid.length());
    const kf::Reproducible op{kf::Sum{}};
    with_random_plan(random, grid.length(), [&](const auto& plan, const oracle::Groups& groups) {
      const Guarded<double, 1> totals(random, {plan.size()});
      kf::reduce(Exec{}, plan, to_view(items), totals.view(), op);
      ASSERT_TRUE(
          same(bits_but_for_nan(totals.items()),
               bits_but_for_nan(oracle::reduce(kf::detail::bind<double, double>(op), items, grid,
                                               oracle::shared(groups), plan.size()))));
    });
  });
}

/// The lanes are those of the caller's kernel, and some stay away.
TEST(Accumulator, JoinsTheLanesThatHaveOneCell) {
  for_each_seed(30, [](Random& random) {
    constexpr int threads = 128;
    const DenseKeys<int> cells(random, threads, 40, false);
    const auto items = draw_values<SumCase<double>>(random, threads);
    const int absent = static_cast<int>(random.between(2, threads));
    const Guarded<double, 1> mesh(random, {cells.range});
    const kf::Accumulator sums(Exec{}, mesh.view(), kf::Sum{});
    fibers::run_team(threads, emulated_lanes, [&] {
      if (const int row = fibers::rank(); row % absent != 0)
        sums.access().add(items[row], cells.items[row]);
    });
    sums.finish(Exec{});

    std::vector<double> expected(cells.range);
    for (int row = 0; row < threads; ++row)
      expected[cells.items[row]] += row % absent != 0 ? items[row] : 0;
    ASSERT_TRUE(same(mesh.items(), expected));
  });
}

TEST(Selection, OfGroups) {
  until_launched({"keyfold::deal::move", "keyfold::select::split"}, 10, [](Random& random) {
    const oracle::Grid grid{{random.between(1, most_values)}, 0};
    const UnsortedKeys<Index> keys(random, grid.length());
    const auto items = draw_hard_values<double>(random, grid.length());
    const std::vector<double> fractions = draw_fractions(random);
    const auto plan = kf::find_groups(Exec{}, to_view(keys.items), keys.options);
    const Guarded<double, 2> quantiles(random, {plan.size(), std::ssize(fractions)});
    kf::quantiles(Exec{}, plan, to_view(items), quantiles.view(), fractions);
    const auto groups = oracle::rows_of(oracle::Members<Index>(keys.items, keys.options));
    const oracle::OrderStatistics expected(items, grid, groups, fractions, false);
    EXPECT_TRUE(same(oracle::as_bits(quantiles.items()), oracle::as_bits(expected.quantiles)));
  });
}

} // namespace
