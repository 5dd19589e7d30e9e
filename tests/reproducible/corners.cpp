// Special values, the ends of the range, and what is refused at run time.

#include "reproducible/host_fold.hpp"

#include <gtest/gtest.h>

#include <cfenv>
#include <cfloat>

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

namespace {

namespace kf = keyfold;
using namespace support;
using Complex = Kokkos::complex<double>;
using Weighted = std::vector<kf::Weighted<double>>;

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr double least = std::numeric_limits<double>::denorm_min();

#define EXPECT_BITS(actual, expected)                                                              \
  EXPECT_EQ(std::bit_cast<std::uint64_t>(actual), std::bit_cast<std::uint64_t>(double{expected}))

double sum(const std::vector<double>& values) { return reproducibly(kf::Sum{}, values); }
double mean(const std::vector<double>& values) { return reproducibly(kf::Mean{}, values); }

TEST(ReproducibleCorners, InfinitiesAndNan) {
  EXPECT_BITS(sum({1, inf, -DBL_MAX, inf}), inf);
  EXPECT_BITS(sum({-inf, DBL_MAX, DBL_MAX}), -inf);
  EXPECT_BITS(sum({inf, 1, -inf}), nan);
  EXPECT_BITS(sum({inf, -std::nan("7")}), nan);
  EXPECT_BITS(mean({2, -inf}), -inf);
  EXPECT_BITS(mean({}), nan);
  EXPECT_BITS(reproducibly(kf::Var{}, {1, inf}), nan);
  EXPECT_BITS(reproducibly(kf::Std{2}, {1, 2}), nan);
  EXPECT_BITS(reproducibly(kf::Sum{}, Weighted{{inf, 0}}), nan);
  EXPECT_BITS(reproducibly(kf::Sum{}, Weighted{{inf, -least}, {1, 1}}), -inf);
  EXPECT_BITS(reproducibly(kf::Mean{}, Weighted{{1, 2}, {5, -2}}), nan);
  EXPECT_BITS(reproducibly(kf::Var{}, Weighted{{1, 2}, {5, -2}}), nan);
  EXPECT_BITS(reproducibly(kf::Std{}, Weighted{{1, 2}, {5, -1}}), nan);
}

TEST(ReproducibleCorners, OnlyNegativeZerosAddUpToOne) {
  EXPECT_BITS(sum({}), 0.0);
  EXPECT_BITS(sum({-0.0, -0.0}), -0.0);
  EXPECT_BITS(sum({-0.0, 0.0}), 0.0);
  EXPECT_BITS(sum({-least, -0.0, least}), 0.0);
  EXPECT_BITS(mean({-0.0}), -0.0);
  EXPECT_BITS(reproducibly(kf::Sum{}, Weighted{{0, -3}}), -0.0);
  EXPECT_BITS(reproducibly(kf::Var{}, {-0.0, -0.0}), 0.0);
}

TEST(ReproducibleCorners, NothingOverflowsOrUnderflowsOnTheWay) {
  EXPECT_BITS(sum({DBL_MAX, DBL_MAX, -DBL_MAX}), DBL_MAX);
  EXPECT_BITS(sum({DBL_MAX, 0x1.fp969}), DBL_MAX);
  EXPECT_BITS(sum({DBL_MAX, 0x1p970}), inf);
  EXPECT_BITS(sum({DBL_MIN, -least}), DBL_MIN - least);
  EXPECT_BITS(mean({DBL_MAX, DBL_MAX, DBL_MAX}), DBL_MAX);
  EXPECT_BITS(reproducibly(kf::Var{}, {DBL_MAX, DBL_MAX}), 0.0);
  EXPECT_BITS(reproducibly(kf::Var{}, {0x1p550, 0x1p550 + 0x1p511}), 0x1p1020);
  EXPECT_BITS(reproducibly(kf::Var{}, {0x1p1023, -0x1p1023}), inf);
  EXPECT_BITS(reproducibly(kf::Std{}, {0x1p1023, -0x1p1023}), 0x1p1023);
  EXPECT_BITS(reproducibly(kf::Std{}, {least, 3 * least}), least);
  EXPECT_BITS(reproducibly(kf::Mean{}, Weighted{{DBL_MAX, DBL_MAX}, {DBL_MAX, DBL_MAX}}), DBL_MAX);
  EXPECT_BITS(reproducibly(kf::Mean{}, Weighted{{least, least}}), least);
  EXPECT_BITS(reproducibly(kf::Sum{}, Weighted{{least, 0.5}, {least, 0x1p-70}}), least);
}

TEST(ReproducibleCorners, RoundsOnceToTheOutputsType) {
  EXPECT_BITS(sum({1, 0x1p-53}), 1.0);
  EXPECT_BITS(sum({1, 0x1p-53, 0x1p-79}), 1 + 0x1p-52);
  EXPECT_EQ(reproducibly<float>(kf::Sum{}, {1, 0x1p-24, 0x1p-70}), 1 + 0x1p-23F);
  EXPECT_EQ(reproducibly<kf::half>(kf::Sum{}, {2048, 1, 0x1p-60}), 2050);
  EXPECT_EQ(reproducibly(kf::Sum{}, std::vector(3000, kf::half(1))), 3000);
  EXPECT_EQ(reproducibly(kf::Sum{}, std::vector(2, kf::half(60000))), inf);
}

TEST(ReproducibleCorners, CountsPastFourBillion) {
  const auto doubled = [](const auto& op) {
    const auto bound = kf::detail::bind<double>(kf::Reproducible{op});
    auto state = bound.combine(bound.lift(-0x1p19 + 1, 0), bound.lift(-0x1p19 + 4, 0));
    for (int doubling = 0; doubling < 50; ++doubling)
      state = bound.combine(state, state);
    return bound.finish(state);
  };
  EXPECT_EQ(doubled(kf::Sum{}), (-0x1p20 + 5) * 0x1p50);
  EXPECT_EQ(doubled(kf::Mean{}), -0x1p19 + 2.5);
  EXPECT_EQ(doubled(kf::Var{}), 2.25);
}

TEST(ReproducibleCorners, LongIntegersKeepEveryBit) {
  constexpr std::int64_t now = 1800000000123456789;
  EXPECT_EQ(reproducibly(kf::Var{1}, std::vector{now + 1, now + 2, now + 6}), 7);
  EXPECT_EQ(reproducibly(kf::Mean{}, std::vector{now + 1, -now}), 0.5);
  EXPECT_EQ(reproducibly(kf::Std{}, std::vector{UINT64_MAX, UINT64_MAX - 2}), 1);
}

TEST(ReproducibleCorners, ComplexPartsDoNotDisturbEachOther) {
  const std::vector values{Complex(1e200, 0x1p-300), Complex(1e200, 0x3p-300)};
  EXPECT_EQ(reproducibly(kf::Sum{}, values), Complex(2e200, 0x4p-300));
  EXPECT_EQ(reproducibly(kf::Mean{}, values), Complex(1e200, 0x2p-300));
  EXPECT_EQ(reproducibly(kf::Std{}, values), 0x1p-300);
  EXPECT_EQ(reproducibly(kf::Std{}, std::vector{Complex(3, 4), Complex(-3, -4)}), 5);
}

TEST(ReproducibleCorners, ComposesWithOtherOperators) {
  const std::vector values{0x1p60, nan, 1.0, -0x1p60};
  EXPECT_EQ(reproducibly(kf::SkipNan{kf::Sum{}}, values), 1);
  EXPECT_EQ(reproducibly(kf::ReplaceNan{kf::Reproducible{kf::Mean{}}, 7}, values), 2);
  const auto both = reproducibly(kf::SkipNan{kf::Fused{kf::Max{}, kf::Sum{}}}, values);
  EXPECT_EQ(both.first, 0x1p60);
  EXPECT_EQ(both.rest, 1);
  static_assert(std::is_same_v<kf::detail::BoundTo<kf::Reproducible<kf::Sum>, int>::State, int>);
  EXPECT_EQ(reproducibly(kf::Product{}, std::vector{-3, 5}), -15);
  EXPECT_THROW(reproducibly(kf::Var{1}, Weighted{}), kf::InvalidArgument);
}

TEST(ReproducibleCorners, BatchesHonourTheNanPolicies) {
  std::vector values(100, 1.0);
  values[70] = nan;
  const auto folded = [&](const auto& op, int count) {
    const auto bound = kf::detail::bind<double>(kf::Reproducible{op});
    using Bound = std::remove_const_t<decltype(bound)>;
    static_assert(kf::detail::Batched<Bound>);
    return bound.finish(kf::detail::Batching<Bound>::fold(
        bound, kf::detail::RowArray<double>{values.data(), count, 0}));
  };
  EXPECT_EQ(folded(kf::SkipNan{kf::Sum{}}, 100), 99);
  EXPECT_EQ(folded(kf::ReplaceNan{kf::Sum{}, 5}, 100), 104);
  EXPECT_EQ(folded(kf::ReplaceNan{kf::Sum{}, 5}, 70), 70);
  EXPECT_EQ(folded(kf::Fused{kf::Sum{}, kf::ArgMax{}}, 100).rest, 70);
}

TEST(ReproducibleCorners, RefusesOtherRoundingModes) {
  for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
    std::fesetround(mode);
    EXPECT_THROW(sum({}), kf::Error);
    std::fesetround(FE_TONEAREST);
  }
}

#ifdef __SSE2__
TEST(ReproducibleCorners, RefusesFlushingToZero) {
  const unsigned usual = _mm_getcsr();
  for (const unsigned flag : {0x8000U, 0x40U}) { // of results, and of operands
    _mm_setcsr(usual | flag);
    EXPECT_THROW(sum({}), kf::Error);
    _mm_setcsr(usual);
  }
}
#endif

} // namespace
