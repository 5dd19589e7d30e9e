#pragma once

#include <keyfold/detail/arguments/types.hpp>
#include <keyfold/group_by.hpp>
#include <keyfold/mpi/detail/group_plan.hpp>

namespace keyfold {
namespace mpi {

/// The groups of keys that are split across ranks. The ranks own ascending ranges of key, with
/// about as many groups in each. Copies share one plan.
template <detail::AnyGroupKey Key, detail::ExecutionSpace Exec = Kokkos::DefaultExecutionSpace>
class Groups {
public:
  using key_type = Key;
  using execution_space = Exec;
  using keys_view = typename keyfold::Groups<Key, Exec>::keys_view;
  using offsets_view = typename keyfold::Groups<Key, Exec>::offsets_view;

  /// A plan of no rows and no groups, ready for `update`. All ranks give the same options.
  explicit Groups(const Communicator& comm, const GroupOptions<Key>& options = {})
      : plan_(std::make_shared<Plan>(comm, options)) {}

  /// Plans again with the same options. Collective. If the keys are refused, the plan is left with
  /// no rows and no groups.
  template <detail::GroupKeysOn<Exec> Keys>
  void update(const Exec& exec, const Keys& keys) {
    const detail::Region region(call);
    detail::Shares& shares = plan_->shares;
    plan_->exec = exec;
    plan_->offsets = plan_->permutation = std::nullopt;
    try {
      plan(exec, keys);
    } catch (const Error&) {
      *shares.local = detail::Members{.workspace = shares.local->workspace};
      shares = detail::Shares{shares.comm, shares.local};
      throw;
    }
  }

  /// The number of groups that this rank owns.
  std::int64_t size() const { return plan_->shares.own.count; }

  /// The number of groups on all ranks, and on the lower ones.
  std::int64_t global_size() const { return plan_->shares.groups.total; }
  std::int64_t first_index() const { return plan_->shares.groups.first; }

  /// The number of rows on this rank.
  std::int64_t rows() const { return plan_->local.rows(); }

  /// The key of each of this rank's groups, until the next `update`.
  keys_view keys() const { return size() > 0 ? plan_->keys.views : keys_view(); }

  /// The rows of this rank's first group in ascending order, then those of its second, and so on,
  /// counted in the whole input. Every rank must call it. The first call after planning sends every
  /// row's number to its group's owner.
  offsets_view collective_permutation(const Exec& exec) const {
    return find_together(exec, "keyfold::mpi::groups::permutation", plan_->permutation,
                         detail::find_permutation<Exec, keyfold::Groups<Key, Exec>>);
  }

  /// Where each of this rank's groups starts in the permutations of all ranks end to end, then
  /// where the last ends. Every rank must call it.
  offsets_view collective_offsets(const Exec& exec) const {
    return find_together(exec, "keyfold::mpi::groups::offsets", plan_->offsets,
                         detail::find_member_offsets<Exec, keyfold::Groups<Key, Exec>>);
  }

  /// What the collective forms have found since planning. If they have not, these call them.
  offsets_view permutation() const {
    return plan_->permutation ? *plan_->permutation : collective_permutation(plan_->exec);
  }
  offsets_view offsets() const {
    return plan_->offsets ? *plan_->offsets : collective_offsets(plan_->exec);
  }

  // So that a wrong argument gets a plain error.
  void update(const Exec&, detail::WrongGroupKeys<Exec>);

private:
  friend detail::Shares& shares_of(const Groups& groups, detail::Internal /*tag*/) {
    return groups.plan_->shares;
  }

  static constexpr const char* call = "keyfold::mpi::find_groups";

  template <class Keys>
  void plan(const Exec& exec, const Keys& keys) {
    detail::Shares& shares = plan_->shares;
    std::vector<detail::KeyWord> codes;
    detail::require_same(shares.comm, call, detail::describe_keys(plan_->options), [&] {
      detail::require_valid(call, plan_->options);
      plan_->local.update(exec, keys);
      codes = local_codes(exec);
    });
    shares.number = detail::number_plan(shares.comm);
    const detail::Ownership owners = assign_owners(codes);
    const auto all_rows = detail::gather_counts(shares.comm, [&] {
      adopt(exec, owners);
      return rows();
    });
    shares.rows = detail::share_of(shares.comm, all_rows);
  }

