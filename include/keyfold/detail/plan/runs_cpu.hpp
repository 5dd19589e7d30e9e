#pragma once

// Flags runs and gathers their keys with teams of one thread.

#include <keyfold/detail/arguments/lines.hpp>
#include <keyfold/detail/backend/launch.hpp>
#include <keyfold/detail/plan/cuts.hpp>
#include <keyfold/detail/simd/loops.hpp>

namespace keyfold::detail {

/// The end flags of the rows from `first` on, found by one thread.
template <class Keys, class Equal>
KOKKOS_FORCEINLINE_FUNCTION FlagWord flag_word(const Keys& keys, const Equal& equal,
                                               std::int64_t first, std::int64_t rows) {
  FlagWord word = 0;
  for (int bit = 0; bit < word_rows && first + bit < rows; ++bit) {
    const std::int64_t row = first + bit;
    if (row + 1 == rows || !equal(keys.load(row), keys.load(row + 1)))
      word |= FlagWord{1} << bit;
  }
  return word;
}

KOKKOS_FORCEINLINE_FUNCTION int count_ends(const FlagWord* ends, int words) {
  int count = 0;
  for (int word = 0; word < words; ++word)
    count += count_set(ends[word]);
  return count;
}

/// Flags the last row of each run in a block of rows, and counts them.
template <class Keys, class Equal>
struct FlagRunsOnCpu {
  static constexpr int threads = 1;
  using Scratch = NoScratch;

  Keys lines;
  Equal equal;
  std::int64_t rows;
  FlagWord* ends;
  std::int64_t* counts;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& /*team*/, const Scratch& /*scratch*/,
                                  std::int64_t block) const {
    const auto keys = lines.at({});
    const auto* const packed = keys.packed();
    const std::int64_t begin = block * block_rows;
    FlagWord* const words = ends + block * block_words;
    int word = 0;
    int counted = 0;
    if (packed != nullptr) {
      const ReadAhead<typename Keys::Item> read_ahead(rows - begin, rows);
      const auto whole =
          static_cast<int>(lesser<std::int64_t>((rows - 1 - begin) / word_rows, block_words));
      CpuVectors::with_loops([&](auto loops) {
        counted = loops.flag_changes(packed + begin, equal, whole, read_ahead, words);
        word = greater(whole, 0);
      });
      for (; word < whole; ++word) {
        read_ahead(packed + begin + word * word_rows);
        words[word] = flag_array(packed + begin + word * word_rows);
        counted += count_set(words[word]);
      }
    }
    for (; word < block_words; ++word) {
      words[word] = flag_word(keys, equal, begin + word * word_rows, rows);
      counted += count_set(words[word]);
    }
    counts[block] = counted;
  }

  /// In a form that compilers vectorise.
  KOKKOS_FORCEINLINE_FUNCTION FlagWord flag_array(const typename Keys::Item* keys) const {
    unsigned char differs[word_rows];
    for (int row = 0; row < word_rows; ++row)
      differs[row] = equal(keys[row], keys[row + 1]) ? 0 : 1;
    FlagWord flags = 0;
    for (int first = 0; first < word_rows; first += sizeof(std::uint64_t)) {
      std::uint64_t bytes = 0;
      memcpy(&bytes, differs + first, sizeof bytes);
      flags |= pack_flags(bytes) << first;
    }
    return flags;
  }
};

/// Copies the item in the first row of each run that follows an end in some blocks of rows.
template <class Source, class Item>
struct GatherFirstRowsOnCpu {
  static constexpr int threads = 1;
  using Scratch = NoScratch;
  static constexpr int staged_rows =
      greater(word_rows, power_of_two_within(CoreTuning::page / sizeof(Item)));

  Cuts cuts; ///< with no end on the last row that may be read
  Source source;
  Item* out;
  bool fresh = false; ///< as for a Sink

