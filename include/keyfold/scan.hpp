#pragma once

#include <keyfold/detail/arguments/key_columns.hpp>
#include <keyfold/detail/arguments/types.hpp>
#include <keyfold/detail/dispatch/calls.hpp>
#include <keyfold/detail/plan/flag_runs.hpp>

namespace keyfold {

// In every scan `out` has the shape of `values`, and may be the very same view.

/// Scans the rows of each run or segment. Rows in none get the operator's identity. After a first
/// call, it neither allocates nor waits.
template <detail::ExecutionSpace Exec, detail::PlanOn<Exec> Plan, detail::InputOn<Exec> Values,
          detail::OutputOn<Exec> Output, Operator Op>
void scan(const Exec& exec, const Plan& plan, const Values& values, const Output& out, const Op& op,
          const ScanOptions& options = {}) {
  detail::require_types<Op, Values, Output>();
  const detail::Region region("keyfold::scan");
  const detail::Grouping& grouping = grouping_of(plan, detail::Internal{});
  const detail::InputFor<Exec, Op, Values> input("keyfold::scan", values, options.axis);
  input.require_rows_of(grouping);
  auto pass = detail::prepare_scan(input, out, op);
  pass.cuts = grouping.cuts;
  detail::scan_pass(exec, pass, options.exclusive, grouping.workspace);
}

/// Scans each whole line along an axis.
template <detail::ExecutionSpace Exec, detail::InputOn<Exec> Values, detail::OutputOn<Exec> Output,
          Operator Op>
void scan_many(const Exec& exec, const Values& values, const Output& out, const Op& op,
               const ScanOptions& options = {}, const Workspace& workspace = {}) {
  detail::require_types<Op, Values, Output>();
  const detail::Region region("keyfold::scan_many");
  const detail::InputFor<Exec, Op, Values> input("keyfold::scan_many", values, options.axis);
  detail::scan_pass(exec, detail::prepare_scan(input, out, op), options.exclusive, workspace);
}

namespace detail {

template <class Exec, class Values, class Keys>
void require_keys_fit(const Input<Exec, Values>& input, const Keys& keys) {
  if constexpr (AnyKeysOn<Keys, Exec>) {
    const std::int64_t rows = count_keys<Exec>(input.call, keys);
    require(rows == input.length(), input.call, ": keys has ", rows, " rows, but values has ",
            input.length(), " along axis ", input.axis);
  } else {
    require_shape(input.call, "keys", layout_of<Exec>(keys).extents, input.layout.extents);
  }
}

template <class Exec, class Values, class Keys>
Cuts flag_keys(const Exec& exec, const Input<Exec, Values>& input, const Keys& keys,
               const Workspace& workspace) {
  if constexpr (AnyKeysOn<Keys, Exec>)
    return flag_runs(exec, key_lines<Exec>(keys), input.length(), equality_of<Keys>(EqualKeys{}),
                     workspace);
  else
    return flag_runs_of_lines(exec, input_lines<Exec>(keys, input.axes), input.shape(),
                              input.axes.lines_are_adjacent(layout_of<Exec>(keys)), EqualKeys{},
                              workspace);
}

} // namespace detail

/// Scans each run of equal adjacent keys. `keys` is one vector for all lines or a std::tuple of
/// such columns, or has the shape of `values`, so that each line has runs of its own. All keys are
/// read first: `out` may lie over them. Given a work space that has served such a call before, it
/// neither allocates nor waits.
template <detail::ExecutionSpace Exec, detail::InputOrColumnsOn<Exec> Keys,
          detail::InputOn<Exec> Values, detail::OutputOn<Exec> Output, Operator Op>
void scan_by_key(const Exec& exec, const Keys& keys, const Values& values, const Output& out,
                 const Op& op, const ScanOptions& options = {}, const Workspace& workspace = {}) {
  detail::require_types<Op, Values, Output>();
  detail::require_comparable<Keys>();
  const detail::Region region("keyfold::scan_by_key");
  const detail::InputFor<Exec, Op, Values> input("keyfold::scan_by_key", values, options.axis);
  detail::require_keys_fit(input, keys);
  auto pass = detail::prepare_scan(input, out, op);
  pass.cuts = detail::flag_keys(exec, input, keys, workspace);
  detail::scan_pass(exec, pass, options.exclusive, workspace);
}

} // namespace keyfold
