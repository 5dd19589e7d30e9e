#pragma once

// Work is cut by rows, never by groups: each team takes an equal span of one line, or of a few
// adjacent ones. It finishes the pieces that lie inside and leaves a carry for the two at its ends.

#include <keyfold/detail/arguments/lines.hpp>
#include <keyfold/detail/backend/launch.hpp>
#include <keyfold/detail/base/assert.hpp>
#include <keyfold/detail/base/tail.hpp>
#include <keyfold/detail/plan/cuts.hpp>
#include <keyfold/detail/simd/vectors.hpp>

#include <numeric>

namespace keyfold::detail {

enum class LineMapping {
  thread_per_line, ///< lines are short, or there are enough of them to go round
  one_line,        ///< each team takes a span of one line
  adjacent_lines   ///< each team takes a span of `columns` lines
};

/// So that rows within a span can be counted in an `int`.
inline constexpr std::int64_t longest_span = 1 << 30;

/// One team's share.
struct Span {
  std::int64_t index;
  std::int64_t begin;
  std::int64_t end;
  std::int64_t bundle; ///< which `columns` lines
};

struct Schedule {
  LineMapping mapping = LineMapping::thread_per_line;
  int columns = 1;
  std::int64_t bundles = 0;
  std::int64_t spans = 1; ///< in each line
  std::int64_t span_rows = 0;
  int column_bits = 0;       ///< the logarithm of `columns`, for teams
  bool joins_itself = false; ///< each team of a scan folds the tails before its span
  int packed_width = 0; ///< how many values of each row can move in packs; 0: they move one by one

  std::int64_t tasks() const { return bundles * spans; }

  /// Consecutive tasks take the same rows of other lines, which often share cache lines.
  KOKKOS_FORCEINLINE_FUNCTION Span span(std::int64_t task, std::int64_t length) const {
    KEYFOLD_ASSERT(0 <= task && task < bundles * spans);
    const std::int64_t index = bundles == 1 ? task : spans == 1 ? 0 : task / bundles;
    const std::int64_t begin = index * span_rows;
    return {index, begin, lesser(begin + span_rows, length), task - index * bundles};
  }
};

/// What a schedule depends on.
struct Workload {
  Shape shape;
  bool adjacent;    ///< neighbouring lines are closer in memory than neighbouring rows
  bool needs_spans; ///< for their carries, even if there is just one
  int teams;        ///< to aim for
  std::int64_t most_carries;
  int threads = 1;            ///< in a team
  int tile_items = word_rows; ///< values that a team takes in one step
  int most_columns = 1;
};

inline Schedule make_schedule(const Tuning& tuning, const Workload& work) {
  const Shape& shape = work.shape;
  Schedule schedule;
  if (tuning.team_tiles) {
    // Lines too short to fill a tile share one, however they lie.
    const std::int64_t wanted = work.adjacent
                                    ? 2 * shape.inner - 1
                                    : work.tile_items / greater<std::int64_t>(shape.length, 1);
    schedule.columns = lesser(power_of_two_within(lesser(wanted, 2 * shape.lines - 1)),
                              lesser(work.most_columns, work.threads & -work.threads));
    schedule.column_bits = first_set(schedule.columns);
    schedule.bundles = divide_up(shape.lines, schedule.columns);
  } else {
    if (work.adjacent && shape.inner >= 8)
      schedule.columns = static_cast<int>(lesser<std::int64_t>(shape.inner, work.most_columns));
    schedule.bundles = shape.lines / shape.inner * divide_up(shape.inner, schedule.columns);
  }

  const bool is_short =
      shape.length <= tuning.max_short_line_rows && (tuning.team_tiles || schedule.columns == 1);
  if (!work.needs_spans &&
      (is_short || (work.adjacent && shape.lines >= tuning.min_lines_for_thread_each)))
    return {};
  schedule.mapping = schedule.columns > 1 ? LineMapping::adjacent_lines : LineMapping::one_line;

  std::int64_t unit = std::lcm(greater(work.tile_items / schedule.columns, 1), word_rows);
  const bool is_small = shape.length * shape.lines <= tuning.max_single_launch_values;
  const auto teams = lesser<std::int64_t>(is_small ? 1 : work.teams,
                                          divide_up(work.most_carries, schedule.columns));
  const std::int64_t least = lesser<std::int64_t>(
      tuning.min_values_per_team, divide_up(shape.length * shape.lines, tuning.min_teams));
  const std::int64_t rows =
      lesser(greater<std::int64_t>(divide_up(shape.length, divide_up(teams, schedule.bundles)),
                                   divide_up(least, schedule.columns)),
             longest_span / 2);
  if (rows >= block_rows && block_rows % unit == 0)
    unit = block_rows; // where the pieces are already counted
  schedule.span_rows = divide_up(rows, unit) * unit;
  schedule.spans = greater<std::int64_t>(divide_up(shape.length, schedule.span_rows), 1);
  KEYFOLD_ASSERT(schedule.span_rows % word_rows == 0 && schedule.span_rows <= longest_span);
  KEYFOLD_ASSERT(schedule.spans * schedule.span_rows >= shape.length);
  KEYFOLD_ASSERT(schedule.bundles * schedule.columns >= shape.lines);
  return schedule;
}

/// What a team leaves of one span of one line.
template <class State>
struct Carry {
  State head;         ///< a reduction: up to the span's first end. A scan: what flows into the span
  State tail;         ///< after the span's last end
  std::int64_t piece; ///< the first that ends in the span; negative if none does

  KOKKOS_FORCEINLINE_FUNCTION Tail<State> as_tail() const { return {tail, piece >= 0}; }
};

/// A scan takes two passes over the spans, with their carries joined in between.
enum class ScanStep {
  find_tails, ///< reads only the rows after each span's last end: with short runs, next to nothing
  inclusive,
  exclusive
};

/// All that a kernel needs to fold the values of one call. A kernel's scratch depends on the
/// vectors that it may use, so those are part of its name: sources with other flags must not share
/// it.
template <class Op, class Values, class Output, class Vectors = CpuVectors>
struct Pass {
  using State = typename Op::State;

  Op op;
  Values values;
  Output output;
  Shape shape;
  bool adjacent; ///< neighbouring lines are closer in memory than neighbouring rows
  Cuts cuts;
  std::int64_t first_row = 0; ///< the index that operators are told for row 0
  Schedule schedule{};
  Carry<State>* carries = nullptr; ///< null if no piece goes on from one span to another

  /// The carries that a team leaves lie side by side.
  KOKKOS_FORCEINLINE_FUNCTION Carry<State>& carry(std::int64_t line, std::int64_t span) const {
    KEYFOLD_ASSERT(carries != nullptr && 0 <= line && line < shape.lines);
    KEYFOLD_ASSERT(0 <= span && span < schedule.spans);
    return carries[schedule.column_bits > 0 ? span * shape.lines + line
                                            : line * schedule.spans + span];
  }
};

} // namespace keyfold::detail
