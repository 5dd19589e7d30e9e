#include "job/adjacent/adjacent_groups.hpp"

#include <algorithm>
#include <utility>

namespace keyfold::job {
namespace {

// With this many slabs each, no rank gets much more work than another.
constexpr std::int64_t slabs_to_balance = 4;

Tiling tile(const Context& context, const Operand& values) {
  const bool shared_keys = (!context.problem.keys.empty() && !context.problem.keys_per_line) ||
                           context.options.grouping.has_segments() || !context.filter.is_empty();
  return {values.layout, values.source.description().chunk, context.window_size,
          shared_keys && !values.has_parts_of_lines()};
}

double stored_bytes(const Source& source) {
  return static_cast<double>(hdf5::element_count(source.shape())) *
         static_cast<double>(source.description().stored_bytes);
}

} // namespace

AdjacentGroups::AdjacentGroups(const Context& context, std::unique_ptr<Cutter> cutter,
                               std::span<const Operand> values, Stream::Room& room)
    : context_(context),
      cutter_(std::move(cutter)),
      narrow_window_rows_(context.window_size.best_rows()) {
  std::vector<const Operand*> operands;
  if (context.problem.row_counter)
    operands.push_back(&*context.problem.row_counter);
  for (const Operand& operand : values)
    operands.push_back(&operand);
  for (const Operand* operand : operands)
    if (const Tiling& tiling = tilings_.emplace_back(tile(context, *operand)); tiling.slabs() == 1)
      narrow_window_rows_ = std::min(narrow_window_rows_, tiling.window_rows());
  cutter_->plan(narrow_window_rows_);
  const auto make_stream = context.options.verb == Verb::reduce ? make_reduction : make_scan;
  for (const Operand* operand : operands)
    streams_.push_back(make_stream(context, *operand, *cutter_, room));
}

void AdjacentGroups::run() {
  run_narrow_sources();
  for (std::size_t i = 0; i < streams_.size(); ++i)
    if (tilings_[i].slabs() != 1)
      run_slabs(*streams_[i], tilings_[i]);
  cutter_->conclude();
}

Census AdjacentGroups::census() const {
  Census census = cutter_->census();
  if (context_.problem.keys.empty() && streams_.empty() &&
      context_.problem.values.empty()) // nothing tells of rows in no segment
    census.rows -= std::exchange(census.rows_in_no_group, 0);
  return census;
}

std::vector<std::uint32_t> AdjacentGroups::label_rows(std::int64_t rows) {
  std::vector<std::uint32_t> labels;
  context_.meter.agree(Phase::group, [&] {
    labels.assign(rows, in_no_group);
    const Layout layout = one_line({rows});
    std::vector<std::int64_t> starts, ends;
    cutter_->begin({Sharing::this_rank, &layout, {}, narrow_window_rows_});
    while (const Window* window = cutter_->next()) {
      window->pieces->list_bounds(starts, ends);
      const auto first = labels.begin() + window->rows.begin;
      for (std::int64_t piece = 0; piece < std::ssize(starts); ++piece)
        std::fill(first + starts[piece], first + ends[piece],
                  static_cast<std::uint32_t>(window->closed.begin + piece));
    }
  });
  return labels;
}

void AdjacentGroups::run_narrow_sources() {
  const auto& keys = context_.problem.keys;
  Traversal common{.layout = keys.empty() ? nullptr : &keys.front().layout,
                   .window_rows = narrow_window_rows_};
  std::vector<SlabStream> slabs;
  for (std::size_t i = 0; i < streams_.size(); ++i) {
    if (tilings_[i].slabs() != 1)
      continue;
    common.layout = &streams_[i]->values().layout;
    common.slab = tilings_[i].slab(0);
    slabs.push_back({streams_[i].get(), common});
  }

  const bool writes_groups = context_.options.verb == Verb::reduce && cutter_->groups();
  if (writes_groups || !slabs.empty())
    run_together(slabs, common, writes_groups);
}

void AdjacentGroups::run_slabs(Stream& stream, const Tiling& tiling) {
  const auto slab_of = [&](std::int64_t slab, Sharing sharing) {
    return SlabStream{&stream,
                      {sharing, &stream.values().layout, tiling.slab(slab), tiling.window_rows()}};
  };
  const Communicator& comm = context_.comm;
  if (tiling.slabs() < slabs_to_balance * comm.size()) {
    for (std::int64_t slab = 0; slab < tiling.slabs(); ++slab) {
      const SlabStream one = slab_of(slab, Sharing::all_ranks);
      run_together({&one, 1}, one.traversal, false);
    }
    return;
  }

  context_.output.step([&] {
    const Range mine = split(tiling.slabs(), comm.rank(), comm.size());
    for (std::int64_t slab = mine.begin; slab < mine.end; ++slab) {
      const SlabStream one = slab_of(slab, Sharing::this_rank);
      stream.begin(one.traversal);
      stream_windows({&one, 1}, one.traversal, false);
    }
  });
}

void AdjacentGroups::run_together(std::span<const SlabStream> slabs, const Traversal& traversal,
                                  bool writes_groups) {
  context_.meter.agree(Phase::compute, [&] {
    for (const SlabStream& one : slabs)
      one.stream->begin(one.traversal);
  });
  for (const SlabStream& one : slabs)
    one.stream->join_before();
  context_.output.step([&] { stream_windows(slabs, traversal, writes_groups); });
  for (const SlabStream& one : slabs)
    one.stream->join_after();
}

void AdjacentGroups::stream_windows(std::span<const SlabStream> slabs, const Traversal& traversal,
                                    bool writes_groups) {
  cutter_->begin(traversal);
  while (const Window* window = cutter_->next()) {
    if (writes_groups)
      cutter_->write_groups();
    for (const SlabStream& one : slabs)
      one.stream->consume(*window);
    context_.output.serve();
  }
}

double bytes_to_read(const Context& context) {
  const Problem& problem = context.problem;
  double bytes = 0;
  // One for the narrow sources, and one to plan runs or segments.
  double traversals = context.options.grouping.by.empty() ? 2 : 1;
  for (const Operand& values : problem.sparse_values()) {
    const SparseMatrix::Datasets& matrix = as_sparse(values.source)->datasets();
    bytes +=
        stored_bytes(matrix.values) + stored_bytes(matrix.indices) + stored_bytes(matrix.offsets);
  }
  for (const Operand& values : problem.dense_values()) {
    bytes += stored_bytes(values.source);
    const auto slabs = static_cast<double>(tile(context, values).slabs());
    traversals += slabs > 1 ? slabs : 0;
    for (const auto& companion : {values.weights, values.partners})
      bytes += companion ? stored_bytes(companion->source) * (companion->per_row ? slabs : 1) : 0;
  }
  if (problem.keys_per_line)
    traversals = 1;
  for (const Operand& keys : problem.keys)
    bytes += traversals * stored_bytes(keys.source);
  for (const Operand& condition : problem.conditions)
    bytes += stored_bytes(condition.source);
  for (const auto* source : {&problem.offsets, &problem.starts, &problem.ends, &problem.lengths})
    bytes += *source ? traversals * stored_bytes(**source) : 0;
  return bytes;
}

} // namespace keyfold::job
