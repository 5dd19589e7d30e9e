#pragma once

// Some operators take in a few adjacent rows far more cheaply than by lifting and combining each.

#include <keyfold/operator.hpp>

namespace keyfold::detail {

/// The most rows that a batch may be given.
inline constexpr int batch_rows = 1 << 16;

template <class Op>
struct Batching;

template <class Op, class Value>
KOKKOS_FUNCTION auto fold_row_by_row(const Op& op, const Value* values, int count,
                                     std::int64_t first_row) {
  auto batch = Batching<Op>::begin(op);
  for (int row = 0; row < count; ++row)
    Batching<Op>::add(op, batch, values[row], first_row + row);
  return Batching<Op>::end(op, batch);
}

/// How a kernel folds adjacent rows of one piece: `begin`, `add` for each, `end`. An operator with
/// a cheaper way specialises this. It is no member of the operator, so that a wrapper which derives
/// from one to change its `lift` cannot inherit a way round that.
template <class Op>
struct Batching {
  static constexpr bool pays = false;
  using Batch = decltype(std::declval<const Op&>().identity());

  KOKKOS_FORCEINLINE_FUNCTION static Batch begin(const Op& op) { return op.identity(); }
  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION static void add(const Op& op, Batch& batch, const Value& value,
                                              std::int64_t row) {
    batch = op.combine(batch, op.lift(value, row));
  }
  KOKKOS_FORCEINLINE_FUNCTION static Batch end(const Op& /*op*/, const Batch& batch) {
    return batch;
  }
  /// All three steps for an array, on a CPU.
  template <class Value>
  KOKKOS_FUNCTION static Batch fold(const Op& op, const Value* values, int count,
                                    std::int64_t first_row) {
    return fold_row_by_row(op, values, count, first_row);
  }
};

template <class Op>
concept Batched = Batching<Op>::pays;

/// The batches of a wrapper that keeps its operator in `op`, and has the same state.
template <class Wrapper, class Op>
struct BatchingOfMember {
  static constexpr bool pays = true;
  using Batch = typename Batching<Op>::Batch;

  KOKKOS_FORCEINLINE_FUNCTION static Batch begin(const Wrapper& outer) {
    return Batching<Op>::begin(outer.op);
  }
  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION static void add(const Wrapper& outer, Batch& batch,
                                              const Value& value, std::int64_t row) {
    Batching<Op>::add(outer.op, batch, value, row);
  }
  KOKKOS_FORCEINLINE_FUNCTION static auto end(const Wrapper& outer, const Batch& batch) {
    return Batching<Op>::end(outer.op, batch);
  }
  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION static auto fold(const Wrapper& outer, const Value* values, int count,
                                               std::int64_t first_row) {
    return Batching<Op>::fold(outer.op, values, count, first_row);
  }
};

/// In a loop that vectorises.
template <class Value, class Test>
KOKKOS_FORCEINLINE_FUNCTION bool holds_any(const Value* values, int count, Test test) {
  std::int64_t found = 0;
  for (int row = 0; row < count; ++row)
    found += test(values[row]) ? 1 : 0;
  return found > 0;
}

template <Batched Op, class Value>
struct Batching<Bound<Op, Value>> : BatchingOfMember<Bound<Op, Value>, Op> {};

} // namespace keyfold::detail
