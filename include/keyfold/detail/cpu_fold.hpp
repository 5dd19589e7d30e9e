#pragma once

// The inner loops for a CPU core. A plain loop loses to mispredicted branches on short runs, and to
// the latency of a single chain of additions on long ones.

#include <keyfold/detail/avx2.hpp>
#include <keyfold/detail/batch.hpp>
#include <keyfold/detail/spans.hpp>

namespace keyfold::detail {

/// `flag ? a : b` with no branch. Compilers make one for floats, and it fails on every other run.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T pick(Word flag, const T& a, const T& b) {
#if defined(__GNUC__) && !defined(__CUDACC__)
  if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
    // As vectors, which keeps them out of the integer registers.
    using Bits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
    typedef T Vector __attribute__((vector_size(16)));
    typedef Bits Mask __attribute__((vector_size(16)));
    static constexpr Mask masks[2] = {Mask{0}, Mask{-1}};
    return Vector((Mask(Vector{a}) & masks[flag]) | (Mask(Vector{b}) & ~masks[flag]))[0];
  }
#endif
  if constexpr (sizeof(T) <= 16) {
    using Bits = std::conditional_t<sizeof(T) <= 4, std::uint32_t, std::uint64_t>;
    constexpr int count = divide_up(sizeof(T), sizeof(Bits));
    Bits x[count] = {};
    Bits y[count] = {};
    memcpy(x, &a, sizeof(T));
    memcpy(y, &b, sizeof(T));
    const Bits mask = Bits{0} - flag;
    for (int i = 0; i < count; ++i) {
#if defined(__GNUC__) && !defined(__CUDACC__)
      asm("" : "+r"(y[i])); // or g++ stores two words and waits to load them as one vector
#endif
      x[i] = (x[i] & mask) | (y[i] & ~mask);
    }
    T picked;
    memcpy(static_cast<void*>(&picked), x, sizeof(T));
    return picked;
  } else {
    return flag != 0 ? a : b;
  }
}

/// Folds adjacent rows of one piece, in several independent chains.
template <class Op>
KOKKOS_FUNCTION typename Op::State fold_rows(const Op& op, const typename Op::Value* values,
                                             int count, std::int64_t first_row) {
  using State = typename Op::State;
  constexpr bool vectorises = Op::commutative && std::is_arithmetic_v<State>;
  constexpr int chains = vectorises            ? lesser<int>(32, 128 / sizeof(State))
                         : sizeof(State) <= 32 ? 4
                                               : 1;
  const auto step = [&](State& state, int row) {
    state = op.combine(state, op.lift(values[row], first_row + row));
  };

  State total = op.identity();
  const int rounds = count / chains;
  if (rounds > 0) {
    State states[chains];
    for (State& state : states)
      state = op.identity();
    for (int round = 0; round < rounds; ++round)
      for (int chain = 0; chain < chains; ++chain)
        step(states[chain], vectorises ? round * chains + chain : chain * rounds + round);
    if constexpr (vectorises) {
      for (int half = chains / 2; half > 0; half /= 2)
        for (int chain = 0; chain < half; ++chain)
          states[chain] = op.combine(states[chain], states[chain + half]);
      total = states[0];
    } else {
      for (const State& state : states)
        total = op.combine(total, state);
    }
  }
  for (int row = rounds * chains; row < count; ++row)
    step(total, row);
  return total;
}

template <Batched Op>
KOKKOS_FORCEINLINE_FUNCTION typename Op::State
fold_rows(const Op& op, const typename Op::Value* values, int count, std::int64_t first_row) {
  return Batching<Op>::fold(op, RowArray<typename Op::Value>{values, count, first_row});
}

/// A tile of one line for one core: its flags, and its values as a plain array.
template <class Value, int Rows>
struct CpuTile {
  static constexpr int words = Rows / word_rows;

  const Value* values;
  int rows;
  int pieces = 0;
  bool all_live = true;
  Word ends[words];
  Word live[words]; ///< not filled if all are

