#pragma once

// Each span of rows is folded, in row order, into a table of its own, and the tables are joined in
// order. That serves every operator and needs no atomic operation.

#include <keyfold/detail/groups/members.hpp>
#include <keyfold/detail/sink.hpp>

namespace keyfold::detail {

/// A table of states for each line and span.
template <class State>
struct Tables {
  State* states;
  std::int64_t slots;
  std::int64_t spans;

  KOKKOS_FORCEINLINE_FUNCTION State* of(std::int64_t line, std::int64_t span) const {
    return states + (line * spans + span) * slots;
  }
};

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
  if (tables.states == nullptr)
    tables.states = reserve<State>(members.workspace, Buffer::tables, exec,
                                   pass.shape.lines * spans * tables.slots);
  return tables;
}

/// One core fills a span's table, or one of its `parts` where spans are too few to go round.
template <class Exec, class Pass>
struct FillTableOnCpu {
  using State = typename Pass::State;
  static constexpr int ahead = 32;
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
    for (const std::int64_t stop = prefetches ? end - ahead : begin; row < stop; ++row) {
      prefetch(table, labels.load(row + ahead));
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
        prefetch(table, labels.load(rows[lesser(i + ahead, count - 1)]));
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
  static constexpr int most_bits =
      std::bit_width(group_tuning<Exec>.table_bytes / sizeof(State) | 1);

  struct Scratch {
    State* table;
    KOKKOS_FUNCTION Scratch(ScratchArena& arena, int /*team_size*/,
                            const FillTableInScratch& kernel)
        : table(arena.take<State>(kernel.labels.slots * kernel.columns())) {}
  };

  Pass pass;
  Labels labels;
  Tables<State> tables;
  std::int64_t span_rows;
  int label_bits;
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
    warp.barrier();

    const auto values = pass.values.at(pass.shape.position(line));
    const std::int64_t end = lesser((span + 1) * span_rows, pass.shape.length);
    for (std::int64_t tile = span * span_rows; tile < end; tile += held * threads) {
      const int rows = static_cast<int>(lesser<std::int64_t>(end - tile, held * threads));
      Label own_labels[held];
      Value own_values[held];
      KEYFOLD_UNROLL(held)
      for (int i = 0; i < held; ++i) {
        const std::int64_t row = tile + lesser(i * threads + warp.lane, rows - 1);
        own_labels[i] = labels.load(row);
        own_values[i] = values.load(row);
      }
      KEYFOLD_UNROLL(held)
      for (int i = 0; i < held; ++i) {
        const int row = i * threads + warp.lane;
        const bool live = row < rows && labels.admits(own_labels[i]);
        add(warp, scratch.table, live, own_labels[i],
            live ? pass.op.lift(own_values[i], pass.first_row + tile + row) : pass.op.identity());
      }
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

  KOKKOS_FORCEINLINE_FUNCTION void add(const Warp<Exec>& warp, State* table, bool live, Label label,
                                       State state) const {
    if (decltype(Pass::op)::commutative && own_columns) {
      if (live)
        table[label * threads + warp.lane] =
            pass.op.combine(table[label * threads + warp.lane], state);
      return;
    }
    const Word peers = warp.template peers<most_bits>(live, label, label_bits);
    warp.fold(pass.op, peers, state);
    if (warp.leads(peers))
      table[label] = pass.op.combine(table[label], state);
    warp.barrier();
  }
};

/// Combines each `fan` tables that lie `step` apart into their first or, if that is all, the
/// output.
template <class Exec, class Pass>
struct JoinTables {
  static constexpr int fan = 16;
  static constexpr int run = is_cpu<Exec> ? 1024 : 1; ///< slots for each thread

  Pass pass;
  Tables<typename Pass::State> tables;
  Seen seen;
  std::int64_t step = 1;

  KOKKOS_FUNCTION std::int64_t runs() const { return divide_up(tables.slots, run); }
  KOKKOS_FUNCTION std::int64_t joined() const { return divide_up(tables.spans, step * fan); }

  KOKKOS_FUNCTION void operator()(std::int64_t task) const {
    const std::int64_t table = task < runs() ? 0 : task / runs();
    const std::int64_t line = table == 0 ? 0 : table / joined();
    const std::int64_t span = (table - line * joined()) * step * fan;
    const std::int64_t end = lesser(span + step * fan, tables.spans);
    const bool is_last = tables.spans <= step * fan;
    const auto sink = pass.output.at(pass.shape.position(line));
    const std::int64_t first = (task - table * runs()) * run;
    for (std::int64_t slot = first; slot < lesser(first + run, tables.slots); ++slot) {
      auto state = tables.of(line, span)[slot];
      KEYFOLD_UNROLL(4)
      for (std::int64_t later = span + step; later < end; later += step)
        state = pass.op.combine(state, tables.of(line, later)[slot]);
      if (!is_last)
        tables.of(line, span)[slot] = state;
      else if (seen.has(slot))
        sink.put(pass.op, seen.group(slot), state);
    }
  }
};

template <class Exec, class Pass>
void join_tables(const Exec& exec, const Pass& pass, const Tables<typename Pass::State>& tables,
                 const Seen& seen) {
  for (JoinTables<Exec, Pass> join{pass, tables, seen};; join.step *= join.fan) {
    launch_range("keyfold::groups::join_tables", exec,
                 pass.shape.lines * join.joined() * join.runs(), join);
    if (join.joined() == 1)
      return;
  }
}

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
                                                static_cast<int>(std::bit_width(labels.slots - 1)),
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
