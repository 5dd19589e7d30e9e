#pragma once

#include <keyfold/detail/cpu_fold.hpp>

namespace keyfold::detail {

/// The row after the last end in a span, or its first row if nothing ends in it.
KOKKOS_INLINE_FUNCTION std::int64_t start_of_tail(const Cuts& cuts, const Span& span) {
  for (std::int64_t word = divide_up(span.end, word_rows); word-- > span.begin / word_rows;) {
    std::int64_t row = word * word_rows;
    for (Word ends = cuts.ends_from(row); ends != 0; ends >>= 1)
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
  using Tile = CpuTile<Value, Size::rows>;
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
    const Span span = pass.schedule.span(task, pass.shape.length);
    const std::int64_t line = span.bundle;
    const Position position = pass.shape.position(line);
    const Cuts cuts = pass.cuts.of_line(line);
    const auto values = pass.values.at(position);
    State state = pass.op.identity();

    if (step == ScanStep::find_tails) {
      const std::int64_t start = start_of_tail(cuts, span);
      for (std::int64_t begin = start / word_rows * word_rows; begin < span.end;
           begin += Size::rows) {
        const Tile tile(values, cuts, begin, span.end, scratch.values);
        const int skipped = static_cast<int>(greater<std::int64_t>(start - begin, 0));
        state = pass.op.combine(state, fold_tail(tile, skipped, pass.first_row + begin));
      }
      pass.carry(line, span.index).tail = state;
      pass.carry(line, span.index).piece = start > span.begin ? 0 : -1;
      return;
    }

    if (pass.carries != nullptr)
      state = pass.carry(line, span.index).head;
    for (std::int64_t begin = span.begin; begin < span.end; begin += Size::rows)
      state = scan_tile(Tile(values, cuts, begin, span.end, scratch.values), begin, state,
                        pass.output.at(position));
  }

  KOKKOS_FUNCTION State fold_tail(const Tile& tile, int skipped, std::int64_t first_row) const {
    if (tile.all_live)
      return fold_rows(pass.op, tile.values + skipped, tile.rows - skipped, first_row + skipped);
    State state = pass.op.identity();
    for (int row = skipped; row < tile.rows; ++row)
      if (tile.is_live(row))
        state = pass.op.combine(state, pass.op.lift(tile.values[row], first_row + row));
    return state;
  }

  template <class Out>
  KOKKOS_FUNCTION State scan_tile(const Tile& tile, std::int64_t begin, State state,
                                  Out out) const {
    const Op op = pass.op;
    const bool exclusive = step == ScanStep::exclusive;
    const std::int64_t first_row = pass.first_row + begin;
    const Value* const values = tile.values;
    const auto advance = [&](int row, bool live) {
      const State before = state;
      if (live)
        state = op.combine(state, op.lift(values[row], first_row + row));
      out.store(begin + row, op.finish(exclusive ? before : state));
    };

    int first = 0;
    if constexpr (SumsInVectors<Op>) {
      VectorSum<Op> sum(state);
      for (; tile.all_live && first + word_rows <= tile.rows; first += word_rows) {
        prefetch_after(values + first, word_rows);
        prefetch_after(out, begin + first, word_rows);
        State sums[word_rows];
        if (exclusive)
          sum.template scan<true>(values + first, tile.ends[first / word_rows], sums);
        else
          sum.template scan<false>(values + first, tile.ends[first / word_rows], sums);
        for (int row = 0; row < word_rows; ++row)
          out.store(begin + first + row, op.finish(sums[row]));
      }
      state = sum.tail();
    }
    for (; first < tile.rows; first += word_rows) {
      prefetch_after(values + first, word_rows);
      const int last = lesser(first + word_rows, tile.rows);
      Word ends = tile.ends[first / word_rows];
      if (tile.all_live && ends == 0) {
        for (int row = first; row < last; ++row)
          advance(row, true);
      } else if (tile.all_live && ends == full_word) {
        for (int row = first; row < last; ++row, state = op.identity())
          advance(row, true);
      } else {
        Word live = tile.all_live ? full_word : tile.live[first / word_rows];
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
    const Bundle bundle(pass.shape, pass.schedule, span.bundle);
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
          bundle.template fold_rows<1>(pass, row, states);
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
