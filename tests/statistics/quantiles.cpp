// Quantiles and distinct counts against a sort of each group.

#include "support/columns.hpp"
#include "support/plans.hpp"
#include "support/samples.hpp"

#include <gmock/gmock.h>

namespace {

namespace kf = keyfold;
using namespace support;
using testing::HasSubstr;

template <class Value, int Rank>
struct SelectionProblem {
  Random random;
  oracle::Grid grid;
  std::vector<Value> items = draw_hard_values<Value>(random, grid.items());
  Guarded<Value, Rank> values{random, grid.extents, items};
  std::vector<double> fractions = draw_fractions(random);
  kf::SelectOptions options{.axis = grid.axis, .skip_nan = random.one_in(2)};

  SelectionProblem(int seed, Index most) : random(seed), grid(random.grid(Rank, most)) {}

  /// `select(quantiles, distinct)` fills both.
  template <class Select>
  void check(const oracle::RowLists& groups, const Select& select) {
    const std::vector<Index> extents = grid.with_length(std::ssize(groups)).extents;
    const Guarded<double, Rank + 1> quantiles(random, with_last(extents, fractions.size()));
    const Guarded<Index, Rank> distinct(random, extents);
    select(quantiles.view(), distinct.view());
    const oracle::OrderStatistics expected(items, grid, groups, fractions, options.skip_nan);
    EXPECT_TRUE(same(oracle::as_bits(quantiles.items()), oracle::as_bits(expected.quantiles)));
    EXPECT_TRUE(same(distinct.items(), expected.distinct));
  }

  template <class Plan>
  void check_plan(const Plan& plan, const oracle::RowLists& groups) {
    check(groups, [&](const auto& quantiles, const auto& distinct) {
      kf::quantiles(Exec{}, plan, values.const_view(), quantiles, fractions, options);
      kf::count_distinct(Exec{}, plan, values.const_view(), distinct, options);
    });
  }

  void of_adjacent_rows() {
    with_random_plan(random, grid.length(), [&](const auto& plan, const oracle::Groups& groups) {
      check_plan(plan, oracle::rows_of(groups));
    });
  }

  void of_groups() {
    const UnsortedKeys<Index> keys(random, grid.length());
    check_plan(kf::find_groups(Exec{}, to_view(keys.items), keys.options),
               oracle::rows_of(oracle::Members<Index>(keys.items, keys.options)));
  }

  void of_lines() {
    check(oracle::rows_of({{0, grid.length()}}), [&](const auto& quantiles, const auto& distinct) {
      kf::quantiles_many(Exec{}, values.const_view(), quantiles, fractions, options);
      kf::count_distinct_many(Exec{}, values.const_view(), distinct, options);
    });
  }
};

template <class Value, int Rank>
void selection_matches_a_sort(int usual_trials, Index most = most_items) {
  for (int trial = 0; trial < trials(usual_trials) && !testing::Test::HasFailure(); ++trial) {
    SCOPED_TRACE(seed_of_trial(trial));
    SelectionProblem<Value, Rank> problem(seed_of_trial(trial), most);
    problem.of_adjacent_rows();
    problem.of_groups();
    problem.of_lines();
  }
}

TEST(Selection, OfDoubles) { selection_matches_a_sort<double, 1>(120); }
TEST(Selection, OfDoublesInManyLines) { selection_matches_a_sort<double, 3>(60); }
TEST(Selection, OfFloatsInManyLines) { selection_matches_a_sort<float, 2>(60); }
TEST(Selection, OfWideIntegers) { selection_matches_a_sort<std::int64_t, 1>(60); }

TEST(Selection, OfSamplesThatAllTeamsShare) {
  selection_matches_a_sort<double, 1>(8, 6 * kf::detail::selection_tuning<Exec>.min_long_codes);
}

template <class Value>
void lines_match_a_sort() {
  for (int trial = 0; trial < trials(20) && !testing::Test::HasFailure(); ++trial)
    SelectionProblem<Value, 1>(seed_of_trial(trial), most_items / 4).of_lines();
}

TEST(Selection, OfEveryOtherType) {
  lines_match_a_sort<std::int8_t>();
  lines_match_a_sort<std::uint16_t>();
  lines_match_a_sort<std::int32_t>();
  lines_match_a_sort<std::uint32_t>();
  lines_match_a_sort<std::uint64_t>();
  lines_match_a_sort<kf::half>();
}

TEST(Selection, InterpolatesAsNumpyDoesAndTakesLimitsAtInfinity) {
  constexpr double inf = INFINITY;
  const auto plan = kf::make_segments(Exec{}, to_view<int>({0, 4, 4, 5, 7, 9, 11}));
  const auto values = to_view<double>({4, 1, 3, 2, 7, 1, inf, -inf, inf, -1e308, 1e308});
  const Kokkos::View<double* [3]> out("out", plan.size());
  kf::quantiles(Exec{}, plan, values, out, {0.5, 0, 0.75});
  EXPECT_EQ(oracle::as_bits(row_major(out)),
            oracle::as_bits({2.5, 1, 3.25, NAN, NAN, NAN, 7, 7, 7, inf, 1, inf, NAN, -inf, NAN, 0,
                             -1e308, 0.75 * 1e308 - 0.25 * 1e308}));
}

TEST(Selection, RefusesBadArguments) {
  const auto values = to_view(std::vector<double>(300));
  const auto plan = kf::find_runs(Exec{}, values);
  const auto quantiles = [&](int groups, int last, const std::vector<double>& fractions) {
    return refusal_of([&] {
      kf::quantiles(Exec{}, plan, values, Kokkos::View<double**>("out", groups, last), fractions);
    });
  };
  EXPECT_THAT(quantiles(1, 1, {50}), HasSubstr("fractions holds 50, but each must be from 0 to 1"));
  EXPECT_THAT(quantiles(1, 1, {NAN}), HasSubstr("fractions holds nan"));
  EXPECT_THAT(quantiles(1, 2, {0.5}), HasSubstr("the last axis of out has 2 items"));
  EXPECT_THAT(quantiles(2, 1, {0.5}), HasSubstr("out has shape (2), but must have (1)"));
  EXPECT_THAT(refusal_of([&] {
                kf::count_distinct(Exec{}, plan, values, Kokkos::View<std::int8_t*>("out", 1));
              }),
              HasSubstr("out holds integers up to 127"));
}

} // namespace
