#pragma once

#include "job/base/layout.hpp"
#include "job/base/options.hpp"
#include "job/base/pages.hpp"
#include "job/report/meter.hpp"

namespace keyfold::job {

/// Records that are written end to end and read anywhere, in memory or in a file.
class SpillBuffer {
public:
  /// In memory, for at most `capacity` records.
  SpillBuffer(std::size_t record_bytes, std::int64_t capacity);

  /// In a file that has no name, and so cannot be left behind.
  SpillBuffer(std::size_t record_bytes, std::string folder, Meter& meter);

  ~SpillBuffer();
  SpillBuffer(const SpillBuffer&) = delete;
  SpillBuffer& operator=(const SpillBuffer&) = delete;

  std::int64_t size() const { return size_; }
  std::int64_t bytes_in_memory() const { return file_ < 0 ? size_ * record_bytes_ : 0; }

  void append(std::span<const std::byte> records);

  /// Forgets the records from there on.
  void truncate(std::int64_t records) { size_ = records; }

  void copy(Range records, std::byte* to) const;

  /// They may be put in `room`.
  std::span<const std::byte> read(Range records, Bytes& room) const;

private:
  template <class Byte, class Call>
  void transfer(Call call, std::span<Byte> bytes, std::int64_t first_record) const;
  [[noreturn]] void fail() const;

  std::int64_t record_bytes_;
  std::int64_t size_ = 0;
  Pages memory_;
  std::string folder_;
  Meter* meter_ = nullptr;
  int file_ = -1;
};

} // namespace keyfold::job
