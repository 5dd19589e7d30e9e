#pragma once

#include "runtime/operators.hpp"

#include <string>

namespace keyfold::job {

/// One item of --op.
struct Operator {
  // NOLINTNEXTLINE(google-explicit-constructor): most operators are no more than their Op
  Operator(runtime::Op plain) : op(plain), name(name_of(plain)) {}

  /// Throws InvalidArgument.
  static Operator parse(std::string_view text);

  runtime::Op op;
  std::string name;    ///< In the output.
  double fraction = 0; ///< Of a quantile.
  int places = 1;      ///< Of `top` and its like.
};

} // namespace keyfold::job
