#pragma once

// Copies the item in the first row of each run, such as its key. The cuts tell how many runs end
// before each block of rows, so every block knows where its items go without waiting for another.
// A sweep reads all the flags. Where runs are long, a search for each run's start reads fewer.

#include <keyfold/detail/base/assert.hpp>
#include <keyfold/detail/plan/flag_runs.hpp>

#include <span>

namespace keyfold::detail {

/// Lines whose values are their row numbers.
struct RowNumbers {
  using Item = std::int64_t;
  static constexpr bool has_every_row = true; ///< so that a load past the end does no harm
  std::int64_t first = 0;
  KOKKOS_FUNCTION const RowNumbers& at(const Position& /*position*/) const { return *this; }
  KOKKOS_FUNCTION std::int64_t load(std::int64_t row) const { return first + row; }
};

/// Copies the item in the first row of each run that follows an end in a block of rows.
template <class Exec, class Source, class Item, int Threads = tuning<Exec>.team_size>
struct GatherFirstRows {
  static constexpr int threads = Threads;

  struct Scratch {
    std::uint16_t* rows;
    int* counts;
    KOKKOS_FUNCTION Scratch(ScratchArena& arena, int team_size)
        : rows(arena.take<std::uint16_t>(team_size * (word_rows + 2))),
          counts(arena.take<int>(scan_items<Exec, false>(team_size))) {}
  };

