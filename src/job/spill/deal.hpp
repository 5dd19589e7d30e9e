#pragma once

#include "job/spill/store.hpp"

#include <keyfold/mpi/detail/splitters.hpp>

namespace keyfold::job {

/// Merges this rank's batches, but only if their owners could not merge those of all ranks in one
/// pass. All ranks then have as many, of which some may be empty. Collective.
void prepare_deal(const Context& context, Store& store, SortedBatches& mine);

/// Ranks own ascending ranges of keys that hold about as many records each. Keys that are `dense`,
/// from 0 up to that number, are split evenly. Collective.
transport::Splitters choose_owners(const Context& context, const Store& store,
                                   const SortedBatches& mine, std::optional<std::int64_t> dense);

/// Sends each record of this rank's batches to the rank that owns its key, and returns what this
/// one owns, in the order of the rows. Collective.
SortedBatches deal(const Context& context, const Store& store, const SortedBatches& mine,
                   const transport::Splitters& splitters);

} // namespace keyfold::job
