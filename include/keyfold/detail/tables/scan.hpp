#pragma once
// Scans groups in the order of the rows. A CPU keeps each group's running state in a table, and
// goes through the rows once. Otherwise the kernels for runs take the rows in sorted order.

#include <keyfold/detail/groups/broadcast.hpp>
#include <keyfold/detail/tables/reduce.hpp>
#include <keyfold/detail/tables/unfinished.hpp>

namespace keyfold::detail {

/// For each group and line, the state of the rows that came before this call's, if there are any.
template <class Op>
struct EarlierStates {
  Lines<const typename Op::State> states{};

  KOKKOS_FORCEINLINE_FUNCTION typename Op::State of(const Op& op, const Position& line,
                                                    std::int64_t group) const {
    return states.data != nullptr ? states.at(line).load(group) : op.identity();
  }
};

/// Gives each span's table the states of all rows before the span. Unless there is one span, the
/// tables hold those of their own rows.
template <class Pass>
struct SeedTables {
  Pass pass;
  Tables<typename Pass::State> tables;
  EarlierStates<decltype(Pass::op)> earlier;

  KOKKOS_FUNCTION void operator()(std::int64_t task) const {
    const std::int64_t line = task < tables.slots ? 0 : task / tables.slots;
    const std::int64_t slot = task - line * tables.slots;
    auto before = earlier.of(pass.op, pass.shape.position(line), slot);
    for (std::int64_t span = 0; span + 1 < tables.spans; ++span) {
      const auto own = tables.of(line, span)[slot];
      tables.of(line, span)[slot] = before;
      before = pass.op.combine(before, own);
    }
    tables.of(line, tables.spans - 1)[slot] = before;
  }
};

template <class Pass>
struct ScanTableOnCpu {
  Pass pass;
  Labels row_labels;
  Tables<typename Pass::State> tables;
  std::int64_t span_rows;
  bool exclusive;

  KOKKOS_FUNCTION void operator()(std::int64_t task) const {
    const std::int64_t line = task % pass.shape.lines;
    const std::int64_t span = task / pass.shape.lines;
    const auto op = pass.op;
    const auto values = pass.values.at(pass.shape.position(line));
    const auto out = pass.output.at(pass.shape.position(line));
    const Labels labels = row_labels;
    auto* const table = tables.of(line, span);
    const bool leaves_own_out = exclusive;
    const std::int64_t first_row = pass.first_row;
    const std::int64_t end = lesser((span + 1) * span_rows, pass.shape.length);
    for (std::int64_t row = span * span_rows; row < end; ++row) {
      if (const Label label = labels.load(row); label < labels.slots) {
        const auto before = table[label];
        const auto after = op.combine(before, op.lift(values.load(row), first_row + row));
        table[label] = after;
        out.store(row, op.finish(leaves_own_out ? before : after));
      } else {
        out.store(row, op.finish(op.identity()));
      }
    }
  }
};

/// Takes running states in sorted order, and writes their results to the rows.
template <class Op, class Output>
struct ScannedRows {
  using Item = typename Op::State;

  struct Line {
    using Item = typename Op::State;

    const ScannedRows* all;
    Position position;

    KOKKOS_FORCEINLINE_FUNCTION void store(std::int64_t place, Item state) const {
      const Op& op = all->op;
      const std::int64_t row = all->rows[place];
      if (all->earlier.states.data != nullptr)
        state = op.combine(all->earlier.of(op, position, all->labels.load(row)), state);
      all->out.at(position).store(row, op.finish(state));
    }

    KOKKOS_FORCEINLINE_FUNCTION Item* packed() const { return nullptr; }
  };

  Op op;
  Output out;
  const std::int64_t* rows;
  Labels labels;
  EarlierStates<Op> earlier;

  KOKKOS_FORCEINLINE_FUNCTION Line at(const Position& position) const { return {this, position}; }
  bool can_concatenate(const Shape& /*shape*/, std::int64_t /*length*/) const { return false; }
  void concatenate(std::int64_t /*length*/) {}
};

template <class Pass>
struct ScanDroppedRows {
  Pass pass;
  Label groups;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t row, Label label) const {
    for (std::int64_t line = 0; label >= groups && line < pass.shape.lines; ++line)
      pass.output.at(pass.shape.position(line)).store(row, pass.op.finish(pass.op.identity()));
  }
};

/// The group of each row. A plan that has only sorted its rows makes them anew.
template <class Exec>
Labels labels_of(const Exec& exec, const Members& members) {
  if (members.labels)
    return *members.labels;
  require(members.groups < no_label, "keyfold: this call takes fewer than 2^32 groups on a rank");
  auto* const words = reserve<Label>(members.workspace, Buffer::labels, exec, members.rows);
  fill(exec, words, members.rows, no_label);
  broadcast_members(exec,
                    BroadcastPieces<Exec, RowNumbers, Lines<Label>>{
                        {}, {words, 1, {}}, {members.rows, 1, 1, 1}, {}, nullptr},
                    members);
  return {.words = words, .slots = static_cast<Label>(members.groups)};
}

/// For a plan whose labels are its own.
template <class Exec, class Op, class Values, class Output>
void scan_members(const Exec& exec, const Pass<Op, Values, Output>& pass, Members& members,
                  bool exclusive, const EarlierStates<Op>& earlier = {}) {
  using Whole = Pass<Op, Values, Output>;
  const std::int64_t lines = pass.shape.lines;
  if (members.rows == 0 || lines == 0)
    return;
  if constexpr (!tuning<Exec>.team_tiles) {
    if (members.labels) {
      const Labels& labels = *members.labels;
      const TableSpans spans =
          is_serial<Exec> ? TableSpans{1, members.rows} : table_spans<Exec>(members, lines);
      const Tables<typename Op::State> tables{
          reserve<typename Op::State>(members.workspace, Buffer::tables, exec,
                                      lines * spans.count * labels.slots),
          labels.slots, spans.count};
      if constexpr (!is_serial<Exec>)
        launch_range("keyfold::scan::tails", exec, (spans.count - 1) * lines,
                     FillTableOnCpu<Whole>{pass, labels, tables, spans.rows, false});
      launch_range("keyfold::scan::seeds", exec, lines * tables.slots,
                   SeedTables<Whole>{pass, tables, earlier});
      return launch_range("keyfold::scan::tables", exec, spans.count * lines,
                          ScanTableOnCpu<Whole>{pass, labels, tables, spans.rows, exclusive});
    }
  }
  members.needs_order = true;
  const Order& order = order_of(exec, members);
  const bool drops_rows = order.grouping.rows < members.rows;
  const Labels labels =
      drops_rows || earlier.states.data != nullptr ? labels_of(exec, members) : Labels{};
  if (drops_rows)
    visit_rows("keyfold::scan::dropped", exec, 0, members.rows, labels,
               ScanDroppedRows<Whole>{pass, labels.slots});
  Pass<InInputRows<Unfinished<Op>>, Reordered<Values>, ScannedRows<Op, Output>> sorted{
      {{pass.op}, order.rows, pass.first_row},
      {pass.values, order.rows},
      {pass.op, pass.output, order.rows, labels, earlier},
      pass.shape,
      pass.adjacent,
      order.grouping.cuts};
  sorted.shape.length = order.grouping.rows;
  scan_pass(exec, sorted, exclusive, members.workspace);
}

} // namespace keyfold::detail
