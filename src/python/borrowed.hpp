#pragma once

#include "runtime/plans/arrays/mirror.hpp"

#include <pybind11/pybind11.h>

namespace keyfold::python {

namespace py = pybind11;
using detail::require;
using runtime::Scalar;

/// The items of a Python array, lent through the buffer protocol or DLPack for as long as this
/// lives. Where kernels cannot reach them, they are copied.
class Borrowed {
public:
  using Shape = std::vector<std::int64_t>;

  /// Errors call it by its `name`.
  Borrowed(const char* name, const py::object& object, bool is_written = false);

  const py::object& object() const { return object_; }
  Scalar type() const { return type_; }
  const Shape& shape() const { return shape_; }
  const Shape& strides() const { return strides_; } ///< In items.
  int rank() const { return static_cast<int>(shape_.size()); }

  void require_shape(const Shape& expected) const;
  /// Kokkos's views, which some verbs go through, have no negative strides.
  void require_ascending() const;
  bool may_overlap(const Borrowed& other) const;
  bool has_the_items_of(const Borrowed& other) const;

  /// As kernels see it. With `has_places`, its last axis is that of each result's places. With
  /// `lacks_axis`, it gets an axis of one row.
  runtime::Array along(int axis, bool has_places = false, bool lacks_axis = false) const;

  /// Hands back what kernels have written.
  void store() { mirror_.store(); }

private:
  struct Buffer {
    Py_buffer view{};

    Buffer() = default;
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;
    ~Buffer() { PyBuffer_Release(&view); }
  };

  bool borrow_buffer(bool is_written);
  bool borrow_tensor();

  const char* name_;
  py::object object_;
  Buffer buffer_; // Either of these gives the items back when it goes.
  py::object capsule_;
  std::byte* first_ = nullptr;
  Scalar type_ = Scalar::float64;
  Shape shape_, strides_;
  std::int64_t bytes_below_ = 0; ///< The first item, which negative strides step down from.
  std::int64_t bytes_ = 0;       ///< From the lowest item to the end of the highest.
  std::byte* reached_ = nullptr;
  runtime::Mirror mirror_;
};

} // namespace keyfold::python
