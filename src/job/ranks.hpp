#pragma once

// The transport's collectives, for plain values in place of bytes.

#include <keyfold/mpi/detail/transport.hpp>

#include <cstring>
#include <type_traits>

namespace keyfold::job {

namespace transport = mpi::detail;
using mpi::Communicator;
using transport::Bytes;

/// From `T join(const T& lower, const T& higher)`, applied to each T of the bytes.
template <class T, class Join>
transport::Join join_each(Join join) {
  static_assert(std::is_trivially_copyable_v<T>);
  return [join](std::span<std::byte> lower, std::span<const std::byte> higher) {
    for (std::size_t at = 0; at < lower.size(); at += sizeof(T)) {
      T a, b;
      std::memcpy(&a, &lower[at], sizeof a);
      std::memcpy(&b, &higher[at], sizeof b);
      a = join(a, b);
      std::memcpy(&lower[at], &a, sizeof a);
    }
  };
}

template <class T, class Join>
T join_all(const Communicator& comm, T value, Join join) {
  transport::join_all(comm, std::as_writable_bytes(std::span(&value, 1)), join_each<T>(join));
  return value;
}

/// Adds up an array or vector of int64, item by item.
template <class Counts>
Counts sum_over_ranks(const Communicator& comm, Counts counts) {
  transport::join_all(comm, std::as_writable_bytes(std::span(counts)),
                      join_each<std::int64_t>(std::plus<>()));
  return counts;
}

/// The first rank gets `none`.
template <class T, class Join>
T join_lower(const Communicator& comm, const T& value, T none, Join join) {
  const auto bytes = std::as_bytes(std::span(&value, 1));
  if (const auto lower = transport::join_lower(comm, bytes, join_each<T>(join)))
    std::memcpy(&none, lower->data(), sizeof none);
  return none;
}

inline std::int64_t larger(std::int64_t a, std::int64_t b) { return a < b ? b : a; }

/// The items of all ranks, end to end.
template <class T>
std::vector<T> gather_all(const Communicator& comm, const std::vector<T>& items) {
  const auto share = transport::find_share(comm, std::ssize(items));
  std::vector<T> all(share.total);
  std::copy(items.begin(), items.end(), all.begin() + share.first);
  transport::join_all(comm, std::as_writable_bytes(std::span(all)),
                      join_each<std::byte>(std::bit_or<>()));
  return all;
}

/// Gives every rank the first one's vector or string.
template <class Items>
void broadcast(const Communicator& comm, Items& items) {
  std::size_t size = items.size();
  transport::broadcast(comm, std::as_writable_bytes(std::span(&size, 1)), 0);
  items.resize(size);
  transport::broadcast(comm, std::as_writable_bytes(std::span(items)), 0);
}

} // namespace keyfold::job
