#pragma once

// All teams add to one table, with atomic operations and so in no fixed order.

#include <keyfold/detail/tables/moved_states.hpp>
#include <keyfold/detail/tables/tables.hpp>

namespace keyfold::detail {

/// Atomic operations on one address take turns. So lanes with one label combine their states first,
/// and a team keeps the first labels that it meets, among them any frequent one, in scratch.
template <class Exec, class Op, class Source>
struct AddToTable {
  using State = typename Op::State;
  static constexpr int threads = group_tuning<Exec>.shared_team_size;
  static constexpr int hot_bits = group_tuning<Exec>.hot_slot_bits;
  static constexpr int hot_slots = 1 << hot_bits;
  static constexpr int held = sizeof(State) <= 16 ? 4 : 2;
  static constexpr int thread_rows = 16;

  struct Scratch {
    Label* labels;
    State* states;
    KOKKOS_FUNCTION Scratch(ScratchArena& arena, int /*team_size*/)
        : labels(arena.take<Label>(hot_slots)), states(arena.take<State>(hot_slots)) {}
  };

  Op op;
  Source source;
  std::int64_t rows;
  const std::int64_t* kept; ///< in place of `rows`, where only the device knows
  Tables<State> copies;     ///< of one line, a power of two

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, const Scratch& scratch,
                                              std::int64_t task) const {
    const ThreadLayout<threads, false> thread(team);
    State* const table = copies.of(0, task & (copies.spans - 1));
    for (int hot = thread.rank(); hot < hot_slots; hot += thread.threads()) {
      scratch.labels[hot] = no_label;
      scratch.states[hot] = op.identity();
    }
    team.team_barrier(); // the hot slots are cleared

    const std::int64_t begin = task * thread_rows * thread.threads();
    const int count = static_cast<int>(
        lesser<std::int64_t>(greater<std::int64_t>((kept != nullptr ? *kept : rows) - begin, 0),
                             thread_rows * thread.threads()));
    for (int tile = 0; tile < count; tile += held * thread.threads()) {
      Label labels[held];
      State states[held];
      KEYFOLD_UNROLL(held)
      for (int i = 0; i < held; ++i) {
        const std::int64_t row =
            begin + lesser(tile + i * thread.threads() + thread.rank(), count - 1);
        labels[i] = source.load(row);
        states[i] = source.payload(row);
      }
      KEYFOLD_UNROLL(held)
      for (int i = 0; i < held; ++i)
        add(Warp<Exec>(thread.rank()), scratch, table,
            tile + i * thread.threads() + thread.rank() < count && source.keeps(labels[i]),
            labels[i], states[i]);
    }

    team.team_barrier(); // all rows are in them
    for (int hot = thread.rank(); hot < hot_slots; hot += thread.threads())
      if (scratch.labels[hot] != no_label)
        Atomically<Op>::combine(table[scratch.labels[hot]], scratch.states[hot]);
    team.team_barrier(); // the next task may clear them
  }

  KOKKOS_FORCEINLINE_FUNCTION void add(const Warp<Exec>& warp, const Scratch& scratch, State* table,
                                       bool live, Label label, State state) const {
    // Peers by hash, less those that differ from their leader, who then go alone.
    const std::uint32_t hot = label * 0x9e3779b1U >> (32 - hot_bits);
    auto peers = warp.template peers<hot_bits>(live, hot);
    const bool is_like_leader = warp.shuffle(label, warp.first_lane(peers)) == label;
    const auto alike = warp.ballot(is_like_leader);
    peers &= is_like_leader ? alike : warp.own_bit();
    warp.fold(op, peers, state);
    if (!warp.leads(peers))
      return;

    const Label holder = warp.claim_in_scratch(scratch.labels[hot], no_label, label);
    if (holder == no_label || holder == label)
      Atomically<Op>::combine(scratch.states[hot], state);
    else
      Atomically<Op>::combine(table[label], state);
  }
};

template <class Exec, class Op, class Source>
void add_to_table(const Exec& exec, const Op& op, const Source& source, std::int64_t rows,
                  const std::int64_t* kept, const Tables<typename Op::State>& copies) {
  using Kernel = AddToTable<Exec, Op, Source>;
  launch_teams("keyfold::groups::shared_table", exec,
               divide_up(rows, Kernel::thread_rows * team_size_on(exec, Kernel::threads)),
               Kernel{op, source, rows, kept, copies});
}

template <class Exec, class Pass>
void reduce_in_shared_table(const Exec& exec, const Pass& pass, const Members& members) {
  using State = typename Pass::State;
  const Labels& labels = *members.labels;

  // Teams would queue at the few cache lines of a small table, so they spread over copies of it.
  const int spans = power_of_two_within(
      lesser<std::int64_t>(group_tuning<Exec>.target_shared_slots, members.rows / 16) /
      labels.slots);
  const auto tables = reserve_tables(exec, pass, members, spans);
  fill(exec, tables.states, pass.shape.lines * spans * tables.slots, pass.op.identity());

  for (std::int64_t line = 0; line < pass.shape.lines; ++line) {
    const Tables<State> copies{tables.of(line, 0), tables.slots, spans};
    if (wants_partition<Exec, State>(members)) {
      const auto moved = move_states(exec, pass, line, 0, members.rows, members);
      add_to_table(exec, pass.op, moved, members.rows, moved.parts.end(), copies);
    } else {
      const LabelledStates<Pass> source{pass.op, pass.values, pass.shape.position(line), labels};
      add_to_table(exec, pass.op, source, members.rows, nullptr, copies);
    }
  }
  join_tables(exec, pass, tables, members.seen);
}

} // namespace keyfold::detail
