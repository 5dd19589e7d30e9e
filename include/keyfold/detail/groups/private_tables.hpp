#pragma once

// Each span of rows is folded, in row order, into a table of its own, and the tables are joined in
// order. That serves every operator and needs no atomic operation.

#include <keyfold/detail/groups/tables.hpp>

namespace keyfold::detail {

/// One core fills a span's table, or one of its `parts` where spans are too few to go round.
template <class Exec, class Pass>
struct FillTableOnCpu {
  using State = typename Pass::State;

  static constexpr int batch = 256;

  Pass pass;
  Labels row_labels;
  Tables<State> tables;
  std::int64_t span_rows;
  std::int64_t parts;
  bool prefetches;

  KOKKOS_FUNCTION void operator()(std::int64_t task) const {
    const std::int64_t part = task % parts;
    const std::int64_t line = task / parts % pass.shape.lines;
    const std::int64_t span = task / parts / pass.shape.lines;
    const std::int64_t begin = span * span_rows;
    const std::int64_t end = lesser(begin + span_rows, pass.shape.length);
    const auto low = static_cast<Label>(tables.slots * part / parts);
    const auto high = static_cast<Label>(tables.slots * (part + 1) / parts);

    const auto op = pass.op;
    const auto values = pass.values.at(pass.shape.position(line));
    const Labels labels = row_labels;
    State* const table = tables.of(line, span);
    for (Label slot = low; slot < high; ++slot)
      table[slot] = op.identity();
    const auto fold = [&, first_row = pass.first_row](std::int64_t row, Label label) {
      table[label] = op.combine(table[label], op.lift(values.load(row), first_row + row));
    };

    if (parts > 1) {
      fold_part(labels, table, begin, end, low, high, fold);
      return;
    }
    std::int64_t row = begin;
    for (const std::int64_t stop = prefetches ? end - rows_ahead : begin; row < stop; ++row) {
      prefetch(table, labels.load(row + rows_ahead));
      if (const Label label = labels.load(row); labels.admits(label))
        fold(row, label);
    }
    for (; row < end; ++row)
      if (const Label label = labels.load(row); labels.admits(label))
        fold(row, label);
  }

  /// Lists this part's rows with no branch, which would fail all the time.
  template <class Fold>
  KOKKOS_FUNCTION static void fold_part(const Labels& labels, const State* table,
                                        std::int64_t begin, std::int64_t end, Label low, Label high,
                                        const Fold& fold) {
    for (std::int64_t row = begin; row < end;) {
      std::int64_t rows[batch];
      int count = 0;
      for (; row < end && count < batch; ++row) {
        const Label label = labels.load(row);
        rows[count] = row;
        count += labels.admits(label) & (label - low < high - low);
      }
      for (int i = 0; i < count; ++i) {
        prefetch(table, labels.load(rows[lesser(i + rows_ahead, count - 1)]));
        fold(rows[i], labels.load(rows[i]));
      }
    }
  }
};

/// One warp fills a span's table in scratch. Either each lane has a column of its own, or the lanes
/// that meet in a slot first combine their states.
template <class Exec, class Pass>
struct FillTableInScratch {
  using State = typename Pass::State;
  using Value = typename decltype(Pass::op)::Value;
  static constexpr int threads = Warp<Exec>::lanes;
  static constexpr int held = sizeof(State) > 64 ? 1 : sizeof(Value) > 16 ? 2 : 8;

  struct Scratch {
    State* table;
    Word* lanes; ///< that meet in each slot
    KOKKOS_FUNCTION Scratch(ScratchArena& arena, int /*team_size*/,
                            const FillTableInScratch& kernel)
        : table(arena.take<State>(kernel.labels.slots * kernel.columns())),
          lanes(arena.take<Word>(kernel.labels.slots)) {}
  };

  Pass pass;
  Labels labels;
  Tables<State> tables;
  std::int64_t span_rows;
  bool own_columns;

