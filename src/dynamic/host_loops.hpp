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

  std::byte* fold(const Pieces& pieces, std::byte* bytes) const {
    auto* state = reinterpret_cast<State*>(bytes);
    for (std::int64_t line = 0; line < extents.outer; ++line)
      for (std::int64_t piece = 0; piece < pieces.size(); ++piece)
        for (std::int64_t i = 0; i < extents.inner; ++i)
          *state++ = fold_piece(pieces, piece, line, i, [](auto&&... /*step*/) {});
    return bytes;
  }

  std::byte* scan(const Pieces& pieces, bool exclusive, std::byte* bytes) const {
    auto* const states = reinterpret_cast<State*>(bytes);
    const auto keep = [=](std::int64_t place, const State& before, const State& after) {
      states[place] = exclusive ? before : after;
    };
    if (pieces.gaps)
      std::fill_n(states, extents.size(), op.identity());
    for (std::int64_t line = 0; line < extents.outer; ++line)
      for (std::int64_t piece = 0; piece < pieces.size(); ++piece)
        for (std::int64_t i = 0; i < extents.inner; ++i)
          fold_piece(pieces, piece, line, i, keep);
    return bytes;
  }

  void scatter(const Targets& targets) const {
    if (extents.columns() == 1) {
      for_each_target(targets, [op = op, values = values](std::int64_t row, State* state) {
        *state = op.combine(*state, op.lift(values[row], row));
      });
      return;
    }
    for_each_target(targets, [loops = *this](std::int64_t row, State* state) {
      const auto& [op, values, extents] = loops;
      for (std::int64_t line = 0; line < extents.outer; ++line)
        for (std::int64_t i = 0; i < extents.inner; ++i, ++state)
          *state = op.combine(*state, op.lift(values[loops.place(line, row, i)], row));
    });
  }

  std::int64_t place(std::int64_t line, std::int64_t row, std::int64_t i) const {
    return (line * extents.rows + row) * extents.inner + i;
  }

  template <class Step>
  State fold_piece(const Pieces& pieces, std::int64_t piece, std::int64_t line, std::int64_t i,
                   Step step) const {
    State state = op.identity();
    const std::int64_t first = pieces.starts[piece];
    for (std::int64_t row = first; row < first + pieces.lengths[piece]; ++row) {
      const State next = op.combine(state, op.lift(values[place(line, row, i)], row));
      step(place(line, row, i), state, next);
      state = next;
    }
    return state;
  }

  // `targets` is a copy, which the compiler knows that no state overlaps.
  template <class Update>
  static void for_each_target(const Targets targets, Update update) {
    for (std::size_t i = 0; i < targets.rows.size(); ++i)
      update(targets.rows[i],
             reinterpret_cast<State*>(targets.first + targets.slots[i] * targets.stride));
  }
};

} // namespace keyfold::dynamic
