#include "job/spill/spill_buffer.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace keyfold::job {

SpillBuffer::SpillBuffer(std::size_t record_bytes, std::int64_t capacity)
    : record_bytes_(static_cast<std::int64_t>(record_bytes)), memory_(capacity * record_bytes) {}

SpillBuffer::SpillBuffer(std::size_t record_bytes, std::string folder, Meter& meter)
    : record_bytes_(static_cast<std::int64_t>(record_bytes)),
      folder_(std::move(folder)),
      meter_(&meter) {
  std::string path = folder_ + "/.keyfold.XXXXXX";
  file_ = mkstemp(path.data());
  if (file_ < 0)
    fail();
  unlink(path.c_str());
}

SpillBuffer::~SpillBuffer() {
  if (file_ >= 0)
    close(file_);
}

void SpillBuffer::fail() const {
  const std::string cause = std::generic_category().message(errno);
  throw Error("cannot keep temporary data in " + folder_ + ": " + cause +
              "; name another --spill-dir, or give more --memory");
}

template <class Byte, class Call>
void SpillBuffer::transfer(Call call, std::span<Byte> bytes, std::int64_t first_record) const {
  for (std::int64_t offset = first_record * record_bytes_; !bytes.empty();) {
    const ssize_t count = call(file_, bytes.data(), bytes.size(), offset);
    if (count < 0 && errno == EINTR)
      continue;
    if (count == 0)
      errno = EIO;
    if (count <= 0)
      fail();
    bytes = bytes.subspan(count);
    offset += count;
  }
}

void SpillBuffer::append(std::span<const std::byte> records) {
  if (file_ < 0) {
    std::copy(records.begin(), records.end(), memory_.data() + size_ * record_bytes_);
  } else {
    const auto scope = meter_->during(Phase::spill);
    transfer(pwrite, records, size_);
    meter_->count(std::ssize(records));
  }
  size_ += std::ssize(records) / record_bytes_;
}

void SpillBuffer::copy(Range records, std::byte* to) const {
  const auto bytes = static_cast<std::size_t>(records.size() * record_bytes_);
  if (file_ < 0) {
    std::copy_n(memory_.data() + records.begin * record_bytes_, bytes, to);
  } else {
    const auto scope = meter_->during(Phase::spill);
    transfer(pread, std::span(to, bytes), records.begin);
  }
}

std::span<const std::byte> SpillBuffer::read(Range records, Bytes& room) const {
  const auto bytes = static_cast<std::size_t>(records.size() * record_bytes_);
  if (file_ < 0)
    return {memory_.data() + records.begin * record_bytes_, bytes};
  room.resize(bytes);
  copy(records, room.data());
  return room;
}

} // namespace keyfold::job
