#pragma once

#include "job/spill/store.hpp"

#include <keyfold/mpi/detail/splitters.hpp>

namespace keyfold::job {

/// Ranks own ascending ranges of keys that hold about as many records each. Keys that are `dense`,
/// from 0 up to that number, are split evenly. Collective.
transport::Splitters choose_owners(const Context& context, const Store& store,
                                   const SortedBatch& mine, std::optional<std::int64_t> dense);

/// Sends each record of this rank's batch to the rank that owns its key, and returns what this one
/// owns: a batch from each rank. Collective.
SortedBatches deal(const Context& context, const Store& store, const SortedBatch& mine,
                   const transport::Splitters& splitters);

} // namespace keyfold::job
