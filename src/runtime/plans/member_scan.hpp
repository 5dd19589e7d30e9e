#pragma once

#include "runtime/device.hpp"
#include "runtime/plans/arrays/arguments.hpp"

#include <keyfold/detail/groups/members.hpp>
#include <keyfold/detail/streaming/state_table.hpp>

namespace keyfold::runtime {

/// Scans the groups of one process, or a rank's shares of groups, and keeps its work space from
/// call to call.
class MemberScan {
public:
  /// `earlier`, if it has data, holds for each group the states of the rows on the lower ranks.
  void scan(detail::Members& members, const ScanArguments& arguments,
            const detail::StateTable& earlier = {});

private:
  Values in_order(const Values& values, const detail::Order& order);
  void take_in(const detail::StateTable& earlier, const detail::Members& members,
               const detail::Order& order, const Reducer& reducer, const Array& results);
  void fill_with_identity(const Reducer& reducer, const Array& out);

  DeviceBuffer numbers_, weights_, missing_, results_, groups_, states_;
};

} // namespace keyfold::runtime
