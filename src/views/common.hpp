#pragma once

// What reading and writing a rank's share have in common.

#include "hdf5/types.hpp"

#include <keyfold/hdf5/detail/arrays.hpp>
#include <keyfold/mpi/detail/transport.hpp>

namespace keyfold::hdf5::detail {

using keyfold::detail::concatenate;
using keyfold::detail::require;
using mpi::detail::Bytes;
using mpi::detail::collectively;

Scalar scalar_of(const Array& array);

Shape shape_of(const Extents& extents);

/// The bytes of all ranks, end to end.
Bytes gather_all(const mpi::Communicator& comm, std::span<const std::byte> bytes);

/// The first rank's text.
std::string first_ranks(const mpi::Communicator& comm, const std::string& text);

/// Throws on every rank unless all describe their `arguments` in the same words.
void require_same(const mpi::Communicator& comm, const char* call, const std::string& arguments);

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
