// Unsorted keys against the oracle, by every method.

#include "support/groups.hpp"

#include "support/events.hpp"

#include <gmock/gmock.h>

#include <numeric>
#include <set>

namespace {

namespace kf = keyfold;
using namespace support;
using oracle::Grid;

template <class Key>
void plans_match_the_oracle() {
  for (int trial = 0; trial < trials(60) && !testing::Test::HasFailure(); ++trial) {
    SCOPED_TRACE(testing::Message() << "seed " << seed_of_trial(trial));
    Random random(seed_of_trial(trial));
    const Index rows = random.size(most_items);
    const UnsortedKeys<Key> keys(random, rows);
    const oracle::Members<Key> expected(keys.items, keys.options);

    kf::Groups<Key> plan(keys.options);
    if (random.one_in(2)) { // leaves much behind that must not matter
      const std::vector<Key> earlier(keys.items.rbegin(), keys.items.rend() - rows / 3);
      plan.update(Exec{}, Guarded<Key, 1>(random, {std::ssize(earlier)}, earlier).const_view());
      plan.offsets();
    }
    plan.update(Exec{}, Guarded<Key, 1>(random, {rows}, keys.items).const_view());
    ASSERT_EQ(plan.rows(), rows);
    ASSERT_EQ(plan.size(), expected.size());
    ASSERT_TRUE(same(to_vector(plan.keys()), expected.keys));
    ASSERT_TRUE(same(to_vector(plan.offsets()), expected.offsets));
    ASSERT_TRUE(same(to_vector(plan.permutation()), expected.permutation));
  }
}

TEST(GroupPlans, OfInt8) { plans_match_the_oracle<std::int8_t>(); }
TEST(GroupPlans, OfInt32) { plans_match_the_oracle<std::int32_t>(); }
TEST(GroupPlans, OfUint64) { plans_match_the_oracle<std::uint64_t>(); }
TEST(GroupPlans, OfDoubles) { plans_match_the_oracle<double>(); }

// A GPU sorts the distinct keys in one step, two or three, and finds the most in a larger set.
TEST(GroupPlans, OfKeysThatAreFarApart) {
  constexpr auto tuned = kf::detail::group_tuning<Exec>;
  const Index counted = tuned.max_counted_codes;
  for (const Index groups : {counted + 1, (counted + 1) * tuned.mean_bucket_codes + 2,
                             Index{tuned.max_cached_codes} * 5 / 4 + 1000}) {
    Random random(1);
    std::vector<std::uint64_t> keys(groups); // from the code 0 on, and ever farther apart
    for (Index group = 1; group < groups; ++group)
      keys[group] = keys[group - 1] + random.between(1000, 1000 * group);
    std::vector<std::uint64_t> items(12 * groups);
    std::vector<Index> offsets(groups + 1);
    for (Index row = 0; row < std::ssize(items); ++row) {
      const Index group = row % 12 == 0 ? row / 12 : random.between(0, row / 12);
      items[row] = keys[group];
      ++offsets[group + 1];
    }
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());

    kf::Groups<std::uint64_t> plan;
    const Guarded<std::uint64_t, 1> stored(random, {std::ssize(items)}, items);
    const Events seen = watch([&] { plan.update(Exec{}, stored.const_view()); });
    EXPECT_TRUE(same(to_vector(plan.keys()), keys));
    EXPECT_TRUE(same(to_vector(plan.offsets()), offsets));
    // A CPU's threads start far apart, where most keys are new, and so may give up on a larger set.
    const bool goes_in_order = !kf::detail::is_cpu<Exec> || Exec{}.concurrency() == 1;
    if (kf::detail::tuning<Exec>.team_tiles &&
        (groups <= tuned.max_cached_codes || goes_in_order)) {
      EXPECT_THAT(seen.kernels, testing::Contains("keyfold::keys::fill_buckets"));
    }
  }
}

