#pragma once

// Vector instructions for what a compiler cannot find by itself: a segmented sum, and picking items
// by flags. Without AVX2 the callers use their portable loops.

#include <keyfold/detail/bits.hpp>

#include <array>
#include <type_traits>
#include <utility>

#if defined(__AVX2__) && defined(__GNUC__) && (__GNUC__ >= 12 || defined(__clang__)) &&            \
    !defined(__CUDACC__) && !defined(__HIPCC__) && !defined(SYCL_LANGUAGE_VERSION)
#define KEYFOLD_AVX2
#include <immintrin.h>
#endif

namespace keyfold::detail {

/// Whether an operator's state is the plain sum of its values. A wrapper does not inherit this.
template <class Op>
inline constexpr bool is_plain_sum = false;

/// Items that a vector instruction may write past the last that counts.
inline constexpr int vector_slack = 8;

template <class T>
inline constexpr bool fills_lanes =
#ifdef KEYFOLD_AVX2
    std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);
#else
    false;
#endif

template <class Op>
concept SumsInVectors = is_plain_sum<Op> && fills_lanes<typename Op::State> &&
                            std::is_arithmetic_v<typename Op::Value> &&
                            sizeof(typename Op::Value) <= 8 &&
                        !std::is_same_v<typename Op::Value, bool>;

template <class T>
T* append_flagged(const T* items, Word flags, T* out);

template <class Op>
class VectorSum;

#ifdef KEYFOLD_AVX2

/// What a set of end flags on a vector's items means for each of its eight 32-bit parts.
struct LaneTable {
  using Parts = std::array<std::uint8_t, 8>;
  Parts flagged_first; ///< an order of the parts
  Parts reach;         ///< how many of the lanes just below are of the same piece

  static __m256i widen(const Parts& parts) {
    return _mm256_cvtepu8_epi32(_mm_loadu_si64(parts.data()));
  }
};

template <int Lanes>
inline constexpr auto lane_tables = [] {
  std::array<LaneTable, 1 << Lanes> tables{};
  for (int flags = 0; flags < 1 << Lanes; ++flags) {
    for (int part = 0, place = 0, start = 0; part < 8; ++part) {
      const int lane = part * Lanes / 8;
      start = (flags << 1 >> lane & 1) != 0 ? lane : start;
      tables[flags].reach[part] = static_cast<std::uint8_t>(lane - start);
      if ((flags >> lane & 1) != 0)
        tables[flags].flagged_first[place++] = static_cast<std::uint8_t>(part);
    }
  }
  return tables;
}();

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T* append_lanes(__m256i items, Word flags, T* out) {
  constexpr int lanes = sizeof items / sizeof(T);
  flags &= first_bits(lanes);
  const __m256i order = LaneTable::widen(lane_tables<lanes>[flags].flagged_first);
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(out), _mm256_permutevar8x32_epi32(items, order));
  return out + count_set(flags);
}

/// Copies those of a word's items that are flagged, and returns the end of the copies.
template <class T>
T* append_flagged(const T* items, Word flags, T* out) {
  for (int row = 0; row < word_rows; row += sizeof(__m256i) / sizeof(T))
    out = append_lanes(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(items + row)),
                       flags >> row, out);
  return out;
}

/// A running sum that takes a word of rows at a time, and starts again after each end.
template <class Op>
class VectorSum {
  using State = typename Op::State;
  using Value = typename Op::Value;
  static constexpr int lanes = sizeof(__m256i) / sizeof(State);
  using Bits = std::conditional_t<lanes == 8, std::uint32_t, std::uint64_t>;
  using Lane = std::conditional_t<std::is_integral_v<State>, Bits, State>; // so that integers wrap
  // NOLINTBEGIN(modernize-use-using): g++ drops the attribute from an alias of a dependent type
  typedef Lane Vector __attribute__((vector_size(32)));
  typedef Value Values __attribute__((vector_size(lanes * sizeof(Value))));
  // NOLINTEND(modernize-use-using)
  using EachLane = std::make_integer_sequence<int, lanes>;

public:
  explicit VectorSum(State earlier) : carry_(Vector{} + static_cast<Lane>(earlier)) {}

