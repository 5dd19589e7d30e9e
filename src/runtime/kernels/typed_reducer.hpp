#pragma once

// Makes a Reducer of one of the library's operators.
//
// Each kernel costs seconds to compile, so operators share them where that is free at run time. A
// reduction's kernels yield states, and a small one of their own makes results of those. So `var`
// and `std` are one kernel, and `max` is `min` of values whose order has been reversed.

#include "runtime/kernels/readers.hpp"
#include "runtime/kernels/results.hpp"
#include "runtime/kernels/scatter_cpu.hpp"
#include "runtime/kernels/scatter_gpu.hpp"
#include "runtime/reducer.hpp"

#include <keyfold/detail/dispatch/calls.hpp>
#include <keyfold/detail/streaming/row_tiles.hpp>
#include <keyfold/operators.hpp>

namespace keyfold::runtime {

/// Which of the library's kernels an operator gets; see detail/fold/thread_spans.hpp.
enum class Kernels : std::uint8_t { none, untuned, tuned };

struct AsIs {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T operator()(const T& value) const {
    return value;
  }
};

/// A bound operator on the items of a reader, whose results are its states. `Map` turns each value
/// into what the operator takes.
template <class Op, class Item, class Map, Kernels Kind>
struct OnItems {
  using Value = Item;
  using State = typename Op::State;
  using Result = State;
  static constexpr bool commutative = Op::commutative;
  static constexpr bool resumable = true;
  static constexpr bool untuned = Kind != Kernels::tuned;

  Op op;
  Map map;
  std::int64_t first_row = 0;
  const std::int64_t* order = nullptr;

  KOKKOS_FORCEINLINE_FUNCTION State identity() const { return op.identity(); }
  KOKKOS_FORCEINLINE_FUNCTION State combine(const State& a, const State& b) const {
    return op.combine(a, b);
  }
  KOKKOS_FORCEINLINE_FUNCTION State lift(const Item& item, std::int64_t place) const {
    const std::int64_t row = first_row + (order != nullptr ? order[place] : place);
    if constexpr (is_entry<Item>)
      return item.is_valid ? op.lift(map(item.value), row) : op.identity();
    else
      return op.lift(map(item), row);
  }
  KOKKOS_FORCEINLINE_FUNCTION State finish(const State& state) const { return state; }
  KOKKOS_FORCEINLINE_FUNCTION State resume(const State& state) const { return state; }

  template <class Other>
  OnItems<Op, Other, Map, Kind> taking() const {
    return {op, map, first_row, order};
  }
};

/// The same for a scan, whose kernels write results.
template <class Op, class Finish, Kernels Kind>
struct Finishing : Op {
  using Result = std::invoke_result_t<Finish, typename Op::State>;
  static constexpr bool untuned = Kind != Kernels::tuned;
  Finish finisher;

  KOKKOS_FORCEINLINE_FUNCTION Result finish(const typename Op::State& state) const {
    return finisher(state);
  }
};

} // namespace keyfold::runtime

namespace keyfold::detail {

// The library's fast paths, which it would not take for an operator that it does not know.

template <class Op, class Item, runtime::Kernels Kind>
inline constexpr bool is_plain_sum<runtime::OnItems<Op, Item, runtime::AsIs, Kind>> =
    is_plain_sum<Op>&& Kind == runtime::Kernels::tuned;
template <class Op, class Finish, runtime::Kernels Kind>
inline constexpr bool is_plain_sum<runtime::Finishing<Op, Finish, Kind>> =
    is_plain_sum<Op>&& Kind == runtime::Kernels::tuned;

template <Batched Op, class Item, class Map, runtime::Kernels Kind>
struct Batching<runtime::OnItems<Op, Item, Map, Kind>>
    : BatchingOfMember<runtime::OnItems<Op, Item, Map, Kind>, Op> {
  using Outer = runtime::OnItems<Op, Item, Map, Kind>;

  // No operator that has batches here asks for the row.
  template <class Batch>
  KOKKOS_FORCEINLINE_FUNCTION static void add(const Outer& outer, Batch& batch, const Item& item,
                                              std::int64_t row) {
    if constexpr (!runtime::is_entry<Item>)
      Batching<Op>::add(outer.op, batch, item, row);
    else if (item.is_valid)
      Batching<Op>::add(outer.op, batch, outer.map(item.value), row);
  }

  template <class Rows>
  KOKKOS_FORCEINLINE_FUNCTION static auto fold(const Outer& outer, const Rows& rows) {
    if constexpr (runtime::is_entry<Item>)
      return fold_row_by_row(outer, rows);
    else
      return Batching<Op>::fold(outer.op, rows);
  }
};

} // namespace keyfold::detail

