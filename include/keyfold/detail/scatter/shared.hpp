#pragma once

// On a GPU, all threads combine their rows into one table of cells.
//
// What limits that is the number of atomic operations. So a thread takes a *stretch* of adjacent
// rows, folds those that have one key in its registers, and adds once for each distinct key. Keys
// that are nearly sorted then cost a fraction of an operation for each row, and the others one.
// Where a row's lines lie side by side, adjacent threads take adjacent lines, so that their
// operations go to memory together. Otherwise a thread reads its keys once for several lines.
//
// Very many rows would queue at the cache lines of a small table, so they spread over a few copies
// of it. A table beyond the caches would miss for every key in no order, so those rows are read
// several times, each time for one part of the slots.

#include <keyfold/detail/backend/pack.hpp>
#include <keyfold/detail/scatter/cells.hpp>
#include <keyfold/detail/scatter/dense_keys.hpp>
#include <keyfold/detail/tables/result_grid.hpp>
#include <keyfold/detail/tables/window_tables.hpp>

namespace keyfold::detail {

template <class Exec, class Pass, class Keys>
struct ScatterStretches {
  using Op = decltype(Pass::op);
  using Value = typename Op::Value;
  using Key = typename Keys::Item;
  using Batch = Batching<Op>;
  static constexpr int stretch = sizeof(Value) <= 16 ? 8 : 2;
  /// With this many stretches, the device is busy though each thread takes several lines.
  static constexpr std::int64_t many_stretches = 1 << 17;
  static constexpr std::uint64_t tasks_per_copy = 128;

  decltype(Pass::values) values;
  Shape shape;
  DenseKeys<Keys> keys;
  SharedCells<Op> cells;
  Lines<typename SharedCells<Op>::Cell> table;
  bool adjacent;
  SlotRange part; ///< the slots that this launch adds to
  int copies;     ///< of the table, a power of two, which lie end to end
  std::int64_t stretches = divide_up(shape.length, stretch);
  std::int64_t threads_across = adjacent || stretches < many_stretches ? shape.lines : 1;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t task) const {
    auto own_table = table;
    own_table.data += (task / tasks_per_copy & (copies - 1)) * cells.upper;
    std::int64_t line = 0;
    if (threads_across > 1) {
      const std::int64_t minor = adjacent ? threads_across : stretches;
      const std::int64_t major = (task | minor) >> 32 == 0
                                     ? static_cast<Label>(task) / static_cast<Label>(minor)
                                     : task / minor;
      line = adjacent ? task - major * minor : major;
      task = adjacent ? major : task - major * minor;
    }
    const std::int64_t first = task * stretch;
    const int rows = static_cast<int>(lesser<std::int64_t>(shape.length - first, stretch));
    auto own_keys = load(keys.lines.at({}), first, rows);
    if (rows < stretch) { // the others join the first row, with nothing
      KEYFOLD_UNROLL(stretch)
      for (int i = 1; i < stretch; ++i)
        own_keys.items[i] = i < rows ? own_keys.items[i] : own_keys.items[0];
    }
    const FlagWord firsts = first_of_each_key(own_keys.items);

    KEYFOLD_UNROLL(1)
    for (; line < shape.lines; line += threads_across) {
      const Position position = shape.position(line);
      const auto own_values = load(values.at(position), first, rows);
      if constexpr (Sharing<Op>::cell_is_state)
        add_sums(own_keys.items, own_values.items, firsts, first, rows, own_table.at(position));
      else
        add_states(own_keys.items, own_values.items, firsts, first, rows, own_table.at(position));
    }
  }

  /// Flags the rows whose key is in the part, and is not that of an earlier row.
  KOKKOS_FORCEINLINE_FUNCTION FlagWord first_of_each_key(const Key (&own_keys)[stretch]) const {
    FlagWord firsts = 0;
    bool has_strays = false;
    KEYFOLD_UNROLL(stretch)
    for (int i = 0; i < stretch; ++i) {
      bool is_first = part.has(keys.slot_of(own_keys[i]));
      has_strays |= keys.slot_of(own_keys[i]) >= keys.range;
      KEYFOLD_UNROLL(stretch)
      for (int earlier = 0; earlier < i; ++earlier)
        is_first &= own_keys[earlier] != own_keys[i];
      firsts |= is_first ? FlagWord{1} << i : 0;
    }
    if (has_strays)
      keys.note_stray();
    return firsts;
  }

