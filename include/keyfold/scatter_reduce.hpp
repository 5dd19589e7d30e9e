#pragma once

#include <keyfold/detail/arguments/key_columns.hpp>
#include <keyfold/detail/arguments/types.hpp>
#include <keyfold/detail/scatter/dispatch.hpp>

namespace keyfold {
namespace detail {

template <class Exec, class Values, class Keys, class Output, class Op>
auto prepare_scatter(const Input<Exec, Values>& input, const Keys& keys, const Output& out,
                     const Op& op, const ScatterOptions& options, const Workspace& workspace) {
  auto pass = prepare_reduce(
      input, {.rows = count_keys<Exec>(input.call, keys), .workspace = workspace},
      layout_of<Exec>(first_view(out)).extents[input.axis], out, op, options.accumulate);
  require_apart<Exec>(input.call, "out", out, "keys", keys);
  return pass;
}

/// The error for a key outside the range names the `rank`, if there is one.
template <bool ManyLines, class Exec, class Pass, class Keys>
void scatter_rows(const char* call, const Exec& exec, const Pass& pass, const Keys& keys,
                  std::int64_t range, Outside outside, const Workspace& workspace,
                  std::optional<int> rank = {}) {
  const auto stray =
      with_dense_keys(exec, key_lines<Exec>(keys), pass.shape, range, outside == Outside::drop,
                      [&](const auto& dense) { scatter<ManyLines>(exec, pass, dense, workspace); });
  if (stray)
    throw InvalidArgument(
        concatenate(call, ": keys holds ", +static_cast<item_of<Keys>>(stray->slot), " in row ",
                    stray->row, rank ? concatenate(" of rank ", *rank) : "",
                    ", but out has results only for keys from 0 to below ", range));
}

} // namespace detail

/// Reduces the rows whose key is i into result i, with no plan: for keys that are new at each call.
/// `out` has the shape of `values`, except that its extent along the axis is the range of the keys.
/// A result that has no rows is the operator's identity. With `Outside::drop`, and a work space
/// that has served such a call before, it neither allocates nor waits.
template <detail::ExecutionSpace Exec, detail::IntegerKeysOn<Exec> Keys,
          detail::InputOn<Exec> Values, detail::OutputOn<Exec> Output, Operator Op>
void scatter_reduce(const Exec& exec, const Keys& keys, const Values& values, const Output& out,
                    const Op& op, const ScatterOptions& options = {},
                    const Workspace& workspace = {}) {
  detail::require_types<Op, Values, Output>();
  const char* const call = "keyfold::scatter_reduce";
  const detail::Region region(call);
  const detail::InputFor<Exec, Op, Values> input(call, values, options.axis);
  detail::scatter_rows<detail::InputFor<Exec, Op, Values>::may_have_lines>(
      call, exec, detail::prepare_scatter(input, keys, out, op, options, workspace), keys,
      detail::layout_of<Exec>(detail::first_view(out)).extents[input.axis], options.outside,
      workspace);
}

} // namespace keyfold
