#pragma once
// Copies between a device and its host. All wait.

#include <keyfold/detail/base/compat.hpp>

#include <vector>

namespace keyfold::detail {

template <class Exec>
void copy_bytes(const Exec& exec, void* to, const void* from, std::size_t bytes, bool to_host) {
  using Device = Kokkos::View<char*, typename Exec::memory_space, Kokkos::MemoryUnmanaged>;
  using Host = Kokkos::View<char*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;
  char* const source = const_cast<char*>(static_cast<const char*>(from));
  if (bytes > 0 && to_host)
    // NOLINTNEXTLINE(bugprone-branch-clone): only where the device is the host
    Kokkos::deep_copy(exec, Host(static_cast<char*>(to), bytes), Device(source, bytes));
  else if (bytes > 0)
    Kokkos::deep_copy(exec, Device(static_cast<char*>(to), bytes), Host(source, bytes));
  fence(exec, "keyfold::copy");
}

template <class Exec, class T>
void download(const Exec& exec, const T* items, std::vector<T>& copies) {
  copy_bytes(exec, copies.data(), items, copies.size() * sizeof(T), true);
}

template <class Exec, class T>
void upload(const Exec& exec, const std::vector<T>& items, T* copies) {
  copy_bytes(exec, copies, items.data(), items.size() * sizeof(T), false);
}

} // namespace keyfold::detail
