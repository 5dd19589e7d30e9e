#pragma once

#include <keyfold/detail/arguments/types.hpp>
#include <keyfold/detail/dispatch/many.hpp>

namespace keyfold {

/// Reduces each line along an axis. `out` has the shape of `values` without that axis, or with an
/// extent of 1 there, and may lie over them. Given a work space that has served such a call before,
/// it neither allocates nor waits.
template <detail::ExecutionSpace Exec, detail::InputOn<Exec> Values, detail::OutputOn<Exec> Output,
          Operator Op>
void reduce_many(const Exec& exec, const Values& values, const Output& out, const Op& op,
                 const ReduceOptions& options = {}, const Workspace& workspace = {}) {
  detail::require_types<Op, Values, Output>();
  const detail::Region region("keyfold::reduce_many");
  const detail::InputFor<Exec, Op, Values> input("keyfold::reduce_many", values, options.axis);
  detail::reduce_lines(exec, detail::prepare_many(input, out, op, options.accumulate), workspace);
}

/// As `reduce_many`, of the first `lengths(line)` rows alone; a length past the end means all.
/// `lengths` is shaped like `out`. If its type is signed, the call waits to refuse a negative one.
template <detail::ExecutionSpace Exec, detail::InputOn<Exec> Values,
          detail::IntegersOn<Exec> Lengths, detail::OutputOn<Exec> Output, Operator Op>
void reduce_ragged(const Exec& exec, const Values& values, const Lengths& lengths,
                   const Output& out, const Op& op, const ReduceOptions& options = {},
                   const Workspace& workspace = {}) {
  detail::require_types<Op, Values, Output>();
  const detail::Region region("keyfold::reduce_ragged");
  const detail::InputFor<Exec, Op, Values> input("keyfold::reduce_ragged", values, options.axis);
  auto many = detail::prepare_many(input, out, op, options.accumulate);
  many.pass.cuts.limits = detail::read_limits(exec, input, lengths, 0, workspace);
  detail::reduce_lines(exec, many, workspace);
}

} // namespace keyfold
