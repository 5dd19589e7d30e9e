#pragma once
// The run-time layer's verbs on Python's arrays. Across ranks all are collective, and if the
// arguments are bad on one, all throw.

#include "python/call.hpp"
#include "python/process.hpp"
#include "runtime/plans/lines.hpp"
#include "runtime/plans/plan.hpp"
#include "runtime/plans/scatter.hpp"

namespace keyfold::python {

/// The verbs that take no plan, and their work space.
class Context final : Resident {
public:
  explicit Context(std::optional<MPI_Fint> comm);
  ~Context() override;

  py::object reduce_lines(const Operation& operation, const Operands& operands);
  py::object scatter(const Operation& operation, const Operands& operands, const py::object& keys,
                     std::int64_t size, bool drops);

private:
  friend class Plan;
  struct State {
    runtime::Ranks ranks;
    runtime::ReducerCache reducers{};
    runtime::LineReduction lines{};
    runtime::ScatterReduction scatter{};
  };

  void release() override { state_.reset(); }

  py::object deliver(Call& call) const;

  std::unique_ptr<State> state_;
};

class Plan final : Resident {
public:
  using Kind = runtime::Plan::Kind;

  Plan(std::shared_ptr<Context> context, Kind kind, std::optional<std::int64_t> dense,
       std::vector<std::int64_t> drop);
  ~Plan() override;

  /// From a vector of int64: keys, or for segments offsets.
  void update(const py::object& keys);
  std::int64_t size() const;
  void copy_keys(const py::object& out) const;

  py::object reduce(const Operation& operation, const Operands& operands);
  py::object scan(const Operation& operation, const Operands& operands);

  /// For items of 4 or 8 bytes. Rows in no group keep what `out` holds.
  void broadcast(const py::object& values, const py::object& out, int axis);

private:
  void release() override { plan_.reset(); }
  const runtime::Ranks& ranks() const { return context_->state_->ranks; }
  void require_rows(const char* name, std::int64_t rows) const;
  void prepare(std::optional<Call>& call, const Operation& operation, const Operands& operands,
               Call::Results results);

  std::shared_ptr<Context> context_;
  Kind kind_;
  bool may_be_empty_;
  bool is_planned_ = false;
  std::unique_ptr<runtime::Plan> plan_;
};

} // namespace keyfold::python
