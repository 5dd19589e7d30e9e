// The reproducible operators against exact arithmetic.

#include "reproducible/host_fold.hpp"

#include <gmpxx.h>
#include <gtest/gtest.h>
#include <mpfr.h>

namespace {

namespace kf = keyfold;
using namespace support;
using Exact = mpq_class;
using Rows = std::vector<kf::Weighted<double>>;

/// The nearest double or float, or that to the square root.
template <class T = double>
T nearest(const Exact& x, bool root = false) {
  mpfr_t wide;
  mpfr_init2(wide, 7000);
  mpfr_set_q(wide, x.get_mpq_t(), MPFR_RNDN);
  if (root)
    mpfr_sqrt(wide, wide, MPFR_RNDN);
  const T result = sizeof(T) == 4 ? mpfr_get_flt(wide, MPFR_RNDN) : mpfr_get_d(wide, MPFR_RNDN);
  mpfr_clear(wide);
  return result;
}

struct Moments {
  Exact weight, first, second, largest_term;

  explicit Moments(const Rows& rows) {
    for (const auto [value, w] : rows) {
      const Exact term = Exact(value) * Exact(w);
      weight += w;
      first += term;
      second += term * value;
      largest_term = std::max<Exact>(largest_term, abs(term));
    }
  }

  Exact variance(int ddof = 0) const { return (second - first * first / weight) / (weight - ddof); }
};

Rows unweighted(const std::vector<double>& values) {
  Rows rows;
  for (const double value : values)
    rows.push_back({value, 1});
  return rows;
}

/// Whether `actual` is the rounding of some number within `slack` of `exact`.
template <class T>
testing::AssertionResult rounds_from(T actual, const Exact& exact, const Exact& slack) {
  if (nearest<T>(exact - slack) <= actual && actual <= nearest<T>(exact + slack))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << actual << " is not " << nearest<T>(exact);
}

Index some_count(Random& random) { return 2 + random.size(random.one_in(30) ? 20000 : 100); }

TEST(ReproducibleExactly, SumsAndMeansKeepTheirBound) {
  for (int seed = 0; seed < trials(1500) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const auto values = hard_values(random, some_count(random), seed % 4 == 0 ? 150 : 1080);
    const Moments exact(unweighted(values));
    const Exact each = exact.largest_term * 0x1p-80;
    const Exact slack = each * std::ssize(values);
    EXPECT_TRUE(rounds_from(reproducibly(kf::Sum{}, values), exact.first, slack));
    EXPECT_TRUE(rounds_from(reproducibly<float>(kf::Sum{}, values), exact.first, slack));
    const Exact mean = exact.first / exact.weight;
    EXPECT_TRUE(rounds_from(reproducibly(kf::Mean{}, values), mean, each + abs(mean) * 0x1p-53));
  }
}

TEST(ReproducibleExactly, SumsOfANarrowRangeAreCorrectlyRounded) {
  for (int seed = 0; seed < trials(1500) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Index top = random.between(-1040, 1023);
    std::vector<double> values(some_count(random));
    for (double& value : values)
      value = with_exponent(random, top - random.between(0, 27));
    if (random.one_in(2))
      std::ranges::transform(values, values.begin(), [](double x) { return std::fabs(x); });
    EXPECT_EQ(reproducibly(kf::Sum{}, values), nearest(Moments(unweighted(values)).first));
  }
}

TEST(ReproducibleExactly, VariancesLoseNothingToTheMean) {
  for (int seed = 0; seed < trials(1000) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const auto values = hard_values(random, some_count(random));
    const int ddof = static_cast<int>(random.between(-1, 1));
    const Exact variance = Moments(unweighted(values)).variance(ddof);
    EXPECT_TRUE(rounds_from(reproducibly(kf::Var{ddof}, values), variance, variance * 0x1p-53));
    EXPECT_DOUBLE_EQ(reproducibly(kf::Std{ddof}, values), nearest(variance, true));
  }
}

TEST(ReproducibleExactly, WeightedSumsKeepTheirBound) {
  for (int seed = 0; seed < trials(500) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Rows rows = unweighted(hard_values(random, some_count(random)));
    const auto weights = hard_values(random, std::ssize(rows));
    for (std::size_t i = 0; i < rows.size(); ++i)
      rows[i].weight = weights[i];
    const Moments exact(rows);
    EXPECT_TRUE(rounds_from(reproducibly(kf::Sum{}, rows), exact.first,
                            exact.largest_term * 0x1p-78 * std::ssize(rows)));
  }
}

TEST(ReproducibleExactly, WeightedStatisticsOfTimestampsKeepTheirDigits) {
  for (int seed = 0; seed < trials(500) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const double centre = with_exponent(random, random.between(-900, 1000));
    const double spread = centre * random.among({0.0, 1e-12, 1e-6, 1.0});
    const Index top = random.between(-900, 1000);
    const bool both_signs = random.one_in(4);
    Rows rows(some_count(random));
    for (auto& [value, weight] : rows) {
      value = centre + spread * random.unit();
      weight = with_exponent(random, top - random.between(0, spread == 0 ? 200 : 10));
      weight = both_signs ? weight : std::fabs(weight);
    }
    const Moments exact(rows);
    const Exact mean = exact.first / exact.weight;
    const Exact variance = exact.variance();
    EXPECT_TRUE(rounds_from(reproducibly(kf::Mean{}, rows), mean, abs(mean) * 0x1p-53));
    EXPECT_TRUE(rounds_from(reproducibly(kf::Var{}, rows), variance, abs(variance) * 0x1p-53));
  }
}

/// Splits the rows anywhere, again and again, and ends in batches.
template <class Op>
typename Op::State fold_as_a_tree(Random& random, const Op& op, const typename Op::Value* values,
                                  int count) {
  if (count < 2 || random.one_in(3))
    return kf::detail::Batching<Op>::fold(
        op, kf::detail::RowArray<typename Op::Value>{values, count, 0});
  const int cut = static_cast<int>(random.between(0, count));
  const auto earlier = fold_as_a_tree(random, op, values, cut);
  return op.combine(fold_as_a_tree(random, op, values + cut, count - cut), earlier);
}

template <class Op, class Value>
void check_any_order(Random& random, const Op& op, std::vector<Value> values) {
  const double expected = reproducibly(op, values);
  shuffle(random, values);
  const auto bound = kf::detail::bind<Value>(kf::Reproducible{op});
  const double actual = bound.finish(fold_as_a_tree(random, bound, values.data(), values.size()));
  EXPECT_EQ(std::bit_cast<std::uint64_t>(actual), std::bit_cast<std::uint64_t>(expected));
}

TEST(ReproducibleExactly, NoOrderOrBracketingChangesABit) {
  for (int seed = 0; seed < trials(2000) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const auto values = mixed_values(random, random.size(1000), random.among({100, 1080}));
    const auto weights = hard_values(random, std::ssize(values), 100);
    Rows rows;
    for (std::size_t i = 0; i < values.size(); ++i)
      rows.push_back({values[i], weights[i]});
    check_any_order(random, kf::Sum{}, values);
    check_any_order(random, kf::Var{}, values);
    check_any_order(random, kf::Mean{}, rows);
    check_any_order(random, kf::Var{}, rows);
  }
}

} // namespace
