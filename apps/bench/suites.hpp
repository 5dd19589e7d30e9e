#pragma once

#include "report.hpp"

namespace keyfold::bench {

// Each prints one table, and throws if a result of ours or of a peer's is wrong.
void bench_runs(const Settings& settings);
void bench_scans(const Settings& settings);
void bench_segments(const Settings& settings);
void bench_spreads(const Settings& settings);
void bench_columns(const Settings& settings);
void bench_fused(const Settings& settings);
void bench_many(const Settings& settings);
void bench_groups(const Settings& settings);
void bench_reproducible(const Settings& settings);
void bench_scatter(const Settings& settings);
void bench_deposit(const Settings& settings);
void bench_shared_ids(const Settings& settings);
void bench_steps(const Settings& settings);
void bench_ids(const Settings& settings);
void bench_statistics(const Settings& settings);
void bench_medians(const Settings& settings);
void bench_levels(const Settings& settings);
void bench_from_c(const Settings& settings);

} // namespace keyfold::bench
