#pragma once

#include "support/random.hpp"

#include <Kokkos_Core.hpp>

namespace support {

/// Bytes laid out with a random order of axes, padding, step and alignment. Every byte around and
/// between the items is a guard.
class GuardedBytes {
public:
  GuardedBytes(Random& random, const std::vector<Index>& extents, Index item_bytes);

  /// Both take the items in row-major order. Reading fails the test if a guard has changed.
  void write(const void* items);
  void read(void* items) const;

  char* data() const { return device_.data() + first_ * item_bytes_; }
  const Kokkos::LayoutStride& layout() const { return layout_; }
  Index size() const { return std::ssize(places_); }

private:
  Index item_bytes_;
  Index first_;
  Kokkos::LayoutStride layout_;
  std::vector<Index> places_;
  Kokkos::View<char*> device_;
};

} // namespace support
