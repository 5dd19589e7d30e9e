#pragma once

// Takes values into limbs, a batch of rows at a time.

#include <keyfold/operators/detail/reproducible_sum.hpp>

namespace keyfold::detail {

/// The exponent and the first bits of the fraction, which are enough to tell a value's level.
KOKKOS_FORCEINLINE_FUNCTION std::int32_t magnitude_word(double x) {
  return static_cast<std::int32_t>(bits_of(x) >> 32) & 0x7fffffff;
}

inline constexpr std::int32_t least_middling = 0x200000;

/// Whether a value is finite, and large enough for its exponent to tell its level.
KOKKOS_FORCEINLINE_FUNCTION bool is_middling(std::int32_t word) {
  return least_middling <= word && word < 0x7ff00000;
}

KOKKOS_FORCEINLINE_FUNCTION int level_of_middling(std::int32_t word) {
  return SumLevel::of_exponent((word >> 20) - exponent_bias);
}

/// The least magnitude word of a level, or else that of infinity.
KOKKOS_FORCEINLINE_FUNCTION std::int32_t least_word(int level) {
  return (lesser(SumLevel::unit(level) - 1, int{not_finite_exponent}) + exponent_bias) << 20;
}

/// Adds the digits of a value that is in units of the first limb. Adding 1.5 * 2^52 units rounds to
/// a whole number of them and leaves that in the low bits, so each digit comes with a fixed bias.
template <class Sum, int K, class Real>
KOKKOS_FORCEINLINE_FUNCTION void add_biased_digits(Sum (&sums)[K], const Real& scaled) {
  Real x = scaled;
  double shifter = 0x1.8p52;
  for (int k = 0; k < K; ++k, shifter *= 0x1p-40) {
    const Real shifted = x + shifter;
    Sum digits; // `bit_cast` would return a vector, which only some functions may
    memcpy(&digits, &shifted, sizeof digits);
    sums[k] += digits;
    x -= shifted - shifter;
  }
}

template <int K>
KOKKOS_FORCEINLINE_FUNCTION void remove_bias(std::uint64_t (&sums)[K], int count) {
  double shifter = 0x1.8p52;
  for (int k = 0; k < K; ++k, shifter *= 0x1p-40)
    sums[k] -= count * bit_cast<std::uint64_t>(shifter);
}

struct AddBiasedDigits {
  template <class Sums, class Real>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Sums& sums, const Real& scaled) const {
    add_biased_digits(sums, scaled);
  }
};

template <class Rows>
concept ReadInVectors = requires {
  typename Rows::Choice;
};

/// Adds up the digits of rows that `scale` takes to units of the first limb, in a loop with no
/// branch. Returns their largest magnitude word.
template <int K, class Rows>
KOKKOS_FORCEINLINE_FUNCTION std::int32_t sum_digits(std::uint64_t (&sums)[K], const Rows& rows,
                                                    double scale) {
  std::int32_t largest = 0;
  if constexpr (ReadInVectors<Rows>)
    if (Rows::Choice::with_loops([&](auto loops) {
          constexpr int lanes = loops.vector_bytes / sizeof(double);
          largest = loops.sum_scaled(sums, rows.values, rows.count, scale, rows.read_ahead,
                                     AddBiasedDigits{});
          remove_bias(sums, static_cast<int>(divide_up(rows.count, lanes)) * lanes);
        }))
      return largest;
  rows.each([&](const auto& value, std::int64_t /*row*/) {
    const double x = exactly(value);
    largest = greater(largest, magnitude_word(x));
    add_biased_digits(sums, x * scale);
  });
  remove_bias(sums, rows.count);
  return largest;
}

template <int K>
KOKKOS_FORCEINLINE_FUNCTION LimbSums<K> widened(const std::uint64_t (&sums)[K], int level) {
  LimbSums<K> limbs{{}, {}, level};
  for (int k = 0; k < K; ++k) {
    limbs.low[k] = sums[k];
    limbs.high[k] = static_cast<std::int64_t>(sums[k]) < 0 ? -1 : 0;
  }
  return limbs;
}

/// Limbs of 64 bits, with room for a batch of rows. It takes doubles or ExactTerms, never both.
template <int K>
class LimbBatch {
public:
  KOKKOS_FORCEINLINE_FUNCTION void add(double x) {
    if (const std::int32_t word = magnitude_word(x); word >= limit_) {
      if (level_ <= SumLevel::zero && is_middling(word)) { // the first value, as a rule
        fit_to(level_of_middling(word));
      } else [[unlikely]] {
        if (!admit(x, SumLevel::of_double(x)))
          return;
        fit_to(level_);
      }
    }
    add_biased_digits(sums_, x * scale_);
    remove_bias(sums_, 1);
  }

  template <int Pieces>
  KOKKOS_FORCEINLINE_FUNCTION void add(const ExactTerm<Pieces>& term) {
    if (!admit(term.piece[0], SumLevel::of(term.piece[0], term.exponent)))
      return;
    // At the floor no digit is left, yet no piece is subnormal.
    const double scale = power_of_two(greater(term.exponent - SumLevel::unit(level_), -500));
    for (const double piece : term.piece)
      add_biased_digits(sums_, piece * scale);
    remove_bias(sums_, Pieces);
  }

  KOKKOS_FORCEINLINE_FUNCTION LimbSums<K> settled() const { return widened(sums_, level_); }

