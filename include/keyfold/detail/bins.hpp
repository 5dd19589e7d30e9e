#pragma once

// Sums that are exactly associative, after Demmel and Nguyen's binned sums.
//
// The exponents are cut, once and for all, into bins of 40 bits. A value has one digit in each bin,
// which depends on the value alone. A sum adds up the digits of each bin as integers, and keeps
// only the few bins from the highest that any value has reached. Nothing carries from bin to bin,
// so what a kept bin holds does not depend on when the lower ones were dropped.

#include <keyfold/detail/compat.hpp>
#include <keyfold/detail/terms.hpp>

namespace keyfold::detail {

inline constexpr int bin_bits = 40;

/// The level of a sum is the highest of its values'. Most levels number a bin.
struct Level {
  static constexpr int empty = 0;
  static constexpr int negative_zero = 1;
  static constexpr int zero = 2;
  static constexpr int of_one = 100;
  static constexpr int least_of_double = of_one - 25; ///< its third bin has the last subnormal bit
  static constexpr int not_finite = 1000; ///< bin 0 counts +inf and NaN, bin 1 -inf and NaN

  KOKKOS_FUNCTION static bool is_bin(int level) { return zero < level && level < not_finite; }

  /// The exponent of a bin's last bit. 1 is in the middle of a bin, so most data stay in that.
  KOKKOS_FUNCTION static int unit(int level) { return (level - of_one) * bin_bits - bin_bits / 2; }

