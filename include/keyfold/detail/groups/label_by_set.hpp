#pragma once

// On a GPU, labels one column of keys that are far apart but come back often.
//
// 1. Each row finds its code in a hash set, or enters it there and in a list, and notes the cell.
// 2. The list is sorted, which gives each of those cells its group.
// 3. Each row takes its cell's group.
//
// A code is one word, so one compare-and-swap enters it whole. Which cell it gets depends on
// timing, but the groups do not. The set is as large as the cache allows, since nobody knows how
// many codes will come. If it fills up, the rows so far tell whether to try a larger one or to sort
// instead.

#include <keyfold/detail/backend/mailbox.hpp>
#include <keyfold/detail/keys/codes.hpp>
#include <keyfold/detail/sort/sort_distinct.hpp>

#include <optional>

namespace keyfold::detail {

/// Open addressing with linear probing. An empty cell holds 0, so the code 0 has a cell of its own
/// after the others, and is 1 there.
template <class Code>
struct CodeSet {
  Code* cells;
  Label count;

  KOKKOS_FORCEINLINE_FUNCTION static Code stored(Code code) { return code == 0 ? 1 : code; }
  KOKKOS_FORCEINLINE_FUNCTION Label home(Code code) const {
    return code == 0 ? count : static_cast<Label>(hash(code) * std::uint64_t{count} >> 32);
  }

  /// Takes a cell if it is empty, and returns what it held.
  KOKKOS_FORCEINLINE_FUNCTION Code claim(Label cell, Code wanted) const {
    return Kokkos::atomic_compare_exchange(cells + cell, Code{0}, wanted);
  }

  /// Moves `cell`, which was seen to have `held`, on to the code's, and returns whether the code is
  /// new. A cell never changes once it is taken, so a stale one can only look empty.
  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION bool enter([[maybe_unused]] const Warp<Exec>& warp, Code code,
                                         Label& cell, Code held) const {
    const Code wanted = stored(code);
    for (Label steps = 0; steps < count; ++steps) {
      if (held == 0) {
        if constexpr (Warp<Exec>::knows_present_lanes) {
          // Of the lanes that come for one cell only one asks, or few codes would mean long queues.
          const auto present = warp.present_lanes();
          const int leader = warp.first_lane(warp.lanes_with(cell, present));
          const Code former = warp.lane == leader ? claim(cell, wanted) : 0;
          held = warp.shuffle(former == 0 ? wanted : former, leader, present);
          if (warp.lane == leader && former == 0)
            return true;
        } else if (held = claim(cell, wanted); held == 0) {
          return true;
        }
      }
      if (held == wanted)
        break;
      cell = cell + 1 < count ? cell + 1 : 0;
      held = cells[cell];
    }
    return false;
  }
};

/// How far the filling of a set has come. It is one word, for one atomic addition.
struct SetProgress {
  std::uint32_t codes;
  std::uint32_t rows; ///< that came along with new codes, modulo 2^32
};

template <class Exec, class Keys>
struct EnterCodes {
  using Code = typename KeyCodes<Keys>::Code;
  using Scratch = NoScratch;
  static constexpr int threads = group_tuning<Exec>.shared_team_size;
  static constexpr int held = 4;

  KeyCodes<Keys> codes;
  CodeSet<Code> set;
  Label* cell_of_row;
  DistinctCode<Code>* list;
  Label room; ///< in the list. With more codes than that, the teams that are left do nothing.
  std::int64_t* progress;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, const Scratch& /*scratch*/,
                                              std::int64_t task) const {
    const ThreadLayout<threads, false> thread(team);
    const Warp<Exec> warp(thread.rank());
    const std::int64_t first = task * held * thread.threads() + thread.rank();
    const std::int64_t so_far = *static_cast<const volatile std::int64_t*>(progress);
    if (warp.ballot(bit_cast<SetProgress>(so_far).codes > room) != 0)
      return;

    Code own[held];
    Label cells[held];
    Code found[held];
    KEYFOLD_UNROLL(held)
    for (int i = 0; i < held; ++i)
      own[i] = codes.load(lesser(first + i * thread.threads(), codes.rows - 1));
    KEYFOLD_UNROLL(held)
    for (int i = 0; i < held; ++i) {
      cells[i] = set.home(own[i]);
      found[i] = set.cells[cells[i]];
    }

    FlagWord news = 0;
    KEYFOLD_UNROLL(held)
    for (int i = 0; i < held; ++i) {
      const std::int64_t row = first + i * thread.threads();
      if (row >= codes.rows)
        break;
      if (found[i] != set.stored(own[i])) {
        if (codes.dropped.has(own[i]))
          cells[i] = no_label;
        else if (set.enter(warp, own[i], cells[i], found[i]))
          news |= FlagWord{1} << i;
      }
      cell_of_row[row] = cells[i];
    }
    if (warp.ballot(news != 0) != 0)
      append(warp, news, own, cells);
  }

