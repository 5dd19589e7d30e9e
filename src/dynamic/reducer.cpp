#include "dynamic/by_type.hpp"

namespace keyfold::dynamic {

std::unique_ptr<Reducer> make_reducer(Op op, Type type, const ReducerOptions& options) {
  detail::require(type != Type::boolean, "bool values must be widened to int64");
  const bool adds_floats = options.weighted || type == Type::float64 || type == Type::complex128;
  if (options.reproducible && (is_statistic(op) || (op == Op::sum && adds_floats)))
    return make_reproducible_reducer(op, type, options);
  if (options.weighted)
    return make_weighted_reducer(op, type == Type::complex128, options);
  if (type == Type::float64)
    return make_real_reducer(op, options);
  if (type == Type::complex128)
    return make_complex_reducer(op, options);
  return make_integer_reducer(op, type == Type::int64, options);
}

} // namespace keyfold::dynamic
