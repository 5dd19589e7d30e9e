#pragma once
// What selection needs of the ranks that hold some samples between them.

#include <keyfold/detail/base/selection.hpp>
#include <keyfold/mpi/detail/transport.hpp>

namespace keyfold::mpi::detail {

/// The communicator must outlive it.
keyfold::detail::PartHolders all_ranks(const Communicator& comm);

/// A part of more codes is split before it is dealt out, so that no rank gets much more than
/// another.
std::int64_t most_codes_to_deal(const Communicator& comm, std::int64_t all_codes);

/// An ascending rank for each part, such that all get about as many codes. Does not communicate.
std::vector<std::int64_t> choose_part_owners(const Communicator& comm,
                                             const std::vector<keyfold::detail::SamplePart>& parts);

} // namespace keyfold::mpi::detail
