#pragma once

// Makes a pass yield states in place of results, for a caller that will combine them further.

#include <keyfold/detail/fold/batch.hpp>
#include <keyfold/detail/fold/spans.hpp>
#include <keyfold/detail/tables/atomics.hpp>

namespace keyfold::detail {

template <class Op>
struct WithoutFinish : Op {
  using Result = typename Op::State;
  static constexpr bool resumable = false;

  KOKKOS_FORCEINLINE_FUNCTION Result finish(const Result& state) const { return state; }
};

template <class Op>
struct Atomically<WithoutFinish<Op>> : Atomically<Op> {};
template <class Op>
struct Batching<WithoutFinish<Op>> : Batching<Op> {};

/// A bound operator whose results are its states. One that is so already keeps its type, and with
/// that the kernels which were compiled for it.
template <class Op>
using Unfinished = std::conditional_t<Op::has_finish, WithoutFinish<Op>, Op>;

/// The same rows as those of `pass`, with the same indices, folded into unfinished states.
template <class Op, class Values, class Output, class States>
Pass<Unfinished<Op>, Values, States> redirected(const Pass<Op, Values, Output>& pass,
                                                const States& states) {
  return {{pass.op}, pass.values, states, pass.shape, pass.adjacent, pass.cuts, pass.first_row};
}

} // namespace keyfold::detail
