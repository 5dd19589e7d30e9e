#include "job/problem/conditions.hpp"

#include <algorithm>

namespace keyfold::job {
namespace {

Source open_like(const Sources& sources, std::size_t index, const Target& target, bool has_keys) {
  const hdf5::Dimensions& own = sources.input.part_dimensions(index);
  const auto is_known = [&](const std::string& name) {
    return std::ranges::count(target.model.description().dimensions, name) > 0;
  };
  const bool goes_by_name = has_distinct_names(own) && std::ranges::any_of(own, is_known);
  if (const auto fitted = (goes_by_name ? fit_by_name : fit_by_place)(sources.input, index, target))
    return *fitted;
  throw Error(detail::concatenate("--where ", sources.input.label(index), " has shape ",
                                  hdf5::to_string(sources.input.part_shape(index), own),
                                  ", but must be shaped like the ",
                                  has_keys ? "keys" : "reduced axes", ", ",
                                  hdf5::to_string(target.shape(), target.dimensions()),
                                  "; --values 'where(CONDITION, X)' leaves out single values"));
}

} // namespace

void open_conditions(const Sources& sources, Problem& problem) {
  const bool has_keys = !problem.keys.empty();
  for (std::size_t i = 0; i < sources.options.conditions.size(); ++i) {
    const std::size_t index = sources.conditions_index + i;
    if (!has_keys && problem.values.empty()) {
      const Source rows = sources.input.truth_of(sources.input.open_vector(index));
      if (i > 0 && rows.shape() != problem.conditions.front().source.shape())
        refuse_shapes(problem.conditions.front().source, rows, "conditions must have one shape");
      problem.conditions.push_back({rows, one_line(rows.shape())});
      continue;
    }
    const Operand& model = has_keys ? problem.keys.front() : problem.values.front();
    const Target target{model.source, has_keys ? first_axes(model.source.shape().size())
                                               : model.layout.row_axes()};
    const Source rows = sources.input.truth_of(open_like(sources, index, target, has_keys));
    check_parts_agree(rows, model.source);
    if (problem.values.empty())
      check_dimensions_agree(rows, model.source, target.axes, problem.warnings);
    for (const Operand& values : problem.values) {
      if (!has_keys && values.layout.row_extents() != rows.shape())
        refuse_shapes(rows, values.source, "--where must be shaped like the reduced axes");
      check_dimensions_agree(rows, values.source,
                             problem.keys_per_line ? target.axes : values.layout.row_axes(),
                             problem.warnings);
    }
    problem.conditions.push_back({rows, has_keys ? model.layout : one_line(rows.shape())});
  }
}

} // namespace keyfold::job
