#pragma once

// Tables of states that outlast a call, and the one kernel that combines states with states.

#include <keyfold/detail/groups/compressed.hpp>
#include <keyfold/detail/keys/labels.hpp>

#include <cstddef>

namespace keyfold::detail {

/// A state for each slot and line. Those of a slot lie side by side, perhaps in a longer record.
struct StateTable {
  std::byte* data = nullptr;
  std::int64_t stride = 0; ///< in bytes, from slot to slot

  template <class State>
  KOKKOS_FORCEINLINE_FUNCTION State* of(std::int64_t slot) const {
    return reinterpret_cast<State*>(data + slot * stride);
  }

  /// As the output of a pass, for a table that holds nothing but these states.
  template <class State>
  Lines<State> as_lines(const Shape& shape) const {
    return {of<State>(0), shape.lines, {1, shape.inner, shape.inner * shape.middle}};
  }
};

template <class State, class Exec>
StateTable reserve_states(const Workspace& workspace, Buffer buffer, const Exec& exec,
                          std::int64_t slots, std::int64_t lines) {
  return {reinterpret_cast<std::byte*>(reserve<State>(workspace, buffer, exec, slots * lines)),
          lines * std::int64_t{sizeof(State)}};
}

/// Which slots of one table go, in order, into each of `targets` slots of another.
struct StateJoin {
  StateTable from{};
  StateTable to{};
  std::int64_t targets = 0;
  std::int64_t lines = 1;
  /// Target t takes the sources from `offsets[t]` up to `offsets[t + 1]`. Without offsets it takes
  /// `copies` of them: t, t + targets, and so on.
  const std::int64_t* offsets = nullptr;
  std::int64_t copies = 1;
  const std::int64_t* source_slots = nullptr; ///< null: each source is that slot
  const Label* target_slots = nullptr;        ///< null: each target is that slot
  bool accumulate = false;                    ///< the targets' own states come first
  const std::int64_t* repeats = nullptr; ///< how often each target takes each source; null: once

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t slot_of(std::int64_t target) const {
    return target_slots != nullptr ? target_slots[target] : target;
  }

  /// Calls `visit(slot, repeats)` for each source of a target, in order.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void each_source(std::int64_t target, Visit visit) const {
    const bool is_listed = offsets != nullptr;
    const std::int64_t end = is_listed ? offsets[target + 1] : copies * targets;
    KEYFOLD_UNROLL(1)
    for (std::int64_t source = is_listed ? offsets[target] : target; source < end;
         source += is_listed ? 1 : targets)
      visit(source_slots != nullptr ? source_slots[source] : source,
            repeats != nullptr ? repeats[target] : 1);
  }
};

template <class Op>
struct JoinStates {
  using State = typename Op::State;
  Op op;
  StateJoin join;

  KOKKOS_FUNCTION void operator()(std::int64_t task) const {
    const std::int64_t target = join.lines == 1 ? task : task / join.lines;
    const std::int64_t line = task - target * join.lines;
    State& joined = join.to.of<State>(join.slot_of(target))[line];
    State state = join.accumulate ? joined : op.identity();
    join.each_source(target, [&](std::int64_t slot, std::int64_t copies) {
      state = repeated(op, state, join.from.of<const State>(slot)[line], copies);
    });
    joined = state;
  }
};

template <class Exec, class Op>
void join_states(const Exec& exec, const Op& op, const StateJoin& join) {
  launch_range("keyfold::states::join", exec, join.targets * join.lines, JoinStates<Op>{op, join});
}

/// Gives the first `slots` of a table the operator's identity.
template <class Exec, class Op>
void clear_states(const Exec& exec, const Op& op, const StateTable& table, std::int64_t slots,
                  std::int64_t lines) {
  join_states(exec, op, {.to = table, .targets = slots, .lines = lines, .copies = 0});
}

} // namespace keyfold::detail
