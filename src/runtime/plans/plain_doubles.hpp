#pragma once

// A Reducer's kernels yield states, and a second pass makes results of those. With groups of a few
// rows that pass takes a third of the time. So the commonest calls, from plain doubles to doubles,
// go to the kernels that a C++ program would call, which write results themselves. Plain sums are
// their own states, and need none of this.

#include "runtime/plans/arrays/arguments.hpp"

namespace keyfold::runtime {

/// Whether it is such a minimum, maximum or reproducible sum.
inline bool is_on_plain_doubles(const ReduceArguments& arguments) {
  const ReducerRequest& request = arguments.reducer.request;
  return request.type == Scalar::float64 && arguments.out.type == Scalar::float64 &&
         arguments.values.missing == nullptr && request.nan.kind == NanPolicy::Kind::propagate &&
         !request.weighted && !request.empty_is_nan && !request.single_precision &&
         (request.op == Op::min || request.op == Op::max ||
          (request.op == Op::sum && request.reproducible));
}

void reduce_plain_doubles(const detail::Grouping& grouping, const ReduceArguments& arguments);

} // namespace keyfold::runtime
