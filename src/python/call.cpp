#include "python/call.hpp"

#include "job/base/options.hpp"

#include <cmath>

namespace keyfold::python {

using runtime::Op;

Operation::Operation(const std::string& name, const std::string& nan, std::int64_t ddof,
                     std::optional<double> period, bool reproducible, bool accumulates,
                     bool excludes, bool wraps)
    : op(job::Operator::parse(name)),
      options{.nan = job::parse_nan_policy(nan),
              .ddof = takes_ddof(op.op) ? ddof : 0,
              .period = is_statistic(op.op) ? period : std::nullopt,
              .reproducible = reproducible,
              .wraps = wraps,
              .places = op.places},
      accumulate(accumulates),
      exclusive(excludes) {
  require(!accumulate || can_accumulate(op.op), name,
          " cannot accumulate: its result is not enough to go on from");
  require(!period || (*period > 0 && std::isfinite(*period)),
          "periodic must be finite and above 0");
}

Call::Call(runtime::ReducerCache& reducers, const Operation& operation, const Operands& operands,
           Results results, std::int64_t groups, bool may_be_empty,
           const std::optional<Matrix>& matrix)
    : operation_(operation), numbers_("values", operands.values) {
  borrow_operands(operands);
  choose_reducer(reducers, results == Results::of_rows,
                 may_be_empty || (results == Results::of_lines &&
                                  (matrix ? matrix->shape[matrix->axis] : rows()) == 0));
  make_output(operands.make_output, results, groups, matrix ? matrix->shape : numbers_.shape(),
              matrix ? matrix->axis : operands.axis);
}

void Call::borrow_operands(const Operands& operands) {
  const int axis = operands.axis;
  require(axis >= 0 && axis < numbers_.rank(), "axis is ", axis, ", but values has ",
          numbers_.rank(), " axes");
  values_.numbers = numbers_.along(axis);
  const auto borrow = [&](const char* name, const py::object& given, std::optional<Borrowed>& to) {
    if (given.is_none())
      return std::optional<runtime::Array>();
    to.emplace(name, given).require_shape(numbers_.shape());
    require(!is_complex(to->type()), name, " must be real");
    return std::optional(to->along(axis));
  };
  values_.weights = borrow("weights", operands.weights, weights_);
  values_.partners = borrow("with_", operands.partners, partners_);
  if (const auto missing = borrow("the mask", operands.missing, missing_)) {
    require(missing->type == Scalar::boolean && missing->strides == values_.numbers.strides,
            "the mask must be of bool, and be laid out as the values are");
    values_.missing = static_cast<const std::uint8_t*>(missing->data);
  }
}

void Call::choose_reducer(runtime::ReducerCache& reducers, bool is_scan, bool may_be_empty) {
  const Op op = operation_.op.op;
  const std::string& name = operation_.op.name;
  const Scalar type = numbers_.type();
  require(!is_scan || can_scan(op), name, " does not scan");
  require(partners_ || !takes_pairs(op), name, " needs a second operand, as with_");
  if (runtime::needs_all_values(op)) {
    require(!is_complex(type), name, " takes real numbers");
    require(!missing_, name, " takes no mask");
    return;
  }
  runtime::ReducerRequest request{operation_.options, op, type};
  request.weighted = weights_.has_value();
  const bool skips = missing_ || request.nan.kind == runtime::NanPolicy::Kind::skip;
  request.empty_is_nan = selects_a_value(op) && !is_scan && !operation_.accumulate &&
                         (may_be_empty || skips || has_places(op));
  if (request.reproducible && (is_float(type) || is_complex(type) || request.weighted)) {
    require(op != Op::product, "a product of floats cannot be reproducible");
    require(op != Op::sum || !is_scan, "a running sum of floats cannot be reproducible");
  }
  reducer_ = &reducers.find(request);
}

void Call::make_output(const py::function& make, Results results, std::int64_t groups,
                       Borrowed::Shape shape, int axis) {
  const Op op = operation_.op.op;
  if (results == Results::of_groups)
    shape[axis] = groups;
  else if (results == Results::of_lines)
    shape.erase(shape.begin() + axis);
  if (has_places(op))
    shape.push_back(operation_.op.places);
  const Scalar wide = reducer_ != nullptr  ? reducer_->kernels->result_type()
                      : op == Op::quantile ? Scalar::float64
                                           : Scalar::int64;

  py::tuple extents(shape.size());
  for (std::size_t i = 0; i < shape.size(); ++i)
    extents[i] = shape[i];
  Borrowed& output = output_.emplace("out", make(extents, to_string(wide)), true);
  output.require_shape(shape);
  require(output.type() == wide || (wide == Scalar::float64 && output.type() == Scalar::float32),
          "out holds ", to_string(output.type()), ", but the results are ", to_string(wide));
  if (results != Results::of_rows || !output.has_the_items_of(numbers_))
    require_apart("values", numbers_);
  if (weights_)
    require_apart("weights", *weights_);
  if (partners_)
    require_apart("with_", *partners_);
  out_ = output.along(axis, has_places(op), results == Results::of_lines);
}

void Call::require_apart(const char* name, const Borrowed& operand) const {
  require(!output_.value().may_overlap(operand), "out overlaps ", name);
}

runtime::ReduceArguments Call::to_reduce() const {
  return {*reducer_, values_, out_, operation_.accumulate};
}

runtime::ScanArguments Call::to_scan() const {
  return {*reducer_, values_, out_, operation_.exclusive};
}

runtime::SelectArguments Call::to_select() const {
  const job::Operator& op = operation_.op;
  return {values_.numbers, operation_.options.nan,
          std::vector<double>(op.op == Op::quantile ? 1 : 0, op.fraction), out_};
}

py::object Call::deliver() {
  if (reducer_ != nullptr)
    reducer_->kernels->check();
  output_.value().store();
  return output_->object();
}

} // namespace keyfold::python
