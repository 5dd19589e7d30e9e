#pragma once

// Broadcasts from groups to rows for unsorted keys: by each row's label, or if the plan has no
// labels, by the cuts of its sorted order.

#include <keyfold/detail/dispatch/broadcast.hpp>
#include <keyfold/detail/groups/members.hpp>

namespace keyfold::detail {

/// Gives a row the items of its group, in every line.
template <class Values, class Out, bool OneLine = false>
struct CopyFromGroup {
  Values values;
  Out out;
  Shape shape;
  Label groups;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t row, Label group) const {
    if (group >= groups)
      return;
    if constexpr (OneLine)
      copy({}, row, group);
    else
      for (std::int64_t line = 0; line < shape.lines; ++line)
        copy(shape.position(line), row, group);
  }

  KOKKOS_FORCEINLINE_FUNCTION void copy(const Position& line, std::int64_t row, Label group) const {
    out.at(line).store(row, values.at(line).load(group));
  }
};

/// The same with a thread for each item, where there are too many lines for one to take them all.
template <class Values, class Out>
struct CopyItemFromGroup {
  CopyFromGroup<Values, Out> copier;
  Labels labels;
  bool adjacent;

  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    const Shape& shape = copier.shape;
    const std::int64_t row = adjacent ? item / shape.lines : item % shape.length;
    const std::int64_t line = adjacent ? item % shape.lines : item / shape.length;
    if (const Label group = labels.load(row); group < labels.slots)
      copier.copy(shape.position(line), row, group);
  }
};

/// Runs a broadcast that was prepared for `rows_of(members)`, whose labels are its own.
template <class Exec, class Values, class Out>
void broadcast_members(const Exec& exec, const BroadcastPieces<Exec, Values, Out>& prepared,
                       const Members& members) {
  const Shape& shape = prepared.shape;
  if (members.labels) {
    const CopyFromGroup<Values, Out> copier{prepared.values, prepared.out, shape,
                                            members.labels->slots};
    const bool adjacent = prepared.out.steps.inner < prepared.out.stride;
    if (shape.lines == 1)
      visit_rows("keyfold::broadcast::labels", exec, 0, members.rows, *members.labels,
                 CopyFromGroup<Values, Out, true>{copier.values, copier.out, shape, copier.groups});
    else if (shape.lines < group_tuning<Exec>.min_gathered_lines || (is_cpu<Exec> && adjacent))
      visit_rows("keyfold::broadcast::labels", exec, 0, members.rows, *members.labels, copier);
    else
      launch_range("keyfold::broadcast::labels", exec, shape.length * shape.lines,
                   CopyItemFromGroup<Values, Out>{copier, *members.labels, adjacent});
    return;
  }
  const Grouping& sorted = members.order->grouping;
  BroadcastPieces<Exec, Values, Reordered<Out>> kernel{prepared.values,
                                                       {prepared.out, members.order->rows},
                                                       shape,
                                                       sorted.cuts,
                                                       sorted.group_of_piece,
                                                       prepared.columns};
  kernel.shape.length = sorted.rows;
  broadcast_pieces(exec, kernel);
}

} // namespace keyfold::detail
