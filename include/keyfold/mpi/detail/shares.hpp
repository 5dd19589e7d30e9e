#pragma once

// A rank reduces its own rows to one state for each group that it has a share of. Only those
// states travel, each to the group's owner, which combines them in the order of the ranks.

#include <keyfold/detail/tables/unfinished.hpp>
#include <keyfold/groups.hpp>
#include <keyfold/mpi/detail/exchange.hpp>
#include <keyfold/mpi/detail/ownership.hpp>
#include <keyfold/mpi/detail/part.hpp>

namespace keyfold::mpi::detail {

/// On the device, the shares of each group that this rank owns: see Ownership.
struct OwnedGroups {
  std::int64_t count = 0;
  const std::int64_t* offsets = nullptr;
  const std::int64_t* places = nullptr;
};

/// What the verbs need of a plan of groups across ranks.
struct Shares {
  Communicator comm;
  Members* local; ///< whose groups are this rank's shares
  Share rows{};
  Share groups{};
  Routes held{};
  Routes owned{};
  OwnedGroups own{};
  Bytes staged{};
  std::int64_t number = -1; ///< from `number_plan`

  ExchangeContext exchange_context() { return {comm, local->workspace, staged}; }
};

template <class Plan, class Exec>
concept SharesOn = requires(const Plan plan) {
  { shares_of(plan, Internal{}) } -> std::same_as<Shares&>;
  requires std::is_same_v<typename Plan::execution_space::memory_space,
                          typename Exec::memory_space>;
};

template <class Pass>
struct CombineShares {
  Pass pass;
  OwnedGroups own;
  Lines<const typename Pass::State> states;

  KOKKOS_FUNCTION void operator()(std::int64_t task) const {
    const std::int64_t group = pass.shape.lines == 1 ? task : task / pass.shape.lines;
    const Position line = pass.shape.position(task - group * pass.shape.lines);
    auto state = pass.op.identity();
    for (std::int64_t share = own.offsets[group]; share < own.offsets[group + 1]; ++share)
      state = pass.op.combine(state, states.at(line).load(own.places[share]));
    pass.output.at(line).put(pass.op, group, state);
  }
};

template <class Values>
struct CopyToShares {
  Values values;
  Shape shape;
  OwnedGroups own;
  Lines<typename Values::Item> items;

  KOKKOS_FUNCTION void operator()(std::int64_t task) const {
    const std::int64_t group = shape.lines == 1 ? task : task / shape.lines;
    const Position line = shape.position(task - group * shape.lines);
    const auto item = values.at(line).load(group);
    for (std::int64_t share = own.offsets[group]; share < own.offsets[group + 1]; ++share)
      items.at(line).store(own.places[share], item);
  }
};

/// Reduces this rank's rows of a pass to a state for each share.
template <bool ManyLines, class Exec, class Whole>
void reduce_to_shares(const Exec& exec, const Shares& shares, const Whole& whole,
                      const Lines<typename Whole::State>& states) {
  auto local = redirected(whole, Sink<Lines<typename Whole::State>>{states});
  local.first_row = shares.rows.first;
  reduce_members<ManyLines>(exec, local, *shares.local);
}

template <class Exec, class Values, class Output, class Op>
void reduce_shares(const char* call, const Exec& exec, Shares& shares, const Values& values,
                   const Output& out, const Op& op, const ReduceOptions& options) {
  const auto [pass, exchange] = prepare_together(shares.comm, call, [&](Signature& signature) {
    const auto input = input_for<Exec, Op>(call, values, options.axis);
    const auto whole = prepare_reduce(input, rows_of(*shares.local), shares.own.count, out, op,
                                      options.accumulate);
    using State = typename decltype(whole)::State;
    signature = signature_of<Op>(input, whole, shares.number);
    require_room_for_rows(call, whole, shares.rows.total);

    const Exchange<Exec, State> states(exec, shares.exchange_context(), shares.held, shares.owned,
                                       whole.shape);
    reduce_to_shares<InputFor<Exec, Op, Values>::may_have_lines>(exec, shares, whole,
                                                                 states.sent());
    return std::pair(whole, states);
  });
  exchange.run();
  launch_range(
      "keyfold::mpi::combine_shares", exec, shares.own.count * pass.shape.lines,
      CombineShares<std::remove_const_t<decltype(pass)>>{pass, shares.own, exchange.received()});
  fence(exec, "keyfold::mpi::reduce");
}

/// Gives each share of a group the state of those before it.
template <class Op>
struct ScanShares {
  Op op;
  Shape shape;
  OwnedGroups own;
  Lines<typename Op::State> states;

