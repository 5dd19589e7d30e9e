#pragma once

#include <keyfold/detail/base/assert.hpp>
#include <keyfold/detail/fold/spans.hpp>
#include <keyfold/detail/gpu/registers.hpp>

namespace keyfold::detail {

/// The cuts of one span, with rows counted from its start. They then fit in 32 bits, on which a
/// GPU takes one instruction where 64 bits take two or more.
class SpanCuts {
public:
  /// `all_lines` must outlive this. As part of the kernel, it takes no registers.
  KOKKOS_FORCEINLINE_FUNCTION SpanCuts(const Cuts& all_lines, std::int64_t line, const Span& span)
      : all_(all_lines), flagged_rows_(keep_in_register(within(span, all_.flagged_rows))) {
    KEYFOLD_ASSERT(span.begin % word_rows == 0 && span.end - span.begin <= longest_span);
    const Cuts cuts = all_.of_line(line);
    live_rows_ = keep_in_register(within(span, cuts.live_rows));
    first_word_ = keep_in_register(span.begin / word_rows);
    if (all_.ends != nullptr) {
      ends_ = keep_in_register(cuts.ends + first_word_);
    } else {
      const std::int64_t before = span.begin < cuts.period ? 0 : span.begin / cuts.period;
      first_end_ = keep_in_register(within(span, (before + 1) * cuts.period - 1));
    }
  }

  /// No row from here on is in a piece.
  KOKKOS_FORCEINLINE_FUNCTION int live_rows() const { return live_rows_; }

  /// The end flags of `Count` rows from a multiple of that.
  template <int Count>
  KOKKOS_FORCEINLINE_FUNCTION FlagWord ends(int row) const {
    KEYFOLD_ASSERT(row >= 0 && row % Count == 0);
    if (row >= flagged_rows_)
      return 0;
    if (all_.ends != nullptr)
      return flags_from(ends_, row) & at_most<Count>(flagged_rows_ - row);
    const unsigned first = row <= first_end_ ? first_end_ - row : until_end(row - first_end_ - 1);
    return first < word_rows ? (all_.pattern << first) & at_most<Count>(flagged_rows_ - row) : 0;
  }

  template <int Count>
  KOKKOS_FORCEINLINE_FUNCTION FlagWord live(int row) const {
    if (row >= live_rows_)
      return 0;
    return (all_.live != nullptr ? flags_from(all_.live + first_word_, row) : full_word) &
           at_most<Count>(live_rows_ - row);
  }

private:
  KOKKOS_FORCEINLINE_FUNCTION static int within(const Span& span, std::int64_t row) {
    return static_cast<int>(greater(lesser(row, span.end), span.begin) - span.begin);
  }
  KOKKOS_FORCEINLINE_FUNCTION static FlagWord flags_from(const FlagWord* words, unsigned row) {
    return words[row / word_rows] >> (row % word_rows);
  }
  template <int Count>
  KOKKOS_FORCEINLINE_FUNCTION static FlagWord at_most(int rows) {
    return full_word >> (word_rows - lesser(rows, Count));
  }

  /// How far the next end is from the row that lies `rows` after the start of a piece.
  KOKKOS_FORCEINLINE_FUNCTION unsigned until_end(unsigned rows) const {
    const auto period = static_cast<unsigned>(lesser(all_.period, longest_span));
    rows -= static_cast<unsigned>(std::uint64_t{rows} * all_.reciprocal >> 32) * period;
    return period - 1 - (rows < period ? rows : rows - period);
  }

  const Cuts& all_;
  const FlagWord* ends_ = nullptr;
  std::int64_t first_word_;
  int flagged_rows_;
  int live_rows_;
  int first_end_ = 0;
};

} // namespace keyfold::detail
