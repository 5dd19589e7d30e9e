#pragma once

#include "runtime/plans/arrays/arguments.hpp"
#include "runtime/plans/ranks/ranks.hpp"

namespace keyfold::runtime {

/// Reduces whole lines, which need no plan, and keeps its work space from call to call.
class LineReduction {
public:
  LineReduction();
  ~LineReduction();

  /// In both, the output has one row, and unless it accumulates it may overlap the values. Lines
  /// that are split across ranks give every rank all results.
  void reduce(const Ranks& ranks, const ReduceArguments& arguments);
  void select(const Ranks& ranks, const SelectArguments& arguments);

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace keyfold::runtime
