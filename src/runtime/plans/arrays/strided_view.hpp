#pragma once

// Arrays as the views that the library's public calls take.

#include "runtime/kernels/exec.hpp"

namespace keyfold::runtime {

template <class Data>
using StridedView =
    Kokkos::View<Data, Kokkos::LayoutStride, Exec::memory_space, Kokkos::MemoryUnmanaged>;

template <class T>
StridedView<T****> view_of(const Array& array) {
  Kokkos::LayoutStride layout(1, 1, 1, 1, 1, 1, 1, 1);
  for (int axis = 0; axis < array.extents.rank; ++axis) {
    layout.dimension[axis] = array.extents[axis];
    layout.stride[axis] = array.strides[axis];
  }
  return StridedView<T****>(static_cast<T*>(array.data), layout);
}

/// Of a vector of int64.
inline StridedView<const std::int64_t*> keys_of(const Array& keys) {
  return StridedView<const std::int64_t*>(
      static_cast<const std::int64_t*>(keys.data),
      Kokkos::LayoutStride(keys.rows(), keys.strides[keys.axis]));
}

} // namespace keyfold::runtime
