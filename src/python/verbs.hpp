#pragma once
// The run-time layer's verbs on Python's arrays. Across ranks all are collective, and if the
// arguments are bad on one, all throw.

#include "python/call.hpp"
#include "python/process.hpp"
#include "runtime/plans/lines.hpp"
#include "runtime/plans/plan.hpp"
#include "runtime/plans/scatter.hpp"
#include "runtime/plans/sparse.hpp"

namespace keyfold::python {

class Plan;

/// The verbs that take no plan, and their work space.
class Context final : Resident {
public:
  explicit Context(std::optional<MPI_Fint> comm);
  ~Context() override;

  py::object reduce_lines(const Operation& operation, const Operands& operands);
  py::object scatter(const Operation& operation, const Operands& operands, const py::object& keys,
                     std::int64_t size, bool drops);

  /// The operands are the entries of a matrix with compressed rows. Without a plan, the whole axis
  /// is one group.
  py::object reduce_sparse(const Operation& operation, const Operands& operands,
                           const py::object& offsets, const py::object& indices,
                           std::int64_t columns, int axis, const Plan* plan);

  void release_memory();

private:
  friend class Plan;
  friend class SharedIds;
  struct State {
    runtime::Ranks ranks;
    runtime::ReducerCache reducers{};
    runtime::LineReduction lines{};
    runtime::ScatterReduction scatter{};
    runtime::SparseReduction sparse{};
    /// For each kind, a plan that has ended. The next takes it over, and so allocates nothing.
    std::array<std::unique_ptr<runtime::Plan>, 3> spare_plans{};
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
  friend class Context;

  void release() override { plan_.reset(); }
  std::unique_ptr<runtime::Plan>& spare() const;
  const runtime::Ranks& ranks() const { return context_->state_->ranks; }
  void require_rows(const char* name, std::int64_t rows) const;
  void prepare(std::optional<Call>& call, const Operation& operation, const Operands& operands,
               Call::Results results);

  std::shared_ptr<Context> context_;
  Kind kind_;
  bool may_be_empty_;
  bool is_interchangeable_ =
      false; ///< With any other of its kind, since it has no options and no ranks.
  bool is_planned_ = false;
  std::unique_ptr<runtime::Plan> plan_;
};

} // namespace keyfold::python
