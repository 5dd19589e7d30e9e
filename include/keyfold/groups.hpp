#pragma once

#include <keyfold/detail/arguments/types.hpp>
#include <keyfold/detail/groups/broadcast.hpp>
#include <keyfold/detail/groups/find_keys.hpp>
#include <keyfold/detail/tables/scan.hpp>

#include <memory>

namespace keyfold {

/// A plan that groups all rows with equal keys, in ascending order of key: `4 4 1 4` is two groups.
/// It owns all that it needs, so the keys may change afterwards. Copies share one plan.
/// For keys of several columns, `Key` is a std::tuple, and they ascend as tuples do.
template <detail::AnyGroupKey Key, detail::ExecutionSpace Exec = Kokkos::DefaultExecutionSpace>
class Groups {
public:
  using key_type = Key;
  using execution_space = Exec;
  using keys_view = detail::KeyViews<detail::as_columns<Key>, Exec>;
  using offsets_view = Kokkos::View<std::int64_t*, typename Exec::memory_space>;

  /// A plan of no rows and no groups, ready for `update`.
  explicit Groups(const GroupOptions<Key>& options) : Groups() { plan_->options = options; }
  Groups() : plan_(std::make_shared<Plan>()) {}

  /// Plans again with the same options, and in the same memory as far as it suffices. Waits. If the
  /// keys are refused, the plan is left with no rows and no groups.
  template <detail::GroupKeysOn<Exec> Keys>
  void update(const Exec& exec, const Keys& keys) {
    static_assert(std::is_same_v<detail::item_of<Keys>, Key>,
                  "keyfold: these keys have another type than the plan's");
    const char* const call = "keyfold::find_groups";
    const detail::Region region(call);
    Plan& plan = *plan_;
    [[maybe_unused]] const keys_view former = plan.keys.template make_way_for<Exec>(keys);
    plan.exec = exec;
    plan.has_offsets = plan.has_permutation = false;
    const bool needs_order = plan.members.needs_order;
    plan.members = detail::Members{.workspace = plan.members.workspace};
    detail::Members members = plan.members;
    detail::find_members(
        call, exec, keys, detail::count_keys<Exec>(call, keys), plan.options,
        plan.members.workspace,
        [&](std::int64_t groups) {
          return plan.keys.resize(exec, "keyfold::groups::keys", groups);
        },
        [&](detail::Members& found) {
          detail::own_labels(exec, found);
          members = found;
        });
    if (needs_order) // now, so that no later reduction waits
      detail::order_of(exec, members);
    detail::fence(exec, call);
    plan.members = members;
  }

  /// The number of groups.
  std::int64_t size() const { return plan_->members.groups; }

  /// The number of keys, dropped ones too.
  std::int64_t rows() const { return plan_->members.rows; }

  /// The key of each group, until the next `update`: a view, or a tuple with one for each column.
  keys_view keys() const { return size() > 0 ? plan_->keys.views : keys_view(); }

  /// The rows of the first group in ascending order, then those of the second, and so on. Dropped
  /// rows are left out. It is found on first use, which waits for the instance that made the plan.
  offsets_view permutation() const {
    Plan& plan = *plan_;
    if (!plan.has_permutation) {
      const auto resize = [&](std::int64_t count) {
        detail::resize_within(plan.permutation_storage, plan.permutation, plan.exec,
                              "keyfold::groups::permutation", count);
      };
      resize(rows());
      const detail::Order& order =
          detail::order_of(plan.exec, plan.members, plan.permutation.data());
      resize(order.grouping.rows);
      if (order.rows != plan.permutation.data())
        copy(order.rows, plan.permutation);
      else
        detail::fence(plan.exec, "keyfold::groups::permutation");
      plan.has_permutation = true;
    }
    return plan.permutation;
  }

  /// Where each group starts in `permutation()`, then its length. Found on first use, likewise.
  offsets_view offsets() const {
    Plan& plan = *plan_;
    if (!plan.has_offsets) {
      const detail::Order& order = detail::order_of(plan.exec, plan.members);
      detail::resize_within(plan.offset_storage, plan.offsets, plan.exec,
                            "keyfold::groups::offsets", size() + 1);
      if (order.offsets != nullptr)
        copy(order.offsets, plan.offsets);
      else if (size() > 0)
        detail::gather_first_rows(plan.exec, order.grouping.cuts, order.grouping.rows + 1,
                                  detail::RowNumbers{}, size() + 1, plan.offsets.data());
      else
        detail::fill(plan.exec, plan.offsets.data(), 1, std::int64_t{0});
      detail::fence(plan.exec, "keyfold::groups::offsets");
      plan.has_offsets = true;
    }
    return plan.offsets;
  }

