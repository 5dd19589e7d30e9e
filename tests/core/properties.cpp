// Every verb, grouping, rank, axis and layout against the oracle.

#include "support/operators.hpp"
#include "support/plans.hpp"

namespace {

namespace kf = keyfold;
using namespace support;
using oracle::Grid;
using oracle::Groups;

/// A random array of values, and the outputs to go with it.
template <class Case, int Rank>
struct Problem {
  using Value = typename Case::Value;
  using Result = typename Case::Result;

  Random random;
  Grid grid = random.grid(Rank, most_items);
  std::vector<Value> items = draw_values<Case>(random, grid.items());
  Guarded<Value, Rank> values{random, grid.extents, items};
  Exec exec{};

  explicit Problem(int seed) : random(seed) {}

  int axis() { return random.one_in(4) ? grid.axis - Rank : grid.axis; }
  Guarded<Result, Rank> output(Index length) { return {random, grid.with_length(length).extents}; }

  void reduce() {
    with_random_plan(random, grid.length(), [&](const auto& plan, const Groups& groups) {
      ASSERT_EQ(plan.size(), std::ssize(groups));
      const auto out = output(plan.size());
      kf::reduce(exec, plan, values.const_view(), out.view(), Case::op(), {.axis = axis()});
      ASSERT_TRUE(same(out.items(), oracle::reduce(bound_op<Case>(), items, grid,
                                                   oracle::shared(groups), plan.size())));
    });
  }

  void reduce_many() {
    const auto out = output(1);
    kf::reduce_many(exec, values.const_view(), out.view(), Case::op(), {.axis = axis()});
    const Groups whole{{0, grid.length()}};
    ASSERT_TRUE(
        same(out.items(), oracle::reduce(bound_op<Case>(), items, grid, oracle::shared(whole), 1)));
  }

  void reduce_ragged() {
    std::vector<std::int32_t> lengths(grid.lines());
    std::vector<Groups> groups;
    for (auto& length : lengths) {
      length = random.size(grid.length() + 2);
      groups.push_back({{0, std::min<Index>(length, grid.length())}});
    }
    const Guarded<std::int32_t, Rank> limits(random, grid.with_length(1).extents, lengths);
    const auto out = output(1);
    kf::reduce_ragged(exec, values.const_view(), limits.const_view(), out.view(), Case::op(),
                      {.axis = axis()});
    const auto of_line = [&](Index line) -> const Groups& { return groups[line]; };
    ASSERT_TRUE(same(out.items(), oracle::reduce(bound_op<Case>(), items, grid, of_line, 1)));
  }

  /// Runs `call(out, options)`, in place if the types allow and the dice say so.
  template <class Call>
  void check_scan(const oracle::GroupsOfLine& groups, const Call& call) {
    const kf::ScanOptions options{.axis = axis(), .exclusive = random.one_in(2)};
    auto out = output(grid.length());
    if constexpr (std::is_same_v<Value, Result>)
      if (random.one_in(3))
        out = values;
    call(out.view(), options);
    ASSERT_TRUE(
        same(out.items(), oracle::scan(bound_op<Case>(), items, grid, groups, options.exclusive)));
  }

  void scan() {
    with_random_plan(random, grid.length(), [&](const auto& plan, const Groups& groups) {
      check_scan(oracle::shared(groups), [&](const auto& out, const auto& options) {
        kf::scan(exec, plan, values.const_view(), out, Case::op(), options);
      });
    });
  }

  void scan_many() {
    const Groups whole{{0, grid.length()}};
    check_scan(oracle::shared(whole), [&](const auto& out, const auto& options) {
      kf::scan_many(exec, values.const_view(), out, Case::op(), options);
    });
  }

  void scan_by_own_keys() {
    const KeysOfLines lines(random, grid);
    const Guarded<std::int32_t, Rank> keys(random, grid.extents, lines.items);
    check_scan(lines.runs_of_line(), [&](const auto& out, const auto& options) {
      kf::scan_by_key(exec, keys.const_view(), values.const_view(), out, Case::op(), options);
    });
  }

  void broadcast() {
    with_random_plan(random, grid.length(), [&](const auto& plan, const Groups& groups) {
      const Grid reduced = grid.with_length(plan.size());
      const auto per_group = draw_values<Case>(random, reduced.items());
      const Guarded<Value, Rank> from(random, reduced.extents, per_group);
      kf::broadcast(exec, plan, from.const_view(), values.view(), {.axis = axis()});
      ASSERT_TRUE(same(values.items(), oracle::broadcast(per_group, items, grid, groups)));
    });
  }
};

template <class Case, int Rank>
struct Kind {
  using Problem = ::Problem<Case, Rank>;
};

template <class K>
class Property : public testing::Test {
protected:
  using P = typename K::Problem;

  static void holds(void (P::*check)()) {
    for (int trial = 0; trial < trials(40) && !HasFailure(); ++trial) {
      const int seed = seed_of_trial(trial);
      P problem(seed);
      SCOPED_TRACE(testing::Message() << "seed " << seed << ", axis " << problem.grid.axis << " of "
                                      << testing::PrintToString(problem.grid.extents));
      (problem.*check)();
    }
  }
};

// Kernels do not depend on the rank, so the kinds need not be crossed.
using Kinds = testing::Types<Kind<AffineCase, 1>, Kind<AffineCase, 2>, Kind<AffineCase, 4>,
                             Kind<SumCase<float>, 1>, Kind<SumCase<double>, 2>,
                             Kind<SumCase<float>, 3>, Kind<ArgMaxCase, 2>>;
TYPED_TEST_SUITE(Property, Kinds, );

TYPED_TEST(Property, Reduce) { this->holds(&TypeParam::Problem::reduce); }
TYPED_TEST(Property, ReduceMany) { this->holds(&TypeParam::Problem::reduce_many); }
TYPED_TEST(Property, ReduceRagged) { this->holds(&TypeParam::Problem::reduce_ragged); }
TYPED_TEST(Property, Scan) { this->holds(&TypeParam::Problem::scan); }
TYPED_TEST(Property, ScanMany) { this->holds(&TypeParam::Problem::scan_many); }
TYPED_TEST(Property, ScanByOwnKeys) { this->holds(&TypeParam::Problem::scan_by_own_keys); }
TYPED_TEST(Property, Broadcast) { this->holds(&TypeParam::Problem::broadcast); }

} // namespace
