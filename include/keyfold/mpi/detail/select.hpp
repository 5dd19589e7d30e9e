#pragma once
// Quantiles and distinct counts have no state of a fixed size, so the codes themselves travel.
//
// Those of a group go to its owner. Whole lines have no owner, and are dealt out evenly. A line
// that would be too much for one rank is first split where it lies, by counts that the ranks add
// up, and only its wanted parts are dealt out.

#include <keyfold/detail/selection/calls.hpp>
#include <keyfold/mpi/detail/group_plan.hpp>
#include <keyfold/mpi/detail/holders.hpp>
#include <keyfold/mpi/detail/part.hpp>
#include <keyfold/mpi/detail/shares.hpp>

namespace keyfold::mpi::detail {

/// For each row of some shares end to end, where it lies among those that have arrived.
struct ListArrivedRows {
  static constexpr int rows_each = 32;

  const std::int64_t* starts;  ///< of the shares, then the end of the last
  const std::int64_t* sources; ///< where each has arrived
  std::int64_t shares;
  std::int64_t* order;

  KOKKOS_FUNCTION void operator()(std::int64_t task) const {
    const std::int64_t end = lesser((task + 1) * rows_each, starts[shares]);
    std::int64_t share = count_below(starts, shares, task * rows_each + 1) - 1;
    for (std::int64_t row = task * rows_each; row < end; ++row) {
      while (starts[share + 1] <= row)
        ++share;
      order[row] = sources[share] + row - starts[share];
    }
  }
};

/// Sends the rows of each share to its owner, and arranges those of this rank's groups. `pack(to)`
/// writes the codes of the shares, row after row. `group_starts` gets the groups' offsets.
template <class Code, class Exec, class Pack>
ArrangedSamples<Code> gather_samples(const Communicator& comm, const Exec& exec,
                                     const Roster& roster, std::int64_t lines, const Pack& pack,
                                     const Workspace& workspace,
                                     std::vector<std::int64_t>& group_starts) {
  const RowRoutes routes = route_rows(comm, roster);
  Bytes staged;
  const auto exchange = on_every_rank(comm, [&] {
    const Exchange<Exec, Code> codes(exec, {comm, workspace, staged}, routes.held, routes.owned,
                                     {0, lines, lines, 1});
    pack(codes.sent().data);
    return codes;
  });
  exchange.run();

  return on_every_rank(comm, [&] {
    const std::int64_t shares = std::ssize(roster.places);
    std::vector<std::int64_t> lists(2 * shares + 1);
    for (std::int64_t share = 0; share < shares; ++share) {
      const auto arrived = routes.arriving.begin() + roster.places[share];
      lists[share + 1] = lists[share] + arrived[1] - arrived[0];
      lists[shares + 1 + share] = arrived[0];
    }
    group_starts.clear();
    for (const std::int64_t share : roster.offsets)
      group_starts.push_back(lists[share]);
    lists.insert(lists.end(), group_starts.begin(), group_starts.end());
    auto* const starts = reserve<std::int64_t>(workspace, Buffer::bounds, exec, std::ssize(lists));
    upload(exec, lists, starts);

    const std::int64_t rows = routes.owned.items;
    auto source = rows_of_codes(exchange.received().data, rows, lines);
    auto* const order = reserve<std::int64_t>(workspace, Buffer::codes, exec, rows);
    launch_range("keyfold::mpi::list_rows", exec, divide_up(rows, ListArrivedRows::rows_each),
                 ListArrivedRows{starts, starts + shares + 1, shares, order});
    source.order = order;
    const std::int64_t* const offsets = starts + 2 * shares + 1;
    return arrange(exec, source, {offsets, offsets + 1, std::ssize(group_starts) - 1, rows},
                   workspace);
  });
}

template <class Exec, class Code>
void copy_on_device(const Exec& exec, const Code* from, std::int64_t count, Code* to) {
  copy_codes(exec, rows_of_codes(from, count, 1), to);
}

template <class Call, class Input>
Signature signature_of_selection(const Input& input, const Call& call, std::int64_t plan) {
  Signature signature = signature_of_items<typename decltype(input.lines)::Item>(input, plan);
  signature.operation = fingerprint_of_bytes(call.highest_code, signature.operation);
  signature.operation = fingerprint_of_bytes(call.most_rows, signature.operation);
  for (const double fraction : call.questions.fractions)
    signature.operation = fingerprint_of_bytes(fraction, signature.operation);
  return signature;
}

/// Agrees on the call that `prepare(input, groups)` gives.
template <class Exec, class Values, class Prepare>
auto prepare_split_selection(const char* call, const Communicator& comm, const Values& values,
                             int axis, const Grouping* rows, std::int64_t groups, std::int64_t plan,
                             const Prepare& prepare) {
  return prepare_together(comm, call, [&](Signature& signature) {
    const auto input = input_for<Exec, Sum>(call, values, axis);
    if (rows != nullptr)
      input.require_rows_of(*rows);
    auto prepared = prepare(input, groups);
    signature = signature_of_selection(input, prepared, plan);
    return prepared;
  });
}

template <class Exec, class Call>
void select_in_shares(const Exec& exec, const Shares& shares, const Call& call) {
  using Code = typename Call::Code;
  const Workspace& workspace = shares.local->workspace;
  const std::int64_t lines = call.source.shape.lines;
  const Code* held = nullptr;
  const Roster roster = roster_of(exec, shares, [&] {
    const auto [samples, arrays] = arrange(exec, call.source, *shares.local, true);
    held = arrays.codes;
    return samples.groups > 0 ? to_host(exec, samples.starts, samples.groups + 1)
                              : std::vector<std::int64_t>{0};
  });
  std::vector<std::int64_t> starts;
  const auto own = gather_samples<Code>(
      shares.comm, exec, roster, lines,
      [&](Code* to) { copy_on_device(exec, held, roster.held_offsets.back() * lines, to); },
      workspace, starts);
  collectively(shares.comm, [&] {
    call.run(exec, own, workspace);
    fence(exec, "keyfold::mpi::select");
  });
}

/// Each rank first answers for what it has of each group. A group that spans ranks is then
/// gathered, and answered again.
template <class Exec, class Call>
void select_in_part(const Exec& exec, const Part& part, const Call& call) {
  using Code = typename Call::Code;
  const Communicator& comm = part.comm;
  const Workspace& workspace = part.local.workspace;
  const bool gathers = part.open && (part.closes() || !part.continues);
  std::vector<std::pair<std::int64_t, std::int64_t>> pieces; // the head, and the open last one
  collectively(comm, [&] {
    const Samples groups = bounds_of(exec, part.local, workspace);
    const auto keep = [&](std::int64_t group) {
      pieces.emplace_back(read_on_host(exec, groups.starts + group),
                          read_on_host(exec, groups.ends + group));
    };
    if (part.continues)
      keep(0);
    if (gathers)
      keep(groups.groups - 1);
    call.run(exec, arrange(exec, call.source, groups, workspace), workspace,
             part.continues ? 1 : 0);
  });

  std::vector<std::int64_t> owners;
  std::vector<std::int64_t> lengths;
  const int head_owner = nearest<int>(comm, Side::lower, {{comm.rank(), gathers}})[0].item;
  for (const auto& [begin, end] : pieces) {
    owners.push_back(owners.empty() && part.continues ? head_owner : comm.rank());
    lengths.push_back(end - begin);
  }
  const std::int64_t lines = call.source.shape.lines;
  const auto pack = [&](Code* to) {
    for (const auto& [begin, end] : pieces) {
      auto source = call.source;
      source.first = begin;
      source.shape.length = end - begin;
      copy_codes(exec, source, std::exchange(to, to + (end - begin) * lines), true);
    }
  };
  std::vector<std::int64_t> starts;
  const auto spanning =
      gather_samples<Code>(comm, exec, make_roster(comm, owners, lengths, gathers ? 1 : 0), lines,
                           pack, workspace, starts);
  collectively(comm, [&] {
    if (gathers)
      call.run(exec, spanning, workspace, 0, part.own_groups() - 1);
    fence(exec, "keyfold::mpi::select");
  });
}

/// Every rank gets all results. `all_rows` are those of all ranks.
template <class Exec, class Call>
void select_in_split_lines(const Communicator& comm, const Exec& exec, const Call& call,
                           std::int64_t all_rows, const Workspace& workspace) {
  using Code = typename Call::Code;
  const std::int64_t rows = call.source.shape.length;
  const std::int64_t lines = call.source.shape.lines;
  auto made = on_every_rank(comm, [&] {
    return std::pair(
        Selection<Exec, Code>(exec, call.questions, call.highest_code, lines, workspace),
        arrange(exec, call.source, {.rows = rows}, workspace).arrays);
  });
  Selection<Exec, Code>& selection = made.first;
  const CodeArrays<Code> arrays = made.second;

  const PartHolders holders = all_ranks(comm);
  std::vector<SamplePart> parts;
  std::vector<std::int64_t> held;
  for (std::int64_t line = 0; line < lines; ++line)
    selection.shorten({line, all_rows, 0, all_rows, static_cast<std::uint64_t>(line * rows)}, rows,
                      most_codes_to_deal(comm, all_rows * lines), arrays, holders, parts, held);
  const std::vector<std::int64_t> owners = choose_part_owners(comm, parts);
  const auto first_own = std::ranges::lower_bound(owners, comm.rank()) - owners.begin();
  const auto own_count = std::ranges::count(owners, comm.rank());

  const auto pack = [&](Code* to) {
    for (std::size_t i = 0; i < parts.size();) {
      const Code* const first = held[i] > 0 ? arrays.of(parts[i]) : nullptr;
      std::int64_t count = held[i++];
      for (; i < parts.size() &&
             (held[i] == 0 || (count > 0 && arrays.of(parts[i]) == first + count));
           ++i)
        count += held[i];
      copy_on_device(exec, first, count, std::exchange(to, to + count));
    }
  };
  std::vector<std::int64_t> starts;
  const auto own = gather_samples<Code>(comm, exec, make_roster(comm, owners, held, own_count), 1,
                                        pack, workspace, starts);

  const Answers& answers = selection.answers();
  std::vector<std::uint64_t> words;
  collectively(comm, [&] {
    std::vector<SamplePart> own_parts(parts.begin() + first_own,
                                      parts.begin() + first_own + own_count);
    for (std::int64_t i = 0; i < own_count; ++i)
      if (SamplePart& part = own_parts[i]; part.home != SamplePart::Home::constant)
        part = {part.sample, part.total, part.below, part.count,
                static_cast<std::uint64_t>(starts[i])};
    selection.answer(own_parts, own.arrays);
    words.resize(answers.size());
    download(exec, answers.words, words);
  });
  holders.add_up(words);
  upload(exec, words, answers.words);
  call.write(exec, answers, 0, 0, 1);
  fence(exec, "keyfold::mpi::select");
}

template <class Plan, class Exec>
concept AnySplitPlanOn = PartOn<Plan, Exec> || SharesOn<Plan, Exec>;

template <class Exec, class Plan, class Values, class Prepare>
void select_in_split_plan(const char* call, const Exec& exec, const Plan& plan,
                          const Values& values, int axis, const Prepare& prepare) {
  const Region region("keyfold::mpi::select");
  if constexpr (SharesOn<Plan, Exec>) {
    const Shares& shares = shares_of(plan, Internal{});
    const Grouping rows = rows_of(*shares.local);
    const auto prepared = prepare_split_selection<Exec>(call, shares.comm, values, axis, &rows,
                                                        shares.own.count, shares.number, prepare);
    prepared.require_room_for(call, shares.rows.total);
    select_in_shares(exec, shares, prepared);
  } else {
    const Part& part = part_for(call, exec, plan, values, axis);
    const auto prepared = prepare_split_selection<Exec>(call, part.comm, values, axis, &part.local,
                                                        part.own_groups(), part.number, prepare);
    prepared.require_room_for(call, part.rows.total);
    select_in_part(exec, part, prepared);
  }
}

template <class Exec, class Values, class Prepare>
void select_in_split_lines(const char* call, const Communicator& comm, const Exec& exec,
                           const Values& values, int axis, const Workspace& workspace,
                           const Prepare& prepare) {
  const Region region(call);
  const auto prepared =
      prepare_split_selection<Exec>(call, comm, values, axis, nullptr, whole_lines, 0, prepare);
  const std::int64_t all_rows = find_share(comm, prepared.source.shape.length).total;
  prepared.require_room_for(call, all_rows);
  select_in_split_lines(comm, exec, prepared, all_rows, workspace);
}

} // namespace keyfold::mpi::detail
