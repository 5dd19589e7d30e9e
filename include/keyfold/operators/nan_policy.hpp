#pragma once

// Operators propagate NaN. These wrappers give any of them the other two policies.

#include <keyfold/detail/fold/batch.hpp>
#include <keyfold/operator.hpp>

namespace keyfold {
namespace detail {

template <class Inner>
struct SkippingNan : Inner {
  KOKKOS_FUNCTION typename Inner::State lift(const typename Inner::Value& value,
                                             std::int64_t row) const {
    return is_nan(value) ? Inner::identity() : Inner::lift(value, row);
  }
};

/// The two numbers of a pair are replaced one by one.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T without_nan(const T& value, const T& replacement) {
  if constexpr (is_paired<T>)
    return {without_nan(value.x, replacement.x), without_nan(value.y, replacement.y)};
  else
    return is_nan(value) ? replacement : value;
}

template <class T>
T stand_in_for_nan(double number) {
  if constexpr (is_paired<T>)
    return {stand_in_for_nan<decltype(T::x)>(number), stand_in_for_nan<decltype(T::y)>(number)};
  else
    return std::is_integral_v<T> ? T{} : convert<T>(number);
}

template <class Inner>
struct ReplacingNan : Inner {
  Unweighted<typename Inner::Value> replacement;

  KOKKOS_FUNCTION typename Inner::State lift(typename Inner::Value value, std::int64_t row) const {
    value_of(value) = without_nan(value_of(value), replacement);
    return Inner::lift(value, row);
  }
};

/// Values without a NaN go straight to the inner operator's batches.
template <class Policy, class Inner>
struct BatchingAroundNan : Batching<Inner> {
  template <class Rows>
  KOKKOS_FORCEINLINE_FUNCTION static auto fold(const Policy& op, const Rows& rows) {
    if (holds_any(rows, [](const auto& value) { return is_nan(value); }))
      return fold_row_by_row(op, rows);
    return Batching<Inner>::fold(op, rows);
  }
};

template <Batched Inner>
struct Batching<SkippingNan<Inner>> : BatchingAroundNan<SkippingNan<Inner>, Inner> {
  template <class Batch>
  KOKKOS_FORCEINLINE_FUNCTION static void
  add(const Inner& op, Batch& batch, const typename Inner::Value& value, std::int64_t row) {
    if (!is_nan(value))
      Batching<Inner>::add(op, batch, value, row);
  }
};

template <Batched Inner>
struct Batching<ReplacingNan<Inner>> : BatchingAroundNan<ReplacingNan<Inner>, Inner> {
  template <class Batch>
  KOKKOS_FORCEINLINE_FUNCTION static void add(const ReplacingNan<Inner>& op, Batch& batch,
                                              typename Inner::Value value, std::int64_t row) {
    value_of(value) = without_nan(value_of(value), op.replacement);
    Batching<Inner>::add(op, batch, value, row);
  }
};

template <class Value>
concept MayBeNan = Floating<Value> || Complex<Value> || is_paired<Value>;

} // namespace detail

/// `op` over the values that are not NaN, nor have a weight that is: `SkipNan{Max{}}`.
template <Operator Op>
struct SkipNan {
  Op op;

private:
  friend detail::Binder;
  using generic_operator = void;

  template <class Value, class Result>
  detail::SkippingNan<detail::BoundTo<Op, Value, Result>> bind() const {
    return {detail::bind<Value, Result>(op)};
  }
};
template <class Op>
SkipNan(Op) -> SkipNan<Op>;

/// `op` with a number standing in for each NaN value: `ReplaceNan{Sum{}, 0}`.
template <Operator Op>
struct ReplaceNan {
  Op op;
  double replacement;

private:
  friend detail::Binder;
  using generic_operator = void;

  template <class Value, class Result>
  auto bind() const {
    const auto inner = detail::bind<Value, Result>(op);
    if constexpr (detail::MayBeNan<detail::Unweighted<Value>>)
      return detail::ReplacingNan<detail::BoundTo<Op, Value, Result>>{
          inner, detail::stand_in_for_nan<detail::Unweighted<Value>>(replacement)};
    else
      return inner;
  }
};
template <class Op>
ReplaceNan(Op, double) -> ReplaceNan<Op>;

} // namespace keyfold
