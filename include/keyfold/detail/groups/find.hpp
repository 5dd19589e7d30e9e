#pragma once

// From keys to members, by whichever way suits their range and their number.

#include <keyfold/detail/groups/label_by_index.hpp>
#include <keyfold/detail/groups/label_by_set.hpp>
#include <keyfold/detail/groups/members.hpp>
#include <keyfold/detail/plan/gather.hpp>
#include <keyfold/options.hpp>

namespace keyfold::detail {

template <class Key>
struct KeysOfSlots {
  CodeOf<Key> least;
  SeenSlots seen;
  Key* keys;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t slot, std::int64_t /*same*/) const {
    if (seen.has(slot))
      keys[seen.flags != nullptr ? seen.group(slot) : slot] = decode<Key>(least + slot);
  }
};

/// The same with a thread for each word of flags, which skips the holes.
template <class Key>
struct KeysOfSeenSlots {
  CodeOf<Key> least;
  SeenSlots seen;
  Key* keys;

  KOKKOS_FUNCTION void operator()(std::int64_t word) const {
    Key* next = keys + seen.before[word];
    for (FlagWord flags = seen.flags[word]; flags != 0; flags &= flags - 1)
      *next++ = decode<Key>(least + word * word_rows + first_set(flags));
  }
};

template <class Key>
struct KeysOfOffsets {
  CodeOf<Key> least;
  const CodeOf<Key>* offsets;

  KOKKOS_FUNCTION const KeysOfOffsets& at(const Position& /*position*/) const { return *this; }
  KOKKOS_FUNCTION Key load(std::int64_t row) const { return decode<Key>(least + offsets[row]); }
};

template <class Key>
void require_valid(const char* call, const GroupOptions<Key>& options) {
  if (!options.dense)
    return;
  const std::int64_t dense = *options.dense;
  require(dense >= 0, call, ": dense is ", dense, ", but must be at least 0");
  require(std::is_integral_v<Key>, call, ": dense is ", dense, ", but the keys are ",
          GroupKey<Key> ? "not integers" : "a tuple of columns");
  if constexpr (std::is_integral_v<Key>)
    require(dense == 0 || static_cast<std::uint64_t>(dense - 1) <= std::uint64_t{highest<Key>},
            call, ": dense is ", dense, ", but the keys' type ends at ", +highest<Key>);
}

template <class Key>
void require_dense_fits(const char* call, const CodeRange<CodeOf<Key>>& range, std::int64_t dense) {
  const auto zero = encode(Key(0));
  const Key stray = decode<Key>(range.least < zero ? range.least : range.greatest);
  require(range.empty() ||
              (range.least >= zero && range.greatest - zero < static_cast<std::uint64_t>(dense)),
          call, ": keys holds ", +stray, ", but dense is ", dense,
          ", which allows only keys from 0 to below that");
}

/// Plans one vector of keys. `room_for_keys(groups)` gives the memory for the groups' keys.
template <class Exec, class Keys>
class GroupFinder {
public:
  using Key = typename Keys::Item;
  using Code = CodeOf<Key>;

  GroupFinder(const char* call, const Exec& exec, const Keys& keys, std::int64_t rows,
              const GroupOptions<Key>& options, const Workspace& workspace)
      : call_(call),
        exec_(exec),
        options_(options),
        codes_{keys, rows, list_dropped(exec, options.drop, workspace)},
        members_{.rows = rows, .repeatable = options.repeatable, .workspace = workspace} {
    require_valid(call, options);
  }

  /// The labels may be borrowed from the keys. Call `check` once something has read them all.
  template <class Room>
  Members find(const Room& room_for_keys) {
    if (options_.dense) {
      find_dense(*options_.dense);
      write_keys(encode(Key(0)), members_.groups, room_for_keys(members_.groups));
      return members_;
    }
    const auto range = find_range(exec_, codes_);
    const std::uint64_t width = range.empty() ? 0 : range.greatest - range.least;
    // A flag for each key of the range must stay small beside the rows.
    if (width < lesser<std::uint64_t>(8 * codes_.rows + 1024, no_label)) {
      const std::int64_t slots = range.empty() ? 0 : width + 1;
      label_directly(range.least, slots);
      members_.groups = find_seen(exec_, *members_.labels, codes_.rows, members_.seen, workspace());
      write_keys(range.least, slots, room_for_keys(members_.groups));
      if (slots > 4 * members_.groups + 64) // tables would be mostly holes
        own_labels(exec_, members_);
    } else if ((members_.labels = label_by_hashing(room_for_keys))) {
      members_.groups = members_.labels->slots;
    } else {
      const Code* const offsets = sort_rows(range.least, width, 0);
      const Grouping& grouping = members_.order->grouping;
      gather_first_rows(exec_, grouping.cuts, grouping.rows,
                        KeysOfOffsets<Key>{range.least, offsets}, members_.groups,
                        room_for_keys(members_.groups));
    }
    return members_;
  }

