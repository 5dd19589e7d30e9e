#pragma once

// A batch for the sums of many adjacent lines, which a CPU adds a row to in vectors.
//
// It keeps an array for each limb, and one of the scales that the sums' levels give. A row's
// products are split into digits as if each fitted its sum's level. The few that do not count as 0
// there, and go to their sums one at a time.

#include <keyfold/detail/fold/batch.hpp>
#include <keyfold/operators/detail/reproducible_batch.hpp>

namespace keyfold::detail {

class LimbRowBatch {
public:
  static constexpr int limbs = 3;
  static constexpr int words_per_line = limbs + 1;
  template <class Value>
  static constexpr bool takes = std::is_floating_point_v<Unweighted<Value>>;

  /// Begins a batch in `words`, for `width` adjacent sums.
  LimbRowBatch(std::uint64_t* words, LimbSums<limbs>* sums, std::int64_t width)
      : words_(words), sums_(sums), width_(width) {
    for (std::int64_t line = 0; line < width; ++line)
      restart(line);
  }

  bool is_full() const { return rows_ == batch_rows; }

  /// `add_alone(sum, value)` must leave the sum as it would be with no batch.
  template <class Row, class AddAlone>
  KEYFOLD_HOST_INLINE void add(const Row& row, AddAlone add_alone) {
    ++rows_;
    if (add_those_that_fit(row)) [[likely]]
      return;
    for (std::int64_t line = 0; line < width_; ++line) {
      const auto value = row.load(line);
      if (fits(product_of(value) * scale(line)) || changes_nothing(value, scale(line)))
        continue;
      const int level = sums_[line].level;
      add_alone(sums_[line], value);
      if (sums_[line].level != level) {
        settle(line, level);
        restart(line);
      }
    }
  }

  void end() const {
    for (std::int64_t line = 0; line < width_; ++line)
      settle(line, sums_[line].level);
  }

private:
  template <class Value>
  KEYFOLD_HOST_INLINE static double product_of(const Value& row) {
    if constexpr (HasWeight<Value>)
      return exactly(row.value) * row.weight;
    else
      return exactly(row);
  }

  KEYFOLD_HOST_INLINE static bool fits(double scaled) { return ::fabs(scaled) < most_in_level; }

  /// Whether it is a zero, for a sum that has a scale.
  template <class Value>
  KEYFOLD_HOST_INLINE static bool changes_nothing(const Value& row, double scale) {
    const bool is_zero = value_of(row) == 0;
    return is_zero & (product_of(row) < scale);
  }

  /// Returns whether no other needs to be added.
  template <class Row>
  KEYFOLD_HOST_INLINE bool add_those_that_fit(const Row& row) const {
    std::uint64_t* const words = words_;
    const std::int64_t width = width_;
    std::uint64_t all_fit = ~std::uint64_t{0};
    KEYFOLD_INDEPENDENT_TURNS
    for (std::int64_t line = 0; line < width; ++line) {
      const auto value = row.load(line);
      const double product = product_of(value);
      const auto scale = bit_cast<double>(words[limbs * width + line]);
      const std::uint64_t mask = fits(product * scale) ? ~std::uint64_t{0} : 0;
      const auto masked = [&](double piece) {
        return bit_cast<double>(bit_cast<std::uint64_t>(piece * scale) & mask);
      };
      all_fit &= mask | (changes_nothing(value, scale) ? ~std::uint64_t{0} : 0);

      std::uint64_t digits[limbs] = {};
      add_biased_digits(digits, masked(product));
      if constexpr (HasWeight<decltype(value)>) {
        add_biased_digits(digits, masked(::fma(exactly(value.value), value.weight, -product)));
        remove_bias(digits, 1);
      }
      for (int k = 0; k < limbs; ++k)
        words[k * width + line] += digits[k];
    }
    return all_fit != 0;
  }

  double scale(std::int64_t line) const { return bit_cast<double>(words_[limbs * width_ + line]); }

  /// A sum that is not finite takes all finite values as 0. One that is too near the ends of the
  /// exponents, or is 0, takes only zeros. One that a zero would change takes nothing.
  static double scale_for(int level) {
    return is_far_from_the_ends(level)     ? power_of_two(-SumLevel::unit(level))
           : level == SumLevel::not_finite ? 0
           : level >= SumLevel::zero       ? highest<double>
                                           : not_a_number;
  }

  /// Leaves a line no digits but the bias of the rows so far.
  void restart(std::int64_t line) const {
    std::uint64_t digits[limbs] = {};
    remove_bias(digits, -rows_);
    for (int k = 0; k < limbs; ++k)
      words_[k * width_ + line] = digits[k];
    words_[limbs * width_ + line] = bit_cast<std::uint64_t>(scale_for(sums_[line].level));
  }

  /// Adds a line's digits, which are of `level`, to its sum.
  void settle(std::int64_t line, int level) const {
    std::uint64_t digits[limbs];
    for (int k = 0; k < limbs; ++k)
      digits[k] = words_[k * width_ + line];
    remove_bias(digits, rows_);
    sums_[line] = merged(sums_[line], widened(digits, level));
  }

  std::uint64_t* words_;
  LimbSums<limbs>* sums_;
  std::int64_t width_;
  int rows_ = 0;
};

} // namespace keyfold::detail
