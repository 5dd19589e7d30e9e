#pragma once

#include "job/base/ranks.hpp"
#include "job/problem/sources.hpp"

namespace keyfold::job {

/// Where dimensions have names, finds the one along which the part files were cut, and tells
/// `input`, which is that of `sources`. Returns warnings. Collective, and throws on all ranks or on
/// none.
std::vector<std::string> choose_part_join(const Sources& sources, const Communicator& comm);

} // namespace keyfold::job
