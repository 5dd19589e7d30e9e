#pragma once

#include <keyfold/detail/plan/flag_segments.hpp>
#include <keyfold/mpi/detail/joints.hpp>
#include <keyfold/runs.hpp>

namespace keyfold::mpi {

/// The runs of keys that are split across ranks. A run may span any number of them, and belongs to
/// the one on which it starts. Copies share one plan.
template <class Key, detail::ExecutionSpace Exec = Kokkos::DefaultExecutionSpace,
          class Equal = detail::EqualKeys>
class Runs {
public:
  using key_type = Key;
  using execution_space = Exec;
  using keys_view = typename keyfold::Runs<Key, Exec>::keys_view;
  using offsets_view = typename keyfold::Runs<Key, Exec>::offsets_view;

  /// A plan of no rows, ready for `update`.
  explicit Runs(const Communicator& comm, const Equal& equal = {})
      : plan_(std::make_shared<Plan>(comm, equal)) {}

  /// Plans again in the same memory, as far as it suffices. Collective.
  template <detail::AnyKeysOn<Exec> Keys>
  void update(const Exec& exec, const Keys& keys) {
    const char* const call = "keyfold::mpi::find_runs";
    const detail::Region region(call);
    Plan& plan = *plan_;
    detail::Part& part = plan.part;
    part = detail::Part{part.comm};
    plan.exec = exec;
    plan.end = 0;
    plan.has_offsets = false;
    detail::agree(part.comm, call, [&] {
      plan.local.update(exec, keys);
      return detail::Signature{.operation = detail::type_signature<Key>(),
                               .name = typeid(Key).name()};
    });
    part.number = detail::number_plan(part.comm);
    part.local = grouping_of(plan.local, detail::Internal{});

    const auto joints = detail::find_key_joints(part.comm, exec, keys, part.local.rows, plan.equal,
                                                part.local.workspace);
    part.continues = joints.continues[0].item;
    part.open = joints.open[0].item;
    part.rows = detail::find_share(part.comm, part.local.rows);
    part.groups = detail::find_share(part.comm, size());

    const std::int64_t first_start = part.rows.first + rows_before_first_run(exec);
    const auto next =
        detail::nearest<std::int64_t>(part.comm, detail::Side::higher, {{first_start, size() > 0}});
    plan.end = next[0].present ? next[0].item : part.rows.total;
  }

  /// The number of runs that start on this rank.
  std::int64_t size() const { return plan_->part.own_groups(); }

  /// The number of runs on all ranks, and on the lower ones.
  std::int64_t global_size() const { return plan_->part.groups.total; }
  std::int64_t first_index() const { return plan_->part.groups.first; }

  /// The number of rows on this rank.
  std::int64_t rows() const { return plan_->part.local.rows; }

  /// The first key of each of this rank's runs, until the next `update`.
  keys_view keys() const {
    const std::int64_t foreign = plan_->part.continues ? 1 : 0;
    return detail::slice_keys(plan_->local.keys(), foreign, foreign + size());
  }

  /// The first row of each of this rank's runs, then the row at which the next run starts, counted
  /// in the whole input. They are found on first use, which waits but is not collective.
  offsets_view offsets() const {
    Plan& plan = *plan_;
    if (!plan.has_offsets) {
      detail::resize_within(plan.offset_storage, plan.offsets, plan.exec, "keyfold::runs::offsets",
                            size() + 1);
      detail::launch_range(
          "keyfold::mpi::offsets", plan.exec, size(),
          detail::ShiftOffsets{plan.local.offsets().data() + (plan.part.continues ? 1 : 0),
                               plan.part.rows.first, plan.offsets.data()});
      detail::upload(plan.exec, std::vector{plan.end}, plan.offsets.data() + size());
      plan.has_offsets = true;
    }
    return plan.offsets;
  }

  // So that a wrong argument gets a plain error.
  void update(const Exec&, detail::WrongKeys<Exec>);

private:
  friend const detail::Part& part_of(const Runs& runs, detail::Internal /*tag*/) {
    return runs.plan_->part;
  }

  friend void keep_in(const Workspace& workspace, const Runs& runs, detail::Internal tag) {
    keep_in(workspace, runs.plan_->local, tag);
  }

  std::int64_t rows_before_first_run(const Exec& exec) const {
    const detail::Part& part = plan_->part;
    if (!part.continues || size() == 0)
      return 0;
    auto* const row =
        detail::reserve<std::int64_t>(part.local.workspace, detail::Buffer::results, exec, 1);
    detail::launch_range("keyfold::mpi::first_end", exec, 1,
                         detail::FindFirstEnd{part.local.cuts, row});
    return detail::read_on_host(exec, row) + 1;
  }

  struct Plan {
    Plan(const Communicator& comm, const Equal& given) : part{comm}, equal(given), local(given) {}

    detail::Part part;
    Equal equal;
    keyfold::Runs<Key, Exec, Equal> local;
    Exec exec{};
    std::int64_t end = 0; ///< of this rank's last run
    offsets_view offset_storage{};
    offsets_view offsets{};
    bool has_offsets = false;
  };
  std::shared_ptr<Plan> plan_;
};

/// Finds the runs of the ranks' keys, end to end.
template <detail::ExecutionSpace Exec, detail::AnyKeysOn<Exec> Keys,
          class Equal = detail::EqualKeys>
auto find_runs(const Communicator& comm, const Exec& exec, const Keys& keys,
               const Equal& equal = {}) {
  Runs<detail::key_of<Keys>, Exec, Equal> runs(comm, equal);
  runs.update(exec, keys);
  return runs;
}

} // namespace keyfold::mpi
