#pragma once

// How the threads of a team are arranged, and the one collective that they need.

#include <keyfold/detail/backend/launch.hpp>
#include <keyfold/detail/backend/warp_scan.hpp>
#include <keyfold/detail/base/assert.hpp>

namespace keyfold::detail {

/// A thread's place in its team, seen as a grid of `tiers` by `columns` with the column running
/// fastest. Each column works on a line of its own, and its tiers share out that line's rows. There
/// are 2 to the power of `column_bits` columns. `Wide` is false where one is known at compile time.
template <int Threads, bool Wide>
class ThreadLayout {
public:
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION explicit ThreadLayout(const Team& team, int column_bits = 0)
      : rank_(team.team_rank()), threads_(team.team_size()), shift_(column_bits) {}

  KOKKOS_FORCEINLINE_FUNCTION int threads() const { return Threads > 0 ? Threads : threads_; }
  KOKKOS_FORCEINLINE_FUNCTION int rank() const {
    return Threads > 0 ? rank_ & (Threads - 1) : rank_; // shows the compiler its range
  }
  KOKKOS_FORCEINLINE_FUNCTION int columns() const { return 1 << shift(); }
  KOKKOS_FORCEINLINE_FUNCTION int column() const { return rank() & (columns() - 1); }
  KOKKOS_FORCEINLINE_FUNCTION int tiers() const { return threads() >> shift(); }
  KOKKOS_FORCEINLINE_FUNCTION int tier() const { return tier_of(rank()); }
  KOKKOS_FORCEINLINE_FUNCTION int tier_of(int rank) const { return rank >> shift(); }

private:
  KOKKOS_FORCEINLINE_FUNCTION int shift() const { return Wide ? shift_ : 0; }

