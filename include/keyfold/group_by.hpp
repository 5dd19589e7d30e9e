#pragma once

#include <keyfold/detail/arguments/types.hpp>
#include <keyfold/groups.hpp>
#include <keyfold/reduce.hpp>

namespace keyfold {

/// Reduces all rows with equal keys, and returns the ascending keys and their results in new views.
/// The keys are a vector, or a std::tuple of vectors, for which a tuple of views is returned.
/// It keeps no plan, and so reads and writes less than `find_groups` and `reduce`. Waits.
template <detail::ExecutionSpace Exec, detail::GroupKeysOn<Exec> Keys, detail::InputOn<Exec> Values,
          Operator Op>
auto group_by(const Exec& exec, const Keys& keys, const Values& values, const Op& op,
              const GroupOptions<detail::item_of<Keys>>& options = {},
              const Workspace& workspace = {}) {
  detail::require_types<Op, Values>();
  const char* const call = "keyfold::group_by";
  const detail::Region region(call);
  const detail::InputFor<Exec, Op, Values> input(call, values, options.axis);
  const std::int64_t rows = detail::count_keys<Exec>(call, keys);
  input.require_rows_of({.rows = rows, .workspace = workspace});

  using KeysView = typename Groups<detail::item_of<Keys>, Exec>::keys_view;
  Keyed<KeysView, decltype(detail::allocate_reduced<Op>(exec, input, 0))> results;
  const auto room_for_keys = [&](std::int64_t groups) {
    return results.keys =
               detail::allocate_keys<KeysView>(exec, "keyfold::groups::keys", groups, &workspace);
  };
  const auto reduce_rows = [&](detail::Members& members) {
    results.values = detail::allocate_reduced<Op>(exec, input, members.groups, &workspace);
    detail::reduce_members<decltype(input)::may_have_lines>(
        exec,
        detail::prepare_reduce(input, detail::rows_of(members), members.groups, results.values, op,
                               false),
        members);
  };
  detail::find_members(call, exec, keys, rows, options, workspace, room_for_keys, reduce_rows);
  return results;
}

} // namespace keyfold
