#pragma once

#include "runtime/array.hpp"
#include "runtime/device.hpp"

#include <vector>

namespace keyfold::runtime {

/// Lets kernels reach one of the caller's arrays for the length of a call, and keeps its memory for
/// the next.
class Mirror {
public:
  /// The array as kernels see it. If it `is_staged`, as one on the host of a GPU must be, that is
  /// room on the device with the same strides. Otherwise it is itself, and nothing is ever copied.
  Array attach(const Array& array, bool is_staged);

  /// From the caller's array to the device.
  void load() const;

  /// From the device to the caller's array. What lies between its items is not written.
  void store();

private:
  Array given_;
  std::byte* copy_ = nullptr;
  DeviceBuffer room_;
  std::vector<std::byte> with_gaps_;
};

} // namespace keyfold::runtime
