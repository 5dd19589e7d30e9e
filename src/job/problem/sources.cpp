#include "job/problem/sources.hpp"

#include <keyfold/error.hpp>

#include <algorithm>
#include <numeric>

namespace keyfold::job {
namespace {

using detail::require;
using hdf5::Shape;
using hdf5::to_string;

bool is_row_vector(const Shape& shape) {
  return shape.size() == 2 && shape[0] == 1 && shape[1] != 1;
}

int find_axis(const Catalog& input, std::size_t index, int number) {
  const Shape& shape = input.part_shape(index);
  const int rank = std::max(1, static_cast<int>(shape.size()));
  if (number < -rank || number >= rank)
    require(false, "there is no --axis ", number, " in ", input.label(index), ", which has shape ",
            to_string(shape));
  return (number + rank) % rank;
}

int find_axis(const Catalog& input, std::size_t index, const std::string& name) {
  const hdf5::Dimensions& names = input.part_dimensions(index);
  const auto count = std::ranges::count(names, name);
  if (count == 1)
    return static_cast<int>(std::ranges::find(names, name) - names.begin());
  std::string all;
  for (const std::string& known : names)
    all += (all.empty() ? "" : ", ") + hdf5::printable(known);
  throw InvalidArgument(detail::concatenate("there is ", count == 0 ? "no" : "more than one",
                                            " --axis ", name, " in ", input.label(index),
                                            names.empty() ? ", whose axes have no names"
                                                          : ", whose dimensions are " + all));
}

} // namespace

std::vector<int> first_axes(std::size_t count) {
  std::vector<int> axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

std::vector<int> Sources::axes_of(std::size_t index) const {
  const Shape& shape = input.part_shape(index);
  if (options.axes.empty()) {
    const bool grouped = key_columns > 0 || options.grouping.has_segments();
    const bool sideways =
        grouped && is_row_vector(shape) && is_row_vector(input.part_shape(grouping_index));
    return {sideways ? 1 : 0};
  }

  std::vector<int> axes;
  axes.reserve(options.axes.size());
  for (const Axis& axis : options.axes)
    axes.push_back(
        std::visit([&](const auto& given) { return find_axis(input, index, given); }, axis));
  std::sort(axes.begin(), axes.end());
  if (std::adjacent_find(axes.begin(), axes.end()) != axes.end())
    require(false, "--axis names one axis of ", input.label(index), " twice");
  return axes;
}

hdf5::Dimensions Sources::key_dimensions(bool as_vector) const {
  for (std::size_t index = grouping_index; index < grouping_index + key_columns; ++index) {
    const hdf5::Dimensions& names = input.part_dimensions(index);
    const Shape& shape = input.part_shape(index);
    if (!names.empty())
      return as_vector ? hdf5::Dimensions{names[std::ranges::max_element(shape) - shape.begin()]}
                       : names;
  }
  return {};
}

} // namespace keyfold::job
