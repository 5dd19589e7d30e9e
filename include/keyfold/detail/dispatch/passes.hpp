#pragma once

// Chooses the kernels for a pass and launches them.

#include <keyfold/detail/base/assert.hpp>
#include <keyfold/detail/cpu/reduce.hpp>
#include <keyfold/detail/cpu/scan.hpp>
#include <keyfold/detail/dispatch/one_launch.hpp>
#include <keyfold/detail/fold/short_lines.hpp>
#include <keyfold/detail/fold/sink.hpp>
#include <keyfold/detail/fold/thread_spans.hpp>
#include <keyfold/detail/gpu/scan_tiles.hpp>

namespace keyfold::detail {

template <class Exec, class Pass>
struct ReduceKernels {
  static constexpr bool teams = tuning<Exec>.team_tiles;
  using OneLine =
      std::conditional_t<teams, ReduceTiles<Exec, Pass, false>, ReduceLineOnCpu<Exec, Pass>>;
  using AdjacentLines =
      std::conditional_t<teams, ReduceTiles<Exec, Pass, true>, ReduceBundleOnCpu<Exec, Pass>>;
  using ThreadSpans = ReduceThreadSpans<Exec, Pass>;
};

template <class Exec, class Pass>
struct ScanKernels {
  static constexpr bool teams = tuning<Exec>.team_tiles;
  using OneLine =
      std::conditional_t<teams, ScanTiles<Exec, Pass, false>, ScanLineOnCpu<Exec, Pass>>;
  using AdjacentLines =
      std::conditional_t<teams, ScanTiles<Exec, Pass, true>, ScanBundleOnCpu<Exec, Pass>>;
  using ThreadSpans = ScanThreadSpans<Exec, Pass>;
};

template <class Kernels, class Exec, class Pass>
void schedule_teams(const Exec& exec, Pass& pass, bool has_boundary, int teams) {
  using Size = typename Kernels::OneLine::Size;
  Workload work{.shape = pass.shape,
                .adjacent = pass.adjacent,
                .needs_spans = has_boundary,
                .teams = teams,
                .most_carries = tuning<Exec>.max_carry_bytes /
                                static_cast<std::int64_t>(sizeof(Carry<typename Pass::State>))};
  if constexpr (tuning<Exec>.team_tiles) {
    work.threads = team_size_on(exec, Size::threads);
    work.tile_items = work.threads * Size::stretch;
    work.most_columns = tuning<Exec>.max_lines_per_team;
  } else {
    work.adjacent = work.adjacent && !pass.cuts.differ_by_line();
    work.most_columns = Size::columns;
    work.most_carries =
        lesser(work.most_carries,
               pass.shape.length * pass.shape.lines / CoreTuning::min_values_per_carry + 1);
  }
  pass.schedule = make_schedule(tuning<Exec>, work);
  if constexpr (tuning<Exec>.team_tiles)
    pass.schedule.packed_width = pass.schedule.columns > 1
                                     ? packed_width<typename Kernels::AdjacentLines>(pass)
                                     : packed_width<typename Kernels::OneLine>(pass);
  else
    narrow_bundles(pass.schedule, pass.shape, exec.concurrency());
}

/// Sets a pass's schedule, and gives it carries if it needs them.
template <class Kernels, class Exec, class Pass>
void schedule_pass(const Exec& exec, Pass& pass, bool has_boundary, const Workspace& workspace,
                   int teams = tuning<Exec>.target_teams) {
  if constexpr (Untuned<decltype(pass.op)>)
    pass.schedule = schedule_thread_spans<Exec, typename Pass::State>(pass.shape);
  else
    schedule_teams<Kernels>(exec, pass, has_boundary, teams);
  KEYFOLD_ASSERT(!has_boundary || pass.schedule.mapping != LineMapping::thread_per_line);
  const bool spans_are_closed =
      pass.schedule.spans == 1 ||
      (pass.cuts.ends == nullptr && pass.schedule.span_rows % pass.cuts.period == 0);
  if (!spans_are_closed || has_boundary)
    pass.carries = reserve<Carry<typename Pass::State>>(
        workspace, Buffer::carries, exec, pass.shape.lines * carries_per_line(exec, pass));
}

template <class Kernels, class Exec, class Pass, class... Step>
void launch_spans(const char* label, const Exec& exec, const Pass& pass, Step... step) {
  KEYFOLD_ASSERT(pass.schedule.mapping != LineMapping::thread_per_line);
  if constexpr (Untuned<decltype(pass.op)>)
    launch_range(label, exec, pass.schedule.tasks(), typename Kernels::ThreadSpans{pass, step...});
  else if (pass.schedule.mapping == LineMapping::one_line)
    launch_teams(label, exec, pass.schedule.tasks(), typename Kernels::OneLine{pass, step...});
  else
    launch_teams(label, exec, pass.schedule.tasks(),
                 typename Kernels::AdjacentLines{pass, step...});
}

/// Many whole lines that lie end to end are one long line with a cut every so many rows, which
/// teams read in full tiles however short the lines are.
template <class Exec, class Pass, class Out>
void concatenate_lines(Pass& pass, Out& out, std::int64_t out_length) {
  const Shape shape = pass.shape;
  // A CPU's other loops tell operators the row within the long line.
  constexpr bool can_restart =
      (tuning<Exec>.team_tiles && !Untuned<decltype(pass.op)>) || SumsInVectors<decltype(pass.op)>;
  if (!can_restart || shape.length * shape.lines <= tuning<Exec>.max_short_line_rows ||
      pass.cuts.ends != nullptr || pass.cuts.differ_by_line() ||
      pass.cuts.live_rows != shape.length || pass.cuts.period != shape.length ||
      !pass.values.can_concatenate(shape, shape.length) || !out.can_concatenate(shape, out_length))
    return;
  pass.values.concatenate(shape.length);
  out.concatenate(out_length);
  pass.shape = {shape.length * shape.lines, 1, 1, 1};
  pass.cuts = Cuts::every(shape.length, pass.shape.length);
  pass.adjacent = false;
}

/// Launches the kernels of a reduction, and the errand, which shares a launch where it can.
template <class Exec, class Pass, class Errand = NoErrand>
void reduce_pass(const Exec& exec, Pass pass, const Workspace& workspace,
                 const BoundaryCarries<typename Pass::State>& boundary = {},
                 const Errand& errand = {}) {
  using Kernels = ReduceKernels<Exec, Pass>;
  constexpr bool is_tuned = !Untuned<decltype(pass.op)>;
  const char* const label = "keyfold::reduce::spans";
  if (pass.shape.lines == 0)
    return errand.launch(exec);
  if (!boundary.any())
    concatenate_lines<Exec>(pass, pass.output.out, 1);
  schedule_pass<Kernels>(exec, pass, boundary.any(), workspace);
  if (!(is_tuned && Kernels::teams && pass.schedule.mapping == LineMapping::one_line))
    errand.launch(exec);

  using Short = ReduceShortLines<Exec, Pass>;
  if constexpr (is_tuned)
    if (pass.schedule.mapping == LineMapping::thread_per_line)
      return launch_range("keyfold::reduce::lines", exec,
                          Short::Interleaved::tasks(pass.shape.lines), Short{pass});
  bool is_joined = pass.carries == nullptr;
  if constexpr (!is_tuned || !Kernels::teams)
    launch_spans<Kernels>(label, exec, pass);
  else if (pass.schedule.mapping == LineMapping::one_line)
    is_joined |= reduce_line_tiles(label, exec, pass, boundary.any(), errand, workspace);
  else
    launch_teams(label, exec, pass.schedule.tasks(), typename Kernels::AdjacentLines{pass});
  if (!is_joined)
    join_carries<true>(exec, pass, boundary);
}

/// The first half of a scan: schedules it and finds the tail of each span.
template <class Exec, class Pass>
void begin_scan(const Exec& exec, Pass& pass, bool has_boundary, const Workspace& workspace) {
  using Kernels = ScanKernels<Exec, Pass>;
  if (pass.shape.lines == 0)
    return;
  if (!has_boundary)
    concatenate_lines<Exec>(pass, pass.output, pass.shape.length);
  // With one thread there is nothing to gain from spans, and a second reading to lose.
  const bool whole_lines = is_serial<Exec> && !tuning<Exec>.team_tiles && !has_boundary;
  schedule_pass<Kernels>(exec, pass, has_boundary, workspace,
                         whole_lines ? 1 : tuning<Exec>.target_teams);
  if (pass.carries != nullptr)
    launch_spans<Kernels>("keyfold::scan::tails", exec, pass, ScanStep::find_tails);
}

template <class Exec, class Pass>
void finish_scan(const Exec& exec, Pass pass, bool exclusive,
                 const BoundaryCarries<typename Pass::State>& boundary = {}) {
  if (pass.shape.lines == 0)
    return;
  constexpr bool is_tuned = !Untuned<decltype(pass.op)>;
  if constexpr (is_tuned)
    if (pass.schedule.mapping == LineMapping::thread_per_line)
      return launch_range("keyfold::scan::lines", exec, pass.shape.lines,
                          ScanShortLines<Pass>{pass, exclusive});
  pass.schedule.joins_itself =
      is_tuned && tuning<Exec>.team_tiles && !boundary.any() &&
      pass.schedule.spans * pass.schedule.columns <= tuning<Exec>.max_self_join_teams;
  if (pass.carries != nullptr && !pass.schedule.joins_itself)
    join_carries<false>(exec, pass, boundary);
  launch_spans<ScanKernels<Exec, Pass>>("keyfold::scan::spans", exec, pass,
                                        exclusive ? ScanStep::exclusive : ScanStep::inclusive);
}

} // namespace keyfold::detail
