#pragma once

#include <keyfold/mpi/detail/select.hpp>
#include <keyfold/quantiles.hpp>

namespace keyfold {

/// The quantiles of a plan's groups across ranks. `values` has this rank's rows, and `out` receives
/// its groups. A rank needs room for all the values of those.
template <detail::ExecutionSpace Exec, mpi::detail::AnySplitPlanOn<Exec> Plan,
          detail::InputOn<Exec> Values, detail::QuantilesOn<Exec> Output>
void quantiles(const Exec& exec, const Plan& plan, const Values& values, const Output& out,
               const std::vector<double>& fractions, const SelectOptions& options = {}) {
  mpi::detail::select_in_split_plan("keyfold::quantiles", exec, plan, values, options.axis,
                                    detail::quantiles_into(out, fractions, options.skip_nan));
}

/// The same for their numbers of different values.
template <detail::ExecutionSpace Exec, mpi::detail::AnySplitPlanOn<Exec> Plan,
          detail::InputOn<Exec> Values, detail::WritableOn<Exec> Output>
void count_distinct(const Exec& exec, const Plan& plan, const Values& values, const Output& out,
                    const SelectOptions& options = {}) {
  mpi::detail::select_in_split_plan("keyfold::count_distinct", exec, plan, values, options.axis,
                                    detail::distinct_counts_into(out, options.skip_nan));
}

namespace mpi {

/// The quantiles of lines that are split across ranks along the axis. Every rank gets all results,
/// and none needs room for much more than its even share of the values.
template <detail::ExecutionSpace Exec, detail::InputOn<Exec> Values,
          detail::QuantilesOn<Exec> Output>
void quantiles_many(const Communicator& comm, const Exec& exec, const Values& values,
                    const Output& out, const std::vector<double>& fractions,
                    const SelectOptions& options = {}, const Workspace& workspace = {}) {
  detail::select_in_split_lines("keyfold::mpi::quantiles_many", comm, exec, values, options.axis,
                                workspace,
                                detail::quantiles_into(out, fractions, options.skip_nan));
}

/// The same for their numbers of different values.
template <detail::ExecutionSpace Exec, detail::InputOn<Exec> Values,
          detail::WritableOn<Exec> Output>
void count_distinct_many(const Communicator& comm, const Exec& exec, const Values& values,
                         const Output& out, const SelectOptions& options = {},
                         const Workspace& workspace = {}) {
  detail::select_in_split_lines("keyfold::mpi::count_distinct_many", comm, exec, values,
                                options.axis, workspace,
                                detail::distinct_counts_into(out, options.skip_nan));
}

} // namespace mpi
} // namespace keyfold
