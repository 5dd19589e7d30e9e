#pragma once

// What CUDA does better than the portable forms. portable.hpp says what each operation means.

#include <keyfold/detail/backend/portable.hpp>

// nvc++ makes the code for the host and the device in one pass, in which __CUDA_ARCH__ cannot tell
// them apart. It gets the portable forms.
#if defined(KOKKOS_ENABLE_CUDA) && !defined(_NVHPC_CUDA) && !defined(KEYFOLD_PORTABLE_KERNELS)

namespace keyfold::detail {

template <>
struct Backend<Kokkos::Cuda> : PortableBackend<32> {
  static constexpr bool knows_present_lanes = true;

#ifdef __CUDA_ARCH__
  KOKKOS_FORCEINLINE_FUNCTION static int bits_above(Mask lanes) { return __clz(lanes); }

  KOKKOS_FORCEINLINE_FUNCTION static int own_lane() {
    int lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
  }

  KOKKOS_FORCEINLINE_FUNCTION static Mask present_lanes() { return __activemask(); }

  KOKKOS_FORCEINLINE_FUNCTION static Mask lanes_with([[maybe_unused]] std::uint64_t word,
                                                     [[maybe_unused]] Mask among) {
#if __CUDA_ARCH__ >= 700
    return __match_any_sync(among, word);
#else
    return Mask{1} << own_lane(); // each goes alone, which is slower but right
#endif
  }

  KOKKOS_FORCEINLINE_FUNCTION static Mask ballot(bool vote, Mask among = all_lanes) {
    return __ballot_sync(among, vote);
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static T shuffle(const T& item, int source, Mask among = all_lanes) {
    return shuffle_by_words(item, [&](int word) { return __shfl_sync(among, word, source); });
  }

  KOKKOS_FORCEINLINE_FUNCTION static void barrier() { __syncwarp(); }

  /// Kokkos's own first tests the shape of the block.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION static void team_barrier(const Team& /*team*/) {
    __syncthreads();
  }

#if __CUDA_ARCH__ >= 800
  template <class T>
  static constexpr bool copies_in_background = sizeof(T) == alignof(T) && sizeof(T) >= 4 &&
                                               sizeof(T) <= 16;

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static void begin_copy(void* __restrict scratch,
                                                     const T* __restrict item) {
    if constexpr (copies_in_background<T>) {
      const auto to = static_cast<unsigned>(__cvta_generic_to_shared(scratch));
      if constexpr (sizeof(T) == 16) // only these can go round the first cache
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(item));
      else
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(to), "l"(item),
                     "n"(sizeof(T)));
    } else {
      PortableBackend::begin_copy(scratch, item);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static void await_copies() {
    asm volatile("cp.async.wait_all;" ::: "memory");
  }
#endif

  // Kokkos's atomic operations go through generic addresses, which is slow in scratch.

  KOKKOS_FORCEINLINE_FUNCTION static int count_in_scratch(int& counter) {
    return atomicAdd(&counter, 1);
  }

  KOKKOS_FORCEINLINE_FUNCTION static void flag_in_scratch(Mask& mask, Mask lanes) {
    atomicOr(&mask, lanes);
  }

  KOKKOS_FORCEINLINE_FUNCTION static std::uint32_t
  claim_in_scratch(std::uint32_t& word, std::uint32_t expected, std::uint32_t wanted) {
    return atomicCAS(&word, expected, wanted);
  }

  /// Without this, each access is by a slower, generic address.
  KOKKOS_FORCEINLINE_FUNCTION static void assume_in_scratch(const void* address) {
    __builtin_assume(address != nullptr);
    __builtin_assume(__isShared(address));
  }

  KOKKOS_FORCEINLINE_FUNCTION static void prefetch(const void* item) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(item));
  }

  /// Left to itself, nvcc works such things out again in each tile, from more registers than they
  /// take.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static T keep_in_register(T item) {
    if constexpr (std::is_same_v<T, int>)
      asm volatile("" : "+r"(item));
    else if constexpr (std::is_scalar_v<T>)
      asm volatile("" : "+l"(item));
    return item;
  }

  /// A cast would lose subnormals under --use_fast_math, which sets no macro.
  KOKKOS_FORCEINLINE_FUNCTION static double widen(float value) {
    double wide;
    asm("cvt.f64.f32 %0, %1;" : "=d"(wide) : "f"(value));
    return wide;
  }

  /// Two of Newton's steps from 20 bits. A division adds branches and a call for the hard cases.
  KOKKOS_FORCEINLINE_FUNCTION static double divide_by_count(double dividend, double count) {
    double inverse;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(count));
    inverse = fma(inverse, fma(-count, inverse, 1.0), inverse);
    return dividend * fma(inverse, fma(-count, inverse, 1.0), inverse);
  }

  /// In this form, nvcc passes the carry on in a flag.
  KOKKOS_FORCEINLINE_FUNCTION static void add_wide(std::int32_t& high, std::uint64_t& low,
                                                   std::int32_t more_high, std::uint64_t more_low) {
    const __uint128_t sum =
        (__uint128_t(high) << 64 | low) + (__uint128_t(more_high) << 64 | more_low);
    low = static_cast<std::uint64_t>(sum);
    high = static_cast<std::int32_t>(sum >> 64);
  }
#endif
};

} // namespace keyfold::detail

#endif
