#pragma once

// Memory that outlives one read, and one part file.

#include "hdf5/detail/base/byte_buffer.hpp"
#include "hdf5/detail/storage/codecs.hpp"
#include "hdf5/detail/storage/member_cache.hpp"

#include <list>
#include <map>
#include <memory_resource>

namespace keyfold::hdf5 {

/// A chunk whose filters are undone, but perhaps for the shuffle.
struct DecodedChunk {
  ByteBuffer buffer;
  bool shuffled = false;
};

/// Decoded chunks that a later read may want, so that each is inflated once in a pass.
class ChunkCache {
public:
  using Key = std::pair<std::size_t, std::int64_t>; ///< A dataset's number and a chunk's.

  explicit ChunkCache(std::int64_t budget) : budget_(budget) {}
  std::int64_t budget() const { return budget_; }

  /// The same for a dataset however often it is opened.
  std::size_t number_of(const std::string& dataset);

  bool holds(const Key& key) const { return index_.contains(key); }

  /// The chunk, or null. A chunk that is `finished` with gives up its memory at the next miss.
  const DecodedChunk* use(const Key& key, bool finished);

  /// Evicts until that many more chunks fit in the budget, or nothing is left.
  void make_room(std::size_t chunks, std::int64_t bytes_each);

  /// An evicted chunk's buffer, which is still in the processor's cache, or else a new one.
  ByteBuffer recycle();

  void keep(const Key& key, DecodedChunk chunk, std::int64_t bytes, bool finished);

private:
  struct Entry {
    Key key;
    DecodedChunk chunk;
    std::int64_t bytes;
    bool finished;
  };

  std::int64_t budget_;
  std::int64_t held_ = 0;
  std::list<Entry> entries_; // The next to be evicted comes first.
  std::map<Key, std::list<Entry>::iterator> index_;
  std::map<std::string, std::size_t> datasets_;
  std::vector<ByteBuffer> spares_;
};

/// Shared by the sources that read the same dataset.
struct ReadMemory {
  /// For reading a few values on the calling thread.
  ReadMemory() : ReadMemory(1, 0, {}) {}
  ReadMemory(int threads, std::int64_t cache_bytes, ParallelFor parallel_for)
      : threads(threads), parallel_for(std::move(parallel_for)), chunks(cache_bytes) {}

  /// Runs at most `threads` tasks side by side, and then throws the error of the first that failed.
  void run_tasks(int tasks, const std::function<void(int)>& task) const;

  int threads;
  ParallelFor parallel_for;
  ChunkCache chunks;
  MemberCache members;
  std::vector<ByteBuffer> stored_chunks;
  std::vector<ChunkDecoder> decoders;          ///< One for each thread.
  ByteBuffer records;                          ///< Before the field is picked from them.
  ByteBuffer untrimmed, packed, unpacked;      ///< Stages on the way to the caller's type.
  std::pmr::monotonic_buffer_resource strings; ///< What packed variable-length strings point to.
};

} // namespace keyfold::hdf5