// Their first rows look as if few keys were yet to come.
TEST(GroupPlans, OfShortRunsAreSortedAfterFewTries) {
  std::vector<std::uint64_t> items(8 * (kf::detail::group_tuning<Exec>.max_cached_codes + 1000));
  for (Index row = 0; row < std::ssize(items); ++row)
    items[row] = row / 2 * 1000;
  Random random(1);
  const Guarded<std::uint64_t, 1> stored(random, {std::ssize(items)}, items);
  kf::Groups<std::uint64_t> plan;
  const Events seen = watch([&] { plan.update(Exec{}, stored.const_view()); });
  EXPECT_EQ(plan.size(), std::ssize(items) / 2);
  if (kf::detail::tuning<Exec>.team_tiles) {
    EXPECT_THAT(std::ranges::count(seen.kernels, "keyfold::keys::enter"), testing::AnyOf(1, 2));
  }
}

// Each method is known by the label of the kernel that reads the values.
const std::string by_private_tables = "keyfold::groups::private_tables";
const std::string by_lines_together = "keyfold::fold";
const std::string by_shared_table = "keyfold::groups::shared_table";
const std::string by_sorted_order = "keyfold::reduce::spans";
const std::string by_parts = "keyfold::groups::fold_parts";

/// The methods that random problems must reach. Few of those with several lines may share a table.
template <class Op, int Rank>
std::set<std::string> methods_to_reach() {
  std::set methods{by_sorted_order};
  if (!kf::detail::tuning<Exec>.team_tiles && Rank > 1)
    methods.insert(by_lines_together);
  else
    methods.insert(by_private_tables);
  if (kf::detail::may_share_table<Exec, Op> && Rank == 1)
    methods.insert(by_shared_table);
  return methods;
}

template <class Case, int Rank, class Key>
struct GroupProblem {
  using Value = typename Case::Value;
  using Result = typename Case::Result;
  using Op = decltype(bound_op<Case>());

  Random random;
  Grid grid = random.grid(Rank, most_items);
  std::vector<Value> items = draw_values<Case>(random, grid.items());
  Guarded<Value, Rank> values{random, grid.extents, items};
  UnsortedKeys<Key> unsorted{random, grid.length()};
  Guarded<Key, 1> keys{random, {grid.length()}, unsorted.items};
  oracle::Members<Key> expected{unsorted.items, unsorted.options};
  Grid reduced = grid.with_length(expected.size());
  Exec exec{};

  explicit GroupProblem(int seed) : random(seed) {}

  /// Strikes the kernels that `reduce` launches off `unreached`.
  void check(const kf::Workspace& workspace, std::set<std::string>& unreached) {
    const auto results = expected.reduce(bound_op<Case>(), items, grid);
    group_by(workspace, results);

    const auto plan = kf::find_groups(exec, keys.const_view(), unsorted.options);
    Kokkos::deep_copy(keys.view(), Key{});
    const Guarded<Result, Rank> out(random, reduced.extents);
    const Events seen = watch([&] {
      kf::reduce(exec, plan, values.const_view(), out.view(), Case::op(), {.axis = grid.axis});
    });
    ASSERT_TRUE(same(out.items(), results));
    for (const std::string& kernel : seen.kernels)
      unreached.erase(kernel);
    if constexpr (Op::resumable) {
      const auto held = draw_values<Case>(random, reduced.items());
      const Guarded<Result, Rank> total(random, reduced.extents, held);
      kf::reduce(exec, plan, values.const_view(), total.view(), Case::op(),
                 {.axis = grid.axis - Rank, .accumulate = true});
      ASSERT_TRUE(same(total.items(), expected.reduce(bound_op<Case>(), items, grid, held)));
    }

    const auto per_group = draw_values<Case>(random, reduced.items());
    const Guarded<Value, Rank> from(random, reduced.extents, per_group);
    kf::broadcast(exec, plan, from.const_view(), values.view(), {.axis = grid.axis});
    ASSERT_TRUE(same(values.items(), expected.broadcast(per_group, items, grid)));
  }

