#pragma once

#include "job/problem/problem.hpp"

namespace keyfold::job {

/// Gives operands the order of rows that suits their chunks, unless a result depends on which row
/// comes first or a message would name a row; then they get bands where they need them.
/// `cache_bytes` is one source's share of the cache.
void order_rows_by_blocks(const Options& options, std::int64_t cache_bytes, Problem& problem);

} // namespace keyfold::job
