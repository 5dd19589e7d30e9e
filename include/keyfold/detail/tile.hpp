#pragma once

// A team walks its span one tile at a time. It moves a tile between memory and scratch in coalesced
// sweeps, whatever the alignment or stride, while each thread folds a stretch of adjacent rows.

#include <keyfold/detail/pack.hpp>
#include <keyfold/detail/span_cuts.hpp>
#include <keyfold/detail/team.hpp>
#include <keyfold/operator.hpp>

namespace keyfold::detail {

/// The sizes of a tile whose scratch holds each value in the `value` of a `Cell`.
template <class Exec, class CellType, class State, bool IsWide>
struct TileSize {
  using Cell = CellType;
  static constexpr bool wide = IsWide;
  /// A reproducible sum is cheap for each row and dear for each team scan.
  static constexpr int thread_bytes =
      tuning<Exec>.thread_bytes * (is_reproducible_state<State> && sizeof(State) <= 48 ? 2 : 1);
  static constexpr int stretch =
      power_of_two_within(lesser<int>(word_rows, thread_bytes / sizeof(Cell)));
  /// Where threads have much to work out, small teams spare them waiting for each other.
  static constexpr int threads = wide || sizeof(State) > 8
                                     ? tuning<Exec>.small_team_size
                                     : lesser(tuning<Exec>.team_size,
                                              tuning<Exec>.tile_rows / stretch);
  static constexpr int resident_teams = threads == 0 || sizeof(State) > 48
                                            ? 0
                                            : tuning<Exec>.resident_threads /
                                                  threads*(sizeof(State) > 8 ? 4 : 6) / 6;
  /// Large states make for much code, and gain little from having it repeated.
  static constexpr int unrolled =
      sizeof(State) <= 8 ? stretch
                         : lesser(lesser(stretch, 4), power_of_two_within(160 / sizeof(State)));
  /// Rows that move together.
  static constexpr int pack =
      wide || sizeof(Cell) != sizeof(Cell::value) ? 1 : lesser(items_per_pack<Cell>, unrolled);
  /// A gap of one pack after this many rows keeps the threads' stretches on different banks.
  static constexpr int gap_rows = pack > 1 ? greater<int>(stretch, 128 / sizeof(Cell))
                                           : greater(stretch, 2);

  KOKKOS_FUNCTION static constexpr int packs(int team_size) {
    return team_size * stretch / pack + team_size * stretch / gap_rows;
  }
};

/// The flags of a thread's stretch.
struct Flags {
  Word ends;
  Word live;
};

/// One thread's part in the tiles of a span. Tiles are named by their first row within the span.
template <class Size>
struct TileWalker {
  static constexpr bool wide = Size::wide;
  static constexpr int stretch = Size::stretch;
  static constexpr int pack = Size::pack;
  using Cell = typename Size::Cell;
  using Value = decltype(Cell::value);
  using Cells = Pack<Cell, pack>;

  Seat<Size::threads, wide> seat;
  Span span;
  std::int64_t line;
  bool has_line; ///< the last bundle may have columns to spare, which repeat the last line
  Position position;
  SpanCuts cuts;
  Cells* scratch;

  template <class Team, class Pass>
  KOKKOS_FORCEINLINE_FUNCTION TileWalker(const Team& team, const Pass& pass, std::int64_t task,
                                         Cells* cells)
      : seat(team, pass.schedule.columns),
        span(pass.schedule.span(task, pass.shape.length)),
        line(span.bundle * seat.columns() + seat.column()),
        has_line(!wide || line < pass.shape.lines),
        position(pass.shape.position(lesser(line, pass.shape.lines - 1))),
        cuts(pass.cuts.of_line(lesser(line, pass.shape.lines - 1)), span),
        scratch(cells) {}

  KOKKOS_FORCEINLINE_FUNCTION int span_rows() const {
    return static_cast<int>(span.end - span.begin);
  }
  KOKKOS_FORCEINLINE_FUNCTION int tile_rows() const { return seat.slots() * stretch; }

  /// The first row of this thread's stretch.
  KOKKOS_FORCEINLINE_FUNCTION int own_row(int tile) const { return tile + seat.slot() * stretch; }

  /// In the i-th sweep a thread moves row `i * slots + slot`. In how many is that below `rows`?
  KOKKOS_FORCEINLINE_FUNCTION int sweeps(int rows) const {
    return rows >= tile_rows() ? stretch
                               : (greater(rows, 0) + seat.slots() - 1 - seat.slot()) / seat.slots();
  }
  KOKKOS_FORCEINLINE_FUNCTION Cell& swept_cell(int i) const {
    return reinterpret_cast<Cell*>(scratch)[swept<pack, 1>(i)];
  }

