#pragma once
// Brings together the payloads of the rows that have one label, in any order within it.
//
// Each *level* deals the rows into bins by some more leading bits of their labels. It tallies the
// bins and sums the tallies. A team then orders a tile of rows in scratch, claims room in each bin
// with one atomic addition, and writes. No order is kept, so a row finds its place in the tile by
// counting alone, which makes a level about twice as fast as a pass of the stable sort.
//
// The rows come sorted by the bits of the levels before. A tile thus falls into a narrow window of
// bins, unless those are nearly empty; the few rows beyond it claim their room one by one.
//
// A source of rows is as for `partition`, and its codes are labels.

#include <keyfold/detail/backend/mailbox.hpp>
#include <keyfold/detail/backend/team.hpp>
#include <keyfold/detail/keys/chunks.hpp>
#include <keyfold/detail/keys/labels.hpp>
#include <keyfold/detail/keys/tuning.hpp>
#include <keyfold/detail/plan/counts.hpp>

#include <bit>

namespace keyfold::detail {

template <class Exec, class Source>
struct DealLevel {
  static constexpr int threads = group_tuning<Exec>.deal_team_size;
  static constexpr int held = group_tuning<Exec>.deal_rows_per_thread;
  static constexpr int window = 2 << group_tuning<Exec>.max_deal_bits;
  using Thread = ThreadLayout<threads, false>;

  Source source;
  std::int64_t rows;
  Label bins;
  int shift;            ///< from a label to its bin
  int new_bits;         ///< of the bin, by which the rows are not yet sorted; 0 if by none
  std::int64_t* places; ///< for each bin: its rows, then where its next row goes

  struct Window {
    Label first;
    Label size;
  };

  KOKKOS_FORCEINLINE_FUNCTION Window window_at(std::int64_t row) const {
    const Label first = new_bits == 0 ? 0 : source.load(row) >> (shift + new_bits) << new_bits;
    return {first, lesser<Label>(window, bins - first)};
  }

  /// Of a thread's rows in a tile, with no_label for those that are left out.
  KOKKOS_FORCEINLINE_FUNCTION void load(const Thread& thread, std::int64_t tile,
                                        Label (&labels)[held]) const {
    const int count = static_cast<int>(lesser<std::int64_t>(rows - tile, held * thread.threads()));
    KEYFOLD_UNROLL(held)
    for (int i = 0; i < held; ++i)
      labels[i] = source.load(tile + lesser(i * thread.threads() + thread.rank(), count - 1));
    KEYFOLD_UNROLL(held)
    for (int i = 0; i < held; ++i)
      if (i * thread.threads() + thread.rank() >= count || !source.keeps(labels[i]))
        labels[i] = no_label;
  }
};

template <class Exec, class Source>
struct TallyBins {
  using Level = DealLevel<Exec, Source>;
  static constexpr int threads = Level::threads;

  struct Scratch {
    int* counts;

    KOKKOS_FUNCTION Scratch(ScratchArena& arena, int /*team_size*/)
        : counts(arena.take<int>(Level::window)) {}
  };

  Level level;
  std::int64_t span_rows;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, const Scratch& scratch,
                                              std::int64_t span) const {
    const typename Level::Thread thread(team);
    const Level own = level;
    const auto [first, size] = own.window_at(span * span_rows);
    for (Label bin = thread.rank(); bin < size; bin += thread.threads())
      scratch.counts[bin] = 0;
    Warp<Exec>::team_barrier(team); // the counts are cleared
    const std::int64_t end = lesser((span + 1) * span_rows, own.rows);
    for (std::int64_t tile = span * span_rows; tile < end; tile += Level::held * thread.threads()) {
      Label labels[Level::held];
      own.load(thread, tile, labels);
      KEYFOLD_UNROLL(Level::held)
      for (const Label label : labels) {
        if (label == no_label)
          continue;
        if (const Label bin = label >> own.shift; bin - first < size)
          count_in_team<Exec, threads>(scratch.counts[bin - first]);
        else
          Kokkos::atomic_add(own.places + bin, std::int64_t{1});
      }
    }
    Warp<Exec>::team_barrier(team); // all rows are counted
    for (Label bin = thread.rank(); bin < size; bin += thread.threads())
      if (const std::int64_t count = scratch.counts[bin]; count > 0)
        Kokkos::atomic_add(own.places + first + bin, count);
    team.team_barrier(); // the next task may clear the counts
  }
};

