#pragma once

// Unsorted keys of every kind, and the plain meaning of their groups.

#include "support/operators.hpp"

#include <map>

namespace oracle {

template <class Key>
struct Members {
  std::vector<Key> keys;
  std::vector<Index> permutation;
  std::vector<Index> offsets{0};

  Members(const std::vector<Key>& row_keys, const keyfold::GroupOptions<Key>& options) {
    std::map<Key, std::vector<Index>> rows;
    for (Index key = 0; key < options.dense.value_or(0); ++key)
      rows[static_cast<Key>(key)];
    for (Index row = 0; row < std::ssize(row_keys); ++row)
      if (const Key key = row_keys[row];
          !std::isnan(static_cast<double>(key)) && std::ranges::count(options.drop, key) == 0)
        rows[key].push_back(row);
    for (const auto& [key, own] : rows) {
      keys.push_back(key);
      permutation.insert(permutation.end(), own.begin(), own.end());
      offsets.push_back(std::ssize(permutation));
    }
  }

  Index size() const { return std::ssize(keys); }

  /// Calls `visit(item of the groups' grid, item of the rows' grid, row)` in row order.
  template <class Visit>
  void for_each(const Grid& grid, const Visit& visit) const {
    const Index step = grid.inner();
    for (Index line = 0; line < grid.lines(); ++line)
      for (Index group = 0, to = grid.with_length(size()).start(line), from = grid.start(line);
           group < size(); ++group)
        for (Index place = offsets[group]; place < offsets[group + 1]; ++place)
          visit(to + group * step, from + permutation[place] * step, permutation[place]);
  }

  /// Goes on from the results in `held`, if there are any.
  template <class Op>
  auto reduce(const Op& op, const std::vector<typename Op::Value>& values, const Grid& grid,
              const std::vector<typename Op::Result>& held = {}) const {
    std::vector states(grid.with_length(size()).items(), op.identity());
    if constexpr (Op::resumable)
      std::ranges::transform(held, states.begin(), [&](auto result) { return op.resume(result); });
    for_each(grid, [&](Index group, Index item, Index row) {
      states[group] = op.combine(states[group], op.lift(values[item], row));
    });
    std::vector<typename Op::Result> results(states.size());
    std::ranges::transform(states, results.begin(), [&](auto state) { return op.finish(state); });
    return results;
  }

  template <class Value>
  std::vector<Value> broadcast(const std::vector<Value>& values, std::vector<Value> out,
                               const Grid& grid) const {
    for_each(grid, [&](Index group, Index item, Index /*row*/) { out[item] = values[group]; });
    return out;
  }
};

} // namespace oracle

namespace support {

/// Numbers below `groups`: uniform, Zipf, sorted, all equal or, as far as they go, all distinct.
inline std::vector<Index> draw_group_numbers(Random& random, Index rows, Index groups) {
  enum { uniform, zipf, sorted, equal, distinct };
  const auto kind = random.among({uniform, uniform, zipf, zipf, sorted, equal, distinct});
  std::vector<Index> numbers(rows);
  for (Index& number : numbers)
    number = kind == equal  ? groups - 1
             : kind == zipf ? static_cast<Index>(std::pow(groups + 1, random.unit())) - 1
                            : random.between(0, groups - 1);
  if (kind == sorted)
    std::ranges::sort(numbers);
  if (kind == distinct)
    std::ranges::transform(random.permutation(rows), numbers.begin(),
                           [&](int row) { return row % groups; });
  return numbers;
}

/// Keys that are dense, nearly so, alike in their low bits or all over their type, and options.
template <class Key>
struct UnsortedKeys {
  keyfold::GroupOptions<Key> options;
  std::vector<Key> items;

  UnsortedKeys(Random& random, Index rows) {
    constexpr int bits = 8 * sizeof(Key);
    const Index groups = 1 + (random.one_in(3)   ? random.between(0, 40)
                              : random.one_in(3) ? rows
                                                 : random.size(rows));
    if (std::is_integral_v<Key> && bits >= 32 && random.one_in(4))
      options.dense = groups + random.among({0, 0, 1, 100});
    const std::uint64_t step =
        random.among<std::uint64_t>({1, 1, 1, 3, 40, 1ULL << (bits / 2), 0x9e3779b97f4a7c15U});
    const std::uint64_t first =
        random.among<std::uint64_t>({0, 0 - 7ULL, (1ULL << (bits - 1)) - 7, 1ULL << (bits - 1)});
    for (const Index number : draw_group_numbers(random, rows, groups))
      items.push_back(options.dense ? static_cast<Key>(number) : key_of(first + number * step));

    for (int count = random.among({0, 0, 0, 1, 1, 3}); count > 0; --count) {
      // Some are no row's key, and some are like one in their low half alone.
      options.drop.push_back(rows > 0 && random.one_in(2) ? items[random.between(0, rows - 1)]
                                                          : key_of(random.among<std::uint64_t>(
                                                                {~0ULL, 1ULL << (bits / 2)})));
      for (Index marked = random.size(rows); marked > 0; --marked)
        items[random.between(0, rows - 1)] = options.drop.back();
    }
    options.repeatable = random.one_in(5);
  }

  static Key key_of(std::uint64_t bits) {
    if constexpr (std::is_integral_v<Key>) {
      return static_cast<Key>(bits);
    } else { // with NaNs, both zeros and subnormals among them
      Key key;
      std::memcpy(&key, &bits, sizeof key);
      return key;
    }
  }
};

} // namespace support