  KOKKOS_FORCEINLINE_FUNCTION int columns() const { return own_columns ? threads : 1; }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, const Scratch& scratch,
                                              std::int64_t task) const {
    const Warp<Exec> warp{Seat<threads, false>(team).rank()};
    const std::int64_t line = task % pass.shape.lines;
    const std::int64_t span = task / pass.shape.lines;
    const int slots = static_cast<int>(labels.slots);
    for (int cell = warp.lane; cell < slots * columns(); cell += threads)
      scratch.table[cell] = pass.op.identity();
    for (int slot = warp.lane; slot < slots; slot += threads)
      scratch.lanes[slot] = 0;
    warp.barrier();

    const auto values = pass.values.at(pass.shape.position(line));
    const std::int64_t end = lesser((span + 1) * span_rows, pass.shape.length);
    std::int64_t row = span * span_rows + warp.lane;
    for (; row - warp.lane + held * threads <= end; row += held * threads) {
      Label own_labels[held];
      Value own_values[held];
      KEYFOLD_UNROLL(held)
      for (int i = 0; i < held; ++i) {
        own_labels[i] = labels.load(row + i * threads);
        own_values[i] = values.load(row + i * threads);
      }
      KEYFOLD_UNROLL(held)
      for (int i = 0; i < held; ++i)
        add(warp, scratch, labels.admits(own_labels[i]), own_labels[i], own_values[i],
            row + i * threads);
    }
    for (; row - warp.lane < end; row += threads) {
      const Label label = labels.load(lesser(row, end - 1));
      add(warp, scratch, row < end && labels.admits(label), label,
          values.load(lesser(row, end - 1)), row);
    }
    warp.barrier();

    for (int slot = warp.lane; slot < slots; slot += threads) {
      State state = pass.op.identity();
      for (int column = 0; column < columns(); ++column) // from its own, to spare the banks
        state = pass.op.combine(
            state, scratch.table[slot * columns() + ((column + warp.lane) & (columns() - 1))]);
      tables.of(line, span)[slot] = state;
    }
    warp.barrier();
  }

  KOKKOS_FORCEINLINE_FUNCTION void add(const Warp<Exec>& warp, const Scratch& scratch, bool live,
                                       Label label, const Value& value, std::int64_t row) const {
    State state = live ? pass.op.lift(value, pass.first_row + row) : pass.op.identity();
    if (decltype(Pass::op)::commutative && own_columns) {
      if (const Label cell = label * threads + warp.lane; live)
        scratch.table[cell] = pass.op.combine(scratch.table[cell], state);
      return;
    }
    if (live)
      flag_in_scratch(scratch.lanes[label], Word{1} << warp.lane);
    warp.barrier();
    const Word peers = live ? scratch.lanes[label] : 0;
    warp.barrier();
    warp.fold(pass.op, peers, state);
    if (warp.leads(peers)) {
      scratch.lanes[label] = 0;
      scratch.table[label] = pass.op.combine(scratch.table[label], state);
    }
    warp.barrier();
  }
};

template <class Exec, class Pass>
void reduce_in_private_tables(const Exec& exec, const Pass& pass, const Members& members) {
  constexpr GroupTuning tuned = group_tuning<Exec>;
  constexpr std::int64_t rows_per_slot = tuning<Exec>.team_tiles ? 8 : 32; // for a table to pay
  const Labels& labels = *members.labels;
  const std::int64_t lines = pass.shape.lines;
  const std::int64_t table_bytes = labels.slots * sizeof(typename Pass::State);
  const std::int64_t share =
      std::max<std::int64_t>({divide_up(members.rows, divide_up(tuned.table_spans, lines)),
                              rows_per_slot * labels.slots, tuned.least_table_span});
  const std::int64_t span_rows = divide_up(share, word_rows) * word_rows;
  const std::int64_t spans = greater<std::int64_t>(divide_up(members.rows, span_rows), 1);
  const auto tables = reserve_tables(exec, pass, members, spans);

  if constexpr (tuning<Exec>.team_tiles) {
    const bool own_columns =
        decltype(pass.op)::commutative && table_bytes * Warp<Exec>::lanes <= tuned.column_bytes;
    launch_teams("keyfold::groups::private_tables", exec, spans * lines,
                 FillTableInScratch<Exec, Pass>{pass, labels, tables, span_rows,

                                                own_columns});
  } else {
    const bool is_large = table_bytes > tuned.cache_bytes;
    const std::int64_t parts =
        is_large ? greater<std::int64_t>(exec.concurrency() / (spans * lines), 1) : 1;
    launch_range("keyfold::groups::private_tables", exec, spans * lines * parts,
                 FillTableOnCpu<Exec, Pass>{pass, labels, tables, span_rows, parts, is_large});
  }
  join_tables(exec, pass, tables, members.seen);
}

} // namespace keyfold::detail
