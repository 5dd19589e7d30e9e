// Values at the ends of their types, where operators that share a kernel could go wrong.
// tests/command holds every operator to an oracle on ordinary values.

#include "dynamic/reducer.hpp"

#include "dynamic/runtime.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace {

using namespace keyfold::dynamic;

constexpr std::int64_t first_row = std::int64_t{1} << 40;
constexpr double infinity = std::numeric_limits<double>::infinity();

template <class T>
using Limits = std::numeric_limits<T>;

template <class Result, class Value>
Result reduce(Op op, const std::vector<Value>& values,
              std::optional<std::uint64_t> skip_mark = {}) {
  const Type type = std::is_floating_point_v<Value> ? Type::float64
                    : std::is_signed_v<Value>       ? Type::int64
                                                    : Type::uint64;
  const auto reducer = make_reducer(op, type, {.empty_is_nan = skip_mark.has_value()});
  Stage stage;
  std::copy(values.begin(), values.end(),
            reinterpret_cast<Value*>(stage.buffer(values.size() * sizeof(Value))));
  const std::array<std::int64_t, 2> offsets{0, std::ssize(values)};
  stage.set_pieces({.starts = offsets, .lengths = std::span(offsets).last(1)});
  stage.set_values({type, {.rows = offsets[1]}, first_row, skip_mark});
  const std::byte* const state = reducer->fold(stage);
  stage.wait();
  Result room{};
  return *static_cast<const Result*>(reducer->finish(state, 1, &room));
}

template <class Integer>
void expect_extrema() {
  const std::vector<Integer> values{1, Limits<Integer>::max(), Limits<Integer>::min(), 2};
  EXPECT_EQ(reduce<Integer>(Op::min, values), Limits<Integer>::min());
  EXPECT_EQ(reduce<Integer>(Op::max, values), Limits<Integer>::max());
  EXPECT_EQ(reduce<std::int64_t>(Op::argmin, values), first_row + 2);
  EXPECT_EQ(reduce<std::int64_t>(Op::argmax, values), first_row + 1);
  EXPECT_EQ(reduce<Integer>(Op::min, std::vector<Integer>()), Limits<Integer>::max());
  EXPECT_EQ(reduce<Integer>(Op::max, std::vector<Integer>()), Limits<Integer>::min());
}

TEST(Reducer, OrdersIntegersOfBothKinds) {
  expect_extrema<std::int64_t>();
  expect_extrema<std::uint64_t>();
}

TEST(Reducer, KeepsUnsignedValuesPositive) {
  const std::vector<std::uint64_t> values{std::uint64_t{3} << 62, std::uint64_t{1} << 61};
  EXPECT_EQ(reduce<std::uint64_t>(Op::sum, values), std::uint64_t{7} << 61);
  EXPECT_EQ(reduce<double>(Op::mean, values), 0x7p60);
}

TEST(Reducer, SumsIntegersExactly) {
  std::vector<std::int64_t> values(5000, Limits<std::int64_t>::max());
  EXPECT_THROW(reduce<std::int64_t>(Op::sum, values), Overflow);
  values.resize(10000, Limits<std::int64_t>::min());
  EXPECT_EQ(reduce<std::int64_t>(Op::sum, values), -5000);
  values.push_back(Limits<std::int64_t>::min());
  EXPECT_THROW(reduce<std::int64_t>(Op::sum, values), Overflow);
}

TEST(Reducer, TheFirstZeroWinsATie) {
  for (const Op op : {Op::min, Op::max}) {
    EXPECT_TRUE(std::signbit(reduce<double>(op, std::vector{-0.0, 0.0})));
    EXPECT_FALSE(std::signbit(reduce<double>(op, std::vector{0.0, -0.0})));
  }
}

TEST(Reducer, TellsNoValuesFromInfiniteOnes) {
  const auto mark = std::bit_cast<std::uint64_t>(1.5);
  EXPECT_EQ(reduce<double>(Op::min, std::vector{1.5, infinity}, mark), infinity);
  EXPECT_EQ(reduce<double>(Op::max, std::vector{-infinity, 1.5}, mark), -infinity);
  EXPECT_TRUE(std::isnan(reduce<double>(Op::min, std::vector{1.5, 1.5}, mark)));
}

TEST(Reducer, SkipsNothingWithoutAMark) {
  const std::vector<std::uint64_t> values{0, std::bit_cast<std::uint64_t>(std::nan(""))};
  EXPECT_EQ(reduce<std::int64_t>(Op::count, values), 2);
}

} // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const Runtime kokkos({}, 0);
  return RUN_ALL_TESTS();
}
