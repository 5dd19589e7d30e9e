#pragma once

#include "job/sources/fitting.hpp"

namespace keyfold::job {

/// The sources before they are opened: where each is in the catalog, and which axes it offers.
struct Sources {
  const Options& options;
  Catalog& input;
  std::size_t conditions_index = options.sources().size() - options.conditions.size();
  std::size_t weights_index = conditions_index - 1;
  std::size_t partners_index = weights_index - (options.weights ? 1 : 0);
  std::size_t grouping_index = options.values.size();
  std::size_t key_columns = options.grouping.keys().size();

  /// Ascending, and counted from 0: those of --axis, or its default without regard to names.
  std::vector<int> axes_of(std::size_t index) const;

  /// Of the first key column that has names.
  hdf5::Dimensions key_dimensions(bool as_vector) const;
};

/// 0 up to `count`.
std::vector<int> first_axes(std::size_t count);

} // namespace keyfold::job
