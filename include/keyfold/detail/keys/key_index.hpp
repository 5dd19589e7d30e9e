#pragma once

// The host's side of the index of distinct keys. Its cells and kernels are in key_probes.hpp.

#include <keyfold/detail/keys/key_probes.hpp>

#include <algorithm>
#include <optional>
#include <utility>

namespace keyfold::detail {

/// The room that a growing array should get for `needed` items. It is geometric, and reaches `most`
/// from so far below that the array and its copy never take more than that together.
inline std::int64_t grown_capacity(std::int64_t needed, std::int64_t most) {
  return needed >= most / 8 ? greater(needed, most) : 2 * needed;
}

/// Gives each distinct key of batch after batch a label: 0 for the first that it meets, and so on.
///
/// The keys are kept in an array, by label. The cells that lead to them can be thrown away and made
/// again from that array, and this is how the index grows and how it changes its form. It is a hash
/// table unless the keys so far fit in a small box, whose points then index the cells directly. A
/// batch is tried with the cells that there are, and begun again if they turn out not to suffice.
template <class Exec>
class KeyIndex {
public:
  static constexpr std::int64_t largest_size = std::int64_t{1} << 30;
  static constexpr std::int64_t unknown_size = std::int64_t{1} << 58;
  /// Beside the key itself, at most, once the index is as full as it was told that it may get.
  static constexpr std::int64_t bytes_per_key = 32;

  /// Its memory is the work space's. `most_keys` is no limit, but keeps it from growing past need.
  KeyIndex(KeyLayout layout, Workspace workspace, std::int64_t most_keys = unknown_size)
      : layout_(std::move(layout)), workspace_(std::move(workspace)), most_keys_(most_keys) {}

  std::int64_t size() const { return size_; }
  const KeyLayout& layout() const { return layout_; }
  /// By label, until the next `label_rows`.
  PackedKeys keys() const { return {keys_, layout_.words()}; }
  bool is_direct() const { return direct_.has_value(); }

  /// Writes `labels[row]` for a range of rows, no_label for those that are left out. Waits.
  template <class Keys>
  void label_rows(const Exec& exec, const Keys& keys, std::int64_t begin, std::int64_t end,
                  Label* labels) {
    // Ever longer batches: the first find most keys, and the others then take one kernel each.
    constexpr std::int64_t first_rows = 16 * group_tuning<Exec>.min_dictionary_cells;
    while (begin < end) {
      const auto count = std::clamp<std::int64_t>(2 * rows_seen_, first_rows, 1 << 28);
      const Chunks<Exec> rows{begin, lesser(begin + count, end)};
      label_batch(exec, keys, rows, labels);
      rows_seen_ += rows.end - begin;
      begin = rows.end;
    }
  }

  void label_packed_rows(const Exec& exec, const PackedKeys& keys, std::int64_t rows,
                         Label* labels) {
    if (keys.words == 1)
      label_rows(exec, OneWordKeys{keys.data, keys.left_out}, 0, rows, labels);
    else
      label_rows(exec, keys, 0, rows, labels);
  }

  /// Gives back the memory of the cells. The next batch makes them again.
  void drop_cells() {
    release(workspace_, Buffer::cells);
    direct_.reset();
    hashed_ = {};
  }

  /// It then expects as many keys again.
  void clear() {
    former_size_ = std::exchange(size_, 0);
    direct_.reset();
    hashed_ = {};
  }

private:
  template <class Keys>
  void label_batch(const Exec& exec, const Keys& keys, const Chunks<Exec>& rows, Label* labels) {
    const std::int64_t before = size_;
    const std::int64_t count = rows.end - rows.begin;
    if (!direct_ || !try_batch(exec, *direct_, keys, rows, labels)) {
      // The latest batch tells how many keys to expect. In the worst case all are new. A table that
      // fills up stalls all of a GPU's threads in long searches, so there the guess is generous.
      std::int64_t expected = lesser(count, is_cpu<Exec>      ? latest_news_
                                            : rows_seen_ == 0 ? count
                                                              : 3 * latest_news_);
      const std::int64_t wanted = greater(3 * (size_ + expected), cells_for(size_ + expected));
      bool is_rebuilt = direct_ || wanted > 2 * std::int64_t{hashed_.count};
      for (;; is_rebuilt = true, expected = lesser(count, 4 * std::int64_t{hashed_.count})) {
        if (is_rebuilt || hashed_.count == 0)
          make_hashed(exec, size_ + expected);
        const bool must_fit = size_ + count < hashed_.count || expected == count;
        hashed_.longest_search = must_fit ? hashed_.count : 256;
        if (try_batch(exec, hashed_, keys, rows, labels))
          break;
      }
      if (is_rebuilt || before == 0)
        try_to_make_direct(exec);
    }
    latest_news_ = size_ - before;
  }

