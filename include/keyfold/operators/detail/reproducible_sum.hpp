#pragma once

// Sums that are exactly associative, after Demmel and Nguyen's binned sums.
//
// The exponents are cut, once and for all, into ranges of 40 bits, the *limbs*. A value has one
// digit in each limb, which depends on the value alone. A sum adds up the digits of each limb as
// integers, and keeps only the few limbs from the highest that any value has reached. Nothing
// carries from limb to limb, so what a kept limb holds does not depend on when the lower ones were
// dropped.

#include <keyfold/detail/base/compat.hpp>
#include <keyfold/operators/detail/reproducible_terms.hpp>

namespace keyfold::detail {

inline constexpr int limb_bits = 40;

/// The level of a sum is the highest of its values'. Most levels number a limb.
struct SumLevel {
  static constexpr int empty = 0;
  static constexpr int negative_zero = 1;
  static constexpr int zero = 2;
  static constexpr int of_one = 100;
  static constexpr int least_of_double = of_one - 25; ///< its third limb has the last subnormal bit
  static constexpr int not_finite = 1000; ///< limb 0 counts +inf and NaN, limb 1 -inf and NaN

  KOKKOS_FUNCTION static bool is_limb(int level) { return zero < level && level < not_finite; }

  /// The exponent of a limb's last bit. 1 is in the middle of a limb, so most data stay in that.
  KOKKOS_FUNCTION static int unit(int level) {
    return (level - of_one) * limb_bits - limb_bits / 2;
  }

  /// The highest limb in which a value with this exponent is half a unit or more.
  KOKKOS_FORCEINLINE_FUNCTION static int of_exponent(int exponent) {
    return static_cast<unsigned>(exponent + 1 - unit(0)) / limb_bits;
  }

  /// Of x 2^exponent.
  KOKKOS_FORCEINLINE_FUNCTION static int of(double x, int exponent = 0) {
    if (!is_finite(x))
      return not_finite;
    if (x == 0)
      return bits_of(x) < 0 ? negative_zero : zero;
    return of_exponent(exponent_of(x) + exponent);
  }

  KOKKOS_FORCEINLINE_FUNCTION static int of_double(double x) {
    const int level = of(x);
    return level > zero ? greater(level, int{least_of_double}) : level;
  }
};

/// Moves the window of limbs up to `level`.
template <int K, class... Digit>
KOKKOS_FORCEINLINE_FUNCTION void raise_level(int& own, int level, Digit (&... limbs)[K]) {
  const int steps = own > SumLevel::zero ? lesser(level - own, K) : 0;
  own = level;
  KEYFOLD_UNROLL(1)
  for (int step = 0; step < steps; ++step) {
    for (int k = K - 1; k > 0; --k)
      ((limbs[k] = limbs[k - 1]), ...);
    ((limbs[0] = 0), ...);
  }
}

/// A sum of up to 2^52 rows in K limbs of 96 bits, the highest first. All zeros is the empty sum.
template <int K>
struct LimbSums {
  std::uint64_t low[K];
  std::int32_t high[K];
  std::int32_t level;

  /// What a sum whose level is not a limb comes to.
  KOKKOS_FUNCTION double special_value() const {
    if (level != SumLevel::not_finite)
      return level == SumLevel::negative_zero ? -0.0 : 0.0;
    return low[1] == 0 ? highest<double> : low[0] == 0 ? lowest<double> : not_a_number;
  }
};

template <int K>
KOKKOS_FORCEINLINE_FUNCTION LimbSums<K> merged(LimbSums<K> a, LimbSums<K> b) {
  const int level = greater(a.level, b.level);
  if (a.level != b.level && lesser(a.level, b.level) > SumLevel::zero) [[unlikely]] {
    raise_level(a.level, level, a.low, a.high);
    raise_level(b.level, level, b.low, b.high);
  }
  a.level = level;
  for (int k = 0; k < K; ++k)
    DefaultBackend::add_wide(a.high[k], a.low[k], b.high[k], b.low[k]);
  return a;
}

} // namespace keyfold::detail
