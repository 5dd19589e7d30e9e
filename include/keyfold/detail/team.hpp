#pragma once

// How the threads of a team are arranged, and the one collective that they need.

#include <keyfold/detail/launch.hpp>

namespace keyfold::detail {

/// A thread's place in its team, seen as `slots` by `columns` with the column running fastest. Each
/// column works on a line of its own. `Wide` is false where one column is known at compile time.
template <int Threads, bool Wide>
class Seat {
public:
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION explicit Seat(const Team& team, int columns = 1)
      : rank_(team.team_rank()), threads_(team.team_size()), shift_(first_set(columns)) {}

  KOKKOS_FORCEINLINE_FUNCTION int threads() const { return Threads > 0 ? Threads : threads_; }
  KOKKOS_FORCEINLINE_FUNCTION int rank() const {
    return Threads > 0 ? rank_ & (Threads - 1) : rank_; // shows the compiler its range
  }
  KOKKOS_FORCEINLINE_FUNCTION int columns() const { return 1 << shift(); }
  KOKKOS_FORCEINLINE_FUNCTION int column() const { return rank() & (columns() - 1); }
  KOKKOS_FORCEINLINE_FUNCTION int slots() const { return threads() >> shift(); }
  KOKKOS_FORCEINLINE_FUNCTION int slot() const { return rank() >> shift(); }

  /// Where this column keeps its `item` in scratch. A gap after each `Stretch` items spares the
  /// memory banks when every slot walks a stretch of its own.
  template <int Stretch>
  KOKKOS_FORCEINLINE_FUNCTION int cell(int item) const {
    return ((item + static_cast<int>(static_cast<unsigned>(item) / Stretch)) << shift()) + column();
  }

private:
  KOKKOS_FORCEINLINE_FUNCTION int shift() const { return Wide ? shift_ : 0; }

  int rank_;
  int threads_;
  int shift_;
};

template <class T>
struct Prefix {
  T before; ///< the earlier slots of this column, combined
  T total;  ///< all slots of this column, combined
};

struct AddCounts {
  KOKKOS_FUNCTION int identity() const { return 0; }
  KOKKOS_FUNCTION int combine(int a, int b) const { return a + b; }
};

inline constexpr int warp_size = 32;

/// How many items of scratch `team_scan` needs.
template <class Exec, bool Wide>
KOKKOS_FUNCTION constexpr int scan_items(int team_size) {
  return is_cuda<Exec> && !Wide ? team_size / warp_size : team_size;
}

#if defined(KOKKOS_ENABLE_CUDA) && defined(__CUDA_ARCH__)
template <class T>
__device__ __forceinline__ T shuffle_up(const T& item, int distance) {
  int words[divide_up(sizeof(T), sizeof(int))] = {};
  memcpy(words, &item, sizeof(T));
#pragma unroll
  for (int& word : words)
    word = __shfl_up_sync(full_word, word, distance);
  T received;
  memcpy(static_cast<void*>(&received), words, sizeof(T));
  return received;
}

template <class Seat, class Monoid, class T>
__device__ __forceinline__ Prefix<T> scan_by_warps(const Seat& seat, const Monoid& monoid, T item,
                                                   T* scratch) {
  const int lane = seat.rank() % warp_size;
  const int warp = seat.rank() / warp_size;
  for (int distance = seat.columns(); distance < warp_size; distance *= 2) {
    const T earlier = shuffle_up(item, distance);
    if (lane >= distance)
      item = monoid.combine(earlier, item);
  }
  if (lane >= warp_size - seat.columns())
    scratch[warp * seat.columns() + seat.column()] = item;
  item = shuffle_up(item, seat.columns());
  __syncthreads();

  Prefix<T> prefix{monoid.identity(), scratch[seat.column()]};
#pragma unroll 3
  for (int other = 1; other < seat.threads() / warp_size; ++other) {
    if (other == warp)
      prefix.before = prefix.total;
    prefix.total = monoid.combine(prefix.total, scratch[other * seat.columns() + seat.column()]);
  }
  if (lane >= seat.columns())
    prefix.before = monoid.combine(prefix.before, item);
  return prefix;
}
#endif

/// Scans one item for each thread, in order, down each column. Kokkos's own can only add.
/// It contains a barrier, and another must pass before `scratch` is used again.
template <class Team, class Seat, class Monoid, class T>
KOKKOS_FORCEINLINE_FUNCTION Prefix<T> team_scan([[maybe_unused]] const Team& team, const Seat& seat,
                                                const Monoid& monoid, T item, T* scratch) {
#if defined(KOKKOS_ENABLE_CUDA) && defined(__CUDA_ARCH__)
  return scan_by_warps(seat, monoid, item, scratch);
#else
  const int rank = seat.rank();
  scratch[rank] = item;
  team.team_barrier();
  for (int distance = seat.columns(); distance < seat.threads(); distance *= 2) {
    if (rank >= distance)
      item = monoid.combine(scratch[rank - distance], item);
    team.team_barrier();
    scratch[rank] = item;
    team.team_barrier();
  }
  return {seat.slot() > 0 ? scratch[rank - seat.columns()] : monoid.identity(),
          scratch[seat.threads() - seat.columns() + seat.column()]};
#endif
}

} // namespace keyfold::detail