  template <class Find>
  offsets_view find_together(const Exec& exec, const char* label, std::optional<offsets_view>& kept,
                             const Find& find) const {
    const detail::Region region(label);
    const detail::Shares& shares = plan_->shares;
    detail::agree(shares.comm, label, [&] { return detail::Signature{.plan = shares.number}; });
    if (!kept)
      kept = detail::to_device(exec, shares, label, find(exec, shares, plan_->local));
    return *kept;
  }

  /// Room on the device for packed keys, on their way to or from the host.
  detail::KeyWord* room_for_codes(const Exec& exec, std::int64_t words) const {
    return detail::reserve<detail::KeyWord>(plan_->shares.local->workspace,
                                            detail::Buffer::packed_keys, exec, words);
  }

  /// The packed keys of this rank's shares. Refuses those outside a dense range.
  std::vector<detail::KeyWord> local_codes(const Exec& exec) const {
    const Plan& plan = *plan_;
    std::vector<detail::KeyWord> codes(plan.local.size() * plan.layout.words());
    detail::KeyWord* const packed = room_for_codes(exec, std::ssize(codes));
    detail::pack_keys(exec, plan.local.keys(), 0, plan.local.size(), plan.layout, packed);
    detail::download(exec, packed, codes);
    if constexpr (std::is_integral_v<Key>) {
      using Code = detail::CodeOf<Key>;
      if (plan.options.dense && !codes.empty())
        detail::require_dense_fits<Key>(
            call, {static_cast<Code>(codes.front()), static_cast<Code>(codes.back())},
            *plan.options.dense);
    }
    return codes;
  }

  detail::Ownership assign_owners(const std::vector<detail::KeyWord>& codes) const {
    const Plan& plan = *plan_;
    if constexpr (std::is_integral_v<Key>) {
      if (plan.options.dense)
        return detail::assign_dense_owners(plan.shares.comm, codes, detail::encode(Key(0)),
                                           *plan.options.dense);
    }
    return detail::assign_owners(plan.shares.comm, codes, plan.layout.words());
  }

  void adopt(const Exec& exec, const detail::Ownership& owners) {
    Plan& plan = *plan_;
    const std::int64_t groups = std::ssize(owners.codes) / plan.layout.words();
    detail::KeyWord* const packed = room_for_codes(exec, std::ssize(owners.codes));
    detail::upload(exec, owners.codes, packed);
    detail::unpack_keys(exec, {packed, plan.layout.words()}, plan.layout, nullptr,
                        plan.keys.resize(exec, "keyfold::groups::keys", groups));

    detail::resize_within(plan.list_storage, plan.lists, exec, "keyfold::groups::shares",
                          owners.offsets.size() + owners.places.size());
    std::int64_t* const offsets = plan.lists.data();
    std::int64_t* const places = offsets + owners.offsets.size();
    detail::upload(exec, owners.offsets, offsets);
    detail::upload(exec, owners.places, places);
    plan.shares.own = detail::OwnedGroups{groups, offsets, places};
    plan.shares.groups = owners.groups;
    plan.shares.held = owners.held;
    plan.shares.owned = owners.owned;
  }

  struct Plan {
    // The local plan is never dense, or every rank would have a share of every group.
    Plan(const Communicator& comm, const GroupOptions<Key>& given)
        : options(given),
          local(GroupOptions<Key>{.drop = given.drop, .repeatable = given.repeatable}),
          shares{comm, &members_of(local, detail::Internal{})} {}