  KOKKOS_FORCEINLINE_FUNCTION Flags own_flags(int tile) const {
    return {cuts.template ends<stretch>(own_row(tile)), cuts.template live<stretch>(own_row(tile))};
  }

  /// Brings a tile into scratch, beginning all its loads before it waits for one. It may leave out
  /// the first `unused` rows.
  template <class Line>
  KOKKOS_FORCEINLINE_FUNCTION Flags load(const Line& values, int tile, int unused = 0) const {
    const int rows = cuts.live_rows() - tile;
    const auto* const packs = Pack<Value, pack>::from(values, span.begin);
    if (!wide && rows >= tile_rows() && packs != nullptr) {
      const auto* const first = packs + (tile / pack + seat.rank());
      Pack<Value, pack> loaded[stretch / pack] = {};
      KEYFOLD_UNROLL(stretch)
      for (int i = 0; i < stretch / pack; ++i)
        if ((i + 1) * seat.threads() * pack > unused)
          loaded[i] = first[i * seat.threads()];
      const Flags flags = own_flags(tile);
      KEYFOLD_UNROLL(stretch)
      for (int i = 0; i < stretch / pack; ++i) {
        Cells cells;
        for (int item = 0; item < pack; ++item)
          cells.items[item].value = loaded[i].items[item];
        scratch[swept<1, pack>(i)] = cells;
      }
      return flags;
    }
    Value loaded[stretch] = {};
    load_spaced(values, span.begin + (tile + seat.slot()), seat.slots(), sweeps(rows), loaded);
    const Flags flags = own_flags(tile);
    KEYFOLD_UNROLL(stretch)
    for (int i = 0; i < stretch; ++i)
      swept_cell(i).value = loaded[i];
    return flags;
  }

  /// A thread's stretch where it lies in scratch.
  struct Stretch {
    Cells* first;
    int step;
    KOKKOS_FORCEINLINE_FUNCTION Cells& operator[](int i) const { return first[i * step]; }
  };
  KOKKOS_FORCEINLINE_FUNCTION Stretch own_stretch() const {
    const int first = seat.slot() * (stretch / pack) * seat.columns() + seat.column();
    return {scratch + with_gaps<1, pack>(first), seat.columns()};
  }

  /// The same in registers, so that scratch is free for something else.
  struct HeldStretch {
    Cells packs[stretch / pack];

    KOKKOS_FORCEINLINE_FUNCTION explicit HeldStretch(const Stretch& from) {
      KEYFOLD_UNROLL(stretch)
      for (int i = 0; i < stretch / pack; ++i)
        packs[i] = from[i];
    }
    KOKKOS_FORCEINLINE_FUNCTION const Cells& operator[](int i) const { return packs[i]; }
  };

  /// Calls `visit(i, cell)` down a stretch. Changes to the cells are kept if `Writes`.
  template <bool Writes = false, class AnyStretch, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION static void for_each_cell(const AnyStretch& packs, Visit visit) {
    KEYFOLD_UNROLL(Size::unrolled / pack)
    for (int i = 0; i < stretch / pack; ++i) {
      Cells cells = packs[i];
      KEYFOLD_UNROLL(pack)
      for (int item = 0; item < pack; ++item)
        visit(i * pack + item, cells.items[item]);
      if constexpr (Writes)
        packs[i] = cells;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static bool all_live(const Flags& flags) {
    return flags.live == first_bits(stretch);
  }

private:
  /// Where an item of `Rows` rows lies, once each gap before it has `Gap` items for every column.
  template <int Gap, int Rows>
  KOKKOS_FORCEINLINE_FUNCTION unsigned with_gaps(unsigned item) const {
    return item + (item / (Size::gap_rows / Rows) & -seat.columns()) * Gap;
  }
  /// Teams of a fixed size are a power of two, which leaves a sweep a constant offset.
  template <int Gap, int Rows>
  KOKKOS_FORCEINLINE_FUNCTION unsigned swept(int i) const {
    if constexpr (Size::threads > 0)
      return with_gaps<Gap, Rows>(seat.rank()) + with_gaps<Gap, Rows>(i * Size::threads);
    else
      return with_gaps<Gap, Rows>(seat.rank() + i * seat.threads());
  }
};

/// Tells an operator the index of each row along the axis, also where lines were laid end to end.
class RowIndex {
public:
  template <class Pass>
  KOKKOS_FORCEINLINE_FUNCTION RowIndex(const Pass& pass, std::int64_t row)
      : restarts_(pass.cuts.ends == nullptr),
        first_(pass.first_row),
        index_(first_ + (restarts_ ? row % pass.cuts.period : row)) {}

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
