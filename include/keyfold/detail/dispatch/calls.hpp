#pragma once

// A verb in two halves. `Input`, `prepare_reduce` and `prepare_scan` check its arguments and make a
// pass of them. They launch no kernel, so the MPI layer can agree on errors before any rank begins.
// `reduce_groups` and `scan_pass` then launch the kernels of that pass.

#include <keyfold/detail/arguments/results.hpp>
#include <keyfold/detail/arguments/rows.hpp>
#include <keyfold/detail/base/assert.hpp>
#include <keyfold/detail/dispatch/passes.hpp>
#include <keyfold/operator.hpp>
#include <keyfold/options.hpp>

namespace keyfold::detail {

/// The most rows whose counts and indices an output can hold, if a `Result` may be one of those.
template <class Result, class Item>
inline constexpr std::int64_t most_rows = INT64_MAX;
template <std::integral Item>
inline constexpr std::int64_t
    most_rows<std::int64_t, Item> = sizeof(Item) < sizeof(std::int64_t)
                                        ? std::int64_t(std::numeric_limits<Item>::max())
                                        : INT64_MAX;
template <class A, class B, class First, class Rest>
inline constexpr std::int64_t most_rows<Pair<A, B>, Pair<First, Rest>> = lesser(most_rows<A, First>,
                                                                                most_rows<B, Rest>);

/// Whether values come from one of our own functors, which can show the views behind it.
template <class Values>
inline constexpr bool reads_views = requires {
  typename decltype(Values::functor)::reads_views;
};

/// A call's values, and which of their axes it works along.
template <class Exec, class Values>
struct Input {
  static constexpr bool may_have_lines = rank_of<Values> > 1;

  const char* call;
  Layout layout;
  int axis;
  Axes axes;
  decltype(input_lines<Exec>(std::declval<const Values&>(), axes)) lines;
  std::array<Layout, 3> sources{}; ///< the memory that the values come from, as far as it is known

  /// Lines are numbered as they lie in memory, or else by their indices, as all ranks can agree on.
  Input(const char* name, const Values& values, int chosen_axis, bool by_strides = true)
      : call(name),
        layout(layout_of<Exec>(values)),
        axis(checked_axis(name, chosen_axis, layout.extents)),
        axes(layout, axis, by_strides),
        lines(input_lines<Exec>(values, axes)) {
    if constexpr (reads_views<Values>)
      values.functor.visit_views(call, axis, [&, next = sources.begin()](const auto& view) mutable {
        *next++ = layout_of<Exec>(view);
      });
    else
      sources[0] = layout;
  }

  /// From a functor that gives whole rows.
  template <class Functor, int Rank>
  requires std::is_same_v<Values, SplitRows<Functor, Rank>>
  Input(const char* name, const Computed<Functor, Rank>& rows, int chosen_axis,
        bool by_strides = true)
      : Input(name, split_rows(rows), chosen_axis, by_strides) {}

  bool overlaps(const Layout& other) const {
    return may_overlap(other, sources[0]) || may_overlap(other, sources[1]) ||
           may_overlap(other, sources[2]);
  }

  std::int64_t length() const { return layout.extents[axis]; }
  Shape shape() const { return axes.shape(layout.extents); }

  void require_rows_of(const Grouping& grouping) const {
    if (grouping.allows_more)
      require(length() >= grouping.rows, call, ": the segments end at row ", grouping.rows,
              ", but values has ", length(), " rows along axis ", axis);
    else
      require(length() == grouping.rows, call, ": keys has ", grouping.rows,
              " rows, but values has ", length(), " along axis ", axis);
  }

  /// A pass that writes results of the type that `Out` holds.
  template <class Out, class Op, class Output>
  auto pass(const Op& op, const Output& output, const Cuts& cuts) const {
    using Bound = BoundTo<Op, item_of<Values>, typename Out::Item>;
    constexpr std::int64_t most = most_rows<typename Bound::Result, typename Out::Item>;
    require(length() <= most, call, ": out holds integers up to ", most, ", but values has ",
            length(), " rows to count or index");
    return Pass<Bound, decltype(lines), Output>{
        detail::bind<item_of<Values>, typename Out::Item>(op),
        lines,
        output,
        shape(),
        axes.lines_are_adjacent(layout),
        cuts};
  }

  template <class Op, class Out>
  auto reduction(const Op& op, const Out& out, const Cuts& cuts, bool accumulate) const {
    auto made = pass<Out>(op, Sink<Out>{.out = out, .accumulate = accumulate}, cuts);
    require(!accumulate || decltype(made.op)::resumable, call,
            ": accumulate is true, but this operator's result is not enough to go on from");
    return made;
  }
};

template <class Exec, class Op, class Values>
using InputFor = Input<Exec, ValuesFor<Op, Values>>;

/// Fused outputs are checked one after another, and against each other.
template <class Output>
class DistinctOutputs {
public:
  explicit DistinctOutputs(const char* call) : call_(call) {}

