#pragma once

// The same as avx2.hpp in vectors of 64 bytes, where a word's flags are themselves the masks.

#include <keyfold/detail/simd/cpu_memory.hpp>

#ifdef KEYFOLD_AVX512

namespace keyfold::detail::avx512 {

KEYFOLD_BEGIN_TARGET("avx2,bmi,bmi2,popcnt,avx512f,avx512dq,avx512vl")

#include <keyfold/detail/simd/vector_of.inc>

template <class T>
struct Vectors : VectorOf<T, 64> {
  using Base = VectorOf<T, 64>;
  using Base::lanes;
  using Vector = typename Base::Vector;

  KOKKOS_FORCEINLINE_FUNCTION static Vector load_first(const double* values, int count) {
    return _mm512_maskz_loadu_pd((1U << count) - 1, values);
  }
  KOKKOS_FORCEINLINE_FUNCTION static Vector load_first(const float* values, int count) {
    return _mm512_maskz_cvtps_pd(0xff, _mm256_maskz_loadu_ps((1U << count) - 1, values));
  }

  KOKKOS_FORCEINLINE_FUNCTION static T* append(Vector items, FlagWord flags, T* out) {
    const auto mask = static_cast<Mask>(flags);
    const auto bits = reinterpret_cast<__m512i>(items);
    // Within a register, since compressing into memory is very slow on some processors.
    if constexpr (lanes == 16)
      _mm512_storeu_si512(out, _mm512_mask_compress_epi32(bits, mask, bits));
    else
      _mm512_storeu_si512(out, _mm512_mask_compress_epi64(bits, mask, bits));
    return out + count_set(mask);
  }

  template <class Value, class Keep>
  KOKKOS_FORCEINLINE_FUNCTION static Vector sweep(const Value* values, FlagWord ends, Vector carry,
                                                  Keep keep) {
    Masks masks(ends);
    asm("" : "+m"(masks)); // loading a mask is cheap, while moving one competes with the shuffles
#pragma GCC unroll 4
    for (int vector = 0; vector < vectors; ++vector) {
      Vector sums = Base::load(values + vector * lanes);
      sums += from_below<1>(masks.joined[0][vector], sums);
      sums += from_below<2>(masks.joined[1][vector], sums);
      sums += from_below<4>(masks.joined[2][vector], sums);
      if constexpr (lanes == 16)
        sums += from_below<8>(masks.joined[3][vector], sums);

      const Vector inclusive = sums + from_last(masks.open[vector], carry);
      keep(vector * lanes, inclusive,
           [&] { return from_below<1>(masks.joined[0][vector], inclusive, carry); });
      carry = inclusive;
    }
    return from_last(is_set(ends, word_rows - 1) ? 0 : first_bits(lanes), carry);
  }

private:
  using Mask = std::conditional_t<lanes == 16, __mmask16, __mmask8>;
  static constexpr int vectors = word_rows / lanes;
  static constexpr int steps = std::countr_zero(unsigned{lanes});

  struct Masks {
    Mask joined[steps][vectors]; ///< the row is of one piece with that 2^step below it
    Mask open[vectors];          ///< the row is of one piece with the last of the vector before

    KOKKOS_FORCEINLINE_FUNCTION explicit Masks(FlagWord ends) {
      FlagWord same = ~(ends << 1);
      // In each vector, adding 1 flips the lowest stretch of set bits.
      constexpr FlagWord lowest = full_word / ((FlagWord{1} << lanes) - 1);
      const FlagWord short_of_last = same & ~(lowest << (lanes - 1));
      const FlagWord from_first = same & (short_of_last ^ (short_of_last + lowest));
      memcpy(open, &from_first, sizeof open);
#pragma GCC unroll 4
      for (int step = 0; step < steps; ++step) {
        memcpy(joined[step], &same, sizeof same);
        same &= same << (1 << step);
      }
    }
  };

  /// The lanes so far below, of which the lowest are in `before`; 0 outside the mask.
  template <int Distance>
  KOKKOS_FORCEINLINE_FUNCTION static Vector from_below(Mask mask, Vector sums,
                                                       Vector before = Vector{}) {
    asm("" : "+k"(mask));
    const auto high = reinterpret_cast<__m512i>(sums);
    const auto low = reinterpret_cast<__m512i>(before);
    if constexpr (lanes == 16)
      return reinterpret_cast<Vector>(_mm512_maskz_alignr_epi32(mask, high, low, 16 - Distance));
    else
      return reinterpret_cast<Vector>(_mm512_maskz_alignr_epi64(mask, high, low, 8 - Distance));
  }

  KOKKOS_FORCEINLINE_FUNCTION static Vector from_last(Mask mask, Vector sums) {
    asm("" : "+k"(mask));
    const auto bits = reinterpret_cast<__m512i>(sums);
    const __m512i last = _mm512_set1_epi32(-1);
    if constexpr (lanes == 16)
      return reinterpret_cast<Vector>(_mm512_maskz_permutexvar_epi32(mask, last, bits));
    else
      return reinterpret_cast<Vector>(_mm512_maskz_permutexvar_epi64(mask, last, bits));
  }
};

#include <keyfold/detail/simd/loops.inc>

KEYFOLD_END_TARGET

} // namespace keyfold::detail::avx512

#endif
