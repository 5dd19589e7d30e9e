#pragma once

// From the number of ends in each block of rows to the number before it.

#include <keyfold/detail/backend/pack.hpp>
#include <keyfold/detail/backend/team.hpp>
#include <keyfold/detail/base/assert.hpp>
#include <keyfold/detail/plan/cuts.hpp>

namespace keyfold::detail {

/// A *tally* is the number of ends in one block. A CPU writes that straight to `counts`.
using BlockCount = std::uint16_t;
using BlockCounts = Pack<BlockCount, items_per_pack<BlockCount>>;

/// One more than the rows fill, so that the row after the last lies in one.
inline std::int64_t blocks_of(std::int64_t rows) { return rows / block_rows + 1; }

inline std::int64_t packs_of_tallies(std::int64_t rows) {
  return divide_up(blocks_of(rows), items_per_pack<BlockCount>);
}

/// Room in the work space for the cuts of so many rows. The tallies lie after the flags.
template <class Exec>
Cuts reserve_cuts(const Exec& exec, std::int64_t rows, const Workspace& workspace) {
  const std::int64_t words = blocks_of(rows) * block_words +
                             packs_of_tallies(rows) * (sizeof(BlockCounts) / sizeof(FlagWord));
  return {.ends = reserve<FlagWord>(workspace, Buffer::ends, exec, words),
          .counts = reserve<std::int64_t>(workspace, Buffer::counts, exec, blocks_of(rows)),
          .flagged_rows = rows,
          .live_rows = rows};
}

inline BlockCount* tallies_of(const Cuts& cuts) {
  KEYFOLD_ASSERT(cuts.ends != nullptr && cuts.words_per_line == 0);
  return reinterpret_cast<BlockCount*>(const_cast<FlagWord*>(cuts.ends) +
                                       blocks_of(cuts.flagged_rows) * block_words);
}

/// Turns counts into the sum of those before them, as a `parallel_scan`.
struct SumCounts {
  std::int64_t* counts;

  KOKKOS_FUNCTION void operator()(std::int64_t block, std::int64_t& before, bool final) const {
    const std::int64_t own = counts[block];
    if (final)
      counts[block] = before;
    before += own;
  }
};

/// Where the number of pieces goes, as an integer of either size.
struct RunCount {
  std::int64_t* wide = nullptr;
  std::int32_t* narrow = nullptr;

  KOKKOS_FORCEINLINE_FUNCTION void store(std::int64_t count) const {
    if (wide != nullptr)
      *wide = count;
    else
      *narrow = static_cast<std::int32_t>(count);
  }
};

struct SumCountsToTotal {
  SumCounts sum;
  std::int64_t blocks;
  RunCount total;

  KOKKOS_FUNCTION void operator()(std::int64_t block, std::int64_t& before, bool final) const {
    sum(block, before, final);
    if (final && block + 1 == blocks)
      total.store(before);
  }
};

/// Sums the blocks' counts in one launch, where a `parallel_scan` takes two. Each team adds up all
/// the tallies before its own, which are few and in the cache.
template <class Exec>
struct SumBlockCounts {
  static constexpr int threads = tuning<Exec>.team_size;
  static constexpr int pack = items_per_pack<BlockCount>;

  struct Scratch {
    std::int64_t* sums;
    KOKKOS_FUNCTION Scratch(ScratchArena& arena, int team_size)
        : sums(arena.take<std::int64_t>(scan_items<Exec, false>(team_size))) {}
  };

  const BlockCounts* tallies;
  std::int64_t* counts;
  std::int64_t blocks;
  std::int64_t team_packs;
  RunCount total;

  std::int64_t tasks() const { return divide_up(divide_up(blocks, pack), team_packs); }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, const Scratch& scratch,
                                              std::int64_t task) const {
    const ThreadLayout<threads, false> thread(team);
    const auto scan = [&](std::int64_t own) {
      const auto prefix = team_scan(team, thread, CountMonoid<std::int64_t>{}, own, scratch.sums);
      team.team_barrier(); // the next scan may use `scratch.sums`
      return prefix;
    };
    const std::int64_t begin = task * team_packs;
    const std::int64_t end = lesser(begin + team_packs, divide_up(blocks, pack));

    std::int64_t earlier = 0;
    KEYFOLD_UNROLL(8)
    for (std::int64_t i = thread.rank(); i < begin; i += thread.threads())
      earlier += sum(tallies[i], pack);
    if (task > 0)
      earlier = scan(earlier).total;

    for (std::int64_t first = begin; first < end; first += thread.threads()) {
      const std::int64_t block = (first + thread.rank()) * pack;
      const int held = static_cast<int>(lesser<std::int64_t>(blocks - block, pack));
      const BlockCounts own = held > 0 ? tallies[block / pack] : BlockCounts{};
      const auto prefix = scan(sum(own, held));
      for (int i = 0; i < pack; ++i)
        if (i < held)
          counts[block + i] = earlier + prefix.before + sum(own, i);
      earlier += prefix.total;
    }
    if (thread.rank() == 0 && end * pack >= blocks)
      total.store(earlier);
  }

  KOKKOS_FORCEINLINE_FUNCTION static int sum(BlockCounts some, int count) {
    int total = 0;
    for (int i = 0; i < pack; ++i)
      total += i < count ? some.items[i] : 0;
    return total;
  }
};

/// The kernel that completes the `counts` of cuts that have just been flagged.
template <class Exec>
SumBlockCounts<Exec> count_kernel(const Exec& exec, const Cuts& cuts, const RunCount& total) {
  constexpr int most_teams = 256; // since their reading grows with the square of their number
  constexpr int most_lone_turns = 2;
  const std::int64_t threads = team_size_on(exec, SumBlockCounts<Exec>::threads);
  const std::int64_t packs = packs_of_tallies(cuts.flagged_rows);
  const std::int64_t teams = packs <= most_lone_turns * threads ? 1 : most_teams;
  return {reinterpret_cast<const BlockCounts*>(tallies_of(cuts)),
          const_cast<std::int64_t*>(cuts.counts), blocks_of(cuts.flagged_rows),
          divide_up(packs, teams * threads) * threads, total};
}

} // namespace keyfold::detail
