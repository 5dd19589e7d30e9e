// Moves a test's arrays to where Kokkos works, for the length of a call.

#include "c/device.h"

#include <Kokkos_Core.hpp>

#include <map>

namespace {

using Device = Kokkos::View<char*>;
using Host = Kokkos::View<char*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;

std::map<char*, Device> copies;

} // namespace

void* copy_to_device(void* items, size_t bytes) {
  Device& copy = copies[static_cast<char*>(items)];
  if (copy.size() == 0) {
    copy = Device("test::copy", bytes);
    Kokkos::deep_copy(copy, Host(static_cast<char*>(items), bytes));
  }
  return copy.data();
}

void copy_all_back() {
  for (const auto& [items, copy] : copies)
    Kokkos::deep_copy(Host(items, copy.size()), copy);
  copies.clear();
}