  void group_by(const kf::Workspace& workspace, const std::vector<Result>& results) {
    unsorted.options.axis = grid.axis;
    const auto [found, sums] = kf::group_by(exec, keys.const_view(), values.const_view(),
                                            Case::op(), unsorted.options, workspace);
    ASSERT_TRUE(same(to_vector(found), expected.keys));
    ASSERT_TRUE(same(row_major(sums), results));
  }

  template <class View>
  std::vector<Result> row_major(const View& view) const {
    std::vector<Result> ordered;
    const std::vector<Result> stored = to_vector(view);
    for (Index item = 0; item < reduced.items(); ++item) {
      Index place = 0;
      for (int axis = 0; axis < Rank; ++axis)
        place += item / reduced.product(axis + 1, Rank) % reduced.extents[axis] * view.stride(axis);
      ordered.push_back(stored.at(place));
    }
    return ordered;
  }
};

template <class Case, int Rank, class Key>
void verbs_match_the_oracle() {
  using P = GroupProblem<Case, Rank, Key>;
  const kf::Workspace workspace;
  // However little the effort, trials go on until every method has been held to the oracle.
  auto unreached = methods_to_reach<typename P::Op, Rank>();
  for (int trial = 0; trial < (unreached.empty() ? trials(100) : std::max(trials(100), 1000)) &&
                      !testing::Test::HasFailure();
       ++trial) {
    P problem(seed_of_trial(trial));
    SCOPED_TRACE(testing::Message()
                 << "seed " << seed_of_trial(trial) << ", axis " << problem.grid.axis << " of "
                 << testing::PrintToString(problem.grid.extents));
    problem.check(workspace, unreached);
  }
  EXPECT_THAT(unreached, testing::IsEmpty());
}

TEST(GroupVerbs, ComposeVectors) { verbs_match_the_oracle<AffineCase, 1, std::int32_t>(); }
TEST(GroupVerbs, ComposeRank4) { verbs_match_the_oracle<AffineCase, 4, std::uint64_t>(); }
TEST(GroupVerbs, SumVectors) { verbs_match_the_oracle<SumCase<float>, 1, std::uint64_t>(); }
TEST(GroupVerbs, SumMatrices) { verbs_match_the_oracle<SumCase<float>, 2, std::int32_t>(); }
TEST(GroupVerbs, ArgMaxRank3) { verbs_match_the_oracle<ArgMaxCase, 3, double>(); }

struct Scrambled {
  std::int32_t modulus;
  KOKKOS_FUNCTION std::int32_t operator()(std::int64_t row) const {
    return static_cast<std::int32_t>(row * 7919 % modulus);
  }
};

template <class Values>
std::vector<std::int32_t> evaluate(const Values& values) {
  std::vector<std::int32_t> items(values.extents[0]);
  for (Index row = 0; row < std::ssize(items); ++row)
    items[row] = values.functor(row);
  return items;
}

// Each of these operators has atomic operations of its own. The largest table is out of cache.
TEST(Groups, FuseOperatorsOverComputedValues) {
  const Index rows = kf::detail::is_cpu<Exec> ? 5 * most_items : 5000000;
  const kf::Computed values{Scrambled{1009}, rows};
  const auto items = evaluate(values);
  for (const std::int32_t groups : {3, 5003, static_cast<std::int32_t>(rows / 3)}) {
    const auto keys = evaluate(kf::Computed{Scrambled{groups}, rows});
    const auto [found, results] = kf::group_by(
        Exec{}, to_view(keys), values, kf::Fused{kf::Mean{}, kf::Min{}, kf::Max{}, kf::Count{}});
    const oracle::Members<std::int32_t> expected(keys, {});
    const auto reduced = [&](auto op) {
      return expected.reduce(kf::detail::bind<std::int32_t>(op), items, {{rows}});
    };
    EXPECT_TRUE(same(to_vector(found), expected.keys));
    EXPECT_TRUE(same(to_vector(std::get<0>(results)), reduced(kf::Mean{})));
    EXPECT_TRUE(same(to_vector(std::get<1>(results)), reduced(kf::Min{})));
    EXPECT_TRUE(same(to_vector(std::get<2>(results)), reduced(kf::Max{})));
    EXPECT_TRUE(same(to_vector(std::get<3>(results)), reduced(kf::Count{})));
  }
}

