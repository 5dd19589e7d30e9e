#pragma once

// The typed passes of a GroupTable: from rows or states into its records, and from those to views.

#include <keyfold/detail/streaming/accumulate.hpp>
#include <keyfold/detail/tables/reduce.hpp>
#include <keyfold/detail/tables/unfinished.hpp>

namespace keyfold::detail {

/// Takes the states of an operator as its values. They may be large, and are few beside the rows
/// that they stand for, so the plain kernels serve.
template <class Op>
struct CombiningStates {
  using State = typename Op::State;
  static constexpr bool untuned = true;
  Op op;

  KOKKOS_FORCEINLINE_FUNCTION State identity() const { return op.identity(); }
  KOKKOS_FORCEINLINE_FUNCTION State lift(const State& state) const { return state; }
  KOKKOS_FORCEINLINE_FUNCTION State combine(const State& earlier, const State& later) const {
    return op.combine(earlier, later);
  }
};

/// A pass from values to states, which has yet to be told where those go.
template <class Op, class Exec, class Values>
auto pass_to_states(const Op& op, const Input<Exec, Values>& input, std::int64_t first_row) {
  return Pass<Unfinished<Op>, decltype(input.lines), Sink<Lines<typename Op::State>>>{
      {op},   input.lines, {}, input.shape(), input.axes.lines_are_adjacent(input.layout),
      Cuts{}, first_row};
}

/// Combines a batch into the table, with `accumulate`.
template <class Exec, class Pass>
void accumulate_pass(const Exec& exec, Pass pass, LabelledRows& batch, const StateTable& table) {
  accumulate(exec, pass, batch, table, [&](const auto& order, const StateTable& states) {
    pass.output.out = states.as_lines<typename Pass::State>(pass.shape);
    reduce_in_order(exec, pass, order);
  });
}

/// The same, but if the slots are few beside the rows, a GPU spares itself the sort: it reduces the
/// batch as it would a plan of groups, and joins a state into every slot.
template <class Exec, class Pass>
void add_rows(const Exec& exec, Pass pass, LabelledRows& batch, const StateTable& table,
              [[maybe_unused]] bool repeatable) {
  if constexpr (tuning<Exec>.team_tiles) {
    using State = typename Pass::State;
    const std::int64_t slots = batch.labels.slots;
    if (slots <= batch.rows / 2) {
      const StateTable states =
          reserve_states<State>(batch.workspace, Buffer::results, exec, slots, pass.shape.lines);
      Members members{.rows = batch.rows,
                      .groups = slots,
                      .repeatable = repeatable,
                      .labels = batch.labels,
                      .workspace = batch.workspace};
      pass.output.out = states.as_lines<State>(pass.shape);
      reduce_members(exec, pass, members);
      return join_states(exec, pass.op,
                         {.from = states,
                          .to = table,
                          .targets = slots,
                          .lines = pass.shape.lines,
                          .accumulate = true});
    }
  }
  accumulate_pass(exec, pass, batch, table);
}

template <class Op, class Out>
struct FinishRecords {
  Op op;
  StateTable table;
  const std::int64_t* order;
  Shape shape;
  Out out;

  KOKKOS_FUNCTION void operator()(std::int64_t task) const {
    const std::int64_t group = shape.lines == 1 ? task : task / shape.lines;
    const std::int64_t line = task - group * shape.lines;
    out.at(shape.position(line))
        .store(group, op.finish(table.of<const typename Op::State>(order[group])[line]));
  }
};

/// Writes the results of `shape.length` slots, taken in `order`.
template <class Exec, class Op, class Out>
void finish_records(const Exec& exec, const Op& op, const StateTable& table,
                    const std::int64_t* order, const Shape& shape, const Out& out) {
  launch_range("keyfold::table::finish", exec, shape.length * shape.lines,
               FinishRecords<Op, Out>{op, table, order, shape, out});
}

} // namespace keyfold::detail
