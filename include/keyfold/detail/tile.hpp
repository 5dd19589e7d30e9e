#pragma once

// A team walks its span one tile at a time. It moves a tile between memory and scratch in coalesced
// sweeps, whatever the alignment or stride, while each thread folds a stretch of adjacent rows.

#include <keyfold/detail/spans.hpp>
#include <keyfold/detail/team.hpp>

namespace keyfold::detail {

/// The sizes of a tile whose scratch holds a `Cell` for each value.
template <class Exec, class Cell, class State>
struct TileSize {
  static constexpr int threads =
      threads_for(tuning<Exec>.team_size, greater(sizeof(Cell), sizeof(State)));
  static constexpr int stretch =
      power_of_two_within(lesser<int>(word_rows, tuning<Exec>.thread_bytes / sizeof(Cell)));
  /// Large states make for much code, and gain little from having it repeated.
  static constexpr int unrolled = sizeof(State) <= 8 ? stretch : sizeof(State) <= 16 ? 4 : 1;

  KOKKOS_FUNCTION static constexpr int cells(int team_size) {
    return team_size * (stretch > 1 ? stretch + 1 : 1);
  }
};

/// One thread's part in the tiles of a span.
template <class Size, bool Wide>
struct TileWalker {
  static constexpr int stretch = Size::stretch;

  Seat<Size::threads, Wide> seat;
  Span span;
  std::int64_t line;
  bool has_line; ///< the last bundle may have columns to spare, which only keep step
  Position position;
  Cuts cuts;

  template <class Team, class Pass>
  KOKKOS_FORCEINLINE_FUNCTION TileWalker(const Team& team, const Pass& pass, std::int64_t task)
      : seat(team, pass.schedule.columns),
        span(pass.schedule.span(task, pass.shape.length)),
        line(span.bundle * seat.columns() + seat.column()),
        has_line(!Wide || line < pass.shape.lines),
        position(pass.shape.position(has_line ? line : 0)),
        cuts(pass.cuts.of_line(has_line ? line : 0)) {
    if (!has_line)
      cuts.live_rows = 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION int tile_rows() const { return seat.slots() * stretch; }

  /// The first row of this thread's stretch in the tile that starts at `tile`.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t own_row(std::int64_t tile) const {
    return tile + seat.slot() * stretch;
  }
  KOKKOS_FORCEINLINE_FUNCTION Word own_ends(std::int64_t tile) const {
    return cuts.ends_from(own_row(tile)) & first_bits(stretch);
  }
  KOKKOS_FORCEINLINE_FUNCTION Word own_live(std::int64_t tile) const {
    return cuts.live_from(own_row(tile));
  }

  /// The scratch cell of a tile's row, and that of this thread's i-th row.
  KOKKOS_FORCEINLINE_FUNCTION int cell(int row) const {
    return stretch > 1 ? seat.template cell<stretch>(row) : row * seat.columns() + seat.column();
  }
  KOKKOS_FORCEINLINE_FUNCTION int own_cell(int i) const {
    return cell(seat.slot() * stretch) + i * seat.columns();
  }

  /// The row of a tile that this thread moves in the i-th sweep.
  KOKKOS_FORCEINLINE_FUNCTION int swept_row(int i) const { return i * seat.slots() + seat.slot(); }

  /// Calls `keep(cell, value)` for this thread's share of a tile, having begun all its loads first.
  template <class Line, class Keep>
  KOKKOS_FORCEINLINE_FUNCTION void load(const Line& values, std::int64_t tile, Keep keep) const {
    const int rows = static_cast<int>(
        lesser<std::int64_t>(greater<std::int64_t>(cuts.live_rows - tile, 0), tile_rows()));
    if (rows == 0)
      return;
    decltype(values.load(0)) loaded[stretch];
    if (!Wide && rows == tile_rows() && values.packed() != nullptr) {
      const auto* const first = values.packed() + tile + seat.slot();
      KEYFOLD_UNROLL(stretch)
      for (int i = 0; i < stretch; ++i)
        loaded[i] = first[i * seat.slots()];
    } else {
      KEYFOLD_UNROLL(stretch)
      for (int i = 0; i < stretch; ++i) // rows past the end repeat the last, and are never used
        loaded[i] = values.load(tile + lesser(swept_row(i), rows - 1));
    }
    KEYFOLD_UNROLL(stretch)
    for (int i = 0; i < stretch; ++i)
      keep(cell(swept_row(i)), loaded[i]);
  }
};

/// Tells an operator the index of each row along the axis, also where lines were laid end to end.
class RowIndex {
public:
  KOKKOS_FORCEINLINE_FUNCTION RowIndex(const Cuts& cuts, std::int64_t first_row, std::int64_t row)
      : restarts_(cuts.ends == nullptr),
        first_(first_row),
        index_(first_row + (restarts_ ? row % cuts.period : row)) {}

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t get() const { return index_; }
  KOKKOS_FORCEINLINE_FUNCTION void advance(bool ended) {
    index_ = ended && restarts_ ? first_ : index_ + 1;
  }

private:
  bool restarts_;
  std::int64_t first_;
  std::int64_t index_;
};

} // namespace keyfold::detail
