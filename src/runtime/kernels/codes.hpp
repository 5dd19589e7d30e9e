#pragma once
// The library's selection on arrays whose types are chosen at run time.

#include "runtime/kernels/readers.hpp"
#include "runtime/selector.hpp"

#include <keyfold/detail/selection/calls.hpp>

namespace keyfold::runtime {

/// Lines that read an array of real numbers as the codes of `selected_type`. A value that is
/// missing gets the highest.
template <class Code>
struct CodeLines {
  using Item = Code;
  using Real = std::conditional_t<sizeof(Code) == 4, float, double>;

  const void* numbers;
  Scalar type;
  LineIndices indices;
  const std::uint8_t* missing;
  bool are_floats;
  Code sign; ///< what turns an integer into its code
  Code nan_code;

  CodeLines(const Values& values, Scalar selected, const NanPolicy& nan)
      : numbers(values.numbers.data),
        type(values.numbers.type),
        indices(values.numbers, values.numbers),
        missing(values.missing),
        are_floats(is_float(selected)),
        sign(is_unsigned(selected) ? 0 : detail::sign_bit<Code>),
        nan_code(nan.kind == NanPolicy::Kind::replace
                     ? detail::encode(static_cast<Real>(nan.replacement))
                     : detail::highest<Code>) {}

  struct Line {
    const CodeLines* lines;
    std::int64_t first;
    std::int64_t stride;

    KOKKOS_FORCEINLINE_FUNCTION void copy_rows(std::int64_t row, int count,
                                               Code* __restrict to) const {
      const SpacedItems spaced{lines->numbers, lines->type, first + row * stride, stride};
      const Code of_nan = lines->nan_code;
      const Code flipped = lines->sign;
      if (lines->are_floats)
        spaced.each<Real>(
            count, [=](int i, Real x) { to[i] = detail::is_nan(x) ? of_nan : detail::encode(x); });
      else
        spaced.each<std::make_signed_t<Code>>(count,
                                              [=](int i, Code bits) { to[i] = bits ^ flipped; });
      if (const std::uint8_t* const mask = lines->missing; mask != nullptr)
        for (int i = 0; i < count; ++i)
          to[i] |= mask[spaced.first + i * stride] != 0 ? detail::highest<Code> : 0;
    }

    KOKKOS_FORCEINLINE_FUNCTION Code load(std::int64_t row) const {
      Code code = 0;
      copy_rows(row, 1, &code);
      return code;
    }
  };

  KOKKOS_FORCEINLINE_FUNCTION Line at(const detail::Position& line) const {
    return {this, indices.first(line), indices.stride};
  }

  KOKKOS_FORCEINLINE_FUNCTION Line across(const detail::Position& line, std::int64_t row) const {
    return {this, indices.first(line) + row * indices.stride, indices.steps.inner};
  }
};

template <class Code>
detail::CodeSource<CodeLines<Code>> codes_of(const Values& values, Scalar selected,
                                             const NanPolicy& nan) {
  const Array& numbers = values.numbers;
  return {{values, selected, nan},
          shape_of(numbers),
          axes_of(numbers).lines_are_adjacent(numbers.layout())};
}

inline detail::HighestCode highest_code_of(Scalar selected, const NanPolicy& nan) {
  const bool skips_nan = nan.kind == NanPolicy::Kind::skip;
  return is_float(selected) ? detail::highest_code_of<double>(skips_nan)
                            : detail::HighestCode::number;
}

/// Writes quantiles to an output of float32 or float64, and distinct counts to one of int32 or
/// int64.
struct PutAnyResults {
  detail::Answers answers{};
  std::int64_t first = 0;
  detail::SampleResults<std::byte> out;
  Scalar selected;
  Scalar out_type;

  PutAnyResults(Scalar selected_type, const Array& results)
      : out{lines_of<std::byte>(results, results), shape_of(results),
            results.place_stride * size_of(results.type)},
        selected(selected_type),
        out_type(results.type) {
    for (std::int64_t* step : {&out.lines.stride, &out.lines.steps.inner, &out.lines.steps.middle,
                               &out.lines.steps.outer})
      *step *= size_of(out_type);
  }

  template <class T, class Result>
  KOKKOS_FORCEINLINE_FUNCTION void store(std::int64_t i, std::int64_t place, Result result) const {
    *reinterpret_cast<T*>(out.of(i).data + place * out.step) = static_cast<T>(result);
  }

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const std::int64_t sample = first + i;
    if (out_type == Scalar::int32)
      return store<std::int32_t>(i, 0, answers.word(sample, detail::Answers::distinct));
    if (out_type == Scalar::int64)
      return store<std::int64_t>(i, 0, answers.word(sample, detail::Answers::distinct));
    for (int k = 0; k < answers.wanted.count; ++k) {
      using detail::quantile_of;
      const double quantile =
          selected == Scalar::float32  ? quantile_of<float>(answers, sample, k)
          : selected == Scalar::int32  ? quantile_of<std::int32_t>(answers, sample, k)
          : selected == Scalar::int64  ? quantile_of<std::int64_t>(answers, sample, k)
          : selected == Scalar::uint64 ? quantile_of<std::uint64_t>(answers, sample, k)
                                       : quantile_of<double>(answers, sample, k);
      const std::int64_t place = answers.wanted.fractions[k].index;
      out_type == Scalar::float32 ? store<float>(i, place, quantile)
                                  : store<double>(i, place, quantile);
    }
  }
};

} // namespace keyfold::runtime
