// Shapes, aliasing, determinism and errors, on the views that users have.

#include "support/operators.hpp"

#include <gmock/gmock.h>

namespace {

namespace kf = keyfold;
using namespace support;
using Floats = Kokkos::View<float*>;

Floats floats(const std::vector<float>& items) { return to_view(items); }
auto ints(const std::vector<std::int32_t>& items) { return to_view(items); }
auto rows(const std::vector<std::int64_t>& items) { return to_view(items); }

auto is_refused(const std::string& words) {
  return testing::ThrowsMessage<kf::InvalidArgument>(testing::HasSubstr(words));
}

template <class Layout>
Kokkos::View<float**, Layout> as_matrix(const Floats& items, Index height, Index width) {
  return Kokkos::View<float**, Layout>(items.data(), height, width);
}

TEST(ReduceByKey, GivesKeysAndResultsInTheLayoutOfItsValues) {
  const Floats items = floats({1, 2, 3, 4, 10, 20, 30, 40});
  const auto keys = rows({4, 4, 1, 4});
  const auto left =
      kf::reduce_by_key(Exec{}, keys, as_matrix<Kokkos::LayoutLeft>(items, 4, 2), kf::Sum{});
  EXPECT_EQ(to_vector(left.keys), (std::vector<Index>{4, 1, 4}));
  EXPECT_EQ(to_vector(left.values), (std::vector<float>{3, 3, 4, 30, 30, 40}));
  const auto right = kf::reduce_by_key(Exec{}, keys, as_matrix<Kokkos::LayoutRight>(items, 2, 4),
                                       kf::Sum{}, {.axis = 1});
  EXPECT_EQ(to_vector(right.values), to_vector(left.values));
}

TEST(ReduceByKey, TakesNoRowsAndOneRow) {
  const auto none = kf::reduce_by_key(Exec{}, ints({}), floats({}), kf::Sum{});
  EXPECT_EQ(none.keys.size() + none.values.size(), 0U);
  const auto [keys, sums] = kf::reduce_by_key(Exec{}, ints({-3}), floats({5}), kf::Sum{});
  EXPECT_EQ(to_vector(keys), std::vector{-3});
  EXPECT_EQ(to_vector(sums), std::vector{5.F});
}

TEST(Reduce, AccumulatesIntoEveryGroup) {
  const Floats out = floats({100, 200, 300, 400});
  kf::reduce(Exec{}, kf::make_segments(Exec{}, rows({0, 0, 0, 3, 3})), floats({1, 2, 3}), out,
             kf::Sum{}, {.accumulate = true});
  EXPECT_EQ(to_vector(out), (std::vector<float>{100, 200, 306, 400}));
}

TEST(Reduce, FindsExtremaInTheOutputsType) {
  const Index most = std::numeric_limits<Index>::max();
  const auto plan = kf::make_segments(Exec{}, rows({0, 2, 2, 3}));
  const auto out = rows({most, most, -most});
  kf::reduce(Exec{}, plan, ints({7, 5, 9}), out, kf::Min{}, {.accumulate = true});
  EXPECT_EQ(to_vector(out), (std::vector<Index>{5, most, -most}));
  kf::reduce(Exec{}, plan, ints({7, 5, 9}), out, kf::Min{});
  EXPECT_EQ(to_vector(out), (std::vector<Index>{5, most, 9}));
}

TEST(WeightedValues, AreCheckedAsViewsAre) {
  const Floats items = floats({1, 2, 3, 4});
  const auto matrix = as_matrix<Kokkos::LayoutRight>(items, 2, 2);
  const Floats last_row = Kokkos::subview(items, Kokkos::make_pair(2, 4));
  EXPECT_THAT(
      [&] {
        kf::reduce_many(Exec{}, kf::weighted(matrix, floats({1, 3})), last_row, kf::Mean{},
                        {.axis = 1});
      },
      is_refused("axis is 1, but the weights run along axis 0"));
  kf::reduce_many(Exec{}, kf::weighted(matrix, floats({1, 3}), 1), last_row, kf::Mean{},
                  {.axis = 1});
  EXPECT_EQ(to_vector(last_row), (std::vector<float>{1.75, 3.75}));
}

TEST(Segments, AreLeftEmptyWhenTheirBoundsAreRefused) {
  kf::Segments<> plan;
  EXPECT_THROW(plan.update(Exec{}, rows({0, 3, 2, 4})), kf::InvalidArgument);
  EXPECT_EQ(to_vector(plan.offsets()), std::vector<Index>{0});
  const Floats values = floats(std::vector<float>(most_items, 1));
  kf::scan(Exec{}, plan, values, values, kf::Sum{});
  EXPECT_TRUE(same(to_vector(values), std::vector<float>(most_items, 0)));
}

TEST(ReduceMany, MayWriteOverTheStartOfItsInput) {
  Random random(1);
  for (const Index length : {1, 3, 100, 20000}) {
    const oracle::Grid grid{{most_items / length + 2, length}, 1};
    const auto items = draw_values<SumCase<float>>(random, grid.items());
    const Floats values = floats(items);
    const Floats out = Kokkos::subview(values, Kokkos::make_pair(Index{0}, grid.lines()));
    kf::reduce_many(Exec{}, as_matrix<Kokkos::LayoutRight>(values, grid.lines(), length), out,
                    kf::Sum{}, {.axis = 1});
    EXPECT_TRUE(same(to_vector(out), oracle::reduce(bound_op<SumCase<float>>(), items, grid,
                                                    oracle::shared({{0, length}}), 1)));
  }
}

TEST(ScanByKey, MayWriteOverItsKeys) {
  Random random(2);
  const oracle::Groups runs = random.runs(most_items);
  const auto items = draw_values<SumCase<float>>(random, most_items);
  std::vector<float> key_items;
  for (const oracle::Range run : runs)
    key_items.resize(run.end, static_cast<float>(run.begin));
  const Floats keys = floats(key_items);
  kf::scan_by_key(Exec{}, keys, floats(items), keys, kf::Sum{});
  EXPECT_TRUE(same(to_vector(keys), oracle::scan(bound_op<SumCase<float>>(), items, {{most_items}},
                                                 oracle::shared(runs), false)));
}

TEST(FloatSums, HaveTheSameBitsOnEveryCallAndAtEveryAlignment) {
  Random random(3);
  const Index count = 20 * most_items;
  std::vector<float> items(count);
  for (float& item : items)
    item = static_cast<float>(std::exp(20 * random.unit()) * (random.unit() - 0.5));
  const auto plan = kf::make_segments(Exec{}, rows({0, 7, 3000, count / 3, count}));
  const auto results_at = [&](Index offset) {
    const Floats values = Kokkos::subview(Floats("test::values", offset + count),
                                          Kokkos::make_pair(offset, offset + count));
    Kokkos::deep_copy(values, floats(items));
    const Floats sums("test::sums", plan.size());
    kf::reduce(Exec{}, plan, values, sums, kf::Sum{});
    kf::scan(Exec{}, plan, values, values, kf::Sum{});
    return std::pair(to_vector(sums), to_vector(values));
  };
  const auto first = results_at(0);
  for (const Index offset : {0, 0, 1, 2})
    EXPECT_TRUE(results_at(offset) == first) << "at offset " << offset;
}

TEST(BadArguments, AreNamedWithBothValues) {
  const Exec exec;
  const auto plan = kf::find_runs(exec, ints({1, 1, 2}));
  const Floats three = floats({1, 2, 3});
  const Floats two = floats({0, 0});
  EXPECT_THAT([&] { kf::reduce(exec, plan, two, two, kf::Sum{}); },
              is_refused("keys has 3 rows, but values has 2"));
  EXPECT_THAT([&] { kf::reduce(exec, plan, three, floats({0}), kf::Sum{}); },
              is_refused("out has shape (1), but must have (2)"));
  EXPECT_THAT([&] { kf::reduce(exec, plan, three, two, kf::Sum{}, {.axis = 1}); },
              is_refused("axis is 1, but values has rank 1"));
  EXPECT_THAT([&] { kf::scan(exec, plan, three, two, kf::Sum{}); },
              is_refused("out has shape (2), but must have (3)"));
  EXPECT_THAT([&] { kf::scan_by_key(exec, ints({1}), two, two, kf::Sum{}); },
              is_refused("keys has 1 rows, but values has 2"));
  EXPECT_THAT([&] { kf::broadcast(exec, plan, floats({0}), three); },
              is_refused("values has shape (1), but must have (2)"));
  EXPECT_THAT([&] { kf::reduce_ragged(exec, three, ints({-2}), floats({0}), kf::Sum{}); },
              is_refused("lengths holds -2"));
}

TEST(BadArguments, IncludeOutputsTooNarrowToCountTheRows) {
  const Kokkos::View<std::int8_t*> out("out", 1);
  kf::reduce_many(Exec(), Floats("values", 127), out, kf::Count{});
  EXPECT_EQ(to_vector(out)[0], 127);
  EXPECT_THAT([&] { kf::reduce_many(Exec(), Floats("values", 128), out, kf::Count{}); },
              is_refused("out holds integers up to 127, but values has 128 rows"));
}

TEST(BadArguments, IncludeOutputsThatOverlapTheValues) {
  const auto plan = kf::find_runs(Exec{}, ints({1, 1, 2}));
  const Floats four = floats({1, 2, 3, 4});
  const auto part = [&](int begin, int end) -> Floats {
    return Kokkos::subview(four, Kokkos::make_pair(begin, end));
  };
  EXPECT_THAT([&] { kf::reduce(Exec{}, plan, part(0, 3), part(2, 4), kf::Sum{}); },
              is_refused("out overlaps values"));
  EXPECT_THAT([&] { kf::scan(Exec{}, plan, part(0, 3), part(1, 4), kf::Sum{}); },
              is_refused("out overlaps values"));
  EXPECT_EQ(to_vector(four), (std::vector<float>{1, 2, 3, 4}));
}

TEST(BadArguments, IncludeSegmentsThatFallOverlapOrPassTheEnd) {
  const Exec exec;
  EXPECT_THAT(
      [&] {
        kf::make_segments(exec, rows({0, 5, 3}));
      },
      is_refused("segment 1 starts at row 5 and ends before that, at 3"));
  EXPECT_THAT([&] { kf::make_segments(exec, rows({-1, 3})); }, is_refused("starts at row -1"));
  EXPECT_THAT(
      [&] {
        kf::make_segments(exec, kf::Lengths{ints({2, -1})});
      },
      is_refused("by lengths, segment 1"));
  EXPECT_THAT(
      [&] {
        kf::make_segments(exec, rows({0, 2}), ints({3, 1}));
      },
      is_refused("starts at row 2, but the one before ends at 3"));
  EXPECT_THAT(
      [&] {
        kf::make_segments(exec, rows({0, 2}), ints({1}));
      },
      is_refused("starts has 2 items, but lengths has 1"));
  EXPECT_THAT(
      [&] {
        kf::reduce(exec, kf::make_segments(exec, rows({0, 4})), floats({1, 2, 3}), floats({0}),
                   kf::Sum{});
      },
      is_refused("the segments end at row 4, but values has 3"));
}

} // namespace
