#include "python/shared_ids.hpp"

namespace keyfold::python {

SharedIds::SharedIds(const Context& context, const py::object& given,
                     const std::vector<std::int64_t>& drop) {
  const Turn turn;
  const runtime::Ranks& ranks = context.state_->ranks;
  std::optional<Borrowed> ids;
  ranks.together([&] {
    ids.emplace("ids", given).require_ascending();
    require(ids->rank() == 1 && ids->type() == Scalar::int64, "ids must be a vector of int64");
  });
  run_released(
      [&] { plan_ = std::make_unique<runtime::SharedIds>(ranks, ids.value().along(0), drop); });
}

std::int64_t SharedIds::size() const {
  const Turn turn;
  return plan_->size();
}

void SharedIds::gather_scatter(const Operation& operation, const py::object& given, int axis) {
  const Turn turn;
  std::optional<Borrowed> values;
  const auto prepare = [&] {
    const py::gil_scoped_acquire held;
    values.emplace("values", given, true).require_ascending();
    const Scalar type = values->type();
    require(type == Scalar::int32 || type == Scalar::int64 || type == Scalar::float32 ||
                type == Scalar::float64,
            "values must hold int32, int64, float32 or float64");
    require(runtime::can_gather_scatter(operation.op.op, type),
            "gather_scatter takes sum, product, min and max, and for floats mean");
    require(axis >= 0 && axis < values->rank(), "axis is ", axis, ", but values has ",
            values->rank(), " axes");
    require(values->shape()[axis] == plan_->rows(), "ids has ", plan_->rows(),
            " rows, but values has ", values->shape()[axis], " along the axis");
    return runtime::GatherScatterArguments{values->along(axis), operation.op.op,
                                           operation.options.reproducible};
  };
  run_released([&] {
    plan_->begin("gather_scatter", prepare);
    plan_->wait();
  });
  values.value().store();
}

} // namespace keyfold::python
