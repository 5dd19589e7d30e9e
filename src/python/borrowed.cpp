#include "python/borrowed.hpp"

#include "runtime/plans/lifetime.hpp"

#include <dlpack/dlpack.h>

#include <algorithm>

namespace keyfold::python {
namespace {

/// `kind` is as numpy's dtype has it.
Scalar scalar_of(const char* name, char kind, std::int64_t bytes) {
  constexpr std::string_view kinds = "biiiiuuuufffcc"; // of each Scalar
  for (std::size_t i = 0; i < kinds.size(); ++i)
    if (kinds[i] == kind && size_of(static_cast<Scalar>(i)) == bytes)
      return static_cast<Scalar>(i);
  throw py::type_error(detail::concatenate(
      name, " must hold bool, integers, or floats or complex numbers of up to 64 bits a part"));
}

char kind_of_format(std::string_view format) {
  if (format.starts_with('@') || format.starts_with('='))
    format.remove_prefix(1);
  const auto is_in = [&](std::string_view codes) {
    return format.size() == 1 && codes.find(format) != std::string_view::npos;
  };
  return format.starts_with('Z') ? 'c'
         : is_in("?")            ? 'b'
         : is_in("bhilqn")       ? 'i'
         : is_in("BHILQN")       ? 'u'
         : is_in("efd")          ? 'f'
                                 : '\0';
}

char kind_of_tensor(const DLDataType& type) {
  constexpr std::string_view kinds =
      "iuf  cb"; // by their codes, of which old headers lack the last
  return type.lanes == 1 && type.code < kinds.size() ? kinds[type.code] : '\0';
}

std::string in_words(const Borrowed::Shape& shape) {
  std::string text;
  for (const std::int64_t extent : shape)
    text += (text.empty() ? "" : ", ") + std::to_string(extent);
  return "(" + text + (shape.size() == 1 ? ",)" : ")");
}

} // namespace

Borrowed::Borrowed(const char* name, const py::object& object, bool is_written)
    : name_(name), object_(object) {
  const bool is_on_device = !borrow_buffer(is_written) && borrow_tensor();
  if (is_on_device && !runtime::device_is_apart())
    throw InvalidArgument(detail::concatenate(
        name, " lies on a GPU, but this keyfold was built for ", runtime::back_end()));

  const bool is_empty = std::ranges::count(shape_, 0) > 0;
  bytes_ = is_empty ? 0 : size_of(type_);
  for (int axis = 0; axis < rank(); ++axis) {
    if (is_empty || shape_[axis] == 1) // where a stride may be anything
      strides_[axis] = 1;
    require(!is_written || strides_[axis] != 0, name, " has items that share their memory");
    const std::int64_t reach = is_empty ? 0 : (shape_[axis] - 1) * strides_[axis] * size_of(type_);
    bytes_below_ -= std::min<std::int64_t>(reach, 0);
    bytes_ += std::abs(reach);
  }
  const runtime::Array span{first_ - bytes_below_, Scalar::uint8, {1, {bytes_, 1, 1, 1}}, {1}};
  reached_ = static_cast<std::byte*>(
                 mirror_.attach(span, runtime::device_is_apart() && !is_on_device).data) +
             bytes_below_;
  mirror_.load();
}

// Returns whether it lends one. CuPy's arrays claim to, and then refuse.
bool Borrowed::borrow_buffer(bool is_written) {
  if (PyObject_CheckBuffer(object_.ptr()) == 0)
    return false;
  if (PyObject_GetBuffer(object_.ptr(), &buffer_.view, PyBUF_RECORDS_RO) != 0) {
    PyErr_Clear();
    return false;
  }
  const Py_buffer& view = buffer_.view;
  require(!is_written || view.readonly == 0, name_, " is read-only");
  type_ = scalar_of(name_, kind_of_format(view.format), view.itemsize);
  first_ = static_cast<std::byte*>(view.buf);
  shape_.assign(view.shape, view.shape + view.ndim);
  for (int axis = 0; axis < view.ndim; ++axis) {
    require(shape_[axis] <= 1 || view.strides[axis] % view.itemsize == 0, name_,
            " has strides that are not whole items");
    strides_.push_back(view.strides[axis] / view.itemsize);
  }
  return true;
}

// Returns whether it lies on a GPU. The capsule is never marked as used, so it frees the tensor.
bool Borrowed::borrow_tensor() {
  capsule_ = py::module_::import("keyfold._arrays").attr("capsule_of")(object_);
  const auto* const managed =
      static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule_.ptr(), "dltensor"));
  if (managed == nullptr)
    throw py::error_already_set();
  const DLTensor& tensor = managed->dl_tensor;
  const DLDeviceType device = tensor.device.device_type;
  const bool is_on_device = device != kDLCPU && device != kDLCUDAHost;
  const int ours = runtime::device_number();
  require(!is_on_device || ours < 0 || tensor.device.device_id == ours, name_, " lies on GPU ",
          tensor.device.device_id, ", but keyfold runs on GPU ", ours);
  type_ = scalar_of(name_, kind_of_tensor(tensor.dtype), tensor.dtype.bits / 8);
  first_ = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  shape_.assign(tensor.shape, tensor.shape + tensor.ndim);
  strides_.resize(tensor.ndim);
  for (std::int64_t axis = tensor.ndim - 1, packed = 1; axis >= 0; packed *= shape_[axis--])
    strides_[axis] = tensor.strides != nullptr ? tensor.strides[axis] : packed;
  return is_on_device;
}

void Borrowed::require_shape(const Shape& expected) const {
  if (shape_ != expected)
    throw InvalidArgument(detail::concatenate(name_, " has shape ", in_words(shape_),
                                              ", but must have ", in_words(expected)));
}

void Borrowed::require_ascending() const {
  require(bytes_below_ == 0, name_, " must not have negative strides");
}

bool Borrowed::may_overlap(const Borrowed& other) const {
  const std::byte* const low = first_ - bytes_below_;
  const std::byte* const other_low = other.first_ - other.bytes_below_;
  return std::less{}(low, other_low + other.bytes_) && std::less{}(other_low, low + bytes_);
}

bool Borrowed::has_the_items_of(const Borrowed& other) const {
  return first_ == other.first_ && type_ == other.type_ && strides_ == other.strides_;
}

runtime::Array Borrowed::along(int axis, bool has_places, bool lacks_axis) const {
  const int own_axes = rank() - (has_places ? 1 : 0);
  const int axes = own_axes + (lacks_axis ? 1 : 0);
  require(axes >= 1 && axes <= detail::max_rank, name_, " has ", axes,
          " axes, but must have from 1 to ", detail::max_rank);
  runtime::Array array{reached_, type_, {axes}, {}, axis, has_places ? strides_.back() : 1};
  for (int own = 0; own < own_axes; ++own) {
    const int place = own + (lacks_axis && own >= axis ? 1 : 0);
    array.extents.sizes[place] = shape_[own];
    array.strides[place] = strides_[own];
  }
  return array;
}

} // namespace keyfold::python
