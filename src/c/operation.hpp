#pragma once

#include "c/argument.hpp"
#include "runtime/operators.hpp"

#include <vector>

namespace keyfold::c {

/// The inputs that take other operators, flags or options than a plan or whole lines do.
enum class InputKind { plain, dense_keys, sparse };

/// The operator, flags and options of a reduction or scan, as the caller gave them.
struct GivenOperation {
  int op;
  int flags;
  const keyfold_option* options = nullptr;
  int option_count = 0;
  InputKind input = InputKind::plain;
};

/// What those mean.
struct Operation {
  runtime::ReducerRequest request;
  const keyfold_array* weights;
  const keyfold_array* partners;
  std::vector<double> fractions; ///< none but for quantiles
  std::int64_t base; ///< of dense keys, of a sparse matrix, and of the rows that are found
  bool accumulate;
  bool exclusive;

  /// How many items each result has.
  std::int64_t places() const { return fractions.empty() ? request.places : std::ssize(fractions); }
};

/// Refuses what does not go together, or with the types of `values` and `out`.
Operation read_operation(const char* call, const GivenOperation& given, bool is_scan,
                         const Argument& values, const Argument& out);

runtime::Op read_op(const char* call, int number);

void require_flags(const char* call, int flags, int known);

} // namespace keyfold::c
