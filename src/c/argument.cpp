#include "c/argument.hpp"

#include "c/constants.hpp"

#include <algorithm>

namespace keyfold::c {
namespace {

/// Prints a type as numpy names it.
struct TypeName {
  Scalar type;

  friend std::ostream& operator<<(std::ostream& out, TypeName name) {
    return out << to_string(name.type);
  }
};

/// Prints rows by lines in the caller's order of axes.
struct GivenShape {
  std::int64_t rows;
  std::int64_t lines;
  int axis;

  friend std::ostream& operator<<(std::ostream& out, const GivenShape& shape) {
    const auto [rows, lines, axis] = shape;
    if (axis == 0 && lines == 1)
      return out << rows << (rows == 1 ? " row" : " rows");
    return out << "shape (" << (axis == 0 ? rows : lines) << ", " << (axis == 0 ? lines : rows)
               << ')';
  }
};

Scalar checked_type(const char* call, const char* name, std::int32_t type) {
  require(type == KEYFOLD_INT32 || type == KEYFOLD_INT64 || type == KEYFOLD_FLOAT32 ||
              type == KEYFOLD_FLOAT64,
          call, ": ", name, " has the unknown type ", Spelled{type},
          "; the types are KEYFOLD_INT32, KEYFOLD_INT64, KEYFOLD_FLOAT32 and KEYFOLD_FLOAT64");
  return type == KEYFOLD_INT32     ? Scalar::int32
         : type == KEYFOLD_INT64   ? Scalar::int64
         : type == KEYFOLD_FLOAT32 ? Scalar::float32
                                   : Scalar::float64;
}

runtime::Array checked_array(const char* call, const char* name, const keyfold_array& array,
                             bool speaks_fortran) {
  runtime::Array checked{array.data, checked_type(call, name, array.type), {2}};
  require_axis(call, name, array.axis, speaks_fortran);
  const bool empty = array.extents[0] == 0 || array.extents[1] == 0;
  double items = 1;
  double reach = 0;
  for (const int axis : {0, 1}) {
    const std::int64_t extent = array.extents[axis];
    const std::int64_t stride = extent > 1 && !empty ? array.strides[axis] : 1;
    require(extent >= 0 && stride > 0, call, ": ", name, " has extent ", extent, " and stride ",
            array.strides[axis], " on axis ", axis, ", but needs at least 0 and 1");
    checked.extents.sizes[axis ^ array.axis] = extent;
    checked.strides[axis ^ array.axis] = stride;
    items *= static_cast<double>(extent);
    reach += static_cast<double>(extent) * static_cast<double>(stride);
  }
  const GivenShape shape{checked.extents[0], checked.extents[1], array.axis};
  require(std::max(items, reach) < 0x1p59, call, ": ", name, " of ", shape,
          " is larger than any memory");
  require(empty || array.data != nullptr, call, ": ", name, " is NULL, but has ", shape);
  require(empty || reinterpret_cast<std::uintptr_t>(array.data) % size_of(checked.type) == 0, call,
          ": ", name, " is not aligned for ", TypeName{checked.type});
  return checked;
}

} // namespace

void require_axis(const char* call, const char* name, std::int32_t axis, bool speaks_fortran) {
  require(!speaks_fortran || axis == 0 || axis == 1, call, ": dim is ", std::int64_t{axis} + 1,
          ", but must be 1 or 2");
  require(axis == 0 || axis == 1, call, ": ", name, " has axis ", axis, ", but must have 0 or 1");
}

const char* axis_in_words(std::int32_t axis, bool speaks_fortran) {
  if (speaks_fortran)
    return axis == 0 ? "dim 1" : "dim 2";
  return axis == 0 ? "axis 0" : "axis 1";
}

Argument::Argument(const char* call, const char* name, const keyfold_array& array,
                   const Place& place)
    : call_(call),
      name_(name),
      axis_(array.axis),
      speaks_fortran_(place.speaks_fortran),
      is_staged_(!place.device_pointers && runtime::device_is_apart()),
      array_(checked_array(call, name, array, speaks_fortran_)) {}

std::string Argument::shape_in_words() const {
  return detail::concatenate(GivenShape{rows(), lines(), axis_});
}

void Argument::require_shape(std::int64_t due_rows, std::int64_t due_lines) const {
  require(rows() == due_rows && lines() == due_lines, call_, ": ", name_, " has ",
          GivenShape{rows(), lines(), axis_}, ", but must have ",
          GivenShape{due_rows, due_lines, axis_});
}

void Argument::require_vector() const {
  require(lines() == 1, call_, ": ", name_, " has ", lines(), " lines, but must be one vector");
}

void Argument::require_type_of(Scalar input) const {
  require(type() == input || type() == (is_integer(input) ? Scalar::int64 : Scalar::float64), call_,
          ": ", name_, " is ", TypeName{type()}, ", but the input is ", TypeName{input});
}

void Argument::require_kind(bool integers, int op) const {
  require(is_integer(type()) == integers, call_, ": ", name_, " is ", TypeName{type()},
          ", but for ", Spelled{op}, op == KEYFOLD_SUM ? " with weights" : "", " must be ",
          integers ? "int32 or int64" : "float32 or float64");
}

void Argument::require_distinct_items() const {
  const auto& strides = array_.strides;
  const int inner = strides[1] < strides[0] ? 1 : 0;
  require(rows() < 2 || lines() < 2 ||
              strides[1 - inner] > (array_.extents[inner] - 1) * strides[inner],
          call_, ": ", name_, " has strides ", strides[axis_], " and ", strides[1 - axis_],
          ", which are too short for its ", GivenShape{rows(), lines(), axis_});
}

runtime::Array Argument::reach(runtime::Mirror& mirror, bool is_read) const {
  const runtime::Array reached = mirror.attach(array_, is_staged_);
  if (is_read)
    mirror.load();
  return reached;
}

} // namespace keyfold::c
