#pragma once

#include <keyfold/detail/tile.hpp>

namespace keyfold::detail {

/// Reduces a span with a whole team. In each tile every thread folds its stretch and stages the
/// pieces that end there, a team scan brings each the tail of the threads before it, and the team
/// writes the staged pieces out in one sweep.
template <class Exec, class Pass, bool Wide>
struct ReduceTiles {
  using Op = decltype(Pass::op);
  using Value = typename Op::Value;
  using State = typename Op::State;
  using Size = TileSize<Exec, Value, State>;
  using Walker = TileWalker<Size, Wide>;
  static constexpr int threads = Size::threads;
  static constexpr int stretch = Size::stretch;

  /// Staged states for each thread. Tiles with more pieces than that take several rounds.
  static constexpr int staged_each = power_of_two_within(
      lesser<int>(stretch, tuning<Exec>.staging_bytes / (greater(threads, 1) * sizeof(State))));
  static constexpr int staged_stretch = sizeof(State) <= 4 ? 32 : 16;

  struct Scratch {
    Value* values;
    State* staged;
    Tail<State>* tails;
    int* counts;

    KOKKOS_FUNCTION Scratch(ScratchArena& arena, int team_size)
        : values(arena.take<Value>(Size::cells(team_size))),
          staged(
              arena.take<State>(team_size * staged_each * (staged_stretch + 1) / staged_stretch)),
          tails(arena.take<Tail<State>>(scan_items<Exec, Wide>(team_size))),
          counts(arena.take<int>(scan_items<Exec, Wide>(team_size))) {}
  };

  Pass pass;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, const Scratch& scratch,
                                              std::int64_t task) const {
    const Walker walker(team, pass, task);
    const auto& seat = walker.seat;
    const JoinTails<Op> join{pass.op};
    const auto values = pass.values.at(walker.position);
    const int capacity = seat.slots() * staged_each;

    const std::int64_t first_piece = walker.cuts.pieces_before(walker.span.begin);
    std::int64_t piece = first_piece;
    auto span_tail = join.identity();

    for (std::int64_t tile = walker.span.begin; tile < walker.span.end;
         tile += walker.tile_rows()) {
      const Word ends = walker.own_ends(tile);
      const Word live = walker.own_live(tile);
      walker.load(values, tile,
                  [&](int cell, const Value& value) { scratch.values[cell] = value; });
      const auto pieces = team_scan(team, seat, AddCounts{}, count_set(ends), scratch.counts);

      State earlier = pass.op.identity();
      for (int done = 0; done == 0 || done < pieces.total; done += capacity) {
        const int place = pieces.before - done;
        if (done > 0)
          team.team_barrier();
        Tail<State> tail{pass.op.identity(), ends != 0};
        if (done == 0 || (place < capacity && place + count_set(ends) > 0))
          tail.state = fold_stretch(walker, scratch, tile, ends, live, place, capacity);
        if (done == 0) {
          const auto tails = team_scan(team, seat, join, tail, scratch.tails);
          earlier = join.combine(span_tail, tails.before).state;
          span_tail = join.combine(span_tail, tails.total);
          if (pieces.total == 0)
            break;
        }
        if (ends != 0 && 0 <= place && place < capacity) {
          State& first = staged(walker, scratch, place);
          first = pass.op.combine(earlier, first);
        }
        team.team_barrier();
        write_staged(walker, scratch, piece + done, lesser(pieces.total - done, capacity),
                     pass.carries != nullptr && piece + done == first_piece);
      }
      piece += pieces.total;
    }

    if (pass.carries != nullptr && walker.has_line && seat.slot() == 0) {
      auto& carry = pass.carry(walker.line, walker.span.index);
      carry.tail = span_tail.state;
      carry.piece = span_tail.cut ? first_piece : -1;
    }
    team.team_barrier();
  }

  KOKKOS_FORCEINLINE_FUNCTION static State& staged(const Walker& walker, const Scratch& scratch,
                                                   int place) {
    return scratch.staged[walker.seat.template cell<staged_stretch>(place)];
  }

  /// Stages this thread's pieces from `place` on, as far as they fit, and returns its tail.
  KOKKOS_FORCEINLINE_FUNCTION State fold_stretch(const Walker& walker, const Scratch& scratch,
                                                 std::int64_t tile, Word ends, Word live, int place,
                                                 int capacity) const {
    RowIndex row(walker.cuts, pass.first_row, walker.own_row(tile));
    State state = pass.op.identity();
    KEYFOLD_UNROLL(Size::unrolled)
    for (int i = 0; i < stretch; ++i) {
      if (is_set(live, i))
        state = pass.op.combine(state, pass.op.lift(scratch.values[walker.own_cell(i)], row.get()));
      if (is_set(ends, i)) {
        if (static_cast<unsigned>(place) < static_cast<unsigned>(capacity))
          staged(walker, scratch, place) = state;
        ++place;
        state = pass.op.identity();
      }
      row.advance(is_set(ends, i));
    }
    return state;
  }

  /// The first piece of a span may have begun in an earlier one, so it goes into the carry.
  KOKKOS_FORCEINLINE_FUNCTION void write_staged(const Walker& walker, const Scratch& scratch,
                                                std::int64_t piece, int count,
                                                bool starts_span) const {
    if (!walker.has_line)
      return;
    int place = walker.seat.slot();
    if (starts_span && place == 0) {
      pass.carry(walker.line, walker.span.index).head = staged(walker, scratch, 0);
      place += walker.seat.slots();
    }
    const auto sink = pass.output.at(walker.position);
    KEYFOLD_UNROLL(1)
    for (; place < count; place += walker.seat.slots())
      sink.put(pass.op, piece + place, staged(walker, scratch, place));
  }
};

} // namespace keyfold::detail
