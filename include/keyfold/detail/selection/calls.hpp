#pragma once
// The verbs of selection in two halves, as in dispatch/calls.hpp.

#include <keyfold/detail/dispatch/many.hpp>
#include <keyfold/detail/selection/arrange.hpp>
#include <keyfold/detail/selection/results.hpp>
#include <keyfold/detail/tables/reduce.hpp>

namespace keyfold::detail {

/// A view that `Exec` can write, which may have one axis more than any values.
template <class View, class Exec>
concept QuantilesOn = AnyView<View> && has_rank<View, 1, max_rank + 1> && can_reach<Exec, View> &&
    std::is_floating_point_v<typename View::value_type>;

/// Stands for the number of groups where each line is one.
inline constexpr std::int64_t whole_lines = -1;

/// A call whose arguments have been checked. `Put` is the kernel that writes its results.
template <class AnyLines, class Put>
struct SelectionCall {
  using Code = typename AnyLines::Item;

  CodeSource<AnyLines> source;
  Questions questions;
  HighestCode highest_code;
  Put put;
  std::int64_t most_rows = INT64_MAX; ///< that its output can count

  void require_room_for(const char* call, std::int64_t rows) const {
    require(rows <= most_rows, call, ": out holds integers up to ", most_rows, ", but values has ",
            rows, " rows to count");
  }

  /// Writes the results of `count` groups from `first_group` on, whose answers begin with that
  /// of `first_sample`.
  template <class Exec>
  void write(const Exec& exec, const Answers& answers, std::int64_t first_sample,
             std::int64_t first_group, std::int64_t count) const {
    Put kernel = put;
    kernel.answers = answers;
    kernel.first = first_sample;
    kernel.out.lines.data += first_group * kernel.out.lines.stride;
    launch_range("keyfold::select::results", exec, count * source.shape.lines, kernel);
  }

  /// The first `skipped` groups have no results. Waits.
  template <class Exec>
  void run(const Exec& exec, const ArrangedSamples<Code>& arranged, const Workspace& workspace,
           std::int64_t skipped = 0, std::int64_t first_group = 0) const {
    const Samples& samples = arranged.samples;
    Selection<Exec, Code> selection(exec, questions, highest_code, samples.count(), workspace);
    selection.answer(samples, arranged.arrays);
    write(exec, selection.answers(), skipped * samples.lines, first_group,
          samples.groups - skipped);
  }
};

template <class Value>
HighestCode highest_code_of(bool skips_nan) {
  return !Floating<Value> ? HighestCode::number
         : skips_nan      ? HighestCode::skipped_nan
                          : HighestCode::nan;
}

inline void require_fractions(const char* call, const std::vector<double>& fractions) {
  for (const double fraction : fractions)
    require(fraction >= 0 && fraction <= 1, call, ": fractions holds ", fraction,
            ", but each must be from 0 to 1");
}

template <class Put, class Exec, class Values, class T>
auto prepare_selection(const Input<Exec, Values>& input, std::int64_t groups, T* out, Layout layout,
                       std::int64_t step, Questions questions, bool skips_nan) {
  static_assert(GroupKey<item_of<Values>>,
                "keyfold: quantiles and distinct counts need real numbers of up to 64 bits, and "
                "take no weights");
  if (groups == whole_lines)
    layout = one_per_line(input, "out", layout);
  else
    require_shape(input.call, "out", layout.extents, input.layout.extents.with(input.axis, groups));
  using Codes = EncodedLines<decltype(input.lines)>;
  return SelectionCall<Codes, Put>{
      {{input.lines}, input.shape(), input.axes.lines_are_adjacent(input.layout)},
      std::move(questions),
      highest_code_of<item_of<Values>>(skips_nan),
      {{}, 0, {lines_at(out, layout, input.axes), input.shape(), step}}};
}

template <class Exec, class Values, class Output>
auto prepare_quantiles(const Input<Exec, Values>& input, std::int64_t groups, const Output& out,
                       const std::vector<double>& fractions, bool skips_nan) {
  using T = typename Output::value_type;
  constexpr int last = view_rank<Output> - 1;
  require_fractions(input.call, fractions);
  require(out.extent(last) == fractions.size(), input.call, ": the last axis of out has ",
          out.extent(last), " items, but fractions has ", fractions.size());
  Layout leading{.extents = {last}};
  for (int axis = 0; axis < last; ++axis) {
    leading.extents.sizes[axis] = out.extent(axis);
    leading.strides[axis] = out.stride(axis);
  }
  return prepare_selection<PutQuantiles<item_of<Values>, T>>(
      input, groups, out.data(), leading, out.stride(last), {fractions}, skips_nan);
}

template <class Exec, class Values, class Output>
auto prepare_distinct_counts(const Input<Exec, Values>& input, std::int64_t groups,
                             const Output& out, bool skips_nan) {
  using T = typename Output::value_type;
  auto call = prepare_selection<PutDistinctCounts<T>>(
      input, groups, out.data(), layout_of<Exec>(out), 0, {.counts_distinct = true}, skips_nan);
  call.most_rows = most_rows<std::int64_t, T>;
  call.require_room_for(input.call, input.length());
  return call;
}

/// Runs the call that `prepare(input, groups)` gives, on any plan of one process.
template <class Exec, class Plan, class Values, class Prepare>
void select_in_plan(const char* call, const Exec& exec, const Plan& plan, const Values& values,
                    int axis, const Prepare& prepare) {
  const Region region(call);
  const InputFor<Exec, Sum, Values> input(call, values, axis);
  if constexpr (GroupsOn<Plan, Exec>) {
    Members& members = members_of(plan, Internal{});
    input.require_rows_of(rows_of(members));
    const auto prepared = prepare(input, members.groups);
    prepared.run(exec, arrange(exec, prepared.source, members), members.workspace);
  } else {
    const Grouping& grouping = grouping_of(plan, Internal{});
    input.require_rows_of(grouping);
    const auto prepared = prepare(input, grouping.groups);
    const Workspace& workspace = grouping.workspace;
    prepared.run(exec,
                 arrange(exec, prepared.source, bounds_of(exec, grouping, workspace), workspace),
                 workspace);
  }
}

template <class Exec, class Values, class Prepare>
void select_in_lines(const char* call, const Exec& exec, const Values& values, int axis,
                     const Workspace& workspace, const Prepare& prepare) {
  const Region region(call);
  const InputFor<Exec, Sum, Values> input(call, values, axis);
  const auto prepared = prepare(input, whole_lines);
  prepared.run(exec, arrange(exec, prepared.source, {.rows = input.length()}, workspace),
               workspace);
}

/// The two ways to prepare, for the functions above.
template <class Output>
auto quantiles_into(const Output& out, const std::vector<double>& fractions, bool skips_nan) {
  return [&out, &fractions, skips_nan](const auto& input, std::int64_t groups) {
    return prepare_quantiles(input, groups, out, fractions, skips_nan);
  };
}

template <class Output>
auto distinct_counts_into(const Output& out, bool skips_nan) {
  return [&out, skips_nan](const auto& input, std::int64_t groups) {
    return prepare_distinct_counts(input, groups, out, skips_nan);
  };
}

} // namespace keyfold::detail
