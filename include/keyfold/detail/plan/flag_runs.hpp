#pragma once

// From keys to cuts: each key is compared with the next, and a row is flagged where they differ.
// The kernel for a CPU core is in runs_cpu.hpp, and gather.hpp copies the first key of each run.

#include <keyfold/detail/backend/last_team.hpp>
#include <keyfold/detail/backend/mailbox.hpp>
#include <keyfold/detail/backend/pack.hpp>
#include <keyfold/detail/backend/team.hpp>
#include <keyfold/detail/plan/counts.hpp>
#include <keyfold/detail/plan/runs_cpu.hpp>

namespace keyfold::detail {

/// Flags the last row of each run in a block of rows, and counts them.
template <class Exec, class Keys, class Equal>
struct FlagRuns {
  static constexpr int threads = tuning<Exec>.team_size;
  /// Few enough to leave each thread the registers for all its loads at once.
  static constexpr int resident_threads = 8 * threads;
  static constexpr int padded_word = word_rows / sizeof(FlagWord) + 1; // 32 flag bytes and a gap
  static constexpr bool takes_quads = items_per_pack<typename Keys::Item> > 1;
  using Quad = Pack<typename Keys::Item, takes_quads ? 4 : 1>;

  struct Scratch {
    FlagWord* flags;
    int* counts;
    KOKKOS_FUNCTION Scratch(ScratchArena& arena, int team_size)
        : flags(arena.take<FlagWord>(block_words * padded_word)),
          counts(arena.take<int>(scan_items<Exec, false>(team_size))) {}
  };

  Keys lines;
  Equal equal;
  std::int64_t rows;
  FlagWord* ends;
  BlockCount* tallies;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, const Scratch& scratch,
                                              std::int64_t block) const {
    const ThreadLayout<threads, false> thread(team);
    const auto keys = lines.at({});
    const std::int64_t begin = block * block_rows;
    const int left = static_cast<int>(lesser<std::int64_t>(rows - begin, block_rows + 1));
    auto* const bytes = reinterpret_cast<unsigned char*>(scratch.flags);
    const auto* const packed = left > block_rows ? keys.packed() : nullptr;
    if (packed == nullptr)
      compare(thread, bytes, [&](int row) {
        return row + 1 < left ? !equal(keys.load(begin + row), keys.load(begin + row + 1))
                              : row + 1 == left;
      });
    else if (const auto* quads = Quad::from(keys, begin); quads != nullptr && takes_quads)
      compare_quads(thread, scratch, quads);
    else
      compare(thread, bytes,
              [&, first = packed + begin](int row) { return !equal(first[row], first[row + 1]); });
    team.team_barrier(); // every row's flag is in scratch

    int count = 0;
    for (int word = thread.rank(); word < block_words; word += thread.threads()) {
      const FlagWord flags = packed_word(scratch, word);
      ends[block * block_words + word] = flags;
      count += count_set(flags);
    }
    const int total = team_scan(team, thread, AddCounts{}, count, scratch.counts).total;
    if (thread.rank() == 0)
      tallies[block] = total;
    team.team_barrier(); // the team's next task may use the scratch
  }

  /// One byte for each row, in coalesced sweeps.
  template <class IsEnd>
  KOKKOS_FORCEINLINE_FUNCTION void compare(const ThreadLayout<threads, false>& thread,
                                           unsigned char* __restrict bytes, IsEnd is_end) const {
    KEYFOLD_UNROLL(16)
    for (int sweep = 0; sweep < divide_up(block_rows, thread.threads()); ++sweep)
      if (const unsigned row = sweep * thread.threads() + thread.rank();
          threads > 0 || row < block_rows)
        bytes[row + row / word_rows * sizeof(FlagWord)] = is_end(row);
  }