  /// Values that are strided or computed pass through `buffer`.
  template <class Line>
  KOKKOS_FORCEINLINE_FUNCTION CpuTile(const Line& line, const Cuts& cuts, std::int64_t begin,
                                      std::int64_t end, Value* buffer)
      : values(buffer), rows(static_cast<int>(lesser<std::int64_t>(end - begin, Rows))) {
    const int used = static_cast<int>(divide_up(rows, word_rows));
    const bool inside = begin + rows <= cuts.flagged_rows && rows == Rows;
    if (cuts.ends != nullptr && inside) {
      memcpy(ends, cuts.ends + begin / word_rows, sizeof ends);
      for (const Word word : ends)
        pieces += count_set(word);
    } else if (cuts.ends == nullptr && inside) {
      std::int64_t first = cuts.period - 1 - begin % cuts.period;
      for (Word& word : ends) {
        word = first < word_rows ? cuts.pattern << first : 0;
        first += count_set(word) * cuts.period - word_rows;
        pieces += count_set(word);
      }
    } else {
      for (int word = 0; word < used; ++word) {
        ends[word] = cuts.ends_from(begin + word * word_rows);
        pieces += count_set(ends[word]);
      }
    }
    if (cuts.live != nullptr || begin + rows > cuts.live_rows) {
      for (int word = 0; word < used; ++word) {
        live[word] = cuts.live_from(begin + word * word_rows);
        all_live &= live[word] == first_bits(rows - word * word_rows);
      }
    }
    if (line.packed() != nullptr) {
      values = line.packed() + begin;
    } else {
      const std::int64_t readable = lesser<std::int64_t>(rows, cuts.live_rows - begin);
      for (int row = 0; row < readable; ++row)
        buffer[row] = line.load(begin + row);
    }
  }

  KOKKOS_FUNCTION Word is_end(int row) const {
    return (ends[row / word_rows] >> (row % word_rows)) & 1U;
  }
  KOKKOS_FUNCTION bool is_live(int row) const {
    return all_live || is_set(live[row / word_rows], row % word_rows);
  }
};

/// The sizes of a CPU's tiles, which keep values and staged states in the first-level cache.
template <class Exec, class Op>
struct CpuTileSize {
  static constexpr int threads = 1;
  /// A batch costs much to begin and end, which is worth a larger and seldom filled staging area.
  static constexpr int staging_bytes = tuning<Exec>.staging_bytes * (Batched<Op> ? 4 : 1);
  static constexpr int rows = greater(
      word_rows,
      power_of_two_within(lesser<std::int64_t>(
          tuning<Exec>.tile_rows, lesser(tuning<Exec>.thread_bytes / sizeof(typename Op::Value),
                                         staging_bytes / sizeof(typename Op::State)))));
  static constexpr int columns =
      greater<int>(1, lesser<int>(tuning<Exec>.most_columns,
                                  tuning<Exec>.staging_bytes / sizeof(typename Op::State)));
};

/// The adjacent lines that one core takes together. They differ in the inner index alone.
struct Bundle {
  std::int64_t first_line;
  Position first;
  int columns;

  KOKKOS_FUNCTION Bundle(const Shape& shape, const Schedule& schedule, std::int64_t bundle) {
    const std::int64_t per_row = divide_up(shape.inner, schedule.columns);
    const std::int64_t inner = bundle % per_row * schedule.columns;
    first_line = bundle / per_row * shape.inner + inner;
    first = shape.position(first_line);
    columns = static_cast<int>(lesser<std::int64_t>(schedule.columns, shape.inner - inner));
  }

  KOKKOS_FORCEINLINE_FUNCTION Position at(int column) const {
    return {first.inner + column, first.middle, first.outer};
  }

  /// Several rows at once are as many streams from memory, and spare loading and storing states.
  static constexpr int rows_together = 4;

  template <int Rows, class Pass, class State>
  KOKKOS_FORCEINLINE_FUNCTION void fold_rows(const Pass& pass, std::int64_t row,
                                             State* __restrict states) const {
    if constexpr (requires { pass.values.data; }) {
      const auto line = pass.values.at(first);
      if (line.stride == columns && columns <= 128) // the rows are one stream
        prefetch_after(line.data + row * line.stride, Rows * columns);
    }
    for (int column = 0; column < columns; ++column) {
      const auto values = pass.values.at(at(column));
      State state = states[column];
      for (int i = 0; i < Rows; ++i)
        state =
            pass.op.combine(state, pass.op.lift(values.load(row + i), pass.first_row + row + i));
      states[column] = state;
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
};

template <class Exec, class Op>
struct BundleScratch {
  typename Op::State* states;
  KOKKOS_FUNCTION BundleScratch(ScratchArena& arena, int /*team_size*/)
      : states(arena.take<typename Op::State>(CpuTileSize<Exec, Op>::columns)) {}
};

/// Calls `visit(row, is_live, is_end)` for each row of a range.
template <class Visit>
KOKKOS_FORCEINLINE_FUNCTION void for_each_row(const Cuts& cuts, std::int64_t begin,
                                              std::int64_t end, Visit visit) {
  Word live = 0;
  Word ends = 0;
  for (std::int64_t row = begin; row < end; ++row, live >>= 1, ends >>= 1) {
    if (row == begin || row % word_rows == 0) {
      live = cuts.live_from(row);
      ends = cuts.ends_from(row);
    }
    visit(row, is_set(live, 0), is_set(ends, 0));
  }
}

} // namespace keyfold::detail
