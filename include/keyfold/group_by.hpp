#pragma once

#include <keyfold/groups.hpp>
#include <keyfold/reduce.hpp>

namespace keyfold {

/// Reduces all rows with equal keys, and returns the ascending keys and their results in new views.
/// It keeps no plan, and so reads and writes less than `find_groups` and `reduce`. Waits.
template <detail::ExecutionSpace Exec, detail::GroupKeysOn<Exec> Keys, detail::InputOn<Exec> Values,
          Operator Op>
auto group_by(const Exec& exec, const Keys& keys, const Values& values, const Op& op,
              const GroupOptions<detail::item_of<Keys>>& options = {},
              const Workspace& workspace = {}) {
  const char* const call = "keyfold::group_by";
  const detail::Region region(call);
  const detail::Input<Exec, Values> input(call, values, options.axis);
  const detail::Input<Exec, Keys> key(call, keys, 0);
  input.require_rows_of({.rows = key.length(), .workspace = workspace});

  using KeysView = typename Groups<detail::item_of<Keys>, Exec>::keys_view;
  KeysView group_keys;
  detail::GroupFinder finder(call, exec, key.lines, key.length(), options, workspace);
  detail::Members members = finder.find([&](std::int64_t groups) {
    group_keys = detail::allocate<KeysView>(exec, "keyfold::groups::keys", groups);
    return group_keys.data();
  });
  const auto results = detail::allocate_reduced<Op>(exec, input, members.groups);
  detail::reduce_members(
      exec,
      detail::prepare_reduce(input, detail::rows_of(members), members.groups, results, op, false),
      members);
  finder.check();
  return Keyed<KeysView, std::remove_const_t<decltype(results)>>{group_keys, results};
}

} // namespace keyfold
