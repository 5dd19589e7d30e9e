#pragma once

// What CUDA does better than the portable forms. portable.hpp says what each operation means.

#include <keyfold/detail/backend/portable.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace keyfold::detail {

template <>
struct Backend<Kokkos::Cuda> : PortableBackend {
  static constexpr int width = 32;
  using PinnedSpace = Kokkos::CudaHostPinnedSpace;

  // nvcc also compiles each kernel for the host, where it never runs. That takes the portable
  // forms.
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

  KOKKOS_FORCEINLINE_FUNCTION static Mask ballot(bool vote, Mask among = ~Mask{0}) {
    return __ballot_sync(among, vote);
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static T shuffle(const T& item, int source, Mask among = ~Mask{0}) {
    int words[divide_up(sizeof(T), sizeof(int))] = {};
    memcpy(words, &item, sizeof(T));
#pragma unroll
    for (int& word : words)
      word = __shfl_sync(among, word, source);
    T received;
    memcpy(static_cast<void*>(&received), words, sizeof(T));
    return received;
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
#endif
};

} // namespace keyfold::detail

#endif
