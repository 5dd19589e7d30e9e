#pragma once

// From what callers pass (views, functors, tuples of views) to layouts and lines.

#include <keyfold/computed.hpp>
#include <keyfold/detail/arguments/lines.hpp>
#include <keyfold/detail/base/compat.hpp>
#include <keyfold/workspace.hpp>

#include <tuple>

namespace keyfold::detail {

template <class T>
inline constexpr bool is_computed = false;
template <class Functor, int Rank>
inline constexpr bool is_computed<Computed<Functor, Rank>> = true;

template <class T>
inline constexpr int rank_of = view_rank<T>;
template <class Functor, int Rank>
inline constexpr int rank_of<Computed<Functor, Rank>> = Rank;

template <class T, int Least, int Most = Least>
inline constexpr bool has_rank = (rank_of<T> >= Least) && (Most >= rank_of<T>);

template <class Space, class View>
inline constexpr bool can_reach =
    Kokkos::SpaceAccessibility<Space, typename View::memory_space>::accessible;

template <class View, class Exec>
concept ViewOn = AnyView<View> && has_rank<View, 0, max_rank> && can_reach<Exec, View>;

template <class View, class Exec>
concept VectorOn = ViewOn<View, Exec> && has_rank<View, 1>;

template <class View, class Exec>
concept IntegersOn = ViewOn<View, Exec> && std::is_integral_v<typename View::value_type>;

template <class View, class Exec>
concept IndicesOn = IntegersOn<View, Exec> && has_rank<View, 1>;

template <class T, class Exec>
concept ReadableOn = ViewOn<T, Exec> || is_computed<T>;

/// A view that `Exec` can read, or a Computed, of rank 1 to 4.
template <class T, class Exec>
concept InputOn = ReadableOn<T, Exec> && has_rank<T, 1, max_rank>;

template <class T, class Exec>
concept KeysOn = ReadableOn<T, Exec> && has_rank<T, 1>;

template <class View, class Exec>
concept WritableOn = ViewOn<View, Exec> && !std::is_const_v<typename View::value_type>;

template <class T, class Exec>
inline constexpr bool are_writable = false;
template <class... T, class Exec>
inline constexpr bool are_writable<std::tuple<T...>, Exec> =
    std::conjunction_v<std::bool_constant<WritableOn<std::remove_cvref_t<T>, Exec>>...>;

/// A view that `Exec` can write, or a std::tuple of them for fused operators.
template <class T, class Exec>
concept OutputOn = WritableOn<T, Exec> || are_writable<T, Exec>;

/// Empty for other types, since clang may ask for it before it checks a call's constraints.
template <class T>
struct ItemOf {};
template <class T>
requires requires { typename T::non_const_value_type; }
struct ItemOf<T> {
  using type = typename T::non_const_value_type;
};
template <class Functor, int Rank>
struct ItemOf<Computed<Functor, Rank>> {
  using type = FunctorResult<Functor, Rank>;
};
template <class T>
using item_of = typename ItemOf<T>::type;

template <class T, class Exec>
concept IntegerKeysOn = KeysOn<T, Exec> && std::is_integral_v<item_of<T>>;

template <class Output>
inline constexpr int views_in = 1;
template <class... Views>
inline constexpr int views_in<std::tuple<Views...>> = sizeof...(Views);

template <AnyView View>
const View& first_view(const View& view) {
  return view;
}
template <class... Views>
const auto& first_view(const std::tuple<Views...>& views) {
  return std::get<0>(views);
}

template <class Exec, AnyView View>
Layout layout_of(const View& view) {
  Layout layout{.extents = {view_rank<View>},
                .address = reinterpret_cast<std::uintptr_t>(view.data()),
                .item_bytes = sizeof(typename View::value_type)};
  if constexpr (view_rank<View> != 0) {
    for (int axis = 0; axis < view_rank<View>; ++axis) {
      layout.extents.sizes[axis] = view.extent(axis);
      layout.strides[axis] = view.extent(axis) > 1 ? view.stride(axis) : 1;
    }
  }
  return layout;
}

/// A functor most likely reads views of the back end's own layout, so it is walked in that order,
/// unless it gives a whole row at once.
template <class Exec, class Functor, int Rank>
Layout layout_of(const Computed<Functor, Rank>& computed) {
  constexpr bool left =
      std::is_same_v<typename Exec::array_layout, Kokkos::LayoutLeft> && !splits_rows<Functor>;
  Layout layout{.extents = {Rank}};
  for (int axis = 0; axis < Rank; ++axis) {
    require(computed.extents[axis] >= 0, "keyfold::Computed: extent ", axis, " is ",
            computed.extents[axis], ", but must be at least 0");
    layout.extents.sizes[axis] = computed.extents[axis];
    layout.strides[axis] = left ? axis + 1 : Rank - axis;
  }
  return layout;
}

template <class T>
Lines<T> lines_at(T* data, const Layout& layout, const Axes& axes) {
  return {data, layout.strides[axes.along()], axes.strides(layout)};
}

template <class Exec, AnyView View>
auto input_lines(const View& view, const Axes& axes) {
  return lines_at<const typename View::value_type>(view.data(), layout_of<Exec>(view), axes);
}

template <class Exec, class Functor, int Rank>
ComputedLines<Functor, Rank> input_lines(const Computed<Functor, Rank>& computed,
                                         const Axes& axes) {
  return {computed.functor, axes.along(), axes.across(0), axes.across(1), axes.across(2)};
}

template <AnyView Vector>
StridedLine<const typename Vector::value_type> only_line(const Vector& vector) {
  return {vector.data(), static_cast<std::int64_t>(vector.stride(0))};
}

/// The lines of each output view, under the layout that `check(layout)` returns for it.
template <class Exec, class Check, AnyView View, class... Others>
auto zip_outputs(const Axes& axes, const Check& check, const View& view, const Others&... others) {
  const auto first = lines_at(view.data(), check(layout_of<Exec>(view)), axes);
  if constexpr (sizeof...(Others) == 0) {
    return first;
  } else {
    const auto rest = zip_outputs<Exec>(axes, check, others...);
    return Zipped<std::remove_const_t<decltype(first)>, std::remove_const_t<decltype(rest)>>{first,
                                                                                             rest};
  }
}

template <class Exec, class Output, class Check>
auto output_lines(const Output& out, const Axes& axes, const Check& check) {
  if constexpr (AnyView<Output>)
    return zip_outputs<Exec>(axes, check, out);
  else
    return std::apply(
        [&](const auto&... views) { return zip_outputs<Exec>(axes, check, views...); }, out);
}

template <class T, int Rank>
struct Pointers {
  using type = typename Pointers<T*, Rank - 1>::type;
};
template <class T>
struct Pointers<T, 0> {
  using type = T;
};

/// A view whose layout says in which order its axes lie.
template <class View>
concept OrdersAxes = AnyView<View> && has_rank<View, 2, max_rank> &&
    !std::is_same_v<typename View::array_layout, Kokkos::LayoutStride>;

template <class Exec, class Values>
struct LayoutLike {
  using type = typename Exec::array_layout;
};
template <class Exec, OrdersAxes Values>
struct LayoutLike<Exec, Values> {
  using type = typename Values::array_layout;
};

} // namespace keyfold::detail
