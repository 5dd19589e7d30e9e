#pragma once

#include <keyfold/detail/fold/batch.hpp>
#include <keyfold/operators/extrema.hpp>

namespace keyfold {

/// One result of Top, Bottom, ArgTop or ArgBottom, best first. It is no Kokkos::Array, since views
/// of those are special before Kokkos 4.4.
template <class T, int Count>
struct Ranking {
  T items[Count];

  KOKKOS_FUNCTION T& operator[](int place) { return items[place]; }
  KOKKOS_FUNCTION const T& operator[](int place) const { return items[place]; }
};

namespace detail {

template <class Value>
struct RankedValue {
  Value value{};
  std::int64_t row = -1; ///< negative while the place is empty
};

/// The steps on a list of the best values so far, best first, whose size may be known only at run
/// time. Of equal values the earlier comes first, so lists must be merged in the order of the rows.
template <class Order, class Value>
struct BestList {
  using Place = RankedValue<Value>;

  KOKKOS_FORCEINLINE_FUNCTION static bool goes_before(const Place& later, const Place& earlier) {
    return later.row >= 0 &&
           (earlier.row < 0 || Order::beats(score(later.value), score(earlier.value)));
  }

  KOKKOS_FORCEINLINE_FUNCTION static void insert(Place* list, int size, const Place& later) {
    if (!goes_before(later, list[size - 1]) || is_nan(later.value))
      return;
    int place = size - 1;
    for (; place > 0 && goes_before(later, list[place - 1]); --place)
      list[place] = list[place - 1];
    list[place] = later;
  }

  /// It counts how many of each list stay, and then merges those from the back, in place.
  KOKKOS_FORCEINLINE_FUNCTION static void merge(Place* list, int size, const Place* later) {
    int own = 0;
    int taken = 0;
    KEYFOLD_UNROLL(1)
    while (own + taken < size)
      ++(goes_before(later[taken], list[own]) ? taken : own);
    KEYFOLD_UNROLL(1)
    for (int place = size - 1; taken > 0; --place)
      list[place] =
          own > 0 && goes_before(later[taken - 1], list[own - 1]) ? list[--own] : later[--taken];
  }
};

template <class Order, class Value, int Size, bool GivesRows>
struct Best {
  using List = BestList<Order, Value>;
  using Item = std::conditional_t<GivesRows, std::int64_t, Value>;

  struct State {
    RankedValue<Value> places[Size];
  };

  KOKKOS_FUNCTION State identity() const { return {}; }

  KOKKOS_FUNCTION State lift(const Value& value, std::int64_t row) const {
    State state{};
    if (!is_nan(value))
      state.places[0] = {value, row};
    return state;
  }

  KOKKOS_FUNCTION State combine(State earlier, const State& later) const {
    List::merge(earlier.places, Size, later.places);
    return earlier;
  }

  /// Most rows lose to the last of the list, and then change nothing.
  KOKKOS_FORCEINLINE_FUNCTION void add(State& state, const Value& value, std::int64_t row) const {
    List::insert(state.places, Size, {value, row});
  }

  KOKKOS_FUNCTION Ranking<Item, Size> finish(const State& state) const {
    const Extremum<Order, Value> extremum;
    Ranking<Item, Size> results;
    for (int i = 0; i < Size; ++i) {
      const auto& [value, row] = state.places[i];
      if constexpr (GivesRows)
        results[i] = row;
      else
        results[i] = row >= 0 ? value : extremum.finish(extremum.identity());
    }
    return results;
  }
};

template <class Order, class Value, int Size, bool GivesRows>
struct Batching<Best<Order, Value, Size, GivesRows>>
    : BatchingByAdd<Best<Order, Value, Size, GivesRows>> {};

template <class Order, int Size, bool GivesRows>
class BestInOrder {
  friend Binder;
  using generic_operator = void;

  template <class Value, class Result>
  Best<Order, Value, Size, GivesRows> bind() const {
    static_assert(Number<Value> && Size > 0,
                  "keyfold: Top and Bottom need a count and numbers, and take no weights");
    return {};
  }
};

} // namespace detail

/// The `Count` greatest or least values, as a Ranking. The earlier row wins a tie,
/// and NaN is never chosen. Places that are left over hold what Max or Min of no values gives.
template <int Count>
struct Top : detail::BestInOrder<detail::Greatest, Count, false> {};
template <int Count>
struct Bottom : detail::BestInOrder<detail::Least, Count, false> {};

/// Their indices along the axis, and -1 in the places that are left over.
template <int Count>
struct ArgTop : detail::BestInOrder<detail::Greatest, Count, true> {};
template <int Count>
struct ArgBottom : detail::BestInOrder<detail::Least, Count, true> {};

} // namespace keyfold
