#pragma once

// Broadcasts from groups to rows by their cuts: a row's piece is the number of ends before it.

#include <keyfold/detail/base/assert.hpp>
#include <keyfold/detail/dispatch/calls.hpp>

namespace keyfold::detail {

/// Gives each row of a block the item of its piece, in `columns` lines at once.
template <class Exec, class Values, class Out>
struct BroadcastPieces {
  using Item = typename Values::Item;
  static constexpr int threads = tuning<Exec>.team_size;

  struct Scratch {
    FlagWord* ends;
    FlagWord* live;
    int* before; ///< the pieces that end in the block before each word
    int* counts;
    KOKKOS_FUNCTION Scratch(ScratchArena& arena, int team_size)
        : ends(arena.take<FlagWord>(block_words)),
          live(arena.take<FlagWord>(block_words)),
          before(arena.take<int>(block_words)),
          counts(arena.take<int>(scan_items<Exec, false>(team_size))) {}
  };

  Values values;
  Out out;
  Shape shape;
  Cuts cuts;
  const std::int64_t* group_of_piece;
  int columns = 1;
  const Item* foreign = nullptr; ///< for each line, the item of a first piece from another rank

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team, const Scratch& scratch,
                                  std::int64_t task) const {
    const std::int64_t bundles = divide_up(shape.lines, columns);
    const std::int64_t block = task / bundles;
    const std::int64_t begin = block * block_rows;
    const int rows = static_cast<int>(lesser<std::int64_t>(shape.length - begin, block_rows));
    count_words(team, scratch, begin, static_cast<int>(divide_up(rows, word_rows)));

    const ThreadLayout<threads, true> thread(team, first_set(columns));
    if (const std::int64_t line = task % bundles * columns + thread.column(); line < shape.lines) {
      const auto from = values.at(shape.position(line));
      const auto to = out.at(shape.position(line));
      const std::int64_t first_piece = cuts.counts[block];
      KEYFOLD_UNROLL(4)
      for (int row = thread.tier(); row < rows; row += thread.tiers()) {
        const int word = row / word_rows;
        if (!is_set(scratch.live[word], row % word_rows))
          continue;
        const std::int64_t piece =
            first_piece + scratch.before[word] +
            count_set(scratch.ends[word] & ((FlagWord{1} << row % word_rows) - 1));
        const std::int64_t group =
            (group_of_piece != nullptr ? group_of_piece[piece] : piece) - (foreign != nullptr);
        KEYFOLD_ASSERT(group >= 0 || foreign != nullptr);
        to.store(begin + row, group < 0 ? foreign[line] : from.load(group));
      }
    }
    team.team_barrier(); // the team's next task may use the scratch
  }

  template <class Team>
  KOKKOS_FUNCTION void count_words(const Team& team, const Scratch& scratch, std::int64_t begin,
                                   int words) const {
    const ThreadLayout<threads, false> thread(team);
    for (int first = 0, pieces = 0; first < words; first += thread.threads()) {
      const int word = first + thread.rank();
      const FlagWord ends = cuts.ends_from(begin + word * word_rows);
      const auto prefix = team_scan(team, thread, AddCounts{}, count_set(ends), scratch.counts);
      if (word < words) {
        scratch.ends[word] = ends;
        scratch.live[word] = cuts.live_from(begin + word * word_rows);
        scratch.before[word] = pieces + prefix.before;
      }
      pieces += prefix.total;
      team.team_barrier(); // the words are in scratch, and `scratch.counts` is free
    }
  }
};

/// `rows` is the output, which decides how the lines are walked.
template <class Exec, class Values, class Output>
auto prepare_broadcast(const Exec& exec, const Input<Exec, Output>& rows, const Grouping& grouping,
                       std::int64_t groups, const Values& values, const Output& out) {
  const Layout layout = layout_of<Exec>(values);
  require(grouping.allows_more ? rows.length() >= grouping.rows : rows.length() == grouping.rows,
          rows.call, ": the plan has ", grouping.rows, " rows, but out has ", rows.length(),
          " along axis ", rows.axis);
  require_shape(rows.call, "values", layout.extents, rows.layout.extents.with(rows.axis, groups));
  require(!may_overlap(layout, rows.layout), rows.call, ": out overlaps values");

  const auto from = input_lines<Exec>(values, rows.axes);
  const auto to = lines_at(out.data(), rows.layout, rows.axes);
  BroadcastPieces<Exec, std::remove_const_t<decltype(from)>, std::remove_const_t<decltype(to)>>
      kernel{from, to, rows.shape(), grouping.cuts, grouping.group_of_piece};
  kernel.shape.length = grouping.rows;
  const int threads = team_size_on(exec, kernel.threads);
  const std::int64_t wanted = rows.axes.lines_are_adjacent(rows.layout)
                                  ? 2 * kernel.shape.inner - 1
                                  : threads / greater<std::int64_t>(grouping.rows, 1);
  kernel.columns = lesser(power_of_two_within(wanted), threads & -threads);
  return kernel;
}

template <class Exec, class Kernel>
void broadcast_pieces(const Exec& exec, const Kernel& kernel) {
  launch_teams("keyfold::broadcast::rows", exec,
               divide_up(kernel.shape.length, block_rows) *
                   divide_up(kernel.shape.lines, kernel.columns),
               kernel);
}

} // namespace keyfold::detail
