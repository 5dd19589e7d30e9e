#pragma once

// What the verbs are given. All arrays lie where kernels run, and have the same rank and axis. The
// caller has checked their shapes, types and overlap, since only it can word a refusal in the terms
// of its own language. Verbs may return before their kernels have finished.

#include "runtime/plans/reducer_cache.hpp"

namespace keyfold::runtime {

struct ReduceArguments {
  const ChosenReducer& reducer;
  Values values;
  /// Of a type that the Reducer writes. In place of bool it may be int32 or int64. Its items are
  /// the first places of the results.
  Array out;
  bool accumulate = false;
};

struct ScanArguments {
  const ChosenReducer& reducer;
  Values values;
  Array out; ///< It may be the values themselves.
  bool exclusive = false;
};

/// For the operators that need all values, which are real numbers.
struct SelectArguments {
  Array numbers;
  NanPolicy nan{};
  /// Of the quantiles, each from 0 to 1. With none, it is the distinct values that are counted.
  std::vector<double> fractions{};
  /// Of float32 or float64, with a place for each fraction; for counts, of int32 or int64.
  Array out;

  Op op() const { return fractions.empty() ? Op::nunique : Op::quantile; }
};

constexpr bool counts_rows(Op op) {
  return op == Op::count || op == Op::nonzero || op == Op::nunique;
}

/// Refuses an output that is too narrow to count or index the `rows` of the whole input.
inline void require_room_for(std::int64_t rows, Op op, const Array& out) {
  detail::require(rows <= INT32_MAX || size_of(out.type) == 8 ||
                      !(finds_a_row(op) || counts_rows(op)),
                  "keyfold: out holds integers up to ", INT32_MAX, ", but values has ", rows,
                  " rows to count or index");
}

inline void require_room_for(std::int64_t rows, const ChosenReducer& reducer, const Array& out) {
  require_room_for(rows, reducer.request.op, out);
}

/// `count` indices of an axis from `first` on. Index -1 may be named, if it is never touched.
inline Array slice(Array array, int axis, std::int64_t first, std::int64_t count) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not step outside its array
  array.data = reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(array.data) +
                                       first * array.strides[axis] * size_of(array.type));
  array.extents.sizes[axis] = count;
  return array;
}

} // namespace keyfold::runtime
