#pragma once

// A *cell* is a state in a form that threads can combine into at the same time. A cell of zero
// bytes is empty, so all operators can share one buffer, which each leaves cleared.
//
// `Sharing<Op>` has the `Cell` of an operator, and:
//
// - `add(op, cell, upper, state, place)`. Of two states that differ only in who wins a tie, that
//   with the lower `place` counts. `upper` is a second cell, if the first `needs_upper`.
// - `total(op, cell, upper)`, the state once all have added.

#include <keyfold/detail/keys/codes.hpp>
#include <keyfold/detail/scatter/tagged_limbs.hpp>
#include <keyfold/detail/tables/atomics.hpp>
#include <keyfold/detail/tables/unfinished.hpp>

namespace keyfold::detail {

template <class Op>
using StateOf = std::remove_cvref_t<decltype(std::declval<const Op&>().identity())>;

struct SharingTraits {
  static constexpr bool takes_any_order = true;
  static constexpr bool is_lock_free = true;
  static constexpr bool needs_upper = false;
  static constexpr bool cell_is_state = false;
};

/// Any state, behind a lock of its own. A thread that holds one waits for nothing.
template <class Op>
struct SharingByLocks : SharingTraits {
  using State = StateOf<Op>;
  static constexpr bool takes_any_order = Commutative<Op>;
  static constexpr bool is_lock_free = false;
  static constexpr int words = divide_up(sizeof(State), sizeof(std::uint32_t));
  enum Status : std::uint32_t { empty, locked, filled };

  struct Cell {
    std::uint32_t status;
    std::uint32_t state[words];
  };

  KOKKOS_FUNCTION static void add(const Op& op, Cell& cell, Cell& /*upper*/, const State& state,
                                  std::int64_t /*place*/) {
    // Lanes that run in step would hang if the winner left the loop with the lock, and waited there
    // for the losers. Were the flag not volatile, a compiler would move the winner's work there.
    for (volatile bool is_done = false; !is_done;) {
      const std::uint32_t status = Kokkos::atomic_exchange(&cell.status, std::uint32_t{locked});
      if (status != locked) {
        Kokkos::memory_fence();
        store(cell, status == empty ? state : State(op.combine(load(op, cell), state)));
        Kokkos::memory_fence();
        Kokkos::atomic_exchange(&cell.status, std::uint32_t{filled});
        is_done = true;
      }
    }
  }

  KOKKOS_FUNCTION static State total(const Op& op, const Cell& cell, const Cell& /*upper*/) {
    return cell.status == empty ? op.identity() : load(op, cell);
  }

  // Volatile, to go round a cache that does not see the other threads' stores.
  KOKKOS_FORCEINLINE_FUNCTION static State load(const Op& op, const volatile Cell& cell) {
    std::uint32_t bits[words];
    for (int word = 0; word < words; ++word)
      bits[word] = cell.state[word];
    State state = op.identity();
    memcpy(static_cast<void*>(&state), bits, sizeof state);
    return state;
  }
  KOKKOS_FORCEINLINE_FUNCTION static void store(volatile Cell& cell, const State& state) {
    std::uint32_t bits[words] = {};
    memcpy(bits, &state, sizeof state);
    for (int word = 0; word < words; ++word)
      cell.state[word] = bits[word];
  }
};

/// A state of one word is swapped in. The cell has the bits in which it differs from the identity.
template <class Op>
struct SharingBySwaps : SharingTraits {
  using State = StateOf<Op>;
  using Cell = std::conditional_t<sizeof(State) <= 4, std::uint32_t, std::uint64_t>;
  static constexpr bool takes_any_order = Commutative<Op>;

