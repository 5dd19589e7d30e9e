#include "dynamic/by_type.hpp"
#include "dynamic/families.hpp"

namespace keyfold::dynamic {
namespace {

/// Its own inverse. With a sign of -1, the least value is the one that was greatest.
struct ReorderReals {
  double sign;
  KOKKOS_FORCEINLINE_FUNCTION double operator()(double value) const { return value * sign; }
};

std::unique_ptr<Reducer> make_extremum(Op op, bool empty_is_nan) {
  const ReorderReals order{op == Op::min || op == Op::argmin ? 1.0 : -1.0};
  if (!selects_a_value(op))
    return assemble<double>(ArgMin{}, order);
  if (!empty_is_nan)
    return assemble<double, Scans::yes>(Min{}, order, order);
  // Only the row tells no value from an infinite one.
  return assemble<double, Scans::no>(ArgMin{}, order, [order](const auto& state) {
    return state.row < 0 ? detail::not_a_number : order(state.score);
  });
}

} // namespace

std::unique_ptr<Reducer> make_real_reducer(Op op, const ReducerOptions& options) {
  if (op == Op::sum)
    return assemble<double, Scans::yes>(Sum{}, AsIs{}, AsIs{});
  if (op == Op::product)
    return assemble<double, Scans::yes, Where::host>(Product{}, AsIs{}, AsIs{});
  if (is_extremum(op))
    return make_extremum(op, options.empty_is_nan);
  return make_common<double>(op, options);
}

} // namespace keyfold::dynamic
