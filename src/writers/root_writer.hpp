#pragma once

#include "writers/block_sink.hpp"

#include <keyfold/mpi/communicator.hpp>

namespace keyfold::writers {

/// Takes the blocks of all ranks to the first rank's sink, in messages of bounded size. The first
/// rank goes on with its own work, and calls `serve` between windows.
class RootWriter : public BlockSink {
public:
  /// Only the first rank's `sink` is used. A message is sent once it has `batch_bytes`.
  RootWriter(const mpi::Communicator& comm, BlockSink* sink, std::size_t batch_bytes)
      : comm_(comm), sink_(comm.rank() == 0 ? sink : nullptr), batch_bytes_(batch_bytes) {}

  void write(const Block& block) override;

  /// Passes on the messages that are waiting.
  void serve();

  /// Collective: passes on all that has been written. Even if the sink fails, every message is
  /// received before the first rank throws, so that no rank is left waiting.
  void drain();

private:
  void send(int tag);
  void receive(const MPI_Status& message);
  void unpack();

  const mpi::Communicator& comm_;
  BlockSink* sink_;
  std::size_t batch_bytes_;
  std::vector<std::int64_t> batch_;
  int ranks_done_ = 0;
};

} // namespace keyfold::writers
