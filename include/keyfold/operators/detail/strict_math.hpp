#pragma once

// Reproducible results need IEEE arithmetic as it is by default. Anything else is refused.

#include <keyfold/error.hpp>
#include <keyfold/operators/detail/reproducible_batch.hpp>

#include <cfloat>

namespace keyfold::detail {

/// A template, so that these flags fail only the code that asks for reproducible results.
template <class>
inline constexpr bool compiled_strictly =
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) ||     \
    defined(__NO_SIGNED_ZEROS__) || defined(_M_FP_FAST) || __FINITE_MATH_ONLY__ ||                 \
    FLT_EVAL_METHOD == 2 || FLT_EVAL_METHOD < 0
    false;
#else
    true;
#endif

/// Intel's compiler gives up IEEE arithmetic unless it is told not to, and no macro says so.
#ifdef __INTEL_LLVM_COMPILER
inline constexpr const char* compilers_own_cure =
    ". Intel's compiler does that by default: compile and link with -fp-model=precise";
#else
inline constexpr const char* compilers_own_cure = "";
#endif

/// Tries what no macro tells: the calling thread's modes, and flags such as Clang's
/// -fassociative-math.
template <class Op>
void require_strict_math() {
  static_assert(compiled_strictly<Op>,
                "keyfold: Reproducible needs IEEE arithmetic: compile this source without "
                "-ffast-math, -Ofast or any of their parts, and not for the x87");
  const volatile double one = 1;
  const volatile double least = std::numeric_limits<double>::denorm_min();
  require(bits_of(least + least) == 2,
          "keyfold::Reproducible: this thread flushes subnormal numbers to zero, as happens when "
          "the program or a library is linked with -ffast-math",
          compilers_own_cure);
  require(one + 0x1p-60 == 1 && one - 0x1p-60 == 1,
          "keyfold::Reproducible: this thread does not round to nearest");

  LimbBatch<3> batch;
  batch.add(one + 0x1p-30);
  batch.add(-one);
  require(batch.settled().low[1] == std::uint64_t{1} << 30,
          "keyfold::Reproducible: the compiler has reordered floating-point sums: compile without "
          "-fassociative-math and -funsafe-math-optimizations",
          compilers_own_cure);
}

} // namespace keyfold::detail
