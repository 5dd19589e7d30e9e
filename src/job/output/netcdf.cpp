#include "job/output/netcdf.hpp"

#include <algorithm>
#include <cmath>

namespace keyfold::job {
namespace {

using Role = Result::Role;

/// Calls `visit` with boxes that together hold this rank's share of a shape.
template <class Visit>
void for_each_own_box(const Shape& shape, const Communicator& comm, Visit visit) {
  const Layout flat = one_line(shape);
  const Range mine = split(flat.rows(), comm.rank(), comm.size());
  for (Range rows{mine.begin, mine.begin}; rows.end < mine.end;) {
    rows = {rows.end,
            rows.end + flat.fit(rows.end, std::min<std::int64_t>(4096, mine.end - rows.end))};
    visit(flat.window(whole(shape), rows));
  }
}

std::int64_t longest_string_of(const Source& strings, Meter& meter) {
  std::int64_t longest = 0;
  meter.agree(Phase::read, [&] {
    HostBox read;
    for_each_own_box(strings.shape(), meter.comm(), [&](const Box& box) {
      read.read(*strings.term(), box, Scalar::string);
      for (const std::string& text :
           std::span(static_cast<const std::string*>(read.items()), hdf5::element_count(box.count)))
        longest = larger(longest, std::ssize(text));
    });
  });
  return join_all(meter.comm(), longest, larger);
}

} // namespace

NetcdfFormat::NetcdfFormat(const std::vector<Result>& results, const Catalog& catalog, Meter& meter,
                           std::vector<std::string>& warnings)
    : results_(results), meter_(meter) {
  // Results choose their names first, since those are the ones that users have given.
  for (const Result& result : results) {
    hdf5::OutputDataset dataset = result.dataset;
    if (result.role != Role::other)
      dataset.path = detail::concatenate("/", unused_name(result.name));
    add(std::move(dataset));
    stored_.back().shape = stored_shape(result, results);
  }
  const auto key_columns = std::ranges::count(results, Role::keys, &Result::role);
  for (const Result& result : results)
    if (result.role == Role::keys)
      add_keys(result, key_columns == 1 || result.grid_stride > 0);
  for (int index = 0; index < std::ssize(results); ++index)
    if (results[index].role == Role::row_counts || results[index].role == Role::values)
      add_values(index, catalog, warnings);
  for (int index = 0; index < std::ssize(stored_); ++index)
    make_storable(index);
}

void NetcdfFormat::add(hdf5::OutputDataset dataset) {
  stored_.push_back(dataset);
  written_.push_back(std::move(dataset));
}

std::string NetcdfFormat::unused_name(const std::string& wanted) {
  std::string name = wanted;
  for (int number = 2; !names_.insert(name).second; ++number)
    name = detail::concatenate(wanted, "_", number);
  return name;
}

// Axes of one name that differ in their `identity`, such as slices of it, get a dimension each.
std::string NetcdfFormat::dimension_for(const std::string& wanted, const Shape& identity) {
  std::string& name = dimensions_[{wanted, identity}];
  return name.empty() ? name = unused_name(wanted) : name;
}

void NetcdfFormat::add_keys(const Result& keys, bool is_dimension) {
  const auto index = static_cast<int>(&keys - results_.data());
  const std::string name = stored_[index].path.substr(1);
  const std::string dimension = is_dimension ? name : dimension_for("group", {});
  if (std::ranges::count(group_dimensions_, dimension) == 0)
    group_dimensions_.push_back(dimension);
  group_coordinates_ += is_dimension ? "" : name + " ";
  stored_[index].dimensions = {dimension};
  if (!keys.dataset.element.names.empty())
    stored_[index].element = written_[index].element = element_of_names(keys.dataset.element);
  if (!keys.bins)
    return;

  const std::string bounds = unused_name(name + "_bounds");
  stored_[index].element = written_[index].element = {Scalar::float64};
  stored_[index].attributes = keys.units_of_bins;
  stored_[index].attributes.push_back({"bounds", bounds});
  bounds_[index] = static_cast<int>(stored_.size());
  add({.path = "/" + bounds,
       .element = {Scalar::float64},
       .shape = {keys.dataset.shape.front(), 2},
       .dimensions = {dimension, dimension_for("bounds", {})}});
}

void NetcdfFormat::add_values(int index, const Catalog& catalog,
                              std::vector<std::string>& warnings) {
  const Result& result = results_[index];
  hdf5::Dimensions dimensions;
  std::string coordinates = result.has_groups ? group_coordinates_ : "";
  if (result.role == Role::values) {
    const Source& source = result.values->source;
    const bool keeps_rows = !result.has_groups &&
                            result.dataset.shape.size() == source.shape().size() &&
                            !result.has_places;
    const hdf5::Dimensions& given = source.description().dimensions;
    hdf5::Dimensions by_axis(source.shape().size());
    std::vector<int> axes;
    for (int axis = 0; axis < std::ssize(by_axis); ++axis) {
      if (!keeps_rows && result.values->layout.is_row_axis(axis))
        continue;
      const auto& origins = source.term()->outline().origins[axis];
      const AxisOrigin origin = origins.empty() || given.empty() ? AxisOrigin() : origins.front();
      // No variable can have one dimension twice.
      const std::int64_t repeats =
          given.empty() ? 0 : std::count(given.begin(), given.begin() + axis, given[axis]);
      by_axis[axis] = dimension_for(given.empty() ? detail::concatenate("dim_", axis) : given[axis],
                                    {source.shape()[axis], origin.start, origin.step, repeats});
      dimensions.push_back(by_axis[axis]);
      axes.push_back(axis);
    }
    const auto [own, is_new] = coordinates_of_values_.try_emplace(result.values);
    if (is_new && !given.empty())
      for (OpenCoordinate& coordinate : open_coordinates(source, axes, catalog, meter_, warnings))
        own->second += add_coordinate(std::move(coordinate), by_axis);
    coordinates += own->second;
  }

  if (result.has_groups && group_dimensions_.empty())
    group_dimensions_ = {dimension_for("group", {})};
  if (result.has_groups)
    dimensions.insert(dimensions.begin() + result.group_axis, group_dimensions_.begin(),
                      group_dimensions_.end());
  if (result.has_places)
    dimensions.push_back(dimension_for("place", {result.dataset.shape.back()}));
  hdf5::OutputDataset& stored = stored_[index];
  stored.dimensions = dimensions;
  if (!coordinates.empty())
    stored.attributes.push_back({"coordinates", coordinates.substr(0, coordinates.size() - 1)});
  if (is_float(stored.element.scalar))
    stored.attributes.push_back({"_FillValue", double{NAN}});
}

// Returns its name with a space after it, or nothing for that of a dimension.
std::string NetcdfFormat::add_coordinate(OpenCoordinate coordinate,
                                         const hdf5::Dimensions& by_axis) {
  const Source& source = coordinate.source;
  hdf5::Dimensions dimensions;
  for (const int axis : coordinate.axes)
    dimensions.push_back(by_axis[axis]);
  const bool is_of_dimension =
      source.description().dimensions == hdf5::Dimensions{source.name().name};
  std::string& name = coordinate_names_[{source.name().name, dimensions}];
  if (name.empty()) {
    name = is_of_dimension ? dimensions.front() : unused_name(source.name().name);
    hdf5::Element element = source.element();
    if (element.scalar == Scalar::string)
      element.string_bytes = longest_string_of(source, meter_);
    coordinates_.emplace_back(static_cast<int>(stored_.size()), source);
    add({"/" + name, element, source.shape(), std::move(coordinate.attributes), "", dimensions});
  }
  return is_of_dimension ? "" : name + " ";
}

// netCDF has no bool, float16 or complex. Its enums are left alone, since few readers know them.
void NetcdfFormat::make_storable(int index) {
  hdf5::OutputDataset& stored = stored_[index];
  Scalar& scalar = stored.element.scalar;
  stored.element.names.clear();
  if (scalar == Scalar::boolean) {
    scalar = Scalar::int8;
    stored.attributes.push_back({"dtype", "bool"}); // by which xarray restores it
  } else if (scalar == Scalar::float16) {
    scalar = written_[index].element.scalar = Scalar::float32;
  } else if (is_complex(scalar)) {
    scalar = scalar == Scalar::complex64 ? Scalar::float32 : Scalar::float64;
    stored.shape.push_back(2);
    stored.dimensions.push_back(dimension_for("complex", {}));
  }
}

void NetcdfFormat::write(const writers::Block& block, writers::BlockSink& sink) const {
  const Result& result = results_[block.dataset];
  if (result.role != Role::keys || (!result.bins && result.dataset.element.names.empty()))
    return sink.write(block);
  const std::span keys(static_cast<const std::int64_t*>(block.values), block.box.count.front());
  if (!result.bins) {
    std::vector<std::string> names;
    for (const std::int64_t key : keys)
      names.push_back(name_of(result.dataset.element, key));
    return sink.write({block.dataset, block.box, Scalar::string, names.data()});
  }
  std::vector<double> centres, bounds;
  for (const std::int64_t bin : keys) {
    centres.push_back(centre_of(*result.bins, bin));
    bounds.insert(bounds.end(), {result.bins->edge(bin), result.bins->edge(bin + 1)});
  }
  sink.write({block.dataset, block.box, Scalar::float64, centres.data()});
  sink.write({bounds_.at(block.dataset),
              {{block.box.start.front(), 0}, {std::ssize(keys), 2}},
              Scalar::float64,
              bounds.data()});
}

void NetcdfFormat::write_coordinates(writers::BlockSink& sink) const {
  HostBox read;
  for (const auto& coordinate : coordinates_) {
    Term& term = *coordinate.second.term();
    for_each_own_box(term.shape(), meter_.comm(), [&](const Box& box) {
      read.read(term, box, term.scalar());
      sink.write({coordinate.first, box, term.scalar(), read.items()});
    });
  }
}

} // namespace keyfold::job
