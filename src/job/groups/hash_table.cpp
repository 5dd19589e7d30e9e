#include "job/groups/hash_table.hpp"

#include "job/groups/sort.hpp"

#include <array>
#include <bit>
#include <utility>

namespace keyfold::job {
namespace {

using Entry = std::uint32_t;

// So few rows that the pages of their records stay in the TLB until their values have come.
constexpr std::int64_t batch = 256;
// How many rows ahead a record is asked for. Its entry is asked for twice as early.
constexpr std::int64_t lead = 32;
// Records of up to this size in all stay in a core's own cache.
constexpr std::size_t cached_bytes = std::size_t{1} << 18;

// Two rounds, so that keys which differ in any few bits, high or low, land far apart.
Word hash(const Word* key, std::size_t words) {
  Word x = 0;
  for (std::size_t i = 0; i < words; ++i) {
    x ^= key[i];
    x = (x ^ (x >> 32)) * 0x9E37'79B9'7F4A'7C15;
    x = (x ^ (x >> 32)) * 0xD6E8'FEB8'6659'FD93;
  }
  return x;
}

} // namespace

struct HashTable::Index {
  Index(const Pages& pages, int bits)
      : entries(pages.data<Entry>()), shift(64 - bits), mask((Word{1} << bits) - 1) {}

  Word home(Word hash) const { return hash >> shift; }
  Word after(Word place) const { return (place + 1) & mask; }
  Entry tag(Word hash) const { return static_cast<Entry>(hash >> 8) & ~mask; }
  Entry slot(Entry entry) const { return entry & mask; }
  bool may_match(Entry entry, Word hash) const { return (entry & ~mask) == tag(hash); }

  Entry* entries;
  int shift;
  Entry mask;
};

HashTable::HashTable(const RecordFormat& format, std::int64_t capacity)
    : format_(format), capacity_(capacity), records_((capacity + 1) * format.bytes()) {}

// The index is at most a quarter full before a window, and half full after it.
void HashTable::grow_index(std::int64_t more_keys) {
  const auto wanted = static_cast<Word>(std::max(4 * size_, 2 * (size_ + more_keys)));
  const int bits = std::max(2, static_cast<int>(std::bit_width(wanted - 1)));
  if (bits <= index_bits_ && index_.data() != nullptr)
    return;
  index_bits_ = std::max(bits, index_bits_);
  index_ = {};
  index_ = Pages(sizeof(Entry) << index_bits_);

  const Index index(index_, index_bits_);
  const auto hash_of = [&](std::int64_t slot) {
    return hash(RecordFormat::key(record(slot)), format_.key_words());
  };
  for (std::int64_t slot = 1; slot <= size_; ++slot) {
    __builtin_prefetch(&index.entries[index.home(hash_of(std::min(slot + 2 * lead, size_)))]);
    const Word hashed = hash_of(slot);
    Word place = index.home(hashed);
    while (index.entries[place] != 0)
      place = index.after(place);
    index.entries[place] = index.tag(hashed) | static_cast<Entry>(slot);
  }
}

void HashTable::find(const Word* keys, std::int64_t count, const Found& found) {
  if (count == 0)
    return;
  grow_index(count);
  const std::size_t words = format_.key_words();
  const std::size_t stride = format_.bytes();
  std::byte* const rows = records_.data() + words * sizeof(Word);
  std::array<Word, batch + 2 * lead> hashes{};
  std::array<std::uint32_t, batch> slots{};

  for (std::int64_t first = 0; first < count; first += batch, keys += batch * words) {
    const std::int64_t size = std::min(batch, count - first);
    const std::int64_t known = std::min(std::ssize(hashes), count - first);
    for (std::int64_t i = 0; words == 1 && i < known; ++i)
      hashes[i] = hash(keys + i, 1);
    for (std::int64_t i = 0; words > 1 && i < known; ++i)
      hashes[i] = hash(keys + i * words, words);

    if (words > 1)
      probe<false, true>(keys, size, hashes.data(), slots.data());
    else if (size_ * stride > cached_bytes)
      probe<true, true>(keys, size, hashes.data(), slots.data());
    else
      probe<true, false>(keys, size, hashes.data(), slots.data());

      // Apart from the probes, whose loads would have to wait for the addresses of these stores.
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < size; ++i)
      ++*reinterpret_cast<Word*>(rows + slots[i] * stride);
    found({first, first + size}, slots.data());
  }
}

template <bool OneWord, bool Prefetches>
void HashTable::probe(const Word* keys, std::int64_t count, const Word* hashes,
                      std::uint32_t* slots) {
  const Index index(index_, index_bits_);
  const std::size_t words = OneWord ? 1 : format_.key_words();
  const std::size_t stride = format_.bytes();
  std::byte* const records = records_.data();
  const auto key_at = [=](Entry entry) {
    return RecordFormat::key(records + index.slot(entry) * stride);
  };

  for (std::int64_t i = 0; i < count; ++i) {
    if constexpr (Prefetches) {
      __builtin_prefetch(&index.entries[index.home(hashes[i + 2 * lead])]);
      const Word soon = hashes[i + lead];
      const Word home = index.home(soon);
      const Word miss = index.may_match(index.entries[home], soon) ? 0 : 1;
      const Word* const likely = key_at(index.entries[(home + miss) & index.mask]);
      __builtin_prefetch(likely);
      __builtin_prefetch(likely + words + 1);
    }

    const Word* const key = keys + i * words;
    const auto holds_key = [&](Entry entry) {
      return OneWord ? *key == *key_at(entry) : std::equal(key, key + words, key_at(entry));
    };
    Word place = index.home(hashes[i]);
    Entry entry = index.entries[place];
    while (entry != 0 &&
           !((!Prefetches || index.may_match(entry, hashes[i])) && holds_key(entry))) {
      place = index.after(place);
      entry = index.entries[place];
    }
    if (entry == 0) [[unlikely]] {
      entry = index.entries[place] = index.tag(hashes[i]) | static_cast<Entry>(++size_);
      format_.begin(records + size_ * stride, key);
    }
    slots[i] = index.slot(entry);
  }
}

void HashTable::drain(std::int64_t piece,
                      const std::function<void(std::span<const std::byte>)>& take) {
  index_ = {};
  const std::int64_t count = std::exchange(size_, 0);
  const std::byte* const first = record(1);
  const Pages sorted = sort_records(format_, first, count);
  const SortItem* const items = sorted.data<SortItem>();

  const std::size_t bytes = format_.bytes();
  Bytes room(std::min(piece, count) * bytes);
  for (std::int64_t done = 0; done < count; done += piece) {
    const std::int64_t size = std::min(piece, count - done);
    for (std::int64_t i = 0; i < size; ++i) {
      __builtin_prefetch(first + items[std::min(done + i + lead, count - 1)].record * bytes);
      std::memcpy(&room[i * bytes], first + items[done + i].record * bytes, bytes);
    }
    take(std::span(room).first(size * bytes));
  }
}

} // namespace keyfold::job
