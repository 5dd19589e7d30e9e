// Operators, values and tests of equality that users write.

#include "support/operators.hpp"
#include "support/plans.hpp"

namespace {

namespace kf = keyfold;
using namespace support;
using oracle::Grid;
using oracle::Groups;

/// A state of 64 doubles, with a step into it and a step out: the commonest of 64 numbers.
struct Mode {
  struct Counts {
    double of[64];
  };
  KOKKOS_FUNCTION Counts identity() const { return {}; }
  KOKKOS_FUNCTION Counts lift(int value) const {
    Counts counts{};
    counts.of[value] = 1;
    return counts;
  }
  KOKKOS_FUNCTION Counts combine(Counts a, const Counts& b) const {
    for (int value = 0; value < 64; ++value)
      a.of[value] += b.of[value];
    return a;
  }
  /// With how often it came, so that no lost or doubled row goes unseen.
  KOKKOS_FUNCTION int finish(const Counts& counts) const {
    int mode = 0;
    double total = 0;
    for (int value = 0; value < 64; ++value) {
      mode = counts.of[value] > counts.of[mode] ? value : mode;
      total += counts.of[value];
    }
    return static_cast<int>(64 * total) + mode;
  }
};

/// Reduces and scans random matrices. `values_for(random, grid, groups)` gives their items.
template <class Op, class Reference, class Values>
void check_matrices(const Op& op, const Reference& reference, Index most,
                    const Values& values_for) {
  for (int trial = 0; trial < trials(30) && !testing::Test::HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    Random random(seed_of_trial(trial));
    const Grid grid = random.grid(2, most);
    with_random_plan(random, grid.length(), [&](const auto& plan, const Groups& groups) {
      const std::vector<int> items = values_for(random, grid, groups);
      const auto bound = kf::detail::bind<int>(reference);
      const Guarded<int, 2> values(random, grid.extents, items);
      const Guarded<int, 2> out(random, grid.with_length(plan.size()).extents);
      kf::reduce(Exec{}, plan, values.const_view(), out.view(), op, {.axis = grid.axis});
      EXPECT_TRUE(same(out.items(),
                       oracle::reduce(bound, items, grid, oracle::shared(groups), plan.size())));
      kf::scan(Exec{}, plan, values.const_view(), values.view(), op, {.axis = grid.axis});
      EXPECT_TRUE(
          same(values.items(), oracle::scan(bound, items, grid, oracle::shared(groups), false)));
    });
  }
}

TEST(UsersOperator, MayHaveAStateOfSixtyFourDoubles) {
  check_matrices(Mode{}, Mode{}, most_items / 10,
                 [](Random& random, const Grid& grid, const Groups&) {
                   std::vector<int> items(grid.items());
                   for (int& item : items)
                     item = static_cast<int>(random.between(0, 63));
                   return items;
                 });
}

/// Counts every call that a kernel should never make, even one whose result it then drops. A value
/// is the number of its line and group, or 0 in a gap.
struct Audit {
  struct Rows {
    int group;
    int first;
    int past;
  };
  int* faults;

