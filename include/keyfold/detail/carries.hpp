#pragma once

// The second, tiny kernel of a pass, which joins the spans of each line. No team ever waits for
// another, so the order of operations, and with it every bit of the result, is fixed.

#include <keyfold/detail/spans.hpp>
#include <keyfold/detail/team.hpp>

namespace keyfold::detail {

/// One state for each line, where rows go on beyond this call's. Each may be null.
template <class State>
struct Edges {
  const Tail<State>* incoming = nullptr; ///< of the first piece's earlier rows
  Tail<State>* head = nullptr;           ///< receives the first piece in place of the output
  Tail<State>* tail = nullptr;           ///< receives the rows after the last end

  bool any() const { return incoming != nullptr || head != nullptr || tail != nullptr; }
};

/// Scans the tails of the spans. If `Reducing`, completes the first piece of each span with what
/// flows in; otherwise stores that for the scan of the span.
template <class Exec, class Pass, bool Reducing>
struct JoinCarries {
  using State = typename Pass::State;
  static constexpr int threads = threads_for(tuning<Exec>.join_team_size, 2 * sizeof(Tail<State>));

  struct Scratch {
    Tail<State>* tails;
    KOKKOS_FUNCTION Scratch(ScratchArena& arena, int team_size)
        : tails(arena.take<Tail<State>>(team_size)) {}
  };

  Pass pass;
  Edges<State> edges;
  int columns;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team, const Scratch& scratch,
                                  std::int64_t task) const {
    const Seat<threads, true> seat(team, columns);
    const JoinTails<decltype(pass.op)> join{pass.op};
    const std::int64_t line = task * columns + seat.column();
    const bool has_line = line < pass.shape.lines;
    const std::int64_t share = divide_up(pass.schedule.spans, seat.slots());
    const std::int64_t begin = seat.slot() * share;
    const std::int64_t end = has_line ? lesser(begin + share, pass.schedule.spans) : 0;

    auto tail = join.identity();
    if (has_line && seat.slot() == 0 && edges.incoming != nullptr)
      tail.state = edges.incoming[line].state;
    const auto incoming = tail;
    for (std::int64_t span = begin; span < end; ++span)
      tail = join.combine(tail, tail_of(pass.carry(line, span)));

    const auto prefix = team_scan(team, seat, join, tail, scratch.tails);
    if (has_line && seat.slot() == 0 && edges.tail != nullptr)
      edges.tail[line] = prefix.total;

    tail = seat.slot() == 0 ? incoming : prefix.before;
    for (std::int64_t span = begin; span < end; ++span) {
      const auto next = join.combine(tail, tail_of(pass.carry(line, span)));
      deliver(line, pass.carry(line, span), tail.state);
      tail = next;
    }
    team.team_barrier();
  }

  KOKKOS_FUNCTION static Tail<State> tail_of(const Carry<State>& carry) {
    return {carry.tail, carry.piece >= 0};
  }

  KOKKOS_FUNCTION void deliver(std::int64_t line, Carry<State>& carry, const State& earlier) const {
    if constexpr (!Reducing) {
      carry.head = earlier;
    } else if (carry.piece >= 0) {
      const State whole = pass.op.combine(earlier, carry.head);
      if (carry.piece == 0 && edges.head != nullptr)
        edges.head[line] = {whole, true};
      else
        pass.output.at(pass.shape.position(line)).put(pass.op, carry.piece, whole);
    }
  }
};

template <bool Reducing, class Exec, class Pass>
void join_carries(const Exec& exec, const Pass& pass, const Edges<typename Pass::State>& edges) {
  using Kernel = JoinCarries<Exec, Pass, Reducing>;
  const int threads = team_size_on(exec, Kernel::threads);
  const int columns = lesser(power_of_two_within(4 * threads / pass.schedule.spans),
                             lesser(tuning<Exec>.most_columns, threads & -threads));
  launch_teams("keyfold::carries::join", exec, divide_up(pass.shape.lines, columns),
               Kernel{pass, edges, columns});
}

} // namespace keyfold::detail