  /// The same bytes, four at a time, with a thread's loads all begun before it waits for one.
  KOKKOS_FORCEINLINE_FUNCTION void compare_quads(const ThreadLayout<threads, false>& thread,
                                                 const Scratch& scratch, const Quad* quads) const {
    if constexpr (takes_quads) {
      constexpr int ahead =
          threads == 0 ? 1 : lesser<int>(block_rows / 4 / threads, 128 / sizeof(Quad));
      for (unsigned first = thread.rank(); first < block_rows / 4;
           first += ahead * thread.threads()) {
        Quad loaded[ahead];
        typename Keys::Item after[ahead];
        KEYFOLD_UNROLL(ahead)
        for (int i = 0; i < ahead; ++i) {
          loaded[i] = quads[first + i * thread.threads()];
          after[i] = *reinterpret_cast<const typename Keys::Item*>(quads + first +
                                                                   i * thread.threads() + 1);
        }
        KEYFOLD_UNROLL(ahead)
        for (int i = 0; i < ahead; ++i) {
          const auto& keys = loaded[i].items;
          FlagWord bytes = 0;
          for (int row = 0; row < 4; ++row)
            bytes |=
                equal(keys[row], row < 3 ? keys[row + 1] : after[i]) ? 0 : FlagWord{1} << 8 * row;
          const unsigned quad = first + i * thread.threads();
          scratch.flags[quad + quad / (padded_word - 1)] = bytes;
        }
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static FlagWord packed_word(const Scratch& scratch, int word) {
    FlagWord flags = 0;
    for (int i = 0; i < 8; ++i)
      flags |= pack_flags(scratch.flags[word * padded_word + i]) << (4 * i);
    return flags;
  }
};

/// The same, after which the last team may sum the counts.
template <class Exec, class Keys, class Equal>
struct FlagAndCountRuns {
  using Flag = FlagRuns<Exec, Keys, Equal>;
  using Scratch = LastTeam::Scratch<Flag, SumBlockCounts<Exec>>;
  static constexpr int threads = Flag::threads;
  static constexpr int resident_threads = Flag::resident_threads;

  Flag flag;
  SumBlockCounts<Exec> count{};
  LastTeam last_team{};

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, const Scratch& scratch,
                                              std::int64_t block) const {
    flag(team, scratch.first, block);
    if (last_team.is(team, *scratch.is_last))
      count(team, scratch.then, 0);
  }
};

/// Flags the runs of keys that are shaped like the values, one word for each thread.
template <class Keys, class Equal>
struct FlagRunsOfLines {
  Keys keys;
  Equal equal;
  Shape shape;
  bool adjacent;
  std::int64_t words_per_line;
  FlagWord* ends;

  KOKKOS_FUNCTION void operator()(std::int64_t task) const {
    const std::int64_t line = adjacent ? task % shape.lines : task / words_per_line;
    const std::int64_t word = adjacent ? task / shape.lines : task % words_per_line;
    ends[line * words_per_line + word] =
        flag_word(keys.at(shape.position(line)), equal, word * word_rows, shape.length);
  }
};

struct EqualKeys {
  template <class Key>
  KOKKOS_FORCEINLINE_FUNCTION bool operator()(const Key& a, const Key& b) const {
    return a == b;
  }
};

template <class Exec, class Keys, class Equal>
auto flag_kernel(const Keys& keys, const Equal& equal, const Cuts& cuts) {
  auto* const ends = const_cast<FlagWord*>(cuts.ends);
  if constexpr (tuning<Exec>.team_tiles)
    return FlagAndCountRuns<Exec, Keys, Equal>{
        {keys, equal, cuts.flagged_rows, ends, tallies_of(cuts)}};
  else
    return FlagRunsOnCpu<Keys, Equal>{keys, equal, cuts.flagged_rows, ends,
                                      const_cast<std::int64_t*>(cuts.counts)};
}

/// The cuts of a vector of keys, in the work space, with `counts` not yet summed.
template <class Exec, class Keys, class Equal>
Cuts flag_runs(const Exec& exec, const Keys& keys, std::int64_t rows, const Equal& equal,
               const Workspace& workspace) {
  const Cuts cuts = reserve_cuts(exec, rows, workspace);
  launch_teams("keyfold::runs::flag", exec, blocks_of(rows), flag_kernel<Exec>(keys, equal, cuts));
  return cuts;
}

/// The same with their `counts`. The number of runs goes to `total`, and nothing waits for it.
template <class Exec, class Keys, class Equal>
Cuts flag_and_count_runs(const Exec& exec, const Keys& keys, std::int64_t rows, const Equal& equal,
                         const Workspace& workspace, const RunCount& total) {
  const char* const label = "keyfold::runs::count";
  const std::int64_t blocks = blocks_of(rows);
  if constexpr (tuning<Exec>.team_tiles) {
    const Cuts cuts = reserve_cuts(exec, rows, workspace);
    auto kernel = flag_kernel<Exec>(keys, equal, cuts);
    kernel.count = count_kernel(exec, cuts, total);
    if (kernel.count.tasks() == 1)
      kernel.last_team = LastTeam(exec, blocks, workspace);
    launch_teams("keyfold::runs::flag", exec, blocks, kernel);
    if (!kernel.last_team)
      launch_teams(label, exec, kernel.count.tasks(), kernel.count);
    return cuts;
  } else {
    const Cuts cuts = flag_runs(exec, keys, rows, equal, workspace);
    launch_scan(label, exec, blocks,
                SumCountsToTotal{{const_cast<std::int64_t*>(cuts.counts)}, blocks, total});
    return cuts;
  }
}

/// The grouping of a vector of keys, in the work space. Waits for the number of runs.
template <class Exec, class Keys, class Equal>
Grouping group_runs(const Exec& exec, const Keys& keys, std::int64_t rows, const Equal& equal,
                    const Workspace& workspace) {
  const Mailbox<Exec> total;
  const Cuts cuts = flag_and_count_runs(exec, keys, rows, equal, workspace, {total.address()});
  const std::int64_t runs = total.await(exec, "keyfold::runs::count");
  return {.cuts = cuts, .rows = rows, .groups = runs, .pieces = runs, .workspace = workspace};
}

template <class Exec, class Keys, class Equal>
Cuts flag_runs_of_lines(const Exec& exec, const Keys& keys, const Shape& shape, bool adjacent,
                        const Equal& equal, const Workspace& workspace) {
  const std::int64_t words = divide_up(shape.length, word_rows);
  auto* const ends = reserve<FlagWord>(workspace, Buffer::ends, exec, words * shape.lines);
  launch_range("keyfold::runs::flag_lines", exec, words * shape.lines,
               FlagRunsOfLines<Keys, Equal>{keys, equal, shape, adjacent, words, ends});
  return {.ends = ends,
          .words_per_line = words,
          .flagged_rows = shape.length,
          .live_rows = shape.length};
}

} // namespace keyfold::detail
