#pragma once

// Makes a Reducer of an operator of the library.
//
// Each kernel costs seconds to compile, so operators share them where that is free at run time.
// A kernel is made for a monoid and a way of reading values; it yields states, and what makes a
// result of a state is host code. So `var` and `std` are one kernel, and `max` is `min` in reverse.

#include "dynamic/host_loops.hpp"
#include "dynamic/reducer.hpp"
#include "dynamic/storage.hpp"

#include <keyfold/operators.hpp>
#include <keyfold/reduce.hpp>
#include <keyfold/reduce_many.hpp>
#include <keyfold/scan.hpp>

#include <algorithm>
#include <cmath>

namespace keyfold::dynamic {

using Complex = Kokkos::complex<double>;

/// Gives values to the operator as they are. As a way to finish: the state is the result.
struct AsIs {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T operator()(const T& value) const {
    return value;
  }
};

/// Tells which values of a window are skipped.
class SkipMark {
public:
  explicit SkipMark(std::optional<std::uint64_t> bits = {})
      : mark_(bits ? detail::bit_cast<double>(*bits) : detail::not_a_number) {}

  bool is_off() const { return std::isnan(mark_); }

  KOKKOS_FORCEINLINE_FUNCTION bool marks(double value) const { return value == mark_; }
  KOKKOS_FORCEINLINE_FUNCTION bool marks(const Complex& z) const { return z.real() == mark_; }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION bool marks(const Weighted<T>& row) const {
    return marks(row.value);
  }

  // Compared as a double, since NaN then turns the mark off at no cost.
  KOKKOS_FORCEINLINE_FUNCTION bool marks(std::int64_t bits) const {
    return detail::bit_cast<double>(bits) == mark_;
  }

private:
  double mark_;
};

/// A bound operator on one window: it has no finish, counts rows in the whole input, and skips.
template <class Bound, class Read>
struct OnWindow {
  using State = typename Bound::State;
  static constexpr bool commutative = Bound::commutative;

  Bound op;
  Read read;
  SkipMark skip{};
  std::int64_t first_row = 0;

  KOKKOS_FORCEINLINE_FUNCTION State identity() const { return op.identity(); }
  KOKKOS_FORCEINLINE_FUNCTION State combine(const State& a, const State& b) const {
    return op.combine(a, b);
  }
  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION State lift(const Value& value, std::int64_t row) const {
    return skip.marks(value) ? op.identity() : lift_unmarked(value, row);
  }
  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION State lift_unmarked(const Value& value, std::int64_t row) const {
    return op.lift(read(value), first_row + row);
  }
};

using RealSum = OnWindow<decltype(detail::bind<double>(Sum{})), AsIs>;

template <class T>
constexpr Type type_of() {
  return std::is_same_v<T, bool>            ? Type::boolean
         : std::is_same_v<T, std::int64_t>  ? Type::int64
         : std::is_same_v<T, std::uint64_t> ? Type::uint64
         : std::is_same_v<T, double>        ? Type::float64
                                            : Type::complex128;
}

/// Whether to compile the kernels for scans.
enum class Scans : std::uint8_t { no, yes };

/// Operators that are seldom used run in plain loops on the host, which compile in no time.
enum class Where : std::uint8_t { kernels, host };

/// All of a Reducer but the way to finish.
template <class Value, class Monoid, Scans WithScans, Where Runs>
class Folder : public Reducer {
public:
  using State = typename Monoid::State;

  explicit Folder(const Monoid& op) : op_(op) {}

  std::size_t state_bytes() const final { return sizeof(State); }

  std::byte* fold(Stage& stage) const final {
    Stage::Storage& s = stage.storage();
    const TwinBuffer& room = s.reserve_states(s.pieces.size(), sizeof(State));
    if constexpr (Runs == Where::host) {
      loops(s).fold(s.pieces, room.on_host());
    } else {
      s.plan();
      const auto [values, op] = for_kernels(s);
      const auto states = view_states(room, s.values.extents, s.pieces.size());
      if (s.has_whole_lines())
        reduce_many(s.exec, values, states, op, {.axis = 1}, s.workspace);
      else
        reduce(s.exec, s.segments, values, states, op, {.axis = 1});
      room.download(s.exec, states.size() * sizeof(State));
    }
    return room.on_host();
  }