TEST(Groups, KeepRowOrderInATableThatIsOutOfCache) {
  const Index rows = kf::detail::tuning<Exec>.team_tiles ? most_items : 4000000;
  const kf::Computed keys{Scrambled{static_cast<std::int32_t>(rows / 4)}, rows};
  Random random(2);
  const auto items = draw_values<ArgMaxCase>(random, rows);
  std::vector<Index> expected(rows / 4, -1);
  for (Index row = 0; row < rows; ++row)
    if (Index& best = expected[keys.functor(row)]; best < 0 || items[row] > items[best])
      best = row;
  const Events seen = watch([&] {
    const auto found = kf::group_by(Exec{}, keys, to_view(items), kf::ArgMax{});
    EXPECT_TRUE(same(to_vector(found.values), expected));
  });
  EXPECT_THAT(seen.kernels,
              testing::Contains(kf::detail::tuning<Exec>.team_tiles ? by_sorted_order : by_parts));
}

TEST(Groups, RepeatTheirBitsWhenAskedTo) {
  Random random(1);
  std::vector<float> items(most_items);
  std::ranges::generate(items, [&] { return static_cast<float>(random.unit()); });
  const auto keys = to_view(evaluate(kf::Computed{Scrambled{most_items / 20}, most_items}));
  const auto sums = [&] {
    return to_vector(
        kf::group_by(Exec{}, keys, to_view(items), kf::Sum{}, {.repeatable = true}).values);
  };
  EXPECT_TRUE(same(sums(), sums()));
}

TEST(Groups, CheckDenseKeysInEveryKernel) {
  const auto keys = to_view(evaluate(kf::Computed{Scrambled{4}, 30000}));
  const auto values = to_view(std::vector<float>(keys.size()));
  for (const std::int32_t dense : {0, 4, 300, 100000}) {
    Kokkos::deep_copy(Kokkos::subview(keys, 777), dense);
    EXPECT_THROW(kf::group_by(Exec{}, keys, values, kf::Sum{}, {.dense = dense}),
                 kf::InvalidArgument);
  }
}

int allocations = 0;

TEST(Groups, AllocateNothingWhenAPlanIsReused) {
  namespace tools = Kokkos::Tools::Experimental;
  for (const std::int32_t groups : {3, 200, int{most_items / 2}}) {
    const auto keys = to_view(evaluate(kf::Computed{Scrambled{groups}, most_items}));
    const Kokkos::View<float*> values("test::values", keys.size());
    const Kokkos::View<float*> sums("test::sums", groups);
    const Kokkos::View<Affine*> maps("test::maps", keys.size());
    const Kokkos::View<Affine*> composed("test::composed", groups);
    kf::Groups<std::int32_t> plan;
    const auto allocations_of_step = [&] {
      allocations = 0;
      tools::set_allocate_data_callback([](auto, const char* label, const void*, std::uint64_t) {
        allocations += std::string_view(label).starts_with("keyfold::") ? 1 : 0;
      });
      plan.update(Exec{}, keys);
      kf::reduce(Exec{}, plan, values, sums, kf::Sum{});
      kf::reduce(Exec{}, plan, maps, composed, Compose{});
      kf::broadcast(Exec{}, plan, sums, values);
      tools::set_allocate_data_callback(nullptr);
      return allocations;
    };
    EXPECT_GT(allocations_of_step(), 0);
    EXPECT_EQ(allocations_of_step(), 0);
  }
}

} // namespace
