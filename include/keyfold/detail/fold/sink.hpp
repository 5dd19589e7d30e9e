#pragma once

#include <keyfold/detail/arguments/lines.hpp>
#include <keyfold/detail/base/assert.hpp>

namespace keyfold::detail {

/// Turns the states of pieces into results in the output. `Out` is all its lines, or one of them.
template <class Out>
struct Sink {
  Out out;
  const std::int64_t* group_of_piece = nullptr; ///< see Grouping
  int foreign = 0; ///< 1 if the first group is another rank's, and has no place
  bool accumulate = false;
  /// `out` has just been allocated, so a CPU will fault its pages into the cache.
  bool fresh = false;

  KOKKOS_FORCEINLINE_FUNCTION auto at(const Position& position) const {
    return Sink<decltype(out.at(position))>{out.at(position), group_of_piece, foreign, accumulate,
                                            fresh};
  }

  /// Whether the state of a piece simply becomes the result of that number.
  KOKKOS_FORCEINLINE_FUNCTION bool is_direct() const {
    return group_of_piece == nullptr && !accumulate;
  }

  template <class Op>
  KOKKOS_FORCEINLINE_FUNCTION void put_direct(const Op& op, std::int64_t piece,
                                              const typename Op::State& state) const {
    KEYFOLD_ASSERT(is_direct() && piece >= foreign);
    out.store(piece - foreign, op.finish(state));
  }

  template <class Op>
  KOKKOS_FORCEINLINE_FUNCTION void put(const Op& op, std::int64_t piece,
                                       typename Op::State state) const {
    const std::int64_t group =
        (group_of_piece != nullptr ? group_of_piece[piece] : piece) - foreign;
    KEYFOLD_ASSERT(group >= 0 && (Op::resumable || !accumulate));
    if constexpr (Op::resumable) {
      if (accumulate) {
        typename Op::Result held;
        out.fetch(group, held);
        state = op.combine(op.resume(held), state);
      }
    }
    out.store(group, op.finish(state));
  }
};

} // namespace keyfold::detail
