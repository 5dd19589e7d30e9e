#pragma once

// One stable pass of a radix sort. Each team counts the digits of a span of rows, the counts are
// summed, and each team moves its rows: no team waits for another.
//
// A source of rows has a `Code` and a `Payload`, `load(row)` for the one and `payload(row)` for the
// other, and `keeps(code)`, which is false for the rows to leave out.

#include <keyfold/detail/backend/cohort.hpp>
#include <keyfold/detail/backend/team.hpp>
#include <keyfold/detail/keys/chunks.hpp>
#include <keyfold/detail/plan/counts.hpp>

namespace keyfold::detail {

template <class Source>
struct Partition {
  Source source;
  std::int64_t rows;
  int shift;
  int bits;
  typename Source::Code* codes;
  typename Source::Payload* payloads;
  std::int64_t spans; ///< to aim for, at first
  std::int64_t span_rows = 0;
  std::int64_t* places = nullptr; ///< for each digit and span: a count, then where its rows go

  KOKKOS_FORCEINLINE_FUNCTION int digits() const { return 1 << bits; }
  KOKKOS_FORCEINLINE_FUNCTION int digit(typename Source::Code code) const {
    return static_cast<int>(code >> shift) & (digits() - 1);
  }
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t end(std::int64_t span) const {
    return lesser((span + 1) * span_rows, rows);
  }
};

template <class Exec, class Source>
struct PartitionSize {
  static constexpr int threads = group_tuning<Exec>.sort_team_size;
  static constexpr int bits = group_tuning<Exec>.max_digit_bits;
  static constexpr int digits = 1 << bits;
  static constexpr int held =
      greater<int>(1, group_tuning<Exec>.sort_bytes_per_thread /
                          (sizeof(typename Source::Code) + sizeof(typename Source::Payload)));
};

template <class Exec, class Source>
struct CountDigits {
  using Size = PartitionSize<Exec, Source>;
  static constexpr int threads = Size::threads;
  static constexpr int ahead = threads == 1 ? 1 : 8;

  struct Scratch {
    int* counts;
    KOKKOS_FUNCTION Scratch(ScratchArena& arena, int /*team_size*/)
        : counts(arena.take<int>(Size::digits)) {}
  };

  Partition<Source> partition;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, const Scratch& scratch,
                                              std::int64_t span) const {
    const ThreadLayout<threads, false> thread(team);
    const Partition<Source> pass = partition;
    for (int digit = thread.rank(); digit < pass.digits(); digit += thread.threads())
      scratch.counts[digit] = 0;
    team.team_barrier(); // the counts are cleared

    const std::int64_t end = pass.end(span);
    for (std::int64_t row = span * pass.span_rows + thread.rank(); row < end;
         row += ahead * thread.threads()) {
      typename Source::Code codes[ahead];
      KEYFOLD_UNROLL(ahead)
      for (int i = 0; i < ahead; ++i)
        codes[i] = pass.source.load(lesser(row + i * thread.threads(), end - 1));
      KEYFOLD_UNROLL(ahead)
      for (int i = 0; i < ahead; ++i) {
        if (row + i * thread.threads() >= end || !pass.source.keeps(codes[i]))
          continue;
        count_in_team<Exec, threads>(scratch.counts[pass.digit(codes[i])]);
      }
    }
    team.team_barrier(); // all rows are counted
    for (int digit = thread.rank(); digit < pass.digits(); digit += thread.threads())
      pass.places[digit * pass.spans + span] = scratch.counts[digit];
    if (span == 0 && thread.rank() == 0)
      pass.places[pass.digits() * pass.spans] = 0;
    team.team_barrier(); // the next task may clear the counts
  }
};

template <class Exec, class Source>
struct MoveRowsOnCpu {
  Partition<Source> partition;

  KOKKOS_FUNCTION void operator()(std::int64_t span) const {
    const Partition<Source> pass = partition;
    std::int64_t next[PartitionSize<Exec, Source>::digits];
    for (int digit = 0; digit < pass.digits(); ++digit)
      next[digit] = pass.places[digit * pass.spans + span];
    for (std::int64_t row = span * pass.span_rows, end = pass.end(span); row < end; ++row) {
      if (const auto code = pass.source.load(row); pass.source.keeps(code)) {
        const std::int64_t place = next[pass.digit(code)]++;
        pass.codes[place] = code;
        pass.payloads[place] = pass.source.payload(row);
        // There are more streams than a processor follows by itself.
        prefetch(pass.codes, place + 64 / sizeof(code));
        prefetch(pass.payloads, place + 64 / sizeof(*pass.payloads));
      }
    }
  }
};

