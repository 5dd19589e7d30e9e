#pragma once

#include <keyfold/detail/backend/warp.hpp>
#include <keyfold/detail/fold/batch.hpp>
#include <keyfold/operator.hpp>
#include <keyfold/operators/weighted.hpp>

namespace keyfold {
namespace detail {

template <class Value>
struct Average {
  using Real = Precise<Value>;
  struct State {
    Real sum;
    std::conditional_t<HasWeight<Value>, double, std::int64_t> count;
  };
  static constexpr bool commutative = true;

  KOKKOS_FUNCTION State identity() const { return {Real(0.0), 0}; }
  KOKKOS_FUNCTION State lift(const Value& value) const {
    if constexpr (HasWeight<Value>)
      return {times_weight(value), value.weight};
    else
      return {convert<Real>(value), 1};
  }
  KOKKOS_FUNCTION State combine(const State& a, const State& b) const {
    return {a.sum + b.sum, a.count + b.count};
  }
  KOKKOS_FUNCTION Real finish(const State& state) const {
    return state.count == 0 ? no_value<Real>() : state.sum / static_cast<double>(state.count);
  }
  /// The state of the same values, each moved by `distance`.
  KOKKOS_FUNCTION State shifted(const State& state, double distance) const {
    return {state.sum + distance * static_cast<double>(state.count), state.count};
  }
  /// The state of the same values, each multiplied by `factor`.
  KOKKOS_FUNCTION State scaled(const State& state, double factor) const {
    return {state.sum * factor, state.count};
  }
  /// The field that overflows first.
  KOKKOS_FUNCTION Real highest_moment(const State& state) const { return state.sum; }
};

template <class T>
KOKKOS_FORCEINLINE_FUNCTION double dot(const T& a, const T& b) {
  if constexpr (Complex<T>)
    return a.real() * b.real() + a.imag() * b.imag();
  else
    return a * b;
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION double squared_norm(const T& value) {
  return dot(value, value);
}

/// The pairwise update of Chan, Golub and LeVeque. The mean is kept relative to one of the values,
/// so that data far from zero loses no digits to the mean's rounding.
template <class Value, bool TakeRoot>
struct Variance {
  using Real = Precise<Value>;
  struct State {
    Real origin;
    Real mean;      // less the origin
    double squares; // of the deviations from the mean
    double count;
  };
  static constexpr bool commutative = true;

  std::int64_t ddof;

  KOKKOS_FUNCTION State identity() const { return {Real(0.0), Real(0.0), 0, 0}; }
  KOKKOS_FUNCTION State lift(const Value& value) const {
    const auto x = convert<Real>(value);
    return {x, Real(0.0), squared_norm(x * 0.0), 1}; // NaN unless x is finite
  }
  KOKKOS_FUNCTION State combine(const State& a, const State& b) const {
    const bool one_is_empty = (a.count == 0) | (b.count == 0);
#ifndef KEYFOLD_DEVICE_CODE // on a GPU, a branch costs more than the steps that it skips
    if (one_is_empty)
      return a.count == 0 ? b : a;
#endif
    const double count = a.count + b.count;
    const double share = DefaultBackend::divide_by_count(b.count, one_is_empty ? 1 : count);
    const Real distance = (b.origin - a.origin) + (b.mean - a.mean);
    const Real gap = one_is_empty ? Real(0.0) : distance;
    return {a.count == 0 ? b.origin : a.origin, (a.count == 0 ? b.mean : a.mean) + gap * share,
            a.squares + b.squares + squared_norm(gap) * (a.count * share), count};
  }
  KOKKOS_FUNCTION double finish(const State& state) const {
    const double freedom = state.count - static_cast<double>(ddof);
    if (state.count == 0 || freedom <= 0)
      return not_a_number;
    return TakeRoot ? ::sqrt(state.squares / freedom) : state.squares / freedom;
  }
  KOKKOS_FUNCTION State shifted(State state, double distance) const {
    state.origin += distance;
    return state;
  }
  KOKKOS_FUNCTION State scaled(const State& state, double factor) const {
    return {state.origin * factor, state.mean * factor, state.squares * factor * factor,
            state.count};
  }
  KOKKOS_FUNCTION double highest_moment(const State& state) const { return state.squares; }
  KOKKOS_FUNCTION bool is_empty(const State& state) const { return state.count == 0; }
};

/// Sums the distances from a piece's first value, and their squares. Since that value's own square
/// is part of the result, what cancels in `complete` is at most the number of rows times as large.
template <class State>
class GuessedVariance {
public:
  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION GuessedVariance(Value /*first*/, std::int64_t /*first_row*/) {}

  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION void add(Value value) {
    const auto x = convert<double>(value);
    sums_.origin = is_empty_ ? x : sums_.origin;
    is_empty_ = false;
    const double distance = x - sums_.origin;
    sums_.mean += distance;
    sums_.squares += distance * distance;
    sums_.count += 1;
  }
  KOKKOS_FORCEINLINE_FUNCTION static bool is_right() { return true; }
  KOKKOS_FORCEINLINE_FUNCTION State state() const { return sums_; }
  KOKKOS_FORCEINLINE_FUNCTION void restart() {
    sums_ = {sums_.origin, 0, 0, 0};
    is_empty_ = true;
  }

  KOKKOS_FORCEINLINE_FUNCTION static bool complete(State& state) {
    const double mean = DefaultBackend::divide_by_count(state.mean, state.count);
    const double squares = state.squares - state.mean * mean;
    state = {state.origin, mean, greater(squares, 0.0), state.count};
    return is_finite(squares);
  }

private:
  State sums_{};
  bool is_empty_ = true;
};

template <class Value>
concept RealInDouble = std::is_arithmetic_v<Value> && std::is_same_v<double, Precise<Value>>;

template <RealInDouble Value, bool TakeRoot>
struct GuessFor<Variance<Value, TakeRoot>>
    : std::type_identity<GuessedVariance<typename Variance<Value, TakeRoot>::State>> {};

/// Weights of both signs may add up to 0 part of the way, where there is no mean to go on from. So
/// moments are taken about a centre that the weights' magnitudes choose, and that always exists.
template <class Value, bool TakeRoot>
struct WeightedVariance {
  using Real = Precise<Value>;
  struct State {
    Real centre;
    Real first;       // the sum of w (x - centre)
    double second;    // of w |x - centre|^2
    double weight;    // of w
    double magnitude; // of |w|
  };
  static constexpr bool commutative = true;

  KOKKOS_FUNCTION State identity() const { return {Real(0.0), Real(0.0), 0, 0, 0}; }
  KOKKOS_FUNCTION State lift(const Value& row) const {
    const auto x = convert<Real>(row.value);
    const double zero = squared_norm(x * 0.0) * row.weight; // NaN unless both are finite
    return {x, Real(0.0), zero, row.weight, ::fabs(row.weight)};
  }
  KOKKOS_FUNCTION State combine(const State& a, const State& b) const {
    const double magnitude = a.magnitude + b.magnitude;
    const double share = magnitude > 0 ? lesser(a.magnitude, b.magnitude) / magnitude : 0;
    // From the heavier side, so that a far value with no weight leaves no rounding behind.
    const Real centre = a.magnitude >= b.magnitude ? a.centre + (b.centre - a.centre) * share
                                                   : b.centre + (a.centre - b.centre) * share;
    const State x = about(centre, a);
    const State y = about(centre, b);
    return {centre, x.first + y.first, x.second + y.second, a.weight + b.weight, magnitude};
  }
  KOKKOS_FUNCTION double finish(const State& state) const {
    if (state.weight == 0)
      return not_a_number;
    double variance = state.second / state.weight - squared_norm(state.first / state.weight);
    if (variance <= 0 && ::fabs(state.weight) == state.magnitude)
      variance = 0; // with weights of one sign, only rounding goes below
    return TakeRoot ? ::sqrt(variance) : variance;
  }
  KOKKOS_FUNCTION State shifted(State state, double distance) const {
    state.centre += distance;
    return state;
  }
  KOKKOS_FUNCTION State scaled(const State& state, double factor) const {
    return {state.centre * factor, state.first * factor, state.second * factor * factor,
            state.weight, state.magnitude};
  }
  KOKKOS_FUNCTION double highest_moment(const State& state) const { return state.second; }
  KOKKOS_FUNCTION bool is_empty(const State& state) const { return state.magnitude == 0; }

  KOKKOS_FUNCTION static State about(const Real& centre, const State& state) {
    const Real gap = state.centre - centre;
    const Real first = state.first + gap * state.weight;
    return {centre, first, state.second + dot<Real>(gap, first + state.first), state.weight,
            state.magnitude};
  }
};

template <class Value, bool TakeRoot>
auto variance_of(std::int64_t ddof) {
  if constexpr (HasWeight<Value>)
    return WeightedVariance<Value, TakeRoot>{};
  else
    return Variance<Value, TakeRoot>{ddof};
}

/// The difference of two 64-bit integers, which may not fit in their type.
template <class Integer>
KOKKOS_FORCEINLINE_FUNCTION double integer_distance(Integer from, Integer to) {
  const auto distance = static_cast<double>(static_cast<std::uint64_t>(greater(from, to)) -
                                            static_cast<std::uint64_t>(lesser(from, to)));
  return to < from ? -distance : distance;
}

/// The variance of integers that have more bits than a double, such as timestamps. Each counts by
/// its distance from one of them, the anchor, and is rounded only after that subtraction.
template <class Spread, class Value>
struct AnchoredVariance {
  using Integer = Unweighted<Value>;
  struct State {
    Integer anchor;
    typename Spread::State offsets;
  };
  static constexpr bool commutative = true;

  Spread spread;

  KOKKOS_FUNCTION State identity() const { return {0, spread.identity()}; }
  KOKKOS_FUNCTION State lift(const Value& row) const {
    if constexpr (HasWeight<Value>)
      return {row.value, spread.lift({0.0, row.weight})};
    else
      return {row, spread.lift(0.0)};
  }
  KOKKOS_FUNCTION State combine(const State& a, const State& b) const {
    if (spread.is_empty(a.offsets) || spread.is_empty(b.offsets))
      return spread.is_empty(a.offsets) ? b : a;
    const double gap = integer_distance(a.anchor, b.anchor);
    return {a.anchor, spread.combine(a.offsets, spread.shifted(b.offsets, gap))};
  }
  KOKKOS_FUNCTION double finish(const State& state) const { return spread.finish(state.offsets); }
};

/// A double that has a weight if `Value` has.
template <class Value>
using DoubleLike = std::conditional_t<HasWeight<Value>, Weighted<double>, double>;

template <class Value>
void require_ddof_fits(std::int64_t ddof) {
  require(!HasWeight<Value> || ddof == 0, "keyfold: ddof is ", ddof,
          ", but must be 0 for weighted values");
}

template <class Value, bool TakeRoot>
auto bind_variance(std::int64_t ddof) {
  require_ddof_fits<Value>(ddof);
  if constexpr (std::is_integral_v<Unweighted<Value>> && sizeof(Unweighted<Value>) == 8) {
    auto spread = variance_of<DoubleLike<Value>, TakeRoot>(ddof);
    return AnchoredVariance<decltype(spread), Value>{spread};
  } else {
    return variance_of<Value, TakeRoot>(ddof);
  }
}

} // namespace detail

/// Accumulates in double. Of no values: NaN.
struct Mean : detail::ForAnyValue<detail::Average> {};

/// The summed squared deviations from the mean over (count - ddof), or NaN if that is not positive.
struct Var {
  std::int64_t ddof = 0;

private:
  friend detail::Binder;
  using generic_operator = void;

  template <class Value, class Result>
  auto bind() const {
    return detail::bind_variance<Value, false>(ddof);
  }
};

/// The square root of `Var`.
struct Std {
  std::int64_t ddof = 0;

private:
  friend detail::Binder;
  using generic_operator = void;

  template <class Value, class Result>
  auto bind() const {
    return detail::bind_variance<Value, true>(ddof);
  }
};

} // namespace keyfold
