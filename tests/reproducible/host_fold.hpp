#pragma once

#include "reproducible/hard_values.hpp"

#include <keyfold/operators.hpp>

#include <map>

namespace support {

/// `Reproducible{op}` of the values, in a plain loop.
template <class Result = void, class Op, class Value = double>
auto reproducibly(const Op& op, const std::vector<Value>& values) {
  const auto bound = keyfold::detail::bind<Value, Result>(keyfold::Reproducible<Op>{op});
  auto state = bound.identity();
  for (const Value& value : values)
    state = bound.combine(state, bound.lift(value, 0));
  return bound.finish(state);
}

/// Few or many, and dense or sparse, so that each method of grouping gets its turn.
inline std::vector<std::int64_t> unsorted_keys(Random& random, Index rows) {
  const Index count = random.among({3, 500, 20000});
  const Index step = random.among<Index>({1, 1000003});
  std::vector<std::int64_t> keys(rows);
  for (std::int64_t& key : keys)
    key = random.between(0, count) * step;
  return keys;
}

inline std::vector<double> sums_by_key(const std::vector<std::int64_t>& keys,
                                       const std::vector<double>& values) {
  std::map<std::int64_t, std::vector<double>> groups;
  for (std::size_t row = 0; row < keys.size(); ++row)
    groups[keys[row]].push_back(values[row]);
  std::vector<double> sums;
  sums.reserve(groups.size());
  for (const auto& group : groups)
    sums.push_back(reproducibly(keyfold::Sum{}, group.second));
  return sums;
}

} // namespace support
