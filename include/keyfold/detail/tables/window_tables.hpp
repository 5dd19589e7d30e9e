#pragma once

// A CPU folds each span of rows into a table of its own, with all lines at once, and then joins the
// tables in order. A lone span's table is the output itself, if that can hold states.
//
// A task clears only the *window* of its table that its rows have reached, so rows that are nearly
// sorted cost each span no more than its share of the slots. Where there are more threads than
// spans, several take the same span, each for a *part* of the slots, which changes no result.
//
// A source of slots has a `range`, `slot(row)`, `admits(slot)`, which is false for a row to leave
// out, and `make_packed()`, as for lines.

#include <keyfold/detail/keys/tuning.hpp>
#include <keyfold/detail/tables/fold_rows.hpp>
#include <keyfold/detail/tables/result_grid.hpp>

namespace keyfold::detail {

struct SlotRange {
  std::uint64_t first = 0;
  std::uint64_t count = 0;

  KOKKOS_FORCEINLINE_FUNCTION bool has(std::uint64_t slot) const { return slot - first < count; }
  KOKKOS_FORCEINLINE_FUNCTION std::uint64_t end() const { return first + count; }
};

struct TableShares {
  std::int64_t spans = 1;
  std::int64_t parts = 1;
  std::int64_t part_slots = 0;
};

/// How many threads a pass has work for.
template <class Exec>
std::int64_t busy_threads(const Exec& exec, const Shape& shape) {
  const std::int64_t shares = 2 * shape.length * shape.lines / tuning<Exec>.min_values_per_team;
  return is_serial<Exec> || shares < 2 ? 1 : lesser<std::int64_t>(shares, exec.concurrency());
}

/// Whether the output can be the table, and be finished in place.
template <class Pass>
inline constexpr bool holds_states =
    std::is_same_v<decltype(Pass::output.out), Lines<typename Pass::State>>&&
        std::is_same_v<typename decltype(Pass::op)::Result, typename Pass::State>;

/// Calls `visit` with the state of each line in some slots.
template <class State, class Visit>
void for_each_state(const ResultGrid& grid, const Lines<State>& table, SlotRange slots,
                    Visit visit) {
  const bool is_one_array = table.stride == grid.shape.lines && grid.has_no_gaps(table);
  const std::int64_t width = is_one_array ? grid.shape.lines : 1;
  const std::int64_t stride = is_one_array ? 1 : table.stride;
  for (std::int64_t line = 0; line < grid.shape.lines; line += width) {
    State* const states = &item_at(table.at(grid.shape.position(line)), slots.first);
    for (std::uint64_t i = 0; i < slots.count * width; ++i)
      visit(states[i * stride]);
  }
}

template <class State>
[[gnu::noinline]] void fill_slots(const ResultGrid& grid, const Lines<State>& table,
                                  SlotRange slots, const State& identity) {
  for_each_state(grid, table, slots, [identity](State& state) { state = identity; });
}

/// One task's table, and the slots of it that are the task's own.
template <class State>
struct OwnTable {
  ResultGrid grid;
  Lines<State> states;
  SlotRange part;
  State identity;

  /// A window that takes in `slot`, and is at least twice as wide if the part allows.
  [[gnu::noinline]] SlotRange widen(SlotRange window, std::uint64_t slot) const {
    if (window.count == 0)
      window.first = slot;
    const std::uint64_t spare = greater<std::uint64_t>(window.count, 64);
    const std::uint64_t first =
        slot <= window.first ? slot - lesser(spare, slot - part.first) : window.first;
    const std::uint64_t end =
        slot >= window.end() ? lesser(slot + spare, part.end()) : window.end();
    fill_slots(grid, states, {first, window.first - first}, identity);
    fill_slots(grid, states, {window.end(), end - window.end()}, identity);
    return {first, end - first};
  }
};

/// The slots of the rows that a task takes, for which its window grows.
template <class Source, class State>
struct WindowedSlots {
  Source source;
  const OwnTable<State>* table;
  SlotRange window;

  KOKKOS_FORCEINLINE_FUNCTION std::uint64_t load(std::int64_t row) const {
    return source.slot(row);
  }
  KOKKOS_FORCEINLINE_FUNCTION bool make_packed() { return source.make_packed(); }
  KEYFOLD_HOST_INLINE bool admits(std::uint64_t slot) {
    if (window.has(slot)) [[likely]]
      return true;
    if (!source.admits(slot) || !table->part.has(slot))
      return false;
    window = table->widen(window, slot);
    return true;
  }
};

template <class Pass, class Source, bool ManyLines>
struct FillWindows {
  using Op = decltype(Pass::op);
  using State = typename Pass::State;