  /// Becomes the sum of one row or more, all at once. It takes the first value's level for that
  /// of all, and goes round again if that was wrong. Returns false, and means nothing, if all
  /// values are next to 0 or one is not finite.
  template <class Rows>
  KOKKOS_FORCEINLINE_FUNCTION bool take_all(const Rows& rows) {
    std::int32_t largest = greater(magnitude_word(exactly(rows.front())), int{least_middling});
    while (is_middling(largest)) {
      fit_to(level_of_middling(largest));
      std::uint64_t sums[K] = {};
      largest = sum_digits(sums, rows, scale_);
      if (largest < limit_) {
        for (int k = 0; k < K; ++k)
          sums_[k] = sums[k];
        return largest != 0;
      }
    }
    return false;
  }

private:
  /// Makes room for a value, and tells whether it has digits to add.
  KOKKOS_FORCEINLINE_FUNCTION bool admit(double x, int level) {
    if (level > level_)
      raise_level(level_, level, sums_);
    if (level_ != SumLevel::not_finite)
      return level > SumLevel::zero;
    limit_ = 0;
    sums_[0] += x < highest<double> ? 0 : 1;
    sums_[1] += x > lowest<double> ? 0 : 1;
    return false;
  }

  KOKKOS_FORCEINLINE_FUNCTION void fit_to(int level) {
    level_ = level;
    limit_ = least_word(level + 1);
    scale_ = power_of_two(-SumLevel::unit(level));
  }

  std::uint64_t sums_[K] = {};
  int level_ = SumLevel::empty;
  std::int32_t limit_ = 0; ///< doubles with a lower magnitude word fit the level as it is
  double scale_ = 0;       ///< takes them to units of the first limb
};

// A table's rows come one at a time, so they go straight into its sums, with no batch.

template <int K, class Term>
KOKKOS_FORCEINLINE_FUNCTION void add_term(LimbBatch<K>& batch, const Term& term) {
  batch.add(term);
}

template <int K, class Term>
KEYFOLD_OUT_OF_LINE void add_at_any_level(LimbSums<K>& sum, Term term) {
  LimbBatch<K> batch;
  batch.add(term);
  sum = merged(sum, batch.settled());
}

/// At such a level, no piece of a product that has a digit can be subnormal.
KOKKOS_FORCEINLINE_FUNCTION bool is_far_from_the_ends(int level) {
  constexpr int reach = 16;
  return static_cast<unsigned>(level - SumLevel::of_one + reach) <= 2 * reach;
}

/// A value of fewer units of a level than this does not raise it.
inline constexpr double most_in_level = 0x1p39;

/// Adds pieces, the largest first, if they fit the sum's level as it is.
template <int K, class... Piece>
KOKKOS_FORCEINLINE_FUNCTION bool add_at_own_level(LimbSums<K>& sum, double first, Piece... rest) {
  if (!is_far_from_the_ends(sum.level))
    return false;
  const double scale = power_of_two(-SumLevel::unit(sum.level));
  if (!(::fabs(first * scale) < most_in_level))
    return false;
  std::uint64_t digits[K] = {};
  add_biased_digits(digits, first * scale);
  (add_biased_digits(digits, rest * scale), ...);
  remove_bias(digits, 1 + sizeof...(rest));
  for (int k = 0; k < K; ++k) {
    const std::uint64_t low = sum.low[k] + digits[k];
    sum.high[k] += (low < digits[k] ? 1 : 0) - static_cast<int>(digits[k] >> 63);
    sum.low[k] = low;
  }
  return true;
}

template <int K, class Term>
KOKKOS_FORCEINLINE_FUNCTION void add_term(LimbSums<K>& sum, const Term& term) {
  if constexpr (std::is_same_v<Term, double>)
    if (add_at_own_level(sum, term)) [[likely]]
      return;
  add_at_any_level(sum, term);
}

class LimbRowBatch;

/// The guess of a sum (see GuessFor): that all pieces have the level of the first value.
class GuessedSum {
public:
  using RowBatch = LimbRowBatch; ///< the like for a row of adjacent lines, on a CPU

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION GuessedSum(const T& first, std::int64_t /*first_row*/)
      : level_(level_of_middling(greater(magnitude_word(exactly(first)), int{least_middling}))),
        least_(least_word(level_)),
        width_(least_word(level_ + 1) - least_),
        scale_(power_of_two(-SumLevel::unit(level_))) {}

  KOKKOS_FORCEINLINE_FUNCTION void add(double x) {
    largest_ = greater(largest_, magnitude_word(x));
    add_biased_digits(sums_, x * scale_);
    remove_bias(sums_, 1);
  }

  KOKKOS_FORCEINLINE_FUNCTION bool is_right() const {
    return static_cast<std::uint32_t>(largest_ - least_) < width_;
  }
  KOKKOS_FORCEINLINE_FUNCTION LimbSums<3> state() const { return widened(sums_, level_); }

  KOKKOS_FORCEINLINE_FUNCTION void restart() {
    largest_ = 0;
    for (std::uint64_t& sum : sums_)
      sum = 0;
  }

private:
  int level_;
  std::int32_t least_;
  std::uint32_t width_;
  double scale_;
  std::int32_t largest_ = 0;
  std::uint64_t sums_[3] = {};
};

} // namespace keyfold::detail
