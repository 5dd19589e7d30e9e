#pragma once

#include <keyfold/detail/fold/batch.hpp>
#include <keyfold/operator.hpp>

namespace keyfold {
namespace detail {

struct Least {
  template <class T>
  static constexpr T worst = highest<T>;
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static bool beats(T a, T b) {
    return a < b;
  }
};

struct Greatest {
  template <class T>
  static constexpr T worst = lowest<T>;
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static bool beats(T a, T b) {
    return a > b;
  }
};

/// What a value is compared by.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION auto score(const T& value) {
  if constexpr (Complex<T>)
    return magnitude(value);
  else
    return convert<Arithmetic<T>>(value);
}

/// The earlier score wins a tie, and the first NaN beats everything. For `||` and `&&`, nvcc would
/// make branches that a warp's lanes take in turns.
template <class Order, class T>
KOKKOS_FORCEINLINE_FUNCTION bool later_wins(T earlier, T later) {
  const bool beats = Order::beats(later, earlier);
  const bool is_number = !is_nan(earlier);
  return beats | (is_nan(later) & is_number);
}

template <class Order, class Value>
struct Extremum {
  using State = Arithmetic<Value>;
  // Floats are not: -0 and 0 tie.
  static constexpr bool commutative = std::is_integral_v<Value>;

  KOKKOS_FUNCTION State identity() const { return Order::template worst<State>; }
  KOKKOS_FUNCTION State combine(State a, State b) const {
#ifdef KEYFOLD_DEVICE_CODE
    return Order::beats(b, a) || is_nan(b) ? b : a;
#else
    const State best = Order::beats(b, a) ? b : a; // in the form of one machine instruction
    return is_nan(b) ? b : best;
#endif
  }
  KOKKOS_FUNCTION Value finish(State state) const { return convert<Value>(state); }
  KOKKOS_FUNCTION State resume(Value value) const { return value; }
};

template <class Order, Complex Value>
struct Extremum<Order, Value> {
  struct State {
    Value value;
    double magnitude; // negative while there is no value
  };

  KOKKOS_FUNCTION State identity() const {
    return {Value(Order::template worst<typename Value::value_type> + 0, 0), -1};
  }
  KOKKOS_FUNCTION State lift(const Value& value) const { return {value, magnitude(value)}; }
  KOKKOS_FUNCTION State combine(const State& a, const State& b) const {
    if (a.magnitude < 0 || b.magnitude < 0)
      return a.magnitude < 0 ? b : a;
    return later_wins<Order>(a.magnitude, b.magnitude) ? b : a;
  }
  KOKKOS_FUNCTION Value finish(const State& state) const { return state.value; }
};

template <class Order, class Value>
struct RowOfExtremum {
  using Score = decltype(score(std::declval<Value>()));
  struct State {
    Score score;
    std::int64_t row;
  };

  KOKKOS_FUNCTION State identity() const { return {Score{}, -1}; }
  KOKKOS_FUNCTION State lift(const Value& value, std::int64_t row) const {
    return {score(value), row};
  }
  KOKKOS_FUNCTION State combine(const State& a, const State& b) const {
    const bool takes_b = (a.row < 0) | ((b.row >= 0) & later_wins<Order>(a.score, b.score));
    return {takes_b ? b.score : a.score, takes_b ? b.row : a.row};
  }
  KOKKOS_FUNCTION std::int64_t finish(const State& state) const { return state.row; }
};

/// Counts rows from the first in 32 bits, which an unrolled loop knows as constants.
template <class Order, class Value>
class GuessedRow {
public:
  static constexpr bool numbers_rows = true;

  KOKKOS_FORCEINLINE_FUNCTION GuessedRow(Value /*first*/, std::int64_t first_row)
      : first_row_(first_row) {}

  KOKKOS_FORCEINLINE_FUNCTION void add(Value value) {
    const bool wins = later_wins<Order>(best_, value);
    best_ = wins ? value : best_;
    best_row_ = wins ? rows_ : best_row_;
    ++rows_;
  }
  KOKKOS_FORCEINLINE_FUNCTION static bool is_right() { return true; }
  KOKKOS_FORCEINLINE_FUNCTION typename RowOfExtremum<Order, Value>::State state() const {
    return {best_, first_row_ + best_row_};
  }
  KOKKOS_FORCEINLINE_FUNCTION void restart() {
    best_ = Order::template worst<Value>;
    best_row_ = rows_;
  }

private:
  std::int64_t first_row_;
  Value best_ = Order::template worst<Value>;
  unsigned best_row_ = 0;
  unsigned rows_ = 0;
};

template <class Order, class Value>
requires std::is_arithmetic_v<Value>
struct GuessFor<RowOfExtremum<Order, Value>> : std::type_identity<GuessedRow<Order, Value>> {
};

template <class Order>
class InOrder {
  friend Binder;
  using generic_operator = void;

  template <class Value, class Result>
  RowOfExtremum<Order, Value> bind() const {
    static_assert(Number<Value>, "keyfold: minima and maxima need numbers, and take no weights");
    return {};
  }
};

template <class Narrow, class Wide>
constexpr bool integers_fit() {
  using From = std::numeric_limits<Narrow>;
  using To = std::numeric_limits<Wide>;
  return From::digits <= To::digits && (To::is_signed || !From::is_signed);
}

/// Real values are compared in the output's type, so that its identity and whatever it holds for
/// `accumulate` are not narrowed.
template <class Order>
class InOutputOrder {
  friend Binder;
  using generic_operator = void;

  template <class Value, class Result>
  auto bind() const {
    static_assert(Number<Value>, "keyfold: minima and maxima need numbers, and take no weights");
    if constexpr (std::is_integral_v<Value> && std::is_integral_v<Result>)
      static_assert(integers_fit<Value, Result>(),
                    "keyfold: the output's type cannot hold every value");
    constexpr bool is_real = Number<Result> && !Complex<Result> && !Complex<Value>;
    return Extremum<Order, std::conditional_t<is_real, Result, Value>>{};
  }
};

} // namespace detail

/// Complex numbers compare by magnitude, the first wins a tie, and NaN propagates.
/// Of no values: infinity, or the integer type's limit.
struct Min : detail::InOutputOrder<detail::Least> {};
struct Max : detail::InOutputOrder<detail::Greatest> {};

/// The index along the axis of the first extremum, or of the first NaN. Of no values: -1.
struct ArgMin : detail::InOrder<detail::Least> {};
struct ArgMax : detail::InOrder<detail::Greatest> {};

} // namespace keyfold
