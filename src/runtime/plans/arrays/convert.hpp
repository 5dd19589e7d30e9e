#pragma once

#include "runtime/array.hpp"
#include "runtime/device.hpp"

namespace keyfold::runtime {

/// Copies an array to one with the same extents, or onto itself: among bool, int32 and int64, or
/// from float32 to float64. Integers gain the `addend`, and wrap.
void convert(const Array& from, const Array& to, std::int64_t addend = 0);

/// A packed array in `room` that has the extents and axis of `model`.
Array packed_like(const Array& model, Scalar type, DeviceBuffer& room);

} // namespace keyfold::runtime
