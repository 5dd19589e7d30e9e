// `first` and `last`.

#include "runtime/kernels/typed_reducer.hpp"

namespace keyfold::runtime {

/// The last value is the first if all operands change places.
template <class T>
struct EitherEnd : detail::BoundTo<First, T> {
  using Base = detail::BoundTo<First, T>;
  using State = typename Base::State;
  bool is_reversed;

  KOKKOS_FUNCTION State combine(const State& a, const State& b) const {
    return is_reversed ? Base::combine(b, a) : Base::combine(a, b);
  }
};

using RealEnd = OnItems<EitherEnd<double>, double, AsIs, Kernels::untuned>;

/// Whether the first value has been found.
struct FirstFound : MemosOf<RealEnd> {
  enum class Memo : bool {}; // a store to a plain byte might change anything
  static constexpr bool reads_every_value = false;

  static Memo blank() { return Memo{false}; }
  KEYFOLD_HOST_INLINE static bool absorbs(Memo is_found, const double& /*value*/,
                                          std::int64_t /*row*/) {
    return is_found == Memo{true};
  }
  void take(Memo& is_found, State& state, double value, std::int64_t row) const {
    is_found = Memo{true};
    state = op.lift(value, row);
  }
};

/// The latest value. If that is NaN, the state tells whether there is one.
struct LatestValue : MemosOf<RealEnd> {
  using Memo = double;

  static Memo blank() { return detail::not_a_number; }
  KEYFOLD_HOST_INLINE static bool absorbs(Memo& latest, double value, std::int64_t /*row*/) {
    if (detail::is_nan(value))
      return false;
    latest = value;
    return true;
  }
  void take(Memo& latest, State& state, double value, std::int64_t row) const {
    latest = value;
    state = op.lift(value, row);
  }
  void settle(Memo latest, State& state) const {
    if (!detail::is_nan(latest))
      state = op.lift(latest, 0);
  }
};

template <class Finish, class Visit>
void with_memos(const RealEnd& op, const Finish& /*finish*/, const Visit& visit) {
  if (op.op.is_reversed)
    visit(LatestValue{{op}});
  else
    visit(FirstFound{{op}});
}

template <class T>
std::unique_ptr<Reducer> make_end_of(const ReducerRequest& request) {
  const EitherEnd<T> op{{}, request.op == Op::last};
  return assemble<Entry<T>, Kernels::untuned>(op, OwnFinish<EitherEnd<T>>{op}, request,
                                              {widened(request.type)});
}

std::unique_ptr<Reducer> make_end(const ReducerRequest& request) {
  return is_complex(request.type) ? make_end_of<Complex>(request)
         : is_float(request.type) ? make_end_of<double>(request)
                                  : make_end_of<std::int64_t>(request);
}

} // namespace keyfold::runtime
