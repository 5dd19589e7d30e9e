#pragma once

// The scans of a CPU, in which each team is one thread and takes one span. If the pass has carries,
// a kernel runs twice. It first folds only the rows after its span's last end. Joining those tails
// gives each span the state that flows into it, from which the second run scans all its rows.

#include <keyfold/detail/base/assert.hpp>
#include <keyfold/detail/cpu/bundle.hpp>
#include <keyfold/detail/fold/thread_spans.hpp>

namespace keyfold::detail {

/// The row after the last end in a span, or its first row if nothing ends in it.
KOKKOS_INLINE_FUNCTION std::int64_t start_of_tail(const Cuts& cuts, const Span& span) {
  for (std::int64_t word = divide_up(span.end, word_rows); word-- > span.begin / word_rows;) {
    std::int64_t row = word * word_rows;
    for (FlagWord ends = cuts.ends_from(row); ends != 0; ends >>= 1)
      ++row;
    if (row > word * word_rows)
      return row;
  }
  return span.begin;
}

/// Scans a span of one line with a team of one.
template <class Exec, class Pass>
struct ScanLineOnCpu {
  using Op = decltype(Pass::op);
  using Value = typename Op::Value;
  using State = typename Op::State;
  using Size = CpuTileSize<Exec, Op>;
  using Line = CpuLine<Exec, Pass>;
  using Tile = typename Line::Tile;
  static constexpr int threads = 1;

  struct Scratch {
    Value* values;
    KOKKOS_FUNCTION Scratch(ScratchArena& arena, int /*team_size*/)
        : values(arena.take<Value>(Size::rows)) {}
  };

  Pass pass;
  ScanStep step;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& /*team*/, const Scratch& scratch,
                                  std::int64_t task) const {
    const Line line(pass, task);
    if (step == ScanStep::find_tails)
      return find_tail(line, scratch);

    const auto out = pass.output.at(line.position);
    State state = pass.carries != nullptr ? line.carry().head : pass.op.identity();
    if constexpr (SumsInVectors<Op>) {
      scan_sums(line, scratch, state, out);
    } else {
      for (std::int64_t begin = line.span.begin; begin < line.span.end; begin += Size::rows)
        state = scan_rows(line.tile(begin, scratch.values), 0, begin, state,
                          [out, begin](const Op& op, int row, const State& scanned) {
                            out.store(begin + row, op.finish(scanned));
                          });
    }
  }

  KOKKOS_FUNCTION void find_tail(const Line& line, const Scratch& scratch) const {
    KEYFOLD_ASSERT(pass.carries != nullptr);
    const std::int64_t start = start_of_tail(line.cuts, line.span);
    State state = pass.op.identity();
    for (std::int64_t begin = start / word_rows * word_rows; begin < line.span.end;
         begin += Size::rows) {
      const int skipped = static_cast<int>(greater<std::int64_t>(start - begin, 0));
      state = pass.op.combine(
          state, fold_tail(line.tile(begin, scratch.values), skipped, pass.first_row + begin));
    }
    line.leave_tail(state, start > line.span.begin ? 0 : -1);
  }

  KOKKOS_FUNCTION State fold_tail(const Tile& tile, int skipped, std::int64_t first_row) const {
    if (tile.all_live)
      return fold_rows(pass.op, tile.values + skipped, tile.rows - skipped, first_row + skipped,
                       tile.read_ahead);
    State state = pass.op.identity();
    for (int row = skipped; row < tile.rows; ++row)
      if (tile.is_live(row))
        state = pass.op.combine(state, pass.op.lift(tile.values[row], first_row + row));
    return state;
  }

