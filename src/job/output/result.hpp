#pragma once

#include "hdf5/output.hpp"
#include "job/problem/problem.hpp"

namespace keyfold::job {

/// A dataset of the output, with what each format needs in order to label it.
struct Result {
  enum class Role : std::uint8_t { keys, row_counts, values, other };

  /// As format 1 has it, except that the groups of a grid lie along one axis.
  hdf5::OutputDataset dataset;
  Role role = Role::other;
  std::string name{};      ///< Where names are flat, such as "mass_sum".
  int group_axis = 0;      ///< The axis that a table runs down.
  bool has_groups = false; ///< Along that axis.
  bool has_places = false; ///< Its last axis is that of `top` or its like.

  // Of keys:
  std::optional<runtime::Bins> bins{};
  hdf5::Attributes units_of_bins{};
  std::int64_t grid_stride = 0; ///< If they are an axis of a grid, the groups from one to the next.

  const Operand* values = nullptr; ///< What it is a result of, while the job runs.

  // What is held of it in memory, for a table.
  Scalar type = Scalar::float64; ///< Of `numbers`: wider than the dataset's, if not it.
  std::vector<std::byte> numbers{};
  std::vector<std::string> strings{};
};

Result row_counts_of(std::int64_t groups);

/// The shape that a result is stored in: with an axis for each key, if `all` make a grid.
Shape stored_shape(const Result& result, const std::vector<Result>& all);

/// The middle of a bin.
double centre_of(const runtime::Bins& bins, std::int64_t bin);

} // namespace keyfold::job
