#pragma once

#include "job/problem/problem.hpp"
#include "job/problem/sources.hpp"

namespace keyfold::job {

/// Adds the conditions of --where to a problem that has its keys and values.
void open_conditions(const Sources& sources, Problem& problem);

} // namespace keyfold::job
