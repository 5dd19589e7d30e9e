#include "runtime/kernels/reorder.hpp"

namespace keyfold::runtime {

template <class T>
using RowOfLeast = detail::BoundTo<ArgMin, T>;

struct ReorderMagnitudes {
  ReorderReals reorder;
  KOKKOS_FUNCTION double operator()(const Complex& z) const {
    return reorder(detail::magnitude(z));
  }
};

struct ValueAtRow {
  ReorderReals reorder;
  KOKKOS_FUNCTION double operator()(const RowOfLeast<double>::State& state) const {
    return state.row < 0 ? detail::not_a_number : reorder(state.score);
  }
};

using RowOfReal = OnItems<RowOfLeast<double>, double, ReorderReals, Kernels::tuned>;

/// The least value so far, or NaN while there is none.
struct LeastSoFar : MemosOf<RowOfReal> {
  using Memo = double;

  static Memo blank() { return detail::not_a_number; }
  KEYFOLD_HOST_INLINE bool absorbs(Memo least, double value, std::int64_t /*row*/) const {
    return op.map(value) >= least;
  }
  void take(Memo& least, State& state, double value, std::int64_t row) const {
    if (op.map(value) < least) // which spares a load that would miss the cache
      state = op.lift(value, row);
    else
      add(state, value, row);
    least = detail::is_nan(state.score) ? -INFINITY : state.score;
  }
};

template <class Finish, class Visit>
void with_memos(const RowOfReal& op, const Finish& /*finish*/, const Visit& visit) {
  visit(LeastSoFar{{op}});
}

/// Its states have a row only to tell that they have a value.
struct LeastIfAny : RowOfLeast<double> {};

inline auto to_scatter(const RowOfReal& op, const ValueAtRow& /*finish*/) {
  return OnItems<LeastIfAny, double, ReorderReals, Kernels::tuned>{{}, op.map};
}

} // namespace keyfold::runtime

template <>
struct keyfold::detail::Sharing<keyfold::runtime::LeastIfAny> : SharingTraits {
  using Op = runtime::LeastIfAny;
  using OfValues = Sharing<Extremum<Least, double>>;
  using Cell = OfValues::Cell;

  KOKKOS_FORCEINLINE_FUNCTION static void add(const Op& /*op*/, Cell& cell, Cell& upper,
                                              const Op::State& state, std::int64_t /*place*/) {
    if (state.row >= 0)
      OfValues::add({}, cell, upper, state.score, state.row);
  }
  KOKKOS_FORCEINLINE_FUNCTION static Op::State total(const Op& /*op*/, Cell cell, Cell upper) {
    return {OfValues::total({}, cell, upper), cell == 0 ? -1 : 0};
  }
};

namespace keyfold::runtime {

std::unique_ptr<Reducer> make_row_of_extremum(const ReducerRequest& request) {
  using OfReals = RowOfLeast<double>;
  using OfIntegers = RowOfLeast<std::int64_t>;
  const ResultKind rows{Scalar::int64};
  if (is_complex(request.type))
    return assemble<Entry<Complex>, Kernels::untuned>(
        OfReals{}, OwnFinish<OfReals>{}, request, rows, ReorderMagnitudes{ReorderReals(request)});
  if (is_float(request.type))
    return assemble<Entry<double>, Kernels::tuned>(OfReals{}, OwnFinish<OfReals>{}, request, rows,
                                                   ReorderReals(request));
  return assemble<Entry<std::int64_t>, Kernels::untuned>(OfIntegers{}, OwnFinish<OfIntegers>{},
                                                         request, rows, ReorderIntegers(request));
}

std::unique_ptr<Reducer> make_extremum_or_nan(const ReducerRequest& request) {
  const ReorderReals reorder(request);
  return assemble<Entry<double>, Kernels::tuned>(RowOfLeast<double>{}, ValueAtRow{reorder}, request,
                                                 {Scalar::float64}, reorder);
}

} // namespace keyfold::runtime
