#pragma once

#include "job/base/options.hpp"
#include "job/columns/column.hpp"

namespace keyfold::job {

/// A column to be read as float64, and the bins that kernels sort it into.
struct BinnedColumn {
  std::unique_ptr<Column> column;
  std::optional<runtime::Bins> bins;
};

/// Kernels compare keys with edges in float64, but float32 keys should meet edges that are rounded
/// to float32, and 64-bit integers should be compared exactly. So each such key is replaced by a
/// float64 that falls into the right bin. A column without bins is returned as it is.
BinnedColumn prepare_for_bins(std::unique_ptr<Column> keys, const hdf5::Description& description,
                              const KeyOptions& options);

} // namespace keyfold::job
