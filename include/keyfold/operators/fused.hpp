#pragma once

#include <keyfold/detail/pair.hpp>
#include <keyfold/operator.hpp>

#include <tuple>

namespace keyfold {
namespace detail {

/// Two operators side by side. `B` may itself be a `Both`.
template <class A, class B>
struct Both {
  using State = Pair<typename A::State, typename B::State>;
  using Result = Pair<typename A::Result, typename B::Result>;
  static constexpr bool commutative = A::commutative && B::commutative;
  static constexpr bool resumable = A::resumable && B::resumable;

  A a;
  B b;

  KOKKOS_FUNCTION State identity() const { return {a.identity(), b.identity()}; }
  KOKKOS_FUNCTION State lift(const typename A::Value& value, std::int64_t row) const {
    return {a.lift(value, row), b.lift(value, row)};
  }
  KOKKOS_FUNCTION State combine(const State& x, const State& y) const {
    return {a.combine(x.first, y.first), b.combine(x.rest, y.rest)};
  }
  KOKKOS_FUNCTION Result finish(const State& x) const {
    return {a.finish(x.first), b.finish(x.rest)};
  }
  KOKKOS_FUNCTION State resume(const Result& x) const requires resumable {
    return {a.resume(x.first), b.resume(x.rest)};
  }
};

template <class Results>
struct Split {
  static_assert(std::is_void_v<Results>,
                "keyfold: fused operators need a std::tuple with one output for each");
  using First = void;
  using Rest = void;
};
template <class A, class B>
struct Split<Pair<A, B>> {
  using First = A;
  using Rest = B;
};

template <class Value, class Results, class Op, class... Others>
auto bind_all(const Op& op, const Others&... others) {
  if constexpr (sizeof...(Others) == 0) {
    return detail::bind<Value, Results>(op);
  } else {
    auto first = detail::bind<Value, typename Split<Results>::First>(op);
    auto rest = bind_all<Value, typename Split<Results>::Rest>(others...);
    using Monoid = Both<decltype(first), decltype(rest)>;
    return Bound<Monoid, Value>{{first, rest}};
  }
}

} // namespace detail

/// Several operators in one pass over the values: `Fused{Sum{}, Min{}, Max{}}`. The output is a
/// std::tuple of views, one for each, and the calls that allocate return such a tuple.
template <Operator... Ops>
class Fused {
public:
  static_assert(sizeof...(Ops) >= 2, "keyfold: Fused takes two operators or more");
  using generic_operator = void;

  explicit Fused(const Ops&... ops) : ops_(ops...) {}

  template <class Value, class Results>
  auto bind() const {
    return std::apply([](const Ops&... ops) { return detail::bind_all<Value, Results>(ops...); },
                      ops_);
  }

private:
  std::tuple<Ops...> ops_;
};

} // namespace keyfold
