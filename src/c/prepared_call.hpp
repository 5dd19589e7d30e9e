#pragma once

// The steps that the verbs which take an operator have in common.

#include "c/handles.hpp"
#include "c/operation.hpp"

namespace keyfold::c {

/// The arguments of a reduction or scan, once they are checked and kernels can reach them.
struct PreparedCall {
  Operation operation{};
  const runtime::ChosenReducer* reducer = nullptr; ///< null if the operator needs all values
  runtime::Values values{};
  runtime::Array out{};          ///< as the caller gave it, with a line for each place
  runtime::Array first_places{}; ///< the same as the run-time layer takes it

  runtime::ReduceArguments to_reduce() const {
    return {*reducer, values, first_places, operation.accumulate};
  }

  runtime::SelectArguments to_select() const {
    return {values.numbers, operation.request.nan, operation.fractions, first_places};
  }

  /// From a row for each line of values to one row of all lines.
  void turn_results() {
    std::swap(first_places.extents.sizes[0], first_places.extents.sizes[1]);
    std::swap(first_places.strides[0], first_places.strides[1]);
  }
};

/// What an output may share with the values.
enum class Overlap { none, same_items, any };

/// How the verbs that take an operator differ.
struct CallRules {
  const char* call;
  bool is_scan;
  Overlap overlap;
};

/// Checks all but the shapes of `values` and `out`.
Operation check_call(const CallRules& rules, const GivenOperation& given, const Argument& values,
                     const Argument& out);

PreparedCall reach_arguments(const CallRules& rules, CallResources& resources, Operation operation,
                             const Argument& values, const Argument& out);

/// Does not communicate. `check_shapes(values, out, places)` knows what the verb makes of what.
template <class CheckShapes>
PreparedCall prepare(const CallRules& rules, CallResources& resources,
                     const keyfold_array& given_values, const keyfold_array& given_out,
                     const GivenOperation& given, const CheckShapes& check_shapes) {
  const Argument values(rules.call, "values", given_values, resources.place);
  const Argument out(rules.call, "out", given_out, resources.place);
  Operation operation = check_call(rules, given, values, out);
  check_shapes(values, out, operation.places());
  return reach_arguments(rules, resources, std::move(operation), values, out);
}

/// Refuses an argument whose `rows` along the axis that is named do not fit the plan.
void check_rows(const char* call, const keyfold_plan& plan, const char* name, std::int64_t rows,
                const char* axis);

/// The lines of an output whose results have so many places each.
std::int64_t lines_for_places(const char* call, std::int64_t lines, std::int64_t places);

/// Hands the results to the caller, and waits.
void deliver(CallResources& resources);
void deliver(CallResources& resources, const PreparedCall& prepared);

} // namespace keyfold::c
