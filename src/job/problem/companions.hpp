#pragma once

#include "job/problem/problem.hpp"
#include "job/problem/sources.hpp"

namespace keyfold::job {

/// Source number `own`, aligned with `problem.values[index]` or with its rows. Errors name it by
/// its `role`. It may add a warning.
Companion open_companion(const Sources& sources, Problem& problem, std::size_t index,
                         std::size_t own, const std::string& role);

} // namespace keyfold::job
