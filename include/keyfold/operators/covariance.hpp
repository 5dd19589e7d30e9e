#pragma once

#include <keyfold/operators/detail/reproducible_terms.hpp>
#include <keyfold/operators/paired.hpp>
#include <keyfold/operators/statistics.hpp>

namespace keyfold {
namespace detail {

/// A number with all its bits, from which the distance to another is rounded just once.
template <class T>
using Anchor = std::conditional_t<LongInteger<T> || std::is_same_v<T, SplitNumber>, T, double>;

template <class T>
KOKKOS_FORCEINLINE_FUNCTION double distance_between(const T& from, const T& to) {
  if constexpr (std::is_same_v<T, SplitNumber>)
    return (to.high - from.high) + (to.low - from.low);
  else if constexpr (std::is_integral_v<T>)
    return integer_distance(from, to);
  else
    return to - from;
}

/// Moments of pairs about a centre, as in WeightedVariance; a pair without a weight has 1. The
/// centre is kept relative to one of the pairs, so data far from zero loses no digits.
template <class Value, bool Correlates>
struct CoMoments {
  using X = decltype(Unweighted<Value>::x);
  using Y = decltype(Unweighted<Value>::y);

  template <class T>
  struct Axis {
    Anchor<T> anchor;
    double centre; // less the anchor
    double first;  // the sum of w (x - centre)
    double second; // of w (x - centre)^2
  };

  struct State {
    Axis<X> x;
    Axis<Y> y;
    double product;   // the sum of w (x - centre) (y - centre)
    double weight;    // of w
    double magnitude; // of |w|
  };

  static constexpr bool commutative = true;
  std::int64_t ddof = 0;

  KOKKOS_FUNCTION State identity() const { return {}; }

  KOKKOS_FORCEINLINE_FUNCTION State lift(const Value& row) const {
    const auto x = convert<Anchor<X>>(value_of(row).x);
    const auto y = convert<Anchor<Y>>(value_of(row).y);
    double weight = 1;
    if constexpr (HasWeight<Value>)
      weight = row.weight;
    // It is NaN unless all three are finite.
    const double zero = (distance_between(x, x) + distance_between(y, y)) * weight;
    return {{x, 0, 0, 0}, {y, 0, 0, 0}, zero, weight, ::fabs(weight)};
  }

  KOKKOS_FORCEINLINE_FUNCTION State combine(const State& a, const State& b) const {
    return a.magnitude >= b.magnitude ? take_in(a, b) : take_in(b, a);
  }

  /// Takes in a pair without a weight, with no division. The centre moves to the mean only when the
  /// count has doubled, which keeps what `finish` must cancel below the spread itself.
  KOKKOS_FORCEINLINE_FUNCTION void add(State& state, const Value& pair,
                                       std::int64_t /*row*/) const {
    const bool is_zero_or_power_of_two = bit_cast<std::uint64_t>(state.weight) << 12 == 0;
    if (is_zero_or_power_of_two) [[unlikely]] {
      if (state.weight == 0) {
        state = lift(pair);
        return;
      }
      state = seen_from(state, -state.x.first / state.weight, -state.y.first / state.weight);
    }
    const double dx = distance_between(state.x.anchor, convert<Anchor<X>>(pair.x)) - state.x.centre;
    const double dy = distance_between(state.y.anchor, convert<Anchor<Y>>(pair.y)) - state.y.centre;
    state.x.first += dx;
    state.x.second += dx * dx;
    state.y.first += dy;
    state.y.second += dy * dy;
    state.product += dx * dy + (dx * 0 + dy * 0); // NaN unless both are finite
    state.weight += 1;
    state.magnitude += 1;
  }

  KOKKOS_FUNCTION double finish(const State& state) const {
    return Correlates ? correlation(state) : covariance(state);
  }

  KOKKOS_FUNCTION double covariance(const State& state) const {
    const double freedom = state.weight - static_cast<double>(ddof);
    if (state.weight == 0 || (!HasWeight<Value> && freedom <= 0))
      return not_a_number;
    return (state.product - state.x.first * state.y.first / state.weight) / freedom;
  }

