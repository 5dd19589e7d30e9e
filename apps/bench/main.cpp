#include "options.hpp"
#include "peers.hpp"
#include "suites.hpp"

#include <cstdio>

int main(int argc, char** argv) {
  using namespace keyfold::bench;
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const std::vector<Suite> suites{
      {"runs", bench_runs},       {"scans", bench_scans},     {"segments", bench_segments},
      {"spreads", bench_spreads}, {"columns", bench_columns}, {"fused", bench_fused},
      {"many", bench_many},       {"groups", bench_groups},   {"reproducible", bench_reproducible},
      {"scatter", bench_scatter}, {"deposit", bench_deposit}, {"shared", bench_shared_ids},
      {"steps", bench_steps},     {"ids", bench_ids},         {"statistics", bench_statistics},
      {"levels", bench_levels},   {"medians", bench_medians},
#ifdef KEYFOLD_BENCH_C
      {"c", bench_from_c},
#endif
  };
  const Options options = parse_options(argc, argv, suites, std::int64_t{1} << (on_gpu ? 28 : 25));
  if (options.suites.empty())
    return options.status;

  try {
    std::printf("# keyfold-bench\n\n%s; Kokkos %d on %s (concurrency %d); %s.\n",
                describe_hardware().c_str(), KOKKOS_VERSION, Exec::name(),
                static_cast<int>(Exec().concurrency()), describe_peer().c_str());
    std::printf(
        "%lld rows unless a case says otherwise, the median of %d calls, every result checked.\n",
        static_cast<long long>(options.settings.rows), options.settings.repeats);
    for (const Suite& suite : options.suites)
      suite.run(options.settings);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "keyfold-bench: error: %s\n", error.what());
    return 1;
  }
  return 0;
}