  void add(const Layout& layout) {
    for (int earlier = 0; earlier < count_; ++earlier)
      require(!may_overlap(layouts_[earlier], layout), call_, ": outputs ", earlier, " and ",
              count_, " overlap");
    layouts_[count_++] = layout;
  }

private:
  const char* call_;
  std::array<Layout, views_in<Output>> layouts_;
  int count_ = 0;
};

/// The lines of an output, or of several, that must each have these extents.
template <class Exec, class Output>
auto distinct_outputs(const char* call, const char* name, const Output& out, const Axes& axes,
                      const Extents& extents) {
  DistinctOutputs<Output> outputs(call);
  return output_lines<Exec>(out, axes, [&](const Layout& layout) {
    require_shape(call, name, layout.extents, extents);
    outputs.add(layout);
    return layout;
  });
}

template <class Exec, class Values, class Output, class Op>
auto prepare_reduce(const Input<Exec, Values>& input, const Grouping& grouping, std::int64_t groups,
                    const Output& out, const Op& op, bool accumulate) {
  input.require_rows_of(grouping);
  DistinctOutputs<Output> outputs(input.call);
  const auto lines = output_lines<Exec>(out, input.axes, [&](const Layout& layout) {
    require_shape(input.call, "out", layout.extents, input.layout.extents.with(input.axis, groups));
    require(!input.overlaps(layout), input.call, ": out overlaps values");
    outputs.add(layout);
    return layout;
  });
  auto pass = input.reduction(op, lines, grouping.cuts, accumulate);
  pass.shape.length = grouping.rows;
  pass.output.group_of_piece = grouping.group_of_piece;
  return pass;
}

template <class Exec, class Values, class Output, class Op>
auto prepare_scan(const Input<Exec, Values>& input, const Output& out, const Op& op) {
  DistinctOutputs<Output> outputs(input.call);
  const auto lines = output_lines<Exec>(out, input.axes, [&](const Layout& layout) {
    require_shape(input.call, "out", layout.extents, input.layout.extents);
    require(layout == input.layout || !input.overlaps(layout), input.call,
            ": out overlaps values without being the same items");
    outputs.add(layout);
    return layout;
  });
  auto pass = input.template pass<std::remove_const_t<decltype(lines)>>(
      op, lines, Cuts::every(input.length(), input.length()));
  static_assert(!is_reproducible_state<typename decltype(pass)::State>,
                "keyfold: Reproducible does not scan sums or statistics of floats");
  return pass;
}

/// Gives the groups that have no rows the operator's identity.
template <class Op, class Out>
struct FillEmptyGroups {
  Op op;
  Sink<Out> sink;
  Shape shape;
  bool adjacent;
  std::int64_t first; ///< in `sink.group_of_piece`
  std::int64_t count;

  KOKKOS_FUNCTION void operator()(std::int64_t task) const {
    if (shape.lines == 1 && sink.is_direct())
      return sink.at({}).put_direct(op, first + task, op.identity());
    const bool one = shape.lines == 1;
    const std::int64_t line = one ? 0 : adjacent ? task % shape.lines : task / count;
    const std::int64_t group = one ? task : adjacent ? task / shape.lines : task % count;
    sink.at(shape.position(line)).put(op, first + group, op.identity());
  }
};

template <class Exec, class Pass>
void fill_empty_groups(const Exec& exec, const Pass& pass, std::int64_t first, std::int64_t count) {
  launch_light("keyfold::reduce::empty_groups", exec, count * pass.shape.lines,
               FillEmptyGroups<decltype(pass.op), decltype(pass.output.out)>{
                   pass.op, pass.output, pass.shape, pass.adjacent, first, count});
}

template <class Exec, class Pass>
void reduce_groups(const Exec& exec, const Pass& pass, const Grouping& grouping,
                   const BoundaryCarries<typename Pass::State>& boundary = {}) {
  KEYFOLD_ASSERT(0 <= grouping.pieces && grouping.pieces <= grouping.groups);
  const std::int64_t empty = grouping.groups - grouping.pieces;
  if (empty > grouping.pieces && !pass.output.accumulate) {
    // It costs less to fill all groups than to look up the empty ones.
    Pass all = pass;
    all.output.group_of_piece = nullptr;
    fill_empty_groups(exec, all, pass.output.foreign, grouping.groups - pass.output.foreign);
  } else {
    fill_empty_groups(exec, pass, grouping.pieces, empty);
  }
  if (grouping.pieces > 0 || boundary.any())
    reduce_pass(exec, pass, grouping.workspace, boundary);
}

template <class Exec, class Pass>
void scan_pass(const Exec& exec, Pass pass, bool exclusive, const Workspace& workspace) {
  if (pass.shape.length == 0)
    return;
  begin_scan(exec, pass, false, workspace);
  finish_scan(exec, pass, exclusive);
}

} // namespace keyfold::detail
