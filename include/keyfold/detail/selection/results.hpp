#pragma once
// From answers to quantiles and counts in an output.

#include <keyfold/detail/keys/codes.hpp>
#include <keyfold/detail/selection/answers.hpp>

namespace keyfold::detail {

/// The number at `weight` of the way from `a` up to `b`, rounded as numpy's quantile rounds it.
/// Where that would subtract infinities or overflow, it is the limit.
template <class Value>
KOKKOS_FUNCTION double interpolate(Value a, Value b, double weight) {
  const auto low = convert<double>(a);
  const auto high = convert<double>(b);
  double gap = high - low;
  if constexpr (std::is_integral_v<Value> && sizeof(Value) == 8)
    gap = static_cast<double>(static_cast<std::uint64_t>(b) - static_cast<std::uint64_t>(a));
  if (a == b)
    return low;
  if (!is_finite(gap))
    return rounded_product(low, 1 - weight) + rounded_product(high, weight);
  return weight < 0.5 ? low + rounded_product(gap, weight)
                      : high - rounded_product(gap, 1 - weight);
}

/// For the `k`th least fraction.
template <class Value>
KOKKOS_FORCEINLINE_FUNCTION double quantile_of(const Answers& answers, std::int64_t sample, int k) {
  const auto total = static_cast<std::int64_t>(answers.word(sample, Answers::total));
  if (total == 0 || answers.word(sample, Answers::has_nan) != 0)
    return not_a_number;
  const auto value = [&](int slot) {
    return decode<Value>(
        static_cast<CodeOf<Value>>(answers.word(sample, Answers::first_code + slot)));
  };
  return interpolate(value(2 * k), value(2 * k + 1),
                     QuantilePlace(answers.wanted.fractions[k].value, total).weight);
}

/// The results of each sample, in lines whose rows are the groups.
template <class T>
struct SampleResults {
  Lines<T> lines;
  Shape shape;
  std::int64_t step = 0; ///< from one result of a sample to its next

  KOKKOS_FORCEINLINE_FUNCTION StridedLine<T> of(std::int64_t sample) const {
    const std::int64_t group = shape.lines == 1 ? sample : sample / shape.lines;
    return {lines.at(shape.position(sample - group * shape.lines)).data + group * lines.stride,
            step};
  }
};

template <class Value, class T>
struct PutQuantiles {
  Answers answers;
  std::int64_t first; ///< the sample that gives the first result
  SampleResults<T> out;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    for (int k = 0; k < answers.wanted.count; ++k)
      out.of(i).store(answers.wanted.fractions[k].index, quantile_of<Value>(answers, first + i, k));
  }
};

template <class T>
struct PutDistinctCounts {
  Answers answers;
  std::int64_t first;
  SampleResults<T> out;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    out.of(i).store(0, answers.word(first + i, Answers::distinct));
  }
};

} // namespace keyfold::detail
