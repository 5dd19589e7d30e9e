#pragma once

#include "job/context.hpp"
#include "job/spill/spill_buffer.hpp"

#include <keyfold/mpi/detail/routes.hpp>

namespace keyfold::job {

/// Bytes that are written end to end and read anywhere. The first lie in memory, and those that do
/// not fit there in a file.
class OverflowBuffer {
public:
  OverflowBuffer(const Context& context, std::int64_t memory_bytes);

  std::int64_t size() const { return memory_.size() + (file_ ? file_->size() : 0); }
  bool is_in_memory(Range bytes) const { return bytes.end <= capacity_; }

  /// Returns where they lie.
  Range append(std::span<const std::byte> bytes);

  /// Forgets the bytes from there on.
  void truncate(std::int64_t size);

  void copy(Range bytes, std::byte* to) const;

  /// They may be put in `room`.
  std::span<const std::byte> read(Range bytes, Bytes& room) const;

  /// Sends `going[r]` of the items that `read` gives to each other rank r, and appends those that
  /// come. Returns where each rank's lie; none are this rank's own. Collective.
  std::vector<Range> exchange(const std::vector<std::int64_t>& going, std::int64_t item_bytes,
                              std::int64_t portion, const transport::ReadItems& read);

private:
  const Context& context_;
  std::int64_t capacity_;
  SpillBuffer memory_;
  std::optional<SpillBuffer> file_;
};

} // namespace keyfold::job
