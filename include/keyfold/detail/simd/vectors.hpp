#pragma once

// Which types and operators a CPU takes a vector at a time, and with which instructions.
//
// A source gets the widest instruction set that its compiler's flags allow, or else the portable
// loops. With KEYFOLD_CHOOSE_VECTORS, as in our libraries for any x86-64 machine, it gets all sets,
// and asks the processor. Each set has a namespace of its own, in which the loops that they share
// are compiled again, for that set alone. No vector is passed in or out of there.

#include <keyfold/detail/base/bits.hpp>

#include <type_traits>
#include <utility>

#if defined(__x86_64__) && defined(__GNUC__) && (__GNUC__ >= 12 || defined(__clang__)) &&          \
    !defined(KEYFOLD_GPU_COMPILER)
#if defined(KEYFOLD_CHOOSE_VECTORS)
#define KEYFOLD_AVX512
#define KEYFOLD_AVX2
#elif defined(__AVX512F__) && defined(__AVX512DQ__) && defined(__AVX512VL__)
#define KEYFOLD_AVX512
#elif defined(__AVX2__)
#define KEYFOLD_AVX2
#endif
#endif

#if defined(KEYFOLD_AVX2) || defined(KEYFOLD_AVX512)
#define KEYFOLD_VECTORS
#include <immintrin.h>
#endif

// The functions between these two may use further instructions.
#ifndef KEYFOLD_CHOOSE_VECTORS
#define KEYFOLD_BEGIN_TARGET(features)
#define KEYFOLD_END_TARGET
#elif defined(__clang__)
#define KEYFOLD_BEGIN_TARGET(features)                                                             \
  KEYFOLD_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define KEYFOLD_END_TARGET _Pragma("clang attribute pop")
#else
#define KEYFOLD_BEGIN_TARGET(features)                                                             \
  _Pragma("GCC push_options") KEYFOLD_PRAGMA(GCC target(features))
#define KEYFOLD_END_TARGET _Pragma("GCC pop_options")
#endif

namespace keyfold::detail {

// NOLINTBEGIN(bugprone-forward-declaration-namespace): a source may have only one of them
namespace avx2 {
struct Loops;
}
namespace avx512 {
struct Loops;
}
// NOLINTEND(bugprone-forward-declaration-namespace)

/// Instruction sets, the widest first.
template <class... Sets>
struct VectorChoice {
  /// The bytes of the widest vectors that this processor has. Tests lower it.
  static int& usable_bytes() {
#ifdef KEYFOLD_VECTORS
    static int bytes = !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2") ? 0
                       : __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")
                           ? 64
                           : 32;
#else
    static int bytes = 0;
#endif
    return bytes;
  }

  /// Calls `use(loops)` for the first that this processor has, and returns whether there is one.
  template <class Use>
  KOKKOS_FORCEINLINE_FUNCTION static bool with_loops([[maybe_unused]] const Use& use) {
    if constexpr (sizeof...(Sets) > 1)
      return ((Sets::vector_bytes <= usable_bytes() && (use(Sets{}), true)) || ...);
    else
      return ((use(Sets{}), true) || ...);
  }
};

#if defined(KEYFOLD_AVX512) && defined(KEYFOLD_AVX2)
using CpuVectors = VectorChoice<avx512::Loops, avx2::Loops>;
#elif defined(KEYFOLD_AVX512)
using CpuVectors = VectorChoice<avx512::Loops>;
#elif defined(KEYFOLD_AVX2)
using CpuVectors = VectorChoice<avx2::Loops>;
#else
using CpuVectors = VectorChoice<>;
#endif

/// Whether an operator's state is the plain sum of its values. A wrapper does not inherit this.
template <class Op>
inline constexpr bool is_plain_sum = false;

/// Items that a vector instruction may write past the last that counts.
inline constexpr int vector_slack = 16;

template <class T>
inline constexpr bool fills_lanes =
#ifdef KEYFOLD_VECTORS
    std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);
#else
    false;
#endif

template <class Op>
concept SumsInVectors = is_plain_sum<Op> && fills_lanes<typename Op::State> &&
                            std::is_arithmetic_v<typename Op::Value> &&
                            sizeof(typename Op::Value) <= 8 &&
                        !std::is_same_v<typename Op::Value, bool>;

} // namespace keyfold::detail
