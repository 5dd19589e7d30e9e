#pragma once

#include <keyfold/detail/cpu_fold.hpp>

namespace keyfold::detail {

/// Reduces a span of one line with a team of one. Each tile is folded, by the loop that suits its
/// flags, into staged states: one for each piece that ends in it, then one for its tail.
template <class Exec, class Pass>
struct ReduceLineOnCpu {
  using Op = decltype(Pass::op);
  using Value = typename Op::Value;
  using State = typename Op::State;
  using Size = CpuTileSize<Exec, Op>;
  using Tile = CpuTile<Value, Size::rows>;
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
  struct Staged {
    int used = 1;
    int pieces[parts];
  };

  Pass pass;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& /*team*/, const Scratch& scratch,
                                  std::int64_t task) const {
    const Op op = pass.op;
    const Span span = pass.schedule.span(task, pass.shape.length);
    const std::int64_t line = span.bundle;
    const Position position = pass.shape.position(line);
    const Cuts cuts = pass.cuts.of_line(line);
    const auto values = pass.values.at(position);
    const auto sink = pass.output.at(position);

    const std::int64_t first_piece = cuts.pieces_before(span.begin);
    std::int64_t piece = first_piece;
    State tail = op.identity();
    for (std::int64_t begin = span.begin; begin < span.end; begin += Size::rows) {
      const Tile tile(values, cuts, begin, span.end, scratch.values);
      const Staged staged =
          fold_tile(op, tile, pass.first_row + begin, scratch.staged,
                    [&](int place) { prefetch_after(sink.out, piece + place, word_rows); });
      for (int part = 0; part < staged.used; ++part) {
        State* const states = scratch.staged + part * part_staging;
        const int pieces = staged.pieces[part];
        states[0] = op.combine(tail, states[0]);
        tail = states[pieces];

        int place = 0;
        if (pass.carries != nullptr && piece == first_piece && pieces > 0)
          pass.carry(line, span.index).head = states[place++];
        if (sink.is_direct())
          for (; place < pieces; ++place)
            sink.put_direct(op, piece + place, states[place]);
        for (; place < pieces; ++place)
          sink.put(op, piece + place, states[place]);
        piece += pieces;
      }
    }
    if (pass.carries != nullptr) {
      pass.carry(line, span.index).tail = tail;
      pass.carry(line, span.index).piece = piece > first_piece ? first_piece : -1;
    }
  }

  template <class Prefetch>
  KOKKOS_FUNCTION static Staged fold_tile(const Op& op, const Tile& tile, std::int64_t first_row,
                                          State* staged,
                                          [[maybe_unused]] Prefetch prefetch_output) {
    if constexpr (SumsInVectors<Op>) {
      if (tile.all_live && tile.rows % word_rows == 0) {
        VectorSum<Op> sum(op.identity());
        for (int row = 0; row < tile.rows; row += word_rows) {
          prefetch_after(tile.values + row, word_rows);
          if (row < tile.pieces)
            prefetch_output(row);
          staged = sum.reduce(tile.values + row, tile.ends[row / word_rows], staged);
        }
        *staged = sum.tail();
        return {1, {tile.pieces}};
      }
    }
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
    int word = 0;
    Word ends = tile.ends[0];
    for (int piece = 0, begin = 0; piece <= tile.pieces; ++piece) {
      int end = tile.rows;
      if (piece < tile.pieces) {
        while (ends == 0)
          ends = tile.ends[++word % Tile::words]; // never wraps, but g++ cannot tell
        end = word * word_rows + first_set(ends) + 1;
        ends &= ends - 1;
      }
      staged[piece] = fold_rows(op, tile.values + begin, end - begin, first_row + begin);
      begin = end;
    }
  }

  KOKKOS_FUNCTION static void fold_single_rows(const Op& op, const Tile& tile,
                                               std::int64_t first_row, State* staged) {
    const Value* const values = tile.values;
    for (int row = 0, rows = tile.rows; row < rows; ++row)
      staged[row] = op.combine(op.identity(), op.lift(values[row], first_row + row));
    staged[tile.rows] = op.identity();
  }

  /// With no branch: each row stages its piece's state so far, and a flag moves on to the next.
  KOKKOS_FUNCTION static Staged fold_short_pieces(const Op& op, const Tile& tile,
                                                  std::int64_t first_row, State* staged) {
    const Value* const values = tile.values;
    State* place[parts];
    State state[parts];
    for (int part = 0; part < parts; ++part) {
      place[part] = staged + part * part_staging;
      state[part] = op.identity();
    }
    for (int word = 0; word < part_words; ++word) {
      Word ends[parts];
      for (int part = 0; part < parts; ++part) {
        ends[part] = tile.ends[part * part_words + word];
        prefetch_after(values + (part * part_words + word) * word_rows, word_rows);
      }
      for (int bit = 0; bit < word_rows; ++bit) {
        for (int part = 0; part < parts; ++part) {
          const int row = (part * part_words + word) * word_rows + bit;
          const Word is_end = ends[part] & 1U;
          ends[part] >>= 1;
          const State folded = op.combine(state[part], op.lift(values[row], first_row + row));
          *place[part] = folded;
          place[part] += is_end;
          state[part] = pick(is_end, op.identity(), folded);
        }
      }
    }
    Staged counts{parts, {}};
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
    const Bundle bundle(pass.shape, pass.schedule, span.bundle);
    State* const states = scratch.states;
    for (int column = 0; column < bundle.columns; ++column)
      states[column] = op.identity();

    const std::int64_t first_piece = pass.cuts.pieces_before(span.begin);
    std::int64_t piece = first_piece;
    int waiting = 0; // live rows, which are folded several at a time
    for_each_row(pass.cuts, span.begin, span.end, [&](std::int64_t row, bool live, bool end) {
      if (live && ++waiting == Bundle::rows_together) {
        bundle.template fold_rows<Bundle::rows_together>(pass, row + 1 - waiting, states);
        waiting = 0;
      }
      for (; waiting > 0 && (end || row + 1 == span.end || row + 1 == pass.cuts.live_rows);
           --waiting)
        bundle.template fold_rows<1>(pass, row + 1 - waiting, states);
      if (!end)
        return;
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
    });
    if (pass.carries != nullptr)
      bundle.leave_tails(pass, span, states, piece > first_piece ? first_piece : -1);
  }
};

} // namespace keyfold::detail
