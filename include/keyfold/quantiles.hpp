#pragma once
// Exact quantiles and counts of distinct values, of integers and floats. All these calls wait, and
// take room for two copies of the values from the plan or the work space.

#include <keyfold/detail/selection/calls.hpp>
#include <keyfold/options.hpp>

#include <vector>

namespace keyfold {

/// The quantiles of each group of any plan, as numpy's with its default method: `{0.5}` is the
/// median. `out` is shaped as for `reduce`, with one more, last, axis for the fractions. A group
/// with no values gets NaN, and so does one with a NaN unless that is skipped.
template <detail::ExecutionSpace Exec, detail::AnyPlanOn<Exec> Plan, detail::InputOn<Exec> Values,
          detail::QuantilesOn<Exec> Output>
void quantiles(const Exec& exec, const Plan& plan, const Values& values, const Output& out,
               const std::vector<double>& fractions, const SelectOptions& options = {}) {
  detail::select_in_plan("keyfold::quantiles", exec, plan, values, options.axis,
                         detail::quantiles_into(out, fractions, options.skip_nan));
}

/// The same of each line along an axis. `out` is shaped as for `reduce_many`, with one more axis.
template <detail::ExecutionSpace Exec, detail::InputOn<Exec> Values,
          detail::QuantilesOn<Exec> Output>
void quantiles_many(const Exec& exec, const Values& values, const Output& out,
                    const std::vector<double>& fractions, const SelectOptions& options = {},
                    const Workspace& workspace = {}) {
  detail::select_in_lines("keyfold::quantiles_many", exec, values, options.axis, workspace,
                          detail::quantiles_into(out, fractions, options.skip_nan));
}

/// How many different values each group of any plan has. All NaNs count as one unless they are
/// skipped, and -0 equals 0. `out` is shaped as for `reduce`.
template <detail::ExecutionSpace Exec, detail::AnyPlanOn<Exec> Plan, detail::InputOn<Exec> Values,
          detail::WritableOn<Exec> Output>
void count_distinct(const Exec& exec, const Plan& plan, const Values& values, const Output& out,
                    const SelectOptions& options = {}) {
  detail::select_in_plan("keyfold::count_distinct", exec, plan, values, options.axis,
                         detail::distinct_counts_into(out, options.skip_nan));
}

/// The same of each line along an axis. `out` is shaped as for `reduce_many`.
template <detail::ExecutionSpace Exec, detail::InputOn<Exec> Values,
          detail::WritableOn<Exec> Output>
void count_distinct_many(const Exec& exec, const Values& values, const Output& out,
                         const SelectOptions& options = {}, const Workspace& workspace = {}) {
  detail::select_in_lines("keyfold::count_distinct_many", exec, values, options.axis, workspace,
                          detail::distinct_counts_into(out, options.skip_nan));
}

} // namespace keyfold
