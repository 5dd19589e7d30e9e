#pragma once

// An operator's `RowBatch` takes in a row of many lines far faster than their states do one by one,
// but costs about two such rows to begin and end. So a CPU's task keeps a direct-mapped cache of
// batches for the slots of its table, and gives a place in it to a slot that asks twice in a row.

#include <keyfold/detail/fold/batch.hpp>
#include <keyfold/detail/keys/tuning.hpp>
#include <keyfold/workspace.hpp>

#include <optional>

namespace keyfold::detail {

template <class Op>
using RowBatchOf = typename Batching<Op>::Guess::RowBatch;

template <class Op>
concept HasRowBatches = RowBatchOf<Op>::template takes<typename Op::Value>;

/// The memory of each task's cache.
struct RowBatchRoom {
  std::byte* memory = nullptr;
  std::int64_t places = 0; ///< a power of two, or 0 for no cache
  std::int64_t bytes = 0;

  RowBatchRoom of_task(std::int64_t task) const { return {memory + task * bytes, places, bytes}; }
};

template <HasRowBatches Op>
class RowBatches {
public:
  using Batch = RowBatchOf<Op>;
  using State = typename Op::State;

  /// Room for so many tasks, on tables of `slots` rows that are `width` lines wide.
  template <class Exec>
  static RowBatchRoom reserve_room(const Exec& exec, std::int64_t tasks, std::int64_t slots,
                                   std::int64_t width, const Workspace& workspace) {
    const std::int64_t each = sizeof(Place) + width * Batch::words_per_line * sizeof(std::uint64_t);
    const std::int64_t most = group_tuning<Exec>.max_unpartitioned_bytes / each;
    // A cache that holds only some slots serves rows that are nearly sorted, and a few places do.
    const std::int64_t places =
        power_of_two_within(slots <= most ? 2 * slots - 1 : lesser<std::int64_t>(most, 16));
    return {reserve<std::byte>(workspace, Buffer::row_batches, exec, tasks * places * each), places,
            places * each};
  }

  RowBatches(const RowBatchRoom& room, std::int64_t width)
      : places_(reinterpret_cast<Place*>(room.memory)),
        words_(reinterpret_cast<std::uint64_t*>(places_ + room.places)),
        count_(room.places),
        width_(width) {
    std::uninitialized_fill_n(places_, count_, Place{});
  }

  /// The batch for a slot, whose states are given, or null if the row should go straight to those.
  KEYFOLD_HOST_INLINE Batch* find(std::uint64_t slot, State* states) {
    const std::uint64_t index = slot & (count_ - 1);
    Place& place = places_[index];
    const bool asks_again = std::exchange(place.last_to_ask, states) == states;
    if (place.holder != states || place.batch->is_full()) [[unlikely]] {
      if (!asks_again && place.holder != states)
        return nullptr;
      if (place.batch)
        place.batch->end();
      place.batch.emplace(words_ + index * width_ * Batch::words_per_line, states, width_);
      place.holder = states;
    }
    return &*place.batch;
  }

  /// Completes the states.
  void end() const {
    for (std::int64_t index = 0; index < count_; ++index)
      if (places_[index].batch)
        places_[index].batch->end();
  }

private:
  struct Place {
    const State* holder = nullptr;
    const State* last_to_ask = nullptr;
    std::optional<Batch> batch;
  };

  Place* places_;
  std::uint64_t* words_;
  std::int64_t count_;
  std::int64_t width_;
};

} // namespace keyfold::detail
