#pragma once

// The reproducible operators. Each gathers a few LimbSums and counts in a Batch, and makes a
// ScaledDouble result of their totals. `ReproducibleMonoid` makes a Monoid of that.

#include <keyfold/detail/base/pair.hpp>
#include <keyfold/detail/fold/batch.hpp>
#include <keyfold/operators/detail/long_number.hpp>
#include <keyfold/operators/detail/reproducible_row.hpp>

namespace keyfold::detail {

KOKKOS_FORCEINLINE_FUNCTION std::int64_t settled(std::int64_t count) { return count; }
template <int K>
KOKKOS_FORCEINLINE_FUNCTION LimbSums<K> settled(const LimbBatch<K>& batch) {
  return batch.settled();
}
template <class A, class B>
KOKKOS_FORCEINLINE_FUNCTION auto settled(const Pair<A, B>& batch) {
  return Pair<decltype(settled(batch.first)), decltype(settled(batch.rest))>{settled(batch.first),
                                                                             settled(batch.rest)};
}

KOKKOS_FORCEINLINE_FUNCTION std::int64_t merged(std::int64_t a, std::int64_t b) { return a + b; }
template <class A, class B>
KOKKOS_FORCEINLINE_FUNCTION Pair<A, B> merged(const Pair<A, B>& a, const Pair<A, B>& b) {
  return {merged(a.first, b.first), merged(a.rest, b.rest)};
}

/// Stands for the weight of a value that has none.
struct NoWeight {};

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T weigh(const T& x, NoWeight /*weight*/) {
  return x;
}
template <class T>
KOKKOS_FORCEINLINE_FUNCTION auto weigh(const T& x, double weight) {
  return term_of(x) * term_of(weight);
}

KOKKOS_FORCEINLINE_FUNCTION void add_weight(std::int64_t& count, NoWeight /*weight*/) { ++count; }
template <class Sum>
KOKKOS_FORCEINLINE_FUNCTION void add_weight(Sum& total, double weight) {
  add_term(total, weight);
}

template <class Sum, class T, class Weight>
KOKKOS_FORCEINLINE_FUNCTION void add_weighed(Sum& sum, const T& x, Weight weight) {
  add_term(sum, weigh(x, weight));
}
/// A product that fits the sum's level needs no exponent of its own.
template <int K>
KOKKOS_FORCEINLINE_FUNCTION void add_weighed(LimbSums<K>& sum, double x, double weight) {
  const double product = x * weight;
  if (!add_at_own_level(sum, product, ::fma(x, weight, -product))) [[unlikely]]
    add_term(sum, weigh(x, weight));
}

/// A count, or the sum of weights.
template <class Value, int K>
using WeightBatch = std::conditional_t<HasWeight<Value>, LimbBatch<K>, std::int64_t>;

/// Three limbs keep at least 80 bits below the largest term.
struct ReproducibleSum {
  using Batch = LimbBatch<3>;

  template <class Sum, class T, class Weight>
  KOKKOS_FORCEINLINE_FUNCTION static void add(Sum& sum, const T& x, Weight weight) {
    add_weighed(sum, x, weight);
  }
  template <class Rows>
  KOKKOS_FORCEINLINE_FUNCTION static bool take_all(Batch& sum, const Rows& rows) {
    return sum.take_all(rows);
  }
  KOKKOS_FORCEINLINE_FUNCTION static ScaledDouble result(const LimbSums<3>& sum) {
    return to_scaled_double(sum);
  }
};

template <class Value>
struct ReproducibleMean {
  using Batch = Pair<LimbBatch<3>, WeightBatch<Value, 3>>;

  template <class Sums, class T, class Weight>
  KOKKOS_FORCEINLINE_FUNCTION static void add(Sums& batch, const T& x, Weight weight) {
    add_weighed(batch.first, x, weight);
    add_weight(batch.rest, weight);
  }
  template <class Rows>
  KOKKOS_FORCEINLINE_FUNCTION static bool take_all(Batch& batch, const Rows& rows) {
    batch.rest = rows.count;
    return batch.first.take_all(rows);
  }
  template <class State>
  KOKKOS_FUNCTION static ScaledDouble result(const State& state) {
    return quotient(to_scaled_double(state.first), to_scaled_double(state.rest));
  }
};

/// Whether a difference is no more than what K limbs may have dropped of its operand. That must not
/// make equal values with small weights seem to differ.
template <int K, class Operand>
KOKKOS_FUNCTION bool is_below_the_limbs(const ScaledDouble& difference, const Operand& operand) {
  constexpr int trusted_bits = (K - 1) * limb_bits - 32;
  return difference.high == 0 ||
         (operand.leading() >= 0 &&
          difference.binade() < operand.to_scaled_double().binade() - trusted_bits);
}

/// (W S2 - S1^2) / (W (W - ddof)), from the sums of w, w x and w x^2. The limbs are enough to hold
/// the squares of values near the largest exactly; and if some value is not near it, little
/// cancels.
template <class Value>
struct ReproducibleVariance {
  static constexpr bool weighted = HasWeight<Value>;
  static constexpr bool fits_double =
      std::is_same_v<decltype(exactly(typename PartOf<Unweighted<Value>>::type{})), double>;
  static constexpr int square_limbs = 4 + (weighted ? 1 : 0) + (fits_double ? 0 : 1);
  static constexpr int other_limbs = weighted ? square_limbs : 3;
  using Batch =
      Pair<WeightBatch<Value, other_limbs>, Pair<LimbBatch<other_limbs>, LimbBatch<square_limbs>>>;

  std::int64_t ddof;

