#pragma once

// Words of flags, and the small integer functions that kernels share.

#include <keyfold/detail/base/compat.hpp>

#include <bit>
#include <cstdint>
#include <cstring>

namespace keyfold::detail {

template <class To, class From>
KOKKOS_FORCEINLINE_FUNCTION To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void*>(&to), &from, sizeof to);
  return to;
}

/// One flag for each of 32 adjacent rows, the first in the lowest bit.
using FlagWord = std::uint32_t;
inline constexpr int word_rows = 32;
inline constexpr FlagWord full_word = ~FlagWord{0};

/// The bits above the highest that is set.
KOKKOS_FORCEINLINE_FUNCTION FlagWord above_all(FlagWord word) {
  return ~static_cast<FlagWord>(std::uint64_t{full_word} >> leading_zeros(word));
}

KOKKOS_FORCEINLINE_FUNCTION bool is_set(FlagWord word, int bit) {
  return ((word >> bit) & 1U) != 0;
}

/// A word with its first `count` bits set. The count may lie outside 0..32.
KOKKOS_FORCEINLINE_FUNCTION FlagWord first_bits(std::int64_t count) {
  return count >= word_rows ? full_word : count <= 0 ? 0 : (FlagWord{1} << count) - 1;
}

/// Packs bytes that are 0 or 1 into the low bits of a word, with one multiplication.
template <class Bytes>
KOKKOS_FORCEINLINE_FUNCTION FlagWord pack_flags(Bytes bytes) {
  static_assert(std::endian::native == std::endian::little);
  if constexpr (sizeof(Bytes) == 4)
    return (bytes * 0x10204080U) >> 28;
  else
    return static_cast<FlagWord>((bytes * 0x0102040810204080U) >> 56);
}

/// Two rounds, so that words which differ in any few bits, high or low, differ in the high bits.
KOKKOS_FORCEINLINE_FUNCTION std::uint32_t hash(std::uint64_t word) {
  const std::uint64_t mixed = (word ^ word >> 32) * 0x9e3779b97f4a7c15U;
  return static_cast<std::uint32_t>(mixed ^ mixed >> 32) * 0x85ebca6bU;
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

KOKKOS_FORCEINLINE_FUNCTION constexpr std::int64_t divide_up(std::int64_t a, std::int64_t b) {
  return (a + b - 1) / b;
}

} // namespace keyfold::detail
