#pragma once

#include "support/groups.hpp"

namespace oracle {

/// Scans each group in the order of the rows. Dropped rows get the identity.
template <class Op, class Key>
auto scan(const Op& op, const std::vector<typename Op::Value>& values, const Grid& grid,
          const Members<Key>& members, bool exclusive) {
  std::vector out(values.size(), op.finish(op.identity()));
  std::vector states(grid.with_length(members.size()).items(), op.identity());
  members.for_each(grid, [&](Index group, Index item, Index row) {
    const auto before =
        std::exchange(states[group], op.combine(states[group], op.lift(values[item], row)));
    out[item] = op.finish(exclusive ? before : states[group]);
  });
  return out;
}

} // namespace oracle
