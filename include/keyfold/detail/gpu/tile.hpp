#pragma once

// A team walks its span one tile at a time. It moves a tile between memory and scratch in coalesced
// sweeps, whatever the alignment or stride, while each thread folds a stretch of adjacent rows.

#include <keyfold/detail/backend/team.hpp>
#include <keyfold/detail/base/assert.hpp>
#include <keyfold/detail/gpu/registers.hpp>
#include <keyfold/detail/gpu/span_cuts.hpp>
#include <keyfold/detail/gpu/tile_size.hpp>

namespace keyfold::detail {

/// The flags of a thread's stretch.
struct StretchFlags {
  FlagWord ends;
  FlagWord live;
};

/// One thread's part in the tiles of a span. Tiles are named by their first row within the span.
template <class Size, class Values>
class TileWalker {
public:
  static constexpr bool wide = Size::wide;
  static constexpr int stretch = Size::stretch;
  static constexpr int pack = Size::pack;
  using Cell = typename Size::Cell;
  using Value = decltype(Cell::value);
  using Cells = Pack<Cell, pack>;

  ThreadLayout<Size::threads, wide> thread;
  Span span;
  int span_rows;
  std::int64_t line; ///< the last bundle may have columns to spare, which repeat the last line
  bool has_line;     ///< false for those
  Position position;
  SpanCuts cuts;

  template <class Team, class Pass>
  KOKKOS_FORCEINLINE_FUNCTION TileWalker(const Team& team, const Pass& pass, std::int64_t task,
                                         Cells* scratch)
      : thread(team, pass.schedule.column_bits),
        span(pass.schedule.span(task, pass.shape.length)),
        span_rows(keep_in_register(static_cast<int>(span.end - span.begin))),
        line(wide ? lesser(first_line() + thread.column(), pass.shape.lines - 1) : span.bundle),
        has_line(!wide || first_line() + thread.column() < pass.shape.lines),
        position(pass.shape.position(line)),
        cuts(pass.cuts, line, span),
        values_(pass.values.at(position)),
        scratch_(scratch) {
    if constexpr (lies_in_memory<Values>) {
      values_.data = keep_in_register(values_.data + span.begin * values_.stride);
      width_ = pass.schedule.packed_width;
      const auto corner =
          reinterpret_cast<std::uintptr_t>(values_.data) - own_column() * sizeof(Value);
      const bool is_whole = !wide || first_line() + width_ <= pass.shape.lines;
      width_ = keep_in_register(is_whole && corner % alignof(Moved) == 0 ? width_ : 0);
    }
  }

  /// This line's carry, or null if the pass has none.
  template <class Pass>
  KOKKOS_FORCEINLINE_FUNCTION auto* carry(const Pass& pass) const {
    return keep_in_register(pass.carries != nullptr && has_line ? &pass.carry(line, span.index)
                                                                : nullptr);
  }

  KOKKOS_FORCEINLINE_FUNCTION int tile_rows() const { return thread.tiers() * stretch; }

  /// The first row of this thread's stretch.
  KOKKOS_FORCEINLINE_FUNCTION int own_row(int tile) const { return tile + thread.tier() * stretch; }

  /// In the i-th sweep a thread moves row `i * tiers + tier`. In how many is that below `rows`?
  KOKKOS_FORCEINLINE_FUNCTION int sweeps(int rows) const {
    return rows >= tile_rows()
               ? stretch
               : (greater(rows, 0) + thread.tiers() - 1 - thread.tier()) / thread.tiers();
  }
  KOKKOS_FORCEINLINE_FUNCTION Cell& swept_cell(int i) const {
    return reinterpret_cast<Cell*>(scratch_)[swept<1>(i)];
  }

  KOKKOS_FORCEINLINE_FUNCTION StretchFlags own_flags(int tile) const {
    return {cuts.template ends<stretch>(own_row(tile)), cuts.template live<stretch>(own_row(tile))};
  }
  KOKKOS_FORCEINLINE_FUNCTION static bool all_live(const StretchFlags& flags) {
    return flags.live == first_bits(stretch);
  }

  /// Brings a tile into scratch, beginning all its loads before it waits for one. It may leave out
  /// the first `unused` rows.
  KOKKOS_FORCEINLINE_FUNCTION StretchFlags load(int tile, int unused = 0) const {
    KEYFOLD_ASSERT(tile % tile_rows() == 0 && 0 <= unused && unused < tile_rows());
    if constexpr (lies_in_memory<Values> && holds_packs) {
      if (is_packed(tile))
        return load_packs_through_registers(tile, unused);
    }
    if constexpr (lies_in_memory<Values>) {
      if (begin_copies(tile, unused)) {
        const StretchFlags flags = own_flags(tile);
        TileWarp::await_copies();
        return flags;
      }
    }
    Value loaded[stretch] = {};
    load_spaced(values_, (lies_in_memory<Values> ? 0 : span.begin) + (tile + thread.tier()),
                thread.tiers(), sweeps(cuts.live_rows() - tile), loaded);
    const StretchFlags flags = own_flags(tile);
    KEYFOLD_UNROLL(stretch)
    for (int i = 0; i < stretch; ++i)
      swept_cell(i).value = loaded[i];
    return flags;
  }

