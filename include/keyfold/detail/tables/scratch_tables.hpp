#pragma once

// A cohort folds a span of rows, in their order, into a table in scratch. That serves any operator.

#include <keyfold/detail/backend/cohort.hpp>
#include <keyfold/detail/tables/tables.hpp>

namespace keyfold::detail {

/// Either each lane has a table of its own, as one column of a wider one, or the lanes that meet in
/// a slot first combine their states.
template <class Exec, class Pass, class AnyLabels>
struct FillTableInScratch {
  using State = typename Pass::State;
  using Value = typename decltype(Pass::op)::Value;
  using Mask = typename Cohort<Exec>::Mask;
  static constexpr int threads = Cohort<Exec>::width;
  static constexpr int held = sizeof(State) > 64 ? 1 : sizeof(Value) > 16 ? 2 : 8;

  struct Scratch {
    State* table;
    Mask* lanes; ///< that meet in each slot
    State* folded;
    KOKKOS_FUNCTION Scratch(ScratchArena& arena, int /*team_size*/,
                            const FillTableInScratch& kernel)
        : table(arena.take<State>(kernel.labels.slots * kernel.columns())),
          lanes(arena.take<Mask>(kernel.labels.slots)),
          folded(arena.take<State>(Cohort<Exec>::folded_in_scratch)) {}
  };

  Pass pass;
  AnyLabels labels;
  Tables<State> tables;
  std::int64_t span_rows;
  bool own_columns;

  KOKKOS_FORCEINLINE_FUNCTION int columns() const { return own_columns ? threads : 1; }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, const Scratch& scratch,
                                              std::int64_t task) const {
    const Cohort<Exec> cohort(ThreadLayout<threads, false>(team).rank());
    const std::int64_t line = task % pass.shape.lines;
    const std::int64_t span = task / pass.shape.lines;
    const int slots = static_cast<int>(labels.slots);
    for (int cell = cohort.lane; cell < slots * columns(); cell += threads)
      scratch.table[cell] = pass.op.identity();
    for (int slot = cohort.lane; slot < slots; slot += threads)
      scratch.lanes[slot] = 0;
    cohort.barrier(team); // the table is cleared

    const auto values = pass.values.at(pass.shape.position(line));
    const std::int64_t end = lesser((span + 1) * span_rows, pass.shape.length);
    std::int64_t row = span * span_rows + cohort.lane;
    for (; row - cohort.lane + held * threads <= end; row += held * threads) {
      Label own_labels[held];
      Value own_values[held];
      KEYFOLD_UNROLL(held)
      for (int i = 0; i < held; ++i)
        own_values[i] = values.load(row + i * threads);
      labels.load(row, threads, own_labels);
      KEYFOLD_UNROLL(held)
      for (int i = 0; i < held; ++i)
        add(team, cohort, scratch, labels.admits(own_labels[i]), own_labels[i], own_values[i],
            row + i * threads);
    }
    for (; row - cohort.lane < end; row += threads) {
      const Label label = labels.load(lesser(row, end - 1));
      add(team, cohort, scratch, row < end && labels.admits(label), label,
          values.load(lesser(row, end - 1)), row);
    }
    cohort.barrier(team); // all rows are in the table

    for (int slot = cohort.lane; slot < slots; slot += threads) {
      State state = pass.op.identity();
      for (int column = 0; column < columns(); ++column) // from its own, to spare the banks
        state = pass.op.combine(
            state, scratch.table[slot * columns() + ((column + cohort.lane) & (columns() - 1))]);
      tables.of(line, span)[slot] = state;
    }
    cohort.barrier(team); // the next task may clear it
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void add(const Team& team, const Cohort<Exec>& cohort,
                                       const Scratch& scratch, bool live, Label label,
                                       const Value& value, std::int64_t row) const {
    State state = live ? pass.op.lift(value, pass.first_row + row) : pass.op.identity();
    if (decltype(Pass::op)::commutative && own_columns) {
      if (const Label cell = label * threads + cohort.lane; live)
        scratch.table[cell] = pass.op.combine(scratch.table[cell], state);
      return;
    }
    const Mask peers = cohort.meet(team, live, scratch.lanes, label);
    cohort.fold(team, pass.op, peers, state, scratch.folded); // all have read their masks
    if (cohort.leads(peers)) {
      scratch.lanes[label] = 0;
      scratch.table[label] = pass.op.combine(scratch.table[label], state);
    }
    cohort.barrier(team); // the next rows find their slots up to date
  }
};

/// What a private table takes of scratch, or on a CPU of the cache.
template <class Exec, class State>
std::int64_t private_table_bytes(std::int64_t slots) {
  return slots * (sizeof(State) + sizeof(typename Cohort<Exec>::Mask)) +
         Cohort<Exec>::folded_in_scratch * sizeof(State);
}

template <class Exec, class Pass, class AnyLabels>
void reduce_in_scratch_tables(const Exec& exec, const Pass& pass, const Members& members,
                              const AnyLabels& labels) {
  const TableSpans spans = table_spans<Exec>(members, pass.shape.lines);
  const auto tables = reserve_tables(exec, pass, members, spans.count);
  const bool own_columns = decltype(pass.op)::commutative &&
                           tables.slots * sizeof(typename Pass::State) * Cohort<Exec>::width <=
                               group_tuning<Exec>.max_lane_tables_bytes;
  launch_teams(
      "keyfold::groups::private_tables", exec, spans.count * pass.shape.lines,
      FillTableInScratch<Exec, Pass, AnyLabels>{pass, labels, tables, spans.rows, own_columns});
  join_tables(exec, pass, tables, members.seen);
}

} // namespace keyfold::detail
