#pragma once

// Values and their products without rounding, overflow or underflow.

#include <keyfold/detail/backend/warp.hpp>
#include <keyfold/operators/detail/scaled_number.hpp>

namespace keyfold::detail {

/// The sum of the pieces, times 2^exponent. The first piece is the largest and at least 1 in
/// magnitude; or it is 0, infinite or NaN, and the others do not count.
template <int Pieces>
struct ExactTerm {
  double piece[Pieces];
  int exponent;
};

template <class T>
concept LongInteger = std::is_integral_v<T> && sizeof(T) == 8;

/// Any double or 64-bit integer, as the nearest double and the rest.
struct SplitNumber {
  double high;
  double low;
};

/// The same number as a double or, if it may not fit one, as an ExactTerm.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION auto exactly(const T& value) {
  if constexpr (LongInteger<T>) {
    const T low = value & 0xffff;
    const ScaledDouble sum = two_sum(static_cast<double>(value - low), static_cast<double>(low));
    return ExactTerm<2>{{sum.high, sum.low}, 0};
  } else if constexpr (Number<T>) {
    static_assert(sizeof(T) <= sizeof(double), "keyfold: Reproducible takes no long double");
    if constexpr (std::is_same_v<T, float>)
      return DefaultBackend::widen(value);
    else
      return convert<double>(value);
  } else {
    return value;
  }
}

KOKKOS_FORCEINLINE_FUNCTION ExactTerm<1> term_of(double x) {
  if (x == 0 || !is_finite(x))
    return {{x}, 0};
  // Only a subnormal needs this, but icpx 2025 gets a test for that wrong on the device, if x < 0.
  const int boost = exponent_of(x) < 0 ? 64 : 0;
  const double normal = x * power_of_two(boost);
  const int exponent = exponent_of(normal);
  return {{bit_cast<double>(bits_of(normal) - exponent * (std::int64_t{1} << 52))},
          exponent - boost};
}

KOKKOS_FORCEINLINE_FUNCTION ExactTerm<2> term_of(const SplitNumber& number) {
  if (number.low != 0) // and so `high` is above 1
    return {{number.high, number.low}, 0};
  const ExactTerm<1> term = term_of(number.high);
  return {{term.piece[0], 0}, term.exponent};
}

template <int Pieces>
KOKKOS_FORCEINLINE_FUNCTION ExactTerm<Pieces> term_of(const ExactTerm<Pieces>& term) {
  return term;
}

template <int A, int B>
KOKKOS_FORCEINLINE_FUNCTION ExactTerm<2 * A * B> operator*(const ExactTerm<A>& a,
                                                           const ExactTerm<B>& b) {
  ExactTerm<2 * A * B> product{{}, a.exponent + b.exponent};
  for (int i = 0; i < A * B; ++i) {
    const double x = a.piece[i / B];
    const double y = b.piece[i % B];
    product.piece[2 * i] = x * y;
    product.piece[2 * i + 1] = ::fma(x, y, -product.piece[2 * i]);
  }
  return product;
}

} // namespace keyfold::detail
