#pragma once

// Keys of several axes: which of the values' axes they stand for.

#include "job/problem/problem.hpp"
#include "job/problem/sources.hpp"

namespace keyfold::job {

/// N x 1 and 1 x N keys are a vector, unless they fit the values only as leading axes.
bool keys_have_axes(const Sources& sources);

/// Adds such keys and the values to the problem.
void open_with_key_axes(const Sources& sources, Problem& problem);

/// Adds a key column of any shape. Throws unless it fits those before it.
void add_keys(Problem& problem, const Source& keys, const std::vector<int>& row_axes,
              int leading_axes);

} // namespace keyfold::job
