#include "support/columns.hpp"

#include <keyfold/sparse.hpp>

#include <KokkosSparse_spmv.hpp>
#include <gmock/gmock.h>

#include <map>
#include <random>

namespace {

namespace kf = keyfold;
using namespace support;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Matrix = KokkosSparse::CrsMatrix<double, int, Exec::device_type, void, int>;
using Assembly = kf::sparse::Assembly<Matrix>;
using Vector = Kokkos::View<double*>;

/// Whole numbers from `least` to below `end`, whose sums are exact in any order.
template <class T>
std::vector<T> draw(std::mt19937& random, int count, int least, int end) {
  std::vector<T> items(count);
  for (T& item : items)
    item = static_cast<T>(std::uniform_int_distribution(least, end - 1)(random));
  return items;
}

TEST(Sparse, AssemblesAndRefillsAsAMapOfTripletsWould) {
  for (int trial = 0; trial < 40; ++trial) {
    std::mt19937 random(seed_of_trial(trial));
    const int height = 1 + trial * trial;
    const int width = trial % 3 == 0 ? 100000 : 1 + trial;
    const int count = trial % 8 == 0 ? trial / 8 : 300 * trial;
    const auto rows = draw<int>(random, count, -1, height);
    const auto columns = draw<int>(random, count, -1, width);
    const Assembly assembly(Exec{}, to_view(rows), to_view(columns), height, width);
    const Matrix matrix = assembly.matrix(); // NOLINT(performance-unnecessary-copy-initialization)
    ASSERT_EQ(std::pair(matrix.numRows(), matrix.numCols()), std::pair(height, width));
    ASSERT_EQ(to_vector(matrix.values), std::vector<double>(matrix.nnz(), 0));

    for (int step = 0; step < 2; ++step) {
      const auto values = draw<double>(random, count, -9, 10);
      const auto x = draw<double>(random, width, -9, 10);
      std::map<std::pair<int, int>, double> entries;
      std::vector<double> product(height), row_sums(height);
      for (int i = 0; i < count; ++i) {
        if (rows[i] < 0 || columns[i] < 0)
          continue;
        entries[{rows[i], columns[i]}] += values[i];
        product[rows[i]] += values[i] * x[columns[i]];
        row_sums[rows[i]] += values[i];
      }
      std::vector<int> ordered_columns;
      ordered_columns.reserve(entries.size());
      for (const auto& entry : entries)
        ordered_columns.push_back(entry.first.second);

      assembly.fill(Exec{}, to_view(values));
      const Vector y("y", height);
      KokkosSparse::spmv("N", 1.0, matrix, to_view(x), 0.0, y);
      ASSERT_TRUE(same(to_vector(matrix.graph.entries), ordered_columns));
      ASSERT_TRUE(same(to_vector(y), product));
      kf::reduce(Exec{}, kf::sparse::rows_of(Exec{}, matrix), matrix.values, y, kf::Sum{});
      ASSERT_TRUE(same(to_vector(y), row_sums));
    }
  }
}

TEST(Sparse, AnEmptyMatrixHasNoRows) {
  const Kokkos::View<int*> none;
  EXPECT_EQ(kf::sparse::rows_of(Exec{}, Matrix()).size(), 0);
  EXPECT_EQ(kf::sparse::rows_of(Exec{}, Assembly(Exec{}, none, none, 0, 0).matrix()).size(), 0);
}

TEST(Sparse, RefusesTripletsThatDoNotFit) {
  const auto refuses = [](const std::vector<int>& rows, const std::vector<int>& columns,
                          Index height, const char* cause) {
    EXPECT_THAT([&] { Assembly(Exec{}, to_view(rows), to_view(columns), height, 4); },
                ThrowsMessage<kf::InvalidArgument>(HasSubstr(cause)));
  };
  refuses({0, 3, 9}, {0, 0, 0}, 3, "rows(1) is 3, but the matrix is 3 by 4");
  refuses({0, 1, -1}, {0, 0, 4}, 3, "columns(2) is 4, but the matrix is 3 by 4");
  refuses({0, 1}, {0}, 3, "rows has 2 items, but columns has 1");
  refuses({}, {}, -1, "the matrix is -1 by 4");
  refuses({}, {}, Index{1} << 31, "from 0 to 2147483647");
}

TEST(Sparse, ReducesAsTheDenseMatrixWould) {
  for (int trial = 0; trial < 30 && !HasFailure(); ++trial) {
    std::mt19937 random(seed_of_trial(trial));
    const std::array extents{1 + trial * trial, 1 + trial % 7 * 9};
    const int count = trial % 5 * extents[0] * extents[1] / 4;
    const auto rows = draw<int>(random, count, 0, extents[0]);
    const auto columns = draw<int>(random, count, 0, extents[1]);
    const auto values = draw<double>(random, count, trial % 2 == 0 ? -9 : 1, 9);
    const Assembly assembly(Exec{}, to_view(rows), to_view(columns), extents[0], extents[1]);
    assembly.fill(Exec{}, to_view(values));
    const Kokkos::View<double**> dense("dense", extents[0], extents[1]);
    const auto host = Kokkos::create_mirror_view(dense);
    for (int i = 0; i < count; ++i)
      host(rows[i], columns[i]) += values[i];
    Kokkos::deep_copy(dense, host);

    const int axis = trial / 2 % 2;
    const auto plan = kf::find_groups(Exec{}, to_view(draw<int>(random, extents[axis], -1, 5)),
                                      {.dense = 6, .drop = {-1}});
    const auto room = [&](int groups) {
      return Kokkos::View<double**>("out", axis == 0 ? groups : extents[0],
                                    axis == 0 ? extents[1] : groups);
    };
    const auto expect_same = [](const auto& actual, const auto& expected) {
      EXPECT_THAT(row_major(actual),
                  testing::Pointwise(testing::NanSensitiveDoubleNear(1e-12), row_major(expected)));
    };
    const kf::Fused op{kf::Var{1}, kf::Min{}};
    const std::tuple actual{room(6), room(6)}, expected{room(6), room(6)};
    kf::sparse::reduce(Exec{}, plan, assembly.matrix(), actual, op, {.axis = axis});
    kf::reduce(Exec{}, plan, dense, expected, op, {.axis = axis});
    expect_same(std::get<0>(actual), std::get<0>(expected));
    expect_same(std::get<1>(actual), std::get<1>(expected));

    const auto sums = room(1), dense_sums = room(1);
    kf::sparse::reduce_many(Exec{}, assembly.matrix(), sums, kf::Sum{}, {.axis = axis});
    kf::reduce_many(Exec{}, dense, dense_sums, kf::Sum{}, {.axis = axis});
    expect_same(sums, dense_sums);
  }
}

TEST(Sparse, TakesNoTimeForZeros) {
  constexpr int size = 300000;
  const Assembly assembly(Exec{}, to_view<int>({5, 7}), to_view<int>({9, 9}), size, size);
  assembly.fill(Exec{}, to_view<double>({2, 4}));
  const Vector means("means", size);
  kf::sparse::reduce_many(Exec{}, assembly.matrix(), means, kf::Mean{});
  std::vector<double> expected(size);
  expected[9] = 6.0 / size;
  EXPECT_TRUE(same(to_vector(means), expected));
}

} // namespace
