#pragma once

#include "reproducible/hard_values.hpp"

#include <keyfold/operators.hpp>

namespace support {

/// `Reproducible{op}` of the values, in a plain loop.
template <class Result = void, class Op, class Value = double>
auto reproducibly(const Op& op, const std::vector<Value>& values) {
  const auto bound = keyfold::detail::bind<Value, Result>(keyfold::Reproducible<Op>{op});
  auto state = bound.identity();
  for (const Value& value : values)
    state = bound.combine(state, bound.lift(value, 0));
  return bound.finish(state);
}

} // namespace support
