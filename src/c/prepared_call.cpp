#include "c/prepared_call.hpp"

#include "runtime/plans/arrays/convert.hpp"

namespace keyfold::c {
namespace {

bool overlaps_freely(const CallRules& rules, const Operation& operation) {
  return rules.overlap == Overlap::any && !operation.accumulate;
}

} // namespace

Operation check_call(const CallRules& rules, const GivenOperation& given, const Argument& values,
                     const Argument& out) {
  Operation operation = read_operation(rules.call, given, rules.is_scan, values, out);
  out.require_distinct_items();
  require(overlaps_freely(rules, operation) ||
              (rules.overlap == Overlap::same_items && out.layout() == values.layout()) ||
              !may_overlap(values.layout(), out.layout()),
          rules.call, ": out overlaps values");
  return operation;
}

PreparedCall reach_arguments(const CallRules& rules, CallResources& resources, Operation operation,
                             const Argument& values, const Argument& out) {
  const auto reach_operand = [&](const char* name, const keyfold_array& given,
                                 runtime::Mirror& mirror) {
    const Argument operand(rules.call, name, given, resources.place);
    operand.require_shape(values.rows(), operand.lines() == 1 ? 1 : values.lines());
    require(overlaps_freely(rules, operation) || !may_overlap(operand.layout(), out.layout()),
            rules.call, ": out overlaps ", name);
    runtime::Array reached = operand.reach(mirror, true);
    if (operand.lines() == 1) {
      reached.extents.sizes[1] = values.lines();
      reached.strides[1] = 0;
    }
    return reached;
  };
  PreparedCall prepared;
  if (!needs_all_values(operation.request.op))
    prepared.reducer = &resources.reducers.find(operation.request);
  if (operation.weights != nullptr)
    prepared.values.weights = reach_operand("weights", *operation.weights, resources.weights);
  if (operation.partners != nullptr)
    prepared.values.partners =
        reach_operand("the second operand", *operation.partners, resources.partners);
  prepared.values.numbers = values.reach(resources.values, true);
  prepared.out = out.reach(resources.out, operation.accumulate);

  runtime::Array& first_places = prepared.first_places = prepared.out;
  first_places.place_stride = first_places.strides[1];
  first_places.extents.sizes[1] /= operation.places();
  first_places.strides[1] *= operation.places();
  prepared.operation = std::move(operation);
  return prepared;
}

void check_rows(const char* call, const keyfold_plan& plan, const char* name, std::int64_t rows,
                const char* axis) {
  const std::int64_t due = plan.erased->rows();
  require(plan.has_keys() ? rows == due : rows >= due, call,
          plan.has_keys() ? ": keys has " : ": the segments span ", due, " rows, but ", name,
          " has ", rows, " along ", axis);
}

std::int64_t lines_for_places(const char* call, std::int64_t lines, std::int64_t places) {
  require(lines <= INT64_MAX / places, call, ": ", lines, " lines with ", places,
          " places each are more than any memory holds");
  return lines * places;
}

void deliver(CallResources& resources) {
  resources.out.store();
  runtime::wait();
}

void deliver(CallResources& resources, const PreparedCall& prepared) {
  if (prepared.operation.base != 0 && runtime::finds_a_row(prepared.operation.request.op))
    runtime::convert(prepared.out, prepared.out, prepared.operation.base);
  deliver(resources);
}

} // namespace keyfold::c
