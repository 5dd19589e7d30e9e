#pragma once

// From a caller's keys, of one column or several, to packed keys and back.

#include <keyfold/detail/arguments/rules.hpp>
#include <keyfold/detail/keys/packed_keys.hpp>

namespace keyfold::detail {

template <class T>
inline constexpr bool are_group_keys = GroupKey<T>;
template <GroupKey First, GroupKey... Rest>
inline constexpr bool are_group_keys<Columns<First, Rest...>> = true;

/// An integer or a float, or a std::tuple of those.
template <class T>
concept AnyGroupKey = are_group_keys<as_columns<T>>;

template <class Keys, class Exec>
concept GroupKeysOn = AnyKeysOn<Keys, Exec> && are_group_keys<key_of<Keys>>;

template <class Exec>
struct keys_must_be_integers_or_floats_in_Views_of_rank_1_that_exec_can_read {
  template <class T>
  static constexpr bool holds = GroupKeysOn<T, Exec>;
};
template <class Exec>
using WrongGroupKeys =
    Wrong<keys_must_be_integers_or_floats_in_Views_of_rank_1_that_exec_can_read, Exec>;
template <class Exec>
using GroupKeysArgument =
    Checked<keys_must_be_integers_or_floats_in_Views_of_rank_1_that_exec_can_read, Exec>;

/// A single column takes a whole word, so that its packed key is its code.
template <AnyGroupKey Key>
KeyLayout layout_of_key() {
  KeyLayout layout;
  if constexpr (is_tuple<Key>) {
    const Key any{};
    for_each_column([&]<class Item>(const Item& /*item*/) { add_column<Item>(layout); }, any);
  } else {
    layout.add(64);
  }
  return layout;
}

/// The words of one key, on the host.
template <AnyGroupKey Key>
std::vector<KeyWord> pack_key(const Key& key, const KeyLayout& layout) {
  std::vector<KeyWord> words(layout.words());
  const KeyField* field = layout.fields().data();
  for_each_column(
      [&](const auto& item) {
        PackCode<false>{words.data(), layout.words(), *field++}(0, encode(item));
      },
      key);
  return words;
}

/// A column from row `first` on.
template <class Column>
struct RowsFrom {
  using Item = typename Column::Item;
  Column column;
  std::int64_t first;

  KOKKOS_FORCEINLINE_FUNCTION const RowsFrom& at(const Position& /*position*/) const {
    return *this;
  }
  KOKKOS_FORCEINLINE_FUNCTION Item load(std::int64_t row) const {
    return column.at({}).load(first + row);
  }
};

/// Packs `rows` keys from row `first` on into `packed`.
template <class Exec, class Keys>
void pack_keys(const Exec& exec, const Keys& keys, std::int64_t first, std::int64_t rows,
               const KeyLayout& layout, KeyWord* packed) {
  const KeyField* field = layout.fields().data();
  for_each_column(
      [&](const auto& column) {
        const auto lines = column_lines<Exec>(column);
        pack_column(exec, RowsFrom<std::remove_const_t<decltype(lines)>>{lines, first}, rows,
                    *field++, layout.words(), packed);
      },
      keys);
}

/// Fills `views` with packed keys, which are taken in `order` unless that is null.
template <class Exec, class Views>
void unpack_keys(const Exec& exec, const PackedKeys& packed, const KeyLayout& layout,
                 const std::int64_t* order, const Views& views) {
  const KeyField* field = layout.fields().data();
  for_each_column(
      [&]<class View>(const View& view) {
        unpack_column<item_of<View>>(exec, {packed, *field++, order}, view.size(), view.data());
      },
      views);
}

struct LeaveOutCode {
  KeyWord code;
  std::uint8_t* left_out;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t row, KeyWord own) const {
    left_out[row] |= own == code ? 1 : 0;
  }
};

/// Writes for each row whether its key is among some ascending ones, by a binary search.
struct LeaveOutListed {
  PackedKeys keys;
  PackedKeys listed;
  std::int64_t count;
  std::uint8_t* left_out;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t row, std::int64_t /*same*/) const {
    int order = -1;
    for (std::int64_t begin = 0, end = count; begin < end && order != 0;) {
      const std::int64_t middle = (begin + end) / 2;
      order = compare_keys(keys, row, listed, middle);
      if (order < 0)
        end = middle;
      else
        begin = middle + 1;
    }
    left_out[row] = order == 0 ? 1 : 0;
  }
};

/// Packs batch after batch of keys, and marks the rows that are in no group: those with a NaN in
/// any column, and those whose key is to be dropped.
template <AnyGroupKey Key, class Exec>
class KeyPacker {
public:
  /// Its memory is the work space's. Waits if there are keys to drop.
  KeyPacker(const Exec& exec, const std::vector<Key>& drop, Workspace workspace)
      : workspace_(std::move(workspace)), dropped_count_(std::ssize(drop)) {
    const KeyField* field = layout_.fields().data();
    const Key any{};
    for_each_column(
        [&]<class Item>(const Item& /*item*/) {
          if constexpr (Floating<Item>)
            nans_.emplace_back(*field, ~CodeOf<Item>{0});
          ++field;
        },
        any);
    if (!drop.empty())
      list_dropped_keys(exec, drop);
  }

  const KeyLayout& layout() const { return layout_; }

  /// `rows` keys from row `first` on. They hold until the next call.
  template <class Keys>
  PackedKeys pack(const Exec& exec, const Keys& keys, std::int64_t first, std::int64_t rows) const {
    const int words = layout_.words();
    auto* const data = reserve<KeyWord>(workspace_, Buffer::packed_keys, exec, rows * words);
    pack_keys(exec, keys, first, rows, layout_, data);
    if (nans_.empty() && dropped_count_ == 0)
      return {data, words};

    auto* const left_out = reserve<std::uint8_t>(workspace_, Buffer::left_out, exec, rows);
    visit_rows("keyfold::keys::drop", exec, 0, rows, RowNumbers{},
               LeaveOutListed{{data, words}, {dropped_, words}, dropped_count_, left_out});
    for (const auto& [field, code] : nans_)
      visit_rows("keyfold::keys::drop_nan", exec, 0, rows, FieldCodes{{data, words}, field},
                 LeaveOutCode{code, left_out});
    return {data, words, left_out};
  }

private:
  void list_dropped_keys(const Exec& exec, const std::vector<Key>& drop) {
    std::vector<std::vector<KeyWord>> keys;
    keys.reserve(drop.size());
    for (const auto& key : drop)
      keys.push_back(pack_key<Key>(key, layout_));
    std::sort(keys.begin(), keys.end());
    std::vector<KeyWord> words;
    for (const auto& key : keys)
      words.insert(words.end(), key.begin(), key.end());
    dropped_ = upload_dropped(exec, words, workspace_);
  }

  KeyLayout layout_ = layout_of_key<Key>();
  Workspace workspace_;
  std::vector<std::pair<KeyField, KeyWord>> nans_; ///< each field of floats, and its code of NaN
  std::int64_t dropped_count_;
  const KeyWord* dropped_ = nullptr; ///< ascending, on the device
};

} // namespace keyfold::detail
