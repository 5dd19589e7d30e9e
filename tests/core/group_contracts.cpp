// What groups promise for particular keys, and what they refuse.

#include "support/views.hpp"

#include <gmock/gmock.h>

namespace {

namespace kf = keyfold;
using namespace support;
using testing::ElementsAre;

auto ones(Index count) { return to_view(std::vector<float>(count, 1)); }

TEST(Groups, JoinBothZerosAndLeaveOutNan) {
  const auto keys = to_view<double>({0.0, NAN, -INFINITY, -0.0, -NAN, 2.5, -0.0, INFINITY, -1});
  const auto [found, sums] = kf::group_by(Exec{}, keys, ones(9), kf::Sum{}, {.drop = {2.5}});
  EXPECT_THAT(to_vector(found), ElementsAre(-INFINITY, -1, 0, INFINITY));
  EXPECT_THAT(to_vector(sums), ElementsAre(1, 1, 3, 1));
}

TEST(Groups, NeedNoMemoryForTheRangeOfTheKeys) {
  const kf::Workspace workspace;
  const auto keys = to_view<std::uint64_t>({UINT64_MAX, 0, 1ULL << 63, UINT64_MAX, 5});
  const auto [found, sums] =
      kf::group_by(Exec{}, keys, ones(5), kf::Sum{}, {.drop = {5}}, workspace);
  EXPECT_THAT(to_vector(found), ElementsAre(0, 1ULL << 63, UINT64_MAX));
  EXPECT_THAT(to_vector(sums), ElementsAre(1, 1, 2));
  EXPECT_LT(workspace.bytes(), 10000U);
}

TEST(Groups, LeaveOutAnyNumberOfKeys) {
  for (const int count : {2, 1500, 40000}) {
    kf::GroupOptions<std::int64_t> options;
    std::vector<std::int64_t> keys;
    std::vector<std::int64_t> kept;
    for (std::int64_t number = -count; number < count; ++number) {
      keys.push_back(number * (1LL << 32));
      (number % 2 == 0 ? options.drop : kept).push_back(keys.back());
    }
    options.drop.push_back(options.drop.back());
    EXPECT_TRUE(same(to_vector(kf::find_groups(Exec{}, to_view(keys), options).keys()), kept));
  }
}

TEST(Groups, MayBePlannedFromTheirOwnKeys) {
  auto plan = kf::find_groups(Exec{}, to_view<std::int32_t>({9, 4, 9, 6}));
  plan.update(Exec{}, plan.keys());
  EXPECT_THAT(to_vector(plan.keys()), ElementsAre(4, 6, 9));
  EXPECT_THAT(to_vector(plan.permutation()), ElementsAre(0, 1, 2));
}

TEST(Groups, GiveReproducibleSumsInAnyOrderOfRows) {
  Random random(3);
  const Index rows = 20000;
  std::vector<double> items(rows);
  std::ranges::generate(items,
                        [&] { return std::ldexp(random.unit() - 0.5, random.between(-30, 30)); });
  for (const Index groups : {3, 500, 9000}) {
    const auto sums = [&](const std::vector<int>& order, std::uint64_t step) {
      std::vector<std::uint64_t> keys;
      std::vector<double> values;
      for (const int row : order) {
        keys.push_back(row % groups * step);
        values.push_back(items[row]);
      }
      return to_vector(
          kf::group_by(Exec{}, to_view(keys), to_view(values), kf::Reproducible{kf::Sum{}}).values);
    };
    const auto found = sums(random.permutation(rows), 1);
    EXPECT_TRUE(same(found, sums(random.permutation(rows), 1ULL << 40)));
    double first = 0;
    for (Index row = 0; row < rows; row += groups)
      first += items[row];
    EXPECT_NEAR(found[0], first, 1e-3);
  }
}

void expect_refusal(const std::function<void()>& call, const char* message) {
  EXPECT_THAT(call, testing::ThrowsMessage<kf::InvalidArgument>(testing::HasSubstr(message)));
}

TEST(Groups, NameAKeyOutsideADenseRange) {
  const auto keys = to_view<std::int32_t>({1, -3, 7});
  expect_refusal([&] { kf::group_by(Exec{}, keys, ones(3), kf::Sum{}, {.dense = 8}); },
                 "keys holds -3, but dense is 8");
  expect_refusal([&] { kf::find_groups(Exec{}, keys, {.dense = 7, .drop = {-3}}); },
                 "keys holds 7, but dense is 7");
  expect_refusal(
      [&] { kf::find_groups(Exec{}, to_view<std::uint64_t>({1ULL << 32}), {.dense = 4}); },
      "keys holds 4294967296");

  auto plan = kf::find_groups(Exec{}, to_view<std::int32_t>({1, 3}), {.dense = 4});
  expect_refusal([&] { plan.update(Exec{}, to_view<std::int32_t>({4})); }, "keys holds 4");
  EXPECT_EQ(plan.size(), 0);
  EXPECT_THAT(to_vector(plan.offsets()), ElementsAre(0));
}

TEST(Groups, RefuseArgumentsThatDoNotFit) {
  const auto keys = to_view<std::int32_t>({1, 0, 1});
  expect_refusal([&] { kf::find_groups(Exec{}, keys, {.dense = -1}); }, "dense is -1");
  expect_refusal([&] { kf::find_groups(Exec{}, keys, {.dense = 2147483649}); },
                 "type ends at 2147483647");
  expect_refusal([&] { kf::find_groups(Exec{}, to_view<double>({1}), {.dense = 2}); },
                 "not integers");
  expect_refusal([&] { kf::group_by(Exec{}, keys, ones(2), kf::Sum{}); },
                 "keys has 3 rows, but values has 2");
  const auto plan = kf::find_groups(Exec{}, keys);
  expect_refusal([&] { kf::reduce(Exec{}, plan, ones(3), ones(3), kf::Sum{}); },
                 "out has shape (3), but must have (2)");
  expect_refusal([&] { kf::broadcast(Exec{}, plan, ones(2), ones(4)); }, "the plan has 3 rows");
}

template <class Plan>
concept Scannable = requires(Plan plan, Kokkos::View<float*> values) {
  kf::scan(Exec{}, plan, values, values, kf::Sum{});
};
static_assert(Scannable<kf::Runs<int>> && Scannable<kf::Groups<int>>);

} // namespace