template <class Exec, class Source>
struct DealTiles {
  using Level = DealLevel<Exec, Source>;
  using Payload = typename Source::Payload;
  static constexpr int threads = Level::threads;
  static constexpr int resident_threads = 1024;
  static constexpr int held = Level::held;

  struct Scratch {
    Payload* payloads;
    Label* labels;
    int* starts; ///< for each bin and one more: its rows, then the first's place in the tile
    std::int64_t* shifts; ///< from a place in the tile to one in the output, for each bin
    int* sums;

    KOKKOS_FUNCTION Scratch(ScratchArena& arena, int team_size)
        : payloads(arena.take<Payload>(team_size * held)),
          labels(arena.take<Label>(team_size * held)),
          starts(arena.take<int>(Level::window + 1)),
          shifts(arena.take<std::int64_t>(Level::window)),
          sums(arena.take<int>(scan_items<Exec, false>(team_size))) {}
  };

  Level level;
  Label* dealt_labels; ///< null at the last level
  Payload* dealt_payloads;

  KOKKOS_FORCEINLINE_FUNCTION void put(std::int64_t place, Label label, Payload payload) const {
    if (dealt_labels != nullptr)
      dealt_labels[place] = label;
    dealt_payloads[place] = payload;
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, const Scratch& scratch,
                                              std::int64_t task) const {
    const typename Level::Thread thread(team);
    const Level own = level;
    const std::int64_t tile = task * held * thread.threads();
    const auto [first, size] = own.window_at(tile);
    Label labels[held];
    own.load(thread, tile, labels);
    Payload payloads[held];
    KEYFOLD_UNROLL(held)
    for (int i = 0; i < held; ++i)
      if (labels[i] != no_label)
        payloads[i] = own.source.payload(tile + i * thread.threads() + thread.rank());
    for (Label bin = thread.rank(); bin <= size; bin += thread.threads())
      scratch.starts[bin] = 0;
    Warp<Exec>::team_barrier(team); // the counts are cleared

    int ranks[held]; // among the tile's rows of that bin
    KEYFOLD_UNROLL(held)
    for (int i = 0; i < held; ++i)
      if (const Label bin = (labels[i] >> own.shift) - first; labels[i] != no_label && bin < size)
        ranks[i] = count_in_team<Exec, threads>(scratch.starts[bin]);
    Warp<Exec>::team_barrier(team); // all rows are counted
    sum_counts_in_scratch(team, thread, scratch.starts, size + 1, scratch.sums);
    for (Label bin = thread.rank(); bin < size; bin += thread.threads())
      if (const std::int64_t count = scratch.starts[bin + 1] - scratch.starts[bin]; count > 0)
        scratch.shifts[bin] =
            Kokkos::atomic_fetch_add(own.places + first + bin, count) - scratch.starts[bin];

    KEYFOLD_UNROLL(held)
    for (int i = 0; i < held; ++i) {
      if (labels[i] == no_label)
        continue;
      if (const Label bin = labels[i] >> own.shift; bin - first < size) {
        const int place = scratch.starts[bin - first] + ranks[i];
        scratch.labels[place] = labels[i];
        scratch.payloads[place] = payloads[i];
      } else {
        put(Kokkos::atomic_fetch_add(own.places + bin, std::int64_t{1}), labels[i], payloads[i]);
      }
    }
    Warp<Exec>::team_barrier(team); // the tile is in order, and has its room
    KEYFOLD_UNROLL(4)
    for (int place = thread.rank(), end = scratch.starts[size]; place < end;
         place += thread.threads()) {
      const Label label = scratch.labels[place];
      put(scratch.shifts[(label >> own.shift) - first] + place, label, scratch.payloads[place]);
    }
    team.team_barrier(); // the next task may use the scratch
  }
};

/// Adds each bin's rows to `level.places`.
template <class Exec, class Source>
void tally_bins(const Exec& exec, const DealLevel<Exec, Source>& level) {
  const std::int64_t tile_rows = team_size_on(exec, level.threads) * level.held;
  const std::int64_t rows_in_half_a_window = level.rows / level.bins * level.window / 2;
  const std::int64_t span_rows =
      tile_rows *
      std::clamp<std::int64_t>(lesser(rows_in_half_a_window, level.rows / 1024) / tile_rows, 1, 16);
  launch_teams("keyfold::deal::tally", exec, divide_up(level.rows, span_rows),
               TallyBins<Exec, Source>{level, span_rows});
}

/// A level on a CPU of one thread, which needs neither tiles nor atomic operations.
template <class Exec, class Source>
struct DealAlone {
  DealLevel<Exec, Source> level;
  Label* dealt_labels;
  typename Source::Payload* dealt_payloads;

