// `count`, `nonzero`, `any` and `all` each count some of the values, and the last two then ask
// whether there were any.

#include "runtime/kernels/typed_reducer.hpp"

namespace keyfold::runtime {

using Tally = detail::BoundTo<Sum, std::int64_t>;

/// What a value adds to the tally.
struct Score {
  std::int64_t of_zero;
  std::int64_t of_other;

  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t operator()(const Value& value) const {
    return detail::is_nonzero(value) ? of_other : of_zero;
  }
};

struct Verdict {
  bool of_none;

  KOKKOS_FUNCTION bool operator()(std::int64_t tally) const { return (tally == 0) == of_none; }
  KOKKOS_FUNCTION std::int64_t resume(bool held) const { return held == of_none ? 0 : 1; }
};

using RealTally = OnItems<Tally, double, Score, Kernels::tuned>;

/// For a verdict, whether the tally is above 0. It need not be right beyond that.
template <bool ZeroScores>
struct AnyScored : MemosOf<RealTally> {
  enum class Memo : bool {}; // a store to a plain byte might change anything

  static Memo blank() { return Memo{false}; }
  KEYFOLD_HOST_INLINE static bool absorbs(Memo has_scored, double value, std::int64_t /*row*/) {
    const bool is_zero = detail::bit_cast<std::uint64_t>(value) << 1 == 0;
    return (is_zero == ZeroScores) <= static_cast<bool>(has_scored); // one branch, seldom taken
  }
  static void take(Memo& has_scored, State& tally, double /*value*/, std::int64_t /*row*/) {
    has_scored = Memo{true};
    tally = 1;
  }
};

template <class Visit>
void with_memos(const RealTally& op, const Verdict& /*finish*/, const Visit& visit) {
  if (op.map.of_zero != 0)
    visit(AnyScored<true>{{op}});
  else
    visit(AnyScored<false>{{op}});
}

/// A count need not compare its values with 0.
template <class Visit>
void with_memos(const RealTally& op, const ValueFinish<Tally>& /*finish*/, const Visit& visit) {
  if (op.map.of_zero == op.map.of_other)
    visit(NoMemos<detail::BoundTo<Count, double>>{});
  else
    visit(NoMemos<RealTally>{{op}});
}

template <class T, Kernels Kind>
std::unique_ptr<Reducer> make_tally_of(const ReducerRequest& request) {
  const Op op = request.op;
  const Score score{op == Op::all || op == Op::count ? 1 : 0, op == Op::all ? 0 : 1};
  if (op == Op::all || op == Op::any)
    return assemble<Entry<T>, Kind>(Tally{}, Verdict{op == Op::all}, request, {Scalar::boolean},
                                    score);
  return assemble<Entry<T>, Kind, Kernels::untuned>(Tally{}, ValueFinish<Tally>{}, request,
                                                    {Scalar::int64}, score);
}

// No integer but 0 becomes 0 as a double.
std::unique_ptr<Reducer> make_tally(const ReducerRequest& request) {
  return is_complex(request.type) ? make_tally_of<Complex, Kernels::untuned>(request)
                                  : make_tally_of<double, Kernels::tuned>(request);
}

/// A reader of no array, all of whose items are 1.
struct Ones {
  using Item = std::int8_t;
  using Number = Item;

  Ones(const Values& /*values*/, const ReducerOptions& /*options*/, const std::int64_t* /*order*/,
       Number /*neutral*/) {}

  KOKKOS_FORCEINLINE_FUNCTION const Ones& at(const detail::Position& /*line*/) const {
    return *this;
  }
  KOKKOS_FORCEINLINE_FUNCTION Item load(std::int64_t /*row*/) const { return 1; }
  KOKKOS_FORCEINLINE_FUNCTION const Item* packed() const { return nullptr; }
  bool can_concatenate(const detail::Shape& /*shape*/, std::int64_t /*length*/) const {
    return false;
  }
  void concatenate(std::int64_t /*length*/) {}
};

std::unique_ptr<Reducer> make_row_counter() {
  using Rows = OnItems<detail::BoundTo<Count, Ones::Item>, Ones::Item, AsIs, Kernels::untuned>;
  return std::make_unique<TypedReducer<Rows, Ones, AsIs, Kernels::none>>(
      Rows{}, AsIs{}, ReducerOptions{}, ResultKind{Scalar::int64});
}

} // namespace keyfold::runtime
