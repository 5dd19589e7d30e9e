#pragma once

#include "hdf5/detail/objects/field.hpp"
#include "hdf5/detail/objects/locate.hpp"
#include "hdf5/detail/objects/string_heap.hpp"
#include "hdf5/detail/storage/read_memory.hpp"

namespace keyfold::hdf5 {

/// An open dataset, and the ways of reading it that HDF5 itself offers.
struct Dataset {
  /// Throws if it is past the limits.
  explicit Dataset(Location location);

  File file;
  std::string path;
  Handle handle;
  Handle type;
  Handle creation;
  H5D_layout_t layout;
  Shape shape;
  Shape chunk; ///< Empty unless it is chunked.
  std::int64_t record_bytes;
  std::int64_t chunk_bytes = 0;
  H5D_fill_value_t fill_kind = H5D_FILL_VALUE_UNDEFINED;
  bool leaves_gaps = true; ///< H5Dread may leave the buffer as it was where nothing is stored.
  std::unique_ptr<StringHeap> heap; ///< If its type holds pointers.

  std::string label() const { return file.name() + ":" + path; }

  /// Opens it again with room for a few chunks in HDF5's cache, which inflates one that does not
  /// fit for every read; or with no room, so that HDF5 reads straight into the caller's memory.
  void set_library_cache(bool on);

  /// Writes `count` copies of the value that stands where nothing was stored.
  void fill(hid_t memory_type, std::byte* output, std::int64_t count) const;

  /// H5Dread of a box, into the start of an array of the given shape.
  void read_box(const Box& box, hid_t memory_type, std::byte* output, const Shape& output_shape,
                ReadMemory& work) const;

  /// H5Dread of any selection. What HDF5 finds no value for is left as it was.
  void read_selection(hid_t in_file, hid_t memory_type, std::byte* output, hid_t in_memory,
                      ReadMemory& work) const;
};

} // namespace keyfold::hdf5
