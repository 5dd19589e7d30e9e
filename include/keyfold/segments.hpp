#pragma once

#include <keyfold/detail/arguments/rules.hpp>
#include <keyfold/detail/plan/segment_bounds.hpp>

#include <memory>

namespace keyfold {

/// S starts, each segment ending where the next starts and the last at `rows`.
template <class View>
struct Starts {
  View starts;
  std::int64_t rows;
};
template <class View>
Starts(View, std::int64_t) -> Starts<View>;

/// S ends, the first segment starting at row 0.
template <class View>
struct Ends {
  View ends;
};
template <class View>
Ends(View) -> Ends<View>;

/// S lengths, of segments that lie end to end from row 0.
template <class View>
struct Lengths {
  View lengths;
};
template <class View>
Lengths(View) -> Lengths<View>;

namespace detail {

// Each reads one form of bounds, and returns what to call it in an error.

template <class Exec, IndicesOn<Exec> View>
const char* read_bounds(const Exec& exec, BoundsStore<Exec>& store, const View& offsets) {
  store.read_offsets(exec, offsets);
  return "offsets";
}

template <class Exec, IndicesOn<Exec> View>
const char* read_bounds(const Exec& exec, BoundsStore<Exec>& store, const Starts<View>& form) {
  store.read_starts(exec, form.starts, form.rows);
  return "starts";
}

template <class Exec, IndicesOn<Exec> View>
const char* read_bounds(const Exec& exec, BoundsStore<Exec>& store, const Ends<View>& form) {
  store.read_ends(exec, form.ends, 0);
  return "ends";
}

template <class Exec, IndicesOn<Exec> View>
const char* read_bounds(const Exec& exec, BoundsStore<Exec>& store, const Lengths<View>& form) {
  store.read_lengths(exec, form.lengths, 0);
  return "lengths";
}

template <class Exec, IndicesOn<Exec> StartsView, IndicesOn<Exec> LengthsView>
const char* read_bounds(const Exec& exec, BoundsStore<Exec>& store, const StartsView& starts,
                        const LengthsView& lengths) {
  store.read_starts_and_lengths(exec, starts, lengths);
  return "starts and lengths";
}

template <class Exec, class... Form>
concept BoundsOn = requires(const Exec exec, BoundsStore<Exec> store, const Form... form) {
  detail::read_bounds(exec, store, form...);
};

template <class Exec>
struct bounds_must_be_integers_in_a_View_of_rank_1_that_exec_can_read {
  template <class T>
  static constexpr bool holds = BoundsOn<Exec, T>;
};
template <class Exec>
using WrongBounds = Wrong<bounds_must_be_integers_in_a_View_of_rank_1_that_exec_can_read, Exec>;

} // namespace detail

/// A plan that groups ascending ranges of rows, which may be empty and may leave gaps. Rows after
/// the last are a gap too. It owns all that it needs; copies share one plan, as Views share memory.
template <detail::ExecutionSpace Exec = Kokkos::DefaultExecutionSpace>
class Segments {
public:
  using execution_space = Exec;
  using offsets_view = Kokkos::View<std::int64_t*, typename Exec::memory_space>;

  /// Plans again in the same memory, from any of the forms of `make_segments`. Waits. If the bounds
  /// are refused, the plan is left with no segments.
  template <class... Form>
  requires detail::BoundsOn<Exec, Form...>
  void update(const Exec& exec, const Form&... form) {
    const detail::Region region("keyfold::make_segments");
    Plan& plan = *plan_;
    const Workspace workspace = plan.grouping.workspace;
    plan.grouping = detail::Grouping{.allows_more = true, .workspace = workspace};
    try {
      const char* const name = detail::read_bounds(exec, plan.store, form...);
      const detail::Bounds bounds = plan.store.bounds();
      plan.grouping = detail::group_segments(
          exec, bounds, detail::survey_segments(name, exec, bounds), workspace);
    } catch (const Error&) {
      plan.store.clear(exec);
      throw;
    }
  }

  /// The number of segments.
  std::int64_t size() const { return plan_->grouping.groups; }

  /// The end of the last segment: values need at least this many rows.
  std::int64_t rows() const { return plan_->grouping.rows; }

  /// The first row of each segment, then the end of the last.
  offsets_view offsets() const { return plan_->store.offsets(); }

  /// The row after the last of each segment.
  offsets_view ends() const { return plan_->store.ends(); }

  // So that a wrong argument gets a plain error.
  void update(const Exec&, detail::WrongBounds<Exec>);

private:
  friend const detail::Grouping& grouping_of(const Segments& segments, detail::Internal /*tag*/) {
    return segments.plan_->grouping;
  }

  struct Plan {
    detail::BoundsStore<Exec> store;
    detail::Grouping grouping{.allows_more = true};
  };
  std::shared_ptr<Plan> plan_ = std::make_shared<Plan>();
};

/// Plans segments from vectors of any integer type. Waits, and refuses bounds that fall or overlap.
///
///     make_segments(exec, offsets);            // S + 1 of them
///     make_segments(exec, Starts{starts, rows});
///     make_segments(exec, Ends{ends});
///     make_segments(exec, Lengths{lengths});
///     make_segments(exec, starts, lengths);    // may leave gaps
template <detail::ExecutionSpace Exec, class... Form>
requires detail::BoundsOn<Exec, Form...>
auto make_segments(const Exec& exec, const Form&... form) {
  Segments<Exec> segments;
  segments.update(exec, form...);
  return segments;
}

} // namespace keyfold
