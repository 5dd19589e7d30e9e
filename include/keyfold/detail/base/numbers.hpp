#pragma once

// What the built-in operators need to know of the number types.

#include <keyfold/half.hpp>

#include <cfloat>
#include <cmath>
#include <limits>
#include <type_traits>

namespace keyfold::detail {

template <class T>
concept Complex = requires(const T z) {
  typename T::value_type;
  z.imag();
};

template <class T>
concept Floating = std::is_floating_point_v<T> || std::is_same_v<T, half>;

template <class T>
concept Number = std::is_integral_v<T> || Floating<T> || Complex<T>;

template <class T>
inline constexpr bool is_weighted = false;

template <class T>
concept HasWeight = is_weighted<std::remove_const_t<T>>;

template <class T>
inline constexpr bool is_paired = false;

/// A value without its weight, if it has one.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION auto& value_of(T& row) {
  if constexpr (HasWeight<T>)
    return row.value;
  else
    return row;
}

template <class T>
using Unweighted = std::remove_cvref_t<decltype(value_of(std::declval<T&>()))>;

/// The type of a complex number's parts, or else the type itself.
template <class T>
struct PartOf : std::type_identity<T> {};
template <Complex T>
struct PartOf<T> : std::type_identity<typename T::value_type> {};

/// True if converting would drop a fraction or an imaginary part.
template <class From, class To>
inline constexpr bool loses_its_kind =
    Complex<From> ? Number<To> && !Complex<To> : Floating<From> && std::is_integral_v<To>;

/// The type that arithmetic on T is done in.
template <class T>
using Arithmetic = std::conditional_t<std::is_same_v<T, half>, float, T>;

/// The type that statistics of T are taken in.
template <class T>
using Precise = std::conditional_t<Complex<Unweighted<T>>, Kokkos::complex<double>, double>;

template <class To, class From>
KOKKOS_FORCEINLINE_FUNCTION To convert(const From& from) {
  if constexpr (std::is_same_v<To, From>)
    return from;
  else if constexpr (Complex<To> && Complex<From>)
    return To(convert<typename To::value_type>(from.real()),
              convert<typename To::value_type>(from.imag()));
  else if constexpr (Complex<To>)
    return To(convert<typename To::value_type>(from), 0);
  else
    return static_cast<To>(from); // NOLINT(bugprone-signed-char-misuse): int8_t is a number
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool is_nan(const T& value) {
  if constexpr (HasWeight<T>)
    return is_nan(value.value) || is_nan(value.weight);
  else if constexpr (is_paired<T>)
    return is_nan(value.x) || is_nan(value.y);
  else if constexpr (Complex<T>)
    return is_nan(value.real()) || is_nan(value.imag());
  else if constexpr (Floating<T>)
    return value != value; // NOLINT(misc-redundant-expression)
  else
    return false;
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool is_finite(const T& value) {
  if constexpr (Complex<T>)
    return is_finite(value.real()) && is_finite(value.imag());
  else
    return ::fabs(value) <= DBL_MAX;
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool is_nonzero(const T& value) {
  if constexpr (Complex<T>)
    return value.real() != 0 || value.imag() != 0;
  else
    return value != 0;
}

// As variables, because device code may not call the functions of std::numeric_limits.
template <class T>
inline constexpr T highest = std::numeric_limits<T>::has_infinity
                                 ? std::numeric_limits<T>::infinity()
                                 : std::numeric_limits<T>::max();
template <class T>
inline constexpr T lowest = std::numeric_limits<T>::has_infinity
                                ? -std::numeric_limits<T>::infinity()
                                : std::numeric_limits<T>::lowest();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// NaN for the types that have one, and a zeroed value for the others.
template <class T>
KOKKOS_FUNCTION T no_value() {
  if constexpr (Floating<T> || Complex<T>)
    return convert<T>(double{not_a_number});
  else
    return T{};
}

/// |z|, with the same bits on every back end, which `hypot` does not promise.
template <Complex T>
KOKKOS_FUNCTION double magnitude(const T& z) {
  if (is_nan(z))
    return not_a_number;
  const double x = ::fabs(static_cast<double>(z.real()));
  const double y = ::fabs(static_cast<double>(z.imag()));
  const double larger = greater(x, y);
  const double scale = larger > 0x1p500 ? 0x1p-600 : larger < 0x1p-500 ? 0x1p600 : 1;
  const double a = larger * scale;
  const double b = lesser(x, y) * scale;
  return ::sqrt(::fma(a, a, b * b)) / scale;
}

} // namespace keyfold::detail
