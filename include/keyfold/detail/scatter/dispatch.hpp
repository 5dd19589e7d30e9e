#pragma once

// Chooses how to reduce rows by dense keys that have no plan.

#include <keyfold/detail/backend/mailbox.hpp>
#include <keyfold/detail/scatter/shared.hpp>
#include <keyfold/detail/scatter/sorted.hpp>

namespace keyfold::detail {

/// Each thread gets a span, unless clearing and joining so many tables would cost more than the
/// rows do.
template <class Exec>
std::int64_t scatter_spans(const Exec& exec, const Shape& shape, std::int64_t range) {
  constexpr std::int64_t max_slots_per_row = 2;
  const std::int64_t threads = busy_threads(exec, shape);
  if (threads == 1)
    return 1;
  const std::int64_t most = greater<std::int64_t>(max_slots_per_row * shape.length / range, 1);
  return threads / divide_up(threads, most);
}

/// Threads would queue at the few cells of a small range, so many values go to tables in scratch.
/// The queues shorten as the range grows, while the span of rows that one warp must take lengthens.
template <class Exec, class Pass>
bool wants_scratch_tables(const Pass& pass, std::int64_t range, bool can_share) {
  constexpr GroupTuning tuned = group_tuning<Exec>;
  if (private_table_bytes<Exec, typename Pass::State>(range) > tuned.max_private_table_bytes ||
      (pass.adjacent && pass.shape.inner >= tuned.min_gathered_lines))
    return false;
  const std::int64_t values_per_slot = pass.shape.length * pass.shape.lines / range;
  return !can_share || values_per_slot >= tuned.min_queued_values + 2 * range;
}

template <class Op>
inline constexpr bool can_share_cells = Sharing<Op>::takes_any_order&& Sharing<Op>::is_lock_free;

/// The ways of a GPU that need no sort. Returns false if neither serves.
template <class Exec, class Pass, class Keys>
bool scatter_unsorted(const Exec& exec, const Pass& pass, const DenseKeys<Keys>& keys,
                      const Workspace& workspace) {
  constexpr bool can_share = can_share_cells<decltype(pass.op)>;
  const auto range = static_cast<std::int64_t>(keys.range);
  if (wants_scratch_tables<Exec>(pass, range, can_share)) {
    const DenseLabels<Keys> labels{keys};
    const Members members{.rows = pass.shape.length,
                          .groups = range,
                          .labels = Labels{.slots = labels.slots},
                          .workspace = workspace};
    reduce_in_scratch_tables(exec, pass, members, labels);
    return true;
  }
  if constexpr (can_share)
    scatter_to_cells(exec, pass, keys, workspace);
  return can_share;
}

template <bool ManyLines, class Exec, class Pass, class Keys>
void scatter(const Exec& exec, const Pass& pass, const DenseKeys<Keys>& keys,
             const Workspace& workspace) {
  if constexpr (!tuning<Exec>.team_tiles) {
    const auto range = static_cast<std::int64_t>(keys.range);
    reduce_in_windows<ManyLines>(exec, pass, keys, scatter_spans(exec, pass.shape, range),
                                 workspace);
  } else if (!scatter_unsorted(exec, pass, keys, workspace)) {
    if constexpr (!can_share_cells<decltype(pass.op)>) {
      if (keys.range <= no_label)
        scatter_sorted<Label>(exec, pass, keys, workspace);
      else
        scatter_sorted<std::uint64_t>(exec, pass, keys, workspace);
    }
  }
}

/// Calls `reduce(dense keys)` if there are any results. Unless it `drops` the keys that are outside
/// the range, it then waits, and returns the first of those.
template <class Exec, class Keys, class Reduce>
std::optional<StrayKey> with_dense_keys(const Exec& exec, const Keys& lines, const Shape& values,
                                        std::int64_t range, bool drops, const Reduce& reduce) {
  std::optional<Mailbox<Exec>> strays;
  const DenseKeys<Keys> keys{lines, static_cast<std::uint64_t>(range),
                             drops ? nullptr : strays.emplace().address()};
  const bool has_results = range > 0 && values.lines > 0;
  if (has_results)
    reduce(keys);
  if (drops || (has_results && strays->await(exec, "keyfold::scatter::check") == 0))
    return std::nullopt;
  return find_stray_key(exec, keys, values.length);
}

} // namespace keyfold::detail
