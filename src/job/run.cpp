#include "job/run.hpp"

#include "dynamic/runtime.hpp"
#include "job/schedule.hpp"
#include "job/timings.hpp"

#include <algorithm>
#include <utility>

namespace keyfold::job {
namespace {

// --memory is split between the chunk cache and the windows.
std::int64_t cache_bytes(const Options& options) { return options.memory / 2; }

WindowSize choose_window_size(const Options& options, const Problem& problem) {
  // Upper bounds for each value of a window, which at worst is a column and a group of its own.
  constexpr std::int64_t largest_state = 48;
  constexpr std::int64_t staged = 256;    // the value, key, piece, state, result and messages
  constexpr std::int64_t per_source = 48; // its mask and order of axes
  constexpr std::int64_t per_operator = 2 * largest_state; // the carry and the head

  std::int64_t bytes =
      staged + std::ssize(problem.values) * (per_source + std::ssize(options.ops) * per_operator);
  if (problem.keys && problem.keys->source.element().scalar == hdf5::Scalar::string) {
    const std::int64_t length = problem.keys->source.element().string_bytes;
    bytes += 4 * (length > 0 ? length : hdf5::max_string_bytes);
  }
  const std::int64_t most = larger(1, (options.memory - cache_bytes(options)) / bytes);
  return {.best = std::min(most, dynamic::best_window_size()), .most = most};
}

std::vector<Schedule> make_schedules(const Context& context, Workbench& bench) {
  const std::vector<Operand>& values = context.problem.values;
  std::vector<Schedule> schedules;
  if (context.problem.keys)
    schedules.emplace_back(context, make_runs(context), values, bench);
  else if (context.options.grouping.has_segments())
    schedules.emplace_back(context, make_segments(context), values, bench);
  else
    for (const Operand& one : values)
      schedules.emplace_back(context, make_lines(context, one.layout.rows()), std::span(&one, 1),
                             bench);
  return schedules;
}

Summary summarise(const Problem& problem, const Grouping& grouping, const Meter::Totals& totals) {
  Summary summary;
  summary.rows = grouping.rows();
  summary.groups = grouping.groups();
  summary.rows_in_no_group = grouping.rows_in_no_group();
  if (!problem.keys && problem.values.empty()) // nothing tells of rows outside the segments
    summary.rows -= std::exchange(summary.rows_in_no_group, 0);
  for (const auto& [source, layout] : problem.values)
    summary.lines += layout.extents(whole(layout.shape())).columns();
  summary.bytes_read = totals[static_cast<std::size_t>(Phase::read)].bytes;
  summary.bytes_written = totals[static_cast<std::size_t>(Phase::write)].bytes;
  return summary;
}

} // namespace

Summary run(const Options& options, const Session& session, Listener& listener) {
  check_options(options);
  const Communicator& comm = session.comm();
  Meter meter(comm, listener, session.started());

  const int cores = share_of_cores(comm);
  const int threads = options.threads > 0 ? options.threads : cores;
  std::optional<dynamic::Runtime> kokkos;
  transport::collectively(comm, [&] {
    kokkos.emplace(options.kokkos_flags,
                   options.threads == 0 && environment_sets_threads() ? 0 : threads);
  });

  meter.switch_to(Phase::describe);
  const Problem problem = describe(options, comm, threads, cache_bytes(options));
  for (const std::string& warning : problem.warnings)
    listener.warn(warning);
  Output output(options.output, problem.files_read, options.memory, comm, meter);
  TimingsFile timings(options, problem.files_read, comm);
  const Context context{
      options, problem, comm, listener, meter, output, choose_window_size(options, problem)};
  meter.expect(Phase::read, bytes_to_read(context));

  meter.switch_to(Phase::merge);
  Workbench bench;
  std::vector<Schedule> schedules = make_schedules(context, bench);
  output.open({{"inputs", problem.parts}});
  for (Schedule& schedule : schedules)
    schedule.run();
  output.close();

  const Meter::Totals totals = meter.totals();
  timings.write(totals, meter.seconds(), threads);
  Summary summary = summarise(problem, schedules.front().grouping(), totals);
  summary.table = output.commit();
  summary.seconds = meter.seconds();
  return summary;
}

} // namespace keyfold::job
