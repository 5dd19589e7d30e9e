#pragma once

#include "job/context.hpp"
#include "job/spill/merger.hpp"

namespace keyfold::job {

/// Sorted batches in the order of the rows that they came from. A key may be in several.
using SortedBatches = std::vector<SortedBatch>;

/// Decides, within a rank's memory, where records are kept and how many are handled at a time.
class Store {
public:
  /// While it is written, a group takes `more_bytes` than its record does. Collective.
  Store(const Context& context, const RecordFormat& format, std::int64_t more_bytes);

  const RecordFormat& format() const { return format_; }

  /// The bytes for the table and the buffers together.
  std::int64_t budget() const { return shares_.groups; }

  /// How many records are read, written or sent at a time. The same on all ranks.
  std::int64_t portion() const { return portion_; }

  /// How many batches can be merged at once.
  std::size_t fan_in() const { return fan_in_; }

  /// In memory if the records fit beside the bytes that are `in_use`.
  std::shared_ptr<SpillBuffer> make_buffer(std::int64_t records, std::int64_t in_use) const;
  std::shared_ptr<SpillBuffer> make_file() const;

  /// Copies records from the device.
  void append(const RecordSpan& records, SpillBuffer& buffer);

  /// Merges neighbouring batches into files until there are at most `most`.
  void merge_down(SortedBatches& batches, std::size_t most);

private:
  const Context& context_;
  const RecordFormat& format_;
  MemoryShares shares_;
  std::int64_t portion_;
  std::size_t fan_in_;
  runtime::HostBuffer on_host_;
};

} // namespace keyfold::job
