#pragma once

// Typed messages on top of the byte transport, and their way to and from the device.

#include <keyfold/detail/base/transfer.hpp>
#include <keyfold/detail/fold/spans.hpp>
#include <keyfold/mpi/detail/collectives.hpp>

namespace keyfold::mpi::detail {

using namespace keyfold::detail;

enum class Side { lower, higher };

/// The records of all ranks on one side, combined item by item; `none` if there is no such rank.
template <class T, class Combine>
std::vector<T> combine_side(const Communicator& comm, Side side, const std::vector<T>& own,
                            const T& none, Combine combine) {
  const auto joined = (side == Side::lower ? join_lower : join_higher)(
      comm, std::as_bytes(std::span(own)), join_each<T>(combine));
  std::vector<T> records(own.size(), none);
  for (std::size_t i = 0; joined && i < records.size(); ++i)
    records[i] = record_at<T>(*joined, i);
  return records;
}

/// An item that a rank may not have.
template <class T>
struct Maybe {
  T item;
  bool present;
};

/// The items of the nearest rank on one side that has them.
template <class T>
std::vector<Maybe<T>> nearest(const Communicator& comm, Side side,
                              const std::vector<Maybe<T>>& own) {
  return combine_side(comm, side, own, Maybe<T>{}, [side](const auto& lower, const auto& higher) {
    return (side == Side::lower ? higher.present : !lower.present) ? higher : lower;
  });
}

/// A plain item in a struct, so that a std::vector of bool ones is still an array.
template <class T>
struct Boxed {
  T item;
};

/// A copy on the device, which lasts until the work space's buffer for edges is next used.
template <class Exec, class T>
T* stage(const Exec& exec, const std::vector<T>& items, const Workspace& workspace) {
  T* const copies = reserve<T>(workspace, Buffer::boundary, exec, std::ssize(items));
  upload(exec, items, copies);
  return copies;
}

template <class Values>
struct CopyRow {
  Values values;
  Shape shape;
  std::int64_t row;
  Maybe<typename Values::Item>* to;

  KOKKOS_FUNCTION void operator()(std::int64_t line) const {
    to[line] = {values.at(shape.position(line)).load(row), true};
  }
};

/// One row of every line, on the host; absent if `row` is negative.
template <class Exec, class Values>
auto download_row(const Exec& exec, const Values& values, const Shape& shape, std::int64_t row,
                  const Workspace& workspace) {
  using Item = Maybe<typename Values::Item>;
  std::vector<Item> items(shape.lines);
  if (row >= 0) {
    Item* const staged = reserve<Item>(workspace, Buffer::boundary, exec, shape.lines);
    launch_range("keyfold::mpi::copy_row", exec, shape.lines,
                 CopyRow<Values>{values, shape, row, staged});
    download(exec, staged, items);
  }
  return items;
}

} // namespace keyfold::mpi::detail
