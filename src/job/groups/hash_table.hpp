#pragma once

#include "job/groups/pages.hpp"
#include "job/groups/record.hpp"
#include "job/layout.hpp"

namespace keyfold::job {

/// The records of the keys that a rank has met, each in a slot, in the order of first sight.
///
/// An index with open addressing leads to them. Each entry is 0, or a slot in the low bits and a
/// part of the key's hash in the others, so that a wrong record is seldom fetched.
class HashTable {
public:
  /// Beside its record, a group takes this much for the index, and later for the sort.
  static constexpr std::int64_t overhead_per_group = 32;
  static constexpr std::int64_t largest_capacity = std::int64_t{1} << 29;

  HashTable(const RecordFormat& format, std::int64_t capacity);

  std::int64_t size() const { return size_; }
  bool has_room_for(std::int64_t keys) const { return size_ + keys <= capacity_; }

  /// Slots count from 1.
  std::byte* record(std::uint32_t slot) const { return records_.data() + slot * format_.bytes(); }

  /// Is told the slots of some of the keys, while their records are still in the cache.
  using Found = std::function<void(Range keys, const std::uint32_t* slots)>;

  /// Finds or makes the slot of each of `count` keys, and counts a row in its record.
  void find(const Word* keys, std::int64_t count, const Found& found);

  /// Empties the table. `take` gets its records in ascending order, at most `piece` at a time.
  void drain(std::int64_t piece, const std::function<void(std::span<const std::byte>)>& take);

private:
  struct Index;

  void grow_index(std::int64_t more_keys);

  template <bool OneWord, bool Prefetches>
  void probe(const Word* keys, std::int64_t count, const Word* hashes, std::uint32_t* slots);

  const RecordFormat& format_;
  std::int64_t capacity_;
  std::int64_t size_ = 0;
  Pages records_, index_;
  int index_bits_ = 0;
};

} // namespace keyfold::job
