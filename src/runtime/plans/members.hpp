#pragma once

#include "runtime/plans/arrays/state_buffer.hpp"

#include <keyfold/detail/streaming/accumulate.hpp>

namespace keyfold::runtime {

/// Reduces the groups of one process, or a rank's shares of groups, and keeps what it has learnt
/// about their labels from call to call.
class MemberReduction {
public:
  /// After the members have changed.
  void forget_labels() { labelled_.reset(); }

  void reduce(detail::Members& members, const ReduceArguments& arguments, StateBuffer& buffer);

  /// Writes a state for each group and line to a table that holds nothing else.
  void find_states(detail::Members& members, const ChosenReducer& reducer, const Values& values,
                   const detail::StateTable& states);

private:
  bool scatter_by_labels(detail::Members& members, const Reducer& reducer, const Values& values,
                         const detail::StateTable& states);
  detail::LabelledRows& labelled_rows(const detail::Members& members);

  std::optional<detail::LabelledRows> labelled_;
  Workspace workspace_; ///< apart from the plan's, whose sorted order must last
};

} // namespace keyfold::runtime
