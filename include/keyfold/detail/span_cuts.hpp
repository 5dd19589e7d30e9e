#pragma once

#include <keyfold/detail/spans.hpp>

namespace keyfold::detail {

/// The cuts of one span, with rows counted from its start. A GPU takes two instructions or more
/// for what it does in one on these 32-bit numbers.
class SpanCuts {
public:
  KOKKOS_FORCEINLINE_FUNCTION SpanCuts(const Cuts& cuts, const Span& span)
      : ends_(cuts.ends != nullptr ? cuts.ends + span.begin / word_rows : nullptr),
        live_(cuts.live != nullptr ? cuts.live + span.begin / word_rows : nullptr),
        flagged_rows_(within(span, cuts.flagged_rows)),
        live_rows_(within(span, cuts.live_rows)) {
    if (cuts.ends == nullptr) {
      const std::int64_t before = span.begin < cuts.period ? 0 : span.begin / cuts.period;
      first_end_ = within(span, (before + 1) * cuts.period - 1);
      period_ = static_cast<unsigned>(lesser(cuts.period, longest_span));
      pattern_ = cuts.pattern;
    }
  }

  /// No row from here on is in a piece.
  KOKKOS_FORCEINLINE_FUNCTION int live_rows() const { return live_rows_; }

  /// The end flags of `Count` rows from a multiple of that.
  template <int Count>
  KOKKOS_FORCEINLINE_FUNCTION Word ends(int row) const {
    if (row >= flagged_rows_)
      return 0;
    if (ends_ != nullptr)
      return flags_from(ends_, row) & at_most<Count>(flagged_rows_ - row);
    const unsigned first =
        row <= first_end_ ? first_end_ - row : period_ - 1 - (row - first_end_ - 1) % period_;
    return first < word_rows ? (pattern_ << first) & at_most<Count>(flagged_rows_ - row) : 0;
  }

  template <int Count>
  KOKKOS_FORCEINLINE_FUNCTION Word live(int row) const {
    if (row >= live_rows_)
      return 0;
    return (live_ != nullptr ? flags_from(live_, row) : full_word) &
           at_most<Count>(live_rows_ - row);
  }

private:
  KOKKOS_FORCEINLINE_FUNCTION static int within(const Span& span, std::int64_t row) {
    return static_cast<int>(greater(lesser(row, span.end), span.begin) - span.begin);
  }
  KOKKOS_FORCEINLINE_FUNCTION static Word flags_from(const Word* words, unsigned row) {
    return words[row / word_rows] >> (row % word_rows);
  }
  template <int Count>
  KOKKOS_FORCEINLINE_FUNCTION static Word at_most(int rows) {
    return full_word >> (word_rows - lesser(rows, Count));
  }

  const Word* ends_;
  const Word* live_;
  int flagged_rows_;
  int live_rows_;
  int first_end_ = 0;
  unsigned period_ = 1;
  Word pattern_ = 0;
};

} // namespace keyfold::detail
