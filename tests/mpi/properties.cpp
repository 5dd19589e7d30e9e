// Every verb across ranks against the oracle for one process.

#include "mpi/split.hpp"
#include "support/plans.hpp"

namespace {

namespace kf = keyfold;
using namespace support;
using oracle::Grid;
using oracle::Groups;
using oracle::Range;

template <class Case, int Rank>
struct Problem {
  using Value = typename Case::Value;
  using Result = typename Case::Result;

  kf::mpi::Communicator comm;
  Random random;     ///< in step on all ranks
  Random own_random; ///< for layouts, which differ between them
  Grid grid = random.grid(Rank, most_items / 4);
  std::vector<Value> items = draw_values<Case>(random, grid.items());
  Range rows{};
  Exec exec{};

  Problem(const kf::mpi::Communicator& ranks, int seed)
      : comm(ranks), random(seed), own_random(seed + 7919 * (ranks.rank() + 1)) {}

  template <class T>
  Guarded<T, Rank> share(const std::vector<T>& whole, const Grid& shape, Range range) {
    return {own_random, shape.with_length(range.end - range.begin).extents,
            oracle::slice(whole, shape, range)};
  }
  Guarded<Result, Rank> output(Range range) {
    return {own_random, grid.with_length(range.end - range.begin).extents};
  }

  /// Calls `check(plan, groups, own groups)` with random runs or segments.
  template <class Check>
  void with_random_plan(const Check& check) {
    if (random.one_in(2)) {
      const Groups runs = random.runs(grid.length());
      rows = split(random, comm, grid.length(), runs);
      check(plan_runs(runs), runs, starting_in(comm, rows, runs));
    } else {
      const bool gaps = random.one_in(2);
      const Groups segments = random.segments(grid.length(), gaps);
      rows = split(random, comm, grid.length(), segments);
      check(plan_segments(segments, gaps), segments, starting_in(comm, rows, segments));
    }
  }

  auto plan_runs(const Groups& runs) {
    const auto keys = random.keys<std::int64_t>(runs);
    auto plan = kf::mpi::find_runs(comm, exec, to_view(part(keys, rows)));
    const Range own = starting_in(comm, rows, runs);
    std::vector<std::int64_t> run_keys;
    std::vector<std::int64_t> offsets;
    for (const Range run : part(runs, own)) {
      run_keys.push_back(keys[run.begin]);
      offsets.push_back(run.begin);
    }
    offsets.push_back(own.end < std::ssize(runs) ? runs[own.end].begin : grid.length());
    EXPECT_TRUE(same(to_vector(plan.keys()), run_keys));
    EXPECT_TRUE(same(to_vector(plan.offsets()), offsets));
    EXPECT_EQ(plan.first_index(), own.begin);
    EXPECT_EQ(plan.global_size(), std::ssize(runs));
    return plan;
  }

  /// From any form that fits, either split with the rows or split anyhow and then moved.
  auto plan_segments(const Groups& segments, bool gaps) {
    const bool moved = random.one_in(2);
    const Range given =
        moved ? split(random, comm, std::ssize(segments)) : starting_in(comm, rows, segments);
    const auto make = [&](const auto&... form) {
      return moved ? kf::mpi::make_segments(comm, exec, rows.end - rows.begin, form...)
                   : kf::mpi::make_segments(comm, exec, form...);
    };
    const SegmentForms forms(segments);
    const auto starts = to_view(part(forms.starts, given));
    const auto lengths = to_view(part(forms.lengths, given));
    const bool from_zero = segments.empty() || segments.front().begin == 0;
    switch (gaps ? 0 : random.between(0, from_zero ? 4 : 2)) {
    case 0:
      return make(starts, lengths);
    case 1:
      return make(to_view(part(
          forms.offsets(), {given.begin, given.end + (comm.rank() + 1 == comm.size() ? 1 : 0)})));
    case 2:
      return make(kf::Starts{starts, forms.offsets().back()});
    case 3:
      return make(kf::Ends{to_view(part(forms.ends, given))});
    default:
      return make(kf::Lengths{lengths});
    }
  }

  void reduce() {
    with_random_plan([&](const auto& plan, const Groups& groups, Range own) {
      EXPECT_EQ(plan.size(), own.end - own.begin);
      const auto out = output(own);
      kf::reduce(exec, plan, share(items, grid, rows).const_view(), out.view(), Case::op(),
                 {.axis = grid.axis});
      const Index count = std::ssize(groups);
      const auto whole =
          oracle::reduce(bound_op<Case>(), items, grid, oracle::shared(groups), count);
      EXPECT_TRUE(same(out.items(), oracle::slice(whole, grid.with_length(count), own)));
    });
  }

