#include "job/problem/part_join.hpp"

#include "job/base/layout.hpp"
#include "job/problem/alignment.hpp"
#include "job/problem/key_axes.hpp"
#include "job/sources/parts.hpp"

#include <keyfold/error.hpp>

#include <algorithm>

namespace keyfold::job {
namespace {

using detail::concatenate;

/// A dataset by which to tell where the parts were cut, and a source that runs along its axes.
struct Model {
  std::size_t source, dataset;
};

/// Decides for the datasets of one list of files.
class PartJoiner {
public:
  PartJoiner(const Sources& sources, const Communicator& comm, Model model,
             std::vector<std::string>& warnings)
      : sources_(sources),
        request_(sources.input.request()),
        comm_(comm),
        input_(sources.input.datasets()),
        model_(model.dataset),
        names_(input_.part_dimensions(model_)),
        all_names_(sources.input.part_dimensions(model.source)),
        warnings_(warnings) {
    for (const int axis : find_row_axes(model.source))
      if (axis < sources.input.draft(model.source).rank())
        for (const AxisOrigin& origin : sources.input.draft(model.source).origins[axis])
          if (origin.dataset == model_)
            rows_.push_back(origin.axis);
    has_parts_ = compare_axes();
  }

  bool shows_a_cut() const { return !differing_.empty(); }

  void decide() {
    if (!has_parts_)
      return;
    if (differing_.size() > 1)
      return settle(
          concatenate("differ along both ", name(differing_[0]), " and ", name(differing_[1])),
          "give parts that differ along one dimension only");
    const std::vector<int>& likely = differing_.empty() ? unlimited_ : differing_;
    if (likely.size() != 1)
      return warn_of_guess();

    const int axis = likely.front();
    std::vector<std::size_t> repeated;
    for (std::size_t index = 0; index < request_.sources.size(); ++index)
      if (has_same_files(index) && !axis_in(index, axis) &&
          (std::ranges::count(rows_, axis) == 0 ||
           !find_axes(input_.part_dimensions(index), all_names_).empty()))
        repeated.push_back(index);
    for (const std::size_t index : repeated) {
      if (is_same_in_all_parts(input_.open(index, 0), comm_))
        continue;
      if (differing_.empty())
        return warn_of_guess();
      const std::string path = hdf5::printable(request_.sources[index].path);
      return settle(concatenate("differ along ", name(axis), ", but also in ", path,
                                ", which lacks that dimension"),
                    concatenate("take it from one file, as in FILE:", path,
                                ", or give each part a call of its own"));
    }

    for (const std::size_t index : repeated)
      input_.keep_one_part(index);
    for (std::size_t index = 0; index < request_.sources.size(); ++index)
      if (const auto own = axis_in(index, axis); own && has_same_files(index))
        input_.join_along(index, *own);
  }

private:
  std::vector<int> find_row_axes(std::size_t source) const {
    const bool has_keys = sources_.key_columns > 0;
    if (sources_.options.values.empty())
      return first_axes(sources_.input.part_shape(source).size());
    const bool flattens = has_keys && keys_have_axes(sources_);
    const bool follows_keys = flattens ? sources_.options.verb == Verb::reduce
                                       : has_keys && sources_.options.axes.empty();
    if (!follows_keys)
      return sources_.axes_of(source);
    std::vector<int> named =
        find_axes(sources_.key_dimensions(!flattens), sources_.input.part_dimensions(source));
    if (!named.empty())
      return named;
    return flattens ? first_axes(sources_.input.part_shape(sources_.grouping_index).size())
                    : sources_.axes_of(source);
  }

  /// Returns whether several parts have values.
  bool compare_axes() {
    const auto all =
        examine_parts<hdf5::PartAxis>(comm_, input_.part_count(model_), [&](std::size_t part) {
          return input_.part_axes(model_, part);
        });
    for (int axis = 0; axis < std::ssize(names_); ++axis) {
      hdf5::PartAxis first;
      bool differs = false;
      for (std::size_t at = axis; at < all.size(); at += names_.size()) {
        const hdf5::PartAxis& own = all[at];
        if (own.extent == 0)
          continue;
        first = first.extent == 0 ? own : first;
        differs |= own.extent != first.extent || (own.coordinates != first.coordinates &&
                                                  own.coordinates != 0 && first.coordinates != 0);
      }
      if (differs)
        differing_.push_back(axis);
      // Tiles have an unlimited time too, with the same coordinates in each.
      if (first.is_unlimited && first.coordinates == 0)
        unlimited_.push_back(axis);
    }
    return std::ranges::count_if(all, &hdf5::PartAxis::extent) > std::ssize(names_);
  }

