#include "job/problem/alignment.hpp"

#include <keyfold/error.hpp>

#include <algorithm>

namespace keyfold::job {

using detail::concatenate;
using hdf5::Dimensions;

void refuse_shapes(const Source& a, const Source& b, const std::string& rule) {
  throw Error(concatenate(a.label(), " has shape ", hdf5::to_string(a.shape()), " and ", b.label(),
                          " has shape ", hdf5::to_string(b.shape()), ", but ", rule));
}

bool have_same_parts(const Source& a, const Source& b) { return a.name().file == b.name().file; }

// Equal totals are not enough: rows would be paired with those of another part.
void check_parts_agree(const Source& a, const Source& b) {
  const auto& in_a = a.part_starts();
  const auto& in_b = b.part_starts();
  if (!have_same_parts(a, b) || in_a.size() != in_b.size() || in_a.size() <= 2)
    return;
  for (std::size_t end = 1; end < in_a.size(); ++end) {
    const std::int64_t first = in_a[end - 1];
    if (in_a[end] != in_b[end])
      throw Error(concatenate("in input ", end, " of ", in_a.size() - 1, ", ", a.name().path,
                              " has ", in_a[end] - first, " rows but ", b.name().path, " has ",
                              in_b[end] - first, " (", (in_a[end] > in_b[end] ? a : b).label(first),
                              ")"));
  }
}

std::vector<int> find_axes(const Dimensions& own, const Dimensions& all) {
  std::vector<int> axes;
  for (const std::string& name : own) {
    if (std::ranges::count(all, name) != 1 || std::ranges::count(own, name) != 1)
      return {};
    axes.push_back(static_cast<int>(std::ranges::find(all, name) - all.begin()));
  }
  std::ranges::sort(axes);
  return axes;
}

Dimensions names_of(std::span<const int> axes, const Dimensions& all) {
  Dimensions names;
  for (const int axis : axes) {
    if (axis >= std::ssize(all))
      return {};
    names.push_back(all[axis]);
  }
  return names;
}

std::optional<Source> open_by_name(Catalog& input, std::size_t index, const Dimensions& wanted,
                                   int axis) {
  const Dimensions& own = input.part_dimensions(index);
  const auto order = hdf5::order_by_name(own, wanted);
  if (own.empty() || own.size() != wanted.size() || !order)
    return std::nullopt;
  return input.open(index, (*order)[axis]).transposed(*order);
}

void check_dimensions_agree(const Source& source, const Source& other, std::span<const int> axes,
                            std::vector<std::string>& warnings) {
  const Dimensions& own = source.description().dimensions;
  const Dimensions& all = other.description().dimensions;
  const Dimensions paired = names_of(axes, all);
  if (own.size() != paired.size())
    return;
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (own[i] == paired[i] || (source.shape()[i] == 1 && other.shape()[axes[i]] == 1))
      continue;
    const std::string mismatch = concatenate(
        source.label(), " runs along ", hdf5::printable(own[i]), ", but is paired with axis ",
        axes[i], " of ", other.label(), ", which is ", hdf5::printable(paired[i]));
    const auto found = std::ranges::find(all, own[i]);
    detail::require(found == all.end(), mismatch, "; ", hdf5::printable(own[i]), " is its --axis ",
                    found - all.begin());
    if (have_same_parts(source, other))
      warnings.push_back(mismatch);
  }
}

} // namespace keyfold::job
