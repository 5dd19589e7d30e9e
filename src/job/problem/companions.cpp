#include "job/problem/companions.hpp"

#include <algorithm>

namespace keyfold::job {
namespace {

using hdf5::to_string;

Source open_like(const Sources& sources, const Operand& values, std::size_t index,
                 std::size_t own) {
  const std::vector<int>& axes = values.layout.row_axes();
  const hdf5::Dimensions& names = values.source.description().dimensions;
  const auto joined = static_cast<int>(values.source.joined_axis());
  const auto found = std::ranges::find(axes, joined);
  const int among_rows = found == axes.end() ? 0 : static_cast<int>(found - axes.begin());
  if (const auto like_values = open_by_name(sources.input, own, names, joined))
    return *like_values;
  if (const auto like_rows = open_by_name(sources.input, own, names_of(axes, names), among_rows))
    return *like_rows;

  const Target rows{values.source, axes},
      all{values.source, first_axes(values.source.shape().size())};
  for (const Target* target : {&rows, &all})
    if (const auto fitted = fit_by_name(sources.input, own, *target))
      return *fitted;

  const Shape& stored = sources.input.part_shape(own);
  const bool is_placed = sources.input.has_placed_axes(own);
  if (stored == sources.input.part_shape(index) && !is_placed)
    return sources.input.open(own, joined);
  if (names.empty() || sources.input.part_dimensions(own).empty()) {
    auto fitted = fit_by_place(sources.input, own, rows);
    if (!fitted && stored.size() == all.axes.size())
      fitted = fit_by_place(sources.input, own, all);
    if (fitted)
      return *fitted;
  }
  if (axes.size() == 1 && is_vector(stored) && !is_placed)
    return sources.input.open_vector(own);
  return sources.input.open(own, among_rows < std::ssize(stored) ? among_rows : 0);
}

} // namespace

Companion open_companion(const Sources& sources, Problem& problem, std::size_t index,
                         std::size_t own, const std::string& role) {
  const Operand& values = problem.values[index];
  const Source companion = open_like(sources, values, index, own);
  const Shape of_rows = values.layout.row_extents();
  if (const hdf5::Scalar scalar = companion.element().scalar;
      is_complex(scalar) || scalar == hdf5::Scalar::string)
    throw Error(companion.label() + " holds " + to_string(scalar) + ", but " + role +
                " must be real");
  if (companion.shape() != values.source.shape() && companion.shape() != of_rows)
    refuse_shapes(
        companion, values.source,
        role + " must be shaped like the values, or like the reduced axes: " + to_string(of_rows));
  check_parts_agree(companion, values.source);
  const bool per_row = companion.shape() != values.source.shape();
  check_dimensions_agree(companion, values.source,
                         per_row ? values.layout.row_axes() : first_axes(companion.shape().size()),
                         problem.warnings);
  return {companion, per_row};
}

} // namespace keyfold::job
