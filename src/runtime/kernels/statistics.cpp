// `mean`, `var` and `std`. Integers are read as doubles, except for the spread of those of 64 bits.

#include "runtime/kernels/moment_tables.hpp"
#include "runtime/kernels/typed_reducer.hpp"

namespace keyfold::runtime {

/// The statistic's own result, or the square root of a variance.
template <class Statistic>
struct FinishStatistic {
  Statistic statistic;
  Op op;

  KOKKOS_FUNCTION auto operator()(const typename Statistic::State& state) const {
    const auto result = statistic.finish(state);
    if constexpr (detail::Complex<decltype(result)>)
      return result;
    else
      return op == Op::std ? ::sqrt(result) : result;
  }
};

template <class Statistic, class Value>
struct FinishStatistic<Rescaling<Statistic, Value>> {
  Rescaling<Statistic, Value> rescaling;
  Op op;

  KOKKOS_FUNCTION auto operator()(const typename Rescaling<Statistic, Value>::State& state) const {
    return rescaling.finish_by(FinishStatistic<Statistic>{rescaling.statistic, op},
                               op == Op::var ? 2 : 1, state);
  }
};

/// Moves the bits of unsigned integers into the range of int64, which keeps their spread.
struct ShiftIntegers {
  std::int64_t flipped;

  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION Value operator()(Value row) const {
    detail::value_of(row) ^= flipped;
    return row;
  }
};

template <class Value, Kernels Kind, class Statistic, class Map = AsIs>
std::unique_ptr<Reducer> assemble_statistic(const Statistic& statistic,
                                            const ReducerRequest& request, const Map& map = {}) {
  const bool gives_complex = request.op == Op::mean && is_complex(request.type);
  return assemble<Entry<Value>, Kind>(detail::bind<Value>(statistic),
                                      FinishStatistic<Statistic>{statistic, request.op}, request,
                                      {gives_complex ? Scalar::complex128 : Scalar::float64}, map);
}

template <class Value, class Generic>
auto monoid_of(const Generic& op) {
  return detail::bind<Value>(op).op;
}

template <class Value, Kernels Kind>
std::unique_ptr<Reducer> make_rescaling(const ReducerRequest& request) {
  const auto make = [&]<class Statistic>(const Statistic& statistic) {
    return assemble_statistic<Value, Kind>(Rescaling<Statistic, Value>{statistic}, request);
  };
  return request.op == Op::mean ? make(monoid_of<Value>(Mean{}))
                                : make(monoid_of<Value>(Var{request.ddof}));
}

template <class Value>
std::unique_ptr<Reducer> make_periodic(const ReducerRequest& request) {
  const auto make = [&](const auto& op) {
    return assemble_statistic<Value, Kernels::untuned>(
        monoid_of<Value>(Periodic{op, request.period.value()}), request);
  };
  return request.op == Op::mean ? make(Mean{}) : make(Var{request.ddof});
}

template <class Value>
std::unique_ptr<Reducer> make_integer_spread(const ReducerRequest& request) {
  return assemble_statistic<Value, Kernels::untuned>(
      monoid_of<Value>(Var{request.ddof}), request,
      ShiftIntegers{is_unsigned(request.type) ? INT64_MIN : 0});
}

std::unique_ptr<Reducer> make_statistic(const ReducerRequest& request) {
  const bool is_weighted = request.weighted;
  if (request.reproducible)
    return make_reproducible(request);
  if (request.period)
    return is_weighted ? make_periodic<Weighted<double>>(request) : make_periodic<double>(request);
  if (is_complex(request.type))
    return is_weighted ? make_rescaling<Weighted<Complex>, Kernels::untuned>(request)
                       : make_rescaling<Complex, Kernels::untuned>(request);
  if (request.op != Op::mean && (request.type == Scalar::int64 || request.type == Scalar::uint64))
    return is_weighted ? make_integer_spread<Weighted<std::int64_t>>(request)
                       : make_integer_spread<std::int64_t>(request);
  if (is_weighted)
    return make_rescaling<Weighted<double>, Kernels::untuned>(request);
  // The sum of narrower numbers cannot overflow, so their mean needs no test for that.
  if (request.op == Op::mean && request.type != Scalar::float64)
    return assemble_statistic<double, Kernels::tuned>(monoid_of<double>(Mean{}), request);
  return make_rescaling<double, Kernels::tuned>(request);
}

} // namespace keyfold::runtime
