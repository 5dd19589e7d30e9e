#pragma once

// Flags runs and gathers their keys with teams of one thread.

#include <keyfold/detail/avx2.hpp>
#include <keyfold/detail/cuts.hpp>
#include <keyfold/detail/launch.hpp>
#include <keyfold/detail/lines.hpp>

namespace keyfold::detail {

/// The end flags of the rows from `first` on, found by one thread.
template <class Keys, class Equal>
KOKKOS_FORCEINLINE_FUNCTION Word flag_word(const Keys& keys, const Equal& equal, std::int64_t first,
                                           std::int64_t rows) {
  Word word = 0;
  for (int bit = 0; bit < word_rows && first + bit < rows; ++bit) {
    const std::int64_t row = first + bit;
    if (row + 1 == rows || !equal(keys.load(row), keys.load(row + 1)))
      word |= Word{1} << bit;
  }
  return word;
}

/// Flags the last row of each run in a block of rows, and counts them.
template <class Keys, class Equal>
struct FlagRunsOnCpu {
  static constexpr int threads = 1;
  using Scratch = NoScratch;

  Keys lines;
  Equal equal;
  std::int64_t rows;
  Word* ends;
  std::int64_t* counts;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& /*team*/, const Scratch& /*scratch*/,
                                  std::int64_t block) const {
    const auto keys = lines.at({});
    const auto* const packed = keys.packed();
    int count = 0;
    for (std::int64_t word = block * block_words; word < (block + 1) * block_words; ++word) {
      const std::int64_t first = word * word_rows;
      const Word flags = packed != nullptr && first + word_rows < rows
                             ? flag_array(packed + first)
                             : flag_word(keys, equal, first, rows);
      ends[word] = flags;
      count += count_set(flags);
    }
    counts[block] = count;
  }

  /// In a form that compilers vectorise.
  KOKKOS_FORCEINLINE_FUNCTION Word flag_array(const typename Keys::Item* keys) const {
    prefetch_after(keys, word_rows);
    unsigned char differs[word_rows];
    for (int row = 0; row < word_rows; ++row)
      differs[row] = equal(keys[row], keys[row + 1]) ? 0 : 1;
#ifdef KEYFOLD_AVX2
    return _mm256_movemask_epi8(_mm256_slli_epi64(bit_cast<__m256i>(differs), 7));
#else
    Word flags = 0;
    for (int first = 0; first < word_rows; first += sizeof(std::uint64_t)) {
      std::uint64_t bytes = 0;
      memcpy(&bytes, differs + first, sizeof bytes);
      flags |= pack_flags(bytes) << first;
    }
    return flags;
#endif
  }
};

/// Copies the item in the first row of each run that follows an end in a block of rows.
template <class Source, class Item>
struct GatherFirstRowsOnCpu {
  static constexpr int threads = 1;
  using Scratch = NoScratch;

  Cuts cuts; ///< with no end on the last row that may be read
  Source source;
  Item* out;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& /*team*/, const Scratch& /*scratch*/,
                                  std::int64_t block) const {
    const auto items = source.at({});
    if (block == 0)
      out[0] = items.load(0);

    Item* next = out + 1 + cuts.counts[block];
    std::int64_t row = block * block_rows;
    const std::int64_t end = lesser(row + block_rows, cuts.flagged_rows);
    if constexpr (fills_lanes<Item> && requires { items.packed(); }) {
      // Vectors write past their last item, so they stop short of the next block's.
      if (items.packed() != nullptr && end == row + block_rows) {
        const Word* ends = cuts.ends + row / word_rows;
        int left = count_ends(ends);
        const bool are_short = left > block_words / 2;
        for (; are_short && (left -= count_set(*ends)) >= vector_slack; row += word_rows) {
          prefetch_after(next, word_rows);
          next = append_flagged(items.packed() + row + 1, *ends++, next);
        }
      }
    }
    for (; row < end; row += word_rows)
      for (Word ends = cuts.ends_from(row); ends != 0; ends &= ends - 1)
        *next++ = items.load(row + first_set(ends) + 1);
  }

  KOKKOS_FUNCTION static int count_ends(const Word* ends) {
    int count = 0;
    for (int word = 0; word < block_words; ++word)
      count += count_set(ends[word]);
    return count;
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
    std::int64_t ended = 0;
    for (std::int64_t block = 0; block <= flag.rows / block_rows; ++block) {
      flag(team, scratch, block);
      const std::int64_t own = std::exchange(flag.counts[block], ended);
      ended += own;
      const bool run_goes_on = (block + 1) * block_rows < flag.rows;
      if ((own > 0 || block == 0) && flag.rows > 0 && ended + (run_goes_on ? 1 : 0) <= room)
        gather(team, scratch, block);
    }
    *runs = ended;
  }
};

} // namespace keyfold::detail
