#pragma once

#include <cstdint>

namespace support {

/// What this rank has handed to MPI, counted through its profiling interface. A collective counts
/// as one message of this rank's contribution.
struct Traffic {
  std::int64_t messages = 0;
  std::int64_t bytes = 0;

  Traffic since(const Traffic& before) const {
    return {messages - before.messages, bytes - before.bytes};
  }
};

Traffic traffic();

} // namespace support
