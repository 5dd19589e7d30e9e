// What a CPU core does only for some sizes.

#include "support/operators.hpp"
#include "support/plans.hpp"

#include <numeric>

namespace {

namespace kf = keyfold;
using namespace support;

TEST(ArrayWriter, WritesEachItemAndNoOtherAtAnyAlignment) {
  for (int trial = 0; trial < trials(300) && !HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    Random random(seed_of_trial(trial));
    const int first = random.between(0, 40);
    const int count = random.size(1000);
    std::vector<std::int32_t> expected(first + count + 40, -1);
    std::vector<std::int32_t> written = expected;
    std::iota(&expected[first], &expected[first + count], 0);
    {
      kf::detail::ArrayWriter writer(&written[first], !random.one_in(4));
      for (int done = 0; done < count;) {
        const int some = random.size(std::min(count - done, 100) + 1);
        const int taken = std::min(some, count - done);
        if (random.one_in(2)) {
          done += writer.write_most(&expected[first + done], taken);
        } else {
          writer.write(&expected[first + done], taken);
          done += taken;
        }
      }
    }
    EXPECT_TRUE(same(written, expected));
  }
}

template <class T>
auto misaligned(const std::vector<T>& items, Index offset) {
  std::vector<T> padded(offset);
  padded.insert(padded.end(), items.begin(), items.end());
  return Kokkos::subview(to_view(padded), std::pair(offset, std::ssize(padded)));
}

// A first plan guesses how many runs there are, and may be just right or just wrong.
TEST(BeyondTheCaches, AFirstPlanHasEveryKey) {
  const Index rows = kf::detail::CoreTuning::beyond_caches / sizeof(std::int64_t);
  const Index guess = rows / kf::detail::word_rows;
  for (const Index runs : {Index{1}, guess / 10, guess, guess + 1}) {
    std::vector<std::int64_t> items(rows);
    for (Index row = 0; row < rows; ++row)
      items[row] = row * runs / rows;
    std::vector<std::int64_t> run_keys(runs);
    std::iota(run_keys.begin(), run_keys.end(), 0);
    EXPECT_TRUE(same(to_vector(kf::find_runs(Exec{}, to_view(items)).keys()), run_keys)) << runs;
  }
}

TEST(BeyondTheCaches, KeysSumsAndScansAreRight) {
  const Index rows = kf::detail::CoreTuning::beyond_caches / sizeof(double) + 1001;
  Random random(seed_of_trial(0));
  oracle::Groups runs;
  for (Index row = 0; row < rows; row = runs.back().end)
    for (const oracle::Range run : random.runs(std::min<Index>(rows - row, 100000)))
      runs.push_back({row + run.begin, row + run.end});
  std::vector<std::int64_t> items;
  std::vector<std::int64_t> run_keys;
  for (const oracle::Range run : runs) {
    items.resize(run.end, run.begin);
    run_keys.push_back(run.begin);
  }
  const auto keys = misaligned(items, 3);

  auto plan = kf::find_runs(Exec{}, keys);
  EXPECT_TRUE(same(to_vector(plan.keys()), run_keys));
  Kokkos::deep_copy(plan.keys(), -1);
  plan.update(Exec{}, keys); // which now has room for them from the start
  EXPECT_TRUE(same(to_vector(plan.keys()), run_keys));

  const auto op = bound_op<SumCase<double>>();
  const auto numbers = draw_values<SumCase<double>>(random, rows);
  const auto values = misaligned(numbers, 1);
  const oracle::Grid grid{{rows}};
  const auto sums = misaligned(std::vector<double>(runs.size()), 5);
  kf::reduce(Exec{}, plan, values, sums, kf::Sum{});
  EXPECT_TRUE(
      same(to_vector(sums), oracle::reduce(op, numbers, grid, oracle::shared(runs), plan.size())));
  const auto scanned = misaligned(std::vector<double>(rows), 2);
  kf::scan(Exec{}, plan, values, scanned, kf::Sum{}, {.exclusive = true});
  EXPECT_TRUE(
      same(to_vector(scanned), oracle::scan(op, numbers, grid, oracle::shared(runs), true)));
}

TEST(ManySums, AreRightForEachShortLengthAndNarrowWidth) {
  using Matrix = Kokkos::View<const float**, Kokkos::LayoutRight>;
  Random random(seed_of_trial(0));
  for (Index width = 1; width <= 140 && !HasFailure(); ++width) {
    const oracle::Grid shape{{random.between(20, 200), width}};
    const auto numbers = draw_values<SumCase<float>>(random, shape.items());
    const auto values = misaligned(numbers, random.between(0, 15));
    for (const int axis : {0, 1}) {
      SCOPED_TRACE(testing::Message() << "width " << width << ", axis " << axis);
      const oracle::Grid grid{shape.extents, axis};
      const auto sums = misaligned(std::vector<float>(grid.lines()), 1);
      kf::reduce_many(Exec{}, Matrix(values.data(), shape.length(), width), sums, kf::Sum{},
                      {.axis = axis});
      const oracle::Groups whole{{0, grid.length()}};
      EXPECT_TRUE(same(to_vector(sums), oracle::reduce(bound_op<SumCase<float>>(), numbers, grid,
                                                       oracle::shared(whole), 1)));
    }
  }
}

} // namespace
