// Plain sums of floats go to the library's own choice of method, with its tables and atomics on a
// GPU. The other operators take the labels as dense keys where they can. Or else they share kernels
// with the command: a CPU folds rows into a table by their labels, and a GPU reduces them as runs
// in the plan's sorted order.

#include "runtime/plans/members.hpp"

#include "runtime/plans/arrays/typed_pass.hpp"
#include "runtime/scatter_keys.hpp"

#include <keyfold/detail/tables/reduce.hpp>

namespace keyfold::runtime {
namespace {

bool is_plain_float_sum(const ChosenReducer& reducer, const Values& values) {
  const ReducerRequest& request = reducer.request;
  return request.op == Op::sum && reducer.kernels->states_are(Scalar::float64) &&
         (request.type == Scalar::float32 || request.type == Scalar::float64) &&
         !request.weighted && request.nan.kind == NanPolicy::Kind::propagate &&
         values.missing == nullptr;
}

/// Large states in a table that is far beyond the caches cost more than a gather of the values.
bool folds_into_table(const detail::Members& members, const Reducer& reducer) {
  const auto state_bytes = static_cast<std::int64_t>(reducer.sizes().state_bytes);
  return members.labels && !detail::tuning<Exec>.team_tiles &&
         (state_bytes <= 32 ||
          members.groups * state_bytes <= 4 * detail::group_tuning<Exec>.max_private_table_bytes);
}

template <class Value>
void sum_members_of(detail::Members& members, const Array& numbers, const Array& sums,
                    bool accumulate) {
  detail::reduce_members(Exec(), typed_pass<Value, double>(Sum{}, numbers, sums, accumulate),
                         members);
}

void sum_members(detail::Members& members, const Array& numbers, const Array& sums,
                 bool accumulate) {
  if (numbers.type == Scalar::float32)
    sum_members_of<float>(members, numbers, sums, accumulate);
  else
    sum_members_of<double>(members, numbers, sums, accumulate);
}

} // namespace

void MemberReduction::reduce(detail::Members& members, const ReduceArguments& arguments,
                             StateBuffer& buffer) {
  if (is_plain_float_sum(arguments.reducer, arguments.values) && needs_no_finish(arguments))
    return sum_members(members, arguments.values.numbers, arguments.out, arguments.accumulate);
  const detail::StateTable states = buffer.reserve(arguments, members.groups);
  find_states(members, arguments.reducer, arguments.values, states);
  buffer.finish(arguments, states);
}

void MemberReduction::find_states(detail::Members& members, const ChosenReducer& reducer,
                                  const Values& values, const detail::StateTable& states) {
  const Reducer& kernels = *reducer.kernels;
  const std::int64_t lines = values.numbers.lines();
  if (members.groups == 0 || lines == 0)
    return;
  const Array table = table_of_states(states.data, values.numbers, members.groups);
  if (is_plain_float_sum(reducer, values)) {
    sum_members(members, values.numbers, table, false);
  } else if (scatter_by_labels(members, kernels, values, states)) {
    return;
  } else if (folds_into_table(members, kernels)) {
    kernels.join({.to = states, .targets = members.groups, .lines = lines, .copies = 0});
    kernels.accumulate(values, labelled_rows(members), states);
  } else {
    members.needs_order = true;
    const detail::Order& order = detail::order_of(Exec(), members);
    kernels.reduce(values, order.grouping, table, false, {}, order.rows);
  }
}

// A CPU's spans depend on the input alone, so its results do not depend on the number of threads.
bool MemberReduction::scatter_by_labels(detail::Members& members, const Reducer& reducer,
                                        const Values& values, const detail::StateTable& states) {
  constexpr std::int64_t enough_spans = 16;
  if (!members.labels || members.groups > INT32_MAX || !detail::is_cpu<Exec>)
    return false;
  detail::own_labels(Exec(), members);
  const std::int64_t spans =
      detail::is_serial<Exec> ? 1 : detail::table_spans<Exec>(members, 1).count;
  if (!detail::is_serial<Exec> && std::max(spans, values.numbers.lines()) < enough_spans)
    return false;
  const detail::Labels& labels = *members.labels;
  const bool are_short = labels.shorts != nullptr;
  const ScatterKeys keys{
      row_major(are_short ? static_cast<const void*>(labels.shorts) : labels.words,
                are_short ? Scalar::uint16 : Scalar::int32, {1, members.rows, 1})};
  return reducer.scatter(values, {keys, members.groups, nullptr, spans, workspace_}, states);
}

detail::LabelledRows& MemberReduction::labelled_rows(const detail::Members& members) {
  if (!labelled_) {
    detail::Labels labels = *members.labels;
    if (labels.shorts != nullptr) { // which have no `no_label` for the rows that are dropped
      auto* const words =
          detail::reserve<detail::Label>(workspace_, detail::Buffer::labels, Exec(), members.rows);
      labels = detail::Labels{.words = detail::write_groups(Exec(), members, words),
                              .slots = labels.slots};
    }
    labelled_ = detail::LabelledRows{labels, members.rows, workspace_};
  }
  return *labelled_;
}

} // namespace keyfold::runtime
