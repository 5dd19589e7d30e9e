#pragma once

// A sample sort of distinct codes, in far fewer launches than a radix sort.
//
// Since no two codes are equal, a code's place in ascending order is the number of lesser ones. For
// a few thousand codes a GPU simply counts those. More are first dealt into buckets, between
// *pivots* that are a sorted random sample of the codes, and each is then compared only with those
// in its bucket. The sample is sorted in the same way. Buckets are short however the codes are
// spread, and their order within does not matter, so atomic counters can fill them.

#include <keyfold/detail/backend/team.hpp>
#include <keyfold/detail/keys/labels.hpp>

namespace keyfold::detail {

template <class Code>
struct alignas(16) DistinctCode {
  Code code;
  Label origin; ///< under which the caller is told the code's place
  Label bucket;
};

/// Takes one code at random from each `stride`, and clears the buckets' counters.
template <class Code>
struct SampleCodes {
  const DistinctCode<Code>* codes;
  std::int64_t stride;
  std::int64_t samples;
  DistinctCode<Code>* sample;
  std::int64_t* counts;

  KOKKOS_FUNCTION void operator()(std::int64_t bucket) const {
    counts[bucket] = 0;
    if (bucket < samples)
      sample[bucket] = codes[bucket * stride + (hash(bucket) * stride >> 32)];
  }
};

template <class Code>
struct CountBuckets {
  DistinctCode<Code>* codes;
  const Code* pivots;
  std::int64_t samples;
  std::int64_t* counts;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    codes[i].bucket = static_cast<Label>(count_below(pivots, samples, codes[i].code));
    Kokkos::atomic_add(counts + codes[i].bucket, std::int64_t{1});
  }
};

/// Each bucket's counter runs from its start to its end.
template <class Code>
struct FillBuckets {
  const DistinctCode<Code>* codes;
  std::int64_t* next;
  DistinctCode<Code>* dealt;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const DistinctCode<Code> own = codes[i];
    dealt[Kokkos::atomic_fetch_add(next + own.bucket, std::int64_t{1})] = own;
  }
};

/// A warp takes one code for each of its columns, whose lanes share out the comparisons. The team
/// brings the buckets of all its codes through scratch, a tile at a time.
template <class Exec, class Code>
struct CountLesserCodes {
  static constexpr int threads = group_tuning<Exec>.shared_team_size;
  static constexpr int width = Warp<Exec>::width;
  static constexpr int held = 8;

  struct Scratch {
    Code* tile;
    KOKKOS_FUNCTION Scratch(ScratchArena& arena, int team_size)
        : tile(arena.take<Code>(held * team_size)) {}
  };

  const DistinctCode<Code>* codes;
  int count;
  const std::int64_t* ends; ///< of the buckets; null if all codes are in one
  Code* sorted;
  Label* places; ///< may be null
  int columns = ends != nullptr ? width : lesser(width, 4);

  KOKKOS_FORCEINLINE_FUNCTION int codes_per_team(int team_size) const {
    return team_size / width * columns;
  }
  KOKKOS_FORCEINLINE_FUNCTION int bucket_begin(int i) const {
    return ends == nullptr || codes[i].bucket == 0 ? 0
                                                   : static_cast<int>(ends[codes[i].bucket - 1]);
  }
  KOKKOS_FORCEINLINE_FUNCTION int bucket_end(int i) const {
    return ends == nullptr ? count : static_cast<int>(ends[codes[i].bucket]);
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, const Scratch& scratch,
                                              std::int64_t task) const {
    const ThreadLayout<threads, false> thread(team);
    const Warp<Exec> warp(thread.rank());
    const int first = static_cast<int>(task) * codes_per_team(thread.threads());
    const int last = lesser(first + codes_per_team(thread.threads()), count) - 1;
    const int wanted = first + thread.rank() / width * columns + warp.lane % columns;
    const int i = lesser(wanted, last);
    const DistinctCode<Code> own = codes[i];
    const int begin = bucket_begin(i);
    const int end = bucket_end(i);

    int below = 0;
    const int tile_codes = held * thread.threads();
    for (int tile = bucket_begin(first), stop = bucket_end(last); tile < stop; tile += tile_codes) {
      load(thread, scratch, tile, stop);
      team.team_barrier(); // the tile is in scratch
      below += count_lesser(scratch, greater(begin - tile, 0) + warp.lane / columns,
                            lesser(end - tile, tile_codes), own.code);
      team.team_barrier(); // all have read it
    }
    const int place = begin + warp_scan(warp, columns, AddCounts{}, below).total;
    if (wanted > last || warp.lane >= columns)
      return;
    sorted[place] = own.code;
    if (places != nullptr)
      places[own.origin] = place;
  }

