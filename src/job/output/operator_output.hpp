#pragma once

#include "job/output/output.hpp"
#include "job/problem/problem.hpp"
#include "runtime/reducer.hpp"

namespace keyfold::job {

/// One operator on one source of values: its kernels, and its dataset in the output.
class OperatorOutput {
public:
  /// Why a result may be of fewer values than its group has rows, or of none.
  struct Gaps {
    bool skips_values = false;
    bool has_empty_groups = false;
  };

  /// One for each operator. Before them comes one that is not written, if others need to know how
  /// many values each result is of: integers that take a fill value, and order statistics. So for
  /// each box, `write` must be called on the first before the others.
  static std::vector<OperatorOutput> make_all(const Options& options, const Operand& values,
                                              Gaps gaps, Output& output);

  const Operator& op() const { return op_; }

  /// Order statistics have none.
  bool has_reducer() const { return reducer_ != nullptr; }
  const runtime::Reducer& reducer() const { return *reducer_; }

  /// For each result of the latest box, or null if nothing counts them.
  const std::vector<std::int64_t>* value_counts() const { return value_counts_.get(); }

  /// Declares the dataset. `groups` is as for Layout::results, and unused by scans.
  void declare(std::optional<Range> groups);

  /// The box lacks the axis of places. Throws if one of the results so far has overflowed.
  void write(Box box, const void* results) const;

private:
  OperatorOutput(const Options& options, const Operand& values, Operator op,
                 bool may_have_no_values, Output& output);

  Scalar result_type() const;
  const void* with_fill_values(const void* results) const;

  const Operand& values_;
  Operator op_;
  bool is_scan_;
  Output& output_;
  std::unique_ptr<runtime::Reducer> reducer_;
  hdf5::Element element_; ///< In the output.
  int dataset_ = 0;
  bool is_hidden_count_ = false;
  std::optional<std::int64_t> fill_value_;
  std::shared_ptr<std::vector<std::int64_t>> value_counts_;
  mutable std::vector<std::int64_t> filled_;
};

} // namespace keyfold::job