  bool has_same_files(std::size_t index) const {
    return request_.sources[index].file == request_.sources[model_].file;
  }

  /// Where a source has that axis of the model: by name, or else by position.
  std::optional<int> axis_in(std::size_t index, int axis) const {
    const hdf5::Dimensions& own = input_.part_dimensions(index);
    if (index == model_ || (own.empty() && input_.part_shape(index).size() == names_.size()))
      return axis;
    const std::vector<int> found = find_axes({names_[axis]}, own);
    return found.empty() ? std::nullopt : std::optional(found.front());
  }

  // Files are most often cut along their first axis, so rows along that one get the benefit of the
  // doubt.
  void settle(const std::string& conflict, const std::string& remedy) {
    if (rows_.empty() || rows_.front() != 0)
      throw Error(concatenate(subject(), conflict, "; ", remedy));
    warnings_.push_back(concatenate(subject(), conflict, "; they are joined by position"));
  }

  void warn_of_guess() {
    if (!rows_.empty() && rows_.front() != 0 && sources_.options.axes.size() != 1)
      warnings_.push_back(concatenate(subject(), "are joined along ", name(rows_.front()),
                                      ", the first dimension that is reduced, since no "
                                      "coordinates show where they were cut"));
  }

  std::string name(int axis) const { return hdf5::printable(names_[axis]); }
  std::string subject() const {
    return concatenate("the parts of ", hdf5::printable(request_.sources[model_].path), " ");
  }

  const Sources& sources_;
  const hdf5::Request& request_;
  const Communicator& comm_;
  hdf5::Input& input_;
  std::size_t model_;
  hdf5::Dimensions names_, all_names_; // Of the dataset, and of its source.
  bool has_parts_ = false;
  std::vector<int> rows_, differing_, unlimited_; // Axes of the model.
  std::vector<std::string>& warnings_;
};

} // namespace

std::vector<std::string> choose_part_join(const Sources& sources, const Communicator& comm) {
  const hdf5::Input& input = sources.input.datasets();
  const Catalog& catalog = sources.input;
  const auto names_in = [&](const Model& model) -> auto& {
    return input.part_dimensions(model.dataset);
  };
  // Without values, keys take their place if they can be made of datasets with different axes.
  const bool goes_by_keys = sources.options.values.empty();
  std::map<std::string, std::vector<Model>> models; // By their files.
  for (std::size_t index = 0; index < (goes_by_keys ? sources.key_columns : sources.grouping_index);
       ++index)
    for (const std::vector<AxisOrigin>& origins : catalog.draft(index).origins)
      for (const AxisOrigin& origin : origins)
        if (const Model own{index, origin.dataset};
            input.part_count(own.dataset) > 1 && !names_in(own).empty() &&
            !(catalog.is_dataset(index) && (goes_by_keys || names_in(own).size() == 1)) &&
            (names_in(own).size() > 1 || catalog.part_dimensions(index).size() > 1))
          models[catalog.request().sources[own.dataset].file].push_back(own);

  std::vector<std::string> warnings;
  for (const auto& own : models) {
    const Model& first = *std::ranges::max_element(
        own.second, {}, [&](const Model& model) { return names_in(model).size(); });
    std::optional<PartJoiner> joiner(std::in_place, sources, comm, first, warnings);
    for (const Model& other : own.second)
      if (!joiner->shows_a_cut() &&
          !find_axes(names_in(other), catalog.part_dimensions(first.source)).empty() &&
          find_axes(names_in(other), names_in(first)).empty() &&
          PartJoiner(sources, comm, other, warnings).shows_a_cut())
        joiner.emplace(sources, comm, other, warnings);
    joiner->decide();
  }
  return warnings;
}

} // namespace keyfold::job