  int rank_;
  int threads_;
  int shift_;
};

template <class Count>
struct CountMonoid {
  KOKKOS_FUNCTION Count identity() const { return 0; }
  KOKKOS_FUNCTION Count combine(Count a, Count b) const { return a + b; }
};
using AddCounts = CountMonoid<int>;

/// Without warps, this many adjacent tiers stand in for one.
inline constexpr int tiers_per_band = 8;

/// How many items of scratch `team_scan` needs: one for each column of each warp. Without warps, it
/// is one for each thread, and one for each column of each band if there are several.
template <class Exec, bool Wide>
KOKKOS_FUNCTION constexpr int scan_items(int team_size) {
  constexpr int width = Warp<Exec>::width;
  if constexpr (width == 1)
    return team_size + (team_size > tiers_per_band ? 2 * team_size / tiers_per_band : 0);
  else
    return Wide && team_size > width ? team_size : team_size / width;
}

/// The last step of a team scan. The team's threads form `parts`, whose totals lie `step` apart,
/// and `before` has the earlier items of this thread's own part.
template <int Unrolled, class Monoid, class T>
KOKKOS_FORCEINLINE_FUNCTION ScanPrefix<T> after_totals(const Monoid& monoid, const T* totals,
                                                       int step, int parts, int own_part,
                                                       const T& before) {
  ScanPrefix<T> prefix{monoid.identity(), totals[0]};
  KEYFOLD_UNROLL(Unrolled)
  for (int other = 1; other < parts; ++other) {
    if (other == own_part)
      prefix.before = prefix.total;
    prefix.total = monoid.combine(prefix.total, totals[other * step]);
  }
  prefix.before = monoid.combine(prefix.before, before);
  return prefix;
}

/// Each warp scans its own lanes and leaves its totals in scratch, for all the others to combine.
template <class Team, class ThreadLayout, class Monoid, class T>
KOKKOS_FORCEINLINE_FUNCTION ScanPrefix<T>
scan_by_warps(const Team& team, const ThreadLayout& thread, const Monoid& monoid, const T& item,
              T* scratch) {
  using TeamWarp = Warp<typename Team::execution_space>;
  constexpr int width = TeamWarp::width;
  KEYFOLD_ASSERT(thread.threads() % width == 0 && thread.columns() <= width);
  const TeamWarp warp(thread.rank());
  const int own_warp = thread.rank() / width;
  const ScanPrefix<T> own = warp_scan(warp, thread.columns(), monoid, item);
  if (thread.threads() == width) {
    warp.barrier(); // which callers count on
    return own;
  }
  if (warp.lane < thread.columns())
    scratch[own_warp * thread.columns() + warp.lane] = own.total;
  warp.team_barrier(team); // every warp's totals are in scratch

  return after_totals<3>(monoid, scratch + thread.column(), thread.columns(),
                         thread.threads() / width, own_warp, own.before);
}

/// Without warps, each thread folds the earlier items of its band, and then the totals of the
/// bands. Doubling a distance would combine less often, but would take two barriers for each step.
template <class Team, int Threads, bool Wide, class Monoid, class T>
KOKKOS_FORCEINLINE_FUNCTION ScanPrefix<T>
scan_in_scratch(const Team& team, const ThreadLayout<Threads, Wide>& thread, const Monoid& monoid,
                const T& item, T* scratch) {
  constexpr int unrolled = !Wide && sizeof(T) <= 16 ? tiers_per_band : 1;
  const int columns = thread.columns();
  scratch[thread.rank()] = item;
  team.team_barrier(); // all items are in scratch
  if (thread.tiers() <= tiers_per_band)
    return after_totals<unrolled>(monoid, scratch + thread.column(), columns, thread.tiers(),
                                  thread.tier(), T(monoid.identity()));

  const int own_band = thread.tier() / tiers_per_band;
  const int place = thread.tier() % tiers_per_band;
  T* const totals = scratch + thread.threads() + thread.column();
  T before = monoid.identity();
  const T* const band = scratch + (thread.rank() - place * columns);
  KEYFOLD_UNROLL(unrolled)
  for (int earlier = 0; earlier < tiers_per_band - 1; ++earlier)
    if (earlier < place)
      before = monoid.combine(before, band[earlier * columns]);
  if (place == tiers_per_band - 1 || thread.tier() == thread.tiers() - 1)
    totals[own_band * columns] = monoid.combine(before, item);
  team.team_barrier(); // every band's totals are in scratch

  const int bands = (thread.tiers() + tiers_per_band - 1) / tiers_per_band;
  return after_totals<unrolled>(monoid, totals, columns, bands, own_band, before);
}

/// Scans one item for each thread, in order, down each column. Kokkos's own can only add.
/// It contains a barrier, and another must pass before `scratch` is used again.
template <class Team, class ThreadLayout, class Monoid, class T>
KOKKOS_FORCEINLINE_FUNCTION ScanPrefix<T> team_scan(const Team& team, const ThreadLayout& thread,
                                                    const Monoid& monoid, T item, T* scratch) {
  KEYFOLD_ASSERT(thread.threads() == team.team_size() && thread.threads() % thread.columns() == 0);
  if constexpr (Warp<typename Team::execution_space>::width > 1)
    return scan_by_warps(team, thread, monoid, item, scratch);
  else
    return scan_in_scratch(team, thread, monoid, item, scratch);
}

/// Adds 1 to a counter in scratch that a team shares, and returns what it held.
template <class Exec, int Threads>
KOKKOS_FORCEINLINE_FUNCTION int count_in_team(int& counter) {
  if constexpr (Threads == 1)
    return counter++;
  else
    return Warp<Exec>::count_in_scratch(counter);
}

/// Turns counts in scratch into the sum of those before them. It ends with a barrier.
template <class Team, int Threads>
KOKKOS_FORCEINLINE_FUNCTION void sum_counts_in_scratch(const Team& team,
                                                       const ThreadLayout<Threads, false>& thread,
                                                       int* counts, int size, int* sums) {
  const int share = ((size + thread.threads() - 1) / thread.threads()) | 1; // on different banks
  const int begin = thread.rank() * share;
  const int end = lesser(begin + share, size);
  int before = 0;
  if constexpr (Threads != 1) {
    for (int i = begin; i < end; ++i)
      before += counts[i];
    before = team_scan(team, thread, AddCounts{}, before, sums).before;
  }
  for (int i = begin; i < end; ++i) {
    const int own = counts[i];
    counts[i] = before;
    before += own;
  }
  Warp<typename Team::execution_space>::team_barrier(team); // all sums are in scratch
}

} // namespace keyfold::detail
