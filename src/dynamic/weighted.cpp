// Sums and statistics of values that come paired with weights. Integers have become doubles.

#include "dynamic/by_type.hpp"
#include "dynamic/typed_reducer.hpp"

namespace keyfold::dynamic {
namespace {

using Real = Weighted<double>;

double root_if(Op op, double variance) { return op == Op::std ? std::sqrt(variance) : variance; }

template <class Value, Where Runs>
std::unique_ptr<Reducer> make(Op op) {
  if (op == Op::sum)
    return assemble<Value, Scans::yes, Where::host>(Sum{}, AsIs{}, AsIs{});
  if (op == Op::mean)
    return assemble<Value, Scans::no, Runs>(Mean{});
  const auto var = detail::bind<Value>(Var{});
  return assemble<Value, Scans::no, Runs>(
      Var{}, AsIs{}, [op, var](const auto& state) { return root_if(op, var.finish(state)); });
}

std::unique_ptr<Reducer> make_periodic(Op op, double period, std::int64_t ddof) {
  if (op == Op::mean)
    return assemble<Real, Scans::no, Where::host>(Periodic{Mean{}, period});
  const Periodic spread{Var{}, period};
  const auto finish = [op, ddof, var = detail::bind<Real>(spread)](const auto& state) {
    if (ddof == 0)
      return root_if(op, var.finish(state));
    const double count = state.offsets.weight; // since all weights are 1
    const double freedom = count - static_cast<double>(ddof);
    return freedom > 0 ? root_if(op, var.finish(state) * count / freedom) : detail::not_a_number;
  };
  return assemble<Real, Scans::no, Where::host>(spread, AsIs{}, finish);
}

} // namespace

std::size_t weighted_size_of(Type type) {
  return type == Type::complex128 ? sizeof(Weighted<Complex>) : sizeof(Real);
}

std::unique_ptr<Reducer> make_weighted_reducer(Op op, bool is_complex,
                                               const ReducerOptions& options) {
  detail::require(takes_weights(op), name_of(op), " takes no weights");
  if (options.period)
    return make_periodic(op, *options.period, options.ddof);
  return is_complex ? make<Weighted<Complex>, Where::host>(op) : make<Real, Where::kernels>(op);
}

} // namespace keyfold::dynamic
