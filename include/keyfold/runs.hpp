#pragma once

#include <keyfold/detail/arguments/rules.hpp>
#include <keyfold/detail/arguments/types.hpp>
#include <keyfold/detail/plan/key_runs.hpp>

#include <memory>

namespace keyfold {

/// A plan that groups adjacent rows with equal keys: `4 4 1 4` is three runs. It owns all that it
/// needs, so the keys may change afterwards. Copies share one plan, as Views share memory.
/// For keys of several columns, `Key` is `Columns<...>`.
template <class Key, detail::ExecutionSpace Exec = Kokkos::DefaultExecutionSpace,
          class Equal = detail::EqualKeys>
class Runs {
public:
  using key_type = Key;
  using execution_space = Exec;
  using keys_view = detail::KeyViews<Key, Exec>;
  using offsets_view = Kokkos::View<std::int64_t*, typename Exec::memory_space>;

  /// A plan of no rows, ready for `update`.
  explicit Runs(const Equal& equal) : plan_(std::make_shared<Plan>(equal)) {}
  Runs() : Runs(Equal{}) {}

  /// Plans again in the same memory, as far as it suffices. Waits for the number of runs.
  template <detail::AnyKeysOn<Exec> Keys>
  void update(const Exec& exec, const Keys& keys) {
    static_assert(std::is_same_v<detail::key_of<Keys>, Key>,
                  "keyfold: these keys have another type than the plan's");
    if constexpr (std::is_same_v<Equal, detail::EqualKeys>)
      detail::require_comparable<Keys>();
    const char* const call = "keyfold::find_runs";
    const detail::Region region(call);
    Plan& plan = *plan_;
    [[maybe_unused]] const keys_view former = plan.keys.template make_way_for<Exec>(keys);
    plan.exec = exec;
    plan.has_offsets = false;
    // The plan is left empty, should the keys be refused or an allocation fail.
    const Workspace workspace = plan.grouping.workspace;
    plan.grouping = detail::Grouping{.workspace = workspace};
    plan.keys.views = keys_view();

    const std::int64_t rows = detail::count_keys<Exec>(call, keys);
    const auto room_for = [&](std::int64_t runs) {
      return plan.keys.resize(exec, "keyfold::runs::keys", runs);
    };
    if constexpr (detail::is_tuple<Keys>) {
      const auto runs = detail::group_key_runs(exec, keys, rows, workspace, plan.equal);
      detail::gather_run_keys(exec, keys, runs, room_for(runs.groups));
      plan.grouping = runs;
    } else {
      plan.grouping = detail::group_and_gather_runs(
          exec, detail::key_lines<Exec>(keys), rows, plan.equal, workspace,
          {plan.keys.storage.data(), plan.keys.storage.size()},
          [&](std::int64_t runs) { return room_for(runs).data(); });
    }
  }

  /// The number of runs.
  std::int64_t size() const { return plan_->grouping.groups; }

  /// The number of keys.
  std::int64_t rows() const { return plan_->grouping.rows; }

  /// The first key of each run, until the next `update`: a view, or a tuple with one for each
  /// column.
  keys_view keys() const { return plan_->keys.views; }

  /// The first row of each run, then the number of rows. Reductions do without them, so they are
  /// found on first use, which waits for the instance that made the plan.
  offsets_view offsets() const {
    Plan& plan = *plan_;
    if (!plan.has_offsets) {
      detail::resize_within(plan.offset_storage, plan.offsets, plan.exec, "keyfold::runs::offsets",
                            size() + 1);
      if (rows() > 0)
        detail::gather_first_rows(plan.exec, plan.grouping.cuts, rows() + 1, detail::RowNumbers{},
                                  size() + 1, plan.offsets.data());
      else
        Kokkos::deep_copy(plan.exec, plan.offsets, 0);
      detail::fence(plan.exec, "keyfold::runs::offsets");
      plan.has_offsets = true;
    }
    return plan.offsets;
  }

  // So that a wrong argument gets a plain error.
  void update(const Exec&, detail::WrongKeys<Exec>);

private:
  friend const detail::Grouping& grouping_of(const Runs& runs, detail::Internal /*tag*/) {
    return runs.plan_->grouping;
  }

  friend void keep_in(const Workspace& workspace, const Runs& runs, detail::Internal /*tag*/) {
    runs.plan_->grouping.workspace = workspace;
  }

  struct Plan {
    explicit Plan(const Equal& equality) : equal(equality) {}

    Equal equal;
    Exec exec;
    detail::Grouping grouping;
    detail::PlanKeys<keys_view> keys;
    offsets_view offset_storage;
    offsets_view offsets;
    bool has_offsets = false;
  };
  std::shared_ptr<Plan> plan_;
};

/// Finds the runs of a vector of keys, or of a std::tuple of columns. Waits for their number.
///
/// `equal(a, b)` says whether a row with key `b` continues the run of the row just before it, with
/// key `a`. By default that is `a == b`, so each NaN is a run of its own. It is asked about
/// each column, and a run goes on if it does so in all.
template <detail::ExecutionSpace Exec, detail::AnyKeysOn<Exec> Keys,
          class Equal = detail::EqualKeys>
auto find_runs(const Exec& exec, const Keys& keys, const Equal& equal = {}) {
  Runs<detail::key_of<Keys>, Exec, Equal> runs(equal);
  runs.update(exec, keys);
  return runs;
}

} // namespace keyfold
