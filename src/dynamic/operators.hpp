#pragma once

// Operators and types of value, as they are named at run time.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace keyfold::dynamic {

enum class Op : std::uint8_t {
  sum,
  product,
  min,
  max,
  argmin,
  argmax,
  all,
  any,
  nonzero,
  count,
  mean,
  var,
  std,
  first,
  last
};

/// In the order of `Op`.
inline constexpr std::array<std::string_view, 15> op_names{
    "sum",     "product", "min",  "max", "argmin", "argmax", "all", "any",
    "nonzero", "count",   "mean", "var", "std",    "first",  "last"};

constexpr std::string_view name_of(Op op) { return op_names[static_cast<std::size_t>(op)]; }

constexpr bool can_scan(Op op) { return op <= Op::max || op == Op::count; }

constexpr bool is_extremum(Op op) { return Op::min <= op && op <= Op::argmax; }

constexpr bool is_statistic(Op op) { return Op::mean <= op && op <= Op::std; }

constexpr bool takes_weights(Op op) { return op == Op::sum || is_statistic(op); }

/// Whether the result is one of the values, and so fits their type.
constexpr bool selects_a_value(Op op) {
  return op == Op::min || op == Op::max || op == Op::first || op == Op::last;
}

/// What values are widened to, and results come as. Only results are boolean.
enum class Type : std::uint8_t { boolean, int64, uint64, float64, complex128 };

constexpr std::size_t size_of(Type type) {
  return type == Type::boolean ? 1 : type == Type::complex128 ? 16 : 8;
}

} // namespace keyfold::dynamic
