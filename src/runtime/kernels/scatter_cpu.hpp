#pragma once

// A CPU folds rows into a table by their dense keys, in one loop over the keys and the values. One
// line is cut into spans, with a table each, and those are joined in order. Several lines go to the
// threads whole. Keys that are not int64, and values of other types, are widened a tile at a time.

#include "runtime/kernels/memos.hpp"
#include "runtime/kernels/readers.hpp"
#include "runtime/scatter_keys.hpp"

#include <keyfold/detail/streaming/state_table.hpp>
#include <keyfold/detail/tables/window_tables.hpp>

namespace keyfold::runtime {

template <class Memos>
struct MemoTable {
  using Value = typename Memos::Value;
  using State = typename Memos::State;
  using Memo = typename Memos::Memo;
  static constexpr bool has_memos = !std::is_same_v<Memo, State>;
  /// With the slots of so many rows at hand, no load waits to learn where a store goes.
  static constexpr int held = 8;
  static constexpr int stream_rows_ahead =
      detail::CoreTuning::stream_lead_bytes / sizeof(std::int64_t);
  static constexpr int slot_rows_ahead = 32;

  Memos form;
  Memo* memos;
  State* states;
  std::uint64_t range;
  std::int64_t* strays;
  bool skips_nan;

  void clear() const {
    std::fill_n(states, range, form.op.identity());
    if constexpr (has_memos)
      std::fill_n(memos, range, form.blank());
  }

  void settle() const {
    if constexpr (has_memos)
      for (std::uint64_t slot = 0; slot < range; ++slot)
        form.settle(memos[slot], states[slot]);
  }

  /// `IsFar` asks for each row's memo ahead of time.
  template <bool IsFar>
  [[gnu::noinline]] void fold(const std::int64_t* slots, const Value* values, int count,
                              std::int64_t first_row) const {
    const Memos own = form; // which no store to the table can change
    Memo* const table = memos;
    const std::uint64_t size = range;
    const auto fold_row = [&](std::uint64_t slot, int i) {
      if (slot >= size || !own.absorbs(table[slot], values[i], first_row + i)) [[unlikely]]
        fold_unusual(slot, values[i], first_row + i);
    };
    int i = 0;
    for (; i + held <= count; i += held) {
      detail::prefetch<false>(slots + i, stream_rows_ahead);
      if constexpr (Memos::reads_every_value)
        detail::prefetch<false>(values + i, stream_rows_ahead);
      if (IsFar && i + slot_rows_ahead + held <= count)
        for (int k = 0; k < held; ++k)
          detail::prefetch(table, slots[i + slot_rows_ahead + k]);
      for (int half = i; half < i + held; half += held / 2) {
        std::uint64_t loaded[held / 2];
        for (int k = 0; k < held / 2; ++k)
          loaded[k] = slots[half + k];
        for (int k = 0; k < held / 2; ++k)
          fold_row(loaded[k], half + k);
      }
    }
    for (; i < count; ++i)
      fold_row(slots[i], i);
  }

  [[gnu::noinline]] void fold_unusual(std::uint64_t slot, Value value, std::int64_t row) const {
    if (slot >= range) {
      if (strays != nullptr)
        *strays = 1;
    } else if (!skips_nan || !detail::is_nan(value)) {
      form.take(memos[slot], states[slot], value, row);
    }
  }
};

/// A task is a span of the one line, or a block of the lines.
template <class Memos>
struct ScatterOnCpu {
  using Table = MemoTable<Memos>;
  using Value = typename Table::Value;
  using State = typename Table::State;
  static constexpr int tile_rows = 1024;

  Table first_table; ///< The other tasks' follow it, `table_slots` apart.
  std::int64_t table_slots;
  AnyLines<Value> values;
  detail::Shape shape;
  const ScatterKeys& keys;
  detail::StateTable results;
  std::int64_t tasks;

  void operator()(std::int64_t task) const {
    Table table = first_table;
    table.memos += task * table_slots;
    table.states += task * table_slots;
    if (shape.lines == 1)
      return fold(table, 0, shape.length * task / tasks, shape.length * (task + 1) / tasks);
    for (auto line = shape.lines * task / tasks; line < shape.lines * (task + 1) / tasks; ++line) {
      fold(table, line, 0, shape.length);
      for (std::uint64_t slot = 0; slot < table.range; ++slot)
        results.of<State>(slot)[line] = table.states[slot];
    }
  }

  void fold(const Table& table, std::int64_t line, std::int64_t row, std::int64_t end) const {
    const auto line_values = values.at(shape.position(line));
    const bool is_far =
        table.range * sizeof(typename Table::Memo) > detail::CoreTuning::within_cache / 4;
    std::int64_t slot_buffer[tile_rows];
    Value value_buffer[tile_rows];
    table.clear();
    for (; row < end; row += tile_rows) {
      const int count = static_cast<int>(detail::lesser<std::int64_t>(end - row, tile_rows));
      const std::int64_t* const slots = keys.slots(row, count, slot_buffer);
      const Value* const numbers = detail::as_array(line_values, row, count, value_buffer);
      if (is_far)
        table.template fold<true>(slots, numbers, count, row);
      else
        table.template fold<false>(slots, numbers, count, row);
    }
    table.settle();
  }
};

/// Whether to take one line after another. Many that lie side by side go better a row at a time.
inline bool suits_line_by_line(const Array& numbers) {
  return !axes_of(numbers).lines_are_adjacent(numbers.layout()) || shape_of(numbers).inner <= 2;
}

template <class Memos>
void scatter_on_cpu(const Memos& form, const AnyLines<typename Memos::Value>& values,
                    const detail::Shape& shape, bool skips_nan, const ScatterWork& work,
                    const detail::StateTable& results) {
  using Table = MemoTable<Memos>;
  using State = typename Table::State;
  const Exec exec;
  const std::int64_t range = work.range;
  const std::int64_t tasks =
      shape.lines == 1 ? work.spans : std::min(shape.lines, detail::busy_threads(exec, shape));
  const bool is_in_place = shape.lines == 1 && tasks == 1;
  // No two tasks write to one cache line.
  const std::int64_t table_slots = range + (tasks > 1 ? detail::CoreTuning::cache_line : 0);

  Table table{form,        nullptr,  results.of<State>(0), static_cast<std::uint64_t>(range),
              work.strays, skips_nan};
  if (!is_in_place)
    table.states =
        detail::reserve<State>(work.workspace, detail::Buffer::tables, exec, tasks * table_slots);
  if constexpr (Table::has_memos)
    table.memos = detail::reserve<typename Table::Memo>(work.workspace, detail::Buffer::windows,
                                                        exec, tasks * table_slots);
  else
    table.memos = table.states;
  detail::launch_range(
      "keyfold::fold", exec, tasks,
      ScatterOnCpu<Memos>{table, table_slots, values, shape, work.keys, results, tasks});
  detail::fence(exec, "keyfold::fold"); // the kernel refers to the keys
  if (!is_in_place && shape.lines == 1)
    detail::launch_range("keyfold::states::join", exec, range, [=](std::int64_t slot) {
      State state = table.states[slot];
      for (std::int64_t task = 1; task < tasks; ++task)
        state = form.op.combine(state, table.states[task * table_slots + slot]);
      *results.of<State>(slot) = state;
    });
}

} // namespace keyfold::runtime
