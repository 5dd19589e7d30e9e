#pragma once

// The second, tiny kernel of a pass, which joins the spans of each line. No team ever waits for
// another, so the order of operations, and with it every bit of the result, is fixed.

#include <keyfold/detail/backend/team.hpp>
#include <keyfold/detail/base/assert.hpp>
#include <keyfold/detail/fold/spans.hpp>

namespace keyfold::detail {

/// One state for each line, where rows go on beyond this call's. Each may be null.
template <class State>
struct BoundaryCarries {
  const Tail<State>* incoming = nullptr; ///< of the first piece's earlier rows
  Tail<State>* head = nullptr;           ///< receives the first piece in place of the output
  Tail<State>* tail = nullptr;           ///< receives the rows after the last end

  bool any() const { return incoming != nullptr || head != nullptr || tail != nullptr; }
};

/// How the carries of the lines are shared out. A line with more than one team can take at once has
/// them joined in chunks, whose totals are found first.
struct JoinSchedule {
  int columns;
  std::int64_t chunk_spans;
  std::int64_t chunks;
};

template <class Exec, class State>
inline constexpr int join_threads = threads_for<Exec>(tuning<Exec>.join_team_size,
                                                      2 * sizeof(Tail<State>));

template <class Exec, class Pass>
JoinSchedule schedule_join(const Exec& exec, const Pass& pass) {
  const int threads = team_size_on(exec, join_threads<Exec, typename Pass::State>);
  const std::int64_t chunk_spans = std::int64_t{tuning<Exec>.max_carries_per_thread} * threads;
  return {lesser(power_of_two_within(chunk_spans / pass.schedule.spans),
                 lesser(tuning<Exec>.max_lines_per_team, threads & -threads)),
          chunk_spans, divide_up(pass.schedule.spans, chunk_spans)};
}

/// The totals of the chunks lie after the carries of all spans.
template <class Exec, class Pass>
std::int64_t carries_per_line(const Exec& exec, const Pass& pass) {
  const std::int64_t chunks = schedule_join(exec, pass).chunks;
  return pass.schedule.spans + (chunks > 1 ? chunks : 0);
}

/// If `Reducing`, completes the first piece of a span with the state that flows into the span.
/// Otherwise leaves that state for the span's scan.
template <bool Reducing, class Pass, class State>
KOKKOS_FUNCTION void deliver(const Pass& pass, const BoundaryCarries<State>& boundary,
                             std::int64_t line, Carry<State>& carry, const State& earlier) {
  if constexpr (!Reducing) {
    carry.head = earlier;
  } else if (carry.piece >= 0) {
    const State whole = pass.op.combine(earlier, carry.head);
    if (carry.piece == 0 && boundary.head != nullptr)
      boundary.head[line] = {whole, true};
    else
      pass.output.at(pass.shape.position(line)).put(pass.op, carry.piece, whole);
  }
}

/// A CPU core scans the tails of a line's spans alone.
template <class Pass, bool Reducing>
struct JoinCarriesOnCpu {
  Pass pass;
  BoundaryCarries<typename Pass::State> boundary;

  KOKKOS_FUNCTION void operator()(std::int64_t line) const {
    const JoinTails<decltype(Pass::op)> join{pass.op};
    auto earlier = join.identity();
    if (boundary.incoming != nullptr)
      earlier = boundary.incoming[line];
    for (std::int64_t span = 0; span < pass.schedule.spans; ++span) {
      deliver<Reducing>(pass, boundary, line, pass.carry(line, span), earlier.state);
      earlier = join.combine(earlier, pass.carry(line, span).as_tail());
    }
    if (boundary.tail != nullptr)
      boundary.tail[line] = earlier;
  }
};

/// A team scans the tails of some lines' spans, or of a chunk of them. As part of another kernel,
/// it has that one's threads and refers to its pass.
template <class Exec, class Pass, bool Reducing,
          int Threads = join_threads<Exec, typename Pass::State>, class HeldPass = Pass>
struct JoinCarries {
  using State = typename Pass::State;
  using Join = JoinTails<decltype(Pass::op)>;
  static constexpr int threads = Threads;

