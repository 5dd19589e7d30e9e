#pragma once

// What a window of packed keys needs beyond the library's kernels for runs: rows that are left out,
// the lengths of runs, and the trend of their keys.

#include "runtime/kernels/packed.hpp"

#include <keyfold/detail/plan/cuts.hpp>

namespace keyfold::runtime {

/// Lines of packed keys, end to end.
struct KeySteps {
  /// What a fall adds to a sum of steps. A rise adds 1.
  static constexpr std::int64_t fall = std::int64_t{1} << 32;

  detail::PackedKeys keys{};
  std::int64_t line_rows = 0;

  /// Whether the row after this one is in the same run. `end` is that of its line.
  KOKKOS_FORCEINLINE_FUNCTION bool goes_on(std::int64_t row, std::int64_t end) const {
    return row + 1 < end && keys.keeps(row + 1) && compare_keys(keys, row, keys, row + 1) == 0;
  }

  /// From the last row of a run to the next run, if there is one before `end`.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t after(std::int64_t row, std::int64_t end) const {
    if (keys.words == 1 && keys.keeps_all() && row + 1 < end)
      return keys.data[row] < keys.data[row + 1] ? 1 : fall;
    std::int64_t next = row + 1;
    while (next < end && !keys.keeps(next))
      ++next;
    if (next >= end)
      return 0;
    const int order = compare_keys(keys, row, keys, next);
    return (order <= 0 ? 1 : 0) + (order >= 0 ? fall : 0);
  }
};

/// With `GoesOn` for their equality, these keys have an end on each kept row that ends a run.
struct RowsAsKeys {
  using Item = std::int64_t;
  KOKKOS_FORCEINLINE_FUNCTION RowsAsKeys at(const detail::Position& /*line*/) const { return {}; }
  KOKKOS_FORCEINLINE_FUNCTION Item load(std::int64_t row) const { return row; }
  KOKKOS_FORCEINLINE_FUNCTION const Item* packed() const { return nullptr; }
};

struct GoesOn {
  KeySteps steps;
  KOKKOS_FORCEINLINE_FUNCTION bool operator()(std::int64_t row, std::int64_t /*next*/) const {
    return !steps.keys.keeps(row) || steps.goes_on(row, steps.line_rows);
  }
};

/// Flags the rows for which `test(line, row)` holds, a word for each thread.
template <class Test>
struct FlagRows {
  Test test;
  std::int64_t rows;
  std::int64_t words_per_line;
  detail::FlagWord* flags;

  KOKKOS_FUNCTION void operator()(std::int64_t task) const {
    const std::int64_t line = task / words_per_line;
    const std::int64_t first = task % words_per_line * detail::word_rows;
    detail::FlagWord word = 0;
    for (int bit = 0; bit < detail::word_rows && first + bit < rows; ++bit)
      word |= detail::FlagWord{test(line, first + bit)} << bit;
    flags[task] = word;
  }
};

struct IsKept {
  detail::PackedKeys keys;
  KOKKOS_FORCEINLINE_FUNCTION bool operator()(std::int64_t /*line*/, std::int64_t row) const {
    return keys.keeps(row);
  }
};

struct EndsRunOfLine {
  KeySteps steps;
  std::int64_t inner;

  KOKKOS_FORCEINLINE_FUNCTION bool operator()(std::int64_t line, std::int64_t row) const {
    const std::int64_t first = line / inner * steps.line_rows;
    return !steps.keys.keeps(first + row) || !steps.goes_on(first + row, first + steps.line_rows);
  }
};

struct EndsRaggedLine {
  const std::int64_t* lengths;
  std::int64_t first_row;

  KOKKOS_FORCEINLINE_FUNCTION bool operator()(std::int64_t line, std::int64_t row) const {
    return first_row + row + 1 >= lengths[line];
  }
};

struct AddSteps {
  KeySteps steps;

  KOKKOS_FUNCTION void operator()(std::int64_t row, std::int64_t& sum) const {
    const std::int64_t end = (row / steps.line_rows + 1) * steps.line_rows;
    if (steps.keys.keeps(row) && !steps.goes_on(row, end))
      sum += steps.after(row, end);
  }
};

/// Finds the length of each closed run and of the open one, and adds up the steps between them.
struct MeasureRuns {
  detail::Chunks<Exec> closed; ///< A task for each chunk of those runs, and one for the open run.
  std::int64_t open_task;
  detail::Cuts cuts;
  const std::int64_t* ends; ///< -1, and then the last row of each closed run
  std::int64_t* lengths;
  KeySteps steps;

  KOKKOS_FUNCTION void operator()(std::int64_t chunk, std::int64_t& all_steps) const {
    const MeasureRuns own = *this; // which no store can then be thought to change
    const detail::StridedLine<const std::int64_t> last_rows{ends + 1, 1};
    if (chunk == open_task) {
      lengths[closed.end] = cuts.flagged_rows - start_of(closed.end, cuts.flagged_rows);
      return;
    }
    if (cuts.live == nullptr)
      closed.visit(chunk, last_rows, [&](std::int64_t run, std::int64_t last) {
        own.lengths[run] = last - own.ends[run];
      });
    else
      closed.visit(chunk, last_rows, [&](std::int64_t run, std::int64_t last) {
        own.lengths[run] = last + 1 - own.start_of(run, last + 1);
      });

    std::int64_t sum = 0;
    if (steps.line_rows > 0)
      closed.visit(chunk, last_rows, [&](std::int64_t /*run*/, std::int64_t last) {
        sum += own.steps.after(last, own.steps.line_rows);
      });
    all_steps += sum;
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t start_of(std::int64_t run, std::int64_t past) const {
    return cuts.first_live(ends[run] + 1, past);
  }
};

} // namespace keyfold::runtime
