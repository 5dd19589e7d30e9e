#pragma once

#include <keyfold/detail/tile.hpp>

namespace keyfold::detail {

/// Scans a span with a whole team. In each tile every thread folds its stretch, a team scan brings
/// it the tail of the threads before it, and it folds again from there, results replacing values.
template <class Exec, class Pass, bool Wide>
struct ScanTiles {
  using Op = decltype(Pass::op);
  using Value = typename Op::Value;
  using State = typename Op::State;
  using Result = typename Op::Result;

  union Cell {
    Value value;
    Result result;
  };
  using Size = TileSize<Exec, Cell, State>;
  using Walker = TileWalker<Size, Wide>;
  static constexpr int threads = Size::threads;
  static constexpr int stretch = Size::stretch;

  struct Scratch {
    Cell* cells;
    Tail<State>* tails;

    KOKKOS_FUNCTION Scratch(ScratchArena& arena, int team_size)
        : cells(arena.take<Cell>(Size::cells(team_size))),
          tails(arena.take<Tail<State>>(scan_items<Exec, Wide>(team_size))) {}
  };

  Pass pass;
  ScanStep step;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, const Scratch& scratch,
                                              std::int64_t task) const {
    const Walker walker(team, pass, task);
    const JoinTails<Op> join{pass.op};
    const auto values = pass.values.at(walker.position);
    const bool backwards = step == ScanStep::find_tails;
    const bool has_carry = pass.carries != nullptr && walker.has_line;
    const std::int64_t tiles = divide_up(walker.span.end - walker.span.begin, walker.tile_rows());

    auto span_tail = join.identity();
    if (has_carry && !backwards)
      span_tail.state = pass.carry(walker.line, walker.span.index).head;

    for (std::int64_t count = 0; count < tiles; ++count) {
      const std::int64_t tile =
          walker.span.begin + (backwards ? tiles - 1 - count : count) * walker.tile_rows();
      const Word ends = walker.own_ends(tile);
      const Word live = walker.own_live(tile);
      walker.load(values, tile,
                  [&](int cell, const Value& value) { scratch.cells[cell].value = value; });
      team.team_barrier();

      const Tail<State> tail{
          fold_stretch<false>(walker, scratch, tile, ends, live, pass.op.identity()), ends != 0};
      const auto tails = team_scan(team, walker.seat, join, tail, scratch.tails);
      if (backwards) {
        span_tail = join.combine(tails.total, span_tail);
        if (span_tail.cut && (!Wide || pass.cuts.words_per_line == 0)) // as in all other columns
          break;
        continue;
      }
      fold_stretch<true>(walker, scratch, tile, ends, live,
                         join.combine(span_tail, tails.before).state);
      span_tail = join.combine(span_tail, tails.total);
      team.team_barrier();
      write_results(walker, scratch, tile);
    }

    if (has_carry && backwards && walker.seat.slot() == 0) {
      auto& carry = pass.carry(walker.line, walker.span.index);
      carry.tail = span_tail.state;
      carry.piece = span_tail.cut ? 0 : -1;
    }
    team.team_barrier();
  }

  template <bool KeepResults>
  KOKKOS_FORCEINLINE_FUNCTION State fold_stretch(const Walker& walker, const Scratch& scratch,
                                                 std::int64_t tile, Word ends, Word live,
                                                 State state) const {
    RowIndex row(walker.cuts, pass.first_row, walker.own_row(tile));
    KEYFOLD_UNROLL(Size::unrolled)
    for (int i = 0; i < stretch; ++i) {
      Cell& cell = scratch.cells[walker.own_cell(i)];
      const State before = state; // the identity, on a row that is in no piece
      if (is_set(live, i))
        state = pass.op.combine(state, pass.op.lift(cell.value, row.get()));
      if constexpr (KeepResults)
        cell.result = pass.op.finish(step == ScanStep::exclusive ? before : state);
      if (is_set(ends, i))
        state = pass.op.identity();
      row.advance(is_set(ends, i));
    }
    return state;
  }

  KOKKOS_FORCEINLINE_FUNCTION void write_results(const Walker& walker, const Scratch& scratch,
                                                 std::int64_t tile) const {
    const auto out = pass.output.at(walker.position);
    const int rows =
        walker.has_line ? lesser<std::int64_t>(walker.span.end - tile, walker.tile_rows()) : 0;
    KEYFOLD_UNROLL(stretch)
    for (int i = 0; i < stretch; ++i)
      if (const int row = walker.swept_row(i); row < rows)
        out.store(tile + row, scratch.cells[walker.cell(row)].result);
  }
};

} // namespace keyfold::detail
