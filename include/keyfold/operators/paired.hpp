#pragma once

#include <keyfold/operators/weighted.hpp>

namespace keyfold {

/// The two real numbers of a row, which Covariance and Correlation take. It counts as NaN if either
/// is.
template <class X, class Y>
struct Paired {
  X x;
  Y y;
};

template <class X, class Y>
KEYFOLD_DEDUCTION_GUIDE Paired(X, Y)->Paired<X, Y>;

namespace detail {

template <class X, class Y>
inline constexpr bool is_paired<Paired<X, Y>> = true;

template <class Xs, class Ys>
struct ReadPaired {
  using reads_views = void;

  Xs x;
  Ys y;

  template <class Visit>
  void visit_views(const char* /*call*/, int /*axis*/, Visit visit) const {
    visit(x);
    visit(y);
  }

  template <class... Index>
  KOKKOS_FORCEINLINE_FUNCTION
      Paired<typename Xs::non_const_value_type, typename Ys::non_const_value_type>
      operator()(Index... index) const {
    return {x(index...), y(index...)};
  }
};

} // namespace detail

/// Pairs two views of one shape, as the values of a call or of `weighted`. Nothing is copied.
template <detail::AnyView Xs, detail::AnyView Ys>
auto paired(const Xs& x, const Ys& y) {
  constexpr int rank = detail::view_rank<Xs>;
  static_assert(detail::view_rank<Ys> == rank, "keyfold: paired views must have the same rank");
  for (int axis = 0; axis < rank; ++axis)
    detail::require(x.extent(axis) == y.extent(axis), "keyfold::paired: x has ", x.extent(axis),
                    " items along axis ", axis, ", but y has ", y.extent(axis));
  return detail::computed_with(detail::ReadPaired<Xs, Ys>{x, y}, detail::extents_of(x));
}

/// Gives each pair a weight, as for a view of values.
template <class Xs, class Ys, int Rank, detail::AnyView Weights>
auto weighted(const Computed<detail::ReadPaired<Xs, Ys>, Rank>& pairs, const Weights& weights,
              std::optional<int> given_axis = {}) {
  return detail::add_weights(pairs.functor, pairs.extents, weights, given_axis);
}

} // namespace keyfold
