#pragma once

// Tables of states, with a slot for each label, and their way into the output.

#include <keyfold/detail/fold/sink.hpp>
#include <keyfold/detail/groups/members.hpp>
#include <keyfold/detail/tables/atomics.hpp>

namespace keyfold::detail {

/// A table of states for each line and span.
template <class State>
struct Tables {
  State* states;
  std::int64_t slots;
  std::int64_t spans;
  bool in_output = false;

  KOKKOS_FORCEINLINE_FUNCTION State* of(std::int64_t line, std::int64_t span) const {
    return states + (line * spans + span) * slots;
  }
};

/// Each span of rows has a private table, and the tables are joined in order.
struct TableSpans {
  std::int64_t count;
  std::int64_t rows;
};

template <class Exec>
TableSpans table_spans(const Members& members, std::int64_t lines) {
  constexpr GroupTuning tuned = group_tuning<Exec>;
  const std::int64_t slots = members.labels->slots;
  const auto rows_each = [&](int spans) {
    return divide_up(members.rows, divide_up(spans, lines));
  };
  const auto thrifty =
      std::max<std::int64_t>({rows_each(tuned.target_table_spans), tuned.min_rows_per_slot * slots,
                              tuned.min_table_span_rows});
  const std::int64_t share =
      lesser(thrifty, std::max<std::int64_t>({rows_each(tuned.min_table_spans), slots,
                                              tuned.min_table_span_rows / 8, 1}));
  const std::int64_t rows = divide_up(share, word_rows) * word_rows;
  return {greater<std::int64_t>(divide_up(members.rows, rows), 1), rows};
}

/// Room for the tables. A single one lies in the output, if that is an array of states.
template <class Exec, class Pass>
auto reserve_tables(const Exec& exec, const Pass& pass, const Members& members,
                    std::int64_t spans) {
  using State = typename Pass::State;
  Tables<State> tables{nullptr, members.labels->slots, spans};
  if constexpr (std::is_same_v<decltype(pass.output.out), Lines<State>>)
    if (spans * pass.shape.lines == 1 && pass.output.out.stride == 1 && !pass.output.accumulate &&
        members.seen.flags == nullptr)
      tables.states = pass.output.out.data;
  tables.in_output = tables.states != nullptr;
  if (!tables.in_output)
    tables.states = reserve<State>(members.workspace, Buffer::tables, exec,
                                   pass.shape.lines * spans * tables.slots);
  return tables;
}

/// Combines each `fan` tables that lie `step` apart into their first or, if that is all, the
/// output.
template <class Exec, class Pass>
struct JoinTables {
  static constexpr int fan = group_tuning<Exec>.tables_per_join;

  Pass pass;
  Tables<typename Pass::State> tables;
  SeenSlots seen;
  std::int64_t step = 1;
  std::int64_t given = tables.spans;           ///< tables that each line has
  std::int64_t joined = divide_up(given, fan); ///< and is left with

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t task) const {
    const std::int64_t table = task < tables.slots ? 0 : task / tables.slots;
    const std::int64_t slot = task - table * tables.slots;
    const std::int64_t line = table < joined ? 0 : table / joined;
    const std::int64_t first = (table - line * joined) * fan;
    const std::int64_t span = first * step;
    auto state = tables.of(line, span)[slot];
    const int count = static_cast<int>(lesser<std::int64_t>(given - first, fan));
    KEYFOLD_UNROLL(sizeof(state) <= 16 ? 8 : 2)
    for (int later = 1; later < count; ++later)
      state = pass.op.combine(state, tables.of(line, span + later * step)[slot]);
    if (joined > 1)
      tables.of(line, span)[slot] = state;
    else if (seen.has(slot))
      pass.output.at(pass.shape.position(line)).put(pass.op, seen.group(slot), state);
  }
};

/// The same for a single table, which may be as long as the input.
template <class Pass>
struct PutTable {
  Pass pass;
  SeenSlots seen;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t slot,
                                              const typename Pass::State& state) const {
    if (seen.has(slot))
      pass.output.at({}).put(pass.op, seen.group(slot), state);
  }
};

template <class Exec, class Pass, class State>
void join_tables(const Exec& exec, const Pass& pass, const Tables<State>& tables,
                 const SeenSlots& seen) {
  if (tables.in_output && HasAtomics<decltype(pass.op)>) // whose states are then their results
    return;
  if (tables.spans * pass.shape.lines == 1)
    return visit_rows("keyfold::groups::put_table", exec, 0, tables.slots,
                      StridedLine<const State>{tables.states, 1}, PutTable<Pass>{pass, seen});
  for (JoinTables<Exec, Pass> join{pass, tables, seen};; join.step *= join.fan) {
    launch_range("keyfold::groups::join_tables", exec,
                 pass.shape.lines * join.joined * tables.slots, join);
    if (join.joined == 1)
      return;
    join.given = std::exchange(join.joined, divide_up(join.joined, join.fan));
  }
}

} // namespace keyfold::detail
