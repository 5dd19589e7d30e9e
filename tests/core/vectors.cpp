// The kernels as our libraries for any machine have them, with each instruction set that this has.

#include "support/operators.hpp"
#include "support/plans.hpp"

namespace {

namespace kf = keyfold;
using namespace support;

class InstructionSet : public testing::TestWithParam<int> {
protected:
  void SetUp() override {
    if (GetParam() > widest_)
      GTEST_SKIP() << "this processor has no such vectors";
    kf::detail::CpuVectors::usable_bytes() = GetParam();
  }
  void TearDown() override { kf::detail::CpuVectors::usable_bytes() = widest_; }

private:
  int widest_ = kf::detail::CpuVectors::usable_bytes();
};

template <class T, class Key>
void check_runs(int seed) {
  Random random(seed);
  const Index rows = random.size(20000);
  const oracle::Groups runs = random.runs(rows);
  std::vector<Key> keys;
  std::vector<Key> run_keys;
  for (const oracle::Range run : runs) {
    keys.resize(run.end, static_cast<Key>(run.begin));
    run_keys.push_back(static_cast<Key>(run.begin));
  }
  const auto plan = kf::find_runs(Exec{}, to_view(keys));
  ASSERT_TRUE(same(to_vector(plan.keys()), run_keys));

  const auto op = bound_op<SumCase<T>>();
  const auto numbers = draw_values<SumCase<T>>(random, rows);
  const auto values = to_view(numbers);
  const oracle::Grid grid{{rows}};
  const auto expected = oracle::reduce(op, numbers, grid, oracle::shared(runs), plan.size());
  const auto sums = to_view(std::vector<T>(runs.size()));
  kf::reduce(Exec{}, plan, values, sums, kf::Sum{});
  EXPECT_TRUE(same(to_vector(sums), expected));
  if constexpr (std::is_floating_point_v<T>) {
    Kokkos::deep_copy(sums, -1);
    kf::reduce(Exec{}, plan, values, sums, kf::Reproducible{kf::Sum{}});
    EXPECT_TRUE(same(to_vector(sums), expected));
  }
  for (const bool exclusive : {false, true}) {
    const auto scanned = to_view(std::vector<T>(rows));
    kf::scan(Exec{}, plan, values, scanned, kf::Sum{}, {.exclusive = exclusive});
    EXPECT_TRUE(
        same(to_vector(scanned), oracle::scan(op, numbers, grid, oracle::shared(runs), exclusive)));
  }
}

template <class T>
void check_lines(int seed) {
  Random random(seed);
  const oracle::Grid grid{{random.between(20, 200), random.between(1, 140)}, 1};
  const auto numbers = draw_values<SumCase<T>>(random, grid.items());
  const auto values = to_view(numbers);
  const auto sums = to_view(std::vector<T>(grid.lines()));
  kf::reduce_many(
      Exec{},
      Kokkos::View<const T**, Kokkos::LayoutRight>(values.data(), grid.lines(), grid.length()),
      sums, kf::Sum{}, {.axis = 1});
  const oracle::Groups whole{{0, grid.length()}};
  EXPECT_TRUE(same(to_vector(sums), oracle::reduce(bound_op<SumCase<T>>(), numbers, grid,
                                                   oracle::shared(whole), 1)));
}

TEST_P(InstructionSet, AgreesWithTheOracle) {
  for (int trial = 0; trial < trials(100) && !HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    check_runs<float, std::int32_t>(seed_of_trial(trial));
    check_runs<double, std::int64_t>(seed_of_trial(trial));
    check_runs<std::int64_t, std::int64_t>(seed_of_trial(trial));
    check_lines<double>(seed_of_trial(trial));
  }
}

TEST_P(InstructionSet, IsTheOneThatRuns) {
  int bytes = 0;
  kf::detail::CpuVectors::with_loops([&](auto loops) { bytes = loops.vector_bytes; });
  EXPECT_EQ(bytes, GetParam());
}

INSTANTIATE_TEST_SUITE_P(VectorBytes, InstructionSet, testing::Values(0, 32, 64));

} // namespace
