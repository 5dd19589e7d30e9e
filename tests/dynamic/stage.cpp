#include "dynamic/reducer.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>

namespace {

using namespace keyfold::dynamic;

/// Takes the sum and the least of windows of equal values, and notes what each step sees.
class Windows {
public:
  explicit Windows(bool overlaps) : stage(overlaps) {}

  void read(double value) {
    std::fill_n(reinterpret_cast<double*>(stage.buffer(rows * sizeof value)), rows, value);
  }

  void reduce() {
    stage.set_pieces({.starts = offsets_, .lengths = std::span(offsets_).last(1)});
    stage.set_values({.extents = {.rows = rows}});
    for (const Reducer* reducer : {sum_.get(), min_.get()}) {
      std::byte* const state = reducer->fold(stage);
      stage.then([this, reducer, state] {
        reducer->append(state, 1, stage, 0); // so that the window's values must still be there
        double room = 0;
        results.push_back(*static_cast<const double*>(reducer->finish(state, 1, &room)));
      });
    }
  }

  static constexpr std::int64_t rows = 999;
  Stage stage;
  std::vector<double> results;

private:
  std::array<std::int64_t, 2> offsets_{0, rows};
  std::unique_ptr<Reducer> sum_ = make_reducer(Op::sum, Type::float64);
  std::unique_ptr<Reducer> min_ = make_reducer(Op::min, Type::float64);
};

TEST(Stage, TakesTheNextWindowBeforeTheLatestIsDone) {
  Windows windows(true);
  std::vector<double> expected;
  for (const double value : {5, 3, 1}) {
    windows.read(value);
    windows.reduce();
    EXPECT_EQ(windows.results, expected);
    expected.insert(expected.end(), {1000 * value, value});
  }
  windows.stage.wait();
  EXPECT_EQ(windows.results, expected);
}

TEST(Stage, OtherwiseFinishesAtOnceInOneBuffer) {
  Windows windows(false);
  windows.read(5);
  const std::byte* const buffer = windows.stage.buffer(1);
  windows.reduce();
  EXPECT_EQ(windows.results, (std::vector<double>{5000, 5}));
  EXPECT_EQ(windows.stage.buffer(1), buffer);
}

} // namespace
