#pragma once

// The operators whose states the hardware can combine in place, field by field.

#include <keyfold/operators.hpp>

namespace keyfold::detail {

template <class Op>
struct Atomically {};

template <class Op>
concept HasAtomics = requires {
  &Atomically<Op>::combine;
};

template <class T>
concept AtomicNumber = std::is_arithmetic_v<T> &&(sizeof(T) == 4 || sizeof(T) == 8);

/// The integer of fixed width that is like T. Kokkos has only a slow loop for `long long` on CUDA.
template <class T>
using FixedWidth =
    std::conditional_t<sizeof(T) == 4,
                       std::conditional_t<std::is_signed_v<T>, std::int32_t, std::uint32_t>,
                       std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>;

template <class T>
KOKKOS_FORCEINLINE_FUNCTION FixedWidth<T>* as_fixed(T& integer) {
  return reinterpret_cast<FixedWidth<T>*>(&integer);
}

template <class T>
struct AddAtomically {
  KOKKOS_FORCEINLINE_FUNCTION static void combine(T& total, const T& state) {
    if constexpr (std::is_integral_v<T>)
      Kokkos::atomic_add(as_fixed(total), FixedWidth<T>{state});
    else
      Kokkos::atomic_add(&total, state);
  }
};

template <AtomicNumber T>
struct Atomically<Total<Add, T>> : AddAtomically<T> {};
template <>
struct Atomically<Count> : AddAtomically<std::int64_t> {};
template <>
struct Atomically<NonZero> : AddAtomically<std::int64_t> {};

template <class Value>
requires AtomicNumber<Precise<Value>>
struct Atomically<Average<Value>> {
  using State = typename Average<Value>::State;
  KOKKOS_FORCEINLINE_FUNCTION static void combine(State& total, const State& state) {
    AddAtomically<double>::combine(total.sum, state.sum);
    AddAtomically<decltype(state.count)>::combine(total.count, state.count);
  }
};

template <class Order, AtomicNumber T>
requires std::is_integral_v<T>
struct Atomically<Extremum<Order, T>> {
  KOKKOS_FORCEINLINE_FUNCTION static void combine(T& total, const T& state) {
    if constexpr (std::is_same_v<Order, Least>)
      Kokkos::atomic_fetch_min(as_fixed(total), FixedWidth<T>{state});
    else
      Kokkos::atomic_fetch_max(as_fixed(total), FixedWidth<T>{state});
  }
};

template <HasAtomics A, HasAtomics B>
struct Atomically<FusedPair<A, B>> {
  using State = typename FusedPair<A, B>::State;
  KOKKOS_FORCEINLINE_FUNCTION static void combine(State& total, const State& state) {
    Atomically<A>::combine(total.first, state.first);
    Atomically<B>::combine(total.rest, state.rest);
  }
};

template <class Op, class Value>
struct Atomically<Bound<Op, Value>> : Atomically<Op> {};
template <class Op>
struct Atomically<SkippingNan<Op>> : Atomically<Op> {};
template <class Op>
struct Atomically<ReplacingNan<Op>> : Atomically<Op> {};

} // namespace keyfold::detail
