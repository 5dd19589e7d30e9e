#pragma once

// Brings together, in row order, the rows that fall into each part of a table that is out of cache.

#include <keyfold/detail/groups/members.hpp>

namespace keyfold::detail {

/// The labels and states of one line's rows, from `first` on.
template <class Pass, bool MayBeShort = true>
struct LabelledStates {
  using Code = Label;
  using Payload = typename Pass::State;

  decltype(Pass::op) op;
  decltype(Pass::values) values;
  Position position;
  Labels labels;
  std::int64_t first = 0;
  std::int64_t first_row = 0; ///< the index that the operator is told for that

  KOKKOS_FORCEINLINE_FUNCTION Label load(std::int64_t row) const {
    return MayBeShort ? labels.load(first + row) : labels.word(first + row);
  }
  KOKKOS_FORCEINLINE_FUNCTION bool keeps(Label label) const { return labels.admits(label); }
  KOKKOS_FORCEINLINE_FUNCTION Payload payload(std::int64_t row) const {
    return op.lift(values.at(position).load(first + row), first_row + row);
  }
};

template <class State>
struct MovedStates {
  const Label* labels;
  const State* states;
  PartStarts parts;

  KOKKOS_FORCEINLINE_FUNCTION Label load(std::int64_t row) const { return labels[row]; }
  KOKKOS_FORCEINLINE_FUNCTION bool keeps(Label /*label*/) const { return true; }
  KOKKOS_FORCEINLINE_FUNCTION State payload(std::int64_t row) const { return states[row]; }
};

template <class Exec, class State>
bool wants_partition(const Members& members,
                     std::size_t least_bytes = group_tuning<Exec>.max_unpartitioned_bytes) {
  const Labels& labels = *members.labels;
  return labels.slots * sizeof(State) > least_bytes && members.rows > labels.slots / 4 &&
         labels.shorts == nullptr;
}

template <class Exec, class Pass>
auto move_states(const Exec& exec, const Pass& pass, std::int64_t line, std::int64_t first,
                 std::int64_t rows, const Members& members) {
  using State = typename Pass::State;
  constexpr GroupTuning tuned = group_tuning<Exec>;
  const Labels& labels = *members.labels;
  const std::uint64_t wanted = divide_up(labels.slots * sizeof(State), tuned.target_part_bytes);
  const int label_bits = static_cast<int>(std::bit_width(labels.slots - 1));
  const int bits = std::min<int>(
      {static_cast<int>(std::bit_width(wanted - 1)), tuned.max_digit_bits, label_bits});

  using Source = LabelledStates<Pass, false>;
  const Source source{pass.op, pass.values, pass.shape.position(line),
                      labels,  first,       pass.first_row + first};
  auto* const moved = reserve<Label>(members.workspace, Buffer::codes, exec, rows);
  auto* const states = reserve<State>(members.workspace, Buffer::spare, exec, rows);
  const Partition<Source> by_part{source, rows,   label_bits - bits,           bits,
                                  moved,  states, tuned.target_partition_spans};
  return MovedStates<State>{moved, states, partition(exec, by_part, members.workspace)};
}

} // namespace keyfold::detail
