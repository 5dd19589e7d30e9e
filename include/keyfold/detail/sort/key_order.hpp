#pragma once

// Sorts distinct packed keys.
//
// A field needs only the bits that tell its least code from its greatest. Those of all fields, end
// to end, are a short form of the key, which most often fits in one word and takes one radix sort.
// A longer one is sorted by its first 64 bits. While ties remain, each key's rank so far replaces
// the bits that have been used, and further bits fill the word up for another sort.

#include <keyfold/detail/keys/packed_keys.hpp>
#include <keyfold/detail/sort/sort.hpp>

namespace keyfold::detail {

/// Appends some of a field's bits to each key's short form.
struct AppendBits {
  KeyWord* codes;
  bool is_first;
  KeyWord least;
  int lower_bits; ///< that are left for a later sort
  int bits;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t place, KeyWord code) const {
    const KeyWord taken = (code - least) >> lower_bits & ~KeyWord{0} >> (64 - bits);
    codes[place] = is_first ? taken : codes[place] << bits | taken;
  }
};

/// Copies the order so far out of the sort's memory, with the number of lesser codes before each.
struct RankSortedCodes {
  Sorted<KeyWord> sorted;
  std::int64_t* order;
  KeyWord* ranks;

  KOKKOS_FUNCTION void operator()(std::int64_t place, std::int64_t& rank, bool final) const {
    rank += place > 0 && sorted.codes[place] != sorted.codes[place - 1] ? 1 : 0;
    if (!final)
      return;
    order[place] = sorted.rows[place];
    ranks[place] = rank;
  }
};

/// The places of `count` distinct keys in ascending order of key, in the work space. Waits.
template <class Exec>
const std::int64_t* sort_keys(const Exec& exec, const PackedKeys& keys, std::int64_t count,
                              const KeyLayout& layout, const Workspace& workspace) {
  if (count <= 1) {
    auto* const order = reserve<std::int64_t>(workspace, Buffer::order, exec, 1);
    fill(exec, order, 1, std::int64_t{0});
    return order;
  }
  NumberedCodes<KeyWord> source{room_to_sort<KeyWord>(exec, count, workspace)};
  int used_bits = 0;
  const auto sort = [&] {
    return sort_codes(exec, source, count, ~KeyWord{0} >> (64 - used_bits), workspace);
  };
  for (const KeyField& field : layout.fields()) {
    const auto [least, greatest] = find_field_range(exec, keys, count, field);
    for (int left = static_cast<int>(std::bit_width(greatest - least)); left > 0;) {
      if (used_bits == 64) {
        auto* const order = reserve<std::int64_t>(workspace, Buffer::ranks, exec, 2 * count);
        auto* const ranks = reinterpret_cast<KeyWord*>(order + count);
        std::int64_t last_rank = 0;
        launch_scan("keyfold::keys::rank", exec, count, RankSortedCodes{sort(), order, ranks},
                    last_rank);
        if (last_rank + 1 == count)
          return order;
        source = NumberedCodes<KeyWord>{.codes = ranks, .rows = order};
        used_bits = static_cast<int>(std::bit_width(static_cast<KeyWord>(last_rank)));
      }
      const int bits = lesser(left, 64 - used_bits);
      left -= bits;
      visit_rows("keyfold::keys::shorten", exec, 0, count, FieldCodes{keys, field, source.rows},
                 AppendBits{const_cast<KeyWord*>(source.codes), used_bits == 0, least, left, bits});
      used_bits += bits;
    }
  }
  return sort().rows;
}

} // namespace keyfold::detail