  Cuts cuts; ///< with no end on the last row that may be read
  Source source;
  Item* out;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, const Scratch& scratch,
                                              std::int64_t block) const {
    const ThreadLayout<threads, false> thread(team);
    const auto items = source.at({});
    if (block == 0 && thread.rank() == 0)
      out[0] = items.load(0);

    Item* next = out + 1 + cuts.counts[block];
    for (int first = 0; first < block_words; first += thread.threads()) {
      const std::int64_t begin = block * block_rows + first * word_rows;
      FlagWord ends = first + thread.rank() < block_words
                          ? cuts.ends_from(begin + thread.rank() * word_rows)
                          : 0;
      // List the rows in scratch, so that the team reads and writes them in order.
      const auto runs = team_scan(team, thread, AddCounts{}, count_set(ends), scratch.counts);
      const bool all_rows = runs.total == thread.threads() * word_rows;
      for (int run = runs.before; ends != 0 && !all_rows; ends &= ends - 1)
        scratch.rows[cell(run++)] = thread.rank() * word_rows + first_set(ends) + 1;
      team.team_barrier(); // the list is complete
      if (all_rows)
        copy_rows<16>(thread, items, begin, runs.total, next, [](int run) { return run + 1; });
      else
        copy_rows<8>(thread, items, begin, runs.total, next,
                     [&](int run) { return scratch.rows[cell(run)]; });
      next += runs.total;
      team.team_barrier(); // all have read it before the next is made
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static unsigned cell(unsigned run) {
    return run + run / word_rows * 2;
  }

  /// Each thread begins up to `Ahead` loads before it waits for one.
  template <int Ahead, class Items, class RowOf>
  KOKKOS_FORCEINLINE_FUNCTION static void copy_rows(const ThreadLayout<threads, false>& thread,
                                                    const Items& items, std::int64_t begin,
                                                    int count, Item* to, RowOf row_of) {
    constexpr int ahead = sizeof(Item) <= 4 ? Ahead : lesser(Ahead, 8);
    for (int first = thread.rank(); first < count; first += ahead * thread.threads()) {
      Item loaded[ahead] = {};
      KEYFOLD_UNROLL(ahead)
      for (int i = 0; i < ahead; ++i)
        if (const int run = first + i * thread.threads(); run < count)
          loaded[i] = items.load(begin + row_of(run));
      KEYFOLD_UNROLL(ahead)
      for (int i = 0; i < ahead; ++i)
        if (const int run = first + i * thread.threads(); run < count)
          to[run] = loaded[i];
    }
  }
};

/// The same for long runs: each thread searches for the start of one.
template <class Source, class Item>
struct SeekFirstRows {
  Cuts cuts;
  Source source;
  Item* out;

  KOKKOS_FUNCTION void operator()(std::int64_t run) const {
    out[run] = source.at({}).load(run == 0 ? 0 : cuts.last_row_of(run - 1) + 1);
  }
};

/// Copies the item of row 0, and of each row below `rows` that follows an end: `count` in all.
template <class Exec, class Source, class Item>
void gather_first_rows(const Exec& exec, Cuts cuts, std::int64_t rows, const Source& source,
                       std::int64_t count, Item* out, [[maybe_unused]] bool fresh = true) {
  KEYFOLD_ASSERT(cuts.ends != nullptr && count <= rows);
  if (has_long_pieces<Exec>(rows, count))
    return launch_range("keyfold::runs::seek", exec, count,
                        SeekFirstRows<Source, Item>{cuts, source, out});
  cuts.flagged_rows = rows - 1;
  if constexpr (tuning<Exec>.team_tiles) {
    launch_teams("keyfold::runs::gather", exec, divide_up(rows, block_rows),
                 GatherFirstRows<Exec, Source, Item>{cuts, source, out});
  } else {
    const GatherFirstRowsOnCpu<Source, Item> kernel{cuts, source, out, fresh};
    launch_teams("keyfold::runs::gather", exec, kernel.tasks(), kernel);
  }
}

/// The same as an errand of another kernel. `count` may be too high.
template <class Source, class Item>
struct FirstRowsErrand {
  Cuts cuts;
  std::int64_t rows;
  Source source;
  std::int64_t count;
  Item* out;
  bool fresh = false;

  template <class Exec>
  void launch(const Exec& exec) const {
    if (rows > 0)
      gather_first_rows(exec, cuts, rows, source, count, out, fresh);
  }
  std::int64_t tasks() const { return divide_up(rows, block_rows); }
  template <class Exec, int Threads>
  GatherFirstRows<Exec, Source, Item, Threads> kernel() const {
    Cuts inner = cuts;
    inner.flagged_rows = rows - 1;
    return {inner, source, out};
  }
};

/// The grouping of a vector of keys, and the first key of each run in `room_for(runs)`. `room` is
/// what that returns, with its contents, for up to `room.size()` runs. Waits for their number.
template <class Exec, class Keys, class Equal, class RoomFor>
Grouping group_and_gather_runs(const Exec& exec, const Keys& keys, std::int64_t rows,
                               const Equal& equal, const Workspace& workspace,
                               std::span<typename Keys::Item> room, const RoomFor& room_for) {
  constexpr bool in_turn = is_serial<Exec> && !tuning<Exec>.team_tiles;
  Grouping grouping{.rows = rows, .workspace = workspace};
  if constexpr (in_turn) {
    // Keys that lie far apart are slow to fetch again from memory, so a first plan guesses.
    const bool guesses = room.empty() && is_beyond_caches<typename Keys::Item>(rows);
    if (guesses)
      room = {room_for(rows / word_rows), static_cast<std::size_t>(rows / word_rows)};
    Cuts inner = grouping.cuts = reserve_cuts(exec, rows, workspace);
    inner.flagged_rows = rows - 1;
    launch_teams("keyfold::runs::flag", exec, 1,
                 FlagAndGatherInTurn<Keys, Equal>{flag_kernel<Exec>(keys, equal, grouping.cuts),
                                                  {inner, keys, room.data(), guesses},
                                                  std::ssize(room),
                                                  &grouping.groups});
    grouping.pieces = grouping.groups;
  } else {
    grouping = group_runs(exec, keys, rows, equal, workspace);
  }
  auto* const first_keys = room_for(grouping.groups);
  if (!in_turn || grouping.groups > std::ssize(room))
    gather_first_rows(exec, grouping.cuts, rows, keys, grouping.groups, first_keys,
                      first_keys != room.data());
  return grouping;
}

} // namespace keyfold::detail
