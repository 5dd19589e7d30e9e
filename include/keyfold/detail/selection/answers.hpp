#pragma once
// Which places of a sorted sample are wanted, and where the codes at those places go.

#include <keyfold/detail/backend/warp.hpp>
#include <keyfold/detail/base/numbers.hpp>
#include <keyfold/detail/base/selection.hpp>

#include <algorithm>
#include <type_traits>

namespace keyfold::detail {

/// A product that no compiler fuses with the sum it goes into, so that all back ends round alike.
KOKKOS_FORCEINLINE_FUNCTION double rounded_product(double a, double b) { return ::fma(a, b, 0.0); }

/// A quantile lies at `weight` of the way from the value at place `lower` to that at the next.
struct QuantilePlace {
  std::int64_t lower;
  double weight;

  KOKKOS_FORCEINLINE_FUNCTION QuantilePlace(double fraction, std::int64_t total) {
    const double place = rounded_product(static_cast<double>(total - 1), fraction);
    lower = static_cast<std::int64_t>(place);
    weight = place - static_cast<double>(lower);
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t upper() const { return lower + (weight > 0 ? 1 : 0); }
};

struct Fraction {
  double value;
  std::int64_t index; ///< among the caller's
};

inline std::vector<Fraction> sort_fractions(const std::vector<double>& fractions) {
  std::vector<Fraction> sorted;
  sorted.reserve(fractions.size());
  for (const double fraction : fractions)
    sorted.push_back({fraction, std::ssize(sorted)});
  std::sort(sorted.begin(), sorted.end(), [](Fraction a, Fraction b) { return a.value < b.value; });
  return sorted;
}

struct WantedPlaces {
  const Fraction* fractions = nullptr; ///< ascending
  int count = 0;

  /// Calls `visit(slot, place)` for the places within a part, counted from its start. A quantile
  /// has two slots, for its lower and its upper place. Threads may share the quantiles out.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void each(const SamplePart& part, Visit visit, int thread = 0,
                                        int threads = 1) const {
    int first = 0;
    for (int past = count; past - first > 2;) {
      const int middle = (first + past) / 2;
      (QuantilePlace(fractions[middle].value, part.total).upper() < part.below ? first : past) =
          middle;
    }
    KEYFOLD_UNROLL(1)
    for (int i = first + thread; i < count; i += threads) {
      const QuantilePlace quantile(fractions[i].value, part.total);
      const std::int64_t lower = quantile.lower - part.below;
      const std::int64_t upper = quantile.upper() - part.below;
      if (lower >= part.count)
        return;
      if (lower >= 0)
        visit(2 * i, lower);
      if (upper >= 0 && upper < part.count)
        visit(2 * i + 1, upper);
    }
  }

  KOKKOS_FUNCTION bool reach_into(const SamplePart& part) const {
    bool found = false;
    each(part, [&](int /*slot*/, std::int64_t /*place*/) { found = true; });
    return found;
  }
};

/// The range of some codes. The highest code is left out of it, and counted.
template <class Code>
struct CodeSurvey {
  Code least = highest<Code>;
  Code past = 0; ///< one more than the greatest, so that the highest code wraps to 0
  std::int64_t highest_codes = 0;

  KOKKOS_FORCEINLINE_FUNCTION void add(Code code) {
    least = lesser(least, code);
    past = greater<Code>(past, code + 1);
    highest_codes += code == highest<Code> ? 1 : 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION static CodeSurvey identity() { return {}; }

  KOKKOS_FORCEINLINE_FUNCTION static CodeSurvey combine(const CodeSurvey& a, const CodeSurvey& b) {
    return {lesser(a.least, b.least), greater(a.past, b.past), a.highest_codes + b.highest_codes};
  }
};

/// Cuts a range of codes that is not empty into at most `most` equal *digits*, a power of two.
template <class Code>
struct CodeDigits {
  Code least;
  int shift;
  int count;

  KOKKOS_FORCEINLINE_FUNCTION CodeDigits(const CodeSurvey<Code>& survey, int most)
      : least(survey.least) {
    const std::uint64_t width = survey.past - 1 - least;
    const auto high = static_cast<std::uint32_t>(width >> 32);
    const int bits = high != 0 ? 64 - leading_zeros(high)
                               : 32 - leading_zeros(static_cast<std::uint32_t>(width));
    shift = greater(bits - first_set(most), 0);
    count = static_cast<int>(width >> shift) + 1;
  }

  /// The highest code gets `count`.
  KOKKOS_FORCEINLINE_FUNCTION int of(Code code) const {
    return code == highest<Code> ? count : static_cast<int>((code - least) >> shift);
  }

  KOKKOS_FORCEINLINE_FUNCTION bool are_single_codes() const { return shift == 0; }
};

/// A whole sample, once its highest codes are set apart. Missing values are among those.
struct SettledSample {
  SamplePart ordinary;
  SamplePart highest; ///< those that count

  KOKKOS_FORCEINLINE_FUNCTION SettledSample(const SamplePart& part, std::int64_t highest_codes,
                                            HighestCode meaning)
      : ordinary(part) {
    if (highest_codes == 0)
      return;
    ordinary.count -= highest_codes;
    ordinary.total = meaning == HighestCode::skipped_nan ? ordinary.count : part.total;
    highest = {part.sample,       ordinary.total,
               ordinary.count,    ordinary.total - ordinary.count,
               ~std::uint64_t{0}, SamplePart::Home::constant};
  }
};

/// Words for each sample, which are 0 until one of its parts is answered. So the answers that
/// several ranks give for different parts are joined by adding them.
struct Answers {
  enum Word : std::uint8_t { total, distinct, has_nan, first_code };

  WantedPlaces wanted{};
  bool counts_distinct = false;
  HighestCode highest_code = HighestCode::number;
  std::uint64_t* words = nullptr; ///< all samples' first, then all their second, and so on
  std::int64_t samples = 0;

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t size() const {
    return (first_code + 2 * wanted.count) * samples;
  }

  KOKKOS_FORCEINLINE_FUNCTION std::uint64_t& word(std::int64_t sample, int index) const {
    return words[index * samples + sample];
  }

  /// Answers for a part whose code at each place is `code_at(place)`.
  template <class CodeAt>
  KOKKOS_FORCEINLINE_FUNCTION void put(const SamplePart& part, CodeAt code_at) const {
    wanted.each(part, [&](int slot, std::int64_t place) {
      word(part.sample, first_code + slot) = code_at(place);
      if (slot == 0)
        word(part.sample, total) = part.total;
    });
  }

  /// Returns how many distinct values the part has.
  KOKKOS_FORCEINLINE_FUNCTION int put_constant(const SamplePart& part) const {
    if (part.count == 0)
      return 0;
    put(part, [&](std::int64_t /*place*/) { return part.begin; });
    if (part.begin == ~std::uint64_t{0} && highest_code == HighestCode::nan)
      word(part.sample, has_nan) = 1;
    return 1;
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_distinct(std::int64_t sample, std::uint64_t count) const {
    if (counts_distinct && count > 0)
      Kokkos::atomic_add(&word(sample, distinct), count);
  }
};

} // namespace keyfold::detail