  // So that a wrong argument gets a plain error.
  void update(const Exec&, detail::WrongGroupKeys<Exec>);

private:
  friend detail::Members& members_of(const Groups& groups, detail::Internal /*tag*/) {
    return groups.plan_->members;
  }

  void copy(const std::int64_t* from, const offsets_view& to) const {
    Kokkos::deep_copy(plan_->exec, to, typename offsets_view::const_type(from, to.size()));
    detail::fence(plan_->exec, "keyfold::groups::copy");
  }

  struct Plan {
    GroupOptions<Key> options;
    Exec exec;
    detail::Members members;
    detail::PlanKeys<keys_view> keys;
    offsets_view offset_storage;
    offsets_view offsets;
    offsets_view permutation_storage;
    offsets_view permutation;
    bool has_offsets = false;
    bool has_permutation = false;
  };
  std::shared_ptr<Plan> plan_;
};

/// Finds the groups of a vector of integers or floats, or of a std::tuple of such columns. -0
/// equals 0, and a row with a NaN in any column is dropped. Waits.
template <detail::ExecutionSpace Exec, detail::GroupKeysOn<Exec> Keys>
auto find_groups(const Exec& exec, const Keys& keys,
                 const GroupOptions<detail::item_of<Keys>>& options = {}) {
  Groups<detail::item_of<Keys>, Exec> groups(options);
  groups.update(exec, keys);
  return groups;
}

/// Reduces the rows of each group, as for runs. An empty group gets the operator's identity.
template <detail::ExecutionSpace Exec, detail::GroupsOn<Exec> Plan, detail::InputOn<Exec> Values,
          detail::OutputOn<Exec> Output, Operator Op>
void reduce(const Exec& exec, const Plan& plan, const Values& values, const Output& out,
            const Op& op, const ReduceOptions& options = {}) {
  detail::require_types<Op, Values, Output>();
  const detail::Region region("keyfold::reduce");
  detail::Members& members = members_of(plan, detail::Internal{});
  const detail::InputFor<Exec, Op, Values> input("keyfold::reduce", values, options.axis);
  detail::reduce_members<decltype(input)::may_have_lines>(
      exec,
      detail::prepare_reduce(input, detail::rows_of(members), members.groups, out, op,
                             options.accumulate),
      members);
}

/// Scans the rows of each group in their order, as for runs. Dropped rows get the operator's
/// identity.
template <detail::ExecutionSpace Exec, detail::GroupsOn<Exec> Plan, detail::InputOn<Exec> Values,
          detail::OutputOn<Exec> Output, Operator Op>
void scan(const Exec& exec, const Plan& plan, const Values& values, const Output& out, const Op& op,
          const ScanOptions& options = {}) {
  detail::require_types<Op, Values, Output>();
  const detail::Region region("keyfold::scan");
  detail::Members& members = members_of(plan, detail::Internal{});
  const detail::InputFor<Exec, Op, Values> input("keyfold::scan", values, options.axis);
  input.require_rows_of(detail::rows_of(members));
  detail::scan_members(exec, detail::prepare_scan(input, out, op), members, options.exclusive);
}

/// Gives each row the value of its group, as for runs. Dropped rows keep what they hold.
template <detail::ExecutionSpace Exec, detail::GroupsOn<Exec> Plan, detail::InputOn<Exec> Values,
          detail::WritableOn<Exec> Output>
void broadcast(const Exec& exec, const Plan& plan, const Values& values, const Output& out,
               const BroadcastOptions& options = {}) {
  detail::require_item_holds<detail::item_of<Values>, detail::item_of<Output>>();
  const detail::Region region("keyfold::broadcast");
  const detail::Members& members = members_of(plan, detail::Internal{});
  const detail::Input<Exec, Output> rows("keyfold::broadcast", out, options.axis);
  detail::broadcast_members(
      exec,
      detail::prepare_broadcast(exec, rows, detail::rows_of(members), members.groups, values, out),
      members);
}

} // namespace keyfold
