// More rows than 32 bits can count. It takes about 5 GB of memory.

#include "support/views.hpp"

namespace {

namespace kf = keyfold;
using namespace support;

constexpr Index long_run = (Index{1} << 32) + 12345;
constexpr Index rows = long_run + 3 * 1000;

/// One run that is itself too long for 32 bits, then three of a thousand rows.
struct KeyOf {
  KOKKOS_FUNCTION std::int32_t operator()(Index row) const {
    return row < long_run ? 0 : 1 + static_cast<std::int32_t>((row - long_run) / 1000);
  }
};

struct CountWrongRows {
  Kokkos::View<const std::uint8_t*> scanned;

  KOKKOS_FUNCTION void operator()(Index row, Index& wrong) const {
    const Index place = row < long_run ? row : (row - long_run) % 1000;
    wrong += scanned(row) == static_cast<std::uint8_t>(3 * (place + 1)) ? 0 : 1;
  }
};

TEST(MoreThan32BitsOfRows, AreReducedAndScanned) {
  const Exec exec;
  const Kokkos::View<std::uint8_t*> values(
      Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string("test::values")), rows);
  Kokkos::deep_copy(values, std::uint8_t{3});
  const auto runs = kf::find_runs(exec, kf::Computed{KeyOf{}, rows});
  EXPECT_EQ(to_vector(runs.keys()), (std::vector{0, 1, 2, 3}));
  EXPECT_EQ(to_vector(runs.offsets()),
            (std::vector<Index>{0, long_run, rows - 2000, rows - 1000, rows}));

  const Kokkos::View<Index*> results("test::results", 4);
  kf::reduce(exec, runs, values, results, kf::Sum{});
  EXPECT_EQ(to_vector(results), (std::vector<Index>{3 * long_run, 3000, 3000, 3000}));
  kf::reduce(exec, runs, values, results, kf::ArgMax{});
  EXPECT_EQ(to_vector(results), (std::vector<Index>{0, long_run, rows - 2000, rows - 1000}));

  const Kokkos::View<Index*> total("test::total", 1);
  kf::reduce_many(exec, values, total, kf::Sum{});
  EXPECT_EQ(to_vector(total)[0], 3 * rows);

  kf::scan(exec, runs, values, values, kf::Sum{});
  Index wrong = -1;
  Kokkos::parallel_reduce("test::check",
                          Kokkos::RangePolicy<Exec, Kokkos::IndexType<Index>>(0, rows),
                          CountWrongRows{values}, wrong);
  EXPECT_EQ(wrong, 0);
}

} // namespace
