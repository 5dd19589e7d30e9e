#pragma once

// The reductions of a CPU, in which each team is one thread and takes one span. The pieces that end
// in the span go to the sink in order. If the pass has carries, the first of those pieces and the
// rows after the last end go into the span's carry, for fold/carries.hpp to join.

#include <keyfold/detail/base/assert.hpp>
#include <keyfold/detail/cpu/bundle.hpp>

namespace keyfold::detail {

/// Takes the states of a span's pieces to the sink, in order from `first_piece` on.
template <class Op, class Sink>
struct PlainResultWriter {
  const Sink& sink;

  KOKKOS_FORCEINLINE_FUNCTION PlainResultWriter(const Sink& to, std::int64_t /*first_piece*/,
                                                bool /*streams*/)
      : sink(to) {}

  KOKKOS_FORCEINLINE_FUNCTION void put(const Op& op, std::int64_t piece,
                                       const typename Op::State* states, int count) const {
    if (sink.is_direct())
      for (int i = 0; i < count; ++i)
        sink.put_direct(op, piece + i, states[i]);
    else
      for (int i = 0; i < count; ++i)
        sink.put(op, piece + i, states[i]);
  }
};

/// The same for plain sums, which are their own results.
template <class Op, class Sink>
struct SumResultWriter : PlainResultWriter<Op, Sink> {
  using State = typename Op::State;
  State* array;
  ArrayWriter writer;

  KOKKOS_FORCEINLINE_FUNCTION SumResultWriter(const Sink& to, std::int64_t first_piece,
                                              bool streams)
      : PlainResultWriter<Op, Sink>(to, first_piece, streams),
        array(to.is_direct() ? array_of<State>(to.out) : nullptr),
        writer(array != nullptr ? array + (first_piece - to.foreign) : nullptr, streams) {}

  KOKKOS_FORCEINLINE_FUNCTION void put(const Op& op, std::int64_t piece, const State* states,
                                       int count) {
    if (array != nullptr)
      writer.write(states, count);
    else
      PlainResultWriter<Op, Sink>::put(op, piece, states, count);
  }
};

template <class Op, class Sink>
using ResultWriter =
    std::conditional_t<SumsInVectors<Op>, SumResultWriter<Op, Sink>, PlainResultWriter<Op, Sink>>;

/// Reduces a span of one line with a team of one. Each tile is folded, by the loop that suits its
/// flags, into staged states: one for each piece that ends in it, then one for its tail.
template <class Exec, class Pass>
struct ReduceLineOnCpu {
  using Op = decltype(Pass::op);
  using Value = typename Op::Value;
  using State = typename Op::State;
  using Size = CpuTileSize<Exec, Op>;
  using Line = CpuLine<Exec, Pass>;
  using Tile = typename Line::Tile;
  static constexpr int threads = 1;

  /// Short pieces are folded in this many parts of a tile at once, each with a staging area.
  static constexpr int parts =
      sizeof(State) <= 16 && !SumsInVectors<Op> ? lesser(4, Tile::words) : 1;
  static constexpr int part_words = Tile::words / parts;
  static constexpr int part_staging = part_words * word_rows + 1;
  /// From this mean length on, a piece is worth a loop of its own and the branch that ends it.
  static constexpr int long_piece = Batched<Op> ? 0 : 64;

  struct Scratch {
    Value* values;
    State* staged;
    KOKKOS_FUNCTION Scratch(ScratchArena& arena, int /*team_size*/)
        : values(arena.take<Value>(Size::rows)),
          staged(arena.take<State>(parts * part_staging + (SumsInVectors<Op> ? vector_slack : 0))) {
    }
  };

  /// How many pieces each part in use has staged.
  struct StagedCounts {
    int used = 1;
    int pieces[parts];
  };

  Pass pass;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& /*team*/, const Scratch& scratch,
                                  std::int64_t task) const {
    const Op op = pass.op;
    const Line line(pass, task);
    const auto sink = pass.output.at(line.position);
    const std::int64_t first_piece = line.cuts.pieces_before(line.span.begin);
    // That piece may have begun in an earlier span, so its state goes into the carry.
    const std::int64_t first_whole = first_piece + (pass.carries != nullptr ? 1 : 0);
    ResultWriter<Op, std::remove_const_t<decltype(sink)>> results(sink, first_whole,
                                                                  line.streams() && !sink.fresh);

    std::int64_t piece = first_piece;
    State tail = op.identity();
    for (std::int64_t begin = line.span.begin; begin < line.span.end; begin += Size::rows) {
      const StagedCounts staged =
          fold_tile(op, line.tile(begin, scratch.values), pass.first_row + begin, scratch.staged);
      for (int part = 0; part < staged.used; ++part) {
        State* const states = scratch.staged + part * part_staging;
        const int pieces = staged.pieces[part];
        KEYFOLD_ASSERT(pieces < parts * part_staging);
        states[0] = op.combine(tail, states[0]);
        tail = states[pieces];
        if (pieces == 0)
          continue;
        const int carried = piece < first_whole ? 1 : 0;
        if (carried > 0)
          line.carry().head = states[0];
        results.put(op, piece + carried, states + carried, pieces - carried);
        piece += pieces;
      }
    }
    if (pass.carries != nullptr)
      line.leave_tail(tail, piece > first_piece ? first_piece : -1);
  }

