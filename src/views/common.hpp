#pragma once

// What reading and writing a rank's share have in common.

#include "hdf5/types.hpp"

#include <keyfold/hdf5/detail/arrays.hpp>
#include <keyfold/mpi/detail/collectives.hpp>

namespace keyfold::hdf5::detail {

using keyfold::detail::concatenate;
using keyfold::detail::require;
using mpi::detail::Bytes;
using mpi::detail::collectively;
using mpi::detail::require_same;

Scalar scalar_of(const Array& array);

Shape shape_of(const Extents& extents);

/// An array's items in row-major order on the host: the array itself where it is that already.
class RowMajor {
public:
  explicit RowMajor(const Array& array);

  std::byte* data() { return rows_.empty() ? on_host() : rows_.data(); }

  /// From the array to `data()`, and back.
  void fetch();
  void store();

private:
  std::byte* own() const;
  std::byte* on_host() { return mirror_.empty() ? own() : mirror_.data(); }
  void repack(bool to_rows);

  const Array& array_;
  Bytes mirror_; ///< of an array on a device, in its layout
  Bytes rows_;   ///< of an array in another order
};

} // namespace keyfold::hdf5::detail
