#include "hdf5/lookup.hpp"

#include "hdf5/detail/base/cleanup.hpp"
#include "hdf5/detail/meaning/conventions.hpp"
#include "hdf5/detail/reader.hpp"

#include <glob.h>

#include <algorithm>
#include <filesystem>

namespace keyfold::hdf5 {
namespace {

Element element_of_attribute(hid_t type) {
  const std::int64_t bytes = type_bytes(type);
  if (H5Tget_class(type) == H5T_STRING)
    return {Scalar::string};
  if (H5Tget_class(type) == H5T_FLOAT)
    return {bytes <= 4 ? Scalar::float32 : Scalar::float64};
  return {bytes >= 8 && H5Tget_sign(type) == H5T_SGN_NONE ? Scalar::uint64 : Scalar::int64};
}

} // namespace

std::vector<std::string> expand_pattern(const std::string& pattern) {
  std::error_code ignored;
  if (std::filesystem::exists(pattern, ignored))
    return {pattern};
  glob_t matches{};
  std::vector<std::string> files{pattern};
  if (glob(pattern.c_str(), 0, nullptr, &matches) == 0)
    files.assign(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  globfree(&matches);
  return order_parts(std::move(files));
}

std::string absence_of(const std::string& file, const std::string& path) {
  const Silence silence;
  const BlameCrashOn blame(file);
  std::optional<File> opened;
  try {
    const Reader reader(opened.emplace(file), path, true);
  } catch (const NotFound& error) {
    return printable(file) + ": " + error.what();
  } catch (const Error& error) {
    return opened ? "" : printable(file) + ": " + error.what();
  }
  return "";
}

std::optional<StoredAttribute> look_up_attribute(const std::string& file, const std::string& path,
                                                 const std::string& name) {
  const Silence silence;
  const BlameCrashOn blame(file);
  return in_context(file + ":" + path, [&]() -> std::optional<StoredAttribute> {
    std::optional<Location> object;
    try {
      object = locate(File(file), path);
    } catch (const NotFound&) {
      return std::nullopt;
    }
    if (!object->members.empty())
      fail("a member of a compound has no attributes");
    if (!has_attribute(object->object, name))
      fail("it has no attribute '", name, "'", suggest(name, attribute_names(object->object), "@"));
    AttributeValues values = read_attribute(object->object, name);
    if (values.numbers.empty() && values.texts.empty())
      fail("its attribute ", name, " holds neither real numbers nor text");
    const Handle attribute(H5Aopen(object->object, name.c_str(), H5P_DEFAULT));
    return StoredAttribute{element_of_attribute(Handle(H5Aget_type(attribute))),
                           shape_of(Handle(H5Aget_space(attribute))), std::move(values.numbers),
                           std::move(values.texts)};
  });
}

std::optional<SparseFormat> look_up_sparse_format(const std::string& file,
                                                  const std::string& path) {
  const Silence silence;
  const BlameCrashOn blame(file);
  std::optional<Location> group;
  SparseFormat format;
  try {
    group = locate(File(file), path);
    format.major_axis = sparse_major_axis(*group);
  } catch (const Error&) {
    return std::nullopt; // The survey will say why.
  }
  if (format.major_axis < 0)
    return format;
  return in_context(file + ":" + path, [&] {
    const auto shape =
        read_attribute(group->object,
                       has_attribute(group->object, "shape") ? "shape" : "h5sparse_shape")
            .numbers;
    const auto is_extent = [](long double n) {
      return n >= 0 && n <= max_elements && n == std::floor(n);
    };
    if (shape.size() != 2 || !std::ranges::all_of(shape, is_extent))
      fail("it is a sparse matrix, but its attribute shape does not hold two extents");
    format.shape = {static_cast<std::int64_t>(shape[0]), static_cast<std::int64_t>(shape[1])};
    return format;
  });
}

std::vector<Coordinate> coordinates_of(const std::string& file, const std::string& path,
                                       const Dimensions& dimensions) {
  const Silence silence;
  const BlameCrashOn blame(file);
  const Location user = in_context(file + ":" + path, [&] { return locate(File(file), path); });
  std::vector<std::string> names = dimensions;
  std::istringstream listed(read_attribute(user.object, "coordinates").text());
  for (std::string name; listed >> name;)
    if (std::ranges::count(names, name) == 0)
      names.push_back(name);

  std::vector<Coordinate> found;
  DimensionCatalog catalog;
  for (const std::string& name : names) {
    const std::optional<Location> place = locate_around(user, name);
    if (!place || place->file.name() != file)
      continue;
    try {
      const Reader reader(place->file, place->path, false,
                          [&](const Dataset& dataset) { return catalog.describe(dataset); });
      found.push_back({last_step(name), place->path, reader.description().dimensions, {}});
    } catch (const Error&) {
      continue; // A bare dimension, or a type that has no place in a result.
    }
    for (const char* key : {"long_name", "standard_name", "axis", "positive"})
      if (const std::string text = read_attribute(place->object, key).text(); !text.empty())
        found.back().descriptions.push_back({key, text});
  }
  return found;
}

} // namespace keyfold::hdf5