  /// NaN if either spread is 0, or has overflowed or underflowed.
  KOKKOS_FUNCTION static double correlation(const State& state) {
    const auto central = [&](double second, double first, double other) {
      return (second - first * other / state.weight) * (state.weight < 0 ? -1 : 1);
    };
    const auto is_normal = [](double x) { return x >= DBL_MIN && x <= DBL_MAX; };
    const double xx = central(state.x.second, state.x.first, state.x.first);
    const double yy = central(state.y.second, state.y.first, state.y.first);
    const double xy = central(state.product, state.x.first, state.y.first);
    if (!is_normal(xx) || !is_normal(yy) || is_nan(xy))
      return not_a_number;
    const double norm = is_normal(xx * yy) ? ::sqrt(xx * yy) : ::sqrt(xx) * ::sqrt(yy);
    return greater(-1.0, lesser(xy / norm, 1.0));
  }

private:
  /// The centre moves from the heavier side, so that a far pair with no weight leaves no rounding.
  KOKKOS_FORCEINLINE_FUNCTION static State take_in(State heavy, const State& light) {
    if (light.magnitude == 0) {
      heavy.product += light.product;
      return heavy;
    }
    const double share = light.magnitude / (heavy.magnitude + light.magnitude);
    const double dx =
        distance_between(heavy.x.anchor, light.x.anchor) + (light.x.centre - heavy.x.centre);
    const double dy =
        distance_between(heavy.y.anchor, light.y.anchor) + (light.y.centre - heavy.y.centre);
    const State a = seen_from(heavy, -dx * share, -dy * share);
    const State b = seen_from(light, dx - dx * share, dy - dy * share);
    return {{a.x.anchor, a.x.centre, a.x.first + b.x.first, a.x.second + b.x.second},
            {a.y.anchor, a.y.centre, a.y.first + b.y.first, a.y.second + b.y.second},
            a.product + b.product,
            a.weight + b.weight,
            a.magnitude + b.magnitude};
  }

  /// About a centre that lies so far below the present one.
  KOKKOS_FORCEINLINE_FUNCTION static State seen_from(const State& state, double dx, double dy) {
    const double x = state.x.first + dx * state.weight;
    const double y = state.y.first + dy * state.weight;
    return {{state.x.anchor, state.x.centre - dx, x, state.x.second + dx * (x + state.x.first)},
            {state.y.anchor, state.y.centre - dy, y, state.y.second + dy * (y + state.y.first)},
            state.product + dx * state.y.first + dy * x,
            state.weight,
            state.magnitude};
  }
};

template <class X, class Y, bool Correlates>
struct Batching<CoMoments<Paired<X, Y>, Correlates>>
    : BatchingByAdd<CoMoments<Paired<X, Y>, Correlates>> {};

template <class Value, bool Correlates>
auto co_moments(std::int64_t ddof) {
  static_assert(is_paired<Unweighted<Value>>,
                "keyfold: Covariance and Correlation take kf::paired(x, y) as their values");
  static_assert(!Complex<decltype(Unweighted<Value>::x)> &&
                    !Complex<decltype(Unweighted<Value>::y)>,
                "keyfold: Covariance and Correlation need real numbers");
  return CoMoments<Value, Correlates>{ddof};
}

} // namespace detail

/// Of `paired` values: the summed products of their deviations from the means over (count - ddof),
/// or NaN if that is not positive. With weights, the weighted mean of those products.
struct Covariance {
  std::int64_t ddof = 0;

private:
  friend detail::Binder;
  using generic_operator = void;

  template <class Value, class Result>
  auto bind() const {
    detail::require_ddof_fits<Value>(ddof);
    return detail::co_moments<Value, false>(ddof);
  }
};

/// Pearson's coefficient of `paired` values, from -1 to 1. It is NaN if either does not vary.
class Correlation {
  friend detail::Binder;
  using generic_operator = void;

  template <class Value, class Result>
  auto bind() const {
    return detail::co_moments<Value, true>(0);
  }
};

} // namespace keyfold