  KOKKOS_FUNCTION static void add(const Op& op, Cell& cell, Cell& /*upper*/, const State& state,
                                  std::int64_t /*place*/) {
    for (Cell held = *static_cast<volatile Cell*>(&cell);;) {
      const Cell wanted = bits(op.combine(total(op, held, held), state)) ^ bits(op.identity());
      const Cell found =
          wanted == held ? held : Kokkos::atomic_compare_exchange(&cell, held, wanted);
      if (found == held)
        return;
      held = found;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static State total(const Op& op, Cell cell, Cell /*upper*/) {
    State state = op.identity();
    cell ^= bits(state);
    memcpy(static_cast<void*>(&state), &cell, sizeof state);
    return state;
  }

  KOKKOS_FORCEINLINE_FUNCTION static Cell bits(const State& state) {
    Cell word = 0;
    memcpy(&word, &state, sizeof state);
    return word;
  }
};

template <class Op>
struct Sharing
    : std::conditional_t<sizeof(StateOf<Op>) <= 8, SharingBySwaps<Op>, SharingByLocks<Op>> {};

/// The hardware adds sums and counts, and their cell is their state.
template <class Op>
struct SharingByAdding : SharingTraits {
  using Cell = StateOf<Op>;
  static constexpr bool cell_is_state = true;

  KOKKOS_FORCEINLINE_FUNCTION static void add(const Op& /*op*/, Cell& cell, Cell& /*upper*/,
                                              const Cell& state, std::int64_t /*place*/) {
    if constexpr (Complex<Cell>) {
      Kokkos::atomic_add(&cell.real(), state.real());
      Kokkos::atomic_add(&cell.imag(), state.imag());
    } else {
      Atomically<Op>::combine(cell, state);
    }
  }
  KOKKOS_FORCEINLINE_FUNCTION static Cell total(const Op& /*op*/, const Cell& cell,
                                                const Cell& /*upper*/) {
    return cell;
  }
};

template <class T>
requires AtomicNumber<typename PartOf<T>::type>
struct Sharing<Total<Add, T>> : SharingByAdding<Total<Add, T>> {
};
template <class Value>
requires HasAtomics<Average<Value>>
struct Sharing<Average<Value>> : SharingByAdding<Average<Value>> {
};
template <>
struct Sharing<Count> : SharingByAdding<Count> {};
template <>
struct Sharing<NonZero> : SharingByAdding<NonZero> {};

/// An extremum is the greatest of some codes, which the hardware finds. Of floats only -0 and 0 tie
/// and yet differ. So the negative numbers move down into the codes that NaNs would have, and each
/// zero gets a code in the gap, by its place and then its sign.
template <class Order, GroupKey T>
struct Sharing<Extremum<Order, T>> : SharingTraits {
  using Op = Extremum<Order, T>;
  using State = typename Op::State;
  using Cell = std::conditional_t<Floating<T>, std::uint64_t, CodeOf<T>>;
  static constexpr bool is_reversed = std::is_same_v<Order, Least>;
  static constexpr std::uint64_t zero = sign_bit<std::uint64_t>;
  static constexpr std::uint64_t gap = (std::uint64_t{1} << 52) - 2;

  KOKKOS_FORCEINLINE_FUNCTION static void add(const Op& /*op*/, Cell& cell, Cell& /*upper*/,
                                              State state, [[maybe_unused]] std::int64_t place) {
    if constexpr (Floating<T>) {
      const double x = is_reversed ? -exactly(state) : exactly(state);
      const Cell code = x == 0  ? zero - 2 * place - (bits_of(x) < 0 ? 1 : 0)
                        : x < 0 ? encode(x) - gap
                                : encode(x);
      raise(cell, code);
    } else {
      raise(cell, is_reversed ? ~encode(state) : encode(state));
    }
  }

  /// Few rows beat all before them, and a load costs less than an atomic operation. A stale one is
  /// too low, and so does no harm.
  KOKKOS_FORCEINLINE_FUNCTION static void raise(Cell& cell, Cell code) {
    if (code > cell)
      Kokkos::atomic_fetch_max(&cell, code);
  }

  KOKKOS_FORCEINLINE_FUNCTION static State total(const Op& op, Cell cell, Cell /*upper*/) {
    if (cell == 0)
      return op.identity();
    if constexpr (Floating<T>) {
      const double x = cell > zero              ? decode<double>(cell)
                       : cell + gap < zero - 1  ? decode<double>(cell + gap)
                       : (zero - cell) % 2 == 0 ? 0.0
                                                : -0.0;
      return static_cast<State>(is_reversed && !is_nan(x) ? -x : x);
    } else {
      return decode<T>(is_reversed ? ~cell : cell);
    }
  }
};

/// The state of a reproducible operator is counts and sums of limbs, in Pairs.
template <class State>
struct ReproducibleCell {
  State count;

  KOKKOS_FORCEINLINE_FUNCTION void add(ReproducibleCell& /*upper*/, const State& state) {
    AddAtomically<State>::combine(count, state);
  }
  KOKKOS_FORCEINLINE_FUNCTION State total(const ReproducibleCell& /*upper*/) const { return count; }
};

template <int K>
struct ReproducibleCell<LimbSums<K>> : TaggedLimbs<K> {};

template <class A, class B>
struct ReproducibleCell<Pair<A, B>> {
  ReproducibleCell<A> first;
  ReproducibleCell<B> rest;

  KOKKOS_FORCEINLINE_FUNCTION void add(ReproducibleCell& upper, const Pair<A, B>& state) {
    first.add(upper.first, state.first);
    rest.add(upper.rest, state.rest);
  }
  KOKKOS_FORCEINLINE_FUNCTION Pair<A, B> total(const ReproducibleCell& upper) const {
    return {first.total(upper.first), rest.total(upper.rest)};
  }
};

template <class Statistic, StatisticForm Form, class Real, bool IsComplex>
struct Sharing<ReproducibleMonoid<Statistic, Form, Real, IsComplex>> : SharingTraits {
  using Op = ReproducibleMonoid<Statistic, Form, Real, IsComplex>;
  using State = typename Op::State;
  using Cell = ReproducibleCell<State>;
  static constexpr bool needs_upper = true;

  KOKKOS_FORCEINLINE_FUNCTION static void add(const Op& /*op*/, Cell& cell, Cell& upper,
                                              const State& state, std::int64_t /*place*/) {
    cell.add(upper, state);
  }
  KOKKOS_FORCEINLINE_FUNCTION static State total(const Op& /*op*/, const Cell& cell,
                                                 const Cell& upper) {
    return cell.total(upper);
  }
};

template <class A, class B>
struct Sharing<FusedPair<A, B>> : SharingTraits {
  using Op = FusedPair<A, B>;
  using State = typename Op::State;
  using Cell = Pair<typename Sharing<A>::Cell, typename Sharing<B>::Cell>;
  static constexpr bool takes_any_order =
      Sharing<A>::takes_any_order && Sharing<B>::takes_any_order;
  static constexpr bool is_lock_free = Sharing<A>::is_lock_free && Sharing<B>::is_lock_free;
  static constexpr bool needs_upper = Sharing<A>::needs_upper || Sharing<B>::needs_upper;

  KOKKOS_FORCEINLINE_FUNCTION static void add(const Op& op, Cell& cell, Cell& upper,
                                              const State& state, std::int64_t place) {
    Sharing<A>::add(op.a, cell.first, upper.first, state.first, place);
    Sharing<B>::add(op.b, cell.rest, upper.rest, state.rest, place);
  }
  KOKKOS_FORCEINLINE_FUNCTION static State total(const Op& op, const Cell& cell,
                                                 const Cell& upper) {
    return {Sharing<A>::total(op.a, cell.first, upper.first),
            Sharing<B>::total(op.b, cell.rest, upper.rest)};
  }
};

/// The cells of a wrapper that keeps its operator in `op`, and has the same state.
template <class Wrapper, class Op>
struct SharingOfMember : Sharing<Op> {
  using Cell = typename Sharing<Op>::Cell;

  KOKKOS_FORCEINLINE_FUNCTION static void add(const Wrapper& outer, Cell& cell, Cell& upper,
                                              const StateOf<Op>& state, std::int64_t place) {
    Sharing<Op>::add(outer.op, cell, upper, state, place);
  }
  KOKKOS_FORCEINLINE_FUNCTION static StateOf<Op> total(const Wrapper& outer, const Cell& cell,
                                                       const Cell& upper) {
    return Sharing<Op>::total(outer.op, cell, upper);
  }
};

template <class Op, class Value>
struct Sharing<Bound<Op, Value>> : SharingOfMember<Bound<Op, Value>, Op> {};
template <class Op>
struct Sharing<SkippingNan<Op>> : Sharing<Op> {};
template <class Op>
struct Sharing<ReplacingNan<Op>> : Sharing<Op> {};
template <class Op>
struct Sharing<WithoutFinish<Op>> : Sharing<Op> {};

/// An array of cells. Their upper cells, which are seldom touched, lie apart, `upper` cells later.
template <class Op>
struct SharedCells {
  using Cell = typename Sharing<Op>::Cell;
  using State = typename Op::State;

  /// How many cells of memory so many states take.
  static std::int64_t room_for(std::int64_t states) {
    return (Sharing<Op>::needs_upper ? 2 : 1) * states;
  }

  Op op;
  std::int64_t upper;

  KOKKOS_FORCEINLINE_FUNCTION void add(Cell* cell, const State& state, std::int64_t place) const {
    Sharing<Op>::add(op, *cell, *upper_of(cell), state, place);
  }

  /// The cell's state. It leaves the cell empty.
  KOKKOS_FORCEINLINE_FUNCTION State take(Cell* cell) const {
    const State state = Sharing<Op>::total(op, *cell, *upper_of(cell));
    clear(cell);
    if constexpr (Sharing<Op>::needs_upper)
      clear(upper_of(cell));
    return state;
  }

  KOKKOS_FORCEINLINE_FUNCTION Cell* upper_of(Cell* cell) const {
    return Sharing<Op>::needs_upper ? cell + upper : cell;
  }
  /// Its padding too, since another operator may use the memory next.
  KOKKOS_FORCEINLINE_FUNCTION static void clear(Cell* cell) {
    memset(__builtin_assume_aligned(cell, alignof(Cell)), 0, sizeof(Cell));
  }
};

/// Adds to a cell from the middle of any kernel. Atomic operations on one address take turns, so
/// the lanes that come with the same cell first combine their states. Finding those costs more than
/// it gains for rows in no order, so it is tried only if some neighbours have the same cell.
template <class Exec, class Op>
KOKKOS_FORCEINLINE_FUNCTION void add_as_warp(const SharedCells<Op>& cells,
                                             typename SharedCells<Op>::Cell* cell,
                                             typename Op::State state) {
  if constexpr (Warp<Exec>::knows_present_lanes) {
    const Warp<Exec> warp(Warp<Exec>::own_lane());
    const auto present = warp.present_lanes();
    const auto address = reinterpret_cast<std::uintptr_t>(cell);
    const auto digest = static_cast<std::uint32_t>(address);
    if (warp.ballot(warp.shuffle(digest, warp.lane ^ 1, present) == digest, present) != 0) {
      const auto peers = warp.lanes_with(address, present);
      warp.fold(cells.op, peers, state, present);
      if (!warp.leads(peers))
        return;
    }
  }
  cells.add(cell, state, 0);
}

} // namespace keyfold::detail
