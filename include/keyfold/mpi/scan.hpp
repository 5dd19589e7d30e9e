#pragma once

#include <keyfold/detail/arguments/types.hpp>
#include <keyfold/mpi/detail/joints.hpp>
#include <keyfold/scan.hpp>

namespace keyfold {
namespace mpi::detail {

/// Scans this rank's rows, with no end flagged on its last row where a piece goes on. The tail of
/// each line travels up the ranks between the two steps of the scan.
template <class Exec, class Pass>
void scan_part(const Communicator& comm, const Exec& exec, Pass pass, bool exclusive,
               const Workspace& workspace) {
  using State = typename Pass::State;
  const std::int64_t lines = pass.shape.lines;
  const bool has_items = pass.shape.length > 0 && lines > 0;
  const JoinTails<decltype(pass.op)> join{pass.op};

  std::vector<Tail<State>> own(lines, join.identity());
  if (has_items) {
    auto* const tails = reserve<Tail<State>>(workspace, Buffer::boundary, exec, lines);
    begin_scan(exec, pass, true, workspace);
    join_carries<false>(exec, pass, BoundaryCarries<State>{.tail = tails});
    download(exec, tails, own);
  }
  const auto earlier =
      combine_side(comm, Side::lower, own, join.identity(),
                   [&](const auto& a, const auto& b) { return join.combine(a, b); });
  if (has_items)
    finish_scan(exec, pass, exclusive,
                BoundaryCarries<State>{.incoming = stage(exec, earlier, workspace)});
  fence(exec, "keyfold::mpi::scan");
}

/// `check(input)` throws if the values do not fit the grouping.
template <class Exec, class Values, class Output, class Op, class Check>
auto prepare_split_scan(const char* call, const Communicator& comm, const Values& values,
                        const Output& out, const Op& op, const ScanOptions& options,
                        std::int64_t plan, const Check& check) {
  return prepare_together(comm, call, [&](Signature& signature) {
    const auto input = input_for<Exec, Op>(call, values, options.axis);
    check(input);
    auto prepared = prepare_scan(input, out, op);
    signature = signature_of<Op>(input, prepared, plan);
    signature.is_exclusive = options.exclusive;
    return prepared;
  });
}

/// Takes the end flag off the last row of each line whose run goes on on a higher rank.
struct OpenLastRuns {
  Cuts cuts;
  const Maybe<bool>* open;

  KOKKOS_FUNCTION void operator()(std::int64_t line) const {
    const std::int64_t last = cuts.flagged_rows - 1;
    if (open[line].item)
      const_cast<FlagWord*>(cuts.of_line(line).ends)[last / word_rows] &=
          ~(FlagWord{1} << last % word_rows);
  }
};

} // namespace mpi::detail

/// Scans the groups of a plan across ranks. `values` and `out` have this rank's rows.
template <detail::ExecutionSpace Exec, mpi::detail::PartOn<Exec> Plan, detail::InputOn<Exec> Values,
          detail::OutputOn<Exec> Output, Operator Op>
void scan(const Exec& exec, const Plan& plan, const Values& values, const Output& out, const Op& op,
          const ScanOptions& options = {}) {
  detail::require_types<Op, Values, Output>();
  const detail::Region region("keyfold::mpi::scan");
  const char* const call = "keyfold::scan";
  const mpi::detail::Part& part = mpi::detail::part_for(call, exec, plan, values, options.axis);
  auto pass = mpi::detail::prepare_split_scan<Exec>(
      call, part.comm, values, out, op, options, part.number,
      [&](const auto& input) { input.require_rows_of(part.local); });
  pass.cuts = part.cuts();
  mpi::detail::place_rows(call, pass, part.rows);
  mpi::detail::scan_part(part.comm, exec, pass, options.exclusive, part.local.workspace);
}

namespace mpi {

/// Scans whole lines that are split across ranks along the axis.
template <detail::ExecutionSpace Exec, detail::InputOn<Exec> Values, detail::OutputOn<Exec> Output,
          Operator Op>
void scan_many(const Communicator& comm, const Exec& exec, const Values& values, const Output& out,
               const Op& op, const ScanOptions& options = {}, const Workspace& workspace = {}) {
  detail::require_types<Op, Values, Output>();
  const char* const call = "keyfold::mpi::scan_many";
  const detail::Region region(call);
  auto pass =
      detail::prepare_split_scan<Exec>(call, comm, values, out, op, options, 0, [](const auto&) {});
  pass.cuts.flagged_rows = 0;
  detail::place_rows(call, pass, detail::find_share(comm, pass.shape.length));
  detail::scan_part(comm, exec, pass, options.exclusive, workspace);
}

/// Scans runs that may span ranks. `keys` is one vector, a std::tuple of them, or has the shape of
/// `values`.
template <detail::ExecutionSpace Exec, detail::InputOrColumnsOn<Exec> Keys,
          detail::InputOn<Exec> Values, detail::OutputOn<Exec> Output, Operator Op>
void scan_by_key(const Communicator& comm, const Exec& exec, const Keys& keys, const Values& values,
                 const Output& out, const Op& op, const ScanOptions& options = {},
                 const Workspace& workspace = {}) {
  detail::require_types<Op, Values, Output>();
  detail::require_comparable<Keys>();
  const char* const call = "keyfold::mpi::scan_by_key";
  const detail::Region region(call);
  auto pass = detail::prepare_split_scan<Exec>(
      call, comm, values, out, op, options, 0,
      [&](const auto& input) { detail::require_keys_fit(input, keys); });
  const auto input = detail::input_for<Exec, Op>(call, values, options.axis);
  pass.cuts = detail::flag_keys(exec, input, keys, workspace);
  detail::place_rows(call, pass, detail::find_share(comm, input.length()));

  detail::Joints joints;
  if constexpr (detail::AnyKeysOn<Keys, Exec>)
    joints =
        detail::find_key_joints(comm, exec, keys, input.length(), detail::EqualKeys{}, workspace);
  else
    joints = detail::find_joints(comm, exec, detail::input_lines<Exec>(keys, input.axes),
                                 input.shape(), detail::EqualKeys{}, workspace);
  detail::launch_range(
      "keyfold::mpi::open_runs", exec, std::ssize(joints.open),
      detail::OpenLastRuns{pass.cuts, detail::stage(exec, joints.open, workspace)});
  detail::scan_part(comm, exec, pass, options.exclusive, workspace);
}

} // namespace mpi
} // namespace keyfold
