#pragma once

// A CPU core takes adjacent lines row by row, as they lie in memory.

#include <keyfold/detail/cpu/fold.hpp>

namespace keyfold::detail {

/// Splits wide bundles until each thread has a few tasks. Unlike more spans, that changes no
/// result.
inline void narrow_bundles(Schedule& schedule, const Shape& shape, int threads) {
  while (threads > 1 && schedule.tasks() < CoreTuning::min_tasks_per_thread * threads &&
         schedule.columns >= 2 * CoreTuning::bundle_line_multiple) {
    schedule.columns =
        static_cast<int>(divide_up(schedule.columns, 2 * CoreTuning::bundle_line_multiple) *
                         CoreTuning::bundle_line_multiple);
    schedule.bundles = shape.lines / shape.inner * divide_up(shape.inner, schedule.columns);
  }
}

/// Combines one row of adjacent lines into their states.
template <class Pass, class State>
KOKKOS_FUNCTION void fold_across(const Pass& pass, const Position& first, std::int64_t row,
                                 std::int64_t columns, State* __restrict states) {
  using Value = typename decltype(Pass::op)::Value;
  constexpr int most = greater<int>(1, CoreTuning::page / sizeof(Value));
  const auto op = pass.op;
  const auto across = row_across(pass.values, first, row);
  const std::int64_t index = pass.first_row + row;
  Value buffer[most];
  for (std::int64_t done = 0; done < columns; done += most, states += most) {
    const int count = static_cast<int>(lesser<std::int64_t>(columns - done, most));
    const Value* const values = as_array(across, done, count, buffer);
    for (int i = 0; i < count; ++i)
      states[i] = op.combine(states[i], op.lift(values[i], index));
  }
}

/// The adjacent lines that one core takes together. They differ in the inner index alone.
struct LineBundle {
  std::int64_t first_line;
  Position first;
  int columns;

  KOKKOS_FUNCTION LineBundle(const Shape& shape, const Schedule& schedule, std::int64_t bundle) {
    const std::int64_t per_row = divide_up(shape.inner, schedule.columns);
    const std::int64_t inner = bundle % per_row * schedule.columns;
    first_line = bundle / per_row * shape.inner + inner;
    first = shape.position(first_line);
    columns = static_cast<int>(lesser<std::int64_t>(schedule.columns, shape.inner - inner));
  }

  KOKKOS_FORCEINLINE_FUNCTION Position at(int column) const {
    return {first.inner + column, first.middle, first.outer};
  }

  /// Takes in some rows from `row` on, of which the span has more up to `end`. Several at once
  /// spare loading and storing states.
  template <class Pass, class State>
  KOKKOS_FUNCTION void fold_rows(const Pass& pass, std::int64_t row, int rows, std::int64_t end,
                                 State* __restrict states) const {
    if constexpr (requires { pass.values.at(first).copy_rows(0, 0, nullptr); }) {
      for (; rows > 0; --rows, ++row)
        fold_across(pass, first, row, columns, states);
    } else {
      int done = 0;
      if constexpr (requires { pass.values.steps; })
        if (pass.values.steps.inner == 1)
          done = fold_arrays(pass, row, rows, end, states);
      if (done == columns)
        return;
      constexpr int few = 4;
      for (; rows >= few; rows -= few, row += few)
        fold_columns<few>(pass, row, done, states);
      for (; rows > 0; --rows, ++row)
        fold_columns<1>(pass, row, done, states);
    }
  }

  template <class Pass, class State>
  KOKKOS_FUNCTION void leave_tails(const Pass& pass, const Span& span, const State* states,
                                   std::int64_t first_piece) const {
    for (int column = 0; column < columns; ++column) {
      auto& carry = pass.carry(first_line + column, span.index);
      carry.tail = states[column];
      carry.piece = first_piece;
    }
  }

private:
  template <int Rows, class Pass, class State>
  KOKKOS_FORCEINLINE_FUNCTION void fold_columns(const Pass& pass, std::int64_t row, int column,
                                                State* __restrict states) const {
    for (; column < columns; ++column) {
      const auto values = pass.values.at(at(column));
      State state = states[column];
      for (int i = 0; i < Rows; ++i)
        state =
            pass.op.combine(state, pass.op.lift(values.load(row + i), pass.first_row + row + i));
      states[column] = state;
    }
  }

  /// For rows that are arrays: asks for later ones and, if there are enough and the states suit
  /// vectors, folds a cache line of each at a time. Returns the number of columns done.
  template <class Pass, class State>
  KOKKOS_FORCEINLINE_FUNCTION int fold_arrays(const Pass& pass, std::int64_t row, int rows,
                                              std::int64_t end, State* __restrict states) const {
    const auto line = pass.values.at(first);
    using Value = typename decltype(line)::Item;
    constexpr int size = sizeof(Value);
    const Value* const values = line.data + row * line.stride;
    const bool one_stream =
        line.stride == columns && columns * size <= CoreTuning::max_narrow_row_bytes;
    if (one_stream)
      ReadAhead<Value>((pass.shape.length - row) * columns,
                       pass.shape.length * pass.shape.lines)(values, rows * columns);

    int done = 0;
    if constexpr (std::is_arithmetic_v<State>) {
      constexpr int together = CoreTuning::rows_together;
      constexpr int width = greater(CoreTuning::cache_line / size, 1);
      // A little further along these rows, and from their end on, along the next.
      const int lead = lesser(columns, greater(CoreTuning::row_prefetch_bytes / size, 1));
      const int last_to_ask = one_stream ? -1 : row + together < end ? columns : columns - lead - 1;
      const auto op = pass.op;
      const std::int64_t first_row = pass.first_row + row;
      for (; rows == together && done + width <= columns; done += width) {
        const std::int64_t ahead =
            done + lead + (done + lead < columns ? 0 : together * line.stride - columns);
        for (int i = 0; i < together && done <= last_to_ask; ++i)
          prefetch_bytes(
              reinterpret_cast<std::uintptr_t>(values) + (i * line.stride + ahead) * size, 1);
        for (int column = done; column < done + width; ++column) {
          State state = states[column];
          for (int i = 0; i < together; ++i)
            state = op.combine(state, op.lift(values[i * line.stride + column], first_row + i));
          states[column] = state;
        }
      }
    }
    return done;
  }
};

template <class Exec, class Op>
struct BundleScratch {
  typename Op::State* states;
  KOKKOS_FUNCTION BundleScratch(ScratchArena& arena, int /*team_size*/)
      : states(arena.take<typename Op::State>(CpuTileSize<Exec, Op>::columns)) {}
};

} // namespace keyfold::detail
