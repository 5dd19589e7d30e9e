#pragma once

// Fingerprints by which ranks see that they were given the same operator.

#include <keyfold/mpi/detail/fingerprint.hpp>
#include <keyfold/operators/reproducible.hpp>

#include <typeinfo>

namespace keyfold::mpi::detail {

/// Equal in all processes whose compilers mangle names alike.
template <class T>
Fingerprint type_signature() {
  static const Fingerprint of_name = fingerprint(typeid(T).name());
  return of_name;
}

/// Adds the parameters of keyfold's own operators to a fingerprint. The members of a user's
/// operator are left out, since they may hold addresses or data of one rank.
struct ParameterVisitor {
  Fingerprint sum;

  template <class Op>
  void visit(const Op& /*op*/) {}
  template <class Value, bool TakeRoot>
  void visit(const keyfold::detail::Variance<Value, TakeRoot>& variance) {
    sum = fingerprint_of_bytes(variance.ddof, sum);
  }
  template <class Value>
  void visit(const keyfold::detail::ReproducibleVariance<Value>& variance) {
    sum = fingerprint_of_bytes(variance.ddof, sum);
  }
  template <class Value, bool Correlates>
  void visit(const keyfold::detail::CoMoments<Value, Correlates>& moments) {
    sum = fingerprint_of_bytes(moments.ddof, sum);
  }

  template <class Value, bool Correlates>
  void visit(const keyfold::detail::ReproducibleCoMoments<Value, Correlates>& moments) {
    sum = fingerprint_of_bytes(moments.ddof, sum);
  }

  template <class Op, class Value>
  void visit(const keyfold::detail::Bound<Op, Value>& bound) {
    visit(bound.op);
  }
  template <class A, class B>
  void visit(const keyfold::detail::FusedPair<A, B>& pair) {
    visit(pair.a);
    visit(pair.b);
  }
  template <class Inner>
  void visit(const keyfold::detail::SkippingNan<Inner>& skipping) {
    visit(static_cast<const Inner&>(skipping));
  }
  template <class Inner>
  void visit(const keyfold::detail::ReplacingNan<Inner>& replacing) {
    if constexpr (keyfold::detail::is_paired<decltype(replacing.replacement)>)
      sum = fingerprint_of_bytes(std::array{static_cast<double>(replacing.replacement.x),
                                            static_cast<double>(replacing.replacement.y)},
                                 sum);
    else if constexpr (keyfold::detail::Complex<decltype(replacing.replacement)>)
      sum = fingerprint_of_bytes(static_cast<double>(replacing.replacement.real()), sum);
    else
      sum = fingerprint_of_bytes(static_cast<double>(replacing.replacement), sum);
    visit(static_cast<const Inner&>(replacing));
  }
  template <class Statistic, class Value, class Result, bool IsPosition>
  void visit(const keyfold::detail::Unwrapping<Statistic, Value, Result, IsPosition>& periodic) {
    sum = fingerprint_of_bytes(periodic.box, sum);
    visit(periodic.statistic);
  }
  template <class Spread, class Value>
  void visit(const keyfold::detail::AnchoredVariance<Spread, Value>& anchored) {
    visit(anchored.spread);
  }
  template <class Statistic, keyfold::detail::StatisticForm Form, class Real, bool IsComplex>
  void visit(const keyfold::detail::ReproducibleMonoid<Statistic, Form, Real, IsComplex>& monoid) {
    visit(monoid.statistic);
  }
};

/// Tells apart operators, their types of value, state and result, and their `ddof`, box and
/// replacement for NaN. `op` is what `detail::bind` returns, such as the `op` of a `Pass`.
template <class Op>
requires requires { typename Op::Value; }
Fingerprint operator_signature(const Op& op) {
  ParameterVisitor parameters{type_signature<Op>()};
  parameters.visit(op);
  return parameters.sum;
}

} // namespace keyfold::mpi::detail
