#pragma once

// Which rows are in which group: as a label on each row, as cuts over the rows in sorted order, or
// both. Neither depends on the type of key.

#include <keyfold/detail/plan/flag_runs.hpp>
#include <keyfold/detail/sort/counting_sort.hpp>
#include <keyfold/detail/sort/sort.hpp>

#include <optional>

namespace keyfold::detail {

/// The rows that are in a group, stably sorted by key.
struct Order {
  const std::int64_t* rows;
  Grouping grouping;
  const std::int64_t* offsets = nullptr; ///< of all groups; it may be null if none is empty
};

/// What the verbs need of a plan of groups.
struct Members {
  std::int64_t rows = 0;
  std::int64_t groups = 0;
  bool repeatable = false;
  std::optional<Labels> labels = Labels{};
  SeenSlots seen{};
  bool borrowed = false; ///< the labels lie in the caller's keys
  std::optional<Order> order{};
  bool needs_order = false; ///< some reduction has gone through it
  Workspace workspace{};
};

/// A plan of groups on one process, in memory that `Exec` can reach.
template <class Plan, class Exec>
concept GroupsOn = requires(const Plan plan) {
  { members_of(plan, Internal{}) } -> std::same_as<Members&>;
  requires std::is_same_v<typename Plan::execution_space::memory_space,
                          typename Exec::memory_space>;
};

template <class Plan, class Exec>
concept AnyPlanOn = PlanOn<Plan, Exec> || GroupsOn<Plan, Exec>;

template <class Exec, class Stored>
Stored* write_groups(const Exec& exec, const Members& members, Stored* groups) {
  visit_rows("keyfold::groups::label", exec, 0, members.rows, *members.labels,
             WriteGroups<Stored>{*members.labels, members.seen, groups});
  return groups;
}

/// Makes each row's label the number of its group, in the work space.
template <class Exec>
void own_labels(const Exec& exec, Members& members) {
  if (!members.borrowed && members.seen.flags == nullptr)
    return;
  Labels own{.slots = static_cast<Label>(members.groups)};
  const Workspace& workspace = members.workspace;
  if (members.borrowed && own.slots <= most_short_slots) // others are rewritten in place
    own.shorts = write_groups(exec, members,
                              reserve<ShortLabel>(workspace, Buffer::labels, exec, members.rows));
  else
    own.words =
        write_groups(exec, members, reserve<Label>(workspace, Buffer::labels, exec, members.rows));
  members.labels = own;
  members.seen = SeenSlots{};
  members.borrowed = false;
}

/// The last row of each group searches back for the first, in ever longer steps.
template <class Code>
struct WriteSizes {
  Sorted<Code> sorted;
  std::int64_t* sizes;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t row, Code group) const {
    if (row + 1 < sorted.count && sorted.codes[row + 1] == group)
      return;
    std::int64_t rows = 1;
    while (rows <= row && sorted.codes[row - rows] == group)
      rows *= 2;
    rows = lesser(rows, row + 1);
    sizes[group] = rows - count_below(sorted.codes + row + 1 - rows, rows - 1, group);
  }
};

/// Cuts sorted codes into groups. If there are fewer than `least_groups`, each code is the number
/// of its group, and the others are empty. Waits.
template <class Exec, class Code>
Order cut_sorted(const Exec& exec, const Sorted<Code>& sorted, std::int64_t least_groups,
                 const Workspace& workspace) {
  Order order{sorted.rows, group_runs(exec, Lines<const Code>{sorted.codes, 1, {}}, sorted.count,
                                      EqualKeys{}, workspace)};
  if (order.grouping.pieces < least_groups) {
    auto* const offsets = reserve<std::int64_t>(workspace, Buffer::offsets, exec, least_groups + 1);
    auto* const group_of_piece =
        reserve<std::int64_t>(workspace, Buffer::group_of_piece, exec, least_groups);
    fill(exec, offsets, least_groups + 1, std::int64_t{0});
    visit_rows("keyfold::groups::sizes", exec, 0, sorted.count,
               StridedLine<const Code>{sorted.codes, 1}, WriteSizes<Code>{sorted, offsets});
    launch_scan("keyfold::groups::offsets", exec, least_groups + 1, SumCounts{offsets});
    launch_scan("keyfold::groups::list", exec, least_groups,
                ListGroupsOfPieces{
                    {offsets, offsets + 1, least_groups}, order.grouping.pieces, group_of_piece});
    order.offsets = offsets;
    order.grouping.groups = least_groups;
    order.grouping.group_of_piece = group_of_piece;
  }
  return order;
}

template <class Exec>
Order order_by_counting(const Exec& exec, Members& members, std::int64_t* room) {
  const Workspace& workspace = members.workspace;
  own_labels(exec, members);
  auto* const rows =
      room != nullptr ? room : reserve<std::int64_t>(workspace, Buffer::order, exec, members.rows);
  auto* const offsets = reserve<std::int64_t>(workspace, Buffer::offsets, exec, members.groups + 1);
  const SegmentSurvey survey =
      counting_sort(exec, *members.labels, members.rows, rows, offsets, workspace);
  return {rows, group_segments(exec, {offsets, offsets + 1, members.groups}, survey, workspace),
          offsets};
}

/// Sorts the rows, and waits, unless that has been done. They may go to `room`, if it is given.
template <class Exec>
const Order& order_of(const Exec& exec, Members& members,
                      [[maybe_unused]] std::int64_t* room = nullptr) {
  if constexpr (!tuning<Exec>.team_tiles)
    if (!members.order && members.groups <= CountingSort::most_slots)
      members.order = order_by_counting(exec, members, room);
  if (!members.order) {
    const Label* words = members.labels->words;
    if (members.borrowed || members.seen.flags != nullptr || words == nullptr)
      words =
          write_groups(exec, members, room_to_sort<Label>(exec, members.rows, members.workspace));
    const NumberedCodes<Label> labels{.codes = words, .skips = true, .none = no_label};
    const auto sorted = sort_codes(exec, labels, members.rows,
                                   greater<std::int64_t>(members.groups - 1, 0), members.workspace);
    members.order = cut_sorted(exec, sorted, members.groups, members.workspace);
  }
  return *members.order;
}

/// Lines, or one line, with their rows in another order.
template <class Inner>
struct Reordered {
  using Item = std::remove_cvref_t<decltype(std::declval<const Inner&>().at({}).load(0))>;

  template <class Plain>
  struct Line {
    Plain line;
    const std::int64_t* rows;

    KOKKOS_FORCEINLINE_FUNCTION Item load(std::int64_t place) const {
      return line.load(rows[place]);
    }
    template <class Result>
    KOKKOS_FORCEINLINE_FUNCTION void store(std::int64_t place, const Result& result) const {
      line.store(rows[place], result);
    }
    KOKKOS_FORCEINLINE_FUNCTION const Item* packed() const { return nullptr; }
  };

  Inner lines;
  const std::int64_t* rows;

  KOKKOS_FORCEINLINE_FUNCTION auto at(const Position& position) const {
    return Line<decltype(lines.at(position))>{lines.at(position), rows};
  }

  bool can_concatenate(const Shape& /*shape*/, std::int64_t /*length*/) const { return false; }
  void concatenate(std::int64_t /*length*/) {}
};

} // namespace keyfold::detail