  Pass pass;
  Source source;
  TableShares shares;
  Lines<State> table{};         ///< of the first span; the others follow
  SlotRange* windows = nullptr; ///< of each task; null if the table is the output
  RowBatchRoom room{};

  void operator()(std::int64_t task) const {
    const std::int64_t span = shares.parts == 1 ? task : task / shares.parts;
    const auto first =
        lesser<std::uint64_t>((task - span * shares.parts) * shares.part_slots, source.range);
    OwnTable<State> own{results_of(pass, source.range),
                        table,
                        {first, lesser<std::uint64_t>(shares.part_slots, source.range - first)},
                        pass.op.identity()};
    own.states.data += span * own.grid.items();

    WindowedSlots<Source, State> slots{source, &own, windows == nullptr ? own.part : SlotRange{}};
    if constexpr (holds_states<Pass>)
      if (windows == nullptr)
        begin_in_output(own);
    const std::int64_t rows = divide_up(pass.shape.length, shares.spans);
    fold_rows<ManyLines>(pass, slots, own.states, lesser(span * rows, pass.shape.length),
                         lesser((span + 1) * rows, pass.shape.length), room.of_task(task));
    if (windows != nullptr)
      windows[task] = slots.window;
    else if constexpr (holds_states<Pass>)
      for_each_state(own.grid, table, own.part,
                     [op = pass.op](State& state) { state = op.finish(state); });
  }

  void begin_in_output(const OwnTable<State>& own) const {
    if (!pass.output.accumulate)
      fill_slots(own.grid, table, own.part, own.identity);
    else if constexpr (Op::resumable)
      for_each_state(own.grid, table, own.part,
                     [op = pass.op](State& state) { state = op.resume(state); });
  }
};

template <class Op>
struct JoinWindows {
  Op op;
  TableShares shares;
  Lines<typename Op::State> table;
  std::int64_t table_items;
  const SlotRange* windows;

  KOKKOS_FORCEINLINE_FUNCTION auto operator()(const Position& position, std::int64_t slot) const {
    const auto* const states = &item_at(table.at(position), slot);
    const SlotRange* const own = windows + (shares.parts == 1 ? 0 : slot / shares.part_slots);
    auto state = op.identity();
    for (std::int64_t span = 0; span < shares.spans; ++span)
      if (own[span * shares.parts].has(slot))
        state = op.combine(state, states[span * table_items]);
    return state;
  }
};

/// Without `ManyLines`, only the loops for one line are compiled.
template <bool ManyLines, class Exec, class Pass, class Source>
void reduce_in_windows(const Exec& exec, const Pass& pass, const Source& source, std::int64_t spans,
                       const Workspace& workspace) {
  using State = typename Pass::State;
  const ResultGrid grid = results_of(pass, source.range);
  const std::int64_t threads = busy_threads(exec, pass.shape);
  // Skipping the rows of other parts costs more than folding a few lines that are in the cache.
  const bool rows_are_dear =
      !is_light<State> || pass.shape.lines >= group_tuning<Exec>.min_gathered_lines ||
      grid.items() * sizeof(State) > group_tuning<Exec>.max_private_table_bytes;
  const std::int64_t parts = threads >= 2 * spans && rows_are_dear ? threads / spans : 1;
  FillWindows<Pass, Source, ManyLines> kernel{
      pass, source, {spans, parts, divide_up(grid.shape.length, parts)}};
  if constexpr (holds_states<Pass>)
    if (spans == 1 && takes_rows_whole(pass, pass.output.out))
      kernel.table = pass.output.out;
  if (kernel.table.data == nullptr) {
    kernel.table =
        grid.table_at(reserve<State>(workspace, Buffer::tables, exec, spans * grid.items()));
    kernel.windows = reserve<SlotRange>(workspace, Buffer::windows, exec, spans * parts);
  }
  if constexpr (ManyLines && HasRowBatches<decltype(pass.op)>)
    if (pass.adjacent && pass.shape.inner >= group_tuning<Exec>.min_gathered_lines)
      kernel.room = RowBatches<decltype(pass.op)>::reserve_room(
          exec, spans * parts, kernel.shares.part_slots, pass.shape.inner, workspace);
  // So short a label needs no allocation, which a call on a thousand rows would notice.
  launch_range("keyfold::fold", exec, spans * parts, kernel);
  if (kernel.windows != nullptr)
    put_states(exec, pass.op, pass.output, grid,
               JoinWindows<decltype(pass.op)>{pass.op, kernel.shares, kernel.table, grid.items(),
                                              kernel.windows});
}

} // namespace keyfold::detail
