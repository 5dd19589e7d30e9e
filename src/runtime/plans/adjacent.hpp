#pragma once

#include "runtime/plans/arrays/state_buffer.hpp"

namespace keyfold::runtime {

/// Reduces runs or segments in one process.
void reduce_adjacent(const detail::Grouping& grouping, const ReduceArguments& arguments,
                     StateBuffer& buffer);

} // namespace keyfold::runtime