  KOKKOS_FUNCTION static StagedCounts fold_tile(const Op& op, const Tile& tile,
                                                std::int64_t first_row, State* staged) {
    if constexpr (SumsInVectors<Op>)
      if (tile.all_live && tile.rows % word_rows == 0 &&
          CpuVectors::with_loops([&](auto loops) { loops.sum_pieces(tile, staged); }))
        return {1, {tile.pieces}};
    if (tile.all_live && (tile.pieces - 1) * long_piece <= tile.rows)
      fold_long_pieces(op, tile, first_row, staged);
    else if (tile.all_live && tile.pieces == tile.rows)
      fold_single_rows(op, tile, first_row, staged);
    else if (parts > 1 && tile.all_live && tile.rows == Size::rows)
      return fold_short_pieces(op, tile, first_row, staged);
    else
      fold_any_rows(op, tile, first_row, staged);
    return {1, {tile.pieces}};
  }

  KOKKOS_FUNCTION static void fold_long_pieces(const Op& op, const Tile& tile,
                                               std::int64_t first_row, State* staged) {
    tile.for_each_piece([&](int begin, int end) {
      *staged++ =
          fold_rows(op, tile.values + begin, end - begin, first_row + begin, tile.read_ahead);
    });
  }

  KOKKOS_FUNCTION static void fold_single_rows(const Op& op, const Tile& tile,
                                               std::int64_t first_row, State* staged) {
    const Value* const values = tile.values;
    for (int row = 0, rows = tile.rows; row < rows; ++row)
      staged[row] = op.combine(op.identity(), op.lift(values[row], first_row + row));
    staged[tile.rows] = op.identity();
  }

  /// With no branch: each row stages its piece's state so far, and a flag moves on to the next.
  KOKKOS_FUNCTION static StagedCounts fold_short_pieces(const Op& op, const Tile& tile,
                                                        std::int64_t first_row, State* staged) {
    const Value* const values = tile.values;
    State* place[parts];
    State state[parts];
    for (int part = 0; part < parts; ++part) {
      place[part] = staged + part * part_staging;
      state[part] = op.identity();
    }
    for (int word = 0; word < part_words; ++word) {
      FlagWord ends[parts];
      for (int part = 0; part < parts; ++part) {
        ends[part] = tile.ends[part * part_words + word];
        tile.read_ahead(values + (part * part_words + word) * word_rows);
      }
      for (int bit = 0; bit < word_rows; ++bit) {
        for (int part = 0; part < parts; ++part) {
          const int row = (part * part_words + word) * word_rows + bit;
          const FlagWord is_end = ends[part] & 1U;
          ends[part] >>= 1;
          const State folded = op.combine(state[part], op.lift(values[row], first_row + row));
          *place[part] = folded;
          place[part] += is_end;
          state[part] = pick(is_end, op.identity(), folded);
        }
      }
    }
    StagedCounts counts{parts, {}};
    for (int part = 0; part < parts; ++part) {
      *place[part] = state[part];
      counts.pieces[part] = static_cast<int>(place[part] - (staged + part * part_staging));
    }
    return counts;
  }

  KOKKOS_FUNCTION static void fold_any_rows(const Op& op, const Tile& tile, std::int64_t first_row,
                                            State* staged) {
    auto batch = Batching<Op>::begin(op);
    for (int row = 0; row < tile.rows; ++row) {
      if (tile.is_live(row))
        Batching<Op>::add(op, batch, tile.values[row], first_row + row);
      if (tile.is_end(row) != 0) {
        *staged++ = Batching<Op>::end(op, batch);
        batch = Batching<Op>::begin(op);
      }
    }
    *staged = Batching<Op>::end(op, batch);
  }
};

/// Reduces a span of adjacent lines with a team of one, row by row as they lie in memory.
template <class Exec, class Pass>
struct ReduceBundleOnCpu {
  using Op = decltype(Pass::op);
  using State = typename Op::State;
  using Scratch = BundleScratch<Exec, Op>;
  static constexpr int threads = 1;

  Pass pass;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& /*team*/, const Scratch& scratch,
                                  std::int64_t task) const {
    const Op op = pass.op;
    const Span span = pass.schedule.span(task, pass.shape.length);
    KEYFOLD_ASSERT(!pass.cuts.differ_by_line() &&
                   pass.schedule.columns <= CpuTileSize<Exec, Op>::columns);
    const LineBundle bundle(pass.shape, pass.schedule, span.bundle);
    State* const states = scratch.states;
    for (int column = 0; column < bundle.columns; ++column)
      states[column] = op.identity();

    const std::int64_t first_piece = pass.cuts.pieces_before(span.begin);
    std::int64_t piece = first_piece;
    for (std::int64_t row = span.begin; row < span.end;) {
      // A few rows that are all live or all not, of which only the last may be an end.
      const FlagWord live = pass.cuts.live_from(row);
      const FlagWord ends = pass.cuts.ends_from(row);
      const int rows = static_cast<int>(lesser<std::int64_t>(
          lesser(span.end - row, word_rows - row % word_rows),
          lesser(first_set(is_set(live, 0) ? ~live : live),
                 lesser(first_set(ends) + 1, int{CoreTuning::rows_together}))));
      KEYFOLD_ASSERT(rows > 0);
      if (is_set(live, 0))
        bundle.fold_rows(pass, row, rows, span.end, states);
      row += rows;
      if (!is_set(ends, rows - 1))
        continue;
      const bool into_carry = pass.carries != nullptr && piece == first_piece;
      const auto output = pass.output;
      for (int column = 0; column < bundle.columns; ++column) {
        if (into_carry)
          pass.carry(bundle.first_line + column, span.index).head = states[column];
        else
          output.at(bundle.at(column)).put(op, piece, states[column]);
        states[column] = op.identity();
      }
      ++piece;
    }
    if (pass.carries != nullptr)
      bundle.leave_tails(pass, span, states, piece > first_piece ? first_piece : -1);
  }
};

} // namespace keyfold::detail
