#pragma once

// The seam between the kernels and a back end. `PortableBackend` lists every operation whose
// fastest form differs between back ends, in the form that plain Kokkos allows. A back end's own
// file derives from it, hides what it can do better, and specialises `Backend`; see cuda.hpp.
// With KEYFOLD_PORTABLE_KERNELS defined, none does.

#include <keyfold/detail/backend/lanes.hpp>
#include <keyfold/detail/base/assert.hpp>

#include <cstring>

namespace keyfold::detail {

/// The teams of one launch.
struct League {
  int teams;
  int threads;       ///< in each team
  int scratch_bytes; ///< of each team
};

template <int Width>
struct PortableBackend : LaneMasks<Width> {
  using Mask = typename LaneMasks<Width>::Mask;

  // A *warp* is `width` threads of adjacent rank that run in step, its *lanes*. All of them must
  // reach each `ballot`, `shuffle` and `barrier` together. Plain Kokkos has no such thing, so here
  // each thread is a warp by itself. A back end with wider warps must hide these in device code.

  /// The lanes that vote yes.
  KOKKOS_FORCEINLINE_FUNCTION static Mask ballot(bool vote, Mask /*among*/ = 1) {
    require_one_lane();
    return vote ? 1 : 0;
  }

  /// The `item` of lane `source`, which is taken modulo `width`.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static T shuffle(const T& item, int /*source*/, Mask /*among*/ = 1) {
    require_one_lane();
    return item;
  }

  /// Lets each lane see what the others have written to scratch.
  KOKKOS_FORCEINLINE_FUNCTION static void barrier() { require_one_lane(); }

  /// The same for all warps of a team.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION static void team_barrier(const Team& team) {
    team.team_barrier();
  }

  /// In a branch, or in a caller's kernel, only some lanes may have come this way. If this is true,
  /// they can find each other, and work `among` themselves.
  static constexpr bool knows_present_lanes = false;

  KOKKOS_FORCEINLINE_FUNCTION static int own_lane() { return 0; }
  /// Lanes that are here together, this one among them.
  KOKKOS_FORCEINLINE_FUNCTION static Mask present_lanes() { return 1; }
  /// The lanes that have the same word as this one.
  KOKKOS_FORCEINLINE_FUNCTION static Mask lanes_with(std::uint64_t /*word*/, Mask among) {
    return among;
  }

  /// If this is true, teams start not by a TeamPolicy but by `launch_teams(label, exec, league,
  /// functor)`, in which each thread calls `functor.run(team, the team's scratch)`.
  static constexpr bool launches_teams = false;

  // Copies from memory into scratch.

  /// Whether `begin_copy` returns before the item has arrived, and holds no register for it.
  template <class T>
  static constexpr bool copies_in_background = false;

  /// Begins to copy an item into scratch. It is there after `await_copies`.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static void begin_copy(void* __restrict scratch,
                                                     const T* __restrict item) {
    // A GPU's compiler may move bytes one by one for a memcpy, whatever it knows of their
    // alignment. There a barrier lies between this and any read, so it does not matter what type
    // reads them.
#ifdef KEYFOLD_DEVICE_CODE
    *static_cast<T*>(scratch) = *item;
#else
    memcpy(scratch, item, sizeof(T));
#endif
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

  /// Adds to an integer of 96 bits.
  KOKKOS_FORCEINLINE_FUNCTION static void add_wide(std::int32_t& high, std::uint64_t& low,
                                                   std::int32_t more_high, std::uint64_t more_low) {
    low += more_low;
    high = static_cast<std::int32_t>(std::int64_t{high} + more_high + (low < more_low ? 1 : 0));
  }

private:
  /// Compilers for GPUs also make each kernel for the host, with these forms, where it never runs.
  /// If one ever gave them to the device, results would be wrong without a sign.
  KOKKOS_FORCEINLINE_FUNCTION static void require_one_lane() {
#ifdef KEYFOLD_DEVICE_CODE
    static_assert(Width == 1, "keyfold: a back end with warps must define their operations");
#endif
    KEYFOLD_ASSERT(Width == 1);
  }
};

template <class Exec>
struct Backend : PortableBackend<1> {};

// For the back ends' own files.

/// A shuffle of any item, from one that moves an `int`.
template <class T, class Shuffle>
KOKKOS_FORCEINLINE_FUNCTION T shuffle_by_words(const T& item, const Shuffle& shuffle) {
  constexpr int count = divide_up(sizeof(T), sizeof(int));
  int words[count] = {};
  memcpy(words, &item, sizeof(T));
  KEYFOLD_UNROLL(count)
  for (int& word : words)
    word = shuffle(word);
  T received;
  memcpy(static_cast<void*>(&received), words, sizeof(T));
  return received;
}

/// `lanes_with` where no instruction does that. Each turn settles the lanes that have the word of
/// the first that is left.
template <class AnyBackend, class Mask>
KOKKOS_FORCEINLINE_FUNCTION Mask match_by_ballots(std::uint64_t word, Mask among) {
  Mask own = 0;
  for (Mask left = among; left != 0;) {
    const bool is_alike = AnyBackend::shuffle(word, AnyBackend::first_lane(left), among) == word;
    const Mask alike = AnyBackend::ballot(is_alike, among);
    own = is_alike ? alike : own;
    left &= ~alike;
  }
  return own;
}

} // namespace keyfold::detail
