#include "job/run.hpp"

#include "job/adjacent/adjacent_groups.hpp"
#include "job/groups/group_by.hpp"
#include "job/input/key_rules.hpp"
#include "job/output/key_output.hpp"
#include "job/report/timings.hpp"
#include "job/samples/order_statistics.hpp"
#include "job/sources/settle.hpp"
#include "job/sparse/sparse_reduction.hpp"
#include "runtime/device.hpp"

#include <algorithm>

namespace keyfold::job {
namespace {

std::int64_t most_state_bytes(const Operator& op, const Options& options) {
  if (needs_all_values(op.op))
    return 0;
  if (has_places(op.op))
    return 32 * std::int64_t{op.places + 1};
  if (takes_pairs(op.op))
    return options.reproducible ? 512 : 112;
  return options.reproducible ? 384 : 48;
}

WindowSize choose_window_size(const Options& options, const Problem& problem) {
  // Upper bounds for each value of a window, which at worst is a line and a group of its own.
  const std::int64_t sources = std::ssize(problem.values);
  // A term of an expression holds a box, which below a norm has several items for each value.
  const std::int64_t terms = 40 * problem.catalog->term_count();
  const std::vector<Operator> ops = options.all_ops();
  std::int64_t on_host = 32 + 8 * std::ssize(problem.keys) + 64 * sources + terms +
                         OrderStatistics::bytes_per_sample(ops);
  std::int64_t states = 0;
  std::int64_t largest_state = 0;
  for (const Operator& op : ops) {
    on_host += has_places(op.op) ? 32 * op.places : 0;
    states += most_state_bytes(op, options);
    largest_state = larger(largest_state, most_state_bytes(op, options));
  }
  // The packed key and its label, the states of pieces and spans, and each operator's carries.
  const std::int64_t on_device =
      48 + 8 * std::ssize(problem.keys) +
      3 * (larger(largest_state, most_state_bytes(runtime::Op::sum, options)) + states);
  // A GPU's memory is its own, and much larger. The host holds a second window for it.
  const std::int64_t bytes =
      runtime::device_is_apart() ? larger(on_host * 5 / 4, on_device / 8) : on_host + on_device;
  // Strings are seldom near their limit, and tiny reads are slow. At worst this takes 16 MiB.
  constexpr std::int64_t fewest_string_rows = 64;
  std::int64_t string_bytes = 0;
  for (const Operand& keys : problem.keys)
    if (const hdf5::Element& key = keys.source.element(); key.scalar == hdf5::Scalar::string)
      string_bytes += 4 * (key.string_bytes > 0 ? key.string_bytes : hdf5::max_string_bytes);

  const std::int64_t room = share_memory(options).windows / (string_bytes > 0 ? 2 : 1);
  const std::int64_t most = larger(1, room / bytes);
  return {.best = std::min(most, runtime::best_window_size()),
          .most = most,
          .most_rows = larger(fewest_string_rows, room / larger(1, string_bytes))};
}

/// Neighbours with the same rows are read side by side, so that members of a table share its reads.
std::vector<std::span<const Operand>> split_by_rows(std::span<const Operand> values) {
  std::vector<std::span<const Operand>> spans;
  for (auto first = values.begin(); first != values.end(); first += std::ssize(spans.back()))
    spans.emplace_back(first, std::find_if(first, values.end(), [&](const Operand& other) {
                         return other.layout.row_extents() != first->layout.row_extents();
                       }));
  return spans;
}

std::vector<std::unique_ptr<Procedure>> make_procedures(const Context& context,
                                                        Stream::Room& room) {
  const GroupingOptions& grouping = context.options.grouping;
  const std::span<const Operand> values = context.problem.dense_values();
  std::vector<std::unique_ptr<Procedure>> procedures;
  const auto add = [&](std::unique_ptr<Cutter> cutter, std::span<const Operand> sources) {
    procedures.push_back(
        std::make_unique<AdjacentGroups>(context, std::move(cutter), sources, room));
  };
  if (!grouping.by.empty())
    procedures.push_back(make_group_by(context));
  else if (grouping.runs)
    add(make_run_cutter(context), values);
  else if (grouping.has_segments())
    add(make_segment_cutter(context), values);
  Procedure* const grouped = procedures.empty() ? nullptr : procedures.front().get();
  if (grouped == nullptr)
    for (const std::span<const Operand> alike : split_by_rows(values))
      add(make_line_cutter(context, alike.front().layout.rows()), alike);
  for (const Operand& matrix : context.problem.sparse_values())
    procedures.push_back(make_sparse_reduction(context, matrix, grouped));
  return procedures;
}

void warn_of_misleading_name(const OutputOptions& output, Listener& listener) {
  for (const auto& [ending, format] : {std::pair(".nc", "netcdf"), std::pair(".csv", "csv")})
    if (!output.format && output.path.ends_with(ending))
      listener.warn(detail::concatenate(
          output.path, " will be in keyfold's own HDF5 format, whatever its name; give --format ",
          format));
}

Summary summarise(const Problem& problem, const Census& census, const Meter::Totals& totals) {
  Summary summary;
  static_cast<Census&>(summary) = census;
  for (const Operand& values : problem.values)
    summary.lines += values.layout.extents(whole(values.layout.shape())).lines();
  summary.bytes_read = totals[static_cast<std::size_t>(Phase::read)].bytes;
  summary.bytes_written = totals[static_cast<std::size_t>(Phase::write)].bytes;
  return summary;
}

} // namespace

Summary run(const Options& given, const Communicator& comm, Listener& listener,
            Meter::Clock::time_point started) {
  check_options(given);
  detail::require(runtime::kokkos_is_running(), "Kokkos is not running");
  Meter meter(comm, listener, started);
  const int threads = runtime::host_threads() > 1 ? runtime::host_threads() : given.threads;

  meter.switch_to(Phase::describe);
  const Options options = settle_sources(given, comm);
  const Problem problem = describe(options, threads, share_memory(options).chunk_cache, meter);
  for (const std::string& warning : problem.warnings)
    listener.warn(warning);
  warn_of_misleading_name(options.output, listener);
  Output output(options.output, problem.files_read, options.memory, spill_folder(options), meter);
  TimingsFile timings(options, problem.files_read, comm);
  RowFilter filter(problem, comm);
  const Context context{options,  problem, filter, comm,
                        listener, meter,   output, choose_window_size(options, problem)};
  check_keys(options.grouping, problem.keys);
  meter.expect(Phase::read, bytes_to_read(context));

  meter.switch_to(Phase::merge);
  Stream::Room room;
  const auto procedures = make_procedures(context, room);
  const BinEdgeWriter edges(options, problem, output);
  if (options.output.is(Format::netcdf))
    output.label_like(*problem.catalog, listener);
  output.open({{"inputs", problem.parts}});
  for (const auto& procedure : procedures)
    procedure->run();
  edges.write(comm, context.window_size.best);
  output.close();
  std::vector<ConditionCount> conditions = filter.count(context.window_size.best_rows(), meter);
  meter.agree(Phase::read, [&] { problem.catalog->datasets().require_unchanged(); });

  const Meter::Totals totals = meter.totals();
  timings.write(totals, meter.seconds(), threads);
  Summary summary = summarise(problem, procedures.front()->census(), totals);
  summary.conditions = std::move(conditions);
  if (!options.grouping.dropped_keys.empty() && summary.left_out &&
      (*summary.left_out)[static_cast<std::size_t>(runtime::DropReason::dropped_key)] == 0)
    listener.warn("--drop-key matched no row of " + problem.keys.front().source.label());
  summary.table = output.commit();
  summary.seconds = meter.seconds();
  return summary;
}

} // namespace keyfold::job