  KOKKOS_FUNCTION Rows identity() const { return {0, 0, 0}; }
  KOKKOS_FUNCTION Rows lift(int group, std::int64_t row) const {
    if (group <= 0)
      Kokkos::atomic_add(faults, 1);
    return {group, static_cast<int>(row), static_cast<int>(row) + 1};
  }
  KOKKOS_FUNCTION Rows combine(Rows a, Rows b) const {
    if (a.group == 0 || b.group == 0)
      return a.group == 0 ? b : a;
    if (a.group != b.group || a.past != b.first)
      Kokkos::atomic_add(faults, 1);
    return {a.group, a.first, b.past};
  }
  KOKKOS_FUNCTION int finish(Rows rows) const { return rows.past - rows.first; }
};

TEST(UsersOperator, IsHandedAdjacentRowsOfOneGroupAlone) {
  const Kokkos::View<int*> faults("test::faults", 1);
  int oracles_faults = 0;
  check_matrices(Audit{faults.data()}, Audit{&oracles_faults}, most_items,
                 [](Random&, const Grid& grid, const Groups& groups) {
                   std::vector<int> numbers(grid.with_length(std::ssize(groups)).items());
                   std::iota(numbers.begin(), numbers.end(), 1);
                   return oracle::broadcast(numbers, std::vector<int>(grid.items()), grid, groups);
                 });
  EXPECT_EQ(oracles_faults, 0);
  EXPECT_EQ(to_vector(faults)[0], 0);
}

struct Momentum {
  Kokkos::View<const int*> mass;
  Guarded<int, 2>::View velocity;
  KOKKOS_FUNCTION int operator()(Index i, Index d) const { return mass(i) * velocity(i, d); }
};

TEST(ComputedValues, FuseWithoutATemporary) {
  for (int trial = 0; trial < trials(20) && !HasFailure(); ++trial) {
    Random random(seed_of_trial(trial));
    const Index rows = random.size(most_items / 3);
    const Grid grid{{rows, 3}, 0};
    const auto mass = draw_values<SumCase<int>>(random, rows);
    auto products = draw_values<SumCase<int>>(random, grid.items());
    const Guarded<int, 2> velocity(random, grid.extents, products);
    for (Index i = 0; i < grid.items(); ++i)
      products[i] *= mass[i / 3];

    with_random_plan(random, rows, [&](const auto& plan, const Groups& groups) {
      const Guarded<int, 2> sums(random, {plan.size(), 3});
      const Guarded<int, 2> least(random, {plan.size(), 3});
      const Guarded<Index, 2> places(random, {plan.size(), 3});
      kf::reduce(Exec{}, plan, kf::Computed{Momentum{to_view(mass), velocity.view()}, rows, 3},
                 std::tuple(sums.view(), least.view(), places.view()),
                 kf::Fused{kf::Sum{}, kf::Min{}, kf::ArgMax{}});
      const auto expected = [&](const auto& op) {
        return oracle::reduce(kf::detail::bind<int>(op), products, grid, oracle::shared(groups),
                              plan.size());
      };
      EXPECT_TRUE(same(sums.items(), expected(kf::Sum{})));
      EXPECT_TRUE(same(least.items(), expected(kf::Min{})));
      EXPECT_TRUE(same(places.items(), expected(kf::ArgMax{})));
    });
  }
}

/// Larger than the arguments that a kernel may have on some GPUs.
struct Tabulated {
  static constexpr int size = 600;
  Kokkos::View<const int*> places;
  int table[size];
  KOKKOS_FUNCTION int operator()(Index row) const { return table[places(row)]; }
};

TEST(ComputedValues, MayCarryALargeTable) {
  Random random(1);
  const Index rows = 5000;
  std::vector<int> places(rows);
  std::ranges::generate(places, [&] { return random.between(0, Tabulated::size - 1); });
  Tabulated tabulated{to_view(places), {}};
  std::ranges::copy(draw_values<SumCase<int>>(random, Tabulated::size), tabulated.table);
  std::vector<int> items(rows);
  std::ranges::transform(places, items.begin(), [&](int place) { return tabulated.table[place]; });

  with_random_plan(random, rows, [&](const auto& plan, const Groups& groups) {
    const Guarded<int, 1> sums(random, {plan.size()});
    kf::reduce(Exec{}, plan, kf::Computed{tabulated, rows}, sums.view(), kf::Sum{});
    EXPECT_TRUE(same(sums.items(), oracle::reduce(bound_op<SumCase<int>>(), items, {{rows}},
                                                  oracle::shared(groups), plan.size())));
  });
}

TEST(Fused, ScanAndReduceRaggedLinesUnderOnePolicy) {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  const auto values = to_view<double>({2, nan, 5, 5, 9});
  const auto op = kf::SkipNan{kf::Fused{kf::Max{}, kf::ArgMax{}}};
  const auto greatest = to_view(std::vector<double>(5));
  const auto places = to_view(std::vector<Index>(5));
  kf::scan_many(Exec{}, values, std::tuple(greatest, places), op);
  EXPECT_EQ(to_vector(greatest), (std::vector<double>{2, 2, 5, 5, 9}));
  EXPECT_EQ(to_vector(places), (std::vector<Index>{0, 0, 2, 2, 4}));

  const auto first = Kokkos::make_pair(0, 1);
  kf::reduce_ragged(Exec{}, values, to_view<std::uint32_t>({4}),
                    std::tuple(Kokkos::subview(greatest, first), Kokkos::subview(places, first)),
                    op);
  EXPECT_EQ(to_vector(greatest)[0], 5);
  EXPECT_EQ(to_vector(places)[0], 2);
}

/// Not transitive: a run goes on while each key is near the one before.
struct Near {
  double gap;
  KOKKOS_FUNCTION bool operator()(double a, double b) const { return b - a <= gap; }
};

TEST(UsersEquality, ComparesEachKeyWithTheOneBefore) {
  for (int trial = 0; trial < trials(20) && !HasFailure(); ++trial) {
    Random random(seed_of_trial(trial));
    const Groups runs = random.runs(random.size(most_items));
    std::vector<double> times;
    std::vector<double> first_times;
    std::vector<Index> offsets{0};
    for (const oracle::Range run : runs) {
      for (Index row = run.begin; row < run.end; ++row)
        times.push_back(static_cast<double>(row + 10 * std::ssize(offsets)));
      first_times.push_back(times[run.begin]);
      offsets.push_back(run.end);
    }
    const Guarded<double, 1> keys(random, {std::ssize(times)}, times);
    const auto bursts = kf::find_runs(Exec{}, keys.const_view(), Near{2});
    EXPECT_TRUE(same(to_vector(bursts.keys()), first_times));
    EXPECT_TRUE(same(to_vector(bursts.offsets()), offsets));
  }
}

} // namespace
