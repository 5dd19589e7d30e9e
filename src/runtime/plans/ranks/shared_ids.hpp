#pragma once

#include "runtime/operators.hpp"
#include "runtime/plans/ranks/ranks.hpp"

#include <functional>
#include <vector>

namespace keyfold::runtime {

struct GatherScatterArguments {
  Array values; ///< Of int32, int64, float32 or float64, where kernels run.
  Op op;
  bool reproducible = false;
};

/// Each operator and type has kernels of its own here, so only the usual ones are compiled.
constexpr bool can_gather_scatter(Op op, Scalar type) {
  return op == Op::sum || op == Op::product || op == Op::min || op == Op::max ||
         (op == Op::mean && is_float(type));
}

/// The library's plan of shared ids, in one process or across ranks.
class SharedIds {
public:
  /// From a vector of int64. Collective.
  SharedIds(const Ranks& ranks, const Array& ids, const std::vector<std::int64_t>& drop);
  ~SharedIds();

  /// The number of this rank's ids that occur more than once.
  std::int64_t size() const;
  std::int64_t rows() const;

  /// Starts a gather-scatter. If `prepare` throws, this rank's neighbours are told.
  void begin(const char* call, const std::function<GatherScatterArguments()>& prepare);

  /// Ends the pending one. Returns false if there is none.
  bool wait();

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace keyfold::runtime
