#pragma once

// How large a tile is, and how it lies in scratch.

#include <keyfold/detail/backend/pack.hpp>
#include <keyfold/detail/fold/spans.hpp>
#include <keyfold/operator.hpp>

namespace keyfold::detail {

/// The sizes of a tile whose scratch holds each value in the `value` of a `Cell`. A wide one has
/// several adjacent lines.
template <class Exec, class CellType, class State, bool IsWide>
struct TileSize {
  using TileWarp = Warp<Exec>;
  using Cell = CellType;
  static constexpr bool wide = IsWide;
  static constexpr bool is_small_state = sizeof(State) <= 8;
  static constexpr bool is_large_state = sizeof(State) > 24 || is_reproducible_state<State>;

  /// A large state is dearer for each team scan than for each row.
  static constexpr int thread_bytes =
      tuning<Exec>.tile_bytes_per_thread * (is_large_state && sizeof(State) <= 48 ? 2 : 1);
  /// The adjacent rows that one thread folds.
  static constexpr int stretch =
      power_of_two_within(lesser<int>(word_rows, thread_bytes / sizeof(Cell)));
  /// Where threads have much to work out, small teams spare them waiting for each other.
  static constexpr int threads =
      wide || !is_small_state
          ? tuning<Exec>.small_team_size
          : threads_for<Exec>(tuning<Exec>.tile_team_size, stretch * sizeof(Cell));
  static constexpr int resident_threads =
      sizeof(State) > 48 ? 0 : tuning<Exec>.resident_threads*(is_large_state ? 2 : 3) / 3;
  /// Large states make for much code, and gain little from having it repeated.
  static constexpr int unrolled =
      lesser(stretch, is_small_state   ? stretch
                      : is_large_state ? lesser(4, power_of_two_within(160 / sizeof(State)))
                                       : 8);

  static constexpr bool holds_bare_values = sizeof(Cell) == sizeof(Cell::value);
  /// Rows that a thread takes from scratch together.
  static constexpr int pack =
      wide || !holds_bare_values ? 1 : lesser(items_per_pack<Cell>, unrolled);
  /// Values that move from memory together: in a wide tile, those of adjacent lines.
  static constexpr int moved =
      wide && holds_bare_values && alignof(Cell) >= 4 ? items_per_pack<Cell> : pack;

  /// The threads' stretches must start on different banks of scratch. Shuffling the packs within
  /// each cache line does that and keeps it whole. Otherwise a gap follows each stretch.
  static constexpr bool swizzled =
      !wide && std::has_single_bit(sizeof(Cell)) && sizeof(Cell) <= pack_bytes;
  static constexpr int gap_rows = greater(stretch, 2);
  /// A gap among packs from memory must not split a sector, or each half is fetched on its own.
  static constexpr int least_gap = wide && moved > 1 ? 2 * moved : 1;

  KOKKOS_FUNCTION static constexpr int packs(int team_size) {
    return team_size * stretch / pack + team_size * stretch / gap_rows * greater(least_gap / 2, 1);
  }
};

template <class Values>
inline constexpr bool lies_in_memory = false;
template <class T>
inline constexpr bool lies_in_memory<Lines<const T>> = true;

/// `Schedule::packed_width` for this kernel.
template <class Kernel, class Pass>
int packed_width(const Pass& pass) {
  using Size = typename Kernel::Size;
  if constexpr (!lies_in_memory<decltype(Pass::values)> || Size::moved == 1) {
    return 0;
  } else if constexpr (!Size::wide) {
    return pass.values.stride == 1 ? 1 : 0;
  } else {
    const Shape& shape = pass.shape;
    const int columns = pass.schedule.columns;
    if (pass.values.steps.inner != 1 || pass.cuts.limits != nullptr)
      return 0;
    if (columns >= Size::least_gap && shape.lines >= columns &&
        pass.values.stride % Size::moved == 0 &&
        (shape.lines == shape.inner || shape.inner % columns == 0))
      return columns;
    // Packs can go on from one narrow row into the next, as with points in space.
    const bool is_one_array =
        shape.lines == shape.inner && shape.lines == pass.values.stride && shape.lines <= columns;
    return Kernel::takes_any_width && is_one_array ? static_cast<int>(shape.lines) : 0;
  }
}

} // namespace keyfold::detail
