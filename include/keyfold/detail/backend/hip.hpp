#pragma once

// What HIP does better than the portable forms. portable.hpp says what each operation means.

#include <keyfold/detail/backend/portable.hpp>

#if defined(KOKKOS_ENABLE_HIP) && KOKKOS_VERSION >= 40000 && !defined(KEYFOLD_PORTABLE_KERNELS)

namespace keyfold::detail {

/// A warp is a wavefront: 64 lanes on the GPUs of data centres, and 32 on the others. The host must
/// know that too, so it comes from the architecture that Kokkos was built for.
template <>
struct Backend<Kokkos::HIP> : PortableBackend<Kokkos::Impl::HIPTraits::WarpSize> {
  static constexpr bool knows_present_lanes = true;

#ifdef __HIP_DEVICE_COMPILE__
#ifdef __GFX9__
  static_assert(width == 64, "keyfold: Kokkos was built for wavefronts of 32, and this GPU has 64");
#else
  static_assert(width == 32, "keyfold: Kokkos was built for wavefronts of 64, and this GPU has 32");
#endif

  // A wavefront has one program counter, so the lanes that are present never need to be named.

  KOKKOS_FORCEINLINE_FUNCTION static Mask ballot(bool vote, Mask among = all_lanes) {
    return static_cast<Mask>(__ballot(vote ? 1 : 0)) & among;
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static T shuffle(const T& item, int source,
                                               Mask /*among*/ = all_lanes) {
    return shuffle_by_words(item, [&](int word) { return __shfl(word, source, width); });
  }

  /// This takes no instruction, and only keeps the compiler from moving accesses across it.
  KOKKOS_FORCEINLINE_FUNCTION static void barrier() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
  }

  /// Kokkos's own first tests the shape of the block.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION static void team_barrier(const Team& /*team*/) {
    __syncthreads();
  }

  KOKKOS_FORCEINLINE_FUNCTION static int own_lane() { return static_cast<int>(__lane_id()); }

  KOKKOS_FORCEINLINE_FUNCTION static Mask present_lanes() { return ballot(true); }

  KOKKOS_FORCEINLINE_FUNCTION static Mask lanes_with(std::uint64_t word, Mask among) {
    return match_by_ballots<Backend>(word, among);
  }

  /// Without this, each access is by a flat address, which also waits for the loads from memory.
  KOKKOS_FORCEINLINE_FUNCTION static void assume_in_scratch(const void* address) {
    const bool is_shared = __builtin_amdgcn_is_shared(address);
    __builtin_assume(address != nullptr);
    __builtin_assume(is_shared);
  }
#endif
};

} // namespace keyfold::detail

#endif
