#pragma once

// The inner loops for a CPU core. A plain loop loses to mispredicted branches on short runs, and to
// the latency of a single chain of additions on long ones.

#include <keyfold/detail/base/assert.hpp>
#include <keyfold/detail/fold/batch.hpp>
#include <keyfold/detail/fold/spans.hpp>
#include <keyfold/detail/simd/loops.hpp>

namespace keyfold::detail {

/// `flag ? a : b` with no branch. Compilers make one for floats, and it fails on every other run.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T pick(FlagWord flag, const T& a, const T& b) {
#if defined(__GNUC__) && !defined(KEYFOLD_GPU_COMPILER)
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
#if defined(__GNUC__) && !defined(KEYFOLD_GPU_COMPILER)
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
                                             int count, std::int64_t first_row,
                                             ReadAhead<typename Op::Value> read_ahead) {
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
    for (int round = 0; round < rounds; ++round) {
      if (round * chains % word_rows == 0)
        read_ahead(values + round * chains);
      for (int chain = 0; chain < chains; ++chain)
        step(states[chain], vectorises ? round * chains + chain : chain * rounds + round);
    }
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

/// A RowArray that can also be read in vectors, and then asks for later rows as it goes.
template <class Value>
struct VectorRows : RowArray<Value> {
  using Choice = CpuVectors;
  ReadAhead<Value> read_ahead;
};

template <Batched Op>
KOKKOS_FORCEINLINE_FUNCTION typename Op::State
fold_rows(const Op& op, const typename Op::Value* values, int count, std::int64_t first_row,
          [[maybe_unused]] ReadAhead<typename Op::Value> read_ahead) {
  using Value = typename Op::Value;
  if constexpr (std::is_floating_point_v<Value> && fills_lanes<Value>)
    return Batching<Op>::fold(op, VectorRows<Value>{{values, count, first_row}, read_ahead});
  else
    return Batching<Op>::fold(op, RowArray<Value>{values, count, first_row});
}

/// A tile of one line for one core: its flags, and its values as a plain array.
template <class Value, int Rows>
struct CpuTile {
  static constexpr int words = Rows / word_rows;

  const Value* values;
  ReadAhead<Value> read_ahead;
  int rows;
  int pieces = 0;
  bool all_live = true;
  bool is_regular; ///< its pieces are all of one length
  FlagWord ends[words];
  FlagWord live[words]; ///< not filled if all are

  /// Values that are strided or computed pass through `buffer`.
  template <class Line>
  KOKKOS_FORCEINLINE_FUNCTION CpuTile(const Line& line, const Cuts& cuts, std::int64_t begin,
                                      std::int64_t end, ReadAhead<Value> in_array, Value* buffer)
      : values(buffer),
        rows(static_cast<int>(lesser<std::int64_t>(end - begin, Rows))),
        is_regular(cuts.ends == nullptr) {
    KEYFOLD_ASSERT(begin % word_rows == 0 && begin < end);
    const int used = static_cast<int>(divide_up(rows, word_rows));
    const bool inside = begin + rows <= cuts.flagged_rows && rows == Rows;
    if (cuts.ends != nullptr && inside) {
      memcpy(ends, cuts.ends + begin / word_rows, sizeof ends);
      for (const FlagWord word : ends)
        pieces += count_set(word);
    } else if (cuts.ends == nullptr && inside) {
      std::int64_t first = cuts.period - 1 - begin % cuts.period;
      const std::int64_t step = word_rows % cuts.period;
      for (FlagWord& word : ends) {
        word = first < word_rows ? cuts.pattern << first : 0;
        first += first < step ? cuts.period - step : -step;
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
      read_ahead = in_array;
    } else {
      const std::int64_t readable = lesser<std::int64_t>(rows, cuts.live_rows - begin);
      copy_rows(line, begin, static_cast<int>(readable), buffer);
    }
  }

  /// Calls `visit(begin, end)` for each piece that ends here, and then for the tail.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_piece(Visit visit) const {
    int word = 0;
    FlagWord flags = ends[0];
    for (int piece = 0, begin = 0; piece <= pieces; ++piece) {
      int end = rows;
      if (piece < pieces) {
        while (flags == 0)
          flags = ends[++word % words]; // never wraps, but g++ cannot tell
        end = word * word_rows + first_set(flags) + 1;
        flags &= flags - 1;
      }
      visit(begin, end);
      begin = end;
    }
  }

  KOKKOS_FUNCTION FlagWord is_end(int row) const {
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
  static constexpr int staging_bytes =
      tuning<Exec>.staging_bytes_per_thread * (Batched<Op> ? 4 : 1);
  static constexpr int rows =
      greater(word_rows, power_of_two_within(lesser<std::int64_t>(
                             tuning<Exec>.max_cpu_tile_rows,
                             lesser(tuning<Exec>.tile_bytes_per_thread / sizeof(typename Op::Value),
                                    staging_bytes / sizeof(typename Op::State)))));
  static constexpr int columns = greater<int>(
      1, lesser<int>(tuning<Exec>.max_lines_per_team,
                     tuning<Exec>.staging_bytes_per_thread / sizeof(typename Op::State)));
};

/// One task's span of one line, which it takes a tile at a time.
template <class Exec, class Pass>
struct CpuLine {
  using Op = decltype(Pass::op);
  using Value = typename Op::Value;
  using State = typename Op::State;
  using Tile = CpuTile<Value, CpuTileSize<Exec, Op>::rows>;

  const Pass& pass;
  Span span;
  Position position;
  Cuts cuts;

  KOKKOS_FORCEINLINE_FUNCTION CpuLine(const Pass& of, std::int64_t task)
      : pass(of),
        span(pass.schedule.span(task, pass.shape.length)),
        position(pass.shape.position(span.bundle)),
        cuts(pass.cuts.of_line(span.bundle)) {}

  KOKKOS_FORCEINLINE_FUNCTION Tile tile(std::int64_t begin, Value* buffer) const {
    // This thread's next task is of another line, if there is one.
    const std::int64_t reach =
        lesser(pass.shape.lines == 1 ? pass.shape.length : span.end, cuts.live_rows);
    return Tile(pass.values.at(position), cuts, begin, span.end, {reach - begin, items()}, buffer);
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t items() const {
    return pass.shape.length * pass.shape.lines;
  }

  /// Whether results should pass the caches by. Each span waits for its own, so it must be long.
  KOKKOS_FORCEINLINE_FUNCTION bool streams() const {
    return is_beyond_caches<Value>(items()) &&
           span.end - span.begin >= tuning<Exec>.min_values_per_team;
  }

  KOKKOS_FORCEINLINE_FUNCTION Carry<State>& carry() const {
    return pass.carry(span.bundle, span.index);
  }

  KOKKOS_FORCEINLINE_FUNCTION void leave_tail(const State& tail, std::int64_t first_piece) const {
    carry().tail = tail;
    carry().piece = first_piece;
  }
};

} // namespace keyfold::detail
