#pragma once

// Reductions of whole lines.

#include <keyfold/detail/dispatch/calls.hpp>
#include <keyfold/detail/plan/segment_bounds.hpp>

namespace keyfold::detail {

/// The layout of an argument with one item for each line, given an axis of one if it has none.
template <class Input>
Layout one_per_line(const Input& input, const char* name, const Layout& layout) {
  const Extents& values = input.layout.extents;
  if (layout.extents == values.with(input.axis, 1))
    return layout;
  require_shape(input.call, name, layout.extents, values.without(input.axis));
  return layout.with_new_axis(input.axis);
}

template <class Pass>
struct ManyPass {
  Pass pass;
  bool in_place; ///< the output overlaps the values
};

template <class Exec, class Values, class Output, class Op>
auto prepare_many(const Input<Exec, Values>& input, const Output& out, const Op& op,
                  bool accumulate) {
  bool in_place = false;
  DistinctOutputs<Output> outputs(input.call);
  const auto lines = output_lines<Exec>(out, input.axes, [&](const Layout& layout) {
    const Layout full = one_per_line(input, "out", layout);
    in_place = in_place || input.overlaps(layout);
    outputs.add(layout);
    return full;
  });
  require(!in_place || (AnyView<Output> && !accumulate), input.call,
          ": out overlaps values, which fused operators and accumulate do not allow");
  const auto pass =
      input.reduction(op, lines, Cuts::every(input.length(), input.length()), accumulate);
  return ManyPass<std::remove_const_t<decltype(pass)>>{pass, in_place};
}

/// An array as lines of one row each, in the order of their numbers.
template <class T>
Lines<T> one_for_each_line(T* items, const Shape& shape) {
  return {items, 0, {1, shape.inner, shape.inner * shape.middle}};
}

template <class T>
struct CopyLines {
  const T* from;
  Lines<T> to;
  Shape shape;

  KOKKOS_FUNCTION void operator()(std::int64_t line) const {
    to.at(shape.position(line)).store(0, from[line]);
  }
};

template <class Exec, class Pass>
void reduce_lines(const Exec& exec, const ManyPass<Pass>& many, const Workspace& workspace) {
  Pass pass = many.pass;
  const Shape shape = pass.shape;
  if (shape.length == 0)
    return fill_empty_groups(exec, pass, 0, 1);
  if constexpr (!is_pair<typename decltype(pass.output.out)::Item>) {
    if (many.in_place) {
      using Item = typename decltype(pass.output.out)::Item;
      Item* const results = reserve<Item>(workspace, Buffer::results, exec, shape.lines);
      pass.output.out = one_for_each_line(results, shape);
      reduce_pass(exec, pass, workspace);
      return launch_range("keyfold::reduce_many::copy", exec, shape.lines,
                          CopyLines<Item>{results, many.pass.output.out, shape});
    }
  }
  reduce_pass(exec, pass, workspace);
}

/// Copies the lengths of ragged lines, less the rows before this call's, and finds the least.
template <class Integer>
struct ReadLimits {
  Lines<const Integer> lengths;
  Shape shape;
  std::int64_t first_row;
  std::int64_t* limits;

  KOKKOS_FUNCTION std::int64_t read(std::int64_t line) const {
    const std::int64_t length = as_row(lengths.at(shape.position(line)).load(0));
    limits[line] = greater(length, first_row) - first_row;
    return length;
  }
  KOKKOS_FUNCTION void operator()(std::int64_t line) const { read(line); }
  KOKKOS_FUNCTION void operator()(std::int64_t line, std::int64_t& least) const {
    least = lesser(least, read(line));
  }
};

template <class Exec, class Values, class Lengths>
const std::int64_t* read_limits(const Exec& exec, const Input<Exec, Values>& input,
                                const Lengths& lengths, std::int64_t first_row,
                                const Workspace& workspace) {
  using Integer = item_of<Lengths>;
  const Layout layout = one_per_line(input, "lengths", layout_of<Exec>(lengths));
  const Shape shape = input.shape();
  auto* const limits = reserve<std::int64_t>(workspace, Buffer::limits, exec, shape.lines);
  const ReadLimits<Integer> kernel{lines_at<const Integer>(lengths.data(), layout, input.axes),
                                   shape, first_row, limits};
  if constexpr (std::is_signed_v<Integer>) {
    std::int64_t least = 0;
    launch_reduce("keyfold::reduce_ragged::lengths", exec, shape.lines, kernel,
                  Kokkos::Min<std::int64_t>(least));
    require(least >= 0, input.call, ": lengths holds ", least, ", but none may be below 0");
  } else {
    launch_range("keyfold::reduce_ragged::lengths", exec, shape.lines, kernel);
  }
  return limits;
}

} // namespace keyfold::detail
