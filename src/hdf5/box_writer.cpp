#include "hdf5/detail/base/boxes.hpp"
#include "hdf5/detail/base/byte_buffer.hpp"
#include "hdf5/detail/base/cleanup.hpp"
#include "hdf5/detail/base/convert.hpp"
#include "hdf5/detail/base/descriptor.hpp"
#include "hdf5/detail/base/joined_writes.hpp"
#include "hdf5/output.hpp"

#include <fcntl.h>
#ifdef __linux__
#include <linux/magic.h>
#include <sys/vfs.h>
#else
#include <sys/mount.h>
#endif

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <future>
#include <limits>

namespace keyfold::hdf5 {
namespace {

constexpr std::int64_t bytes_to_a_sync = std::int64_t{8} << 20;

void pad_strings(const std::string* strings, std::int64_t count, std::int64_t bytes,
                 std::byte* padded) {
  std::memset(padded, 0, count * bytes);
  for (std::int64_t i = 0; i < count; ++i) {
    if (std::ssize(strings[i]) > bytes)
      fail("a string of ", strings[i].size(), " bytes does not fit in ", bytes);
    std::memcpy(padded + i * bytes, strings[i].data(), strings[i].size());
  }
}

// Copies the values, with the limits of their own type turned into those of a narrower one.
template <class Wide>
const void* with_limits_of(Scalar narrow, const void* values, std::int64_t count,
                           ByteBuffer& room) {
  const auto bits =
      narrow == Scalar::boolean ? 1 : 8 * size_of(narrow) - (is_signed(narrow) ? 1 : 0);
  const Wide most = (Wide{1} << bits) - 1;
  const Wide least = is_signed(narrow) && std::is_signed_v<Wide> ? ~most : 0;
  const auto* const input = static_cast<const Wide*>(values);
  auto* const output = reinterpret_cast<Wide*>(room.reserve(count * std::int64_t{sizeof(Wide)}));
  std::transform(input, input + count, output, [=](Wide value) {
    using Limits = std::numeric_limits<Wide>;
    return value == Limits::max() ? most : value == Limits::min() ? least : value;
  });
  return output;
}

} // namespace

bool needs_one_writer(const std::string& path) {
  // A client may not see a new file at once, but it knows the folder.
  struct statfs system {};
  if (statfs(std::filesystem::path(path).parent_path().c_str(), &system) != 0)
    return false;
#ifdef __linux__
  return system.f_type == NFS_SUPER_MAGIC;
#else
  return std::string_view(system.f_fstypename) == "nfs";
#endif
}

struct BoxWriter::State {
  State(const std::string& temporary, std::string name) : name(std::move(name)), guard(temporary) {}

  // The bytes that the file should hold for these values.
  const std::byte* encode(const Placement& dataset, Scalar from, const void* values,
                          std::int64_t count) {
    const Scalar to = dataset.scalar;
    if (from == to && to != Scalar::string)
      return static_cast<const std::byte*>(values);
    std::byte* const output = encoded.reserve(count * dataset.value_bytes);
    if (from == to) {
      pad_strings(static_cast<const std::string*>(values), count, dataset.value_bytes, output);
      return output;
    }
    const bool narrows = to == Scalar::boolean || (is_integer(to) && size_of(to) < 8);
    if (narrows && from == Scalar::int64)
      values = with_limits_of<std::int64_t>(to, values, count, limited);
    else if (narrows && from == Scalar::uint64)
      values = with_limits_of<std::uint64_t>(to, values, count, limited);
    convert(from, values, to, output, count);
    return output;
  }

  void put(const std::byte* bytes, std::int64_t size, std::int64_t offset) {
    write_fully(descriptor, offset, size, bytes);
    if (unsynced += size; unsynced >= bytes_to_a_sync)
      sync_in_background();
  }

  // The disk works while we compute, which leaves little for the sync at the end.
  void sync_in_background() {
    if (syncing.valid() && syncing.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
      return;
    wait_for_sync();
    unsynced = 0;
    // Where no thread can be had, it is deferred.
    syncing =
        std::async(std::launch::async | std::launch::deferred, [this] { sync_file(descriptor); });
  }

  // The system reports a failed write only once, so the last sync would not tell of it.
  void wait_for_sync() {
    if (syncing.valid())
      syncing.get();
  }

  std::string name;
  RemoveOnSignal guard;
  Descriptor descriptor;
  ByteBuffer limited, encoded;
  JoinedWrites writes{[this](std::span<const std::byte> bytes, std::int64_t offset) {
    put(bytes.data(), std::ssize(bytes), offset);
  }};
  std::int64_t unsynced = 0;
  std::future<void> syncing; // Last, so that it ends before the descriptor is closed.
};

BoxWriter::BoxWriter(const std::string& temporary_path, const std::string& final_path)
    : state_(std::make_unique<State>(temporary_path, final_path)) {
  state_->descriptor = Descriptor(open(temporary_path.c_str(), O_WRONLY | O_CLOEXEC));
  if (state_->descriptor < 0)
    fail_with_errno(
        final_path,
        ": cannot open the output from every rank, which --one-writer or `one_writer` avoids");
}

BoxWriter::~BoxWriter() = default;

void BoxWriter::write(const Placement& dataset, const Box& box, Scalar from, const void* values) {
  in_context(state_->name, [&] {
    const Shape shape(dataset.shape.begin(), dataset.shape.begin() + dataset.dimensions);
    require_inside(box, shape);
    if (element_count(box.count) == 0)
      return;
    const Shape strides = strides_of(shape, dataset.value_bytes);
    const std::int64_t given_bytes =
        from == Scalar::string ? std::int64_t{sizeof(std::string)} : size_of(from);
    const std::int64_t most = (std::int64_t{4} << 20) / std::max(dataset.value_bytes, given_bytes);
    for_each_slab(box, std::min(most, run_length(box.count, shape)),
                  [&](const Box& run, std::int64_t before) {
                    const std::int64_t count = element_count(run.count);
                    const void* const first =
                        static_cast<const std::byte*>(values) + before * given_bytes;
                    const std::size_t bytes = count * dataset.value_bytes;
                    state_->writes.add({state_->encode(dataset, from, first, count), bytes},
                                       dataset.offset + offset_of(run.start, strides));
                  });
  });
}

void BoxWriter::close() {
  if (state_->descriptor < 0)
    return;
  in_context(state_->name, [&] {
    state_->writes.flush();
    state_->wait_for_sync();
    sync_and_close(std::move(state_->descriptor));
  });
}

} // namespace keyfold::hdf5