  /// Plain sums go straight into an array of them, or else are staged.
  template <class Out>
  KOKKOS_FUNCTION void scan_sums(const Line& line, const Scratch& scratch, State state,
                                 Out out) const {
    State* const array = array_of<State>(out);
    // In place, its cache lines have been fetched anyway.
    const bool in_place = static_cast<void*>(array) == pass.values.at(line.position).packed();
    const bool streams = array != nullptr && !in_place && line.streams();
    const bool direct = array != nullptr && !streams;
    ArrayWriter writer(streams ? array + line.span.begin : nullptr, streams);
    alignas(CoreTuning::cache_line) State staged[Size::rows];

    for (std::int64_t begin = line.span.begin; begin < line.span.end; begin += Size::rows) {
      const Tile tile = line.tile(begin, scratch.values);
      State* const sums = direct ? array + begin : staged;
      int in_words = 0;
      int written = 0;
      // In small bursts, so that memory is busy with these while the next rows are summed.
      const auto write_before = [&](int row) {
        if (streams && row - written >= CoreTuning::burst_bytes / int{sizeof(State)})
          written += writer.write_most(sums + written, row - written);
      };
      CpuVectors::with_loops([&]<class Loops>(Loops) {
        in_words = tile.all_live ? tile.rows / word_rows * word_rows : 0;
        state = step == ScanStep::exclusive
                    ? Loops::template scan_words<true>(tile, in_words, state, sums, write_before)
                    : Loops::template scan_words<false>(tile, in_words, state, sums, write_before);
      });
      state = scan_rows(tile, in_words, begin, state,
                        [sums](const Op& /*op*/, int row, State sum) { sums[row] = sum; });
      if (streams)
        writer.write(sums + written, tile.rows - written);
      else if (!direct)
        for (int row = 0; row < tile.rows; ++row)
          out.store(begin + row, pass.op.finish(sums[row]));
    }
  }

  /// Calls `store(op, row, state)` for each of a tile's rows from `first` on.
  template <class Store>
  KOKKOS_FUNCTION State scan_rows(const Tile& tile, int first, std::int64_t begin, State state,
                                  Store store) const {
    const Op op = pass.op;
    const bool exclusive = step == ScanStep::exclusive;
    const std::int64_t first_row = pass.first_row + begin;
    const Value* const values = tile.values;
    const auto advance = [&](int row, bool live) {
      const State before = state;
      if (live)
        state = op.combine(state, op.lift(values[row], first_row + row));
      store(op, row, exclusive ? before : state);
    };

    for (; first < tile.rows; first += word_rows) {
      tile.read_ahead(values + first);
      const int last = lesser(first + word_rows, tile.rows);
      FlagWord ends = tile.ends[first / word_rows];
      if (tile.all_live && ends == 0) {
        for (int row = first; row < last; ++row)
          advance(row, true);
      } else if (tile.all_live && ends == full_word) {
        for (int row = first; row < last; ++row, state = op.identity())
          advance(row, true);
      } else {
        FlagWord live = tile.all_live ? full_word : tile.live[first / word_rows];
        for (int row = first; row < last; ++row, ends >>= 1, live >>= 1) {
          advance(row, is_set(live, 0));
          state = pick(ends & 1U, op.identity(), state);
        }
      }
    }
    return state;
  }
};

/// Scans a span of adjacent lines with a team of one, row by row as they lie in memory.
template <class Exec, class Pass>
struct ScanBundleOnCpu {
  using Op = decltype(Pass::op);
  using State = typename Op::State;
  using Scratch = BundleScratch<Exec, Op>;
  static constexpr int threads = 1;

  Pass pass;
  ScanStep step;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& /*team*/, const Scratch& scratch,
                                  std::int64_t task) const {
    const Span span = pass.schedule.span(task, pass.shape.length);
    const LineBundle bundle(pass.shape, pass.schedule, span.bundle);
    const bool tails_only = step == ScanStep::find_tails;
    State* const states = scratch.states;
    for (int column = 0; column < bundle.columns; ++column)
      states[column] = tails_only || pass.carries == nullptr
                           ? pass.op.identity()
                           : pass.carry(bundle.first_line + column, span.index).head;

    if (tails_only) {
      const std::int64_t start = start_of_tail(pass.cuts, span);
      for_each_row(pass.cuts, start, span.end, [&](std::int64_t row, bool live, bool /*end*/) {
        if (live)
          bundle.fold_rows(pass, row, 1, span.end, states);
      });
      bundle.leave_tails(pass, span, states, start > span.begin ? 0 : -1);
      return;
    }

    const Pass own = pass; // which no store to the output can change
    const bool exclusive = step == ScanStep::exclusive;
    for_each_row(own.cuts, span.begin, span.end, [&](std::int64_t row, bool live, bool end) {
      for (int column = 0; column < bundle.columns; ++column) {
        const Position position = bundle.at(column);
        const State before = states[column];
        const State after =
            live ? own.op.combine(
                       before, own.op.lift(own.values.at(position).load(row), own.first_row + row))
                 : before;
        own.output.at(position).store(row, own.op.finish(exclusive ? before : after));
        states[column] = end ? own.op.identity() : after;
      }
    });
  }
};

} // namespace keyfold::detail
