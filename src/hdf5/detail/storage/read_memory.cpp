#include "hdf5/detail/storage/read_memory.hpp"

namespace keyfold::hdf5 {
namespace {

constexpr std::int64_t bookkeeping_bytes = 192; // For each entry; it matters with tiny chunks.

} // namespace

void ReadMemory::run_tasks(int tasks, const std::function<void(int)>& task) const {
  if (tasks == 1)
    return task(0);
  std::vector<std::exception_ptr> errors(tasks);
  parallel_for(tasks, [&](int index) {
    try {
      task(index);
    } catch (...) {
      errors[index] = std::current_exception();
    }
  });
  for (const std::exception_ptr& error : errors)
    if (error)
      std::rethrow_exception(error);
}

std::size_t ChunkCache::number_of(const std::string& dataset) {
  return datasets_.try_emplace(dataset, datasets_.size()).first->second;
}

const DecodedChunk* ChunkCache::use(const Key& key, bool finished) {
  const auto found = index_.find(key);
  if (found == index_.end())
    return nullptr;
  found->second->finished = finished;
  entries_.splice(finished ? entries_.begin() : entries_.end(), entries_, found->second);
  return &found->second->chunk;
}

void ChunkCache::make_room(std::size_t chunks, std::int64_t bytes_each) {
  const std::int64_t wanted = static_cast<std::int64_t>(chunks) * bytes_each;
  while (!entries_.empty() && (entries_.front().finished || held_ + wanted > budget_)) {
    Entry& oldest = entries_.front();
    held_ -= oldest.bytes + bookkeeping_bytes;
    if (spares_.size() < chunks && oldest.bytes == bytes_each)
      spares_.push_back(std::move(oldest.chunk.buffer));
    index_.erase(oldest.key);
    entries_.pop_front();
  }
}

ByteBuffer ChunkCache::recycle() {
  if (spares_.empty())
    return {};
  ByteBuffer spare = std::move(spares_.back());
  spares_.pop_back();
  return spare;
}

void ChunkCache::keep(const Key& key, DecodedChunk chunk, std::int64_t bytes, bool finished) {
  held_ += bytes + bookkeeping_bytes;
  index_[key] = entries_.insert(finished ? entries_.begin() : entries_.end(),
                                {key, std::move(chunk), bytes, finished});
}

} // namespace keyfold::hdf5
