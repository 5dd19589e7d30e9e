#pragma once

// A row's *label* is its slot in a table of groups. In a finished plan, slots ascend with
// their keys. A KeyIndex numbers keys in the order in which it meets them.

#include <keyfold/detail/keys/chunks.hpp>
#include <keyfold/workspace.hpp>

namespace keyfold::detail {

using Label = std::uint32_t;
inline constexpr Label no_label = ~Label{0};

/// A plan of few groups keeps its labels in these, which are less to read.
using ShortLabel = std::uint16_t;
inline constexpr Label most_short_slots = 0xffff;

/// How many distinct keys to expect in all, given those of the first rows. The fewer the repeats,
/// the more is yet to come: the birthday problem.
inline double expected_distinct_keys(std::int64_t found, std::int64_t rows) {
  const auto distinct = static_cast<double>(found);
  return distinct + distinct * distinct / static_cast<double>(2 * (rows - found) + 1);
}

/// Labels of our own, or the low words of the caller's keys, which then need not be copied.
struct Labels {
  typedef Label Stored __attribute__((may_alias));

  const Stored* words = nullptr;
  Label slots = 0;
  std::int64_t stride = 1;
  Label least = 0;
  std::int64_t* strays = nullptr;     ///< if keys are yet to be checked: set when one has no slot
  const ShortLabel* shorts = nullptr; ///< in place of the words

  KOKKOS_FORCEINLINE_FUNCTION Label load(std::int64_t row) const {
    return shorts != nullptr ? shorts[row] : word(row);
  }
  KOKKOS_FORCEINLINE_FUNCTION Label word(std::int64_t row) const {
    return words[row * stride] - least;
  }

  /// Those of several rows, with no branch between the loads.
  template <int Count>
  KOKKOS_FORCEINLINE_FUNCTION void load(std::int64_t first, int step,
                                        Label (&labels)[Count]) const {
    if (shorts != nullptr) {
      KEYFOLD_UNROLL(Count)
      for (int i = 0; i < Count; ++i)
        labels[i] = shorts[first + i * step];
    } else {
      KEYFOLD_UNROLL(Count)
      for (int i = 0; i < Count; ++i)
        labels[i] = word(first + i * step);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION bool admits(Label label) const {
    if (label >= slots && strays != nullptr)
      *strays = 1;
    return label < slots;
  }
};

/// Which slots are groups, and which groups they are. Without flags, each slot is that group.
struct SeenSlots {
  FlagWord* flags = nullptr;
  Label* before = nullptr; ///< the flags that are set before each word

  KOKKOS_FORCEINLINE_FUNCTION bool has(Label slot) const {
    return flags == nullptr || is_set(flags[slot / word_rows], slot % word_rows);
  }

  KOKKOS_FORCEINLINE_FUNCTION Label group(Label slot) const {
    if (flags == nullptr)
      return slot;
    const Label word = slot / word_rows;
    return before[word] + count_set(flags[word] & ((FlagWord{1} << slot % word_rows) - 1));
  }
};

struct MarkSeen {
  SeenSlots seen;
  Label slots;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t /*row*/, Label label) const {
    // A stale flag costs one needless atomic operation, and nothing else.
    if (label < slots && !seen.has(label))
      Kokkos::atomic_fetch_or(seen.flags + label / word_rows, FlagWord{1} << label % word_rows);
  }
};

struct CountSeen {
  SeenSlots seen;

  KOKKOS_FUNCTION void operator()(std::int64_t word, std::int64_t& before, bool final) const {
    if (final)
      seen.before[word] = static_cast<Label>(before);
    before += count_set(seen.flags[word]);
  }
};

/// Finds the slots that have rows, and waits for their number.
template <class Exec>
std::int64_t find_seen(const Exec& exec, const Labels& labels, std::int64_t rows, SeenSlots& seen,
                       const Workspace& workspace) {
  const std::int64_t words = divide_up(labels.slots, word_rows);
  seen.flags = reserve<FlagWord>(workspace, Buffer::seen, exec, 2 * words);
  seen.before = seen.flags + words;
  fill(exec, seen.flags, words, FlagWord{0});

  // Keys that fill their range often do so early, and the other rows then need not be read.
  const std::int64_t early = 20 * std::int64_t{labels.slots} + 65536;
  std::int64_t groups = 0;
  for (std::int64_t begin = 0; begin < rows && groups < labels.slots;) {
    const std::int64_t end = begin == 0 ? lesser(early, rows) : rows;
    visit_rows("keyfold::groups::mark", exec, begin, end, labels, MarkSeen{seen, labels.slots});
    launch_scan("keyfold::groups::count", exec, words, CountSeen{seen}, groups);
    begin = end;
  }
  if (groups == labels.slots)
    seen = SeenSlots{};
  return groups;
}

template <class Stored>
struct WriteGroups {
  Labels labels;
  SeenSlots seen;
  Stored* groups;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t row, Label label) const {
    groups[row] = static_cast<Stored>(labels.admits(label) ? seen.group(label) : no_label);
  }
};

} // namespace keyfold::detail
