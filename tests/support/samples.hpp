#pragma once
// Values that are hard to select among, and the plain meaning of quantiles and distinct counts.

#include "support/groups.hpp"

#include <bit>

namespace oracle {

/// The rows of each group.
using RowLists = std::vector<std::vector<Index>>;

inline RowLists rows_of(const Groups& groups) {
  RowLists lists;
  for (const Range group : groups) {
    lists.emplace_back(group.end - group.begin);
    std::iota(lists.back().begin(), lists.back().end(), group.begin);
  }
  return lists;
}

template <class Key>
RowLists rows_of(const Members<Key>& members) {
  RowLists lists;
  for (Index group = 0; group < members.size(); ++group)
    lists.emplace_back(members.permutation.begin() + members.offsets[group],
                       members.permutation.begin() + members.offsets[group + 1]);
  return lists;
}

/// Calls `visit(rows, start)` for each result in row-major order. Row r is item `start + r *
/// inner`.
template <class Visit>
void for_each_sample(const Grid& grid, const RowLists& groups, const Visit& visit) {
  for (Index outer = 0; outer < grid.product(0, grid.axis); ++outer)
    for (const auto& rows : groups)
      for (Index inner = 0; inner < grid.inner(); ++inner)
        visit(rows, grid.start(outer * grid.inner() + inner));
}

/// As bits, so that NaNs compare equal. A zero has lost its sign.
inline std::vector<std::uint64_t> as_bits(const std::vector<double>& numbers) {
  std::vector<std::uint64_t> bits;
  bits.reserve(numbers.size());
  for (const double number : numbers)
    bits.push_back(std::isnan(number) ? ~std::uint64_t{0}
                                      : std::bit_cast<std::uint64_t>(number + 0.0));
  return bits;
}

template <class Value>
double quantile(const std::vector<Value>& sorted, double fraction) {
  const volatile double place = static_cast<double>(sorted.size() - 1) * fraction;
  const auto lower = static_cast<std::size_t>(place);
  const double weight = place - static_cast<double>(lower);
  const Value a = sorted[lower];
  const Value b = sorted[weight > 0 ? lower + 1 : lower];
  const auto low = static_cast<double>(a);
  const auto high = static_cast<double>(b);
  if (a == b)
    return low;
  const double gap =
      std::is_integral_v<Value>
          ? static_cast<double>(static_cast<long double>(b) - static_cast<long double>(a))
          : high - low;
  // Each product is rounded before it is added.
  const volatile double first = (std::isfinite(gap) ? -gap : low) * (1 - weight);
  const volatile double second = (std::isfinite(gap) ? gap : high) * weight;
  return !std::isfinite(gap) ? first + second : weight < 0.5 ? low + second : high + first;
}

struct OrderStatistics {
  std::vector<double> quantiles;
  std::vector<Index> distinct;

  template <class Value>
  OrderStatistics(const std::vector<Value>& values, const Grid& grid, const RowLists& groups,
                  const std::vector<double>& fractions, bool skips_nan) {
    using Number = keyfold::detail::Arithmetic<Value>;
    for_each_sample(grid, groups, [&, step = grid.inner()](const auto& rows, Index start) {
      std::vector<std::conditional_t<std::is_same_v<Number, bool>, int, Number>> sorted;
      for (const Index row : rows)
        if (const Number value = values[start + row * step];
            !std::isnan(static_cast<double>(value)))
          sorted.push_back(value);
      std::ranges::sort(sorted);
      const bool has_nan = !skips_nan && sorted.size() < rows.size();
      for (const double fraction : fractions)
        quantiles.push_back(has_nan || sorted.empty() ? NAN : quantile(sorted, fraction));
      distinct.push_back(std::unique(sorted.begin(), sorted.end()) - sorted.begin() +
                         (has_nan ? 1 : 0));
    });
  }
};

} // namespace oracle

namespace support {

/// With few or many ties, near each other or all over their type, and with its special values.
template <class Value>
std::vector<Value> draw_hard_values(Random& random, Index count) {
  using Number = keyfold::detail::Arithmetic<Value>;
  using Limits = std::numeric_limits<Number>;
  const Index kinds = random.among<Index>({1, 2, 10, 3000, Index{1} << 40});
  const std::uint64_t step = random.among<std::uint64_t>({1, 1, 1 << 20, 0x9e3779b97f4a7c15U});
  const std::uint64_t first = random.among<std::uint64_t>({0, 0 - 5ULL, 0x3ff0000000000000U});
  const bool as_numbers = random.one_in(2);
  const int special_odds = random.among({2, 50, 20000, 1 << 30});
  std::vector<Value> values(count);
  for (Value& value : values) {
    const Index kind = random.between(0, kinds - 1);
    Number number = UnsortedKeys<Number>::key_of(first + kind * step);
    if (keyfold::detail::Floating<Value> && as_numbers)
      number = static_cast<Number>(static_cast<double>(kind) / static_cast<double>(kinds) - 0.375);
    if (random.one_in(special_odds))
      number = random.among<Number>({Limits::max(), Limits::lowest(), Limits::quiet_NaN(),
                                     Limits::infinity(), static_cast<Number>(-Limits::infinity()),
                                     static_cast<Number>(-0.0)});
    value = Value(number);
  }
  return values;
}

inline std::vector<double> draw_fractions(Random& random) {
  std::vector<double> fractions(random.among({1, 1, 2, 3, 7, 40}));
  for (double& fraction : fractions)
    fraction = random.among({0.0, 0.5, 0.5, 1.0, 0.9, random.unit(), random.unit()});
  return fractions;
}

inline std::vector<Index> with_last(std::vector<Index> extents, std::size_t last) {
  extents.push_back(static_cast<Index>(last));
  return extents;
}

} // namespace support
