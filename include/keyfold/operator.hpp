#pragma once

#include <keyfold/detail/base/numbers.hpp>
#include <keyfold/detail/base/steps.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace keyfold {
namespace detail {

/// An operator on one type of state.
template <class Op>
concept Monoid = requires(const Op op) {
  { op.combine(op.identity(), op.identity()) } -> std::convertible_to<decltype(op.identity())>;
};

/// The friend of the operators for any type of value, such as `Sum`. Their `bind<Value, Result>()`
/// returns the Monoid that reads `Value`s and writes `Result`s, or for void what it chooses.
struct Binder {
  template <class Op>
  static typename Op::generic_operator recognise(const Op& op);

  template <class Value, class Result, class Op>
  static auto monoid_of(const Op& op) {
    return op.template bind<Value, Result>();
  }
};

template <class Op>
concept GenericOperator = requires(const Op op) {
  Binder::recognise(op);
};

} // namespace detail

/// One of keyfold's operators, or a struct with these functions, all const and KOKKOS_FUNCTION:
///
///     State identity();
///     State combine(State earlier, State later);    // associative
///
/// Optional:
///
///     State lift(Value);                        // else a value converts to State
///     State lift(Value, std::int64_t row);      // the same, told the index along the axis
///     Result finish(State);                     // else the state is the result
///     State resume(Result);                     // undoes finish, for `.accumulate`
///     static constexpr bool commutative = true; // operands may come in any order
template <class Op>
concept Operator = detail::Monoid<Op> || detail::GenericOperator<Op>;

namespace detail {

template <class Op>
concept Commutative = requires {
  requires Op::commutative;
};

/// An operator that asks for the kernels which are quick to compile, in thread_spans.hpp.
template <class Op>
concept Untuned = requires {
  requires Op::untuned;
};

/// Whether an operator takes values of a type that is no number. A wrapper does if all in it do.
template <class Op, class Value>
inline constexpr bool takes_as_value = requires(const Op op, const Value value) {
  op.lift(value);
}
|| requires(const Op op, const Value value) { op.lift(value, std::int64_t{}); }
|| requires(const Op op) { requires std::is_constructible_v<decltype(op.identity()), Value>; };
template <template <class...> class Wrapper, class... Ops, class Value>
requires GenericOperator<Wrapper<Ops...>>
inline constexpr bool takes_as_value<Wrapper<Ops...>, Value> = (takes_as_value<Ops, Value> && ...);

/// Whether a state is, or holds, that of a reproducible sum or statistic of floats.
template <class State>
inline constexpr bool is_reproducible_state = false;

template <class Op, class State>
KOKKOS_FORCEINLINE_FUNCTION auto finish_with(const Op& op, const State& state) {
  if constexpr (requires { op.finish(state); })
    return op.finish(state);
  else
    return state;
}

template <class Op, class Value>
concept Lifts = requires(const Op op, const Value value) {
  op.lift(value);
}
|| requires(const Op op, const Value value, std::int64_t row) { op.lift(value, row); }
|| std::is_constructible_v<decltype(std::declval<const Op&>().identity()), Value>;

/// A Monoid with all its optional steps filled in: the only form that kernels see.
template <Monoid Op, class ValueType>
struct Bound {
  using Value = ValueType;
  using State = std::remove_cvref_t<decltype(std::declval<const Op&>().identity())>;
  using Result = decltype(finish_with(std::declval<Op>(), std::declval<State>()));

  static constexpr bool commutative = Commutative<Op>;
  static constexpr bool untuned = Untuned<Op>;
  static constexpr bool has_finish = requires(const Op op, const State state) { op.finish(state); };
  static constexpr bool has_resume = requires(const Op op, const Result result) {
    op.resume(result);
  };
  static constexpr bool resumable = has_resume || !has_finish;

  static_assert(has_finish || !DeclaredSteps<Op>::finish,
                "keyfold: finish() must be const, and take just a State, by value or const&");
  // A constraint may take this one away, and `.accumulate` is then refused.
  static constexpr bool resumes_if_mutable = requires(Op op, Result result) { op.resume(result); };
  static_assert(has_resume || !resumes_if_mutable,
                "keyfold: resume() must be const, and take a Result by value or const&");

  Op op;

  KOKKOS_FORCEINLINE_FUNCTION State identity() const { return op.identity(); }

  KOKKOS_FORCEINLINE_FUNCTION State combine(const State& earlier, const State& later) const {
    return as_state(op.combine(earlier, later));
  }

  KOKKOS_FORCEINLINE_FUNCTION State lift(const Value& value,
                                         [[maybe_unused]] std::int64_t row) const {
    if constexpr (requires { op.lift(value, row); }) {
      return as_state(op.lift(value, row));
    } else if constexpr (requires { op.lift(value); }) {
      return as_state(op.lift(value));
    } else {
      static_assert(
          !DeclaredSteps<Op>::lift,
          "keyfold: lift() must be const, and take this type of value, by value or const&");
      static_assert(std::is_constructible_v<State, Value> && !loses_its_kind<Value, State>,
                    "keyfold: the operator has no lift() for this type of value");
      return convert<State>(value);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Result finish(const State& state) const {
    return finish_with(op, state);
  }

  KOKKOS_FORCEINLINE_FUNCTION State resume(const Result& result) const requires resumable {
    if constexpr (has_resume)
      return op.resume(result);
    else
      return result;
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static State as_state(const T& item) {
    static_assert(
        !loses_its_kind<T, State>,
        "keyfold: identity() gives a type that would drop a fraction or an imaginary part");
    return item;
  }
};

template <class Value, class Result = void, Operator Op>
auto bind(const Op& op) {
  if constexpr (GenericOperator<Op>) {
    using Own = DeclaredSteps<Op>;
    static_assert(!(Own::identity || Own::combine || Own::lift || Own::finish || Own::resume),
                  "keyfold: deriving from a built-in operator cannot change its steps");
    const auto monoid = Binder::monoid_of<Value, Result>(op);
    return Bound<std::remove_const_t<decltype(monoid)>, Value>{monoid};
  } else {
    return Bound<Op, Value>{op};
  }
}

template <class Op, class Value, class Result = void>
using BoundTo = decltype(detail::bind<Value, Result>(std::declval<const Op&>()));

/// The generic form of a Monoid that depends on the type of value alone.
template <template <class> class MonoidOf>
class ForAnyValue {
  friend Binder;
  using generic_operator = void;

  template <class Value, class Result>
  MonoidOf<Value> bind() const {
    return {};
  }
};

} // namespace detail

/// The type of result that calls which allocate give for this operator and type of value.
template <Operator Op, class Value>
using result_t = typename detail::BoundTo<Op, Value>::Result;

} // namespace keyfold
