#pragma once

#include "job/samples/order_statistics.hpp"
#include "runtime/records.hpp"

#include <keyfold/mpi/detail/splitters.hpp>

namespace keyfold::job {

/// Takes the rows of unsorted keys to the order statistics.
///
/// Their codes are heaped up beside the table of groups. Now and then the heap is sorted by key and
/// stored as a *pile*, with a list of its keys and their rows. Piles are dealt to the owners of
/// their keys, as records are. They are then read side by side, in step with the merged records,
/// whose counts tell how many rows each group has in all.
class Piles {
public:
  /// `most_rows` may come in all, and `window_rows` at a time.
  Piles(OrderStatistics& statistics, const runtime::WindowShape& slab, int key_words,
        std::int64_t window_rows, std::int64_t most_rows);

  /// What each group of the table adds to the heap, while that is sorted.
  static constexpr std::int64_t bytes_per_group = 12;

  /// Whether the heap should be set aside before so many more rows come.
  bool is_full(std::int64_t more_rows, std::int64_t groups) const;

  /// For the rows whose keys the table has just taken.
  void add(const runtime::Values& values, const runtime::GroupTable& table);

  /// Makes a pile of the heap. The table must be sorted.
  void set_aside(runtime::GroupTable& table);

  /// After the last pile. Collective.
  void deal(const Context& context, const transport::Splitters& splitters);

  /// Before `answer`. The piles are read with buffers of so many bytes in all.
  void open(std::int64_t buffer_bytes);

  /// Answers for the next groups, which have so many rows each.
  void answer(std::span<const std::int64_t> row_counts);

private:
  /// Ranges of the store. An entry of the list is a key, its rows, and the rows before those.
  struct Pile {
    Range list;
    Range codes;
  };

  /// Reads a range of the store from its start.
  struct Reader {
    Range unread;
    std::span<const std::byte> at_hand{};
    Bytes room{};
  };

  struct Cursor {
    Reader list, codes;
    std::vector<runtime::KeyWord> entry;
  };

  std::int64_t entry_bytes() const {
    return (key_words_ + 2) * std::int64_t{sizeof(runtime::KeyWord)};
  }
  void take(Reader& reader, std::int64_t bytes, std::byte* to) const;
  void queue(Cursor& cursor);
  bool comes_later(const Cursor* a, const Cursor* b) const;

  /// Calls `use(reader, rows)` for each pile that has rows of the next group, which it must take.
  template <class Use>
  void take_group(std::int64_t rows, Use use);

  void answer_long(std::int64_t group, std::int64_t rows);
  void answer_batch(std::int64_t end_group);

  OrderStatistics& statistics_;
  runtime::WindowShape slab_;
  int key_words_;
  std::int64_t row_bytes_;
  std::int64_t heap_capacity_;
  std::int64_t heap_rows_ = 0;
  std::vector<Pile> piles_;

  std::int64_t portion_ = 1;
  std::vector<Cursor> cursors_;
  std::vector<Cursor*> queue_; ///< A heap of those that have entries left.
  runtime::HostBuffer batch_;
  std::vector<std::int64_t> offsets_{0}; ///< Of the groups in the batch.
};

} // namespace keyfold::job
