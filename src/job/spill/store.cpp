#include "job/spill/store.hpp"

namespace keyfold::job {
namespace {

// Beside one portion of each batch that is merged: the merged records, their states, results and
// keys.
constexpr std::int64_t other_portions = 8;

} // namespace

Store::Store(const Context& context, const RecordFormat& format, std::int64_t more_bytes)
    : context_(context), format_(format), shares_(share_memory(context.options)) {
  const auto bytes = static_cast<std::int64_t>(format.bytes());
  // As many bytes as a window of doubles, which suits the device as well.
  const std::int64_t best_portion_bytes =
      join_all(context.comm, 8 * runtime::best_window_size(), larger);
  portion_ = larger(1, std::min(best_portion_bytes, shares_.merging / (4 * other_portions)) /
                           (bytes + more_bytes / other_portions));
  fan_in_ = larger(2, shares_.merging / (portion_ * bytes) - other_portions);
}

std::shared_ptr<SpillBuffer> Store::make_buffer(std::int64_t records, std::int64_t in_use) const {
  const auto bytes = records * static_cast<std::int64_t>(format_.bytes());
  const bool fits = bytes == 0 || in_use + bytes <= budget();
  return fits ? std::make_shared<SpillBuffer>(format_.bytes(), records) : make_file();
}

std::shared_ptr<SpillBuffer> Store::make_file() const {
  return std::make_shared<SpillBuffer>(format_.bytes(), spill_folder(context_.options),
                                       context_.meter);
}

void Store::append(const RecordSpan& records, SpillBuffer& buffer) {
  const std::size_t bytes = records.count * format_.bytes();
  buffer.append({static_cast<const std::byte*>(on_host_.download(records.data, bytes)), bytes});
}

void Store::merge_down(SortedBatches& batches, std::size_t most) {
  while (batches.size() > most) {
    const std::shared_ptr<SpillBuffer> file = make_file();
    SortedBatches merged;
    for (std::size_t first = 0; first < batches.size(); first += fan_in_) {
      const std::int64_t begin = file->size();
      Merger merger(format_,
                    std::span(batches).subspan(first, std::min(fan_in_, batches.size() - first)),
                    portion_);
      for (RecordSpan records = merger.next(); records.count > 0; records = merger.next())
        append(records, *file);
      merged.push_back({file, {begin, file->size()}});
    }
    batches = std::move(merged);
  }
}

} // namespace keyfold::job
