#pragma once

#include <keyfold/operator.hpp>

namespace keyfold {
namespace detail {

template <class Value>
struct Average {
  using Real = Precise<Value>;
  struct State {
    Real sum;
    std::int64_t count;
  };
  static constexpr bool commutative = true;

  KOKKOS_FUNCTION State identity() const { return {Real(0.0), 0}; }
  KOKKOS_FUNCTION State lift(const Value& value) const { return {convert<Real>(value), 1}; }
  KOKKOS_FUNCTION State combine(const State& a, const State& b) const {
    return {a.sum + b.sum, a.count + b.count};
  }
  KOKKOS_FUNCTION Real finish(const State& state) const {
    return state.count == 0 ? no_value<Real>() : state.sum / static_cast<double>(state.count);
  }
};

template <class T>
KOKKOS_FORCEINLINE_FUNCTION double squared_norm(const T& value) {
  if constexpr (Complex<T>)
    return value.real() * value.real() + value.imag() * value.imag();
  else
    return value * value;
}

/// The pairwise update of Chan, Golub and LeVeque. The mean is kept relative to one of the values,
/// so that data far from zero loses no digits to the mean's rounding.
template <class Value, bool TakeRoot>
struct Spread {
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
    if (a.count == 0 || b.count == 0)
      return a.count == 0 ? b : a;
    const double count = a.count + b.count;
    const double share = b.count / count;
    const Real gap = (b.origin - a.origin) + (b.mean - a.mean);
    return {a.origin, a.mean + gap * share,
            a.squares + b.squares + squared_norm(gap) * (a.count * share), count};
  }
  KOKKOS_FUNCTION double finish(const State& state) const {
    const double freedom = state.count - static_cast<double>(ddof);
    if (state.count == 0 || freedom <= 0)
      return not_a_number;
    return TakeRoot ? ::sqrt(state.squares / freedom) : state.squares / freedom;
  }
};

} // namespace detail

/// Accumulates in double. Of no values: NaN.
struct Mean : detail::ForAnyValue<detail::Average> {};

/// The summed squared deviations from the mean over (count - ddof), or NaN if that is not positive.
struct Var {
  using generic_operator = void;
  std::int64_t ddof = 0;

  template <class Value, class Result>
  detail::Spread<Value, false> bind() const {
    return {ddof};
  }
};

/// The square root of `Var`.
struct Std {
  using generic_operator = void;
  std::int64_t ddof = 0;

  template <class Value, class Result>
  detail::Spread<Value, true> bind() const {
    return {ddof};
  }
};

} // namespace keyfold
