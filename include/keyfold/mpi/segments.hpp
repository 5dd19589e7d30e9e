#pragma once

#include <keyfold/mpi/detail/split_bounds.hpp>

namespace keyfold::mpi {

/// Segments of rows that are split across ranks. A segment may span any number of them, and belongs
/// to the one on which it starts. Copies share one plan.
template <detail::ExecutionSpace Exec = Kokkos::DefaultExecutionSpace>
class Segments {
public:
  using execution_space = Exec;
  using offsets_view = typename keyfold::Segments<Exec>::offsets_view;

  /// A plan of no segments, ready for `update`.
  explicit Segments(const Communicator& comm) : plan_(std::make_shared<Plan>(comm)) {}

  /// Plans again in the same memory, with the arguments of `make_segments`. Collective.
  template <class... Form>
  requires detail::BoundsOn<Exec, Form...>
  void update(const Exec& exec, const Form&... form) {
    const detail::Region region(call);
    begin_plan("bounds alone", 0);
    read_bounds(exec, form...);
  }

  /// The same, moving each segment to the rank on which it starts.
  template <class... Form>
  requires detail::BoundsOn<Exec, Form...>
  void update(const Exec& exec, std::int64_t rows, const Form&... form) {
    const detail::Region region(call);
    Plan& plan = *plan_;
    const Communicator& comm = plan.part.comm;
    begin_plan("rows and bounds", rows);
    read_bounds(exec, form...);
    detail::move_to_first_rows(comm, exec, rows, plan.own);
    plan.reach = detail::lower_reach(comm, exec, plan.own);
    plan.size = plan.own.bounds().count;
    plan.part.groups = detail::find_share(comm, plan.size);
    settle(exec, rows);
  }

  /// The number of segments that start on this rank.
  std::int64_t size() const { return plan_->size; }

  /// The number of segments on all ranks, and on the lower ones.
  std::int64_t global_size() const { return plan_->part.groups.total; }
  std::int64_t first_index() const { return plan_->part.groups.first; }

  /// As those of one process, for this rank's segments, counted in the whole input.
  offsets_view offsets() const { return plan_->own.offsets(); }
  offsets_view ends() const { return plan_->own.ends(); }

  // So that a wrong argument gets a plain error.
  void update(const Exec&, detail::WrongBounds<Exec>);

private:
  friend const detail::Part& part_of(const Segments& segments, detail::Internal /*tag*/) {
    return segments.plan_->part;
  }

  /// The flags depend on how the rows are split, which may be known from the values alone.
  friend void fit_to_rows(const Segments& segments, const Exec& exec, std::int64_t rows,
                          detail::Internal /*tag*/) {
    if (detail::on_any_rank(segments.plan_->part.comm, rows != segments.plan_->rows))
      segments.settle(exec, rows);
  }

  static constexpr const char* call = "keyfold::mpi::make_segments";

  void begin_plan(const char* arguments, std::int64_t rows) {
    detail::Part& part = plan_->part;
    detail::require_same(part.comm, call, arguments, [&] {
      detail::require(rows >= 0, call, ": rows is ", rows, ", but must be at least 0");
    });
    part.number = detail::number_plan(part.comm);
  }

  template <class... Form>
  void read_bounds(const Exec& exec, const Form&... form) {
    Plan& plan = *plan_;
    const Communicator& comm = plan.part.comm;
    plan.rows = -1;
    plan.size = 0;
    plan.reach = 0;
    plan.part.groups = detail::Share{};
    try {
      const char* const name = detail::read_split_bounds(comm, exec, plan.own, form...);
      detail::Bounds bounds = plan.own.bounds();
      bounds.earlier_end = plan.reach = detail::lower_reach(comm, exec, plan.own);
      const detail::Share share = detail::find_share(comm, bounds.count);
      detail::collectively(comm, [&] { detail::survey_segments(name, exec, bounds, share.first); });
      plan.part.groups = share;
      plan.size = bounds.count;
    } catch (const Error&) {
      plan.own.clear(exec);
      throw;
    }
  }

  void settle(const Exec& exec, std::int64_t rows) const {
    Plan& plan = *plan_;
    const Communicator& comm = plan.part.comm;
    plan.rows = -1;
    plan.part.rows = detail::find_share(comm, rows);
    detail::Bounds own = plan.own.bounds();
    own.count = plan.size;
    detail::collectively(comm, [&] {
      detail::group_own_segments(exec, own, plan.part.groups.total > 0 ? plan.reach : 0, rows,
                                 plan.clipped, plan.part);
    });
    plan.rows = rows;
  }

  struct Plan {
    explicit Plan(const Communicator& comm) : part{comm} {}

    detail::Part part;
    detail::BoundsStore<Exec> own{};
    detail::BoundsStore<Exec> clipped{};
    std::int64_t size = 0;
    std::int64_t reach = 0; ///< of the segments of the lower ranks
    std::int64_t rows = -1; ///< that `part` was made for
  };
  std::shared_ptr<Plan> plan_;
};

/// Plans segments from any of the forms of `keyfold::make_segments`. The ranks' views end to end
/// are those of one process, and count rows of the whole input. Each rank names the segments that
/// start among its own rows; of S + 1 offsets, the very last starts none.
template <detail::ExecutionSpace Exec, class... Form>
requires detail::BoundsOn<Exec, Form...>
auto make_segments(const Communicator& comm, const Exec& exec, const Form&... form) {
  Segments<Exec> segments(comm);
  segments.update(exec, form...);
  return segments;
}

/// The same from bounds that are split across the ranks in any way. Given how many `rows` this rank
/// has, it moves each segment to the rank on which it starts.
template <detail::ExecutionSpace Exec, class... Form>
requires detail::BoundsOn<Exec, Form...>
auto make_segments(const Communicator& comm, const Exec& exec, std::int64_t rows,
                   const Form&... form) {
  Segments<Exec> segments(comm);
  segments.update(exec, rows, form...);
  return segments;
}

} // namespace keyfold::mpi
