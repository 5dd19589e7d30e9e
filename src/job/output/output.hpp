#pragma once

#include "hdf5/pending_file.hpp"
#include "job/output/netcdf.hpp"
#include "job/output/table.hpp"
#include "job/report/meter.hpp"
#include "writers/file_sink.hpp"
#include "writers/root_writer.hpp"

namespace keyfold::job {

/// A job's results, bound for a file or, if the options name none, for a table on the first rank.
///
/// CSV can only be written from its first line to its last. So its results go to a temporary HDF5
/// file like any others, from which the first rank then streams them.
///
/// All ranks declare the same datasets, `open`, write during any number of `step`s, `close` and
/// `commit`. Those four and construction are collective, and throw on all ranks or on none.
class Output {
public:
  /// Fails at once if the file could not be made, or would replace one of `files_read`.
  Output(const OutputOptions& options, const std::vector<std::string>& files_read,
         std::int64_t memory, const std::string& spill_folder, Meter& meter);

  /// Whether long strings can be kept apart from the others.
  bool takes_stand_ins() const { return !options_.path.empty() && !options_.is(Format::csv); }

  /// Returns the number that the dataset's blocks carry.
  int declare(Result result);

  /// Before `open`, makes it netCDF with the dimensions and coordinates of the input. Collective.
  void label_like(const Catalog& catalog, Listener& listener);

  /// The version and the command line join these root attributes.
  void open(hdf5::Attributes attributes);

  /// Runs `work`, which may write but not otherwise communicate, and agrees on its outcome.
  void step(const std::function<void()>& work);

  void write(const Block& block);

  /// Work calls this for every window, in case other ranks are waiting for this one to write.
  void serve();

  void close();

  /// Gives the file its name, or returns the table on the first rank.
  std::vector<Result> commit();

private:
  void open_file(hdf5::Attributes attributes);

  const OutputOptions& options_;
  std::int64_t memory_;
  const Communicator& comm_;
  Meter& meter_;
  std::vector<Result> declared_;
  std::optional<NetcdfFormat> netcdf_;
  std::optional<hdf5::PendingFile> csv_;
  std::optional<hdf5::OutputFile> file_;
  std::optional<writers::FileSink> writer_;
  std::optional<Table> table_;
  std::optional<writers::RootWriter> root_writer_;
  writers::BlockSink* sink_ = nullptr;
};

} // namespace keyfold::job
