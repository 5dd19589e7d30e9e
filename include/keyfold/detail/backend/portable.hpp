#pragma once

// The seam between the kernels and a back end. `PortableBackend` lists every operation whose
// fastest form differs between back ends, in the form that plain Kokkos allows. A back end's own
// file derives from it, hides what it can do better, and specialises `Backend`; see cuda.hpp.

#include <keyfold/detail/base/bits.hpp>

#include <cstring>

namespace keyfold::detail {

struct PortableBackend {
  // A *warp* is `width` threads of adjacent rank that run in step, its *lanes*. All of them must
  // reach each `ballot`, `shuffle` and `barrier` together. Here each thread is a warp by itself.

  static constexpr int width = 1;
  /// One bit for each lane, the first in the lowest. It has exactly `width` bits if that is over 1.
  using Mask = std::uint32_t;

  KOKKOS_FORCEINLINE_FUNCTION static int count_lanes(Mask lanes) { return count_set(lanes); }
  /// The lowest lane in a mask, or `width` or more if it is empty.
  KOKKOS_FORCEINLINE_FUNCTION static int first_lane(Mask lanes) { return first_set(lanes); }
  /// How many bits of a mask lie above its highest lane: all of them if it is empty.
  KOKKOS_FORCEINLINE_FUNCTION static int bits_above(Mask lanes) { return leading_zeros(lanes); }

  // In a caller's kernel, only some lanes may have come this way. Those can work `among`
  // themselves.

  KOKKOS_FORCEINLINE_FUNCTION static int own_lane() { return 0; }
  /// Lanes that are here together, this one among them.
  KOKKOS_FORCEINLINE_FUNCTION static Mask present_lanes() { return 1; }
  /// The lanes that have the same word as this one.
  KOKKOS_FORCEINLINE_FUNCTION static Mask lanes_with(std::uint64_t /*word*/, Mask among) {
    return among;
  }

  /// The lanes that vote yes.
  KOKKOS_FORCEINLINE_FUNCTION static Mask ballot(bool vote, Mask /*among*/ = 1) {
    return vote ? 1 : 0;
  }

  /// The `item` of lane `source`, which is taken modulo `width`.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static T shuffle(const T& item, int /*source*/, Mask /*among*/ = 1) {
    return item;
  }

  /// Lets each lane see what the others have written to scratch.
  KOKKOS_FORCEINLINE_FUNCTION static void barrier() {}

  /// The same for all warps of a team.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION static void team_barrier(const Team& team) {
    team.team_barrier();
  }

  // Copies from memory into scratch.

  /// Whether `begin_copy` returns before the item has arrived, and holds no register for it.
  template <class T>
  static constexpr bool copies_in_background = false;

  /// Begins to copy an item into scratch. It is there after `await_copies`.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static void begin_copy(void* __restrict scratch,
                                                     const T* __restrict item) {
    memcpy(__builtin_assume_aligned(scratch, alignof(T)), item, sizeof(T));
  }

  KOKKOS_FORCEINLINE_FUNCTION static void await_copies() {}

  // Atomic operations on scratch.

  /// Adds 1, and returns what it held.
  KOKKOS_FORCEINLINE_FUNCTION static int count_in_scratch(int& counter) {
    return Kokkos::atomic_fetch_add(&counter, 1);
  }

  KOKKOS_FORCEINLINE_FUNCTION static void flag_in_scratch(Mask& mask, Mask lanes) {
    Kokkos::atomic_fetch_or(&mask, lanes);
  }

  /// Stores `wanted` if the word holds `expected`, and returns what it held.
  KOKKOS_FORCEINLINE_FUNCTION static std::uint32_t
  claim_in_scratch(std::uint32_t& word, std::uint32_t expected, std::uint32_t wanted) {
    return Kokkos::atomic_compare_exchange(&word, expected, wanted);
  }

  // Hints, which change no result.

  /// Tells the compiler that an address lies in a team's first level of scratch.
  KOKKOS_FORCEINLINE_FUNCTION static void assume_in_scratch(const void* /*address*/) {}

  /// Asks for an item that this thread will soon load.
  KOKKOS_FORCEINLINE_FUNCTION static void prefetch(const void* /*item*/) {}

  /// The same integer or address, which the compiler must now keep and may not work out again.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static T keep_in_register(T item) {
    return item;
  }

  // The rest.

  /// A float as a double, even if it is subnormal.
  KOKKOS_FORCEINLINE_FUNCTION static double widen(float value) { return value; }

  /// A quotient to within a few units in the last place, where the divisor is a count above 0.
  KOKKOS_FORCEINLINE_FUNCTION static double divide_by_count(double dividend, double count) {
    return dividend / count;
  }

  /// The host's memory, as far as kernels can write to it.
#if KOKKOS_VERSION >= 40000
  using PinnedSpace = Kokkos::SharedHostPinnedSpace;
#else
  using PinnedSpace = Kokkos::HostSpace;
#endif
};

template <class Exec>
struct Backend : PortableBackend {};

} // namespace keyfold::detail
