#pragma once

// Private tables and the stable partition need to know which of some adjacent threads have the
// same label. A warp finds that out by itself. Where the back end has no warps, as many threads do
// the same through scratch, between barriers of their whole team. Either is a *cohort*.

#include <keyfold/detail/backend/tuning.hpp>

namespace keyfold::detail {

template <class Exec>
inline constexpr int cohort_width = greater(Warp<Exec>::width, tuning<Exec>.min_cohort_size);

/// All threads of the team must make each call together.
template <class Exec>
struct Cohort : LaneMasks<cohort_width<Exec>>, Lane<cohort_width<Exec>> {
  static constexpr int width = cohort_width<Exec>;
  static constexpr bool is_warp = width == Warp<Exec>::width;
  using Mask = typename LaneMasks<width>::Mask;
  using Lane<width>::lane;

  KOKKOS_FORCEINLINE_FUNCTION explicit Cohort(int team_rank) : Lane<width>(team_rank) {}

  /// Lets each lane see what the others have written to scratch.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION static void barrier(const Team& team) {
    if constexpr (is_warp)
      Warp<Exec>::barrier();
    else
      Warp<Exec>::team_barrier(team);
  }

  /// The live lanes that have the same number as this one; none if it is not live. `masks` has an
  /// empty mask in scratch for each number, which their leader must clear again after a barrier.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Mask meet(const Team& team, bool live, Mask* masks,
                                        std::uint32_t number) const {
    if (live)
      Warp<Exec>::flag_in_scratch(masks[number], this->own_bit());
    barrier(team); // each mask has all lanes that meet in it
    return live ? masks[number] : 0;
  }

  /// How many states of scratch `fold` needs.
  static constexpr int folded_in_scratch = is_warp ? 0 : width;

  /// Leaves the leader of each set of peers with all their states, combined in order. It begins
  /// with a barrier, and another must pass before `scratch` is used again.
  template <class Team, class Op>
  KOKKOS_FORCEINLINE_FUNCTION void fold(const Team& team, const Op& op, Mask peers,
                                        typename Op::State& state,
                                        [[maybe_unused]] typename Op::State* scratch) const {
    if constexpr (is_warp) {
      barrier(team);
      Warp<Exec>(lane).fold(op, peers, state);
    } else {
      if (this->earlier(peers) != 0)
        scratch[lane] = state;
      barrier(team);
      if (this->leads(peers))
        for (Mask later = peers & (peers - 1); later != 0; later &= later - 1)
          state = op.combine(state, scratch[this->first_lane(later)]);
    }
  }
};

} // namespace keyfold::detail
