#pragma once

#include <keyfold/computed.hpp>
#include <keyfold/detail/base/compat.hpp>
#include <keyfold/detail/base/numbers.hpp>
#include <keyfold/error.hpp>

#include <functional>
#include <optional>
#include <tuple>
#include <utility>

namespace keyfold {

/// A value for which Sum, Mean, Var and Std give their weighted forms, in double: the sum of w x,
/// that over the sum of w, and the weighted mean of the squared deviations. Weights may be
/// negative. The statistics of a group whose weights add up to 0 are NaN.
template <class T>
struct Weighted {
  T value;
  double weight;
};
template <class T>
KEYFOLD_DEDUCTION_GUIDE Weighted(T, double)->Weighted<T>;

namespace detail {

template <class T>
inline constexpr bool is_weighted<Weighted<T>> = true;

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Precise<T> times_weight(const Weighted<T>& row) {
  return convert<Precise<T>>(row.value) * row.weight;
}

/// `Values` is a view, or the functor of `paired`. The weights are `Alike` it, or one vector.
template <class Values, class Weights, bool Alike>
struct ReadWeighted {
  using reads_views = void;

  Values values;
  Weights weights;
  int axis;
  bool axis_is_assumed; ///< and so must be the call's

  /// Lets a call check its arguments against the views behind this functor.
  template <class Visit>
  void visit_views(const char* call, int calls_axis, Visit visit) const {
    require(!axis_is_assumed || axis == calls_axis, call, ": axis is ", calls_axis,
            ", but the weights run along axis ", axis, "; give weighted() its axis");
    if constexpr (AnyView<Values>)
      visit(values);
    else
      values.visit_views(call, calls_axis, std::ref(visit));
    visit(weights);
  }

  template <class... Index>
  KOKKOS_FORCEINLINE_FUNCTION auto operator()(Index... index) const {
    using Row = Weighted<std::remove_cvref_t<decltype(values(index...))>>;
    if constexpr (Alike) {
      return Row{values(index...), convert<double>(weights(index...))};
    } else {
      std::int64_t row = 0;
      int place = 0;
      ((row = place++ == axis ? index : row), ...);
      return Row{values(index...), convert<double>(weights(row))};
    }
  }
};

template <class View>
auto extents_of(const View& view) {
  std::array<std::int64_t, view_rank<View>> extents;
  for (int axis = 0; axis < view_rank<View>; ++axis)
    extents[axis] = view.extent(axis);
  return extents;
}

template <class Functor, std::size_t Rank>
auto computed_with(const Functor& functor, const std::array<std::int64_t, Rank>& extents) {
  return std::apply([&](auto... sizes) { return Computed{functor, sizes...}; }, extents);
}

template <class Values, class Weights, std::size_t Rank>
auto add_weights(const Values& values, const std::array<std::int64_t, Rank>& extents,
                 const Weights& weights, std::optional<int> given_axis) {
  int axis = given_axis.value_or(0);
  constexpr int rank = Rank;
  constexpr bool alike = view_rank<Weights> == rank;
  static_assert(alike || view_rank<Weights> == 1,
                "keyfold: weights must have the rank of the values, or rank 1");
  require(-rank <= axis && axis < rank, "keyfold::weighted: axis is ", axis,
          ", but values has rank ", rank);
  axis = (axis + rank) % rank;
  for (int own = 0; own < view_rank<Weights>; ++own) {
    const int along = alike ? own : axis;
    require(std::cmp_equal(weights.extent(own), extents[along]), "keyfold::weighted: weights has ",
            weights.extent(own), " rows, but values has ", extents[along], " along axis ", along);
  }
  return computed_with(
      ReadWeighted<Values, Weights, alike>{values, weights, axis, !alike && !given_axis}, extents);
}

} // namespace detail

/// Pairs two views, as the values of a call. `weights` has the shape of `values`, or is one vector
/// that runs along an axis, which must be given unless it and the call's axis are 0. Nothing is
/// copied.
template <detail::AnyView Values, detail::AnyView Weights>
auto weighted(const Values& values, const Weights& weights, std::optional<int> given_axis = {}) {
  return detail::add_weights(values, detail::extents_of(values), weights, given_axis);
}

} // namespace keyfold
