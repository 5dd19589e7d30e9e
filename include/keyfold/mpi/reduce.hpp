#pragma once

#include <keyfold/detail/arguments/types.hpp>
#include <keyfold/mpi/runs.hpp>
#include <keyfold/reduce.hpp>

namespace keyfold {
namespace mpi::detail {

/// Writes one piece of every line from its state.
template <class Pass>
struct PutPiece {
  Pass pass;
  std::int64_t piece;
  const Boxed<typename Pass::State>* states;

  KOKKOS_FUNCTION void operator()(std::int64_t line) const {
    pass.output.at(pass.shape.position(line)).put(pass.op, piece, states[line].item);
  }
};

template <class Exec, class Pass>
void put_states(const Exec& exec, const Pass& pass, std::int64_t piece,
                const std::vector<Boxed<typename Pass::State>>& states,
                const Workspace& workspace) {
  launch_range("keyfold::mpi::put_states", exec, pass.shape.lines,
               PutPiece<Pass>{pass, piece, stage(exec, states, workspace)});
}

/// Reduces this rank's pieces. A first piece that began on a lower rank travels down to there, and
/// what comes from the higher ranks completes an open last one. Nothing else is sent.
template <class Exec, class Pass>
void reduce_part(const Exec& exec, Pass pass, const Part& part) {
  using State = typename Pass::State;
  const std::int64_t lines = pass.shape.lines;
  pass.cuts = part.cuts();
  pass.first_row = part.rows.first;
  pass.output.foreign = part.continues ? 1 : 0;

  auto* const heads = reserve<Tail<State>>(part.local.workspace, Buffer::boundary, exec, 2 * lines);
  auto* const tails = heads + lines;
  reduce_groups(exec, pass, part.local,
                BoundaryCarries<State>{.head = part.continues ? heads : nullptr,
                                       .tail = part.open ? tails : nullptr});

  // A head is a tail seen from the other end: the state up to the first end, if there is one.
  std::vector<Tail<State>> own(lines, {pass.op.identity(), false});
  if (part.continues)
    download(exec, part.closes() ? heads : tails, own);
  const auto later = combine_side(
      part.comm, Side::higher, own, {pass.op.identity(), true}, [&](const auto& a, const auto& b) {
        return a.cut ? a : Tail<State>{pass.op.combine(a.state, b.state), b.cut};
      });

  if (part.open && (part.closes() || !part.continues)) {
    download(exec, tails, own);
    std::vector<Boxed<State>> whole;
    whole.reserve(lines);
    for (std::int64_t line = 0; line < lines; ++line)
      whole.push_back({pass.op.combine(own[line].state, later[line].state)});
    put_states(exec, pass, part.local.pieces - 1, whole, part.local.workspace);
  }
  fence(exec, "keyfold::mpi::reduce");
}

template <class Exec, class Values, class Output, class Op>
void reduce_with(const char* call, const Exec& exec, const Part& part, const Values& values,
                 const Output& out, const Op& op, const ReduceOptions& options) {
  const auto pass = prepare_together(part.comm, call, [&](Signature& signature) {
    const auto input = input_for<Exec, Op>(call, values, options.axis);
    auto prepared =
        prepare_reduce(input, part.local, part.own_groups(), out, op, options.accumulate);
    signature = signature_of<Op>(input, prepared, part.number);
    require_room_for_rows(call, prepared, part.rows.total);
    return prepared;
  });
  reduce_part(exec, pass, part);
}

} // namespace mpi::detail

/// Reduces the groups of a plan across ranks. `values` has this rank's rows, and `out` receives the
/// groups that start on it.
template <detail::ExecutionSpace Exec, mpi::detail::PartOn<Exec> Plan, detail::InputOn<Exec> Values,
          detail::OutputOn<Exec> Output, Operator Op>
void reduce(const Exec& exec, const Plan& plan, const Values& values, const Output& out,
            const Op& op, const ReduceOptions& options = {}) {
  detail::require_types<Op, Values, Output>();
  const detail::Region region("keyfold::mpi::reduce");
  const char* const call = "keyfold::reduce";
  mpi::detail::reduce_with(call, exec,
                           mpi::detail::part_for(call, exec, plan, values, options.axis), values,
                           out, op, options);
}

namespace mpi {

/// Returns the keys and results of the runs that start on this rank, in new views.
template <detail::ExecutionSpace Exec, detail::AnyKeysOn<Exec> Keys, detail::InputOn<Exec> Values,
          Operator Op>
auto reduce_by_key(const Communicator& comm, const Exec& exec, const Keys& keys,
                   const Values& values, const Op& op, const ReduceOptions& options = {},
                   const Workspace& workspace = {}) {
  detail::require_types<Op, Values>();
  detail::require_comparable<Keys>();
  const char* const call = "keyfold::mpi::reduce_by_key";
  const detail::Region region(call);
  Runs<detail::key_of<Keys>, Exec> runs(comm);
  keep_in(workspace, runs, detail::Internal{});
  runs.update(exec, keys);
  const auto results = detail::on_every_rank(comm, [&] {
    detail::require_fresh_output(call, options);
    return detail::allocate_reduced<Op>(
        exec, detail::input_for<Exec, Op>(call, values, options.axis), runs.size());
  });
  detail::reduce_with(call, exec, part_of(runs, detail::Internal{}), values, results, op, options);
  return Keyed<decltype(runs.keys()), std::remove_const_t<decltype(results)>>{runs.keys(), results};
}

} // namespace mpi
} // namespace keyfold