  /// Refuses keys that were found outside a dense range. Waits.
  void check() const {
    if (strays_ != nullptr && read_on_host(exec_, strays_) != 0)
      require_dense_fits<Key>(call_, find_range(exec_, codes_), *options_.dense);
  }

private:
  static constexpr bool in_memory = std::is_same_v<Keys, Lines<const Key>> &&
                                    std::is_integral_v<Key> && sizeof(Key) >= sizeof(Label);

  const Workspace& workspace() const { return members_.workspace; }

  void find_dense(std::int64_t dense) {
    members_.groups = dense;
    // Where a label is the whole key, whatever reads the labels checks them in passing.
    const bool in_passing =
        in_memory && sizeof(Key) == sizeof(Label) && options_.drop.empty() && dense < no_label;
    if (!in_passing)
      require_dense_fits<Key>(call_, find_range(exec_, codes_), dense);
    if (dense < no_label)
      label_directly(encode(Key(0)), dense);
    else
      sort_rows(encode(Key(0)), dense - 1, dense);
    if (in_passing) {
      strays_ = members_.labels->strays =
          reserve<std::int64_t>(workspace(), Buffer::status, exec_, 1);
      fill(exec_, strays_, 1, std::int64_t{0});
    }
  }

  /// A key's label is how far it lies above the least.
  void label_directly(Code least, std::int64_t slots) {
    Labels& labels = members_.labels.emplace(Labels{.slots = static_cast<Label>(slots)});
    if constexpr (in_memory) {
      static_assert(std::endian::native == std::endian::little);
      const auto has_slot = [&](Key key) {
        return static_cast<Label>(encode(key) - least) < slots;
      };
      members_.borrowed = std::none_of(options_.drop.begin(), options_.drop.end(), has_slot);
      if (members_.borrowed) {
        labels.words = reinterpret_cast<const Labels::Stored*>(codes_.keys.data);
        labels.stride = codes_.keys.stride * std::int64_t{sizeof(Key) / 4};
        labels.least = static_cast<Label>(decode<Key>(least));
        return;
      }
    }
    auto* const words = reserve<Label>(workspace(), Buffer::labels, exec_, codes_.rows);
    write_offsets(exec_, codes_, least, no_label, words);
    labels.words = words;
  }

  template <class Room>
  std::optional<Labels> label_by_hashing(const Room& room_for_keys) const {
    if constexpr (tuning<Exec>.team_tiles)
      return label_by_set(exec_, codes_, room_for_keys, workspace());
    else
      return label_by_index(exec_, codes_, room_for_keys, workspace());
  }

  /// Returns the sorted codes, less the least.
  const Code* sort_rows(Code least, std::uint64_t width, std::int64_t least_groups) {
    const Code none = codes_.dropped.first - least; // no row that is kept has that
    Code* const offsets = room_to_sort<Code>(exec_, codes_.rows, workspace());
    write_offsets(exec_, codes_, least, none, offsets);
    const auto sorted =
        sort_codes(exec_, NumberedCodes<Code>{offsets, codes_.dropped.count > 0, none}, codes_.rows,
                   width, workspace());
    members_.labels.reset();
    members_.order = cut_sorted(exec_, sorted, least_groups, workspace());
    members_.groups = members_.order->grouping.groups;
    return sorted.codes;
  }

  void write_keys(Code least, std::int64_t slots, Key* keys) const {
    if (members_.seen.flags == nullptr || (!is_cpu<Exec> && slots < 4 * members_.groups))
      visit_rows("keyfold::groups::keys", exec_, 0, slots, RowNumbers{},
                 KeysOfSlots<Key>{least, members_.seen, keys});
    else
      launch_range("keyfold::groups::keys", exec_, divide_up(slots, word_rows),
                   KeysOfSeenSlots<Key>{least, members_.seen, keys});
  }

  const char* call_;
  const Exec& exec_;
  const GroupOptions<Key>& options_;
  KeyCodes<Keys> codes_;
  Members members_;
  std::int64_t* strays_ = nullptr;
};

} // namespace keyfold::detail
