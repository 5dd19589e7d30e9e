#pragma once

#include "job/groups/grid.hpp"
#include "job/groups/piles.hpp"
#include "job/input/value_reader.hpp"

namespace keyfold::job {

/// One source of values with its operators.
struct ValueSource {
  ValueSource(const Context& context, const Operand& operand);

  const Operand& values;
  Tiling tiling;
  ValueReader reader;
  std::vector<OperatorOutput> operators;
  std::unique_ptr<OrderStatistics> statistics; ///< Null if no operator is one.
};

/// Groups some lines of values, from the first row read to the last result written.
///
/// Each rank reduces its rows to records in a table on the device, which becomes a sorted batch
/// whenever it is full. The records are dealt to the ranks that own their keys, which merge and
/// finish them. A lone rank whose table holds all groups finishes them where they are.
class Round {
public:
  struct Slab {
    ValueSource* source;
    Box box;
    std::unique_ptr<Piles> piles{}; ///< If the source has order statistics.

    runtime::WindowShape extents() const { return source->values.layout.extents(box); }
  };

  /// The numbers of the datasets that describe the groups.
  struct GroupDatasets {
    std::vector<int> keys; ///< None for a grid, which writes its own.
    int row_counts = 0;
  };

  /// Does all but the writing. The first round of a job that has a `grid` finds it. Collective.
  Round(const Context& context, KeyReader& keys, std::vector<Slab> slabs,
        std::optional<Grid>& grid);

  std::int64_t groups() const { return groups_; }

  /// Of this rank's rows.
  const runtime::DropCounts& left_out() const { return left_out_; }

  /// With `datasets`, also the keys and their counts of rows. Collective.
  void write(const GroupDatasets* datasets);

  /// After `write`, if the job has sparse values: those of this rank's groups that have rows.
  const std::vector<std::int64_t>& groups_with_rows() const { return groups_with_rows_; }

private:
  RecordFormat lay_out_records() const;
  std::int64_t bytes_of_samples() const;
  void reduce_rows();
  void sort_table();
  void reduce_window(Range rows);
  void set_aside(const std::shared_ptr<SpillBuffer>& buffer);
  void count_groups();
  void write_records(const std::byte* records, Range groups, const GroupDatasets* datasets);
  const void* finish(const std::byte* records, std::size_t field,
                     const runtime::WindowShape& shape);

  const Context& context_;
  KeyReader& keys_;
  std::vector<Slab> slabs_;
  RecordFormat format_; ///< After the count of rows, a field for each slab and Reducer.
  Store store_;
  std::optional<std::int64_t> dense_; ///< The number of groups, if each has a record, be it empty.

  std::optional<runtime::GroupTable> table_;
  SortedBatches batches_;
  Range my_groups_;
  std::int64_t groups_ = 0;
  runtime::DropCounts left_out_{};
  std::vector<std::int64_t> row_counts_, groups_with_rows_;
  runtime::DeviceBuffer results_;
  runtime::HostBuffer on_host_;
};

} // namespace keyfold::job
