// Covariance and correlation against two passes in extended precision.

#include "support/columns.hpp"
#include "support/samples.hpp"

#include <gmock/gmock.h>

namespace {

namespace kf = keyfold;
using namespace support;
using Wide = long double;

struct Expected {
  double covariance;
  double correlation;
  double scale; ///< that a covariance's error is measured by
};

template <class X>
Expected co_moments(const std::vector<X>& x, const std::vector<double>& y,
                    const std::vector<double>& w, const std::vector<Index>& rows, int ddof) {
  Wide weight = 0, x_mean = 0, y_mean = 0, xx = 0, yy = 0, xy = 0;
  const auto dx = [&](Index row) { return Wide(x[row]) - Wide(x[rows[0]]); };
  const auto dy = [&](Index row) { return Wide(y[row]) - Wide(y[rows[0]]); };
  for (const Index row : rows) {
    weight += w[row];
    x_mean += w[row] * dx(row);
    y_mean += w[row] * dy(row);
  }
  for (const Index row : rows) {
    const Wide a = dx(row) - x_mean / weight;
    const Wide b = dy(row) - y_mean / weight;
    xx += w[row] * a * a;
    yy += w[row] * b * b;
    xy += w[row] * a * b;
  }
  return {weight > ddof ? double(xy / (weight - ddof)) : NAN, double(xy / std::sqrt(xx * yy)),
          double(std::sqrt(xx * yy) / weight)};
}

void expect_near(double actual, double expected, double tolerance) {
  if (std::isnan(expected))
    EXPECT_TRUE(std::isnan(actual)) << actual;
  else
    EXPECT_NEAR(actual, expected, tolerance);
}

/// Folds on the host, in a tree of random shape.
template <class Op, class Value>
auto fold_at_random(Random& random, const Op& generic, const std::vector<Value>& values) {
  const auto op = kf::detail::bind<Value>(generic);
  std::vector states{op.identity()};
  for (const Value& value : values)
    states.push_back(op.lift(value, 0));
  for (; states.size() > 1; states.pop_back()) {
    std::swap(states[random.between(0, std::ssize(states) - 1)], states.back());
    auto& other = states[random.one_in(2) ? 0 : random.between(0, std::ssize(states) - 2)];
    other = op.combine(other, states.back());
  }
  return op.finish(states[0]);
}

/// Timestamps in nanoseconds, and floats far from zero that follow them in part.
struct Pairs {
  std::vector<Index> x;
  std::vector<double> y;
  std::vector<double> w;