  /// A sum is so little code that each row can have its own.
  template <class Cells>
  KOKKOS_FORCEINLINE_FUNCTION void add_sums(const Key (&own_keys)[stretch],
                                            const Value (&own_values)[stretch], FlagWord firsts,
                                            std::int64_t first, int rows, const Cells& line) const {
    typename Op::State states[stretch];
    KEYFOLD_UNROLL(stretch)
    for (int i = 0; i < stretch; ++i)
      states[i] = i < rows ? cells.op.lift(own_values[i], first + i) : cells.op.identity();
    KEYFOLD_UNROLL(stretch)
    for (int i = 0; i < stretch; ++i) {
      if (!is_set(firsts, i))
        continue;
      auto state = states[i];
      KEYFOLD_UNROLL(stretch)
      for (int later = i + 1; later < stretch; ++later)
        if (own_keys[later] == own_keys[i])
          state = cells.op.combine(state, states[later]);
      cells.add(&item_at(line, keys.slot_of(own_keys[i])), state, first);
    }
  }

  /// One round for each distinct key. A reproducible cell takes several operations, and waits for
  /// them, so there it pays for the lanes of a warp to combine their states too.
  template <class Cells>
  KOKKOS_FORCEINLINE_FUNCTION void
  add_states(const Key (&own_keys)[stretch], const Value (&own_values)[stretch], FlagWord firsts,
             std::int64_t first, int rows, const Cells& line) const {
    for (; firsts != 0; firsts &= firsts - 1) {
      Key key = own_keys[0];
      KEYFOLD_UNROLL(stretch)
      for (int i = stretch - 1; i >= 0; --i)
        key = is_set(firsts, i) ? own_keys[i] : key;
      FlagWord alike = 0;
      KEYFOLD_UNROLL(stretch)
      for (int i = 0; i < stretch; ++i)
        alike |= own_keys[i] == key ? FlagWord{1} << i : 0;

      auto batch = Batch::begin(cells.op);
      for (alike &= first_bits(rows); alike != 0; alike &= alike - 1) {
        const int row = first_set(alike);
        Value value = own_values[0];
        KEYFOLD_UNROLL(stretch)
        for (int i = 1; i < stretch; ++i) // an index that varies would take them out of registers
          value = i == row ? own_values[i] : value;
        Batch::add(cells.op, batch, value, first + row);
      }
      auto* const cell = &item_at(line, keys.slot_of(key));
      if constexpr (is_reproducible_state<typename Op::State> && Op::commutative)
        add_as_warp<Exec>(cells, cell, Batch::end(cells.op, batch));
      else
        cells.add(cell, Batch::end(cells.op, batch), first);
    }
  }

  template <class Line>
  KOKKOS_FORCEINLINE_FUNCTION static auto load(const Line& line, std::int64_t first, int rows) {
    using Item = std::remove_cvref_t<decltype(line.load(0))>;
    using Items = Pack<Item, stretch>;
    if constexpr (power_of_two_within(sizeof(Item)) == sizeof(Item))
      if (const Items* const packed = Items::from(line, first);
          packed != nullptr && rows == stretch)
        return *packed;
    Items loaded{};
    load_spaced(line, first, 1, rows, loaded.items);
    return loaded;
  }
};

template <class Op>
inline constexpr bool can_copy_cells = Op::commutative && !Sharing<Op>::needs_upper;

template <class Op>
struct TakeCells {
  SharedCells<Op> cells;
  Lines<typename SharedCells<Op>::Cell> table;
  int copies;

  KOKKOS_FORCEINLINE_FUNCTION auto operator()(const Position& position, std::int64_t slot) const {
    auto* const cell = &item_at(table.at(position), slot);
    auto state = cells.take(cell);
    if constexpr (can_copy_cells<Op>)
      for (int copy = 1; copy < copies; ++copy)
        state = cells.op.combine(state, cells.take(cell + copy * cells.upper));
    return state;
  }
};