  KOKKOS_FUNCTION void operator()(std::int64_t /*task*/) const {
    const auto [source, rows, bins, shift, new_bits, places] = level;
    for (std::int64_t row = 0; row < rows; ++row)
      if (const Label label = source.load(row); source.keeps(label))
        ++places[label >> shift];
    for (std::int64_t bin = 0, start = 0; bin < bins; ++bin) {
      const std::int64_t count = places[bin];
      places[bin] = start;
      start += count;
    }
    for (std::int64_t row = 0; row < rows; ++row) {
      const Label label = source.load(row);
      if (!source.keeps(label))
        continue;
      const std::int64_t place = places[label >> shift]++;
      prefetch(dealt_payloads, place + 8);
      if (dealt_labels != nullptr)
        dealt_labels[place] = label;
      dealt_payloads[place] = source.payload(row);
    }
  }
};

template <class Exec>
bool deals_alone(const Exec& exec) {
  return group_tuning<Exec>.max_lone_deal_bits > 0 && exec.concurrency() == 1;
}

/// Leaves the end of each bin in `level.places`.
template <class Exec, class Source>
void deal_level(const Exec& exec, const DealLevel<Exec, Source>& level, Label* labels,
                typename Source::Payload* payloads) {
  clear_bytes(exec, level.places, level.bins * sizeof(std::int64_t));
  if constexpr (group_tuning<Exec>.max_lone_deal_bits > 0)
    if (deals_alone(exec))
      return launch_range("keyfold::deal::alone", exec, 1,
                          DealAlone<Exec, Source>{level, labels, payloads});
  tally_bins(exec, level);
  launch_scan("keyfold::deal::sum", exec, level.bins, SumCounts{level.places});
  launch_teams("keyfold::deal::move", exec,
               divide_up(level.rows, team_size_on(exec, level.threads) * level.held),
               DealTiles<Exec, Source>{level, labels, payloads});
}

template <class PayloadType>
struct DealtRows {
  using Payload = PayloadType;

  const Label* labels;
  const Payload* payloads;

  KOKKOS_FORCEINLINE_FUNCTION Label load(std::int64_t row) const { return labels[row]; }
  KOKKOS_FORCEINLINE_FUNCTION static bool keeps(Label /*label*/) { return true; }
  KOKKOS_FORCEINLINE_FUNCTION Payload payload(std::int64_t row) const { return payloads[row]; }
};

/// Writes the payloads to `dealt`, and where those of each label start to `offsets`, which has one
/// more item than the `slots` that there are, at least 1. `spare` is as long as `dealt`. It may
/// wait.
template <class Exec, class Source, class Payload>
void deal_by_label(const Exec& exec, const Source& source, std::int64_t rows, Label slots,
                   Payload* dealt, Payload* spare, std::int64_t* offsets,
                   const Workspace& workspace) {
  const int bits = static_cast<int>(std::bit_width(slots - 1));
  constexpr GroupTuning tuned = group_tuning<Exec>;
  const int most_bits = deals_alone(exec) ? tuned.max_lone_deal_bits : tuned.max_deal_bits;
  const int levels = greater<int>(divide_up(bits, most_bits), 1);
  const auto shift_after = [&](int level) { return bits - bits * (level + 1) / levels; };
  const auto bins_at = [&](int level) { return ((slots - 1) >> shift_after(level)) + 1; };
  Label* labels = reserve<Label>(workspace, Buffer::codes, exec, lesser(levels - 1, 2) * rows);
  Label* spare_labels = labels + (levels > 2 ? rows : 0);
  if (levels % 2 == 0)
    std::swap(dealt, spare);

  clear_bytes(exec, offsets, sizeof *offsets);
  std::int64_t* const ends = offsets + 1;
  deal_level(exec, DealLevel<Exec, Source>{source, rows, bins_at(0), shift_after(0), 0, ends},
             levels > 1 ? labels : nullptr, dealt);
  const std::int64_t kept = levels > 1 ? read_on_host(exec, ends + bins_at(0) - 1) : 0;
  for (int level = 1; level < levels; ++level) {
    const int shift = shift_after(level);
    const DealLevel<Exec, DealtRows<Payload>> next{
        {labels, dealt}, kept, bins_at(level), shift, shift_after(level - 1) - shift, ends};
    std::swap(labels, spare_labels);
    std::swap(dealt, spare);
    deal_level(exec, next, level + 1 < levels ? labels : nullptr, dealt);
  }
}

} // namespace keyfold::detail