namespace keyfold::runtime {

template <class Op, class Lines, class Output>
auto make_pass(const Op& op, const Lines& lines, const Output& output, const Array& numbers,
               const detail::Cuts& cuts) {
  return detail::Pass<Op, Lines, Output>{
      op,  lines, output, shape_of(numbers), axes_of(numbers).lines_are_adjacent(numbers.layout()),
      cuts};
}

template <class State>
detail::BoundaryCarries<State> typed(const BoundaryTails& boundary) {
  using Tail = detail::Tail<State>;
  return {static_cast<const Tail*>(boundary.incoming), static_cast<Tail*>(boundary.head),
          static_cast<Tail*>(boundary.tail)};
}

template <class Op, class Lines>
void reduce_lines_with(const Op& op, const Lines& lines, const Array& numbers,
                       const detail::Grouping& grouping, const Array& states, bool accumulate,
                       const BoundaryTails& boundary) {
  using State = typename Op::State;
  const detail::Sink<detail::Lines<State>> sink{.out = lines_of<State>(states, numbers),
                                                .group_of_piece = grouping.group_of_piece,
                                                .accumulate = accumulate};
  auto pass = make_pass(op, lines, sink, numbers, grouping.cuts);
  pass.shape.length = grouping.rows;
  detail::reduce_groups(Exec(), pass, grouping, typed<State>(boundary));
}

template <class Op, class Lines, class Output>
void scan_lines_with(const Op& op, const Lines& lines, const Array& numbers,
                     const detail::Grouping& grouping, const Output& out, bool writes,
                     bool exclusive, const BoundaryTails& tails) {
  const auto boundary = typed<typename Op::State>(tails);
  auto pass = make_pass(op, lines, out, numbers, grouping.cuts);
  if (pass.shape.length == 0 || pass.shape.lines == 0)
    return;
  const Exec exec;
  detail::begin_scan(exec, pass, boundary.any(), grouping.workspace);
  if (writes)
    detail::finish_scan(exec, pass, exclusive, boundary);
  else
    detail::join_carries<false>(exec, pass, boundary);
}

/// All of a Reducer but the ways to finish and to scan. `Op` is an OnItems, and `Reader` is its
/// AnyLines.
template <class Op, class Reader>
class StateReducer : public Reducer {
public:
  using State = typename Op::State;
  using Number = typename Reader::Number;

  StateReducer(const Op& op, const ReducerOptions& options, const Number& neutral, Scalar results)
      : Reducer({sizeof(State), alignof(State), sizeof(detail::Tail<State>)}, results),
        op_(op),
        options_(options),
        neutral_(neutral) {}

  bool states_are(Scalar /*type*/) const override { return false; }
  void check() const override {}

  void reduce(const Values& values, const detail::Grouping& grouping, const Array& states,
              bool accumulate, const BoundaryTails& boundary,
              const std::int64_t* order) const override {
    reduce_lines_with(on(values, order), reader(values, order), values.numbers, grouping, states,
                      accumulate, boundary);
  }