  template <class Sums, class T, class Weight>
  KOKKOS_FORCEINLINE_FUNCTION static void add(Sums& batch, const T& x, Weight weight) {
    const auto wx = weigh(x, weight);
    add_weight(batch.first, weight);
    add_term(batch.rest.first, wx);
    add_term(batch.rest.rest, term_of(wx) * term_of(x));
  }

  template <class State>
  KEYFOLD_OUT_OF_LINE ScaledDouble result(State state) const {
    const auto weight = long_number(state.first);
    if (state.rest.rest.level == SumLevel::not_finite || weight.leading() < 0)
      return {not_a_number};
    const auto sum = long_number(state.rest.first);
    const auto squares = weight * long_number(state.rest.rest);
    const ScaledDouble spread = (squares - sum * sum).to_scaled_double();
    if constexpr (weighted) {
      if (is_below_the_limbs<square_limbs>(spread, squares))
        return {0};
      return quotient(spread, (weight * weight).to_scaled_double());
    } else {
      if (state.first <= ddof)
        return {not_a_number};
      return quotient(spread, (weight * (weight - long_number(ddof))).to_scaled_double());
    }
  }
};

/// How the results for the real and imaginary parts become one.
enum class StatisticForm { as_is, variance, deviation };

/// `Real` is the type that results, or their parts, are rounded to.
template <class Statistic, StatisticForm ResultForm, class Real, bool IsComplex>
struct ReproducibleMonoid {
  using Part = typename Statistic::Batch;
  using Batch = std::conditional_t<IsComplex, Pair<Part, Part>, Part>;
  using State = decltype(settled(Batch{}));
  using Result = std::conditional_t<IsComplex && ResultForm == StatisticForm::as_is,
                                    Kokkos::complex<Real>, Real>;
  static constexpr bool commutative = true;

  Statistic statistic;

  KOKKOS_FORCEINLINE_FUNCTION State identity() const { return {}; }
  KOKKOS_FUNCTION State combine(const State& a, const State& b) const { return merged(a, b); }
  template <class Value>
  KOKKOS_FUNCTION State lift(const Value& value) const {
    Batch batch{};
    add(batch, value);
    return settled(batch);
  }
  KOKKOS_FUNCTION State
  resume(const Result& held) const requires std::is_same_v<Statistic, ReproducibleSum> {
    return lift(held);
  }

  KOKKOS_FUNCTION Result finish(const State& state) const {
    if constexpr (!IsComplex)
      return to_real(statistic.result(state));
    else if constexpr (ResultForm == StatisticForm::as_is)
      return {to_real(statistic.result(state.first)), to_real(statistic.result(state.rest))};
    else
      return to_real(plus(statistic.result(state.first), statistic.result(state.rest)));
  }

  KOKKOS_FORCEINLINE_FUNCTION static Real to_real(const ScaledDouble& x) {
    return rounded<Real>(ResultForm == StatisticForm::deviation ? square_root(x) : x);
  }

  /// To a Batch, or to a State.
  template <class Sums, class Value, class Weight = NoWeight>
  KOKKOS_FORCEINLINE_FUNCTION static void add(Sums& batch, const Value& value, Weight weight = {}) {
    if constexpr (HasWeight<Value>) {
      add(batch, value.value, value.weight);
    } else if constexpr (!IsComplex) {
      Statistic::add(batch, exactly(value), weight);
    } else if constexpr (Complex<Value>) {
      Statistic::add(batch.first, exactly(value.real()), weight);
      Statistic::add(batch.rest, exactly(value.imag()), weight);
    } else {
      Statistic::add(batch.first, exactly(value), weight);
    }
  }
};

template <class Statistic, StatisticForm ResultForm, class Real, bool IsComplex>
struct Batching<ReproducibleMonoid<Statistic, ResultForm, Real, IsComplex>> {
  using Op = ReproducibleMonoid<Statistic, ResultForm, Real, IsComplex>;
  using Batch = typename Op::Batch;
  using State = typename Op::State;
  using Guess = std::conditional_t<std::is_same_v<Statistic, ReproducibleSum> && !IsComplex,
                                   GuessedSum, void>;
  static constexpr bool pays = true;

  KOKKOS_FORCEINLINE_FUNCTION static Batch begin(const Op& /*op*/) { return {}; }
  template <class Sums, class Value>
  KOKKOS_FORCEINLINE_FUNCTION static void add(const Op& /*op*/, Sums& batch, const Value& value,
                                              std::int64_t /*row*/) {
    Op::add(batch, value);
  }
  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION static void add(const Op& /*op*/, GuessedSum& guess,
                                              const Value& value, std::int64_t /*row*/) {
    guess.add(exactly(value));
  }
  KOKKOS_FORCEINLINE_FUNCTION static State end(const Op& /*op*/, const Batch& batch) {
    return settled(batch);
  }

  template <class Rows>
  KOKKOS_FORCEINLINE_FUNCTION static State fold(const Op& op, const Rows& rows) {
    using Value = decltype(rows.front());
    if constexpr (std::is_floating_point_v<Value> && !IsComplex &&
                  ResultForm == StatisticForm::as_is) {
      constexpr int worth_a_guess = ReadInVectors<Rows> ? 2 : 16;
      if (Batch batch{}; rows.count >= worth_a_guess && Statistic::take_all(batch, rows))
        return settled(batch);
    }
    return fold_row_by_row(op, rows);
  }
};

template <int K>
inline constexpr bool is_reproducible_state<LimbSums<K>> = true;
template <class A, class B>
inline constexpr bool is_reproducible_state<Pair<A, B>> =
    is_reproducible_state<A> || is_reproducible_state<B>;

} // namespace keyfold::detail
