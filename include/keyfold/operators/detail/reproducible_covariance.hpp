#pragma once
// The reproducible covariance and correlation, as statistics for a ReproducibleMonoid.

#include <keyfold/operators/detail/reproducible_statistics.hpp>

namespace keyfold::detail {

/// Both come from W Sxy - Sx Sy, which the limbs hold exactly as they do a variance. Their number
/// does not depend on the types, so neither do the bits of a result.
template <class Value, bool Correlates>
struct ReproducibleCoMoments {
  static constexpr bool weighted = HasWeight<Value>;
  static constexpr int product_limbs = weighted ? 6 : 5;
  static constexpr int other_limbs = weighted ? 6 : 4;

  using Sums = Pair<LimbBatch<other_limbs>, LimbBatch<other_limbs>>;
  using Product = LimbBatch<product_limbs>;
  /// The squares, or a count that stays 0.
  using Squares = std::conditional_t<Correlates, Pair<Product, Product>, std::int64_t>;
  using Batch = Pair<Pair<WeightBatch<Value, other_limbs>, Sums>, Pair<Product, Squares>>;

  std::int64_t ddof = 0;

  template <class All, class Row, class Weight>
  KOKKOS_FORCEINLINE_FUNCTION static void add(All& batch, const Row& pair, Weight weight) {
    const auto x = term_of(exactly(pair.x));
    const auto y = term_of(exactly(pair.y));
    const auto wx = weigh(x, weight);
    const auto wy = weigh(y, weight);
    add_weight(batch.first.first, weight);
    add_term(batch.first.rest.first, wx);
    add_term(batch.first.rest.rest, wy);
    add_term(batch.rest.first, wx * y);
    if constexpr (Correlates) {
      add_term(batch.rest.rest.first, wx * x);
      add_term(batch.rest.rest.rest, wy * y);
    }
  }

  template <class State>
  KOKKOS_FUNCTION ScaledDouble result(const State& state) const {
    if constexpr (Correlates)
      return correlation(state);
    else
      return covariance(state);
  }

  template <class State>
  KEYFOLD_OUT_OF_LINE ScaledDouble covariance(State state) const {
    const auto& [count, sums] = state.first;
    const auto weight = long_number(count);
    const ScaledDouble product = central(weight, state.rest.first, sums.first, sums.rest);
    if constexpr (weighted)
      return quotient(product, (weight * weight).to_scaled_double());
    else
      return count <= ddof
                 ? ScaledDouble{not_a_number}
                 : quotient(product, (weight * (weight - long_number(ddof))).to_scaled_double());
  }

  template <class State>
  KEYFOLD_OUT_OF_LINE static ScaledDouble correlation(State state) {
    const auto& [count, sums] = state.first;
    const auto weight = long_number(count);
    const ScaledDouble xx = central(weight, state.rest.rest.first, sums.first, sums.first);
    const ScaledDouble yy = central(weight, state.rest.rest.rest, sums.rest, sums.rest);
    if (!(xx.high > 0 && yy.high > 0))
      return {not_a_number};
    const ScaledDouble ratio =
        quotient(central(weight, state.rest.first, sums.first, sums.rest),
                 square_root({xx.high * yy.high, 0, xx.exponent + yy.exponent}));
    return ratio.is_ordinary() && ratio.binade() >= 0 ? ScaledDouble{ratio.high < 0 ? -1.0 : 1.0}
                                                      : ratio;
  }

private:
  template <class Weight, class Products, class Sum>
  KEYFOLD_OUT_OF_LINE static ScaledDouble central(Weight weight, Products products, Sum x, Sum y) {
    if (products.level == SumLevel::not_finite || weight.leading() < 0)
      return {not_a_number};
    const auto whole = weight * long_number(products);
    const ScaledDouble rest = (whole - long_number(x) * long_number(y)).to_scaled_double();
    return is_below_the_limbs<product_limbs>(rest, whole) ? ScaledDouble{0} : rest;
  }
};

} // namespace keyfold::detail
