#pragma once

// On a GPU, an operator that needs its rows in order gets them sorted by key, and reduced as runs.
// Nothing waits: rows outside the range sort last, as one more run, and the number of runs stays on
// the device.

#include <keyfold/detail/scatter/dense_keys.hpp>
#include <keyfold/detail/tables/reduce.hpp>
#include <keyfold/detail/tables/result_grid.hpp>
#include <keyfold/detail/tables/unfinished.hpp>

namespace keyfold::detail {

template <class Keys, class Code>
struct WriteSlots {
  DenseKeys<Keys> keys;
  Code* slots;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t row, std::int64_t /*same*/) const {
    const std::uint64_t slot = keys.slot(row);
    slots[row] = static_cast<Code>(keys.admits(slot) ? slot : keys.range);
  }
};

template <class Op, class Code>
struct StatesOfRuns {
  Op op;
  const Code* run_slots; ///< ascending
  const std::int64_t* runs;
  Lines<typename Op::State> states;

  KOKKOS_FORCEINLINE_FUNCTION auto operator()(const Position& position, std::int64_t slot) const {
    const std::int64_t run = count_below(run_slots, *runs, slot);
    const bool has_rows = run < *runs && static_cast<std::int64_t>(run_slots[run]) == slot;
    return has_rows ? states.at(position).load(run) : op.identity();
  }
};

template <class Code, class Exec, class Pass, class Keys>
Sorted<Code> sort_by_slot(const Exec& exec, const Pass& pass, const DenseKeys<Keys>& keys,
                          const Workspace& workspace) {
  Code* const slots = room_to_sort<Code>(exec, pass.shape.length, workspace);
  visit_rows("keyfold::scatter::slots", exec, 0, pass.shape.length, RowNumbers{},
             WriteSlots<Keys, Code>{keys, slots});
  return sort_codes(exec, NumberedCodes<Code>{slots}, pass.shape.length, keys.range, workspace);
}

/// A `Code` holds the range.
template <class Code, class Exec, class Op, class Values, class Output, class Keys>
void scatter_sorted(const Exec& exec, const Pass<Op, Values, Output>& pass,
                    const DenseKeys<Keys>& keys, const Workspace& workspace) {
  using State = typename Op::State;
  const std::int64_t rows = pass.shape.length;
  const ResultGrid results = results_of(pass, keys.range);
  if (rows == 0)
    return put_states(exec, pass.op, pass.output, results, SameState<State>{pass.op.identity()});

  const auto sorted = sort_by_slot<Code>(exec, pass, keys, workspace);

  const std::int64_t most_runs = lesser<std::int64_t>(rows, keys.range + 1);
  auto* const runs = reserve<std::int64_t>(workspace, Buffer::status, exec, 1);
  auto* const run_slots = reserve<Code>(workspace, Buffer::piece_labels, exec, most_runs);
  const Lines<const Code> slots{sorted.codes, 1, {}};
  const Cuts cuts = flag_and_count_runs(exec, slots, rows, EqualKeys{}, workspace, {runs});
  gather_first_rows(exec, cuts, rows, slots, rows, run_slots);

  const auto states =
      results_of(pass, most_runs)
          .table_at(reserve<State>(workspace, Buffer::tables, exec, most_runs * pass.shape.lines));
  auto to_states = redirected(pass, Sink<Lines<State>>{states});
  to_states.cuts = cuts;
  reduce_in_order(exec, to_states,
                  {sorted.rows,
                   {.cuts = cuts,
                    .rows = rows,
                    .groups = most_runs,
                    .pieces = most_runs,
                    .workspace = workspace}});
  put_states(exec, pass.op, pass.output, results,
             StatesOfRuns<Op, Code>{pass.op, run_slots, runs, states});
}

} // namespace keyfold::detail