  /// Stages the sum of each piece that ends in a word, and returns the end of those.
  KOKKOS_FORCEINLINE_FUNCTION State* reduce(const Value* values, Word ends, State* staged) {
    if (ends == 0) {
      Vector sum = load(values);
      for (int row = lanes; row < word_rows; row += lanes)
        sum += load(values + row);
      spread_ += sum;
      return staged;
    }
    gather_spread();
    sweep(values, ends, [&](int row, Vector inclusive, auto /*exclusive*/) {
      staged = append_lanes(reinterpret_cast<__m256i>(inclusive), ends >> row, staged);
    });
    return staged;
  }

  template <bool Exclusive>
  KOKKOS_FORCEINLINE_FUNCTION void scan(const Value* values, Word ends, State* sums) {
    sweep(values, ends, [&](int row, Vector inclusive, auto exclusive) {
      const Vector chosen = Exclusive ? exclusive() : inclusive;
      memcpy(sums + row, &chosen, sizeof chosen);
    });
  }

  /// Of the rows since the last end.
  State tail() {
    gather_spread();
    return static_cast<State>(carry_[0]);
  }

private:
  /// Scans each vector in log2(lanes) steps, in which a lane takes in no other from before an end.
  template <class Keep>
  KOKKOS_FORCEINLINE_FUNCTION void sweep(const Value* values, Word ends, Keep keep) {
    const __m256i lane_numbers = LaneTable::widen(lane_tables<lanes>[0].reach);
#pragma GCC unroll 8
    for (int row = 0; row < word_rows; row += lanes) {
      const Word flags = ends >> row & first_bits(lanes);
      const __m256i reach = LaneTable::widen(lane_tables<lanes>[flags].reach);
      Vector sums = load(values + row);
      sums += from_below<1>(sums, reach, EachLane{});
      sums += from_below<2>(sums, reach, EachLane{});
      if constexpr (lanes == 8)
        sums += from_below<4>(sums, reach, EachLane{});

      const Vector inclusive = sums + where(_mm256_cmpeq_epi32(reach, lane_numbers), carry_);
      keep(row, inclusive, [&] {
        Vector exclusive = from_below<1>(inclusive, reach, EachLane{});
        exclusive[0] = carry_[0];
        return exclusive;
      });
      // Not from `inclusive`, which would put a shuffle between one vector's carry and the next.
      carry_ = only_if(!is_set(flags, lanes - 1), last_lane(sums, EachLane{})) +
               only_if(flags == 0, carry_);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void gather_spread() {
    Vector total = std::exchange(spread_, Vector{});
    total += swapped<1>(total, EachLane{});
    total += swapped<2>(total, EachLane{});
    if constexpr (lanes == 8)
      total += swapped<4>(total, EachLane{});
    carry_ += total;
  }

  static Vector load(const Value* values) {
    Values loaded;
    memcpy(&loaded, values, sizeof loaded);
    return __builtin_convertvector(loaded, Vector);
  }
  static Vector where(__m256i mask, Vector sums) {
    return reinterpret_cast<Vector>(mask & reinterpret_cast<__m256i>(sums));
  }
  static Vector only_if(bool condition, Vector sums) {
    static constexpr std::int32_t masks[2] = {0, -1};
    return where(_mm256_set1_epi32(masks[condition ? 1 : 0]), sums);
  }

  template <int Distance, int... Own>
  static Vector from_below(Vector sums, __m256i reach,
                           std::integer_sequence<int, Own...> /*lanes*/) {
    return where(_mm256_cmpgt_epi32(reach, _mm256_set1_epi32(Distance - 1)),
                 __builtin_shufflevector(sums, sums, (Own + lanes - Distance) % lanes...));
  }
  template <int... Own>
  static Vector last_lane(Vector sums, std::integer_sequence<int, Own...> /*lanes*/) {
    return __builtin_shufflevector(sums, sums, Own | (lanes - 1)...);
  }
  template <int Distance, int... Own>
  static Vector swapped(Vector sums, std::integer_sequence<int, Own...> /*lanes*/) {
    return __builtin_shufflevector(sums, sums, Own ^ Distance...);
  }

  Vector carry_;    ///< the same in all lanes
  Vector spread_{}; ///< further rows since the last end, whose lanes are yet to be added up
};

#endif

} // namespace keyfold::detail
