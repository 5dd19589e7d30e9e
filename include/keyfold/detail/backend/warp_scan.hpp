#pragma once

// Scans by shuffles, down each column of a warp whose lanes lie with the column running fastest.

#include <keyfold/detail/backend/warp.hpp>
#include <keyfold/detail/base/tail.hpp>

namespace keyfold::detail {

template <class T>
struct ScanPrefix {
  T before; ///< the earlier items of this column, combined
  T total;  ///< all items of this column, combined
};

/// Takes in no lane that is more than `reach` below this one.
template <class Exec, class Monoid, class T>
KOKKOS_FORCEINLINE_FUNCTION ScanPrefix<T> scan_lanes(const Warp<Exec>& warp, int columns,
                                                     const Monoid& monoid, T item, int reach) {
  for (int distance = columns; distance < Warp<Exec>::width; distance *= 2) {
    const T earlier = warp.shuffle(item, warp.lane - distance);
    if (distance <= reach)
      item = monoid.combine(earlier, item);
  }
  const T before = warp.shuffle(item, warp.lane - columns);
  return {warp.lane >= columns ? before : monoid.identity(),
          warp.shuffle(item, warp.lane | -columns)};
}

template <class Exec, class Monoid, class T>
KOKKOS_FORCEINLINE_FUNCTION ScanPrefix<T> warp_scan(const Warp<Exec>& warp, int columns,
                                                    const Monoid& monoid, const T& item) {
  return scan_lanes(warp, columns, monoid, item, warp.lane);
}

/// For tails, one vote tells every lane where the cuts are, so that only states are shuffled.
template <class Exec, class Op, class State>
KOKKOS_FORCEINLINE_FUNCTION ScanPrefix<Tail<State>>
warp_scan(const Warp<Exec>& warp, int columns, const JoinTails<Op>& join, const Tail<State>& tail) {
  using Mask = typename Warp<Exec>::Mask;
  constexpr int width = Warp<Exec>::width;
  Mask column = 1;
  for (int distance = columns; distance < width; distance *= 2)
    column |= column << distance;
  const Mask cuts = warp.ballot(tail.cut) & (column << (warp.lane & (columns - 1)));
  const Mask up_to_own = cuts << (Warp<Exec>::mask_bits - 1 - warp.lane);
  const auto states =
      scan_lanes(warp, columns, join.op, tail.state, lesser(warp.lane, warp.bits_above(up_to_own)));
  return {{states.before, up_to_own << 1 != 0}, {states.total, cuts != 0}};
}

} // namespace keyfold::detail
