#include "runtime/plans/ranks/across_ranks.hpp"

#include "runtime/kernels/exec.hpp"

namespace keyfold::runtime {

/// For each share that has arrived, the slot of the one `distance` before it in its group.
struct ListEarlierShares {
  mpi::detail::OwnedGroups own;
  std::int64_t distance;
  std::int64_t none; ///< the slot for a share that has no such one
  std::int64_t* slots;

  KOKKOS_FUNCTION void operator()(std::int64_t group) const {
    const std::int64_t first = own.offsets[group];
    for (std::int64_t share = first; share < own.offsets[group + 1]; ++share)
      slots[own.places[share]] = share - distance >= first ? own.places[share - distance] : none;
  }
};

namespace {

using mpi::detail::Bytes;

/// Runs a local step, and throws on all ranks if it fails on any, or if their calls, plans, lines
/// or operators differ.
template <class Arguments, class Step>
void agree_on(const mpi::Communicator& comm, const char* call, std::int64_t plan,
              const Arguments& arguments, const Step& step) {
  mpi::detail::agree(comm, call, [&] {
    step();
    const auto& [request, kernels] = arguments.reducer;
    const Array& numbers = arguments.values.numbers;
    mpi::detail::Signature signature{
        .extents = numbers.extents.with(numbers.axis, 0),
        .axis = numbers.axis,
        .state_bytes = static_cast<std::int64_t>(kernels->sizes().state_bytes),
        .operation =
            mpi::detail::fingerprint_of_bytes(size_of(arguments.out.type), signature_of(request)),
        .name = name_of(request.op).data(),
        .plan = plan};
    if constexpr (std::is_same_v<Arguments, ScanArguments>)
      signature.is_exclusive = arguments.exclusive;
    return signature;
  });
}

Values counted_from(Values values, const mpi::detail::Share& rows) {
  values.first_row += rows.first;
  return values;
}

detail::Grouping open_grouping(const mpi::detail::Part& part) {
  detail::Grouping grouping = part.local;
  grouping.cuts = part.cuts();
  return grouping;
}

std::byte* room_for_tails(const Workspace& workspace, std::size_t bytes) {
  return detail::reserve<std::byte>(workspace, detail::Buffer::boundary, Exec(),
                                    static_cast<std::int64_t>(bytes));
}

/// Clears the flags of tails, so that `join_tails` simply combines their states.
void uncut(const Reducer& reducer, std::span<std::byte> tails) {
  const Reducer::Sizes& sizes = reducer.sizes();
  for (std::size_t at = sizes.state_bytes; at < tails.size(); at += sizes.tail_bytes)
    tails[at] = std::byte{0};
}

mpi::detail::Join tail_join(const Reducer& reducer) {
  return [&reducer](std::span<std::byte> lower, std::span<const std::byte> higher) {
    reducer.join_tails(lower, higher);
  };
}

/// What the higher ranks have of this rank's open piece. Each gives its `head`: the states of the
/// rows that continue a lower rank's piece, or null, and whether that piece `ends` with them.
std::optional<Bytes> join_heads(const mpi::Communicator& comm, const Reducer& reducer,
                                std::size_t bytes, const std::byte* head, bool ends) {
  Bytes message(bytes + 1);
  const std::span<std::byte> own(message.data(), bytes);
  if (head != nullptr)
    copy_to_host(own.data(), head, bytes);
  else
    reducer.clear_tails(own);
  uncut(reducer, own);
  message.back() = static_cast<std::byte>(head != nullptr && ends);
  auto later = mpi::detail::join_higher(
      comm, message, [&](std::span<std::byte> lower, std::span<const std::byte> higher) {
        if (lower.back() != std::byte{0})
          return;
        reducer.join_tails(lower.first(bytes), higher.first(bytes));
        lower.back() = higher.back();
      });
  if (later)
    later->pop_back();
  return later;
}

/// Replaces the state of each share that has arrived by that of the shares before it. A Reducer
/// cannot scan states, so they move up by one share, and then each join doubles their reach.
/// `spare` has one slot more than there are shares, and `slots` an item for each.
void scan_arrived_shares(const mpi::detail::Shares& shares, const Reducer& reducer,
                         std::int64_t lines, const detail::StateTable& states,
                         const detail::StateTable& spare, std::int64_t* slots) {
  const std::int64_t count = shares.owned.items;
  reducer.join({.to = {spare.of<std::byte>(count), 0}, .targets = 1, .lines = lines, .copies = 0});
  const auto take_earlier = [&](std::int64_t distance, bool keeps_own) {
    reducer.join({.from = states, .to = spare, .targets = count, .lines = lines});
    detail::launch_range("keyfold::mpi::list_shares", Exec(), shares.own.count,
                         ListEarlierShares{shares.own, distance, count, slots});
    reducer.join({.from = spare,
                  .to = states,
                  .targets = count,
                  .lines = lines,
                  .source_slots = slots,
                  .accumulate = keeps_own});
  };
  take_earlier(1, false);
  for (std::int64_t reach = 1; reach < shares.comm.size() - 1; reach *= 2)
    take_earlier(reach, true);
}

} // namespace

// A first piece that began on a lower rank travels down to there, and what comes from the higher
// ranks completes an open last one, which is the last group of the rank that it starts on.
void reduce_part(const mpi::detail::Part& part, const ReduceArguments& arguments,
                 StateBuffer& buffer) {
  const Reducer& reducer = *arguments.reducer.kernels;
  const Values values = counted_from(arguments.values, part.rows);
  const Array& out = arguments.out;
  const detail::Grouping grouping = open_grouping(part);
  const std::size_t bytes = values.numbers.lines() * reducer.sizes().tail_bytes;
  const std::int64_t foreign = part.continues ? 1 : 0;
  // The foreign group has no row of the output, and only filling in empty groups would touch one.
  const bool is_direct =
      needs_no_finish(arguments) && (foreign == 0 || grouping.groups == grouping.pieces);

  std::byte* head = nullptr;
  detail::StateTable states;
  agree_on(part.comm, "keyfold::reduce", part.number, arguments, [&] {
    require_room_for(part.rows.total, arguments.reducer, out);
    head = room_for_tails(grouping.workspace, 2 * bytes);
    states = buffer.reserve(arguments, is_direct ? 0 : grouping.groups);
  });
  if (bytes == 0)
    return;
  std::byte* const tail = head + bytes;
  const BoundaryTails boundary{.head = part.continues ? head : nullptr,
                               .tail = part.open ? tail : nullptr};
  const bool owns_open_piece = part.open && (part.closes() || !part.continues);
  const std::int64_t closed = part.own_groups() - (owns_open_piece ? 1 : 0);
  if (is_direct) {
    reducer.reduce(values, grouping, slice(out, out.axis, -foreign, grouping.groups),
                   arguments.accumulate, boundary);
  } else {
    reducer.reduce(values, grouping, table_of_states(states.data, values.numbers, grouping.groups),
                   false, boundary);
    buffer.finish(arguments, {states.of<std::byte>(foreign), states.stride},
                  reducer.sizes().state_bytes, slice(out, out.axis, 0, closed));
  }

  const std::byte* const continued = part.closes() ? head : tail;
  const auto later =
      join_heads(part.comm, reducer, bytes, part.continues ? continued : nullptr, part.closes());
  if (owns_open_piece) {
    Bytes whole(bytes);
    copy_to_host(whole.data(), tail, bytes);
    reducer.join_tails(whole, later.value());
    copy_to_device(tail, whole.data(), bytes);
    buffer.finish(arguments, {tail, 0}, reducer.sizes().tail_bytes,
                  slice(out, out.axis, closed, 1));
  }
}

// The tail of each line travels up the ranks before any result is written.
void scan_part(const mpi::detail::Part& part, const ScanArguments& arguments) {
  const Reducer& reducer = *arguments.reducer.kernels;
  const Values values = counted_from(arguments.values, part.rows);
  const detail::Grouping grouping = open_grouping(part);
  Bytes own;
  std::byte* tails = nullptr;
  agree_on(part.comm, "keyfold::scan", part.number, arguments, [&] {
    require_room_for(part.rows.total, arguments.reducer, arguments.out);
    own.resize(values.numbers.lines() * reducer.sizes().tail_bytes);
    tails = room_for_tails(grouping.workspace, own.size());
  });

  // A rank whose last piece is closed need not read its rows: its tails are empty, and cut.
  reducer.clear_tails(own);
  if (part.open) {
    reducer.scan(values, grouping, nullptr, arguments.exclusive, {.tail = tails});
    copy_to_host(own.data(), tails, own.size());
  } else if (values.numbers.rows() > 0) {
    for (std::size_t at = reducer.sizes().state_bytes; at < own.size();
         at += reducer.sizes().tail_bytes)
      own[at] = std::byte{1};
  }
  const auto earlier = mpi::detail::join_lower(part.comm, own, tail_join(reducer));
  if (part.continues)
    copy_to_device(tails, earlier.value().data(), own.size());
  reducer.scan(values, grouping, &arguments.out, arguments.exclusive,
               {.incoming = part.continues ? tails : nullptr});
}

void reduce_shares(mpi::detail::Shares& shares, const ReduceArguments& arguments,
                   MemberReduction& local, StateBuffer& buffer) {
  const Reducer& reducer = *arguments.reducer.kernels;
  const Values values = counted_from(arguments.values, shares.rows);
  const Exec exec;
  std::optional<mpi::detail::Exchange<Exec, std::byte>> exchange;
  detail::StateTable joined;
  agree_on(shares.comm, "keyfold::reduce", shares.number, arguments, [&] {
    require_room_for(shares.rows.total, arguments.reducer, arguments.out);
    joined = buffer.reserve(arguments, shares.own.count);
    // To the exchange, each byte of a share's states is a line.
    exchange.emplace(exec, shares.exchange_context(), shares.held, shares.owned,
                     detail::Shape{0, joined.stride, joined.stride, 1});
    local.find_states(*shares.local, arguments.reducer, values,
                      {exchange->sent().data, joined.stride});
  });
  exchange->run();
  reducer.join({.from = {const_cast<std::byte*>(exchange->received().data), joined.stride},
                .to = joined,
                .targets = shares.own.count,
                .lines = values.numbers.lines(),
                .offsets = shares.own.offsets,
                .source_slots = shares.own.places});
  buffer.finish(arguments, joined);
}

// The states of the shares go to their owners, and those of the lower ranks' shares come back.
void scan_shares(mpi::detail::Shares& shares, const ScanArguments& arguments,
                 MemberReduction& local, MemberScan& scans, StateBuffer& buffer) {
  const Values& values = arguments.values;
  const Exec exec;
  std::optional<mpi::detail::Exchange<Exec, std::byte>> there;
  detail::StateTable spare;
  std::int64_t* slots = nullptr;
  agree_on(shares.comm, "keyfold::scan", shares.number, arguments, [&] {
    require_room_for(shares.rows.total, arguments.reducer, arguments.out);
    spare = buffer.reserve({arguments.reducer, values, arguments.out}, shares.owned.items + 1);
    there.emplace(exec, shares.exchange_context(), shares.held, shares.owned,
                  detail::Shape{0, spare.stride, spare.stride, 1});
    local.find_states(*shares.local, arguments.reducer, values, {there->sent().data, spare.stride});
    slots = detail::reserve<std::int64_t>(shares.local->workspace, detail::Buffer::boundary, exec,
                                          shares.owned.items);
  });
  if (spare.stride == 0)
    return;
  there->run();
  const auto back = there->reversed();
  scan_arrived_shares(shares, *arguments.reducer.kernels, values.numbers.lines(),
                      {back.sent().data, spare.stride}, spare, slots);
  back.run();
  mpi::detail::collectively(shares.comm, [&] {
    scans.scan(*shares.local, arguments,
               {const_cast<std::byte*>(back.received().data), spare.stride});
  });
}

void reduce_split_lines(const mpi::Communicator& comm, const detail::Grouping& whole,
                        const ReduceArguments& arguments, StateBuffer& buffer) {
  const Reducer& reducer = *arguments.reducer.kernels;
  const Reducer::Sizes& sizes = reducer.sizes();
  const std::int64_t lines = arguments.values.numbers.lines();
  Bytes tails;
  std::byte* on_device = nullptr;
  agree_on(comm, "keyfold::mpi::reduce_many", 0, arguments, [&] {
    tails.resize(lines * sizes.tail_bytes);
    on_device = room_for_tails(whole.workspace, tails.size());
  });
  const mpi::detail::Share rows = mpi::detail::find_share(comm, whole.rows);
  require_room_for(rows.total, arguments.reducer, arguments.out);
  const Values values = counted_from(arguments.values, rows);
  reducer.reduce(values, whole, table_of_states(on_device, values.numbers, 1));

  // The host joins tails, so the states move apart to make room for their flags, the last first.
  copy_to_host(tails.data(), on_device, lines * sizes.state_bytes);
  for (std::int64_t line = lines - 1; line > 0; --line)
    std::memmove(&tails[line * sizes.tail_bytes], &tails[line * sizes.state_bytes],
                 sizes.state_bytes);
  uncut(reducer, tails);
  mpi::detail::join_all(comm, tails, tail_join(reducer));
  copy_to_device(on_device, tails.data(), tails.size());
  buffer.finish(arguments, {on_device, 0}, sizes.tail_bytes, arguments.out);
}

} // namespace keyfold::runtime
