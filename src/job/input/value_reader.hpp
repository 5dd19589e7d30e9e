#pragma once

#include "job/input/row_filter.hpp"

namespace keyfold::job {

/// Kernels take every type, but the narrowest only one by one. The reader widens those faster.
Scalar type_to_read(Scalar stored);

/// Reads windows of one source of values, with their companions, for the run-time layer.
class ValueReader {
public:
  /// The rows that a `filter` rejects are missing.
  ValueReader(const Options& options, const Problem& problem, const Operand& values,
              RowFilter* filter);

  /// Whether a group may have rows but no value that counts.
  bool may_skip() const { return may_skip_; }

  /// Null unless lines are ragged.
  RaggedColumn* ragged() const { return ragged_; }

  /// On the host.
  void read(const Box& slab, Range rows);

  /// What has been read, on the device until the next call. A value whose weight is missing, or is
  /// a NaN that is to be skipped, is missing for every operator.
  runtime::Values upload();

private:
  struct CompanionColumn {
    CompanionColumn(const Operand& values, const Companion& companion);

    void read(const Box& slab, Range rows);
    runtime::Array as_array(const void* data, Scalar type, const runtime::WindowShape& shape) const;

    StagedColumn column;
    bool per_row;
  };

  std::unique_ptr<Column> open(const Problem& problem, const Operand& values);

  RaggedColumn* ragged_ = nullptr;
  StagedColumn values_;
  std::optional<StagedColumn> rejected_;
  std::optional<CompanionColumn> weights_, partners_;
  bool skips_nan_weights_ = false;
  bool may_skip_ = false;
  runtime::WindowShape shape_;
  std::int64_t first_row_ = 0;
  runtime::DeviceBuffer mask_;
};

} // namespace keyfold::job
