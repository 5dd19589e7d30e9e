#pragma once

// The plain sequential meaning of each verb, on row-major std::vectors.

#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

namespace oracle {

using Index = std::int64_t;

struct Range {
  Index begin;
  Index end;
};
using Groups = std::vector<Range>;

/// The groups of each line. Most groupings give all lines the same.
using GroupsOfLine = std::function<const Groups&(Index line)>;

inline GroupsOfLine shared(const Groups& groups) {
  return [&groups](Index /*line*/) -> const Groups& { return groups; };
}

/// An array's extents and the axis of its rows.
struct Grid {
  std::vector<Index> extents;
  int axis = 0;

  Index product(std::size_t from, std::size_t to) const {
    return std::accumulate(extents.begin() + from, extents.begin() + to, Index{1},
                           std::multiplies{});
  }
  Index length() const { return extents[axis]; }
  Index inner() const { return product(axis + 1, extents.size()); }
  Index lines() const { return product(0, axis) * inner(); }
  Index items() const { return lines() * length(); }

  /// Where a line's row 0 is. Its rows are `inner()` apart.
  Index start(Index line) const { return line / inner() * length() * inner() + line % inner(); }

  Grid with_length(Index length) const {
    Grid other = *this;
    other.extents[axis] = length;
    return other;
  }
};

template <class Key>
Groups runs_of(const std::vector<Key>& keys) {
  Groups runs;
  for (Index row = 0; row < std::ssize(keys); ++row)
    if (row > 0 && keys[row] == keys[row - 1])
      ++runs.back().end;
    else
      runs.push_back({row, row + 1});
  return runs;
}

/// `op` has `identity`, `lift(value, row)`, `combine` and `finish`.
template <class Op, class Value>
auto reduce(const Op& op, const std::vector<Value>& values, const Grid& grid,
            const GroupsOfLine& groups, Index group_count) {
  const Grid reduced = grid.with_length(group_count);
  const Index step = grid.inner();
  std::vector<decltype(op.finish(op.identity()))> out(reduced.items());
  for (Index line = 0; line < grid.lines(); ++line) {
    const Index start = grid.start(line);
    Index place = reduced.start(line);
    for (const Range group : groups(line)) {
      auto state = op.identity();
      for (Index row = group.begin; row < group.end; ++row)
        state = op.combine(state, op.lift(values[start + row * step], row));
      out[place] = op.finish(state);
      place += step;
    }
  }
  return out;
}

template <class Op, class Value>
auto scan(const Op& op, const std::vector<Value>& values, const Grid& grid,
          const GroupsOfLine& groups, bool exclusive) {
  const Index step = grid.inner();
  std::vector out(values.size(), op.finish(op.identity()));
  for (Index line = 0; line < grid.lines(); ++line) {
    const Index start = grid.start(line);
    for (const Range group : groups(line)) {
      auto state = op.identity();
      for (Index row = group.begin; row < group.end; ++row) {
        const auto before = state;
        state = op.combine(state, op.lift(values[start + row * step], row));
        out[start + row * step] = op.finish(exclusive ? before : state);
      }
    }
  }
  return out;
}

/// Rows in no group keep what `out` holds.
template <class Value>
std::vector<Value> broadcast(const std::vector<Value>& values, std::vector<Value> out,
                             const Grid& grid, const Groups& groups) {
  const Grid reduced = grid.with_length(std::ssize(groups));
  const Index step = grid.inner();
  for (Index line = 0; line < grid.lines(); ++line)
    for (Index group = 0, start = grid.start(line), from = reduced.start(line);
         group < std::ssize(groups); ++group)
      for (Index row = groups[group].begin; row < groups[group].end; ++row)
        out[start + row * step] = values[from + group * step];
  return out;
}

/// The items of a range of rows, from every line.
template <class Value>
std::vector<Value> slice(const std::vector<Value>& values, const Grid& grid, Range rows) {
  std::vector<Value> part;
  const Index inner = grid.inner();
  for (Index outer = 0; outer < grid.product(0, grid.axis); ++outer)
    part.insert(part.end(), values.begin() + (outer * grid.length() + rows.begin) * inner,
                values.begin() + (outer * grid.length() + rows.end) * inner);
  return part;
}

} // namespace oracle