  struct Scratch {
    Tail<State>* tails;
    KOKKOS_FUNCTION Scratch(ScratchArena& arena, int team_size)
        : tails(arena.take<Tail<State>>(scan_items<Exec, true>(team_size))) {}
  };

  HeldPass pass;
  BoundaryCarries<State> boundary;
  JoinSchedule schedule;
  bool totals_only;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, const Scratch& scratch,
                                              std::int64_t task) const {
    const ThreadLayout<threads, true> thread(team, first_set(schedule.columns));
    const Join join{pass.op};
    const std::int64_t chunk = task % schedule.chunks;
    const std::int64_t line = task / schedule.chunks * schedule.columns + thread.column();
    const bool has_line = line < pass.shape.lines;
    Carry<State>* const totals = pass.carries + pass.shape.lines * pass.schedule.spans +
                                 (has_line ? line * schedule.chunks : 0);

    Tail<State> earlier = join.identity();
    if (has_line && boundary.incoming != nullptr && !totals_only)
      earlier = boundary.incoming[line];

    // First over the totals of the earlier chunks, if there are any, and then over this one's
    // spans.
    for (bool own = totals_only || chunk == 0;; own = true) {
      Carry<State>* const carries =
          own ? &pass.carry(has_line ? line : 0, chunk * schedule.chunk_spans) : totals;
      const std::int64_t step = own && pass.schedule.column_bits > 0 ? pass.shape.lines : 1;
      const std::int64_t count =
          own ? lesser(schedule.chunk_spans, pass.schedule.spans - chunk * schedule.chunk_spans)
              : chunk;
      const std::int64_t share = divide_up(count, thread.tiers());
      const std::int64_t begin = thread.tier() * share;
      const std::int64_t end = has_line ? lesser(begin + share, count) : 0;

      Tail<State> tail = join.identity();
      for (std::int64_t i = begin; i < end; ++i)
        tail = join.combine(tail, carries[i * step].as_tail());
      const auto prefix = team_scan(team, thread, join, tail, scratch.tails);

      tail = join.combine(earlier, prefix.before);
      for (std::int64_t i = begin; i < end && own && !totals_only; ++i) {
        const auto next = join.combine(tail, carries[i * step].as_tail());
        deliver<Reducing>(pass, boundary, line, carries[i * step], tail.state);
        tail = next;
      }
      earlier = join.combine(earlier, prefix.total);
      team.team_barrier(); // the next scan may use `scratch.tails`
      if (own)
        break;
    }

    if (!has_line || thread.tier() > 0)
      return;
    if (totals_only) {
      totals[chunk].tail = earlier.state;
      totals[chunk].piece = earlier.cut ? 0 : -1;
    } else if (boundary.tail != nullptr && chunk + 1 == schedule.chunks) {
      boundary.tail[line] = earlier;
    }
  }
};

template <bool Reducing, class Exec, class Pass>
void join_carries(const Exec& exec, const Pass& pass,
                  const BoundaryCarries<typename Pass::State>& boundary) {
  KEYFOLD_ASSERT(pass.carries != nullptr);
  const char* const label = "keyfold::carries::join";
  if constexpr (tuning<Exec>.team_tiles) {
    using Kernel = JoinCarries<Exec, Pass, Reducing>;
    const JoinSchedule schedule = schedule_join(exec, pass);
    const std::int64_t tasks = divide_up(pass.shape.lines, schedule.columns) * schedule.chunks;
    if (schedule.chunks > 1)
      launch_teams("keyfold::carries::total", exec, tasks, Kernel{pass, boundary, schedule, true});
    launch_teams(label, exec, tasks, Kernel{pass, boundary, schedule, false});
  } else {
    launch_range(label, exec, pass.shape.lines, JoinCarriesOnCpu<Pass, Reducing>{pass, boundary});
  }
}

} // namespace keyfold::detail
