#include "runtime/plans/plan.hpp"

#include "runtime/plans/adjacent.hpp"
#include "runtime/plans/arrays/convert.hpp"
#include "runtime/plans/arrays/strided_view.hpp"
#include "runtime/plans/member_scan.hpp"
#include "runtime/plans/members.hpp"
#include "runtime/plans/selection.hpp"

#include <keyfold/keyfold.hpp>

#ifdef KEYFOLD_PLANS_HAVE_MPI
#include "runtime/plans/ranks/across_ranks.hpp"

#include <keyfold/mpi.hpp>
#endif

namespace keyfold::runtime {
namespace {

using detail::Internal;
using Key = std::int64_t;

/// `Typed` is one of the library's plans.
template <class Typed>
class PlanOf final : public Plan {
public:
  explicit PlanOf(Typed typed) : typed_(std::move(typed)) {}

  void update(const Array& keys) override {
    members_.forget_labels();
    typed_.update(Exec(), keys_of(keys));
  }

  std::int64_t size() const override { return typed_.size(); }

  std::int64_t rows() const override {
    if constexpr (requires(Typed plan) { plan.rows(); })
      return typed_.rows();
    else
      return 0;
  }

  const Key* keys() const override {
    if constexpr (requires(Typed plan) { plan.keys(); })
      return typed_.keys().data();
    else
      return nullptr;
  }

  void reduce(const ReduceArguments& arguments) override {
    if constexpr (detail::PlanOn<Typed, Exec>) {
      require_room_for(rows(), arguments.reducer, arguments.out);
      reduce_adjacent(grouping_of(typed_, Internal{}), arguments, buffer_);
    } else if constexpr (detail::GroupsOn<Typed, Exec>) {
      require_room_for(rows(), arguments.reducer, arguments.out);
      members_.reduce(members_of(typed_, Internal{}), arguments, buffer_);
#ifdef KEYFOLD_PLANS_HAVE_MPI
    } else if constexpr (mpi::detail::PartOn<Typed, Exec>) {
      reduce_part(part_for(arguments.values.numbers), arguments, buffer_);
    } else {
      reduce_shares(shares_of(typed_, Internal{}), arguments, members_, buffer_);
#endif
    }
  }

  void select(const SelectArguments& arguments) override {
    if constexpr (detail::PlanOn<Typed, Exec>) {
      select_in(grouping_of(typed_, Internal{}), arguments);
    } else if constexpr (detail::GroupsOn<Typed, Exec>) {
      select_in(members_of(typed_, Internal{}), arguments);
#ifdef KEYFOLD_PLANS_HAVE_MPI
    } else if constexpr (mpi::detail::PartOn<Typed, Exec>) {
      select_in(part_for(arguments.numbers), arguments);
    } else {
      select_in(shares_of(typed_, Internal{}), arguments);
#endif
    }
  }

  void scan(const ScanArguments& arguments) override {
    if constexpr (detail::PlanOn<Typed, Exec>) {
      require_room_for(rows(), arguments.reducer, arguments.out);
      arguments.reducer.kernels->scan(arguments.values, grouping_of(typed_, Internal{}),
                                      &arguments.out, arguments.exclusive);
    } else if constexpr (detail::GroupsOn<Typed, Exec>) {
      require_room_for(rows(), arguments.reducer, arguments.out);
      scans_.scan(members_of(typed_, Internal{}), arguments);
#ifdef KEYFOLD_PLANS_HAVE_MPI
    } else if constexpr (mpi::detail::PartOn<Typed, Exec>) {
      scan_part(part_for(arguments.values.numbers), arguments);
    } else {
      scan_shares(shares_of(typed_, Internal{}), arguments, members_, scans_, buffer_);
#endif
    }
  }

  void broadcast(const Array& values, const Array& out) override {
    Array items = values;
    if (values.type != out.type) {
      items = packed_like(values, out.type, converted_);
      convert(values, items);
    }
    // Items are only moved, so their size is all that matters.
    if (size_of(out.type) == 4)
      return broadcast_as<std::uint32_t>(items, out);
    detail::require(size_of(out.type) == 8, "keyfold::broadcast: items must have 4 or 8 bytes");
    broadcast_as<std::uint64_t>(items, out);
  }

private:
  template <class Bits>
  void broadcast_as(const Array& values, const Array& out) const {
    keyfold::broadcast(Exec(), typed_, view_of<const Bits>(values), view_of<Bits>(out),
                       BroadcastOptions{.axis = out.axis});
  }

#ifdef KEYFOLD_PLANS_HAVE_MPI
  const mpi::detail::Part& part_for([[maybe_unused]] const Array& numbers) const {
    if constexpr (std::is_same_v<Typed, mpi::Segments<>>)
      fit_to_rows(typed_, Exec(), numbers.rows(), Internal{});
    return part_of(typed_, Internal{});
  }
#endif

  Typed typed_;
  StateBuffer buffer_;
  MemberReduction members_;
  MemberScan scans_;
  DeviceBuffer converted_;
};

template <class Typed>
std::unique_ptr<Plan> erase_type(Typed typed) {
  return std::make_unique<PlanOf<Typed>>(std::move(typed));
}

} // namespace

std::unique_ptr<Plan> Plan::make(Kind kind, [[maybe_unused]] const Ranks& ranks,
                                 const GroupOptions<Key>& options) {
#ifdef KEYFOLD_PLANS_HAVE_MPI
  if (ranks.comm)
    return kind == Kind::runs     ? erase_type(mpi::Runs<Key>(*ranks.comm))
           : kind == Kind::groups ? erase_type(mpi::Groups<Key>(*ranks.comm, options))
                                  : erase_type(mpi::Segments<>(*ranks.comm));
#endif
  return kind == Kind::runs     ? erase_type(Runs<Key>())
         : kind == Kind::groups ? erase_type(Groups<Key>(options))
                                : erase_type(Segments<>());
}

} // namespace keyfold::runtime
