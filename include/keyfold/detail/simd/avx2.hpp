#pragma once

// A segmented scan, and picking items by flags, in vectors of 32 bytes. Masks come from a table.

#include <keyfold/detail/simd/cpu_memory.hpp>

#include <array>

#ifdef KEYFOLD_AVX2

namespace keyfold::detail::avx2 {

/// What a set of end flags on a vector's items means for each of its eight 32-bit parts.
template <int Lanes>
struct alignas(32) LaneTable {
  /// Bytes, where there are so many sets that whole parts would crowd the cache.
  using Part = std::conditional_t<Lanes == 8, std::uint8_t, std::uint32_t>;
  using Parts = std::array<Part, 8>;
  Parts flagged_first;    ///< an order of the parts
  Parts reach;            ///< how many of the lanes just below are of the same piece
  std::int32_t last_open; ///< all ones unless the last lane is an end
  std::int32_t all_open;  ///< all ones unless any is
};

template <int Lanes>
inline constexpr auto lane_tables = [] {
  using Part = typename LaneTable<Lanes>::Part;
  std::array<LaneTable<Lanes>, 1 << Lanes> tables{};
  for (int flags = 0; flags < 1 << Lanes; ++flags) {
    for (int part = 0, place = 0, start = 0; part < 8; ++part) {
      const int lane = part * Lanes / 8;
      start = (flags << 1 >> lane & 1) != 0 ? lane : start;
      tables[flags].reach[part] = static_cast<Part>(lane - start);
      if ((flags >> lane & 1) != 0)
        tables[flags].flagged_first[place++] = static_cast<Part>(part);
    }
    tables[flags].last_open = flags >> (Lanes - 1) == 0 ? -1 : 0;
    tables[flags].all_open = flags == 0 ? -1 : 0;
  }
  return tables;
}();

KEYFOLD_BEGIN_TARGET("avx2,bmi,bmi2,popcnt")

#include <keyfold/detail/simd/vector_of.inc>

template <class T>
struct Vectors : VectorOf<T, 32> {
  using Base = VectorOf<T, 32>;
  using Base::each_lane;
  using Base::lanes;
  using Vector = typename Base::Vector;
  using Table = LaneTable<lanes>;

  /// Reads no more than `count` values, which is from 1 to 31, as doubles. Further lanes are 0.
  KOKKOS_FORCEINLINE_FUNCTION static Vector load_first(const double* values, int count) {
    return _mm256_maskload_pd(
        values, _mm256_cmpgt_epi64(_mm256_set1_epi64x(count), _mm256_setr_epi64x(0, 1, 2, 3)));
  }
  KOKKOS_FORCEINLINE_FUNCTION static Vector load_first(const float* values, int count) {
    return _mm256_cvtps_pd(_mm_maskload_ps(
        values, _mm_cmpgt_epi32(_mm_set1_epi32(count), _mm_setr_epi32(0, 1, 2, 3))));
  }

  /// Stores the flagged lanes, and returns their end.
  KOKKOS_FORCEINLINE_FUNCTION static T* append(Vector items, FlagWord flags, T* out) {
    flags &= first_bits(lanes);
    const __m256i order = widen(lane_tables<lanes>[flags].flagged_first);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out),
                        _mm256_permutevar8x32_epi32(reinterpret_cast<__m256i>(items), order));
    return out + count_set(flags);
  }

  /// Scans a word of rows, and calls `keep(row, inclusive, exclusive())` for each vector. Takes and
  /// returns, in all lanes, the sum since the last end.
  template <class Value, class Keep>
  KOKKOS_FORCEINLINE_FUNCTION static Vector sweep(const Value* values, FlagWord ends, Vector carry,
                                                  Keep keep) {
    const __m256i lane_numbers = widen(lane_tables<lanes>[0].reach);
#pragma GCC unroll 8
    for (int row = 0; row < word_rows; row += lanes) {
      const Table& table = lane_tables<lanes>[ends >> row & first_bits(lanes)];
      const __m256i reach = widen(table.reach);
      Vector sums = Base::load(values + row);
      sums += from_below<1>(sums, reach);
      sums += from_below<2>(sums, reach);
      if constexpr (lanes == 8)
        sums += from_below<4>(sums, reach);

      const Vector inclusive = sums + where(_mm256_cmpeq_epi32(reach, lane_numbers), carry);
      keep(row, inclusive, [&] {
        Vector exclusive = from_below<1>(inclusive, reach);
        exclusive[0] = carry[0];
        return exclusive;
      });
      // Not from `inclusive`, which would put a shuffle between one vector's carry and the next.
      carry = where(_mm256_set1_epi32(table.last_open), Base::last_lane(sums, each_lane)) +
              where(_mm256_set1_epi32(table.all_open), carry);
    }
    return carry;
  }

private:
  KOKKOS_FORCEINLINE_FUNCTION static __m256i widen(const typename Table::Parts& parts) {
    if constexpr (lanes == 8)
      return _mm256_cvtepu8_epi32(_mm_loadu_si64(parts.data()));
    else
      return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(parts.data()));
  }
  KOKKOS_FORCEINLINE_FUNCTION static Vector where(__m256i mask, Vector sums) {
    return reinterpret_cast<Vector>(mask & reinterpret_cast<__m256i>(sums));
  }
  template <int Distance>
  KOKKOS_FORCEINLINE_FUNCTION static Vector from_below(Vector sums, __m256i reach) {
    return where(_mm256_cmpgt_epi32(reach, _mm256_set1_epi32(Distance - 1)),
                 Base::template rotated<Distance>(sums, each_lane));
  }
};

#include <keyfold/detail/simd/loops.inc>

KEYFOLD_END_TARGET

} // namespace keyfold::detail::avx2

#endif
