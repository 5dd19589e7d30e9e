#pragma once

#include "job/columns/column.hpp"
#include "job/problem/problem.hpp"

namespace keyfold::job {

/// How many rows one --where leaves out.
struct ConditionCount {
  std::int64_t failing = 0;
  std::int64_t failing_first = 0; ///< Those that pass every condition before it.
};

/// The conditions of --where, which say together which rows are left out.
///
/// A job may go over its rows several times, and in any share among the ranks. So that each row is
/// counted once and at no cost, a rank counts an even share of them, as far as it happens to read
/// that from its start, and reads whatever is left at the end.
class RowFilter {
public:
  RowFilter(const Problem& problem, const Communicator& comm);

  bool is_empty() const { return conditions_.empty(); }

  /// Of bytes, laid out like the keys or else as one line: DropReason::filtered for the rows that
  /// are left out, and 0 for the others.
  std::unique_ptr<Column> make_column();

  /// For each condition, over all ranks. Collective.
  std::vector<ConditionCount> count(std::int64_t window_rows, Meter& meter);

private:
  class RejectedRows;

  const std::vector<Operand>& conditions_;
  Range uncounted_;
  std::vector<ConditionCount> counts_;
};

/// Keys of runs, in which each row that the filter leaves out has the key of the kept row before
/// it, or a missing one if there is none. Their runs are thus those of the kept rows.
std::unique_ptr<Column> fill_keys_forward(std::unique_ptr<Column> keys,
                                          std::unique_ptr<Column> rejected);

} // namespace keyfold::job
