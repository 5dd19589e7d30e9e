#pragma once

// All that kernels know of their back end. Each back end with forms of its own is included here.

#include <keyfold/detail/backend/cuda.hpp>
#include <keyfold/detail/backend/hip.hpp>
#include <keyfold/detail/backend/portable.hpp>
#include <keyfold/detail/backend/sycl.hpp>

namespace keyfold::detail {

/// For code that does not know its execution space, such as an operator. Its functions are those of
/// the build's GPU in device code, and the portable ones in host code.
using DefaultBackend = Backend<Kokkos::DefaultExecutionSpace>;

/// One lane's view of its warp: the back end's operations, and those that are built on them.
template <class Exec>
struct Warp : Backend<Exec>, Lane<Backend<Exec>::width> {
  using Backend<Exec>::width;
  using Backend<Exec>::ballot;
  using Backend<Exec>::first_lane;
  using Backend<Exec>::shuffle;
  using Mask = typename Backend<Exec>::Mask;
  using Lane<width>::lane;

  KOKKOS_FORCEINLINE_FUNCTION explicit Warp(int team_rank) : Lane<width>(team_rank) {}

  /// The live lanes whose numbers have the same low `Bits` as this one's; none if it is not live.
  template <int Bits>
  KOKKOS_FORCEINLINE_FUNCTION static Mask peers(bool live, std::uint32_t number) {
    Mask alike = ballot(live);
    KEYFOLD_UNROLL(Bits)
    for (int bit = 0; bit < Bits; ++bit) {
      const bool own = (number & (1U << bit)) != 0;
      alike &= ballot(own) ^ (own ? 0 : ~Mask{0});
    }
    return live ? alike : 0;
  }

  /// Leaves the leader of each set of peers with all their states, combined in order. Each lane
  /// takes in its next peer and then points where that one pointed, so n peers take log n steps.
  template <class Op>
  KOKKOS_FORCEINLINE_FUNCTION void fold(const Op& op, Mask peers, typename Op::State& state,
                                        Mask among = Backend<Exec>::all_lanes) const {
    for (int next = first_lane(peers & (~Mask{1} << lane)); ballot(next < width, among) != 0;) {
      const auto later = shuffle(state, next, among);
      const int after = shuffle(next, next, among);
      if (next < width) {
        state = op.combine(state, later);
        next = after;
      }
    }
  }
};

} // namespace keyfold::detail