/// Sorts each tile in scratch, so that the rows of a digit leave it in one coalesced write.
template <class Exec, class Source>
struct MoveTiles {
  using Size = PartitionSize<Exec, Source>;
  using Code = typename Source::Code;
  using Payload = typename Source::Payload;
  using Count = std::uint16_t;
  using Mask = typename Cohort<Exec>::Mask;
  using Thread = ThreadLayout<Size::threads, false>;
  static constexpr int threads = Size::threads;
  static constexpr int resident_threads = 3 * threads;
  static constexpr int held = Size::held;
  static constexpr int lanes = Cohort<Exec>::width;
  static constexpr bool has_masks = !Cohort<Exec>::is_warp;

  struct Scratch {
    Code* codes;
    Payload* payloads;
    Count* counts;        ///< for each cohort and digit: its rows, then the first's place
    std::int64_t* next;   ///< where each digit's next row goes
    std::int64_t* shifts; ///< from a place in the tile to one in the output, for each digit
    int* sums;
    Mask* masks; ///< for each cohort and digit, unless cohorts are warps

    KOKKOS_FUNCTION Scratch(ScratchArena& arena, int team_size)
        : codes(arena.take<Code>(team_size * held)),
          payloads(arena.take<Payload>(team_size * held)),
          counts(arena.take<Count>(team_size / lanes * Size::digits)),
          next(arena.take<std::int64_t>(Size::digits)),
          shifts(arena.take<std::int64_t>(Size::digits)),
          sums(arena.take<int>(scan_items<Exec, false>(team_size))),
          masks(arena.take<Mask>(has_masks ? team_size / lanes * Size::digits : 0)) {}
  };

