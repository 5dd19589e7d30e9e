#include "job/output/output.hpp"

#include "job/output/csv.hpp"
#include "mpi/first_failure.hpp"

#include <algorithm>

namespace keyfold::job {
namespace {

using transport::collectively;

constexpr std::int64_t format_version = 1;
constexpr std::int64_t largest_batch = std::int64_t{1} << 20;
// Tiny limits are met by tiny windows, and should not refuse a table of a few lines.
constexpr std::int64_t smallest_table_limit = std::int64_t{1} << 20;

} // namespace

Output::Output(const OutputOptions& options, const std::vector<std::string>& files_read,
               std::int64_t memory, const std::string& spill_folder, Meter& meter)
    : options_(options), memory_(memory), comm_(meter.comm()), meter_(meter) {
  collectively(comm_, [&] {
    if (comm_.rank() != 0)
      return;
    if (!options_.is(Format::csv) && !options_.path.empty())
      file_.emplace(options_.path, files_read, options_.force);
    if (options_.is(Format::csv) && !options_.path.empty())
      csv_.emplace(options_.path, files_read, options_.force);
    if (options_.is(Format::csv))
      file_.emplace(csv_ ? options_.path : spill_folder + "/keyfold-results", files_read, true);
  });
}

int Output::declare(Result result) {
  declared_.push_back(std::move(result));
  return static_cast<int>(declared_.size()) - 1;
}

void Output::label_like(const Catalog& catalog, Listener& listener) {
  std::vector<std::string> warnings;
  netcdf_.emplace(declared_, catalog, meter_, warnings);
  for (const std::string& warning : warnings)
    listener.warn(warning);
}

void Output::open(hdf5::Attributes attributes) {
  const auto scope = meter_.during(Phase::write);
  if (options_.is(Format::csv))
    require_one_table(declared_);
  if (!options_.path.empty() || options_.is(Format::csv)) {
    open_file(std::move(attributes));
  } else {
    collectively(comm_, [&] {
      if (comm_.rank() == 0)
        sink_ = &table_.emplace(declared_, std::max(memory_, smallest_table_limit));
    });
  }
  if (!writer_ || writer_->has_one_writer())
    sink_ = &root_writer_.emplace(comm_, sink_, std::min(memory_ / 4, largest_batch));
  if (netcdf_)
    step([&] { netcdf_->write_coordinates(*sink_); });
}

void Output::open_file(hdf5::Attributes attributes) {
  std::vector<hdf5::Placement> placements;
  collectively(comm_, [&] {
    if (!file_)
      return;
    std::vector<hdf5::OutputDataset> stored;
    for (const Result& result : declared_) {
      stored.push_back(result.dataset);
      if (options_.is(Format::hdf5))
        stored.back().shape = stored_shape(result, declared_);
    }
    attributes.insert(attributes.begin(), {{"keyfold_version", KEYFOLD_VERSION},
                                           {"command_line", options_.command_line}});
    if (!netcdf_)
      attributes.insert(attributes.begin(), {"keyfold_format", format_version});
    placements = file_->lay_out(netcdf_ ? netcdf_->stored() : stored, attributes);
    for (std::size_t i = 0; i < placements.size(); ++i)
      placements[i] = placements[i].seen_as(netcdf_ ? netcdf_->written()[i] : declared_[i].dataset);
  });
  // A folder for temporary files is seldom shared.
  sink_ = &writer_.emplace(comm_, file_, std::move(placements), options_.path,
                           options_.one_writer || options_.path.empty());
}

void Output::step(const std::function<void()>& work) {
  transport::FirstFailure failure;
  const auto attempt = [&](Phase phase, const std::function<void()>& part) {
    const auto scope = meter_.during(phase);
    failure.attempt_anyway(part);
  };
  attempt(Phase::compute, work);
  attempt(Phase::compute, [&] { meter_.poll(); });
  if (root_writer_)
    attempt(Phase::write, [&] { root_writer_->drain(); });

  const auto scope = meter_.during(Phase::merge);
  failure.throw_on_all_ranks(comm_);
}

void Output::write(const Block& block) {
  const std::int64_t count = hdf5::element_count(block.box.count);
  if (count == 0)
    return;
  const auto scope = meter_.during(Phase::write);
  if (netcdf_)
    netcdf_->write(block, *sink_);
  else
    sink_->write(block);
  const hdf5::Element& element = declared_[block.dataset].dataset.element;
  meter_.count(count * (size_of(element.scalar) + element.string_bytes));
}

void Output::serve() {
  if (!root_writer_)
    return;
  const auto scope = meter_.during(Phase::write);
  root_writer_->serve();
}

void Output::close() {
  const auto scope = meter_.during(Phase::sync);
  collectively(comm_, [&] {
    if (writer_)
      writer_->close();
  });
}

std::vector<Result> Output::commit() {
  collectively(comm_, [&] {
    if (file_ && options_.is(Format::csv))
      write_csv(file_->temporary_path(), declared_, std::min(memory_ / 4, largest_batch),
                [&](std::string_view text) {
                  meter_.poll();
                  csv_ ? csv_->append(text) : options_.print(text);
                });
    else if (file_)
      file_->commit();
    if (csv_)
      csv_->commit();
  });
  return table_ ? table_->take() : std::vector<Result>();
}

} // namespace keyfold::job
