#pragma once

#include "runtime/plans/arrays/arguments.hpp"
#include "runtime/plans/ranks/ranks.hpp"
#include "runtime/scatter_keys.hpp"

namespace keyfold::runtime {

struct ScatterArguments {
  ScatterKeys keys;
  ReduceArguments reduction;
};

/// Reduces by dense keys that have no plan, and keeps its work space from call to call.
class ScatterReduction {
public:
  ScatterReduction();
  ~ScatterReduction();

  /// `prepare` checks this rank's arguments, and does not communicate. Across ranks, each gets all
  /// results, and if it throws on any, all throw. Unless it drops the keys that are outside the
  /// output, the call waits, and refuses the first.
  void reduce(const char* call, const Ranks& ranks,
              const std::function<ScatterArguments()>& prepare);

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace keyfold::runtime
