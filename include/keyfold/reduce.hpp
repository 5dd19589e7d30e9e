#pragma once

#include <keyfold/detail/arguments/types.hpp>
#include <keyfold/detail/dispatch/calls.hpp>
#include <keyfold/detail/plan/runs_into.hpp>
#include <keyfold/runs.hpp>

namespace keyfold {

/// Reduces the rows of each group of a plan. `out` has the shape of `values`, with the axis cut to
/// `plan.size()`, and may not overlap them. After a first call, it neither allocates nor waits.
template <detail::ExecutionSpace Exec, detail::PlanOn<Exec> Plan, detail::InputOn<Exec> Values,
          detail::OutputOn<Exec> Output, Operator Op>
void reduce(const Exec& exec, const Plan& plan, const Values& values, const Output& out,
            const Op& op, const ReduceOptions& options = {}) {
  detail::require_types<Op, Values, Output>();
  const detail::Region region("keyfold::reduce");
  const detail::Grouping& grouping = grouping_of(plan, detail::Internal{});
  const detail::InputFor<Exec, Op, Values> input("keyfold::reduce", values, options.axis);
  detail::reduce_groups(
      exec, detail::prepare_reduce(input, grouping, grouping.groups, out, op, options.accumulate),
      grouping);
}

/// What the calls that allocate return: `auto [keys, sums] = ...`.
template <class Keys, class Values>
struct Keyed {
  Keys keys;
  Values values;
};

namespace detail {

template <class Op, class Exec, class Values>
auto allocate_reduced(const Exec& exec, const Input<Exec, Values>& input, std::int64_t groups,
                      const Workspace* workspace = nullptr) {
  return allocate_results<result_t<Op, item_of<Values>>, Values>(
      exec, "keyfold::reduce::results", input.layout.extents.with(input.axis, groups), workspace);
}

inline void require_fresh_output(const char* call, const ReduceOptions& options) {
  require(!options.accumulate, call, ": accumulate is true, but the call allocates its output");
}

} // namespace detail

/// Reduces each run of equal adjacent keys, and returns the runs' keys and results in new views.
/// The keys are a vector, or a std::tuple of vectors, for which a tuple of views is returned. Waits
/// for the number of runs.
template <detail::ExecutionSpace Exec, detail::AnyKeysOn<Exec> Keys, detail::InputOn<Exec> Values,
          Operator Op>
auto reduce_by_key(const Exec& exec, const Keys& keys, const Values& values, const Op& op,
                   const ReduceOptions& options = {}, const Workspace& workspace = {}) {
  detail::require_types<Op, Values>();
  detail::require_comparable<Keys>();
  const detail::Region region("keyfold::reduce_by_key");
  const detail::InputFor<Exec, Op, Values> input("keyfold::reduce_by_key", values, options.axis);
  const std::int64_t rows = detail::count_keys<Exec>(input.call, keys);
  detail::require_fresh_output(input.call, options);
  input.require_rows_of({.rows = rows, .workspace = workspace});

  const auto grouping = detail::group_key_runs(exec, keys, rows, workspace);
  using KeysView = detail::KeyViews<detail::key_of<Keys>, Exec>;
  const auto run_keys =
      detail::allocate_keys<KeysView>(exec, "keyfold::runs::keys", grouping.groups, &workspace);
  const auto results = detail::allocate_reduced<Op>(exec, input, grouping.groups, &workspace);
  auto pass = detail::prepare_reduce(input, grouping, grouping.groups, results, op, false);
  pass.output.fresh = true;
  if (rows > 0)
    detail::reduce_pass(exec, pass, workspace, {},
                        detail::key_errand(exec, grouping, keys, run_keys, true));
  return Keyed<KeysView, std::remove_const_t<decltype(results)>>{run_keys, results};
}

/// The same into the caller's views, which have room for a run of each row. `count` is a view of
/// rank 0, of a 32- or 64-bit integer, and gets the number of runs; the items past those keep what
/// they hold. Given a work space that has served such a call before, it neither allocates nor
/// waits.
template <detail::ExecutionSpace Exec, detail::AnyKeysOn<Exec> Keys, detail::InputOn<Exec> Values,
          detail::OutputOn<Exec> KeysOutput, detail::OutputOn<Exec> Output,
          detail::CountOn<Exec> Count, Operator Op>
void reduce_by_key_into(const Exec& exec, const Keys& keys, const Values& values,
                        const KeysOutput& keys_out, const Output& values_out, const Count& count,
                        const Op& op, const ReduceOptions& options = {},
                        const Workspace& workspace = {}) {
  detail::require_types<Op, Values, Output>();
  detail::require_comparable<Keys>();
  static_assert(detail::AnyKeysOn<KeysOutput, Exec> &&
                    std::is_same_v<detail::key_of<Keys>, detail::key_of<KeysOutput>>,
                "keyfold: keys_out must be a vector of the keys' type, or one for each column");
  const char* const call = "keyfold::reduce_by_key_into";
  const detail::Region region(call);
  const detail::InputFor<Exec, Op, Values> input(call, values, options.axis);
  const std::int64_t rows = detail::count_keys<Exec>(call, keys);
  detail::Grouping runs{.rows = rows, .groups = rows, .pieces = rows, .workspace = workspace};
  const std::int64_t room =
      detail::layout_of<Exec>(detail::first_view(values_out)).extents[input.axis];
  auto pass = detail::prepare_reduce(input, runs, room, values_out, op, options.accumulate);
  detail::require_room<Exec>(call, rows, keys_out, room, count);
  detail::require_apart<Exec>(call, "keys_out", keys_out, "keys", keys);
  detail::require_apart<Exec>(call, "keys_out", keys_out, "values", values);
  detail::require_apart<Exec>(call, "keys_out", keys_out, "values_out", values_out);
  detail::require_apart<Exec>(call, "values_out", values_out, "keys", keys);

  pass.cuts = runs.cuts = detail::flag_and_count_runs(
      exec, detail::key_lines<Exec>(keys), rows, detail::equality_of<Keys>(detail::EqualKeys{}),
      workspace, detail::count_at(count.data()));
  if (rows > 0)
    detail::reduce_pass(exec, pass, workspace, {},
                        detail::key_errand(exec, runs, keys, keys_out, false));
}

} // namespace keyfold