  /// Streamed results cost a wait at the end of each task, so those tasks are longer.
  KOKKOS_FUNCTION bool streams() const {
    return !fresh && is_beyond_caches<Item>(cuts.flagged_rows + 1);
  }
  KOKKOS_FUNCTION int blocks_each() const { return streams() ? CoreTuning::streamed_blocks : 1; }
  std::int64_t tasks() const {
    return divide_up(cuts.flagged_rows + 1, blocks_each() * block_rows);
  }

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& /*team*/, const Scratch& /*scratch*/,
                                  std::int64_t task) const {
    const std::int64_t first = task * blocks_each();
    ArrayWriter writer(out + (first == 0 ? 0 : 1 + cuts.counts[first]), streams());
    for (std::int64_t block = first; block < first + blocks_each(); ++block)
      write_block(block, writer);
  }

  KOKKOS_FUNCTION void write_block(std::int64_t block, ArrayWriter& writer) const {
    const auto items = source.at({});
    Item staged[staged_rows + vector_slack];
    if (block == 0) {
      staged[0] = items.load(0);
      writer.write(staged, 1);
    }
    const std::int64_t end = lesser((block + 1) * block_rows, cuts.flagged_rows);
    for (std::int64_t row = block * block_rows; row < end; row += staged_rows)
      writer.write(staged, stage(items, row, lesser(row + staged_rows, end), staged) - staged);
  }

  template <class Items>
  KOKKOS_FORCEINLINE_FUNCTION Item* stage(const Items& items, std::int64_t row, std::int64_t end,
                                          Item* next) const {
    if constexpr (fills_lanes<Item> && requires { items.packed(); }) {
      const Item* const packed = items.packed();
      const FlagWord* ends = cuts.ends + row / word_rows;
      constexpr int words = staged_rows / word_rows;
      if (packed != nullptr && count_ends(ends, words) > words / 2) {
        const ReadAhead<Item> read_ahead(cuts.flagged_rows - row, cuts.flagged_rows);
        CpuVectors::with_loops([&](auto loops) {
          const auto whole = static_cast<int>((end - row) / word_rows);
          next = loops.append_flagged(packed + row + 1, ends, whole, read_ahead, next);
          row += whole * word_rows;
        });
      }
    }
    if constexpr (requires { Items::has_every_row; }) {
      // A few at a time, of which only some may count, so that the loop's branch is foreseen.
      for (; row < end; row += word_rows) {
        FlagWord ends = cuts.ends_from(row);
        Item* const past = next + count_set(ends);
        do {
          for (int i = 0; i < 4; ++i, ends &= ends - 1)
            *next++ = items.load(row + first_set(ends) + 1);
        } while (next < past);
        next = past;
      }
    }
    for (; row < end; row += word_rows * word_rows) {
      for (FlagWord words = words_with_ends(row, end); words != 0; words &= words - 1) {
        const std::int64_t first = row + first_set(words) * word_rows;
        for (FlagWord ends = cuts.ends_from(first); ends != 0; ends &= ends - 1)
          *next++ = items.load(first + first_set(ends) + 1);
      }
    }
    return next;
  }

  /// A flag for each of the next words that has an end. A branch on each could not be foreseen.
  KOKKOS_FORCEINLINE_FUNCTION FlagWord words_with_ends(std::int64_t row, std::int64_t end) const {
    const FlagWord* const ends = cuts.ends + row / word_rows;
    const auto count = lesser<std::int64_t>(divide_up(end - row, word_rows), word_rows);
    FlagWord words = 0;
    for (int word = 0; word < count; ++word)
      words |= FlagWord{ends[word] != 0} << word;
    return words;
  }
};

/// Does both for one block after another, while its keys are in the cache. That takes a single
/// thread, and room for the keys before their number is known; it stops gathering if they lack it.
template <class Keys, class Equal>
struct FlagAndGatherInTurn {
  static constexpr int threads = 1;
  using Scratch = NoScratch;

  FlagRunsOnCpu<Keys, Equal> flag;
  GatherFirstRowsOnCpu<Keys, typename Keys::Item> gather;
  std::int64_t room;
  std::int64_t* runs;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team, const Scratch& scratch,
                                  std::int64_t /*task*/) const {
    ArrayWriter writer(gather.out, gather.streams());
    std::int64_t ended = 0;
    for (std::int64_t block = 0; block <= flag.rows / block_rows; ++block) {
      flag(team, scratch, block);
      const std::int64_t own = flag.counts[block];
      flag.counts[block] = ended;
      ended += own;
      const bool run_goes_on = (block + 1) * block_rows < flag.rows;
      if ((own > 0 || block == 0) && flag.rows > 0 && ended + (run_goes_on ? 1 : 0) <= room)
        gather.write_block(block, writer);
    }
    *runs = ended;
  }
};

} // namespace keyfold::detail
