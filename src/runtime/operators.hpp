#pragma once

// The operators that can be named at run time, with one row for each.

#include "runtime/array.hpp"

#include <memory>
#include <string_view>

namespace keyfold::runtime {

/// In the order of `operator_table`.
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
  last,
  top,
  bottom,
  argtop,
  argbottom,
  cov,
  corr,
  quantile,
  nunique
};

struct NanPolicy {
  enum class Kind : std::uint8_t { propagate, skip, replace };
  Kind kind = Kind::propagate;
  double replacement = 0;
};

struct ReducerOptions {
  NanPolicy nan{};
  std::int64_t ddof = 0;
  /// For sums and statistics: the values come with weights.
  bool weighted = false;
  /// For statistics of real values: the length of the box.
  std::optional<double> period{};
  /// For sums and statistics that round: the same bits in any order. Not for scans.
  bool reproducible = false;
  /// The float min or max of no values is NaN and not infinite. Slower, and not for scans.
  bool empty_is_nan = false;
  /// An integer sum that does not fit wraps, and is no error.
  bool wraps = false;
  /// Results go to float32. A plain sum of float32 is then taken in float32, and a reproducible
  /// result is rounded once.
  bool single_precision = false;
  /// For `top` and its like: how many values each result has, from 1 to `most_places`.
  int places = 1;
};

inline constexpr int most_places = 1024;

class Reducer;

/// What a factory is asked for.
struct ReducerRequest : ReducerOptions {
  Op op;
  Scalar type; ///< Of the values.
};

// Each has a source file of its own in kernels/.
std::unique_ptr<Reducer> make_sum(const ReducerRequest& request);
std::unique_ptr<Reducer> make_product(const ReducerRequest& request);
std::unique_ptr<Reducer> make_extremum(const ReducerRequest& request);
std::unique_ptr<Reducer> make_row_of_extremum(const ReducerRequest& request);
std::unique_ptr<Reducer> make_tally(const ReducerRequest& request);
std::unique_ptr<Reducer> make_statistic(const ReducerRequest& request);
std::unique_ptr<Reducer> make_end(const ReducerRequest& request);
std::unique_ptr<Reducer> make_best(const ReducerRequest& request);
std::unique_ptr<Reducer> make_co_moment(const ReducerRequest& request);

struct OperatorRow {
  enum Property : std::uint16_t {
    scans = 1,
    accumulates = 2,     ///< Its result is enough to go on from.
    weighs = 4,          ///< It takes weights.
    statistic = 8,       ///< It takes a period.
    selects_value = 16,  ///< Its result is one of the values, and so fits their type.
    finds_row = 32,      ///< Its result is the index of one.
    needs_order = 64,    ///< Its result depends on the order of the rows.
    ranks = 128,         ///< It takes a number of places, and its results have so many.
    pairs = 256,         ///< It takes a partner for each value.
    divides = 512,       ///< It takes a ddof.
    ignores_zeros = 1024 ///< A value of 0 leaves its result as it is.
  };

  std::string_view name;
  std::unique_ptr<Reducer> (*make)(const ReducerRequest&); ///< Null if it takes a Selector.
  int properties = 0;
};

inline constexpr auto operator_table = [] {
  using enum OperatorRow::Property;
  return std::to_array<OperatorRow>({
      {"sum", make_sum, scans | accumulates | weighs | ignores_zeros},
      {"product", make_product, scans | accumulates},
      {"min", make_extremum, scans | accumulates | selects_value},
      {"max", make_extremum, scans | accumulates | selects_value},
      {"argmin", make_row_of_extremum, finds_row | needs_order},
      {"argmax", make_row_of_extremum, finds_row | needs_order},
      {"all", make_tally, accumulates},
      {"any", make_tally, accumulates | ignores_zeros},
      {"nonzero", make_tally, accumulates | ignores_zeros},
      {"count", make_tally, scans | accumulates},
      {"mean", make_statistic, weighs | statistic},
      {"var", make_statistic, weighs | statistic | divides},
      {"std", make_statistic, weighs | statistic | divides},
      {"first", make_end, selects_value | needs_order},
      {"last", make_end, selects_value | needs_order},
      {"top", make_best, ranks | selects_value},
      {"bottom", make_best, ranks | selects_value},
      {"argtop", make_best, ranks | finds_row | needs_order},
      {"argbottom", make_best, ranks | finds_row | needs_order},
      {"cov", make_co_moment, pairs | weighs | divides},
      {"corr", make_co_moment, pairs},
      {"quantile", nullptr},
      {"nunique", nullptr},
  });
}();

constexpr const OperatorRow& row_of(Op op) { return operator_table[static_cast<std::size_t>(op)]; }
constexpr std::string_view name_of(Op op) { return row_of(op).name; }

constexpr bool has(Op op, OperatorRow::Property wanted) {
  return (row_of(op).properties & wanted) != 0;
}
constexpr bool can_scan(Op op) { return has(op, OperatorRow::scans); }
constexpr bool can_accumulate(Op op) { return has(op, OperatorRow::accumulates); }
constexpr bool takes_weights(Op op) { return has(op, OperatorRow::weighs); }
constexpr bool is_statistic(Op op) { return has(op, OperatorRow::statistic); }
constexpr bool selects_a_value(Op op) { return has(op, OperatorRow::selects_value); }
constexpr bool finds_a_row(Op op) { return has(op, OperatorRow::finds_row); }
constexpr bool needs_row_order(Op op) { return has(op, OperatorRow::needs_order); }
constexpr bool has_places(Op op) { return has(op, OperatorRow::ranks); }
constexpr bool takes_pairs(Op op) { return has(op, OperatorRow::pairs); }
constexpr bool takes_ddof(Op op) { return has(op, OperatorRow::divides); }
/// It has no state of a fixed size, but needs all the values of a group.
constexpr bool needs_all_values(Op op) { return op == Op::quantile || op == Op::nunique; }

} // namespace keyfold::runtime
