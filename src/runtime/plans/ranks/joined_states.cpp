#include "runtime/plans/ranks/joined_states.hpp"

namespace keyfold::runtime {

mpi::detail::RankTable JoinedStates::contribution(const mpi::Communicator& comm,
                                                  const ReduceArguments& arguments,
                                                  const detail::StateTable& states) {
  const std::size_t bytes = arguments.out.rows() * states.stride;
  const std::size_t state_bytes = arguments.reducer.kernels->sizes().state_bytes;
  on_host_ = {static_cast<std::byte*>(const_cast<void*>(copy_.download(states.data, bytes))),
              bytes};
  return {.rows = arguments.values.numbers.rows(),
          .states = on_host_,
          .state_bytes = state_bytes,
          .spare = spare_.reserve(mpi::detail::spare_bytes(comm, bytes, state_bytes))};
}

// A Reducer joins tables only in a kernel, so on a GPU both make the trip there.
void JoinedStates::join(const Reducer& reducer, std::span<std::byte> lower,
                        std::span<const std::byte> higher) {
  const auto state_bytes = static_cast<std::int64_t>(reducer.sizes().state_bytes);
  const auto reach = [&](DeviceBuffer& room, std::span<const std::byte> states) {
    void* const reached = const_cast<void*>(room.upload(states.data(), states.size()));
    return detail::StateTable{static_cast<std::byte*>(reached), state_bytes};
  };
  const detail::StateTable joined = reach(lower_, lower);
  reducer.join({.from = reach(higher_, higher),
                .to = joined,
                .targets = std::ssize(lower) / state_bytes,
                .accumulate = true});
  wait();
  if (joined.data != lower.data())
    copy_to_host(lower.data(), joined.data, lower.size());
}

void JoinedStates::write_back(const detail::StateTable& states) const {
  if (states.data != on_host_.data())
    copy_to_device(states.data, on_host_.data(), on_host_.size());
}

} // namespace keyfold::runtime
