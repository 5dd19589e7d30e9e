// Quantiles, distinct counts and scans of unsorted keys across ranks, against the oracle for one
// process.

#include "mpi/split.hpp"
#include "support/columns.hpp"
#include "support/group_scans.hpp"
#include "support/plans.hpp"
#include "support/samples.hpp"

#include <gmock/gmock.h>

namespace {

namespace kf = keyfold;
using namespace support;
using oracle::Grid;
using oracle::Range;

template <class Value, int Rank>
struct SplitProblem {
  const kf::mpi::Communicator& comm;
  Random random;
  Random own_random; ///< for layouts, which differ between ranks
  Grid grid = random.grid(Rank, most_items / 4);
  std::vector<Value> items = draw_hard_values<Value>(random, grid.items());
  std::vector<double> fractions = draw_fractions(random);
  kf::SelectOptions options{.axis = grid.axis, .skip_nan = random.one_in(2)};

  SplitProblem(const kf::mpi::Communicator& ranks, int seed)
      : comm(ranks), random(seed), own_random(seed + 7919 * (comm.rank() + 1)) {}

  /// `select(values, quantiles, distinct)` fills both for the groups that this rank owns.
  template <class Select>
  void check(Range rows, const oracle::RowLists& own, const Select& select) {
    const Guarded<Value, Rank> values(own_random, grid.with_length(rows.end - rows.begin).extents,
                                      oracle::slice(items, grid, rows));
    const std::vector<Index> extents = grid.with_length(std::ssize(own)).extents;
    const Guarded<double, Rank + 1> quantiles(own_random, with_last(extents, fractions.size()));
    const Guarded<Index, Rank> distinct(own_random, extents);
    select(values.const_view(), quantiles.view(), distinct.view());
    const oracle::OrderStatistics expected(items, grid, own, fractions, options.skip_nan);
    EXPECT_TRUE(same(oracle::as_bits(quantiles.items()), oracle::as_bits(expected.quantiles)));
    EXPECT_TRUE(same(distinct.items(), expected.distinct));
  }

  template <class Plan>
  void check_plan(const Plan& plan, Range rows, const oracle::RowLists& groups) {
    check(rows, part(groups, {plan.first_index(), plan.first_index() + plan.size()}),
          [&](const auto& values, const auto& quantiles, const auto& distinct) {
            kf::quantiles(Exec{}, plan, values, quantiles, fractions, options);
            kf::count_distinct(Exec{}, plan, values, distinct, options);
          });
  }

  void of_runs() {
    const oracle::Groups runs = random.runs(grid.length());
    const Range rows = split(random, comm, grid.length(), runs);
    check_plan(kf::mpi::find_runs(comm, Exec{}, to_view(part(random.keys<int>(runs), rows))), rows,
               oracle::rows_of(runs));
  }

  void of_segments() {
    const oracle::Groups segments = random.segments(grid.length(), true);
    const Range rows = split(random, comm, grid.length(), segments);
    const SegmentForms own(part(segments, starting_in(comm, rows, segments)));
    check_plan(kf::mpi::make_segments(comm, Exec{}, to_view(own.starts), to_view(own.lengths)),
               rows, oracle::rows_of(segments));
  }

  void of_groups() {
    const UnsortedKeys<Index> keys(random, grid.length());
    const Range rows = split(random, comm, grid.length());
    check_plan(kf::mpi::find_groups(comm, Exec{}, to_view(part(keys.items, rows)), keys.options),
               rows, oracle::rows_of(oracle::Members<Index>(keys.items, keys.options)));
  }

  void of_lines() {
    check(split(random, comm, grid.length()), oracle::rows_of({{0, grid.length()}}),
          [&](const auto& values, const auto& quantiles, const auto& distinct) {
            kf::mpi::quantiles_many(comm, Exec{}, values, quantiles, fractions, options);
            kf::mpi::count_distinct_many(comm, Exec{}, values, distinct, options);
          });
  }
};

template <class Value, int Rank>
void selection_matches_a_sort() {
  const std::array ways{world(), kf::mpi::Communicator(MPI_COMM_WORLD, kf::mpi::Staging::always)};
  for (int trial = 0; trial < trials(40) && !failed_anywhere(); ++trial) {
    SCOPED_TRACE(seed_of_trial(trial));
    SplitProblem<Value, Rank> problem(ways[trial % 2], seed_of_trial(trial));
    problem.of_runs();
    problem.of_segments();
    problem.of_groups();
    problem.of_lines();
  }
}

TEST(SplitSelection, OfDoubles) { selection_matches_a_sort<double, 1>(); }
TEST(SplitSelection, OfIntegersInManyLines) { selection_matches_a_sort<std::int32_t, 3>(); }

TEST(SplitSelection, TellsRanksThatAskForOtherQuantiles) {
  const auto comm = world();
  const auto ask = [&] {
    kf::mpi::quantiles_many(comm, Exec{}, to_view<double>({1}), Kokkos::View<double*>("out", 1),
                            {comm.rank() == 0 ? 0.5 : 0.9});
  };
  EXPECT_THAT(refusal_of(ask),
              testing::HasSubstr(comm.size() > 1 ? "quantiles_many" : "not refused"));
}

template <class Case, int Rank>
void group_scans_match_the_oracle() {
  const auto comm = world();
  for (int trial = 0; trial < trials(40) && !failed_anywhere(); ++trial) {
    SCOPED_TRACE(seed_of_trial(trial));
    Random random(seed_of_trial(trial));
    const Grid grid = random.grid(Rank, most_items / 2);
    const auto items = draw_values<Case>(random, grid.items());
    const UnsortedKeys<Index> keys(random, grid.length());
    const Range rows = split(random, comm, grid.length());
    const bool exclusive = random.one_in(2);
    const std::vector<Index> extents = grid.with_length(rows.end - rows.begin).extents;
    const Guarded<typename Case::Value, Rank> values(random, extents,
                                                     oracle::slice(items, grid, rows));
    const Guarded<typename Case::Result, Rank> out(random, extents);
    kf::scan(
        Exec{}, kf::mpi::find_groups(comm, Exec{}, to_view(part(keys.items, rows)), keys.options),
        values.const_view(), out.view(), Case::op(), {.axis = grid.axis, .exclusive = exclusive});
    const auto expected = oracle::scan(bound_op<Case>(), items, grid,
                                       oracle::Members<Index>(keys.items, keys.options), exclusive);
    EXPECT_TRUE(same(out.items(), oracle::slice(expected, grid, rows)));
  }
}

TEST(SplitGroupScan, KeepsTheOrderOfRows) { group_scans_match_the_oracle<AffineCase, 1>(); }
TEST(SplitGroupScan, CountsRowsOfTheWholeInput) { group_scans_match_the_oracle<ArgMaxCase, 2>(); }

} // namespace
