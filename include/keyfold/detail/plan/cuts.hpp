#pragma once

// A grouping is flags over rows. The kernels that read values see these and never a key.

#include <keyfold/detail/backend/tuning.hpp>
#include <keyfold/detail/base/assert.hpp>
#include <keyfold/detail/base/bits.hpp>
#include <keyfold/workspace.hpp>

#include <concepts>
#include <cstdint>

namespace keyfold::detail {

/// Says which rows end a *piece*, a group that has rows, and which rows are in no group at all.
struct Cuts {
  const FlagWord* ends = nullptr;       ///< a flag on each piece's last row; null: see `period`
  const FlagWord* live = nullptr;       ///< a flag on each row that is in a piece; null: all are
  const std::int64_t* counts = nullptr; ///< the pieces that end before each block of rows
  const std::int64_t* limits = nullptr; ///< a `live_rows` for each line, if they are ragged
  std::int64_t words_per_line = 0;      ///< of `ends`; 0 if all lines share them
  std::int64_t period = 1;              ///< without `ends`, pieces all have this many rows
  FlagWord pattern = 0;                 ///< a flag on every period-th row
  std::uint32_t reciprocal = 0;         ///< 2^32 / period, or a little less
  std::int64_t flagged_rows = 0;        ///< no piece ends from here on
  std::int64_t live_rows = 0;           ///< no row is in a piece from here on

  static Cuts every(std::int64_t period, std::int64_t rows) {
    Cuts cuts{.period = greater<std::int64_t>(period, 1), .flagged_rows = rows, .live_rows = rows};
    for (std::int64_t row = 0; row < word_rows; row += cuts.period)
      cuts.pattern |= FlagWord{1} << row;
    cuts.reciprocal = static_cast<std::uint32_t>(UINT32_MAX / cuts.period);
    return cuts;
  }

  bool differ_by_line() const { return limits != nullptr || words_per_line > 0; }

  /// Whether it is plain that, in every line, each row below `row` is in a piece.
  KOKKOS_FORCEINLINE_FUNCTION bool all_live_below(std::int64_t row) const {
    return live == nullptr && limits == nullptr && row <= live_rows;
  }

  KOKKOS_FORCEINLINE_FUNCTION Cuts of_line(std::int64_t line) const {
    Cuts cuts = *this;
    cuts.ends += line * words_per_line;
    if (limits != nullptr)
      cuts.live_rows = lesser(live_rows, limits[line]);
    return cuts;
  }

  /// The end flags from `row` up to the next multiple of 32, at least.
  KOKKOS_FORCEINLINE_FUNCTION FlagWord ends_from(std::int64_t row) const {
    if (row >= flagged_rows)
      return 0;
    if (ends != nullptr)
      return flags_from(ends, row) & first_bits(flagged_rows - row);
    const std::int64_t first = period - 1 - (row < period ? row : row % period);
    return first < word_rows ? (pattern << first) & first_bits(flagged_rows - row) : 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION FlagWord live_from(std::int64_t row) const {
    const FlagWord within = first_bits(live_rows - row);
    return live == nullptr || within == 0 ? within : flags_from(live, row) & within;
  }

  /// Where a piece starts. Between two ends come first the rows in no group, and then its own.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t first_live(std::int64_t start, std::int64_t past) const {
    while (live != nullptr && start < past) {
      const std::int64_t middle = start + (past - start) / 2;
      if (is_set(live_from(middle), 0))
        past = middle;
      else
        start = middle + 1;
    }
    return start;
  }

  KOKKOS_FUNCTION std::int64_t pieces_before(std::int64_t row) const {
    row = lesser(row, flagged_rows);
    if (row == 0)
      return 0;
    if (ends == nullptr)
      return row / period;
    KEYFOLD_ASSERT(counts != nullptr);
    std::int64_t pieces = counts[row / block_rows];
    for (std::int64_t from = row / block_rows * block_rows; from < row; from += word_rows)
      pieces += count_set(ends[from / word_rows] & first_bits(row - from));
    return pieces;
  }

  /// Where a piece ends, by `ends` and `counts`. There must be such a piece.
  KOKKOS_FUNCTION std::int64_t last_row_of(std::int64_t piece) const {
    KEYFOLD_ASSERT(ends != nullptr && 0 <= piece && piece < pieces_before(flagged_rows));
    std::int64_t block = 0;
    for (std::int64_t past = flagged_rows / block_rows + 1; past - block > 1;) {
      const std::int64_t middle = (block + past) / 2;
      (counts[middle] <= piece ? block : past) = middle;
    }
    const FlagWord* word = ends + block * block_words;
    int skipped = static_cast<int>(piece - counts[block]);
    for (; count_set(*word) <= skipped; ++word)
      skipped -= count_set(*word);
    FlagWord flags = *word;
    for (; skipped > 0; --skipped)
      flags &= flags - 1;
    return (word - ends) * word_rows + first_set(flags);
  }

private:
  KOKKOS_FORCEINLINE_FUNCTION static FlagWord flags_from(const FlagWord* words, std::uint64_t row) {
    return words[row / word_rows] >> (row % word_rows);
  }
};

/// Takes the end off the last piece, which goes on in a later batch or on a higher rank. Kernels
/// then leave its state as their tail.
inline Cuts leave_open(Cuts cuts, bool is_open) {
  cuts.flagged_rows -= is_open ? 1 : 0;
  return cuts;
}

/// What the verbs need of a plan.
struct Grouping {
  Cuts cuts{};
  std::int64_t rows = 0;    ///< that values must have...
  bool allows_more = false; ///< ...or may exceed, the rest being in no group
  std::int64_t groups = 0;
  std::int64_t pieces = 0;
  /// The group of each piece, and after those the groups that are empty; null if none is.
  const std::int64_t* group_of_piece = nullptr;
  Workspace workspace{};
};

/// A plan of one process, in memory that `Exec` can reach.
template <class Plan, class Exec>
concept PlanOn = requires(const Plan plan) {
  { grouping_of(plan, Internal{}) } -> std::same_as<const Grouping&>;
  requires std::is_same_v<typename Plan::execution_space::memory_space,
                          typename Exec::memory_space>;
};

} // namespace keyfold::detail