  Pairs(Random& random, Index rows) : w(rows, 1) {
    const Index spread = random.among({0, 3, 1000000});
    const double slope = random.among({0.0, 1.0, -0.01});
    const double noise = random.among({0.0, 1.0});
    for (Index row = 0; row < rows; ++row) {
      const Index step = random.between(0, spread);
      x.push_back(1700000000000000001 + step);
      y.push_back(1e9 + slope * static_cast<double>(step) + noise * random.unit());
    }
  }
};

TEST(Covariance, OfGroupsFarFromZero) {
  for (int trial = 0; trial < trials(40) && !HasFailure(); ++trial) {
    SCOPED_TRACE(seed_of_trial(trial));
    Random random(seed_of_trial(trial));
    const Pairs pairs(random, random.size(most_items));
    const UnsortedKeys<Index> keys(random, std::ssize(pairs.x));
    const auto plan = kf::find_groups(Exec{}, to_view(keys.items), keys.options);
    const Kokkos::View<double*> cov("cov", plan.size()), corr("corr", plan.size());
    kf::reduce(Exec{}, plan, kf::paired(to_view(pairs.x), to_view(pairs.y)), std::tuple{cov, corr},
               kf::Fused{kf::Covariance{1}, kf::Correlation{}});
    const auto covariances = to_vector(cov);
    const auto correlations = to_vector(corr);
    for (Index group = 0;
         const auto& rows : oracle::rows_of(oracle::Members<Index>(keys.items, keys.options))) {
      const Expected expected = co_moments(pairs.x, pairs.y, pairs.w, rows, 1);
      expect_near(covariances[group], expected.covariance, 1e-12 * expected.scale);
      expect_near(correlations[group++], expected.correlation, 1e-12);
    }
  }
}

TEST(Covariance, IsReproducibleWithAndWithoutWeights) {
  for (int trial = 0; trial < trials(60) && !HasFailure(); ++trial) {
    SCOPED_TRACE(seed_of_trial(trial));
    Random random(seed_of_trial(trial));
    Pairs pairs(random, random.size(300));
    std::vector<Index> rows(pairs.x.size());
    std::iota(rows.begin(), rows.end(), 0);
    const auto check = [&](const auto& values) {
      const Expected expected = co_moments(pairs.x, pairs.y, pairs.w, rows, 0);
      const auto check_op = [&](const auto& op, double result, double scale) {
        expect_near(fold_at_random(random, op, values), result, 1e-12 * scale);
        const double once = fold_at_random(random, kf::Reproducible{op}, values);
        expect_near(once, result, 1e-15 * scale);
        EXPECT_EQ(
            oracle::as_bits(std::vector{once}),
            oracle::as_bits(std::vector{fold_at_random(random, kf::Reproducible{op}, values)}));
      };
      check_op(kf::Covariance{}, expected.covariance, expected.scale);
      check_op(kf::Correlation{}, expected.correlation, 1);
    };
    std::vector<kf::Paired<Index, double>> plain;
    std::vector<kf::Weighted<kf::Paired<Index, double>>> weighted;
    for (const Index row : rows) {
      plain.push_back({pairs.x[row], pairs.y[row]});
      weighted.push_back({plain.back(), 0.01 + random.unit()});
    }
    check(plain);
    std::ranges::transform(weighted, pairs.w.begin(), [](const auto& row) { return row.weight; });
    check(weighted);
  }
}

TEST(Covariance, ReproducibleKernelsGiveTheBitsOfTheHost) {
  Random random(1);
  const Pairs pairs(random, 5000);
  std::vector<kf::Paired<double, double>> values;
  std::vector<double> x;
  for (const double y : pairs.y)
    values.push_back({x.emplace_back(random.unit() + y * 1e-3), y});
  const Kokkos::View<double> out("out");
  const kf::Reproducible op{kf::Correlation{}};
  kf::reduce_many(Exec{}, kf::paired(to_view(x), to_view(pairs.y)), out, op);
  EXPECT_EQ(oracle::as_bits(to_vector(out)),
            oracle::as_bits(std::vector{fold_at_random(random, op, values)}));
}

TEST(Covariance, TakesBothNumbersOfARowOrNeither) {
  Random random(2);
  const std::vector<kf::Paired<double, float>> values{{1, 2}, {NAN, 9}, {3, 6}, {9, NAN}};
  const kf::Covariance op;
  EXPECT_TRUE(std::isnan(fold_at_random(random, op, values)));
  EXPECT_TRUE(std::isnan(fold_at_random(random, kf::Reproducible{op}, values)));
  EXPECT_EQ(fold_at_random(random, kf::SkipNan{op}, values), 2);
  EXPECT_EQ(fold_at_random(random, kf::Reproducible{kf::ReplaceNan{op, 3}}, values),
            74.0 / 4 - 4 * 5);
  const std::vector<kf::Paired<double, double>> infinite{{1, 2}, {INFINITY, 0}},
      vast{{0, 0}, {1e200, 1}};
  EXPECT_TRUE(std::isnan(fold_at_random(random, op, infinite)));
  EXPECT_TRUE(std::isnan(fold_at_random(random, kf::Correlation{}, vast)));
  EXPECT_EQ(fold_at_random(random, kf::Reproducible{kf::Correlation{}}, vast), 1);
}

TEST(Covariance, ChecksTheViewsThatItPairs) {
  const auto x = to_view<double>({1, 2, 4});
  const auto w = to_view<double>({1, 1, 2});
  const Kokkos::View<double*> out("out", 1);
  kf::reduce_many(Exec{}, kf::weighted(kf::paired(x, x), w), out, kf::Covariance{});
  EXPECT_EQ(to_vector(out)[0], 37.0 / 4 - 2.75 * 2.75);
  EXPECT_THAT(refusal_of([&] { kf::paired(x, out); }),
              testing::HasSubstr("x has 3 items along axis 0, but y has 1"));
  EXPECT_THAT(refusal_of([&] {
                kf::reduce_many(Exec{}, kf::weighted(kf::paired(x, x), w), out, kf::Covariance{1});
              }),
              testing::HasSubstr("ddof is 1"));
}

} // namespace
