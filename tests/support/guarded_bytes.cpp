#include "support/guarded_bytes.hpp"

#include <gtest/gtest.h>

#include <cstring>

namespace support {
namespace {

constexpr char guard = 0x5a;
constexpr Index guard_items = 64;

} // namespace

GuardedBytes::GuardedBytes(Random& random, const std::vector<Index>& extents, Index item_bytes)
    : item_bytes_(item_bytes), first_(guard_items + random.between(0, 3)), places_{first_} {
  const int rank = static_cast<int>(extents.size());
  std::vector<int> order = random.permutation(rank);
  if (random.one_in(2))
    std::sort(order.rbegin(), order.rend());
  const bool padded = random.one_in(3);
  Index stride = padded ? random.between(1, 2) : 1;
  for (const int axis : order) {
    layout_.dimension[axis] = extents[axis];
    layout_.stride[axis] = stride;
    stride *= std::max<Index>(extents[axis], 1) + (padded ? random.between(0, 1) : 0);
  }

  for (int axis = 0; axis < rank; ++axis) {
    std::vector<Index> finer;
    finer.reserve(places_.size() * extents[axis]);
    for (const Index place : places_)
      for (Index i = 0; i < extents[axis]; ++i)
        finer.push_back(place + i * static_cast<Index>(layout_.stride[axis]));
    places_ = std::move(finer);
  }
  device_ = Kokkos::View<char*>("test::guarded", (first_ + stride + guard_items) * item_bytes);
  Kokkos::deep_copy(device_, guard);
}

void GuardedBytes::write(const void* items) {
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, device_);
  for (Index i = 0; i < size(); ++i)
    std::memcpy(&host(places_[i] * item_bytes_), static_cast<const char*>(items) + i * item_bytes_,
                item_bytes_);
  Kokkos::deep_copy(device_, host);
}

void GuardedBytes::read(void* items) const {
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, device_);
  std::vector<char> bytes(host.data(), host.data() + host.size());
  for (Index i = 0; i < size(); ++i) {
    std::memcpy(static_cast<char*>(items) + i * item_bytes_, &bytes[places_[i] * item_bytes_],
                item_bytes_);
    std::memset(&bytes[places_[i] * item_bytes_], guard, item_bytes_);
  }
  EXPECT_TRUE(bytes == std::vector<char>(bytes.size(), guard)) << "a guard byte has changed";
}

} // namespace support
