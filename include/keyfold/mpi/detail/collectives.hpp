#pragma once

// The transport's collectives, for plain values on the host in place of bytes.

#include <keyfold/mpi/detail/transport.hpp>

#include <algorithm>
#include <cstring>
#include <string>

namespace keyfold::mpi::detail {

template <class T>
T record_at(std::span<const std::byte> bytes, std::size_t index) {
  T record;
  std::memcpy(static_cast<void*>(&record), bytes.data() + index * sizeof(T), sizeof(T));
  return record;
}

/// Joins two arrays of records item by item.
template <class T, class Combine>
Join join_each(Combine combine) {
  return [combine](std::span<std::byte> lower, std::span<const std::byte> higher) {
    for (std::size_t i = 0; i < lower.size() / sizeof(T); ++i) {
      const T joined = combine(record_at<T>(lower, i), record_at<T>(higher, i));
      std::memcpy(lower.data() + i * sizeof(T), &joined, sizeof(T));
    }
  };
}

/// The items of all ranks, end to end.
template <class T>
std::vector<T> gather_all(const Communicator& comm, const std::vector<T>& items) {
  const Share share = find_share(comm, std::ssize(items));
  std::vector<T> all(share.total);
  std::copy(items.begin(), items.end(), all.begin() + share.first);
  join_all(comm, std::as_writable_bytes(std::span(all)), join_each<std::byte>(std::bit_or<>()));
  return all;
}

/// Gives every rank the first one's vector or string.
template <class Items>
void broadcast(const Communicator& comm, Items& items) {
  std::size_t size = items.size();
  broadcast(comm, std::as_writable_bytes(std::span(&size, 1)), 0);
  items.resize(size);
  broadcast(comm, std::as_writable_bytes(std::span(items)), 0);
}

/// Throws on every rank unless all describe their `arguments` in the same words.
void require_same(const Communicator& comm, const char* call, const std::string& arguments);

} // namespace keyfold::mpi::detail