  Partition<Source> pass;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, const Scratch& scratch,
                                              std::int64_t span) const {
    const Thread thread(team);
    for (int digit = thread.rank(); digit < pass.digits(); digit += thread.threads())
      scratch.next[digit] = pass.places[digit * pass.spans + span];
    const int tile_rows = thread.threads() * held;
    for (std::int64_t tile = span * pass.span_rows; tile < pass.end(span); tile += tile_rows) {
      const int rows = static_cast<int>(lesser<std::int64_t>(pass.end(span) - tile, tile_rows));
      const int kept = sort_tile(team, thread, scratch, tile, rows);
      team.team_barrier(); // the sorted tile is in scratch
      KEYFOLD_UNROLL(4)
      for (int place = thread.rank(); place < kept; place += thread.threads()) {
        const Code code = scratch.codes[place];
        const std::int64_t to = scratch.shifts[pass.digit(code)] + place;
        pass.codes[to] = code;
        pass.payloads[to] = scratch.payloads[place];
      }
    }
    team.team_barrier(); // the next task may use the scratch
  }

  /// Returns how many rows it has kept.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION int sort_tile(const Team& team, const Thread& thread,
                                            const Scratch& scratch, std::int64_t tile,
                                            int rows) const {
    const Cohort<Exec> cohort(thread.rank());
    const int first = thread.rank() / lanes * lanes * held + cohort.lane;
    Count* const counts = scratch.counts + thread.rank() / lanes * Size::digits;
    Mask* const masks = scratch.masks + (has_masks ? thread.rank() / lanes * Size::digits : 0);

    Code codes[held];
    KEYFOLD_UNROLL(held)
    for (int i = 0; i < held; ++i)
      codes[i] = pass.source.load(tile + lesser(first + i * lanes, rows - 1));
    for (int digit = cohort.lane; digit < pass.digits(); digit += lanes) {
      counts[digit] = 0;
      if constexpr (has_masks)
        masks[digit] = 0;
    }

    int ranks[held]; // among the cohort's rows of that digit; negative if left out
    KEYFOLD_UNROLL(held)
    for (int i = 0; i < held; ++i) {
      const bool live = first + i * lanes < rows && pass.source.keeps(codes[i]);
      const int digit = pass.digit(codes[i]);
      Mask peers = 0;
      if constexpr (!has_masks)
        peers = Warp<Exec>::template peers<Size::bits>(live, digit);
      cohort.barrier(team); // the counts of the rows before are in scratch, and their masks cleared
      if constexpr (has_masks)
        peers = cohort.meet(team, live, masks, digit);
      const int before = counts[digit];
      cohort.barrier(team); // all peers have read theirs
      if (cohort.leads(peers)) {
        counts[digit] = before + cohort.count_lanes(peers);
        if constexpr (has_masks)
          masks[digit] = 0;
      }
      ranks[i] = live ? before + cohort.count_lanes(cohort.earlier(peers)) : -1;
    }

    Payload payloads[held];
    KEYFOLD_UNROLL(held)
    for (int i = 0; i < held; ++i)
      payloads[i] = pass.source.payload(tile + lesser(first + i * lanes, rows - 1));
    team.team_barrier(); // every cohort has counted, and the tile before has left
    const int kept = place_digits(team, thread, scratch);
    team.team_barrier(); // the counts have become places
    KEYFOLD_UNROLL(held)
    for (int i = 0; i < held; ++i) {
      if (ranks[i] >= 0) {
        const int place = counts[pass.digit(codes[i])] + ranks[i];
        scratch.codes[place] = codes[i];
        scratch.payloads[place] = payloads[i];
      }
    }
    return kept;
  }

  /// Turns the cohorts' counts into places, and returns their sum.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION int place_digits(const Team& team, const Thread& thread,
                                               const Scratch& scratch) const {
    const int cohorts = thread.threads() / lanes;
    const int share = (Size::digits + thread.threads() - 1) / thread.threads();
    const int begin = thread.rank() * share;
    const int end = lesser(begin + share, pass.digits());
    int own = 0;
    for (int digit = begin; digit < end; ++digit)
      for (int cohort = 0; cohort < cohorts; ++cohort)
        own += scratch.counts[cohort * Size::digits + digit];

    const auto sums = team_scan(team, thread, AddCounts{}, own, scratch.sums);
    for (int digit = begin, place = sums.before; digit < end; ++digit) {
      const std::int64_t shift = scratch.next[digit] - place;
      for (int cohort = 0; cohort < cohorts; ++cohort) {
        Count& count = scratch.counts[cohort * Size::digits + digit];
        const int rows = count;
        count = place;
        place += rows;
      }
      scratch.shifts[digit] = shift;
      scratch.next[digit] = shift + place;
    }
    return sums.total;
  }
};

/// On the device, where the rows of each digit start.
struct PartStarts {
  const std::int64_t* places;
  std::int64_t spans;
  int count;

  KOKKOS_FUNCTION const std::int64_t* start(std::int64_t part) const {
    return places + part * spans;
  }
  KOKKOS_FUNCTION const std::int64_t* end() const { return start(count); }
};

/// Orders at least one row by a digit.
template <class Exec, class Source>
PartStarts partition(const Exec& exec, Partition<Source> pass, const Workspace& workspace) {
  using Size = PartitionSize<Exec, Source>;
  constexpr GroupTuning tuned = group_tuning<Exec>;
  const std::int64_t tile_rows = team_size_on(exec, Size::threads) * Size::held;
  const auto share =
      greater<std::int64_t>(divide_up(pass.rows, pass.spans), tuned.min_sort_span_rows);
  pass.span_rows = divide_up(share, tile_rows) * tile_rows;
  pass.spans = divide_up(pass.rows, pass.span_rows);
  const std::int64_t counts = pass.digits() * pass.spans;
  pass.places =
      reserve<std::int64_t>(workspace, Buffer::digits, exec, Size::digits * pass.spans + 1);

  launch_teams("keyfold::groups::count_digits", exec, pass.spans, CountDigits<Exec, Source>{pass});
  launch_scan("keyfold::groups::sum_digits", exec, counts + 1, SumCounts{pass.places});
  if constexpr (tuning<Exec>.team_tiles)
    launch_teams("keyfold::groups::move", exec, pass.spans, MoveTiles<Exec, Source>{pass});
  else
    launch_range("keyfold::groups::move", exec, pass.spans, MoveRowsOnCpu<Exec, Source>{pass});
  return {pass.places, pass.spans, pass.digits()};
}

} // namespace keyfold::detail
