#pragma once

#include "python/verbs.hpp"
#include "runtime/plans/ranks/shared_ids.hpp"

namespace keyfold::python {

/// A plan of the ids that several rows have. Across ranks, both calls are collective.
class SharedIds final : Resident {
public:
  SharedIds(const Context& context, const py::object& ids, const std::vector<std::int64_t>& drop);
  ~SharedIds() override { end_in_turn(plan_); }

  std::int64_t size() const;

  /// Gives each row the result of its id, in place.
  void gather_scatter(const Operation& operation, const py::object& values, int axis);

private:
  void release() override { plan_.reset(); }

  std::unique_ptr<runtime::SharedIds> plan_;
};

} // namespace keyfold::python
