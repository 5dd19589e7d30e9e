#pragma once

#include "hdf5/output.hpp"
#include "writers/block_sink.hpp"

#include <keyfold/mpi/communicator.hpp>

#include <optional>

namespace keyfold::writers {

/// A rank's way into the file that the first rank has laid out.
class FileSink : public BlockSink {
public:
  /// Collective. Only the first rank has a `file` and its `placements`; `path` is for messages.
  /// There is one writer if any rank asks for that, or finds that its file system needs it.
  FileSink(const mpi::Communicator& comm, const std::optional<hdf5::OutputFile>& file,
           std::vector<hdf5::Placement> placements, const std::string& path, bool one_writer);

  /// If so, the other ranks must send their blocks through a RootWriter.
  bool has_one_writer() const { return has_one_writer_; }

  void write(const Block& block) override;

  /// Syncs and closes. Does not communicate.
  void close();

private:
  std::vector<hdf5::Placement> placements_;
  bool has_one_writer_ = false;
  std::optional<hdf5::BoxWriter> writer_;
};

} // namespace keyfold::writers
