#include "hdf5/detail/meaning/conventions.hpp"

#include "hdf5/detail/meaning/netcdf.hpp"
#include "hdf5/detail/objects/attributes.hpp"
#include "hdf5/times.hpp"

#include <algorithm>

namespace keyfold::hdf5 {
namespace {

bool gives_unit(const std::string& name) {
  constexpr std::string_view names[] = {
      // CF, NeXus, H5MD, NWB, OSIRIS
      "units", "unit", "Units", "Unit", "UNITS", "calendar", "conversion",
      // openPMD
      "unitSI", "unitDimension",
      // Gadget and AREPO
      "to_cgs", "a_scaling", "h_scaling", "length_scaling", "mass_scaling", "velocity_scaling",
      // SWIFT and EAGLE
      "a-scale exponent", "h-scale exponent", "Expression for physical CGS units",
      "CGSConversionFactor", "aexp-scale-exponent", "h-scale-exponent"};
  return std::find(std::begin(names), std::end(names), name) != std::end(names) ||
         name.starts_with("Conversion factor to ") ||
         (name.starts_with("U_") && name.ends_with(" exponent"));
}

bool is_set(hid_t object, const std::string& name) {
  const std::vector<long double> numbers = read_attribute(object, name).numbers;
  return numbers.size() == 1 && numbers.front() != 0;
}

} // namespace

bool is_constant_record(hid_t group) {
  return has_attribute(group, "value") && has_attribute(group, "shape");
}

bool is_categorical(hid_t group) {
  return read_attribute(group, "encoding-type").text() == "categorical";
}

bool is_nullable(hid_t group) {
  return read_attribute(group, "encoding-type").text().starts_with("nullable-");
}

std::optional<std::string> categories_beside(const Location& dataset) {
  const std::string group = parent_of(dataset.path);
  if (dataset.members.empty() && has_attribute(dataset.object, "categories"))
    if (const std::string list = group + "/__categories/" + last_step(dataset.path);
        try_to_locate(dataset.file, list))
      return list;
  if (dataset.members.size() == 1 &&
      read_attribute(dataset.object, dataset.members[0] + "_meta").text() == "category")
    return group + "/meta/" + dataset.members[0] + "/meta/table/values";
  return std::nullopt;
}

bool are_time_units(const Attributes& units) {
  return text_of(units, "units").find(" since ") != std::string::npos || parse_time_units(units);
}

bool holds_times(hid_t dataset, const std::vector<std::string>& members, const Attributes& units) {
  const auto names_a_time = [&](const std::string& attribute) {
    const std::string type = read_attribute(dataset, attribute).text();
    return type.starts_with("datetime64") || type.starts_with("timedelta64");
  };
  if (!members.empty())
    return names_a_time(members[0] + "_dtype") || names_a_time(members[0] + "_kind");
  return are_time_units(units) || names_a_time("dtype") || names_a_time("value_type") ||
         names_a_time("kind");
}

std::optional<Shape> stand_in_shape(hid_t dataset) {
  return is_set(dataset, "MATLAB_empty") ? std::optional(Shape{0}) : std::nullopt;
}

void refuse_placeholder(hid_t dataset) {
  if (is_bare_dimension(dataset))
    fail("it is a netCDF dimension, which has a length but no values");
  if (is_set(dataset, "MATLAB_object_decode"))
    fail("it is a MATLAB ", read_attribute(dataset, "MATLAB_class").text(),
         " object, whose numbers only refer to its contents");
}

Attributes unit_attributes(hid_t object) {
  Attributes units;
  // NWB's unit applies after `conversion` and `offset`, and an offset does not survive a sum.
  if (has_attribute(object, "conversion") && is_set(object, "offset"))
    return units;
  for (const std::string& name : attribute_names(object)) {
    if (!gives_unit(name))
      continue;
    const AttributeValues values = read_attribute(object, name);
    const std::vector<double> numbers(values.numbers.begin(), values.numbers.end());
    if (values.texts.size() == 1)
      units.push_back({name, values.text()});
    else if (!values.texts.empty())
      units.push_back({name, values.texts});
    else if (numbers.size() == 1)
      units.push_back({name, numbers.front()});
    else if (!numbers.empty())
      units.push_back({name, numbers});
  }
  return units;
}

int sparse_major_axis(const Location& object) {
  if (object.is_dataset())
    return -1;
  // AnnData before 0.7 has the second attribute.
  const std::string kind = read_attribute(object.object, "encoding-type").text() +
                           read_attribute(object.object, "h5sparse_format").text();
  return kind.starts_with("csr") ? 0 : kind.starts_with("csc") ? 1 : -1;
}

} // namespace keyfold::hdf5
