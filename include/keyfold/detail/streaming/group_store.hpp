#pragma once

#include <keyfold/detail/keys/key_index.hpp>
#include <keyfold/detail/sort/key_order.hpp>
#include <keyfold/detail/streaming/accumulate.hpp>

namespace keyfold::detail {

/// All of a table of groups that does not depend on a type: the keys that it has met, and for each
/// a record of bytes, in which its owner keeps states.
template <class Exec>
class GroupStore {
public:
  /// The most that a group takes beside its key and record: in the index, and later in the sort.
  static std::int64_t overhead_per_group(const KeyLayout& layout) {
    return KeyIndex<Exec>::bytes_per_key + (layout.words() > 1 ? 16 : 0);
  }

  /// `most_groups` is no limit, but keeps it from growing past need.
  GroupStore(const KeyLayout& layout, std::int64_t record_bytes,
             std::int64_t most_groups = KeyIndex<Exec>::unknown_size)
      : index_(layout, kept_, most_groups),
        record_bytes_(record_bytes),
        most_groups_(most_groups) {}

  std::int64_t size() const { return index_.size(); }
  const KeyIndex<Exec>& index() const { return index_; }

  /// The records from that of label `first` on, until the next `label_rows`.
  StateTable records(std::int64_t first = 0) const {
    return {records_ + first * record_bytes_, record_bytes_};
  }

  /// Finds or makes the record of each row's key. New records follow the others, and their owner
  /// must fill them. The batch holds until the next call. Waits.
  LabelledRows label_rows(const Exec& exec, const PackedKeys& keys, std::int64_t rows) {
    const std::int64_t before = size();
    auto* const labels = reserve<Label>(for_batch_, Buffer::labels, exec, rows);
    index_.label_packed_rows(exec, keys, rows, labels);
    if (size() > capacity_) {
      capacity_ = grown_capacity(size(), most_groups_);
      records_ = reserve_keeping<std::byte>(kept_, Buffer::records, exec, capacity_ * record_bytes_,
                                            before * record_bytes_);
    }
    return {{labels, static_cast<Label>(size())}, rows, for_batch_};
  }

  /// The labels in ascending order of key, until the next call of any kind. The sort takes the
  /// memory of the index, which the next batch has to make again. Waits.
  const std::int64_t* sort(const Exec& exec) {
    index_.drop_cells();
    const std::int64_t* const order =
        sort_keys(exec, index_.keys(), size(), index_.layout(), for_sort_);
    fence(exec, "keyfold::table::sort");
    release(for_sort_, Buffer::codes);
    return order;
  }

  /// Keeps the memory of the keys and records.
  void clear(const Exec& exec) {
    fence(exec, "keyfold::table::clear");
    for_sort_ = {};
    index_.clear();
  }

private:
  Workspace kept_;
  Workspace for_batch_;
  Workspace for_sort_;
  KeyIndex<Exec> index_;
  std::int64_t record_bytes_;
  std::int64_t most_groups_;
  std::int64_t capacity_ = 0;
  std::byte* records_ = nullptr;
};

} // namespace keyfold::detail
