#include "runtime/plans/selection.hpp"

#include "runtime/kernels/codes.hpp"

#ifdef KEYFOLD_PLANS_HAVE_MPI
#include <keyfold/mpi/detail/select.hpp>
#endif

namespace keyfold::runtime {
namespace {

/// Calls `run` with the library's form of the call. `rows` are those of the whole input.
template <class Run>
void with_selection(const SelectArguments& arguments, std::int64_t rows, const Run& run) {
  require_room_for(rows, arguments.op(), arguments.out);
  const Scalar selected = selected_type(arguments.numbers.type, arguments.nan);
  const auto run_as = [&]<class Code>(Code /*type*/) {
    run(detail::SelectionCall<CodeLines<Code>, PutAnyResults>{
        codes_of<Code>({arguments.numbers}, selected, arguments.nan),
        {arguments.fractions, arguments.op() == Op::nunique},
        highest_code_of(selected, arguments.nan),
        {selected, arguments.out}});
  };
  if (size_of(selected) == 4)
    run_as(std::uint32_t{});
  else
    run_as(std::uint64_t{});
}

#ifdef KEYFOLD_PLANS_HAVE_MPI
/// Throws on all ranks if their calls, plans, lines, types or questions differ.
void agree_on_selection(const mpi::Communicator& comm, const char* call, std::int64_t plan,
                        const SelectArguments& arguments) {
  mpi::detail::agree(comm, call, [&] {
    const Array& numbers = arguments.numbers;
    const std::uint64_t request =
        signature_of({{.nan = arguments.nan}, arguments.op(), numbers.type});
    auto operation = mpi::detail::fingerprint_of_bytes(arguments.out.type, request);
    for (const double fraction : arguments.fractions)
      operation = mpi::detail::fingerprint_of_bytes(fraction, operation);
    return mpi::detail::Signature{.extents = numbers.extents.with(numbers.axis, 0),
                                  .axis = numbers.axis,
                                  .operation = operation,
                                  .name = name_of(arguments.op()).data(),
                                  .plan = plan};
  });
}
#endif

} // namespace

void select_in(const detail::Grouping& grouping, const SelectArguments& arguments) {
  const Exec exec;
  const Workspace& workspace = grouping.workspace;
  with_selection(arguments, grouping.rows, [&](const auto& call) {
    const detail::Samples groups = detail::bounds_of(exec, grouping, workspace);
    call.run(exec, detail::arrange(exec, call.source, groups, workspace), workspace);
  });
}

void select_in(detail::Members& members, const SelectArguments& arguments) {
  const Exec exec;
  with_selection(arguments, members.rows, [&](const auto& call) {
    call.run(exec, detail::arrange(exec, call.source, members), members.workspace);
  });
}

#ifdef KEYFOLD_PLANS_HAVE_MPI
void select_in(const mpi::detail::Part& part, const SelectArguments& arguments) {
  agree_on_selection(part.comm, "keyfold::reduce", part.number, arguments);
  with_selection(arguments, part.rows.total,
                 [&](const auto& call) { mpi::detail::select_in_part(Exec(), part, call); });
}

void select_in(const mpi::detail::Shares& shares, const SelectArguments& arguments) {
  agree_on_selection(shares.comm, "keyfold::reduce", shares.number, arguments);
  with_selection(arguments, shares.rows.total,
                 [&](const auto& call) { mpi::detail::select_in_shares(Exec(), shares, call); });
}
#endif

void select_in_lines([[maybe_unused]] const Ranks& ranks, const SelectArguments& arguments,
                     const Workspace& workspace) {
  const Exec exec;
  const std::int64_t rows = arguments.numbers.rows();
#ifdef KEYFOLD_PLANS_HAVE_MPI
  if (ranks.comm) {
    const mpi::Communicator& comm = *ranks.comm;
    agree_on_selection(comm, "keyfold::mpi::reduce_many", 0, arguments);
    const std::int64_t all_rows = mpi::detail::find_share(comm, rows).total;
    return with_selection(arguments, all_rows, [&](const auto& call) {
      mpi::detail::select_in_split_lines(comm, exec, call, all_rows, workspace);
    });
  }
#endif
  with_selection(arguments, rows, [&](const auto& call) {
    call.run(exec, detail::arrange(exec, call.source, {.rows = rows}, workspace), workspace);
  });
}

} // namespace keyfold::runtime
