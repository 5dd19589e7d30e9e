#include "job/problem/key_axes.hpp"

#include <algorithm>

namespace keyfold::job {
namespace {

using detail::concatenate;
using detail::require;
using hdf5::to_string;

bool leads(const Shape& head, const Shape& shape) {
  return head.size() <= shape.size() && std::equal(head.begin(), head.end(), shape.begin());
}

// In the order of `names` if they have those, and otherwise in the first column's.
void open_keys_with_axes(const Sources& sources, Problem& problem, const hdf5::Dimensions& names,
                         int joined, const std::vector<int>& row_axes) {
  const int rank = static_cast<int>(sources.input.part_shape(sources.grouping_index).size());
  for (std::size_t column = 0; column < sources.key_columns; ++column) {
    const std::size_t index = sources.grouping_index + column;
    const bool has_axis = joined < std::ssize(sources.input.part_shape(index));
    auto keys = open_by_name(sources.input, index, names, joined);
    if (!keys && column > 0)
      keys = open_by_name(sources.input, index, problem.keys[0].source.description().dimensions,
                          joined);
    add_keys(problem, keys ? *keys : sources.input.open(index, has_axis ? joined : 0), row_axes,
             rank);
  }
}

// It may leave out an axis of extent 1, which changes no group.
void check_axis_names_all(const Sources& sources, const Source& keys, std::size_t index,
                          const std::vector<int>& axes) {
  if (sources.options.axes.empty())
    return;
  const std::vector<int> given = sources.axes_of(index);
  bool fits = std::ranges::includes(axes, given);
  std::string all;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    fits &= keys.shape()[i] == 1 || std::ranges::binary_search(given, axes[i]);
    all += concatenate(i > 0 ? "," : "", axes[i]);
  }
  require(fits, "the keys ", keys.label(), " have shape ", to_string(keys.shape()),
          ", and reduce groups over all their axes; give --axis ", all, " or no --axis");
}

// Keys of several axes are flattened. Their dimensions may lie on any of the values' axes, and
// the first values give the order of the rows. Without names they are the leading axes.
void open_flattened(const Sources& sources, Problem& problem) {
  const std::size_t rank = sources.input.part_shape(sources.grouping_index).size();
  const std::size_t model = sources.options.values.empty() ? sources.grouping_index : 0;
  const auto key_axes_in = [&](std::size_t index) {
    const auto axes =
        find_axes(sources.key_dimensions(false), sources.input.part_dimensions(index));
    return axes.size() == rank ? axes : first_axes(rank);
  };
  const std::vector<int> model_axes = key_axes_in(model);
  const hdf5::Dimensions names = names_of(model_axes, sources.input.part_dimensions(model));
  // A lone --axis can choose another of them to join the parts along.
  const auto chosen = sources.options.axes.size() == 1
                          ? std::ranges::find(model_axes, sources.axes_of(model).front())
                          : model_axes.end();
  const int joined = chosen == model_axes.end() ? 0 : static_cast<int>(chosen - model_axes.begin());
  open_keys_with_axes(sources, problem, names, joined, first_axes(rank));

  const Source& keys = problem.keys.front().source;
  const bool axis_joins_parts = joined > 0 && sources.options.inputs.size() > 1;
  if (sources.options.values.empty() && !axis_joins_parts)
    check_axis_names_all(sources, keys, model, model_axes);
  for (std::size_t index = 0; index < sources.options.values.size(); ++index) {
    const std::vector<int> axes = key_axes_in(index);
    if (!axis_joins_parts)
      check_axis_names_all(sources, keys, index, axes);
    hdf5::Dimensions wanted = sources.input.part_dimensions(index);
    for (std::size_t i = 0; i < names.size() && axes.back() < std::ssize(wanted); ++i)
      wanted[axes[i]] = names[i];
    const auto by_name = open_by_name(sources.input, index, wanted, axes[joined]);
    const Source values = by_name ? *by_name : sources.input.open(index, axes[joined]);
    if (axes.back() >= std::ssize(values.shape()) ||
        Layout(values.shape(), axes).row_extents() != keys.shape())
      refuse_shapes(keys, values,
                    "such keys must be shaped like the values' leading axes, or like those "
                    "whose names they have");
    check_parts_agree(keys, values);
    problem.values.push_back({values, Layout(values.shape(), axes)});
  }
}

void open_per_line(const Sources& sources, Problem& problem) {
  problem.keys_per_line = true;
  const int axis = sources.axes_of(0).front();
  const int rank = static_cast<int>(sources.input.part_shape(sources.grouping_index).size());
  require(axis < rank, "--axis ", axis, " is not an axis of the keys ",
          sources.options.grouping.keys().front().source.text(), ", which have shape ",
          to_string(sources.input.part_shape(sources.grouping_index)));
  open_keys_with_axes(sources, problem,
                      names_of(first_axes(rank), sources.input.part_dimensions(0)), axis, {axis});

  const Source& keys = problem.keys.front().source;
  for (std::size_t index = 0; index < sources.options.values.size(); ++index) {
    require(sources.axes_of(index).front() == axis, "--axis is another axis for ",
            sources.options.values[index].text(), " than for ", sources.options.values[0].text());
    const Source values = sources.input.open(index, axis);
    if (!leads(keys.shape(), values.shape()))
      refuse_shapes(keys, values, "such keys must be shaped like the values' leading axes");
    check_parts_agree(keys, values);
    problem.values.push_back({values, Layout(values.shape(), {axis}, rank)});
  }
}

} // namespace

bool keys_have_axes(const Sources& sources) {
  const Shape& keys = sources.input.part_shape(sources.grouping_index);
  if (!is_vector(keys))
    return true;
  if (keys.size() > 1 && sources.input.has_placed_axes(sources.grouping_index))
    return true;
  if (keys.size() < 2 || sources.options.values.empty())
    return false;
  if (sources.options.axes.size() > 1)
    return true;
  const Shape& values = sources.input.part_shape(0);
  return leads(keys, values) && values[sources.axes_of(0).front()] != hdf5::element_count(keys);
}

void open_with_key_axes(const Sources& sources, Problem& problem) {
  if (sources.options.verb == Verb::scan)
    open_per_line(sources, problem);
  else
    open_flattened(sources, problem);
}

void add_keys(Problem& problem, const Source& keys, const std::vector<int>& row_axes,
              int leading_axes) {
  if (!problem.keys.empty()) {
    const Source& first = problem.keys.front().source;
    if (keys.shape() != first.shape())
      refuse_shapes(first, keys, "the columns of a key must have one shape");
    check_parts_agree(first, keys);
  }
  problem.keys.push_back({keys, Layout(keys.shape(), row_axes, leading_axes)});
}

} // namespace keyfold::job
