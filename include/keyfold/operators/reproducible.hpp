#pragma once

#include <keyfold/operators/arithmetic.hpp>
#include <keyfold/operators/best.hpp>
#include <keyfold/operators/counting.hpp>
#include <keyfold/operators/covariance.hpp>
#include <keyfold/operators/detail/reproducible_covariance.hpp>
#include <keyfold/operators/detail/reproducible_statistics.hpp>
#include <keyfold/operators/detail/strict_math.hpp>
#include <keyfold/operators/extrema.hpp>
#include <keyfold/operators/first_last.hpp>
#include <keyfold/operators/fused.hpp>
#include <keyfold/operators/nan_policy.hpp>
#include <keyfold/operators/periodic.hpp>
#include <keyfold/operators/statistics.hpp>

namespace keyfold {
namespace detail {

template <class T, class... Choices>
concept OneOf = (std::is_same_v<T, Choices> || ...);

template <class Op, template <class...> class Wrapper>
inline constexpr bool is_wrapped = false;
template <template <class...> class Wrapper, class... Ops>
inline constexpr bool is_wrapped<Wrapper<Ops...>, Wrapper> = true;

template <class Op>
inline constexpr bool picks_the_best = false;

template <template <int> class Op, int Count>
inline constexpr bool picks_the_best<Op<Count>> =
    OneOf<Op<Count>, Top<Count>, Bottom<Count>, ArgTop<Count>, ArgBottom<Count>>;

/// Results are rounded once, straight to the output's type.
template <class Result, class Part = typename PartOf<Result>::type>
using RoundedTo = std::conditional_t<OneOf<Part, float, half>, Part, double>;

template <StatisticForm ResultForm, class Value, class Result, class Statistic>
auto bind_statistic(const Statistic& statistic) {
  require_strict_math<Statistic>();
  constexpr bool is_complex =
      Complex<Unweighted<Value>> || (Complex<Result> && std::is_same_v<Statistic, ReproducibleSum>);
  return ReproducibleMonoid<Statistic, ResultForm, RoundedTo<Result>, is_complex>{statistic};
}

/// For an operator that wraps no other.
template <class Value, class Result, class Op>
auto bind_reproducibly(const Op& op) {
  static_assert(!is_wrapped<Op, Periodic>, "keyfold: periodic statistics cannot be reproducible");
  if constexpr (OneOf<Op, Sum, Product>) {
    using Total = typename BoundTo<Op, Value, Result>::Result;
    if constexpr (std::is_integral_v<Total>) {
      return detail::bind<Value, Result>(op);
    } else {
      static_assert(std::is_same_v<Op, Sum>, "keyfold: a product of floats cannot be reproducible");
      return bind_statistic<StatisticForm::as_is, Value, Total>(ReproducibleSum{});
    }
  } else if constexpr (std::is_same_v<Op, Mean>) {
    return bind_statistic<StatisticForm::as_is, Value, Result>(ReproducibleMean<Value>{});
  } else if constexpr (OneOf<Op, Var, Std>) {
    require_ddof_fits<Value>(op.ddof);
    constexpr StatisticForm form =
        std::is_same_v<Op, Var> ? StatisticForm::variance : StatisticForm::deviation;
    return bind_statistic<form, Value, Result>(ReproducibleVariance<Value>{op.ddof});
  } else if constexpr (OneOf<Op, Covariance, Correlation>) {
    const std::int64_t ddof = detail::bind<Value>(op).op.ddof;
    return bind_statistic<StatisticForm::as_is, Value, Result>(
        ReproducibleCoMoments<Value, std::is_same_v<Op, Correlation>>{ddof});
  } else {
    static_assert(is_wrapped<Op, Periodic> || picks_the_best<Op> ||
                      OneOf<Op, Min, Max, ArgMin, ArgMax, All, Any, NonZero, Count, First, Last>,
                  "keyfold: Reproducible cannot vouch for an operator that is not keyfold's own");
    return detail::bind<Value, Result>(op);
  }
}

} // namespace detail

/// Sum, Mean, Var, Std, Covariance or Correlation with the same bits for any ranks, threads, back
/// end and order of rows: `Reproducible{Sum{}}`. NaN policies and Fused may be inside it or around
/// it. Operators that do not round stay as they are. Float products, float scans of sums and
/// Periodic do not compile.
template <Operator Op>
struct Reproducible {
  Op op;

private:
  friend detail::Binder;
  using generic_operator = void;

  template <class Inner>
  using Around = Reproducible<Inner>;

  template <class Value, class Result>
  auto bind() const {
    if constexpr (detail::is_wrapped<Op, keyfold::Reproducible>)
      return detail::bind<Value, Result>(op);
    else if constexpr (detail::is_wrapped<Op, SkipNan>)
      return detail::bind<Value, Result>(SkipNan<Around<decltype(op.op)>>{{op.op}});
    else if constexpr (detail::is_wrapped<Op, ReplaceNan>)
      return detail::bind<Value, Result>(
          ReplaceNan<Around<decltype(op.op)>>{{op.op}, op.replacement});
    else if constexpr (detail::is_wrapped<Op, Fused>)
      return bind_each<Value, Result>(op);
    else
      return detail::bind_reproducibly<Value, Result>(op);
  }

  template <class Value, class Results, class... Ops>
  static auto bind_each(const Fused<Ops...>& fused) {
    return std::apply(
        [](const Ops&... ops) { return detail::bind_all<Value, Results>(Around<Ops>{ops}...); },
        fused.ops_);
  }
};
template <class Op>
Reproducible(Op) -> Reproducible<Op>;

} // namespace keyfold
