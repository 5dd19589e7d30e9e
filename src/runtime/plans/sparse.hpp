#pragma once

#include "runtime/plans/compressed_rows.hpp"
#include "runtime/plans/plan.hpp"

namespace keyfold::runtime {

/// Whether a result can take in its zeros all at once, and last.
constexpr bool takes_sparse_values(Op op) {
  return !needs_row_order(op) && !needs_all_values(op) && !takes_pairs(op);
}

struct SparseArguments {
  CompressedRows matrix;
  int axis = 0;         ///< The one that is reduced.
  Plan* plan = nullptr; ///< Of the indices along that axis. Null makes one group of them.
  /// Its values are the stored entries, as one line without weights. Its output is a matrix with a
  /// row for each group, and a line for each index of the other axis.
  ReduceArguments reduction;
};

/// Reduces a sparse matrix, whose zeros count, in one process.
class SparseReduction {
public:
  SparseReduction();
  ~SparseReduction();

  /// It checks the offsets and indices, and waits.
  void reduce(const char* call, const SparseArguments& arguments);

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace keyfold::runtime
