#pragma once

// Maps that make the order which is wanted the ascending one, so that one kernel finds both
// extrema. Each is its own inverse.

#include "runtime/kernels/typed_reducer.hpp"

namespace keyfold::runtime {

inline bool wants_greatest(Op op) {
  return op == Op::max || op == Op::argmax || op == Op::top || op == Op::argtop;
}

struct ReorderReals {
  double sign;

  explicit ReorderReals(const ReducerRequest& request)
      : sign(wants_greatest(request.op) ? -1 : 1) {}
  KOKKOS_FORCEINLINE_FUNCTION double operator()(double value) const { return value * sign; }
};

/// It also gives unsigned integers the order of int64.
struct ReorderIntegers {
  std::int64_t flipped;

  explicit ReorderIntegers(const ReducerRequest& request)
      : flipped((is_unsigned(request.type) ? INT64_MIN : 0) ^
                (wants_greatest(request.op) ? -1 : 0)) {}
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t operator()(std::int64_t bits) const {
    return bits ^ flipped;
  }
};

/// The least or greatest of floats by way of its row, which tells no value from an infinite one.
std::unique_ptr<Reducer> make_extremum_or_nan(const ReducerRequest& request);

} // namespace keyfold::runtime