    GroupOptions<Key> options;
    keyfold::Groups<Key, Exec> local;
    Exec exec{};
    detail::Shares shares;
    detail::KeyLayout layout = detail::layout_of_key<Key>();
    detail::PlanKeys<keys_view> keys;
    offsets_view list_storage;
    offsets_view lists;
    std::optional<offsets_view> offsets;
    std::optional<offsets_view> permutation;
  };
  std::shared_ptr<Plan> plan_;
};

/// Finds the groups of the ranks' keys, end to end.
template <detail::ExecutionSpace Exec, detail::GroupKeysOn<Exec> Keys>
auto find_groups(const Communicator& comm, const Exec& exec, const Keys& keys,
                 const GroupOptions<detail::item_of<Keys>>& options = {}) {
  Groups<detail::item_of<Keys>, Exec> groups(comm, options);
  groups.update(exec, keys);
  return groups;
}

/// Returns the keys and results of the groups that this rank owns, in new views.
template <detail::ExecutionSpace Exec, detail::GroupKeysOn<Exec> Keys, detail::InputOn<Exec> Values,
          Operator Op>
auto group_by(const Communicator& comm, const Exec& exec, const Keys& keys, const Values& values,
              const Op& op, const GroupOptions<detail::item_of<Keys>>& options = {},
              const Workspace& workspace = {}) {
  detail::require_types<Op, Values>();
  const char* const call = "keyfold::mpi::group_by";
  const detail::Region region(call);
  Groups<detail::item_of<Keys>, Exec> groups(comm, options);
  shares_of(groups, detail::Internal{}).local->workspace = workspace;
  groups.update(exec, keys);
  const auto results = detail::on_every_rank(comm, [&] {
    return detail::allocate_reduced<Op>(
        exec, detail::input_for<Exec, Op>(call, values, options.axis), groups.size());
  });
  detail::reduce_shares(call, exec, shares_of(groups, detail::Internal{}), values, results, op,
                        ReduceOptions{.axis = options.axis});
  return Keyed<decltype(groups.keys()), std::remove_const_t<decltype(results)>>{groups.keys(),
                                                                                results};
}

} // namespace mpi

/// Reduces groups across ranks. `values` has this rank's rows, and `out` receives its groups.
template <detail::ExecutionSpace Exec, mpi::detail::SharesOn<Exec> Plan,
          detail::InputOn<Exec> Values, detail::OutputOn<Exec> Output, Operator Op>
void reduce(const Exec& exec, const Plan& plan, const Values& values, const Output& out,
            const Op& op, const ReduceOptions& options = {}) {
  detail::require_types<Op, Values, Output>();
  const detail::Region region("keyfold::mpi::reduce");
  mpi::detail::reduce_shares("keyfold::reduce", exec, shares_of(plan, detail::Internal{}), values,
                             out, op, options);
}

/// Scans groups across ranks, in the order of all rows. `values` and `out` have this rank's.
template <detail::ExecutionSpace Exec, mpi::detail::SharesOn<Exec> Plan,
          detail::InputOn<Exec> Values, detail::OutputOn<Exec> Output, Operator Op>
void scan(const Exec& exec, const Plan& plan, const Values& values, const Output& out, const Op& op,
          const ScanOptions& options = {}) {
  detail::require_types<Op, Values, Output>();
  const detail::Region region("keyfold::mpi::scan");
  mpi::detail::scan_shares("keyfold::scan", exec, shares_of(plan, detail::Internal{}), values, out,
                           op, options);
}

/// Broadcasts across ranks. `values` has this rank's groups, and `out` its rows.
template <detail::ExecutionSpace Exec, mpi::detail::SharesOn<Exec> Plan,
          detail::InputOn<Exec> Values, detail::WritableOn<Exec> Output>
void broadcast(const Exec& exec, const Plan& plan, const Values& values, const Output& out,
               const BroadcastOptions& options = {}) {
  detail::require_item_holds<detail::item_of<Values>, detail::item_of<Output>>();
  const detail::Region region("keyfold::mpi::broadcast");
  mpi::detail::broadcast_shares("keyfold::broadcast", exec, shares_of(plan, detail::Internal{}),
                                values, out, options);
}

} // namespace keyfold