  KOKKOS_FUNCTION void operator()(std::int64_t task) const {
    const std::int64_t group = shape.lines == 1 ? task : task / shape.lines;
    const auto line = states.at(shape.position(task - group * shape.lines));
    auto before = op.identity();
    for (std::int64_t share = own.offsets[group]; share < own.offsets[group + 1]; ++share) {
      const auto state = line.load(own.places[share]);
      line.store(own.places[share], before);
      before = op.combine(before, state);
    }
  }
};

/// The states of the shares go to their owners, and those of the lower ranks' shares come back.
template <class Exec, class Values, class Output, class Op>
void scan_shares(const char* call, const Exec& exec, Shares& shares, const Values& values,
                 const Output& out, const Op& op, const ScanOptions& options) {
  const auto [pass, there] = prepare_together(shares.comm, call, [&](Signature& signature) {
    const auto input = input_for<Exec, Op>(call, values, options.axis);
    input.require_rows_of(rows_of(*shares.local));
    auto whole = prepare_scan(input, out, op);
    signature = signature_of<Op>(input, whole, shares.number);
    signature.is_exclusive = options.exclusive;
    place_rows(call, whole, shares.rows);
    const Exchange<Exec, typename decltype(whole)::State> states(
        exec, shares.exchange_context(), shares.held, shares.owned, whole.shape);
    reduce_to_shares<InputFor<Exec, Op, Values>::may_have_lines>(exec, shares, whole,
                                                                 states.sent());
    return std::pair(whole, states);
  });
  there.run();
  const auto back = there.reversed();
  launch_range("keyfold::mpi::scan_shares", exec, shares.own.count * pass.shape.lines,
               ScanShares<decltype(pass.op)>{pass.op, pass.shape, shares.own, back.sent()});
  back.run();
  collectively(shares.comm, [&, &whole = pass] {
    scan_members(exec, whole, *shares.local, options.exclusive, {back.received()});
    fence(exec, "keyfold::mpi::scan");
  });
}

template <class Exec, class Values, class Output>
void broadcast_shares(const char* call, const Exec& exec, Shares& shares, const Values& values,
                      const Output& out, const BroadcastOptions& options) {
  using Item = item_of<Values>;
  const auto [whole, exchange] = prepare_together(shares.comm, call, [&](Signature& signature) {
    const auto rows = input_of<Exec>(call, out, options.axis);
    signature = signature_of_items<Item>(rows, shares.number);
    const auto kernel =
        prepare_broadcast(exec, rows, rows_of(*shares.local), shares.own.count, values, out);
    return std::pair(kernel, Exchange<Exec, Item>(exec, shares.exchange_context(), shares.owned,
                                                  shares.held, kernel.shape));
  });
  launch_range(
      "keyfold::mpi::copy_to_shares", exec, shares.own.count * whole.shape.lines,
      CopyToShares<decltype(whole.values)>{whole.values, whole.shape, shares.own, exchange.sent()});
  exchange.run();
  broadcast_members(
      exec,
      BroadcastPieces<Exec, Lines<const Item>, decltype(whole.out)>{
          exchange.received(), whole.out, whole.shape, whole.cuts, nullptr, whole.columns},
      *shares.local);
  fence(exec, "keyfold::mpi::broadcast");
}

} // namespace keyfold::mpi::detail
