#pragma once

#include <keyfold/mpi/communicator.hpp>

#include <cstdint>
#include <vector>

namespace keyfold::mpi::detail {

/// Sends each segment to the rank that holds its first row, given how many this rank holds.
/// The starts ascend across all ranks.
void send_to_first_rows(const Communicator& comm, std::int64_t rows,
                        std::vector<std::int64_t>& starts, std::vector<std::int64_t>& ends);

} // namespace keyfold::mpi::detail