template <class Exec>
int copies_of_cells(const Shape& values, const ResultGrid& results) {
  constexpr GroupTuning tuned = group_tuning<Exec>;
  const std::int64_t count = values.length * values.lines;
  const std::int64_t slots =
      lesser<std::int64_t>(2 * tuned.target_shared_slots, count / tuned.min_values_per_copied_slot);
  return count < tuned.min_values_for_copies
             ? 1
             : power_of_two_within(lesser<std::int64_t>(slots / results.items(), 8));
}

template <class Keys>
struct CountFarKeys {
  DenseKeys<Keys> keys;
  std::int64_t step;

  KOKKOS_FUNCTION void operator()(std::int64_t sample, int& far) const {
    const std::uint64_t a = keys.slot(sample * step);
    const std::uint64_t b = keys.slot(sample * step + 1);
    far += greater(a, b) - lesser(a, b) > keys.range / 8 ? 1 : 0;
  }
};

/// It takes a wait to learn that the keys are in no order, so only a call that waits anyway asks.
template <class Exec, class Keys>
int parts_of_cells(const Exec& exec, const DenseKeys<Keys>& keys, std::int64_t rows,
                   std::int64_t table_bytes) {
  constexpr std::int64_t cache = group_tuning<Exec>.max_unpartitioned_bytes;
  if (table_bytes <= cache || keys.strays == nullptr ||
      static_cast<std::uint64_t>(rows) < 4 * keys.range)
    return 1;
  const std::int64_t samples = lesser<std::int64_t>(rows / 2, 1024);
  int far = 0;
  launch_reduce("keyfold::scatter::sample", exec, samples, CountFarKeys<Keys>{keys, rows / samples},
                far);
  return 2 * far < samples
             ? 1
             : static_cast<int>(lesser<std::int64_t>(divide_up(3 * table_bytes, 2 * cache), 4));
}

/// A lone table of sums is the output. Other cells lie in the work space, and are cleared as they
/// are read, so either way takes two launches.
template <class Exec, class Pass, class Keys>
void scatter_to_cells(const Exec& exec, const Pass& pass, const DenseKeys<Keys>& keys,
                      const Workspace& workspace) {
  using Op = decltype(pass.op);
  using Cell = typename SharedCells<Op>::Cell;
  const ResultGrid grid = results_of(pass, keys.range);
  const SharedCells<Op> cells{pass.op, grid.items()};
  const int copies = can_copy_cells<Op> ? copies_of_cells<Exec>(pass.shape, grid) : 1;
  const int parts = parts_of_cells(exec, keys, pass.shape.length, grid.items() * sizeof(Cell));
  const auto scatter = [&](const Lines<Cell>& table) {
    const std::uint64_t slots = divide_up(grid.shape.length, parts);
    for (std::uint64_t first = 0; first < keys.range; first += slots) {
      const SlotRange part{first, lesser(slots, keys.range - first)};
      const ScatterStretches<Exec, Pass, Keys> kernel{pass.values, pass.shape,    keys, cells,
                                                      table,       pass.adjacent, part, copies};
      launch_range("keyfold::scatter::shared", exec, kernel.stretches * kernel.threads_across,
                   kernel);
    }
  };

  if constexpr (Sharing<Op>::cell_is_state &&
                std::is_same_v<decltype(pass.output.out), Lines<Cell>>) {
    if (copies == 1) {
      if (!pass.output.accumulate && grid.has_no_gaps(pass.output.out))
        clear_bytes(exec, pass.output.out.data, grid.items() * sizeof(Cell));
      else if (!pass.output.accumulate)
        put_states(exec, pass.op, pass.output, grid, SameState<Cell>{pass.op.identity()});
      return scatter(pass.output.out);
    }
  }
  const auto table =
      grid.table_at(reserve_zeros<Cell>(workspace, exec, copies * cells.room_for(grid.items())));
  scatter(table);
  put_states(exec, pass.op, pass.output, grid, TakeCells<Op>{cells, table, copies});
}

} // namespace keyfold::detail
