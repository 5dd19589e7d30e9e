#pragma once

// Dense results that every rank gets whole, with the same bits.

#include <keyfold/accumulator.hpp>
#include <keyfold/detail/arguments/types.hpp>
#include <keyfold/mpi/detail/joined_table.hpp>
#include <keyfold/mpi/detail/part.hpp>
#include <keyfold/scatter_reduce.hpp>

namespace keyfold::mpi {

/// Reduces the rows of all ranks whose key is i into result i, on every rank. Otherwise it is
/// `keyfold::scatter_reduce` of the ranks' keys and values end to end.
template <detail::ExecutionSpace Exec, detail::IntegerKeysOn<Exec> Keys,
          detail::InputOn<Exec> Values, detail::OutputOn<Exec> Output, Operator Op>
void scatter_reduce(const Communicator& comm, const Exec& exec, const Keys& keys,
                    const Values& values, const Output& out, const Op& op,
                    const ScatterOptions& options = {}, const Workspace& workspace = {}) {
  detail::require_types<Op, Values, Output>();
  const char* const call = "keyfold::mpi::scatter_reduce";
  const detail::Region region(call);
  detail::TableTerms terms;
  const auto prepare = [&] {
    const auto input = detail::input_for<Exec, Op>(call, values, options.axis);
    auto pass = detail::prepare_scatter(input, keys, out, op, options, workspace);
    terms = detail::terms_of(pass.op, pass.output,
                             detail::layout_of<Exec>(detail::first_view(out)).extents, input.axis);
    terms.drops = options.outside == Outside::drop;
    return pass;
  };
  using Whole = decltype(prepare());
  using Bound = decltype(Whole::op);
  using Table = detail::JoinedTable<Exec, Bound>;
  using Rows = detail::RowsInStates<Bound>;

  std::int64_t first_row = 0;
  if constexpr (!Rows::can_shift)
    first_row = detail::all_reduce(comm, call, [&] {
                  const std::int64_t rows = prepare().shape.length;
                  return detail::RankTable{terms, rows};
                }).first;

  std::optional<Table> table;
  decltype(Whole::output) output;
  const auto reduce_own_rows = [&] {
    const Whole whole = prepare();
    const std::int64_t range = terms.extents[terms.axis];
    output = whole.output;
    const detail::ResultGrid by_key{detail::results_of(whole, range).shape, true};
    table.emplace(comm, exec, whole.op, by_key, workspace);
    auto own = detail::redirected(whole, table->sink());
    own.first_row = first_row;
    detail::scatter_rows<detail::InputFor<Exec, Op, Values>::may_have_lines>(
        call, exec, own, keys, range, options.outside, workspace, comm.rank());
    return table->contribution(terms, whole.shape.length);
  };
  const detail::Share rows = detail::all_reduce(
      comm, call, std::cref(reduce_own_rows),
      [&](auto lower, auto higher) { table->join(lower, higher); },
      Rows::reads_rows && Rows::can_shift ? Table::shift_rows : detail::ShiftRows());
  constexpr std::int64_t most =
      detail::most_rows<typename Bound::Result, typename decltype(output.out)::Item>;
  detail::require(rows.total <= most, call, ": out holds integers up to ", most,
                  ", but the ranks have ", rows.total, " rows to count or index");
  table->write_to(output);
}

/// `Accumulator::finish` over all ranks, each of which gets the whole mesh. Their meshes have the
/// same extents and layout. If it throws, what was added is lost, and the mesh is not touched.
template <detail::ExecutionSpace Exec, class Mesh, class Op, class Value>
void finish(const Communicator& comm, const Exec& exec,
            const Accumulator<Exec, Mesh, Op, Value>& accumulator,
            const FinishOptions& options = {}, const Workspace& workspace = {}) {
  const char* const call = "keyfold::mpi::finish";
  const detail::Region region(call);
  const auto mesh = contents_of(accumulator, detail::Internal{});
  const auto op = mesh.take.states.op();
  using Bound = std::remove_const_t<decltype(op)>;
  const detail::Sink<decltype(mesh.output)> output{.out = mesh.output,
                                                   .accumulate = options.accumulate};

  std::optional<detail::JoinedTable<Exec, Bound>> table;
  const auto take_own_states = [&] {
    table.emplace(comm, exec, op, mesh.grid, workspace);
    keyfold::detail::put_states(exec, detail::Unfinished<Bound>{op}, table->sink(), mesh.grid,
                                mesh.take);
    detail::require(!options.accumulate || Bound::resumable, call,
                    ": accumulate is true, but this operator's result is not enough to go on from");
    return table->contribution(detail::terms_of(op, output, mesh.extents, mesh.tightest_axis), 0);
  };
  detail::all_reduce(comm, call, std::cref(take_own_states),
                     [&](auto lower, auto higher) { table->join(lower, higher); });
  table->write_to(output);
}

} // namespace keyfold::mpi