  TileFold tile_fold([[maybe_unused]] const Values& values) const final {
    if constexpr (detail::tuning<Exec>.team_tiles) {
      return {};
    } else {
      const auto fold_with = [&](const auto& op, const auto& lines) -> TileFold {
        return [pass = make_pass(op, lines, nullptr, values.numbers, {})](
                   const detail::RowTile& tile) { detail::fold_tile(pass, tile); };
      };
      // If no value can be left out, entries would only be copied and tested for nothing.
      if constexpr (std::is_same_v<typename Op::Value, Entry<double>> && !Op::untuned)
        if (values.missing == nullptr && options_.nan.kind != NanPolicy::Kind::skip)
          return fold_with(on(values).template taking<double>(),
                           AnyLines<double>(values, options_, nullptr, 0));
      return fold_with(on(values), reader(values));
    }
  }

  void join(const detail::StateJoin& join) const final { detail::join_states(Exec(), op_, join); }

  void clear_tails(std::span<std::byte> tails) const final {
    const detail::Tail<State> none{op_.identity(), false};
    for (std::size_t at = 0; at < tails.size(); at += sizeof none)
      std::memcpy(&tails[at], &none, sizeof none);
  }

  void join_tails(std::span<std::byte> lower, std::span<const std::byte> higher) const final {
    detail::Tail<State> a;
    detail::Tail<State> b;
    for (std::size_t at = 0; at < lower.size(); at += sizeof a) {
      std::memcpy(static_cast<void*>(&a), &lower[at], sizeof a);
      std::memcpy(static_cast<void*>(&b), &higher[at], sizeof b);
      a = detail::JoinTails<Op>{op_}.combine(a, b);
      std::memcpy(&lower[at], &a, sizeof a);
    }
  }

protected:
  Op on(const Values& values, const std::int64_t* order = nullptr) const {
    return {op_.op, op_.map, values.first_row, order};
  }

  Reader reader(const Values& values, const std::int64_t* order = nullptr) const {
    return {values, options_, order, neutral_};
  }

  Op op_;
  ReducerOptions options_;

private:
  Number neutral_;
};

/// What a Reducer's results are.
struct ResultKind {
  Scalar type;
  bool saturates = false; ///< See ResultLines.
};

/// The operator that a GPU scatters with. Where the results need less than all of a state, an
/// overload may give one whose cells threads can share.
template <class Op, class Finish>
Op to_scatter(const Op& op, const Finish& /*finish*/) {
  return op;
}

template <class Op, class Reader, class Finish, Kernels Scans>
class TypedReducer : public StateReducer<Op, Reader> {
public:
  using Result = std::invoke_result_t<Finish, typename Op::State>;

  TypedReducer(const Op& op, const Finish& finish, const ReducerOptions& options,
               const ResultKind& results, const typename Reader::Number& neutral = {})
      : StateReducer<Op, Reader>(op, options, neutral, results.type),
        finish_(finish),
        saturates_(results.saturates) {}

  void scan([[maybe_unused]] const Values& values,
            [[maybe_unused]] const detail::Grouping& grouping, [[maybe_unused]] const Array* out,
            [[maybe_unused]] bool exclusive,
            [[maybe_unused]] const BoundaryTails& boundary) const override {
    detail::require(Scans != Kernels::none, "this operator cannot scan");
    if constexpr (Scans != Kernels::none)
      scan_lines_with(
          Finishing<Op, Finish, Scans>{this->on(values), finish_}, this->reader(values),
          values.numbers, grouping,
          ResultLines<Result>(out != nullptr ? *out : Array{}, values.numbers, saturates_),
          out != nullptr, exclusive, boundary);
  }

