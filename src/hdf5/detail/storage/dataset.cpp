#include "hdf5/detail/storage/dataset.hpp"

#include "hdf5/detail/base/boxes.hpp"
#include "hdf5/detail/storage/external.hpp"

#include <algorithm>

namespace keyfold::hdf5 {

Dataset::Dataset(Location location)
    : file(std::move(location.file)),
      path(std::move(location.path)),
      handle(std::move(location.object)),
      type(H5Dget_type(handle)),
      creation(H5Dget_create_plist(handle)),
      layout(check(H5Pget_layout(creation))),
      shape(shape_of(Handle(H5Dget_space(handle)))),
      record_bytes(type_bytes(type)) {
  H5D_fill_time_t fill_time{};
  check(H5Pget_fill_time(creation, &fill_time));
  check(H5Pfill_value_defined(creation, &fill_kind));
  if (holds_pointers(type))
    heap = std::make_unique<StringHeap>(handle);
  leaves_gaps = fill_time == H5D_FILL_TIME_NEVER || fill_kind == H5D_FILL_VALUE_UNDEFINED || heap;
  if (layout != H5D_CHUNKED)
    return;
  Extents extents(max_dimensions + 1);
  extents.resize(check(H5Pget_chunk(creation, max_dimensions, extents.data())));
  chunk.assign(extents.begin(), extents.end());
  if (chunk.empty() || chunk.size() != shape.size() || element_count(chunk) == 0)
    fail("it is corrupt: its chunks of ", to_string(chunk), " do not suit its shape ",
         to_string(shape));
  if (element_count(chunk) > max_chunk_bytes / record_bytes)
    fail("its chunks of ", to_string(chunk), " are past the limit of ",
         format_bytes(max_chunk_bytes));
  chunk_bytes = element_count(chunk) * record_bytes;
}

void Dataset::set_library_cache(bool on) {
  // A variable-length string takes twice as much on disk as its pointer.
  const std::int64_t room = std::max<std::int64_t>(2 * chunk_bytes, 4 << 20);
  const Handle access(H5Pcreate(H5P_DATASET_ACCESS));
  check(H5Pset_chunk_cache(access, 521, on ? room : 0, 1.0));
  handle = {};
  handle = Handle(H5Dopen2(file.id(), path.c_str(), access), "open the dataset");
}

void Dataset::fill(hid_t memory_type, std::byte* output, std::int64_t count) const {
  std::vector<std::byte> value(type_bytes(memory_type));
  if (fill_kind == H5D_FILL_VALUE_USER_DEFINED && !heap)
    check(H5Pget_fill_value(creation, memory_type, value.data()), "read the fill value");
  repeat(value.data(), std::ssize(value), output, count);
}

void Dataset::read_box(const Box& box, hid_t memory_type, std::byte* output,
                       const Shape& output_shape, ReadMemory& work) const {
  if (leaves_gaps)
    fill(memory_type, output, element_count(output_shape));
  read_selection(select_box(shape, box), memory_type, output,
                 select_box(output_shape, whole(box.count)), work);
}

void Dataset::read_selection(hid_t in_file, hid_t memory_type, std::byte* output, hid_t in_memory,
                             ReadMemory& work) const {
  if (layout == H5D_CONTIGUOUS && H5Pget_external_count(creation) > 0)
    ExternalFiles(*this).require_found_by_library(*this);
  const Handle transfer = exact_transfer();
  const auto read = [&] {
    return H5Dread(handle, memory_type, in_memory, in_file, transfer, output);
  };
  const herr_t status = heap ? heap->serve(read, work.strings, max_string_bytes) : read();
  file.require_intact();
  check(status, "read the data, which may be corrupt");
}

} // namespace keyfold::hdf5