  /// Writes the results of a whole tile of one line.
  template <class Result>
  KOKKOS_FORCEINLINE_FUNCTION void store(Pack<Result, pack>* packs) const {
    KEYFOLD_UNROLL(stretch)
    for (int i = 0; i < stretch / pack; ++i) {
      const Cells cells = scratch_[swept<pack>(i)];
      Pack<Result, pack> results;
      for (int item = 0; item < pack; ++item)
        results.items[item] = cells.items[item].result;
      packs[i * thread.threads() + thread.rank()] = results;
    }
  }

  /// A thread's stretch where it lies in scratch.
  struct Stretch {
    Cells* first;
    int step_or_swizzle;
    KOKKOS_FORCEINLINE_FUNCTION Cells& operator[](int i) const {
      return first[Size::swizzled ? i ^ step_or_swizzle : i * step_or_swizzle];
    }
  };
  KOKKOS_FORCEINLINE_FUNCTION Stretch own_stretch(int tile) const {
    const int first = thread.tier() * (stretch / pack) * thread.columns() + thread.column();
    if constexpr (Size::swizzled)
      return {scratch_ + first, static_cast<int>(swizzle(first))};
    else if (wide && is_packed(tile))
      return {scratch_ + (thread.tier() * pitch() + own_column()), width_};
    else
      return {scratch_ + with_gaps(first), thread.columns()};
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
  template <bool Writes = false, int Unrolled = Size::unrolled, class AnyStretch, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION static void for_each_cell(const AnyStretch& packs, Visit visit) {
    // Where the step is not a constant, each cell's address takes a register.
    [[maybe_unused]] constexpr int unrolled =
        wide && std::is_same_v<AnyStretch, Stretch> ? lesser(Unrolled, 8) : Unrolled / pack;
    KEYFOLD_UNROLL(unrolled)
    for (int i = 0; i < stretch / pack; ++i) {
      Cells cells = packs[i];
      KEYFOLD_UNROLL(pack)
      for (int item = 0; item < pack; ++item)
        visit(i * pack + item, cells.items[item]);
      if constexpr (Writes)
        packs[i] = cells;
    }
  }

private:
  using TileWarp = typename Size::TileWarp;
  using Moved = Pack<Value, Size::moved>;
  /// Where copies need registers, a thread holds all its packs at once. With large states, a wide
  /// tile has too few registers left for that.
  static constexpr bool holds_packs =
      !TileWarp::template copies_in_background<Moved> && !(wide && Size::is_large_state);

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t first_line() const {
    return span.bundle * thread.columns();
  }
  KOKKOS_FORCEINLINE_FUNCTION int own_column() const {
    return wide ? lesser(thread.column(), width_ - 1) : 0;
  }
  KOKKOS_FORCEINLINE_FUNCTION bool is_packed(int tile) const {
    return Size::moved > 1 && width_ > 0 && cuts.live_rows() - tile >= tile_rows();
  }
  /// From one tier's cells to the next one's, in a wide tile that came in packs.
  KOKKOS_FORCEINLINE_FUNCTION int pitch() const {
    return stretch * width_ + greater(thread.columns(), Size::least_gap);
  }

  /// Returns false for a tile that is better off going through registers.
  KOKKOS_FORCEINLINE_FUNCTION bool begin_copies(int tile, [[maybe_unused]] int unused) const {
    if (!holds_packs && is_packed(tile)) {
      for_each_pack(tile, unused, [](int /*i*/, Cells* to, const Moved* from) {
        TileWarp::begin_copy(to, from);
      });
      return true;
    }
    if constexpr (TileWarp::template copies_in_background<Value> && (wide || sizeof(Value) > 4)) {
      copy_items(tile);
      return true;
    } else {
      return false;
    }
  }

  /// A store waits for its load, so all loads come first, and those of the flags too.
  KOKKOS_FORCEINLINE_FUNCTION StretchFlags load_packs_through_registers(int tile,
                                                                        int unused) const {
    Moved held[stretch / Size::moved] = {};
    for_each_pack(tile, unused, [&](int i, Cells* /*to*/, const Moved* from) {
      // Clang keeps an array in memory if it is only ever copied as bytes.
      const Moved loaded = *from;
      KEYFOLD_UNROLL(Size::moved)
      for (int item = 0; item < Size::moved; ++item)
        held[i].items[item] = loaded.items[item];
    });
    const StretchFlags flags = own_flags(tile);
    for_each_pack(tile, unused, [&](int i, Cells* to, const Moved* /*from*/) {
      TileWarp::begin_copy(to, held + i);
    });
    return flags;
  }

  /// Calls `copy(i, to, from)` for the i-th pack that this thread moves of a packed tile.
  template <class Copy>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_pack(int tile, [[maybe_unused]] int unused,
                                                 Copy copy) const {
    if constexpr (!wide)
      copy_along(tile, unused, copy);
    else if (values_.stride == width_)
      copy_adjoining(tile, copy);
    else
      copy_across(tile, copy);
  }

  template <class Copy>
  KOKKOS_FORCEINLINE_FUNCTION void copy_along(int tile, int unused, Copy copy) const {
    const auto* const first = reinterpret_cast<const Moved*>(values_.data + tile) + thread.rank();
    KEYFOLD_UNROLL(stretch)
    for (int i = 0; i < stretch / pack; ++i)
      if ((i + 1) * thread.threads() * pack > unused)
        copy(i, scratch_ + swept<pack>(i), first + i * thread.threads());
  }

  /// The threads of each tier share the copying of its rows.
  template <class Copy>
  KOKKOS_FORCEINLINE_FUNCTION void copy_across(int tile, Copy copy) const {
    const int cell = thread.column() * Size::moved;
    const Value* from = values_.data + (own_row(tile) + thread.tier_of(cell)) * values_.stride +
                        ((cell & (thread.columns() - 1)) - thread.column());
    Cells* to = scratch_ + (thread.tier() * pitch() + cell);
    KEYFOLD_UNROLL(stretch)
    for (int i = 0; i < stretch / Size::moved; ++i) {
      copy(i, to, reinterpret_cast<const Moved*>(from));
      from += Size::moved * values_.stride;
      to += Size::moved * thread.columns();
    }
  }

  /// The same where the rows adjoin, with the whole team on one tier after another.
  template <class Copy>
  KOKKOS_FORCEINLINE_FUNCTION void copy_adjoining(int tile, Copy copy) const {
    const Value* const from = values_.data + (std::int64_t{tile} * width_ - own_column());
    KEYFOLD_UNROLL(holds_packs ? stretch : 4)
    for (int i = 0; i < stretch / Size::moved; ++i) {
      const unsigned place = (i * thread.threads() + thread.rank()) * Size::moved;
      const unsigned tier = thread.tier_of(place / stretch);
      const unsigned cell = place & (stretch * thread.columns() - 1);
      if (const unsigned cells = stretch * width_; cell < cells)
        copy(i, scratch_ + (tier * pitch() + cell),
             reinterpret_cast<const Moved*>(from + (tier * cells + cell)));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void copy_items(int tile) const {
    const Value* from = values_.data + (tile + thread.tier()) * values_.stride;
    const std::int64_t distance = thread.tiers() * values_.stride;
    const int count = sweeps(cuts.live_rows() - tile);
    KEYFOLD_UNROLL(4)
    for (int i = 0; i < count; ++i, from += distance)
      TileWarp::begin_copy(&swept_cell(i), from);
  }

  /// The bits to flip in the place of a pack, so that it stays in its stretch and its cache line.
  KOKKOS_FORCEINLINE_FUNCTION static unsigned swizzle(unsigned place) {
    constexpr unsigned in_line = ScratchArena::first_alignment / sizeof(Cells);
    constexpr unsigned in_stretch = stretch / pack;
    return place / greater(in_line, in_stretch) % lesser(in_line, in_stretch);
  }
  KOKKOS_FORCEINLINE_FUNCTION unsigned with_gaps(unsigned cell) const {
    return cell + (cell / Size::gap_rows & -thread.columns());
  }
  /// Where this thread's item of `Rows` rows in the i-th sweep lies. Teams of a fixed size are a
  /// power of two, which leaves a sweep a constant offset.
  template <int Rows>
  KOKKOS_FORCEINLINE_FUNCTION unsigned swept(int i) const {
    const unsigned item = thread.rank() + i * thread.threads();
    if constexpr (Size::swizzled)
      return item ^ swizzle(item / (pack / Rows)) * (pack / Rows);
    else if constexpr (Size::threads > 0)
      return with_gaps(thread.rank()) + with_gaps(i * Size::threads);
    else
      return with_gaps(item);
  }

  /// Values in memory start at the span's first row.
  std::remove_cvref_t<decltype(std::declval<const Values&>().at({}))> values_;
  int width_ = 0; ///< `Schedule::packed_width`, if this span is aligned for it
  Cells* scratch_;
};

} // namespace keyfold::detail
