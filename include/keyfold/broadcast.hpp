#pragma once

#include <keyfold/detail/arguments/types.hpp>
#include <keyfold/detail/dispatch/broadcast.hpp>

namespace keyfold {

/// Gives each row of `out` the value of its group. `values` has the shape of `out`, with the axis
/// cut to `plan.size()`. Rows in no group keep what they hold. It neither allocates nor waits.
template <detail::ExecutionSpace Exec, detail::PlanOn<Exec> Plan, detail::InputOn<Exec> Values,
          detail::WritableOn<Exec> Output>
void broadcast(const Exec& exec, const Plan& plan, const Values& values, const Output& out,
               const BroadcastOptions& options = {}) {
  detail::require_item_holds<detail::item_of<Values>, detail::item_of<Output>>();
  const detail::Region region("keyfold::broadcast");
  const detail::Grouping& grouping = grouping_of(plan, detail::Internal{});
  const detail::Input<Exec, Output> rows("keyfold::broadcast", out, options.axis);
  detail::broadcast_pieces(
      exec, detail::prepare_broadcast(exec, rows, grouping, grouping.groups, values, out));
}

} // namespace keyfold
