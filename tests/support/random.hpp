#pragma once

// Seeded problems whose cuts fall on, just before and just after every kind of edge.

#include "support/oracle.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <random>

namespace support {

using oracle::Index;

/// `usual` trials, times KEYFOLD_TEST_EFFORT if that is set.
inline int trials(int usual) {
  const char* const effort = std::getenv("KEYFOLD_TEST_EFFORT");
  return std::max(1, static_cast<int>(usual * (effort != nullptr ? std::atof(effort) : 1)));
}

class Random {
public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  Index between(Index low, Index high) { return low + engine_() % (high - low + 1); }
  bool one_in(int n) { return between(1, n) == 1; }
  double unit() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }

  template <class T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }

  /// Up to `most`: of any magnitude, most often a large one, and often next to a power of two.
  Index size(Index most) {
    const double exponent = std::sqrt(unit()) * std::log2(static_cast<double>(most) + 1);
    if (one_in(3))
      return std::min(most, (Index{1} << static_cast<int>(exponent)) + between(-1, 1));
    return static_cast<Index>(std::exp2(exponent)) - 1;
  }

  oracle::Grid grid(int rank, Index most_items) {
    oracle::Grid grid{std::vector<Index>(rank, 1), static_cast<int>(between(0, rank - 1))};
    Index room = most_items;
    for (int axis = 0; axis < rank; ++axis) {
      if (axis == grid.axis)
        continue;
      grid.extents[axis] =
          one_in(40) ? 0 : 1 + size(std::min(room, one_in(3) ? most_items / 8 : 12) - 1);
      room /= std::max<Index>(grid.extents[axis], 1);
    }
    grid.extents[grid.axis] = size(room);
    return grid;
  }

  /// Runs that cover `rows`, in stretches that each have a character of their own.
  oracle::Groups runs(Index rows) {
    oracle::Groups runs;
    for (Index row = 0; row < rows;) {
      const Index stop = one_in(2) ? rows : between(row + 1, rows);
      const double mean = among({0.0, 0.3, 3.0, 15.0, 100.0, 3000.0, 1e12});
      const Index edge = one_in(3) ? Index{1} << between(2, 15) : 1;
      while (row < stop) {
        Index end = row + 1 + static_cast<Index>(-mean * std::log(1 - unit()));
        if (edge > 1)
          end = std::max(row + 1, (row / edge + between(0, 2)) * edge + between(-1, 1));
        runs.push_back({row, std::min(end, stop)});
        row = runs.back().end;
      }
    }
    return runs;
  }

  /// Segments within `rows`, some of them empty, with gaps between them if `gaps` and at either
  /// end.
  oracle::Groups segments(Index rows, bool gaps) {
    const Index first = one_in(3) ? size(rows) : 0;
    const int empty_odds = among({2, 10, 1000000});
    const int gap_odds = among({2, 20});
    oracle::Groups segments;
    const auto add_empties = [&](Index row) {
      while (one_in(empty_odds))
        segments.insert(segments.end(), one_in(500) ? 300 : 1, {row, row});
    };
    add_empties(first);
    for (const oracle::Range run : runs(rows - first - (one_in(3) ? size(rows - first) : 0))) {
      if (!gaps || !one_in(gap_odds))
        segments.push_back({first + run.begin, first + run.end});
      add_empties(first + run.end);
    }
    return segments;
  }

  /// Keys with these runs. They come back, and some differ in their highest bits alone.
  template <class Key>
  std::vector<Key> keys(const oracle::Groups& runs) {
    std::vector<Key> keys;
    Key key = 0;
    for (const oracle::Range run : runs) {
      key ^= static_cast<Key>(between(1, 3) << among<int>({0, 8 * sizeof(Key) - 3}));
      keys.resize(run.end, key);
    }
    return keys;
  }

  std::vector<int> permutation(int count) {
    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    for (int i = count - 1; i > 0; --i)
      std::swap(order[i], order[between(0, i)]);
    return order;
  }

private:
  std::mt19937_64 engine_;
};

} // namespace support
