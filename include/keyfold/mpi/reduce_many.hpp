#pragma once

#include <keyfold/detail/arguments/types.hpp>
#include <keyfold/detail/dispatch/many.hpp>
#include <keyfold/detail/tables/unfinished.hpp>
#include <keyfold/mpi/reduce.hpp>

namespace keyfold::mpi {
namespace detail {

/// Reduces this rank's part of each line to a state, joins those of all ranks, and finishes them.
template <class Exec, class Whole>
void reduce_split_lines(const Communicator& comm, const Exec& exec, const Whole& whole,
                        const Workspace& workspace) {
  using State = typename Whole::State;
  const Shape& shape = whole.shape;
  State* const states = reserve<State>(workspace, Buffer::boundary, exec, shape.lines);
  auto local = redirected(whole, Sink<Lines<State>>{one_for_each_line(states, shape)});
  reduce_lines(exec, ManyPass<decltype(local)>{local, false}, workspace);

  std::vector<Boxed<State>> copies(shape.lines, {whole.op.identity()});
  copy_bytes(exec, copies.data(), states, copies.size() * sizeof(State), true);
  join_all(
      comm, std::as_writable_bytes(std::span(copies)),
      join_each<State>([&](const State& a, const State& b) { return whole.op.combine(a, b); }));
  put_states(exec, whole, 0, copies, workspace);
  fence(exec, "keyfold::mpi::reduce_many");
}

template <class Exec, class Values, class Output, class Op>
auto prepare_split_lines(const char* call, const Communicator& comm, const Values& values,
                         const Output& out, const Op& op, const ReduceOptions& options) {
  auto pass = prepare_together(comm, call, [&](Signature& signature) {
    const auto input = input_for<Exec, Op>(call, values, options.axis);
    auto prepared = prepare_many(input, out, op, options.accumulate).pass;
    signature = signature_of<Op>(input, prepared);
    return prepared;
  });
  place_rows(call, pass, find_share(comm, pass.shape.length));
  return pass;
}

} // namespace detail

/// Reduces lines that are split across ranks along the axis. Every rank gets all of the results,
/// with the same bits.
template <detail::ExecutionSpace Exec, detail::InputOn<Exec> Values, detail::OutputOn<Exec> Output,
          Operator Op>
void reduce_many(const Communicator& comm, const Exec& exec, const Values& values,
                 const Output& out, const Op& op, const ReduceOptions& options = {},
                 const Workspace& workspace = {}) {
  detail::require_types<Op, Values, Output>();
  const char* const call = "keyfold::mpi::reduce_many";
  const detail::Region region(call);
  detail::reduce_split_lines(
      comm, exec, detail::prepare_split_lines<Exec>(call, comm, values, out, op, options),
      workspace);
}

/// `lengths` counts rows of the whole lines, and is the same on every rank.
template <detail::ExecutionSpace Exec, detail::InputOn<Exec> Values,
          detail::IntegersOn<Exec> Lengths, detail::OutputOn<Exec> Output, Operator Op>
void reduce_ragged(const Communicator& comm, const Exec& exec, const Values& values,
                   const Lengths& lengths, const Output& out, const Op& op,
                   const ReduceOptions& options = {}, const Workspace& workspace = {}) {
  detail::require_types<Op, Values, Output>();
  const char* const call = "keyfold::mpi::reduce_ragged";
  const detail::Region region(call);
  auto pass = detail::prepare_split_lines<Exec>(call, comm, values, out, op, options);
  pass.cuts.limits = detail::on_every_rank(comm, [&] {
    return detail::read_limits(exec, detail::input_for<Exec, Op>(call, values, options.axis),
                               lengths, pass.first_row, workspace);
  });
  detail::reduce_split_lines(comm, exec, pass, workspace);
}

} // namespace keyfold::mpi
