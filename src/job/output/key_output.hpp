#pragma once

// The datasets that describe groups.

#include "job/output/long_keys.hpp"
#include "job/problem/problem.hpp"

namespace keyfold::job {

Result keys_of(const KeyOptions& options, const Source& source, const hdf5::Element& element,
               std::int64_t groups, const LongKeys* long_keys);

/// The edges of all binned keys in an output of format 1. The others show them beside the keys.
class BinEdgeWriter {
public:
  /// Declares them.
  BinEdgeWriter(const Options& options, const Problem& problem, Output& output);

  /// Collective.
  void write(const Communicator& comm, std::int64_t most_at_once) const;

private:
  Output& output_;
  std::vector<std::pair<const runtime::Bins*, int>> datasets_;
};

} // namespace keyfold::job
