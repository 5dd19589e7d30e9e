#include "runtime/plans/arrays/state_buffer.hpp"

#include "runtime/plans/arrays/convert.hpp"

namespace keyfold::runtime {

detail::StateTable StateBuffer::reserve(const ReduceArguments& arguments, std::int64_t slots) {
  const auto stride = static_cast<std::int64_t>(arguments.values.numbers.lines() *
                                                arguments.reducer.kernels->sizes().state_bytes);
  return {states_.reserve(slots * stride), stride};
}

void StateBuffer::finish(const ReduceArguments& arguments, detail::StateTable states,
                         std::size_t line_bytes, Array out) {
  if (out.extents.rank == 2 && out.rows() == 1) {
    // One row of many lines is also one line of many rows, which takes no division to walk.
    out.axis = 1 - out.axis;
    states.stride = static_cast<std::int64_t>(line_bytes);
  }
  const Reducer& reducer = *arguments.reducer.kernels;
  if (reducer.result_type() != Scalar::boolean || out.type == Scalar::boolean)
    return reducer.finish(states, line_bytes, out, arguments.accumulate);

  const Array truths = packed_like(out, Scalar::boolean, truths_);
  if (arguments.accumulate)
    convert(out, truths);
  reducer.finish(states, line_bytes, truths, arguments.accumulate);
  convert(truths, out);
}

} // namespace keyfold::runtime
