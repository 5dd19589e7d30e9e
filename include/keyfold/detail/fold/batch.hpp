#pragma once

// Some operators take in a few adjacent rows far more cheaply than by lifting and combining each.

#include <keyfold/operator.hpp>

namespace keyfold::detail {

/// The most rows that a batch may be given.
inline constexpr int batch_rows = 1 << 16;

template <class Op>
struct Batching;

/// Adjacent rows of one piece that can be read again and again. Kernels have other kinds too.
template <class Value>
struct RowArray {
  const Value* values;
  int count;
  std::int64_t first_row;

  KOKKOS_FORCEINLINE_FUNCTION Value front() const { return values[0]; }

  /// Calls `visit(value, row)` for each, in order.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void each(Visit visit) const {
    for (int i = 0; i < count; ++i)
      visit(values[i], first_row + i);
  }
};

template <class Op, class Rows>
KOKKOS_FORCEINLINE_FUNCTION auto fold_row_by_row(const Op& op, const Rows& rows) {
  auto batch = Batching<Op>::begin(op);
  rows.each([&](const auto& value, std::int64_t row) { Batching<Op>::add(op, batch, value, row); });
  return Batching<Op>::end(op, batch);
}

/// If not void, an operator's *guess* folds the few pieces of a GPU thread's stretch with no branch
/// and no division, and may be wrong. It is made of their first value and row. It has `add(value)`,
/// `is_right()` and `state()` for the piece so far, and `restart()`. If it has a static
/// `complete(state)`, each state must then go through that, which also tells if it was right.
template <class Op>
struct GuessFor : std::type_identity<void> {};
template <class Op, class Value>
struct GuessFor<Bound<Op, Value>> : GuessFor<Op> {};

/// How a kernel folds adjacent rows of one piece: `begin`, `add` for each, `end`. An operator with
/// a cheaper way specialises this. It is no member of the operator, so that a wrapper which derives
/// from one to change its `lift` cannot inherit a way round that. `add` also takes a state in place
/// of a batch, which is how a row goes into a table.
template <class Op>
struct Batching {
  static constexpr bool pays = false;
  using Batch = decltype(std::declval<const Op&>().identity());
  using Guess = typename GuessFor<Op>::type;

  KOKKOS_FORCEINLINE_FUNCTION static Batch begin(const Op& op) { return op.identity(); }
  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION static void add(const Op& op, Batch& batch, const Value& value,
                                              std::int64_t row) {
    batch = op.combine(batch, op.lift(value, row));
  }
  KOKKOS_FORCEINLINE_FUNCTION static Batch end(const Op& /*op*/, const Batch& batch) {
    return batch;
  }
  /// All three steps at once, which lets an operator do without a branch for each row.
  template <class Rows>
  KOKKOS_FORCEINLINE_FUNCTION static Batch fold(const Op& op, const Rows& rows) {
    return fold_row_by_row(op, rows);
  }
};

template <class Op>
concept Batched = Batching<Op>::pays;

/// The batches of an operator whose own `add(state, value, row)` is cheaper than a `combine`.
template <class Op>
struct BatchingByAdd {
  static constexpr bool pays = true;
  using Batch = typename Op::State;
  using Guess = void;

  KOKKOS_FORCEINLINE_FUNCTION static Batch begin(const Op& op) { return op.identity(); }
  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION static void add(const Op& op, Batch& batch, const Value& value,
                                              std::int64_t row) {
    op.add(batch, value, row);
  }
  KOKKOS_FORCEINLINE_FUNCTION static Batch end(const Op& /*op*/, const Batch& batch) {
    return batch;
  }
  template <class Rows>
  KOKKOS_FORCEINLINE_FUNCTION static Batch fold(const Op& op, const Rows& rows) {
    return fold_row_by_row(op, rows);
  }
};

/// The batches of a wrapper that keeps its operator in `op`, and has the same state.
template <class Wrapper, class Op>
struct BatchingOfMember {
  static constexpr bool pays = true;
  using Batch = typename Batching<Op>::Batch;
  using Guess = typename Batching<Op>::Guess;

  KOKKOS_FORCEINLINE_FUNCTION static Batch begin(const Wrapper& outer) {
    return Batching<Op>::begin(outer.op);
  }
  template <class AnyBatch, class Value>
  KOKKOS_FORCEINLINE_FUNCTION static void add(const Wrapper& outer, AnyBatch& batch,
                                              const Value& value, std::int64_t row) {
    Batching<Op>::add(outer.op, batch, value, row);
  }
  KOKKOS_FORCEINLINE_FUNCTION static auto end(const Wrapper& outer, const Batch& batch) {
    return Batching<Op>::end(outer.op, batch);
  }
  template <class Rows>
  KOKKOS_FORCEINLINE_FUNCTION static auto fold(const Wrapper& outer, const Rows& rows) {
    return Batching<Op>::fold(outer.op, rows);
  }
};

/// In a loop that vectorises.
template <class Rows, class Test>
KOKKOS_FORCEINLINE_FUNCTION bool holds_any(const Rows& rows, Test test) {
  std::int64_t found = 0;
  rows.each([&](const auto& value, std::int64_t /*row*/) { found += test(value) ? 1 : 0; });
  return found > 0;
}

template <Batched Op, class Value>
struct Batching<Bound<Op, Value>> : BatchingOfMember<Bound<Op, Value>, Op> {};

} // namespace keyfold::detail
