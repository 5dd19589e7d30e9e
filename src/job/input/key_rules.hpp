#pragma once

// What the options mean for keys of a given type.

#include "job/problem/problem.hpp"
#include "runtime/keys.hpp"

namespace keyfold::job {

/// Throws if the keys' types do not suit the options.
void check_keys(const GroupingOptions& grouping, const std::vector<Operand>& keys);

/// The type of a column's keys, once they are binned.
hdf5::Element key_element(const KeyOptions& options, const Source& source);

/// The keys of numbers that the texts of `--drop-key` stand for, in the type that kernels take.
runtime::KeyList parse_dropped_keys(const std::vector<std::string>& texts,
                                    const hdf5::Element& element);

/// N, if there is a result for each of the keys 0..N-1.
std::optional<std::int64_t> dense_size(const GroupingOptions& grouping);

/// A grid of one axis is the list of groups.
inline bool has_grid(const GroupingOptions& grouping) {
  return grouping.is_grid && grouping.by.size() > 1;
}

} // namespace keyfold::job
