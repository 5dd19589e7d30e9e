#pragma once

// Sets of threads as bits. These have nothing to do with the flags of rows, which are always 32 to
// a word.

#include <keyfold/detail/base/bits.hpp>

namespace keyfold::detail {

/// Masks for `Width` threads of adjacent rank, the *lanes*.
template <int Width>
struct LaneMasks {
  static_assert(std::has_single_bit(unsigned{Width}) && Width <= 64);
  static constexpr int width = Width;

  /// One bit for each lane, the first in the lowest. It may have more bits than there are lanes.
  using Mask = std::conditional_t<(Width > 32), std::uint64_t, std::uint32_t>;
  static constexpr int mask_bits = 8 * sizeof(Mask);
  static constexpr Mask all_lanes = ~Mask{0} >> (mask_bits - Width);

  KOKKOS_FORCEINLINE_FUNCTION static int count_lanes(Mask lanes) {
    return count_set(lower(lanes)) + (Width > 32 ? count_set(upper(lanes)) : 0);
  }

  /// The lowest lane in a mask, or `mask_bits` if it is empty.
  KOKKOS_FORCEINLINE_FUNCTION static int first_lane(Mask lanes) {
    return Width > 32 && lower(lanes) == 0 ? 32 + first_set(upper(lanes)) : first_set(lower(lanes));
  }

  /// How many bits of a mask lie above its highest lane: all of them if it is empty.
  KOKKOS_FORCEINLINE_FUNCTION static int bits_above(Mask lanes) {
    return upper(lanes) != 0 ? leading_zeros(upper(lanes))
                             : mask_bits - 32 + leading_zeros(lower(lanes));
  }

private:
  KOKKOS_FORCEINLINE_FUNCTION static std::uint32_t lower(Mask lanes) {
    return static_cast<std::uint32_t>(lanes);
  }
  KOKKOS_FORCEINLINE_FUNCTION static std::uint32_t upper(Mask lanes) {
    return static_cast<std::uint32_t>(std::uint64_t{lanes} >> 32);
  }
};

/// One lane's place among its *peers*, the lanes that have something in common with it.
template <int Width>
struct Lane {
  using Peers = typename LaneMasks<Width>::Mask;

  int lane;

  KOKKOS_FORCEINLINE_FUNCTION explicit Lane(int team_rank) : lane(team_rank % Width) {}

  KOKKOS_FORCEINLINE_FUNCTION Peers own_bit() const { return Peers{1} << lane; }

  KOKKOS_FORCEINLINE_FUNCTION Peers earlier(Peers peers) const { return peers & (own_bit() - 1); }

  KOKKOS_FORCEINLINE_FUNCTION bool leads(Peers peers) const {
    return peers != 0 && earlier(peers) == 0;
  }
};

} // namespace keyfold::detail
