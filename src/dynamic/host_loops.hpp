#pragma once

#include "dynamic/reducer.hpp"

#include <algorithm>

namespace keyfold::dynamic {

/// An operator on one window, in plain loops on one thread. The calls are those of a Reducer.
template <class Value, class Monoid>
struct HostLoops {
  using State = typename Monoid::State;

  Monoid op;
  const Value* values;
  Extents extents;

  void fold(const Pieces& pieces, std::byte* bytes) const {
    auto* states = reinterpret_cast<State*>(bytes);
    for (std::int64_t line = 0; line < extents.outer; ++line) {
      for (std::int64_t piece = 0; piece < pieces.size(); ++piece, states += extents.inner) {
        std::fill_n(states, extents.inner, op.identity());
        for (std::int64_t row = pieces.starts[piece], end = row + pieces.lengths[piece]; row < end;
             ++row)
          append_row(states, line, row, states);
      }
    }
  }

  void scan(const Pieces& pieces, bool exclusive, std::byte* bytes) const {
    const std::int64_t inner = extents.inner;
    auto* const states = reinterpret_cast<State*>(bytes);
    std::fill_n(states, extents.size(), op.identity());
    for (std::int64_t line = 0; line < extents.outer; ++line) {
      for (std::int64_t piece = 0; piece < pieces.size(); ++piece) {
        const std::int64_t first = pieces.starts[piece];
        const std::int64_t lag = exclusive ? 1 : 0;
        for (std::int64_t row = first + lag; row < first + pieces.lengths[piece]; ++row) {
          State* const next = states + (line * extents.rows + row) * inner;
          append_row(row == first ? next : next - inner, line, row - lag, next);
        }
      }
    }
  }

  void scatter(const Targets& targets) const {
    const auto rows = targets.rows;
    if constexpr (sizeof(State) <= 16) { // or else the operator costs more than all that is saved
      if (extents.columns() == 1 && op.skip.is_off() && !rows.empty() &&
          rows.back() - rows.front() + 1 == rows.size()) {
        scatter_every_row(targets);
        return;
      }
    }
    if (extents.columns() == 1) {
      for_each_target(targets, [op = op, values = values](std::int64_t row, State* state) {
        *state = op.combine(*state, op.lift(values[row], row));
      });
      return;
    }
    for_each_target(targets, [this](std::int64_t row, State* states) {
      for (std::int64_t line = 0; line < extents.outer; ++line, states += extents.inner)
        append_row(states, line, row, states);
    });
  }

  void scatter_every_row(const Targets targets) const {
    const Monoid own = op;
    const std::int64_t first = targets.rows.front();
    const Value* const items = values + first;
    for (std::int64_t i = 0, count = std::ssize(targets.rows); i < count; ++i) {
      State& state = *reinterpret_cast<State*>(targets.records[i] + targets.offset);
      state = own.combine(state, own.lift_unmarked(items[i], first + i));
    }
  }

  void append_row(const State* before, std::int64_t line, std::int64_t row, State* after) const {
    const std::int64_t inner = extents.inner;
    const Value* const items = values + (line * extents.rows + row) * inner;
    for (std::int64_t i = 0; i < inner; ++i)
      after[i] = op.combine(before[i], op.lift(items[i], row));
  }

  // `targets` is a copy, which the compiler knows that no state overlaps.
  template <class Update>
  static void for_each_target(const Targets targets, Update update) {
    for (std::size_t i = 0; i < targets.rows.size(); ++i)
      update(targets.rows[i], reinterpret_cast<State*>(targets.records[i] + targets.offset));
  }
};

} // namespace keyfold::dynamic