  void reduce_many() {
    rows = split(random, comm, grid.length());
    const auto values = share(items, grid, rows);
    const auto out = output({0, 1});
    std::vector<Groups> groups(grid.lines(), {{0, grid.length()}});
    if (random.one_in(2)) {
      kf::mpi::reduce_many(comm, exec, values.const_view(), out.view(), Case::op(),
                           {.axis = grid.axis});
    } else {
      std::vector<std::int32_t> lengths;
      for (Groups& line : groups) {
        lengths.push_back(static_cast<std::int32_t>(random.between(0, grid.length() + 2)));
        line[0].end = std::min<Index>(lengths.back(), grid.length());
      }
      kf::mpi::reduce_ragged(comm, exec, values.const_view(),
                             share(lengths, grid.with_length(1), {0, 1}).const_view(), out.view(),
                             Case::op(), {.axis = grid.axis});
    }
    const auto of_line = [&](Index line) -> const Groups& { return groups[line]; };
    EXPECT_TRUE(same(out.items(), oracle::reduce(bound_op<Case>(), items, grid, of_line, 1)));
  }

  template <class Call>
  void check_scan(const oracle::GroupsOfLine& groups, const Call& call) {
    const kf::ScanOptions options{.axis = grid.axis, .exclusive = random.one_in(2)};
    const auto out = output(rows);
    call(share(items, grid, rows).const_view(), out.view(), options);
    const auto whole = oracle::scan(bound_op<Case>(), items, grid, groups, options.exclusive);
    EXPECT_TRUE(same(out.items(), oracle::slice(whole, grid, rows)));
  }

  void scan() {
    with_random_plan([&](const auto& plan, const Groups& groups, Range /*own*/) {
      check_scan(oracle::shared(groups), [&](const auto& values, const auto& out, auto options) {
        kf::scan(exec, plan, values, out, Case::op(), options);
      });
    });
  }

  void scan_many() {
    rows = split(random, comm, grid.length());
    const Groups whole{{0, grid.length()}};
    check_scan(oracle::shared(whole), [&](const auto& values, const auto& out, auto options) {
      kf::mpi::scan_many(comm, exec, values, out, Case::op(), options);
    });
  }

  void scan_by_key() {
    const auto scan_by = [&](const auto& keys, const oracle::GroupsOfLine& runs) {
      check_scan(runs, [&](const auto& values, const auto& out, auto options) {
        kf::mpi::scan_by_key(comm, exec, keys, values, out, Case::op(), options);
      });
    };
    if (random.one_in(2)) {
      const Groups runs = random.runs(grid.length());
      rows = split(random, comm, grid.length(), runs);
      scan_by(to_view(part(random.keys<std::int64_t>(runs), rows)), oracle::shared(runs));
    } else {
      const KeysOfLines keys(random, grid);
      rows = split(random, comm, grid.length());
      scan_by(share(keys.items, grid, rows).const_view(), keys.runs_of_line());
    }
  }

  void broadcast() {
    with_random_plan([&](const auto& plan, const Groups& groups, Range own) {
      const Grid reduced = grid.with_length(std::ssize(groups));
      const auto per_group = draw_values<Case>(random, reduced.items());
      const auto out = share(items, grid, rows);
      kf::broadcast(exec, plan, share(per_group, reduced, own).const_view(), out.view(),
                    {.axis = grid.axis});
      EXPECT_TRUE(same(out.items(), oracle::slice(oracle::broadcast(per_group, items, grid, groups),
                                                  grid, rows)));
    });
  }
};

template <class P>
void holds(void (P::*check)()) {
  const auto comm = world();
  for (int trial = 0; trial < trials(50) && !failed_anywhere(); ++trial) {
    P problem(comm, seed_of_trial(trial));
    SCOPED_TRACE(testing::Message()
                 << "trial " << trial << " on rank " << comm.rank() << ", axis "
                 << problem.grid.axis << " of " << testing::PrintToString(problem.grid.extents));
    (problem.*check)();
  }
}

using Vectors = Problem<AffineCase, 1>;
using Arrays = Problem<AffineCase, 3>;
using Indices = Problem<ArgMaxCase, 2>;

TEST(AcrossRanks, ReduceVectors) { holds(&Vectors::reduce); }
TEST(AcrossRanks, ReduceArrays) { holds(&Arrays::reduce); }
TEST(AcrossRanks, ReduceToIndices) { holds(&Indices::reduce); }
TEST(AcrossRanks, ReduceManyArrays) { holds(&Arrays::reduce_many); }
TEST(AcrossRanks, ReduceManyToIndices) { holds(&Indices::reduce_many); }
TEST(AcrossRanks, ScanVectors) { holds(&Vectors::scan); }
TEST(AcrossRanks, ScanArrays) { holds(&Arrays::scan); }
TEST(AcrossRanks, ScanMany) { holds(&Arrays::scan_many); }
TEST(AcrossRanks, ScanByKey) { holds(&Arrays::scan_by_key); }
TEST(AcrossRanks, Broadcast) { holds(&Arrays::broadcast); }

} // namespace
