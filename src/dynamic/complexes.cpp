#include "dynamic/by_type.hpp"
#include "dynamic/families.hpp"

namespace keyfold::dynamic {
namespace {

/// With a sign of -1, the least is the one of the greatest magnitude.
struct Magnitude {
  double sign;
  KOKKOS_FUNCTION double operator()(const Complex& z) const { return detail::magnitude(z) * sign; }
};

template <class Extremum>
std::unique_ptr<Reducer> make_extremum(bool empty_is_nan) {
  return assemble<Complex, Scans::yes, Where::host>(
      Extremum{}, AsIs{}, [empty_is_nan](const auto& state) {
        return empty_is_nan && state.magnitude < 0 ? detail::no_value<Complex>() : state.value;
      });
}

} // namespace

std::unique_ptr<Reducer> make_complex_reducer(Op op, const ReducerOptions& options) {
  if (op == Op::sum)
    return assemble<Complex, Scans::yes>(Sum{}, AsIs{}, AsIs{});
  if (op == Op::product)
    return assemble<Complex, Scans::yes, Where::host>(Product{}, AsIs{}, AsIs{});
  if (op == Op::min)
    return make_extremum<Min>(options.empty_is_nan);
  if (op == Op::max)
    return make_extremum<Max>(options.empty_is_nan);
  if (is_extremum(op))
    return assemble<Complex, Scans::no, Where::host>(ArgMin{},
                                                     Magnitude{op == Op::argmin ? 1.0 : -1.0});
  return make_common<Complex>(op, options);
}

} // namespace keyfold::dynamic
