#include "python/verbs.hpp"

#include "runtime/plans/arrays/convert.hpp"

namespace keyfold::python {
namespace {

const Borrowed& require_indices(const char* name, const Borrowed& indices) {
  require(indices.rank() == 1 &&
              (indices.type() == Scalar::int32 || indices.type() == Scalar::int64),
          name, " must be a vector of int32 or int64");
  return indices;
}

} // namespace

Context::Context(std::optional<MPI_Fint> comm) {
  const Turn turn;
  state_.reset(new State{ranks_of(comm)});
}

Context::~Context() { end_in_turn(state_); }

py::object Context::deliver(Call& call) const {
  py::object output;
  state_->ranks.together([&] {
    try {
      output = call.deliver();
    } catch (const runtime::Overflow&) {
      state_->reducers = {}; // since one that has overflowed stays so
      throw;
    }
  });
  return output;
}

py::object Context::reduce_lines(const Operation& operation, const Operands& operands) {
  const Turn turn;
  State& own = *state_;
  std::optional<Call> prepared;
  own.ranks.together([&] {
    prepared.emplace(own.reducers, operation, operands, Call::Results::of_lines, 1,
                     own.ranks.comm.has_value());
  });
  Call& call = prepared.value();
  run_released([&] {
    if (call.needs_all_values())
      own.lines.select(own.ranks, call.to_select());
    else
      own.lines.reduce(own.ranks, call.to_reduce());
  });
  return deliver(call);
}

py::object Context::scatter(const Operation& operation, const Operands& operands,
                            const py::object& given_keys, std::int64_t size, bool drops) {
  const Turn turn;
  State& own = *state_;
  std::optional<Call> prepared;
  std::optional<Borrowed> keys;
  own.ranks.together([&] {
    require(size >= 0, "size is ", size, ", but must be at least 0");
    const Call& call =
        prepared.emplace(own.reducers, operation, operands, Call::Results::of_groups, size, true);
    require(!call.needs_all_values(), operation.op.name, " needs a plan; see find_groups");
    require_indices("keys", keys.emplace("keys", given_keys)).require_shape({call.rows()});
    call.require_apart("keys", *keys);
  });
  const runtime::ScatterArguments arguments{{keys.value().along(0), 0, drops},
                                            prepared.value().to_reduce()};
  run_released([&] { own.scatter.reduce("scatter_reduce", own.ranks, [&] { return arguments; }); });
  return deliver(*prepared);
}

py::object Context::reduce_sparse(const Operation& operation, const Operands& operands,
                                  const py::object& given_offsets, const py::object& given_indices,
                                  std::int64_t columns, int axis, const Plan* plan) {
  const Turn turn;
  State& own = *state_;
  require(!own.ranks.comm, "a sparse matrix is reduced in one process");
  require(runtime::takes_sparse_values(operation.op.op), operation.op.name,
          " takes no sparse matrix");
  const Borrowed offsets("indptr", given_offsets);
  const Borrowed indices("indices", given_indices);
  const Call::Matrix matrix{{require_indices("indptr", offsets).shape()[0] - 1, columns}, axis};
  if (plan != nullptr)
    plan->require_rows("values", matrix.shape.at(axis));
  Call call(own.reducers, operation, operands,
            plan != nullptr ? Call::Results::of_groups : Call::Results::of_lines,
            plan != nullptr ? plan->size() : 1, plan != nullptr && plan->may_be_empty_, matrix);
  require_indices("indices", indices).require_shape({call.rows()});
  run_released([&] {
    own.sparse.reduce("reduce", {{offsets.along(0), indices.along(0), columns},
                                 axis,
                                 plan != nullptr ? plan->plan_.get() : nullptr,
                                 call.to_reduce()});
  });
  return deliver(call);
}

void Context::release_memory() {
  const Turn turn;
  state_.reset(new State{state_->ranks});
}

Plan::Plan(std::shared_ptr<Context> context, Kind kind, std::optional<std::int64_t> dense,
           std::vector<std::int64_t> drop)
    : context_(std::move(context)), kind_(kind), may_be_empty_(dense || kind == Kind::segments) {
  const Turn turn;
  is_interchangeable_ = !dense && drop.empty() && !ranks().comm;
  plan_ = is_interchangeable_ && spare()
              ? std::move(spare())
              : runtime::Plan::make(kind, ranks(), {.dense = dense, .drop = std::move(drop)});
}

Plan::~Plan() {
  if (plan_ && is_interchangeable_) {
    const Turn turn;
    spare() = std::move(plan_);
  }
  end_in_turn(plan_);
}

std::unique_ptr<runtime::Plan>& Plan::spare() const {
  return context_->state_->spare_plans.at(static_cast<std::size_t>(kind_));
}

void Plan::update(const py::object& given) {
  const Turn turn;
  const char* const name = kind_ == Kind::segments ? "offsets" : "keys";
  std::optional<Borrowed> keys;
  ranks().together([&] {
    keys.emplace(name, given);
    require(keys->rank() == 1 && keys->type() == Scalar::int64, name, " must be a vector of int64");
    keys->require_ascending();
  });
  is_planned_ = false;
  run_released([&] { plan_->update(keys.value().along(0)); });
  is_planned_ = true;
}

std::int64_t Plan::size() const {
  const Turn turn;
  require(is_planned_, "this plan's latest update has failed");
  return plan_->size();
}

void Plan::copy_keys(const py::object& given) const {
  const Turn turn;
  Borrowed out("out", given, true);
  out.require_shape({size()});
  require(kind_ != Kind::segments && out.type() == Scalar::int64, "keys go to a vector of int64");
  runtime::Array keys = out.along(0);
  keys.data = const_cast<std::int64_t*>(plan_->keys());
  keys.strides[0] = 1;
  run_released([&] { runtime::convert(keys, out.along(0)); });
  out.store();
}

void Plan::require_rows(const char* name, std::int64_t rows) const {
  const bool has_keys = kind_ != Kind::segments;
  require(has_keys ? rows == plan_->rows() : rows >= plan_->rows(),
          has_keys ? "keys has " : "the segments span ", plan_->rows(), " rows, but ", name,
          " has ", rows, " along the axis");
}

void Plan::prepare(std::optional<Call>& call, const Operation& operation, const Operands& operands,
                   Call::Results results) {
  ranks().together([&] {
    call.emplace(context_->state_->reducers, operation, operands, results, size(), may_be_empty_);
    require_rows("values", call->rows());
  });
}

py::object Plan::reduce(const Operation& operation, const Operands& operands) {
  const Turn turn;
  std::optional<Call> prepared;
  prepare(prepared, operation, operands, Call::Results::of_groups);
  Call& call = prepared.value();
  run_released([&] {
    if (call.needs_all_values())
      plan_->select(call.to_select());
    else
      plan_->reduce(call.to_reduce());
  });
  return context_->deliver(call);
}

py::object Plan::scan(const Operation& operation, const Operands& operands) {
  const Turn turn;
  std::optional<Call> prepared;
  prepare(prepared, operation, operands, Call::Results::of_rows);
  Call& call = prepared.value();
  run_released([&] { plan_->scan(call.to_scan()); });
  return context_->deliver(call);
}

void Plan::broadcast(const py::object& given_values, const py::object& given_out, int axis) {
  const Turn turn;
  std::optional<Borrowed> values, out;
  runtime::Array from, to;
  ranks().together([&] {
    values.emplace("values", given_values);
    out.emplace("out", given_out, true);
    require(axis >= 0 && axis < out->rank(), "axis is ", axis, ", but out has ", out->rank(),
            " axes");
    Borrowed::Shape shape = out->shape();
    require_rows("out", std::exchange(shape[axis], size()));
    values->require_shape(shape);
    require(out->type() == values->type(), "out must have the type of the values");
    require(!out->may_overlap(*values), "out overlaps values");
    values->require_ascending();
    out->require_ascending();
    from = values->along(axis);
    to = out->along(axis);
  });
  run_released([&] { plan_->broadcast(from, to); });
  out.value().store();
}

} // namespace keyfold::python
