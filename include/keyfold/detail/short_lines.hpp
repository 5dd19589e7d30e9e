#pragma once

// One thread for each line: no tiles and no carries.

#include <keyfold/detail/spans.hpp>

namespace keyfold::detail {

/// Calls `visit(row, value, is_live, is_end)` down a line, loading a few rows ahead.
template <class Pass, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void walk_line(const Pass& pass, std::int64_t line,
                                           const Position& position, Visit visit) {
  using Value = typename decltype(pass.op)::Value;
  constexpr int ahead = sizeof(Value) <= 8 && sizeof(typename Pass::State) <= 8 ? 8 : 2;
  const Cuts cuts = pass.cuts.of_line(line);
  const auto values = pass.values.at(position);
  for (std::int64_t first = 0; first < pass.shape.length; first += ahead) {
    const Word live = cuts.live_from(first);
    const Word ends = cuts.ends_from(first);
    Value loaded[ahead] = {};
    KEYFOLD_UNROLL(ahead)
    for (int i = 0; i < ahead; ++i)
      if (is_set(live, i))
        loaded[i] = values.load(first + i);
    KEYFOLD_UNROLL(ahead)
    for (int i = 0; i < ahead; ++i)
      if (first + i < pass.shape.length)
        visit(first + i, loaded[i], is_set(live, i), is_set(ends, i));
  }
}

template <class Pass>
struct ReduceShortLines {
  Pass pass;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t line) const {
    const Position position = pass.shape.position(line);
    const auto sink = pass.output.at(position);
    auto state = pass.op.identity();
    if (pass.cuts.ends == nullptr) { // the whole line is one piece
      const auto values = pass.values.at(position);
      const std::int64_t rows = pass.cuts.of_line(line).live_rows;
      KEYFOLD_UNROLL(sizeof(state) <= 8 ? 16 : 1)
      for (std::int64_t row = 0; row < rows; ++row)
        state = pass.op.combine(state, pass.op.lift(values.load(row), pass.first_row + row));
      sink.put(pass.op, 0, state);
      return;
    }
    std::int64_t piece = 0;
    walk_line(pass, line, position, [&](std::int64_t row, const auto& value, bool live, bool end) {
      if (live)
        state = pass.op.combine(state, pass.op.lift(value, pass.first_row + row));
      if (end) {
        sink.put(pass.op, piece++, state);
        state = pass.op.identity();
      }
    });
  }
};

template <class Pass>
struct ScanShortLines {
  Pass pass;
  bool exclusive;

  KOKKOS_FUNCTION void operator()(std::int64_t line) const {
    const Position position = pass.shape.position(line);
    const auto out = pass.output.at(position);
    auto state = pass.op.identity();
    walk_line(pass, line, position, [&](std::int64_t row, const auto& value, bool live, bool end) {
      const auto before = state;
      if (live)
        state = pass.op.combine(state, pass.op.lift(value, pass.first_row + row));
      out.store(row, pass.op.finish(exclusive ? before : state));
      if (end)
        state = pass.op.identity();
    });
  }
};

} // namespace keyfold::detail
