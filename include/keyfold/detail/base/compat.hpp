#pragma once

// The differences between Kokkos versions and between compilers.

#include <Kokkos_Core.hpp>

#include <bit>
#include <cstdint>
#include <mutex>
#include <string>
#include <type_traits>

// The compiler is one for GPUs, whose host code may lack the host compiler's extensions.
#if defined(__CUDACC__) || defined(__HIPCC__) || defined(SYCL_LANGUAGE_VERSION)
#define KEYFOLD_GPU_COMPILER
#endif

// It is now making the code for the device.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(__SYCL_DEVICE_ONLY__)
#define KEYFOLD_DEVICE_CODE
#endif

#define KEYFOLD_PRAGMA(text) _Pragma(#text)
#if !defined(KEYFOLD_DEVICE_CODE)
#define KEYFOLD_UNROLL(count)
#elif defined(__clang__) && !defined(__NVCC__)
#define KEYFOLD_UNROLL(count) KEYFOLD_PRAGMA(clang loop unroll_count(count))
#else
#define KEYFOLD_UNROLL(count) KEYFOLD_PRAGMA(unroll(count))
#endif

/// For code that only a CPU runs, and that must become part of its caller's loop.
#define KEYFOLD_HOST_INLINE [[gnu::always_inline]] inline

/// Tells a CPU's compiler that no turn of the next loop reads what another writes.
#if defined(KEYFOLD_GPU_COMPILER) || !defined(__GNUC__) || defined(__clang__)
#define KEYFOLD_INDEPENDENT_TURNS
#else
#define KEYFOLD_INDEPENDENT_TURNS _Pragma("GCC ivdep") _Pragma("GCC unroll 2")
#endif

/// For a deduction guide that device code may use, which Clang otherwise takes to be the host's.
#ifdef KOKKOS_DEDUCTION_GUIDE
#define KEYFOLD_DEDUCTION_GUIDE KOKKOS_DEDUCTION_GUIDE
#else
#define KEYFOLD_DEDUCTION_GUIDE
#endif

#if KOKKOS_VERSION < 30700
#define KEYFOLD_JOIN_VOLATILE volatile
#else
#define KEYFOLD_JOIN_VOLATILE
#endif

namespace keyfold::detail {

template <class Exec>
concept ExecutionSpace = Kokkos::is_execution_space<Exec>::value;

template <class View>
concept AnyView = Kokkos::is_view<View>::value;

template <AnyView View>
inline constexpr int view_rank = static_cast<int>(View::traits::rank);

template <class Exec>
inline constexpr bool is_cpu = std::is_same_v<typename Exec::memory_space, Kokkos::HostSpace>;

template <class Exec>
inline constexpr bool is_serial = false;

#ifdef KOKKOS_ENABLE_SERIAL
template <>
inline constexpr bool is_serial<Kokkos::Serial> = true;
#endif

/// The host's memory, as far as kernels can write to it.
#if KOKKOS_VERSION >= 40000
using PinnedSpace = Kokkos::SharedHostPinnedSpace;
#elif defined(KOKKOS_ENABLE_CUDA)
using PinnedSpace = Kokkos::CudaHostPinnedSpace;
#else
using PinnedSpace = Kokkos::HostSpace;
#endif

/// Whether views come from cudaMalloc, or hipMalloc, and not from the stream-ordered pool that
/// Kokkos can be built to use, as it is by default from 4.2 to 4.4.
template <class Exec>
inline constexpr bool has_plain_cuda_memory = false;
template <class Exec>
inline constexpr bool has_plain_rocm_memory = false;

#if defined(KOKKOS_ENABLE_CUDA) && !defined(KOKKOS_ENABLE_IMPL_CUDA_MALLOC_ASYNC)
template <>
inline constexpr bool has_plain_cuda_memory<Kokkos::Cuda> = true;
#endif

#if defined(KOKKOS_ENABLE_HIP) && !defined(KOKKOS_ENABLE_IMPL_HIP_MALLOC_ASYNC) &&                 \
    KOKKOS_VERSION >= 40000
template <>
inline constexpr bool has_plain_rocm_memory<Kokkos::HIP> = true;
#endif

// Device code may not call <bit>, and Kokkos has these only from 4.1 on.

KOKKOS_FORCEINLINE_FUNCTION int count_set(std::uint32_t word) {
#if KOKKOS_VERSION >= 40100
  return Kokkos::Experimental::popcount_builtin(word);
#elif defined(__CUDA_ARCH__)
  return __popc(word);
#else
  return std::popcount(word);
#endif
}

/// The position of the lowest set bit, or 32.
KOKKOS_FORCEINLINE_FUNCTION int first_set(std::uint32_t word) {
#if KOKKOS_VERSION >= 40100
  return Kokkos::Experimental::countr_zero_builtin(word);
#elif defined(__CUDA_ARCH__)
  return __clz(__brev(word));
#else
  return std::countr_zero(word);
#endif
}

KOKKOS_FORCEINLINE_FUNCTION int leading_zeros(std::uint32_t word) {
#if KOKKOS_VERSION >= 40100
  return Kokkos::Experimental::countl_zero_builtin(word);
#elif defined(__CUDA_ARCH__)
  return __clz(word);
#else
  return std::countl_zero(word);
#endif
}

template <class Exec>
void fence(const Exec& exec, [[maybe_unused]] const std::string& label) {
#if KOKKOS_VERSION >= 30500
  exec.fence(label);
#else
  exec.fence();
#endif
}

/// Before Kokkos 3.5, all Serial instances share one unlocked scratch, for teams and for the
/// running totals of reductions and scans.
template <class Exec>
std::unique_lock<std::mutex> lock_shared_scratch() {
  if constexpr (is_serial<Exec> && KOKKOS_VERSION < 30500) {
    static std::mutex mutex;
    return std::unique_lock(mutex);
  } else {
    return {};
  }
}

/// Names a scope for Kokkos Tools.
class Region {
public:
  explicit Region(const char* label) : active_(Kokkos::Tools::profileLibraryLoaded()) {
    if (active_)
      Kokkos::Profiling::pushRegion(label);
  }
  ~Region() {
    if (active_)
      Kokkos::Profiling::popRegion();
  }
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;

private:
  bool active_;
};

} // namespace keyfold::detail
