#pragma once

// A core folds rows, in their order, straight into a table in memory.

#include <keyfold/detail/fold/batch.hpp>
#include <keyfold/detail/tables/moved_states.hpp>
#include <keyfold/detail/tables/tables.hpp>

namespace keyfold::detail {

template <class Pass>
struct FillTableOnCpu {
  using State = typename Pass::State;
  static constexpr int held = sizeof(State) <= 16 ? 8 : 1;

  Pass pass;
  Labels row_labels;
  Tables<State> tables;
  std::int64_t span_rows;
  bool prefetches;

  KOKKOS_FUNCTION void operator()(std::int64_t task) const {
    const std::int64_t line = task % pass.shape.lines;
    const std::int64_t span = task / pass.shape.lines;
    const auto op = pass.op;
    const auto values = pass.values.at(pass.shape.position(line));
    const Labels labels = row_labels;
    State* const table = tables.of(line, span);
    for (Label slot = 0; slot < labels.slots; ++slot)
      table[slot] = op.identity();
    const auto fold = [&, first_row = pass.first_row](std::int64_t row, Label label) {
      if (labels.admits(label))
        Batching<decltype(Pass::op)>::add(op, table[label], values.load(row), first_row + row);
    };

    // With the labels of several rows at hand, no load waits to learn where a store goes.
    const std::int64_t end = lesser((span + 1) * span_rows, pass.shape.length);
    std::int64_t row = span * span_rows;
    for (const bool is_far = prefetches; row + rows_ahead + held <= end; row += held) {
      Label loaded[held];
      if (is_far) {
        labels.load(row + rows_ahead, 1, loaded);
        for (const Label label : loaded)
          prefetch(table, label);
      }
      labels.load(row, 1, loaded);
      for (int i = 0; i < held; ++i)
        fold(row + i, loaded[i]);
    }
    for (; row < end; ++row)
      fold(row, labels.load(row));
  }
};

template <class Op>
struct FoldPart {
  Op op;
  MovedStates<typename Op::State> moved;
  typename Op::State* table;

  KOKKOS_FUNCTION void operator()(std::int64_t part) const {
    const FoldPart own = *this;
    const std::int64_t end = *moved.parts.start(part + 1);
    for (std::int64_t row = *moved.parts.start(part); row < end; ++row) {
      prefetch(own.table, own.moved.labels[lesser(row + rows_ahead, end - 1)]);
      auto& state = own.table[own.moved.labels[row]];
      state = own.op.combine(state, own.moved.states[row]);
    }
  }
};

/// Fills one table for each line, with the same bits as one core would, but a part at a time.
template <class Exec, class Pass>
void fill_tables_by_parts(const Exec& exec, const Pass& pass, const Members& members,
                          const Tables<typename Pass::State>& tables) {
  constexpr std::int64_t batch = (64 << 20) / (sizeof(Label) + sizeof(typename Pass::State));
  fill(exec, tables.states, pass.shape.lines * tables.slots, pass.op.identity());
  for (std::int64_t line = 0; line < pass.shape.lines; ++line) {
    for (std::int64_t first = 0; first < members.rows; first += batch) {
      const auto moved =
          move_states(exec, pass, line, first, lesser(batch, members.rows - first), members);
      launch_range("keyfold::groups::fold_parts", exec, moved.parts.count,
                   FoldPart<decltype(pass.op)>{pass.op, moved, tables.of(line, 0)});
    }
  }
}

template <class Exec, class Pass>
void reduce_in_cpu_tables(const Exec& exec, const Pass& pass, const Members& members) {
  using State = typename Pass::State;
  constexpr std::size_t near_bytes = group_tuning<Exec>.max_private_table_bytes;
  const bool is_far = members.labels->slots * sizeof(State) > near_bytes;
  TableSpans spans = table_spans<Exec>(members, pass.shape.lines);
  if (is_far && spans.count < 16) // too few to go round, so threads will share out parts
    spans = TableSpans{1, members.rows};
  const auto tables = reserve_tables(exec, pass, members, spans.count);

  const bool leaves_cores_idle = pass.shape.lines < exec.concurrency();
  if (spans.count == 1 &&
      wants_partition<Exec, State>(
          members, leaves_cores_idle ? near_bytes : group_tuning<Exec>.max_unpartitioned_bytes))
    fill_tables_by_parts(exec, pass, members, tables);
  else
    launch_range("keyfold::groups::private_tables", exec, spans.count * pass.shape.lines,
                 FillTableOnCpu<Pass>{pass, *members.labels, tables, spans.rows, is_far});
  join_tables(exec, pass, tables, members.seen);
}

} // namespace keyfold::detail