  template <class Cells, class Keys>
  bool try_batch(const Exec& exec, const Cells& cells, const Keys& keys, const Chunks<Exec>& rows,
                 Label* labels) {
    using Batch = KeyBatch<Exec, Cells, Keys>;
    const Batch batch{rows, cells, keys, labels};
    constexpr std::int64_t near_keys = group_tuning<Exec>.max_private_table_bytes / 256;
    const bool is_far = is_cpu<Exec> && size_ > near_keys && cells.bytes() > 64 * near_keys;
    std::int64_t news = 0;
    const char* const label = "keyfold::keys::look_up";
    if constexpr (tuning<Exec>.team_tiles)
      launch_reduce(label, exec, rows.end - rows.begin, LookUpKey<Batch>{batch, this->keys()},
                    news);
    else
      launch_reduce(label, exec, rows.count(),
                    LookUpKeysOnCpu<Exec, Batch>{batch, this->keys(), is_far}, news);
    if (news == 0 || news >= gave_up)
      return news == 0;

    make_room_for_keys(exec, size_ + news);
    launch_scan("keyfold::keys::number", exec, rows.end - rows.begin,
                NumberNewKeys<Exec, Batch>{batch, keys_, static_cast<Label>(size_)});
    visit_rows("keyfold::keys::settle", exec, rows.begin, rows.end,
               StridedLine<const Label>{labels, 1}, TakeSettledLabels<Cells>{cells, labels});
    size_ += news;
    return true;
  }

  void make_room_for_keys(const Exec& exec, std::int64_t count) {
    if (count <= capacity_)
      return;
    capacity_ = grown_capacity(count, most_keys_);
    keys_ = reserve_keeping<KeyWord>(workspace_, Buffer::known_keys, exec,
                                     capacity_ * layout_.words(), size_ * layout_.words());
  }

  /// A hash table is made a third full, and made again when it is twice as full. A small one is
  /// emptier, since that costs it little and spares a CPU the mispredicted branches of a search. So
  /// is a GPU's, whose warps wait for the longest search of their lanes.
  std::int64_t cells_for(std::int64_t keys) const {
    constexpr std::int64_t least = group_tuning<Exec>.min_dictionary_cells;
    const std::int64_t roomy = std::max(
        {(is_cpu<Exec> ? 3 : 8) * keys, 2 * former_size_, std::clamp(64 * keys, least, 4 * least)});
    return lesser(roomy, 2 * greater(most_keys_, keys) + 1);
  }

  void make_hashed(const Exec& exec, std::int64_t keys) {
    const std::int64_t count = cells_for(keys);
    require(keys < 3 * largest_size / 2, "keyfold: there are over 2^30 distinct keys");
    direct_.reset();
    hashed_ = {reserve<HashedCells::Cell>(workspace_, Buffer::cells, exec, count + 1),
               static_cast<Label>(lesser<std::int64_t>(count, pending_bit - 2))};
    fill(exec, hashed_.cells, count + 1, HashedCells::empty);
    enter_known_keys(exec, hashed_);
  }

  /// The box is wider than the keys, by so much that keys which keep rising or falling outgrow it
  /// ever more seldom.
  void try_to_make_direct(const Exec& exec) {
    const auto& fields = layout_.fields();
    if (size_ == 0 || std::ssize(fields) > DirectCells::most_fields)
      return;
    constexpr std::int64_t cells_per_key = bytes_per_key / sizeof(Label);
    const auto most = static_cast<KeyWord>(lesser<std::int64_t>(
        cells_per_key * lesser<std::int64_t>(greater<std::int64_t>(size_, 1 << 18), most_keys_),
        pending_bit - 2));
    DirectCells box{.count = 1};
    for (const KeyField& field : fields) {
      const auto [least, greatest] = find_field_range(exec, keys(), size_, field);
      const KeyWord margin = (greatest - least) / (2 * fields.size());
      const KeyWord low = least - lesser(margin, least);
      const KeyWord span = greatest + lesser(margin, field.mask - greatest) - low;
      if (span >= most / box.count)
        return;
      box.sides[box.fields++] = {field, low, static_cast<Label>(span + 1)};
      box.count *= static_cast<Label>(span + 1);
    }
    box.cells = reserve<Label>(workspace_, Buffer::cells, exec, box.count + 1);
    fill(exec, box.cells, box.count + 1, no_label);
    enter_known_keys(exec, direct_.emplace(box));
  }

  template <class Cells>
  void enter_known_keys(const Exec& exec, const Cells& cells) const {
    const Chunks<Exec> known{0, size_};
    launch_range("keyfold::keys::enter", exec, known.count(),
                 EnterKnownKeys<Exec, Cells>{known, cells, keys()});
  }

  KeyLayout layout_;
  Workspace workspace_;
  std::int64_t most_keys_;
  KeyWord* keys_ = nullptr;
  std::int64_t size_ = 0;
  std::int64_t former_size_ = 0;
  std::int64_t capacity_ = 0;
  std::int64_t rows_seen_ = 0;
  std::int64_t latest_news_ = 0;
  HashedCells hashed_{};
  std::optional<DirectCells> direct_;
};

} // namespace keyfold::detail