  KOKKOS_FORCEINLINE_FUNCTION void load(const ThreadLayout<threads, false>& thread,
                                        const Scratch& scratch, int tile, int stop) const {
    Code loaded[held];
    KEYFOLD_UNROLL(held)
    for (int i = 0; i < held; ++i)
      loaded[i] = codes[lesser(tile + i * thread.threads() + thread.rank(), stop - 1)].code;
    KEYFOLD_UNROLL(held)
    for (int i = 0; i < held; ++i)
      scratch.tile[i * thread.threads() + thread.rank()] = loaded[i];
  }

  /// Among this lane's share of the tile from `begin` to `end`.
  KOKKOS_FORCEINLINE_FUNCTION int count_lesser(const Scratch& scratch, int begin, int end,
                                               Code code) const {
    const int tiers = width / columns;
    const int turns = (end - begin + tiers - 1) / tiers;
    int below = 0;
    KEYFOLD_UNROLL(8)
    for (int turn = 0; turn < turns; ++turn)
      below += scratch.tile[begin + turn * tiers] < code ? 1 : 0;
    return below;
  }
};

/// Memory for a sort, which that of its sample shares.
template <class Code>
struct DistinctSortRoom {
  Code* sorted; ///< and until then the pivots
  DistinctCode<Code>* dealt;
  std::int64_t* counts;
};

template <class Exec, class Code>
void sort_distinct_in(const Exec& exec, DistinctCode<Code>* codes, std::int64_t count,
                      Label* places, const DistinctSortRoom<Code>& room) {
  const std::int64_t* ends = nullptr;
  if (count > group_tuning<Exec>.max_counted_codes) {
    constexpr int stride = group_tuning<Exec>.mean_bucket_codes;
    const std::int64_t samples = count / stride;
    const std::int64_t buckets = samples + 1;
    DistinctCode<Code>* const sample = room.dealt + (count - samples); // past what its sort uses
    launch_range("keyfold::keys::sample", exec, buckets,
                 SampleCodes<Code>{codes, stride, samples, sample, room.counts});
    sort_distinct_in<Exec, Code>(exec, sample, samples, nullptr,
                                 {room.sorted, room.dealt, room.counts + buckets});
    launch_range("keyfold::keys::count_buckets", exec, count,
                 CountBuckets<Code>{codes, room.sorted, samples, room.counts});
    launch_scan("keyfold::keys::sum_buckets", exec, buckets, SumCounts{room.counts});
    launch_range("keyfold::keys::fill_buckets", exec, count,
                 FillBuckets<Code>{codes, room.counts, room.dealt});
    codes = room.dealt;
    ends = room.counts;
  }
  using Kernel = CountLesserCodes<Exec, Code>;
  const Kernel kernel{codes, static_cast<int>(count), ends, room.sorted, places};
  launch_teams("keyfold::keys::place", exec,
               divide_up(count, kernel.codes_per_team(team_size_on(exec, Kernel::threads))),
               kernel);
}

/// Returns up to 2^30 codes in ascending order, in the work space, and writes each one's place
/// there to `places[origin]`.
template <class Exec, class Code>
const Code* sort_distinct(const Exec& exec, DistinctCode<Code>* codes, std::int64_t count,
                          Label* places, const Workspace& workspace) {
  constexpr int stride = group_tuning<Exec>.mean_bucket_codes;
  constexpr int most_levels = 32;
  const DistinctSortRoom<Code> room{
      reserve<Code>(workspace, Buffer::codes, exec, count),
      reserve<DistinctCode<Code>>(workspace, Buffer::spare, exec, count),
      reserve<std::int64_t>(workspace, Buffer::digits, exec, count / (stride - 1) + most_levels)};
  sort_distinct_in(exec, codes, count, places, room);
  return room.sorted;
}

} // namespace keyfold::detail
