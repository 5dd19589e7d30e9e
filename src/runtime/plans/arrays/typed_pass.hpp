#pragma once

#include "runtime/kernels/exec.hpp"

#include <keyfold/detail/fold/sink.hpp>
#include <keyfold/detail/fold/spans.hpp>
#include <keyfold/operator.hpp>

namespace keyfold::runtime {

/// The pass that a C++ program would make of arrays whose types are known, as yet without cuts.
template <class Value, class Result, class Op>
auto typed_pass(const Op& op, const Array& numbers, const Array& out, bool accumulate) {
  using Results = detail::Sink<detail::Lines<Result>>;
  return detail::Pass<detail::BoundTo<Op, Value, Result>, detail::Lines<const Value>, Results>{
      detail::bind<Value, Result>(op),
      lines_of<const Value>(numbers, numbers),
      Results{.out = lines_of<Result>(out, numbers), .accumulate = accumulate},
      shape_of(numbers),
      axes_of(numbers).lines_are_adjacent(numbers.layout()),
      detail::Cuts{}};
}

} // namespace keyfold::runtime
