#pragma once

#include "runtime/plans/arrays/state_buffer.hpp"

#include <keyfold/mpi/detail/all_reduce.hpp>

namespace keyfold::runtime {

/// Takes a Reducer's table of states through `all_reduce`, and keeps its memory from call to call.
class JoinedStates {
public:
  /// What this rank brings once kernels have filled `states`, with a slot for each row of the
  /// output. Waits for those kernels.
  mpi::detail::RankTable contribution(const mpi::Communicator& comm,
                                      const ReduceArguments& arguments,
                                      const detail::StateTable& states);

  void join(const Reducer& reducer, std::span<std::byte> lower, std::span<const std::byte> higher);

  /// Puts the states of all ranks in the place of this rank's.
  void write_back(const detail::StateTable& states) const;

private:
  std::span<std::byte> on_host_;
  HostBuffer copy_, spare_;
  DeviceBuffer lower_, higher_;
};

} // namespace keyfold::runtime
