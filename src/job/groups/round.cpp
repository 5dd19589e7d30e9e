#include "job/groups/round.hpp"

#include "job/input/key_rules.hpp"
#include "job/spill/deal.hpp"

#include <keyfold/mpi/detail/splitters.hpp>

#include <algorithm>

namespace keyfold::job {

ValueSource::ValueSource(const Context& context, const Operand& operand)
    : values(operand),
      tiling(operand.layout, operand.source.description().chunk, context.window_size,
             !operand.has_parts_of_lines()),
      reader(context.options, context.problem, operand, nullptr) {
  const GroupingOptions& grouping = context.options.grouping;
  operators = OperatorOutput::make_all(
      context.options, operand, {reader.may_skip(), dense_size(grouping) || has_grid(grouping)},
      context.output);
  statistics = OrderStatistics::make(context, operand, operators);
}

Round::Round(const Context& context, KeyReader& keys, std::vector<Slab> slabs,
             std::optional<Grid>& grid)
    : context_(context),
      keys_(keys),
      slabs_(std::move(slabs)),
      format_(lay_out_records()),
      store_(context, format_, bytes_of_samples()),
      dense_(dense_size(context.options.grouping)) {
  Meter& meter = context.meter;
  meter.agree(Phase::group, [&] { reduce_rows(); });
  if (context.comm.size() > 1) {
    prepare_deal(context, store_, batches_);
    const transport::Splitters owners = choose_owners(context, store_, batches_, dense_);
    batches_ = deal(context, store_, batches_, owners);
    for (const Slab& slab : slabs_)
      if (slab.piles)
        slab.piles->deal(context, owners);
  }
  meter.agree(Phase::merge, [&] { store_.merge_down(batches_, store_.fan_in()); });
  if (!has_grid(context.options.grouping)) {
    count_groups();
    return;
  }
  if (!grid)
    grid.emplace(context, keys, store_, batches_);
  dense_ = groups_ = grid->cells();
  my_groups_ = grid->number_cells(store_, batches_);
}

RecordFormat Round::lay_out_records() const {
  std::vector<RecordFormat::Field> fields;
  for (const Slab& slab : slabs_)
    for (const OperatorOutput& op : slab.source->operators)
      if (op.has_reducer())
        fields.push_back({&op.reducer(), slab.extents().lines()});
  return {keys_.layout().words(), fields};
}

std::int64_t Round::bytes_of_samples() const {
  std::int64_t bytes = 0;
  for (const Slab& slab : slabs_)
    bytes += slab.extents().lines() * OrderStatistics::bytes_per_sample(context_.options.ops_of(
                                          slab.source->values.source.name().name));
  return bytes;
}

void Round::reduce_rows() {
  std::int64_t window_rows = context_.window_size.best_rows();
  for (const Slab& slab : slabs_)
    window_rows = std::min(window_rows, slab.source->tiling.window_rows());

  const Layout& layout = context_.problem.keys.front().layout;
  const Range mine = split(layout.rows(), context_.comm.rank(), context_.comm.size());
  std::int64_t group_bytes = static_cast<std::int64_t>(format_.bytes()) +
                             runtime::GroupTable::overhead_per_group(keys_.layout());
  for (Slab& slab : slabs_) {
    if (!slab.source->statistics)
      continue;
    slab.piles = std::make_unique<Piles>(*slab.source->statistics, slab.extents(),
                                         format_.key_words(), window_rows, mine.size());
    group_bytes += Piles::bytes_per_group;
  }
  const std::int64_t capacity =
      larger(window_rows, std::min({store_.budget() / group_bytes, mine.size(),
                                    runtime::GroupTable::largest_capacity}));
  table_.emplace(keys_.layout(), format_, capacity);

  std::shared_ptr<SpillBuffer> file;
  for (Range rows{mine.begin, mine.begin}; rows.end < mine.end;) {
    rows = {rows.end, rows.end + layout.fit(rows.end, std::min(window_rows, mine.end - rows.end))};
    if (table_->size() + rows.size() > capacity) {
      file = file ? file : store_.make_file();
      set_aside(file);
    }
    if (std::ranges::any_of(slabs_, [&](const Slab& slab) {
          return slab.piles && slab.piles->is_full(rows.size(), table_->size());
        }))
      sort_table();
    reduce_window(rows);
  }

  if (!file && !dense_ && !has_grid(context_.options.grouping) && context_.comm.size() == 1)
    return sort_table();
  // What the table still takes once it has been sorted.
  const std::int64_t in_use = table_->size() * (group_bytes - 16);
  set_aside(file ? file : store_.make_buffer(table_->size(), in_use));
  table_.reset();
}

// In this order a GPU copies the keys while the values are read, and copies and reduces those while
// the next keys are.
void Round::reduce_window(Range rows) {
  keys_.read(whole(context_.problem.keys.front().layout.shape()), rows);
  for (const Slab& slab : slabs_)
    slab.source->reader.read(slab.box, rows);
  table_->add_keys(keys_.pack());
  keys_.count_left_out(rows.size(), left_out_);

  const auto scope = context_.meter.during(Phase::compute);
  std::vector<runtime::Values> values;
  for (const Slab& slab : slabs_) {
    const runtime::Values own = slab.source->reader.upload();
    values.insert(values.end(),
                  std::ranges::count_if(slab.source->operators, &OperatorOutput::has_reducer), own);
    if (slab.piles)
      slab.piles->add(own, *table_);
  }
  table_->add_values(values);
}

// Piles need the order of the keys too, so they are made whenever that is known.
void Round::sort_table() {
  table_->sort();
  for (const Slab& slab : slabs_)
    if (slab.piles)
      slab.piles->set_aside(*table_);
}

void Round::set_aside(const std::shared_ptr<SpillBuffer>& buffer) {
  const std::int64_t first = buffer->size();
  sort_table();
  for (std::int64_t done = 0; done < table_->size(); done += store_.portion()) {
    const std::int64_t count = std::min(store_.portion(), table_->size() - done);
    store_.append({table_->records(done, count), count}, *buffer);
  }
  table_->clear();
  batches_.push_back({buffer, {first, buffer->size()}});
}

void Round::count_groups() {
  const Communicator& comm = context_.comm;
  if (dense_) {
    groups_ = *dense_;
    my_groups_ = {transport::first_of_even_part(comm, comm.rank(), groups_),
                  transport::first_of_even_part(comm, comm.rank() + 1, groups_)};
    return;
  }
  std::int64_t count = 0;
  context_.meter.agree(Phase::merge, [&] {
    count = table_ ? table_->size() : Merger(format_, batches_, store_.portion()).count();
  });
  const auto share = transport::find_share(comm, count);
  groups_ = share.total;
  my_groups_ = {share.first, share.first + count};
}

void Round::write(const GroupDatasets* datasets) {
  context_.output.step([&] {
    const auto scope = context_.meter.during(Phase::merge);
    for (const Slab& slab : slabs_)
      if (slab.piles)
        slab.piles->open(share_memory(context_.options).merging / (2 * std::ssize(slabs_)));
    Merger merger(format_, batches_, store_.portion());
    if (dense_)
      merger.fill_gaps(my_groups_);
    for (std::int64_t first = my_groups_.begin; first < my_groups_.end;) {
      const std::int64_t most = std::min(store_.portion(), my_groups_.end - first);
      const auto [records, count] =
          table_ ? RecordSpan{table_->records(first, most), most} : merger.next();
      write_records(records, {first, first + count}, datasets);
      context_.output.serve();
      first += count;
    }
  });
}

const void* Round::finish(const std::byte* records, std::size_t field,
                          const runtime::WindowShape& shape) {
  const runtime::Reducer& reducer = *format_.fields()[field].reducer;
  const std::size_t bytes = bytes_of_results(reducer, shape);
  const runtime::Array results = results_at(results_.reserve(bytes), reducer, shape);
  format_.finish(records, field, results);
  return on_host_.download(results.data, bytes);
}

void Round::write_records(const std::byte* records, Range groups, const GroupDatasets* datasets) {
  const auto scope = context_.meter.during(Phase::compute);
  const std::int64_t count = groups.size();
  const auto* const row_counts =
      static_cast<const std::int64_t*>(finish(records, 0, {1, count, 1}));
  row_counts_.assign(row_counts, row_counts + count);
  for (std::int64_t i = 0; context_.problem.has_sparse_values() && i < count; ++i)
    if (row_counts_[i] > 0)
      groups_with_rows_.push_back(groups.begin + i);
  if (datasets != nullptr) {
    const Box box{{groups.begin}, {count}};
    for (std::size_t column = 0; column < datasets->keys.size(); ++column) {
      const auto [type, keys] =
          keys_.columns()[column]->decode(format_.keys(records, count), count, nullptr);
      context_.output.write({datasets->keys[column], box, type, keys});
    }
    context_.output.write({datasets->row_counts, box, Scalar::int64, row_counts_.data()});
  }

  std::size_t field = 0;
  for (const Slab& slab : slabs_) {
    const Box box = slab.source->values.layout.results(slab.box, groups);
    for (const OperatorOutput& op : slab.source->operators)
      if (op.has_reducer())
        op.write(box, finish(records, ++field, slab.extents().with_rows(count)));
    if (slab.piles) {
      slab.piles->answer(row_counts_);
      slab.source->statistics->write(box);
    }
  }
}

} // namespace keyfold::job
