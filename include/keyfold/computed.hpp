#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace keyfold {
namespace detail {

template <class Functor, int Rank, class... Indices>
inline constexpr bool takes_indices = takes_indices<Functor, Rank - 1, std::int64_t, Indices...>;
template <class Functor, class... Indices>
inline constexpr bool takes_indices<Functor, 0, Indices...> =
    std::is_invocable_v<const Functor&, Indices...>;

} // namespace detail

/// Values that a functor gives from their indices, in place of a view of these extents:
///
///     Computed{KOKKOS_LAMBDA(std::int64_t i, std::int64_t d) { return m(i) * v(i, d); }, n, 3}
///
/// The functor may be called more than once for an index, and must give the same each time.
template <class Functor, int Rank>
struct Computed {
  static_assert(detail::takes_indices<Functor, Rank>,
                "keyfold: a Computed's functor must be const, and take one index for each extent");

  template <std::integral... Extents>
  explicit Computed(const Functor& function, Extents... sizes)
      : functor(function), extents{static_cast<std::int64_t>(sizes)...} {}

  Functor functor;
  std::array<std::int64_t, Rank> extents;
};

template <class Functor, class... Extents>
Computed(Functor, Extents...) -> Computed<Functor, sizeof...(Extents)>;

} // namespace keyfold