  /// The highest bin in which a value with this exponent is half a unit or more.
  KOKKOS_FORCEINLINE_FUNCTION static int of_exponent(int exponent) {
    return static_cast<unsigned>(exponent + 1 - unit(0)) / bin_bits;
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

/// Moves the window of bins up to `level`.
template <int K, class... Digit>
KOKKOS_FORCEINLINE_FUNCTION void raise_level(int& own, int level, Digit (&... bins)[K]) {
  const int steps = own > Level::zero ? lesser(level - own, K) : 0;
  own = level;
  KEYFOLD_UNROLL(1)
  for (int step = 0; step < steps; ++step) {
    for (int k = K - 1; k > 0; --k)
      ((bins[k] = bins[k - 1]), ...);
    ((bins[0] = 0), ...);
  }
}

/// A sum of up to 2^52 rows in K bins of 96 bits, the highest first. All zeros is the empty sum.
template <int K>
struct Bins {
  std::uint64_t low[K];
  std::int32_t high[K];
  std::int32_t level;

  /// What a sum whose level is not a bin comes to.
  KOKKOS_FUNCTION double special_value() const {
    if (level != Level::not_finite)
      return level == Level::negative_zero ? -0.0 : 0.0;
    return low[1] == 0 ? highest<double> : low[0] == 0 ? lowest<double> : not_a_number;
  }
};

template <int K>
KOKKOS_FORCEINLINE_FUNCTION Bins<K> merged(Bins<K> a, Bins<K> b) {
  const int level = greater(a.level, b.level);
  if (a.level != b.level && lesser(a.level, b.level) > Level::zero) [[unlikely]] {
    raise_level(a.level, level, a.low, a.high);
    raise_level(b.level, level, b.low, b.high);
  }
  a.level = level;
  for (int k = 0; k < K; ++k) {
    const auto whole = [k](const Bins<K>& x) { return __uint128_t(x.high[k]) << 64 | x.low[k]; };
    const __uint128_t sum = whole(a) + whole(b);
    a.low[k] = static_cast<std::uint64_t>(sum);
    a.high[k] = static_cast<std::int32_t>(sum >> 64);
  }
  return a;
}

/// The exponent and the first bits of the fraction, which are enough to tell a value's level.
KOKKOS_FORCEINLINE_FUNCTION std::int32_t magnitude_word(double x) {
  return static_cast<std::int32_t>(bits_of(x) >> 32) & 0x7fffffff;
}

/// Adds the digits of `x`, which is in units of the first bin. Adding 1.5 * 2^52 units rounds to a
/// whole number of them and leaves that in the low bits, so each digit comes with a fixed bias.
template <int K>
KOKKOS_FORCEINLINE_FUNCTION void add_biased_digits(std::uint64_t (&sums)[K], double x) {
  double shifter = 0x1.8p52;
  for (int k = 0; k < K; ++k, shifter *= 0x1p-40) {
    const double shifted = x + shifter;
    sums[k] += bit_cast<std::uint64_t>(shifted);
    x -= shifted - shifter;
  }
}

template <int K>
KOKKOS_FORCEINLINE_FUNCTION void remove_bias(std::uint64_t (&sums)[K], int count) {
  double shifter = 0x1.8p52;
  for (int k = 0; k < K; ++k, shifter *= 0x1p-40)
    sums[k] -= count * bit_cast<std::uint64_t>(shifter);
}

/// Bins of 64 bits, which have room for a batch of rows. It takes doubles or Terms, never both.
template <int K>
class BinBatch {
public:
  KOKKOS_FORCEINLINE_FUNCTION void add(double x) {
    if (const std::int32_t word = magnitude_word(x); word >= limit_) {
      if (level_ <= Level::zero && is_middling(word)) { // the first value, as a rule
        fit_to(Level::of_exponent((word >> 20) - exponent_bias));
      } else [[unlikely]] {
        if (!admit(x, Level::of_double(x)))
          return;
        fit_to(level_);
      }
    }
    add_biased_digits(sums_, x * scale_);
    remove_bias(sums_, 1);
  }

  template <int Pieces>
  KOKKOS_FORCEINLINE_FUNCTION void add(const Term<Pieces>& term) {
    if (!admit(term.piece[0], Level::of(term.piece[0], term.exponent)))
      return;
    // At the floor no digit is left, yet no piece is subnormal.
    const double scale = power_of_two(greater(term.exponent - Level::unit(level_), -500));
    for (const double piece : term.piece)
      add_biased_digits(sums_, piece * scale);
    remove_bias(sums_, Pieces);
  }

  KOKKOS_FORCEINLINE_FUNCTION Bins<K> settled() const {
    Bins<K> bins{{}, {}, level_};
    for (int k = 0; k < K; ++k) {
      bins.low[k] = sums_[k];
      bins.high[k] = static_cast<std::int64_t>(sums_[k]) < 0 ? -1 : 0;
    }
    return bins;
  }

  /// Becomes the sum of one row or more, in a loop with no branch, which vectorises. It takes the
  /// first value's level for that of all, and goes round again if that was wrong. Returns false,
  /// and means nothing, if all values are next to 0 or one is not finite.
  template <class Rows>
  KOKKOS_FORCEINLINE_FUNCTION bool take_all(const Rows& rows) {
    std::int32_t largest = greater(magnitude_word(exactly(rows.front())), int{least_middling});
    while (is_middling(largest)) {
      fit_to(Level::of_exponent((largest >> 20) - exponent_bias));
      std::uint64_t sums[K] = {};
      largest = 0;
      rows.each([&, scale = scale_](const auto& value, std::int64_t /*row*/) {
        const double x = exactly(value);
        largest = greater(largest, magnitude_word(x));
        add_biased_digits(sums, x * scale);
      });
      if (largest < limit_) {
        remove_bias(sums, rows.count);
        for (int k = 0; k < K; ++k)
          sums_[k] = sums[k];
        return largest != 0;
      }
    }
    return false;
  }

private:
  static constexpr std::int32_t least_middling = 0x200000;

  /// Whether a value is finite, and large enough for its exponent to tell its level.
  KOKKOS_FORCEINLINE_FUNCTION static bool is_middling(std::int32_t word) {
    return least_middling <= word && word < 0x7ff00000;
  }

  /// Makes room for a value, and tells whether it has digits to add.
  KOKKOS_FORCEINLINE_FUNCTION bool admit(double x, int level) {
    if (level > level_)
      raise_level(level_, level, sums_);
    if (level_ != Level::not_finite)
      return level > Level::zero;
    limit_ = 0;
    sums_[0] += x < highest<double> ? 0 : 1;
    sums_[1] += x > lowest<double> ? 0 : 1;
    return false;
  }

  KOKKOS_FORCEINLINE_FUNCTION void fit_to(int level) {
    level_ = level;
    const int beyond = lesser(Level::unit(level_ + 1) - 1, int{not_finite_exponent});
    limit_ = (beyond + exponent_bias) << 20;
    scale_ = power_of_two(-Level::unit(level_));
  }

  std::uint64_t sums_[K] = {};
  int level_ = Level::empty;
  std::int32_t limit_ = 0; ///< doubles with a lower magnitude word fit the level as it is
  double scale_ = 0;       ///< takes them to units of the first bin
};

} // namespace keyfold::detail