  KOKKOS_FORCEINLINE_FUNCTION void append(const Warp<Exec>& warp, FlagWord news,
                                          const Code (&own)[held],
                                          const Label (&cells)[held]) const {
    const auto counts = warp_scan(warp, 1, AddCounts{}, count_set(news));
    const SetProgress step{static_cast<std::uint32_t>(counts.total), held * Warp<Exec>::width};
    const std::int64_t former =
        warp.lane == 0 ? Kokkos::atomic_fetch_add(progress, bit_cast<std::int64_t>(step)) : 0;
    Label place = warp.shuffle(bit_cast<SetProgress>(former).codes, 0) + counts.before;
    KEYFOLD_UNROLL(held)
    for (int i = 0; i < held; ++i)
      if (is_set(news, i) && place < room)
        list[place++] = {own[i], cells[i], 0};
  }
};

/// The first rows also write the groups' keys, which saves a launch.
template <class Key>
struct TakeGroupsOfCells {
  const Label* group_of_cell;
  Label* labels;
  const CodeOf<Key>* sorted;
  std::int64_t groups;
  Key* keys;

  KOKKOS_FORCEINLINE_FUNCTION Label load(std::int64_t row) const {
    return labels[row] == no_label ? no_label : group_of_cell[labels[row]];
  }
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t row, Label group) const {
    labels[row] = group;
    if (row < groups)
      keys[row] = decode<Key>(sorted[row]);
  }
};

/// Labels the rows by group, and writes the groups' keys to `room_for_keys(groups)`. Gives nothing
/// if so many keys are distinct that the rows are better sorted.
template <class Exec, class Keys, class Room>
std::optional<Labels> label_by_set(const Exec& exec, const KeyCodes<Keys>& codes,
                                   const Room& room_for_keys, const Workspace& workspace) {
  using Key = typename Keys::Item;
  using Code = CodeOf<Key>;
  using Kernel = EnterCodes<Exec, Keys>;
  auto* const labels = reserve<Label>(workspace, Buffer::labels, exec, codes.rows);
  const std::int64_t most = lesser<std::int64_t>(codes.rows / 4, 1 << 30);

  const auto first_room = lesser<std::int64_t>(codes.rows, group_tuning<Exec>.max_cached_codes);
  for (std::int64_t room = first_room;;) {
    const std::int64_t cells = 2 * room;
    const std::int64_t words = 1 + divide_up((cells + 1) * sizeof(Code), sizeof(std::int64_t));
    auto* const progress = reserve<std::int64_t>(workspace, Buffer::cells, exec, words);
    auto* const list = reserve<DistinctCode<Code>>(workspace, Buffer::known_keys, exec, room);
    clear_bytes(exec, progress, words * sizeof(std::int64_t));
    const CodeSet<Code> set{reinterpret_cast<Code*>(progress + 1), static_cast<Label>(cells)};
    launch_teams("keyfold::keys::enter", exec,
                 divide_up(codes.rows, Kernel::held * team_size_on(exec, Kernel::threads)),
                 Kernel{codes, set, labels, list, static_cast<Label>(room), progress});

    const auto [groups, rows] = bit_cast<SetProgress>(read_on_host(exec, progress));
    if (groups <= room) {
      auto* const group_of_cell = reinterpret_cast<Label*>(set.cells); // which is done with
      const Code* const sorted = sort_distinct(exec, list, groups, group_of_cell, workspace);
      const TakeGroupsOfCells<Key> take{group_of_cell, labels, sorted, groups,
                                        room_for_keys(std::int64_t{groups})};
      visit_rows("keyfold::groups::label", exec, 0, codes.rows, take, take);
      return Labels{labels, groups};
    }
    // Keys are first taken to be shuffled. If that was wrong, new ones keep coming as they have.
    const std::int64_t seen = greater(rows, groups);
    const double expected = room == first_room ? expected_distinct_keys(groups, seen)
                                               : 1.0 * groups * codes.rows / seen;
    if (expected > static_cast<double>(most) || room >= most)
      return std::nullopt;
    room = lesser(greater(2 * room, static_cast<std::int64_t>(expected)), most);
  }
}

} // namespace keyfold::detail