  bool scatter([[maybe_unused]] const Values& values, [[maybe_unused]] const ScatterWork& work,
               [[maybe_unused]] const detail::StateTable& states) const final {
    using Number = typename Reader::Number;
    if constexpr (scatters) {
      if (values.missing != nullptr || this->options_.weighted)
        return false;
      // The kernels skip NaN themselves, so that the reader can hand over an array as it lies.
      ReducerOptions reading = this->options_;
      const bool skips_nan = reading.nan.kind == NanPolicy::Kind::skip;
      if (skips_nan)
        reading.nan = {};
      const AnyLines<Number> numbers(values, reading, nullptr, 0);
      const auto op = this->on(values).template taking<Number>();
      if constexpr (detail::tuning<Exec>.team_tiles) {
        return numbers.form != AnyLines<Number>::Form::other &&
               scatter_on_gpu(to_scatter(op, finish_), values.numbers, skips_nan, work, states);
      } else {
        if (!suits_line_by_line(values.numbers))
          return false;
        with_memos(op, finish_, [&](const auto& memos) {
          scatter_on_cpu(memos, numbers, shape_of(values.numbers), skips_nan, work, states);
        });
        return true;
      }
    } else {
      return false;
    }
  }

  void finish(const detail::StateTable& states, std::size_t line_bytes, const Array& out,
              bool accumulate) const final {
    const detail::Shape shape = shape_of(out);
    detail::launch_range(
        "keyfold::states::finish", Exec(), shape.length * shape.lines,
        FinishStates<Op, Finish>{this->op_, finish_, states, static_cast<std::int64_t>(line_bytes),
                                 ResultLines<Result>(out, out, saturates_), shape,
                                 axes_of(out).lines_are_adjacent(out.layout()), accumulate});
  }

private:
  /// The usual operators on real numbers, which are worth the time to compile it.
  static constexpr bool scatters =
      (std::is_same_v<Reader, AnyLines<double>> ||
       std::is_same_v<Reader, AnyLines<Entry<double>>> ||
       std::is_same_v<Reader, AnyLines<std::int64_t>> ||
       std::is_same_v<Reader, AnyLines<Entry<std::int64_t>>>)&&sizeof(typename Op::State) <= 40 &&
      !detail::Batched<Op>;

  Finish finish_;
  bool saturates_;
};

/// The operator's own way to finish.
template <class Op>
struct OwnFinish {
  Op op;
  KOKKOS_FORCEINLINE_FUNCTION typename Op::Result
  operator()(const typename Op::State& state) const {
    return op.finish(state);
  }
};

/// The same where a result is a value like the others, of which `map` is its own inverse.
template <class Op, class Map = AsIs>
struct ValueFinish {
  Op op;
  Map map{};

  KOKKOS_FORCEINLINE_FUNCTION typename Op::Result
  operator()(const typename Op::State& state) const {
    return map(op.finish(state));
  }
  KOKKOS_FORCEINLINE_FUNCTION typename Op::State resume(const typename Op::Result& held) const {
    return op.lift(map(held), 0);
  }
};

/// A Reducer of a bound operator on `Item`s, which are what AnyLines reads.
template <class Item, Kernels Reductions, Kernels Scans = Kernels::none, class Op, class Finish,
          class Map = AsIs>
std::unique_ptr<Reducer> assemble(const Op& op, const Finish& finish, const ReducerOptions& options,
                                  const ResultKind& results, const Map& map = {},
                                  const typename AnyLines<Item>::Number& neutral = {}) {
  using Mapped = OnItems<Op, Item, Map, Reductions>;
  return std::make_unique<TypedReducer<Mapped, AnyLines<Item>, Finish, Scans>>(
      Mapped{op, map}, finish, options, results, neutral);
}

/// The widest type of the same kind, in which bool counts as signed.
inline Scalar widened(Scalar type) {
  return is_complex(type)    ? Scalar::complex128
         : is_float(type)    ? Scalar::float64
         : is_unsigned(type) ? Scalar::uint64
                             : Scalar::int64;
}

std::unique_ptr<Reducer> make_reproducible(const ReducerRequest& request);

} // namespace keyfold::runtime
