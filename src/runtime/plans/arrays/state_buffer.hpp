#pragma once

#include "runtime/device.hpp"
#include "runtime/plans/arrays/arguments.hpp"

#include <keyfold/detail/streaming/state_table.hpp>

namespace keyfold::runtime {

/// Holds the states of a reduction on their way to its output.
class StateBuffer {
public:
  /// Room for a state in each of the values' lines and so many slots.
  detail::StateTable reserve(const ReduceArguments& arguments, std::int64_t slots);

  /// Writes a row of the output for each slot from the first on.
  void finish(const ReduceArguments& arguments, detail::StateTable states, std::size_t line_bytes,
              Array out);
  void finish(const ReduceArguments& arguments, const detail::StateTable& states) {
    finish(arguments, states, arguments.reducer.kernels->sizes().state_bytes, arguments.out);
  }

private:
  DeviceBuffer states_, truths_;
};

/// Whether kernels can write their states straight to the output.
inline bool needs_no_finish(const ReduceArguments& arguments) {
  return arguments.reducer.kernels->states_are(arguments.out.type);
}

} // namespace keyfold::runtime
