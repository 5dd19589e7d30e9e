#pragma once

#include "hdf5/output.hpp"

namespace keyfold::hdf5 {

std::int64_t value_bytes(const Element& element);

/// Overwrites a file with HDF5's metadata for contiguous datasets, whose values it leaves as holes.
std::vector<Placement> write_layout(const std::string& file,
                                    const std::vector<OutputDataset>& datasets,
                                    const Attributes& root_attributes);

} // namespace keyfold::hdf5
