#pragma once

// Dense tables, with an item for each result, and the kernel that writes all results.

#include <keyfold/detail/backend/launch.hpp>
#include <keyfold/detail/fold/sink.hpp>

namespace keyfold::detail {

/// The results of a call: `shape.length` slots in each line.
struct ResultGrid {
  Shape shape;
  bool adjacent; ///< a slot's lines lie side by side

  std::int64_t items() const { return shape.length * shape.lines; }

  /// A table of its own at `data`, with no gaps.
  template <class T>
  Lines<T> table_at(T* data) const {
    const std::int64_t step = adjacent ? 1 : shape.length;
    return {data,
            adjacent ? shape.lines : 1,
            {step, step * shape.inner, step * shape.inner * shape.middle}};
  }

  /// Whether a table is one array, in either order.
  template <class T>
  bool has_no_gaps(const Lines<T>& table) const {
    const auto matches = [&](const Lines<T>& packed) {
      return (shape.length == 1 || table.stride == packed.stride) &&
             (shape.inner == 1 || table.steps.inner == packed.steps.inner) &&
             (shape.middle == 1 || table.steps.middle == packed.steps.middle) &&
             (shape.lines == shape.inner * shape.middle || table.steps.outer == packed.steps.outer);
    };
    return matches(ResultGrid{shape, true}.table_at(table.data)) ||
           matches(ResultGrid{shape, false}.table_at(table.data));
  }
};

template <class Pass>
ResultGrid results_of(const Pass& pass, std::int64_t slots) {
  return {{slots, pass.shape.lines, pass.shape.inner, pass.shape.middle}, pass.adjacent};
}

/// A GPU's thread takes one result. A CPU's task takes a block of slots, of one line or of all.
template <class Exec, class Op, class Out, class States>
struct PutStates {
  Op op;
  Sink<Out> sink;
  ResultGrid grid;
  States states;
  /// So few that a block stays in the first cache from one line to the next.
  std::int64_t block_slots =
      grid.adjacent ? greater<std::int64_t>(2048 / greater<std::int64_t>(grid.shape.lines, 2), 16)
                    : 1024;

  std::int64_t tasks() const {
    return !is_cpu<Exec>
               ? grid.items()
               : divide_up(grid.shape.length, block_slots) * (grid.adjacent ? 1 : grid.shape.lines);
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t task) const {
    const Shape& shape = grid.shape;
    if constexpr (!is_cpu<Exec>) {
      const std::int64_t minor = grid.adjacent ? shape.lines : shape.length;
      const std::int64_t major = task < minor ? 0 : task / minor;
      const std::int64_t slot = grid.adjacent ? major : task - major * minor;
      put(grid.adjacent ? task - major * minor : major, slot, slot + 1);
    } else {
      const std::int64_t blocks = divide_up(shape.length, block_slots);
      const std::int64_t first = task % blocks * block_slots;
      const std::int64_t end = grid.adjacent ? shape.lines : task / blocks + 1;
      for (std::int64_t line = task / blocks; line < end; ++line)
        put(line, first, lesser(first + block_slots, shape.length));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void put(std::int64_t line, std::int64_t slot,
                                       std::int64_t end) const {
    const Position position = grid.shape.position(line);
    const auto results = sink.at(position);
    const States own = states;
    for (; slot < end; ++slot)
      results.put(op, slot, own(position, slot));
  }
};

/// Makes each result of the state `states(position, slot)`.
template <class Exec, class Op, class Out, class States>
void put_states(const Exec& exec, const Op& op, const Sink<Out>& sink, const ResultGrid& grid,
                const States& states) {
  const PutStates<Exec, Op, Out, States> kernel{op, sink, grid, states};
  launch_range("keyfold::scatter::results", exec, kernel.tasks(), kernel);
}

template <class State>
struct SameState {
  State state;
  KOKKOS_FORCEINLINE_FUNCTION State operator()(const Position& /*position*/,
                                               std::int64_t /*slot*/) const {
    return state;
  }
};

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T& item_at(const StridedLine<T>& line, std::int64_t slot) {
  return line.data[slot * line.stride];
}

} // namespace keyfold::detail