  std::byte* scan(Stage& stage, [[maybe_unused]] bool exclusive) const final {
    detail::require(WithScans == Scans::yes, "this operator cannot scan");
    Stage::Storage& s = stage.storage();
    const TwinBuffer& room = s.reserve_states(s.values.extents.rows, sizeof(State));
    if constexpr (WithScans == Scans::yes && Runs == Where::host) {
      loops(s).scan(s.pieces, exclusive, room.on_host());
    } else if constexpr (WithScans == Scans::yes) {
      s.plan();
      const auto [values, op] = for_kernels(s);
      const auto states = view_states(room, s.values.extents, s.values.extents.rows);
      const ScanOptions options{.axis = 1, .exclusive = exclusive};
      if (s.has_whole_lines())
        scan_many(s.exec, values, states, op, options, s.workspace);
      else
        keyfold::scan(s.exec, s.segments, values, states, op, options);
      room.download(s.exec, states.size() * sizeof(State));
    }
    return room.on_host();
  }

  void scatter(Stage& stage, const Targets& targets) const final {
    loops(stage.storage()).scatter(targets);
  }

  void clear(std::byte* states, std::int64_t count) const final {
    std::fill_n(reinterpret_cast<State*>(states), count, op_.identity());
  }

  void prepend(const std::byte* earlier, std::byte* later, std::int64_t rows,
               std::int64_t inner) const final {
    const auto* first = reinterpret_cast<const State*>(earlier);
    auto* states = reinterpret_cast<State*>(later);
    if (inner == 1) {
      const State carry = *first;
      for (std::int64_t row = 0; row < rows; ++row)
        states[row] = op_.combine(carry, states[row]);
      return;
    }
    for (std::int64_t row = 0; row < rows; ++row, states += inner)
      for (std::int64_t i = 0; i < inner; ++i)
        states[i] = op_.combine(first[i], states[i]);
  }

  void append(std::byte* bytes, std::int64_t count, Stage& stage, std::int64_t first) const final {
    Stage::Storage& s = stage.storage();
    const Monoid op = on(s.values);
    const Extents& extents = s.values.extents;
    const auto* values = s.values_on_host<Value>() + first;
    auto* states = reinterpret_cast<State*>(bytes);
    for (std::int64_t i = 0; i < count; ++i)
      states[i] = op.combine(states[i], op.lift(values[i], first / extents.inner % extents.rows));
  }

private:
  Monoid on(const Values& window) const {
    return {op_.op, op_.read, SkipMark(window.skip_mark), window.first_row};
  }

  // The library has vector code for a plain sum, which a test for skipped values would turn off.
  auto for_kernels(Stage::Storage& s) const {
    if constexpr (std::is_same_v<Monoid, RealSum>)
      return std::make_pair(s.view_zeroed_values(), Sum{});
    else
      return std::make_pair(s.view_values<Value>(), on(s.values));
  }

  static Window<State> view_states(const TwinBuffer& room, Extents extents, std::int64_t rows) {
    return Window<State>(reinterpret_cast<State*>(room.on_device()), extents.outer, rows,
                         extents.inner);
  }

  HostLoops<Value, Monoid> loops(Stage::Storage& s) const {
    return {on(s.values), s.values_on_host<Value>(), s.values.extents};
  }

  Monoid op_;
};

template <class Base, class Finish>
class Finished final : public Base {
public:
  using State = typename Base::State;
  using Result = std::invoke_result_t<Finish, State>;

  template <class Monoid>
  Finished(const Monoid& op, const Finish& finish) : Base(op), finish_(finish) {}

  Type result_type() const override { return type_of<Result>(); }

  const void* finish(const std::byte* bytes, std::int64_t count, void* room) const override {
    if (std::is_same_v<Finish, AsIs>)
      return bytes;
    const auto* states = reinterpret_cast<const State*>(bytes);
    std::transform(states, states + count, static_cast<Result*>(room), finish_);
    return room;
  }

private:
  Finish finish_;
};

/// `op` takes what `read` makes of each Value, and `finish` makes a result of its state.
template <class Value, Scans WithScans, Where Runs = Where::kernels, class Op, class Read,
          class Finish>
std::unique_ptr<Reducer> assemble(const Op& op, const Read& read, const Finish& finish) {
  const auto bound = detail::bind<std::invoke_result_t<Read, Value>>(op);
  using Monoid = OnWindow<std::remove_const_t<decltype(bound)>, Read>;
  return std::make_unique<Finished<Folder<Value, Monoid, WithScans, Runs>, Finish>>(
      Monoid{bound, read}, finish);
}

/// The same, finished as the operator itself would.
template <class Value, Scans WithScans = Scans::no, Where Runs = Where::kernels, class Op,
          class Read = AsIs>
std::unique_ptr<Reducer> assemble(const Op& op, const Read& read = {}) {
  const auto bound = detail::bind<std::invoke_result_t<Read, Value>>(op);
  return assemble<Value, WithScans, Runs>(
      op, read, [bound](const auto& state) { return bound.finish(state); });
}

} // namespace keyfold::dynamic
