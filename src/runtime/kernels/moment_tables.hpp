#pragma once

// The means and variances of doubles in tables. Values of a moderate size cannot overflow a sum,
// and so need none of Rescaling's tests.

#include "runtime/kernels/rescaling.hpp"
#include "runtime/kernels/typed_reducer.hpp"

namespace keyfold::runtime {

inline constexpr double moderate_limit = 0x1p400;

/// False for NaN too.
KOKKOS_FORCEINLINE_FUNCTION bool is_moderate(double value) {
  return ::fabs(value) < moderate_limit;
}

using RescalingMean = Rescaling<detail::Average<double>, double>;
using RescalingVariance = Rescaling<detail::Variance<double, false>, double>;

template <class Statistic>
using OnDoubles = OnItems<detail::Bound<Statistic, double>, double, AsIs, Kernels::tuned>;

/// The sum and the count of the moderate values.
struct ModerateSum : MemosOf<OnDoubles<RescalingMean>> {
  using Memo = detail::Average<double>::State;

  static Memo blank() { return {0, 0}; }
  KEYFOLD_HOST_INLINE static bool absorbs(Memo& memo, double value, std::int64_t /*row*/) {
    if (!is_moderate(value)) [[unlikely]]
      return false;
    memo.sum += value;
    ++memo.count;
    return true;
  }
  void settle(const Memo& memo, State& state) const {
    state = op.combine(state, State::of(memo, false));
  }
};

/// The sums of some moderate values' distances from the first of them, and of their squares. What
/// cancels in the end grows with their number, so they go to the state when there are `most_rows`.
struct RecentDistances : MemosOf<OnDoubles<RescalingVariance>> {
  static constexpr int most_rows = 256;
  using Sums [[gnu::vector_size(16)]] = double; // one addition and one store for both
  struct Memo {
    Sums sums;
    double origin;     ///< NaN if there are no values
    std::int64_t room; ///< for so many more, or for none if it is negative
  };

  static Memo blank() { return {Sums{}, detail::not_a_number, 0}; }
  KEYFOLD_HOST_INLINE static bool absorbs(Memo& memo, double value, std::int64_t /*row*/) {
    const double distance = value - memo.origin;
    const double square = distance * distance;
    if (!(square < moderate_limit * moderate_limit) || --memo.room < 0) [[unlikely]]
      return false;
    memo.sums += Sums{distance, square};
    return true;
  }
  void take(Memo& memo, State& state, double value, std::int64_t row) const {
    if (!is_moderate(value))
      return add(state, value, row);
    settle(memo, state);
    memo = {Sums{}, value, most_rows - 1};
  }
  void settle(const Memo& memo, State& state) const {
    if (detail::is_nan(memo.origin))
      return;
    const std::int64_t count = most_rows - std::max<std::int64_t>(memo.room, 0);
    detail::Variance<double, false>::State moments{memo.origin, memo.sums[0], memo.sums[1],
                                                   static_cast<double>(count)};
    detail::GuessedVariance<decltype(moments)>::complete(moments);
    state = op.combine(state, State::of(moments, false));
  }
};

template <class Finish, class Visit>
void with_memos(const OnDoubles<RescalingMean>& op, const Finish& /*finish*/, const Visit& visit) {
  visit(ModerateSum{{op}});
}

template <class Finish, class Visit>
void with_memos(const OnDoubles<RescalingVariance>& op, const Finish& /*finish*/,
                const Visit& visit) {
  visit(RecentDistances{{op}});
}

} // namespace keyfold::runtime

/// A GPU's threads add up moderate sums as they are, and the others in the larger units.
template <>
struct keyfold::detail::Sharing<keyfold::runtime::RescalingMean> : SharingTraits {
  using Op = runtime::RescalingMean;
  using State = Op::State;
  struct Cell {
    double moderate, scaled;
    std::int64_t count;
  };

  KOKKOS_FORCEINLINE_FUNCTION static void add(const Op& op, Cell& cell, Cell& /*upper*/,
                                              const State& state, std::int64_t /*place*/) {
    const auto moments = state.moments();
    if (!state.is_scaled() && runtime::is_moderate(moments.sum))
      AddAtomically<double>::combine(cell.moderate, moments.sum);
    else
      AddAtomically<double>::combine(cell.scaled, op.scaled(state).sum);
    AddAtomically<std::int64_t>::combine(cell.count, moments.count);
  }
  KOKKOS_FORCEINLINE_FUNCTION static State total(const Op& op, const Cell& cell,
                                                 const Cell& /*upper*/) {
    const State moderate = State::of({cell.moderate, cell.count}, false);
    return cell.scaled == 0 ? moderate : op.combine(moderate, State::of({cell.scaled, 0}, true));
  }
};
