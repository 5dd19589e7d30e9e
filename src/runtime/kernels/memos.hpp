#pragma once

// To fold one row into a table by `lift` and `combine` costs many operators several times what a
// hand-written loop would. So a slot may have a *memo* beside its state: the few bytes that deal
// with the usual row, such as the least value so far. Only the other rows go on to the state.
//
// An operator's memos have a type `Memo`, and:
//
// - `blank()`, the memo of no rows.
// - `absorbs(memo, value, row)`, which returns whether that has dealt with the row.
// - `take(memo, state, value, row)`, for a row that was not absorbed.
// - `settle(memo, state)`, which completes the state.
//
// A NaN may be absorbed only if skipping it would give the same result. An operator gets its memos
// by an overload of `with_memos`, which may also depend on what its results need.

#include <keyfold/detail/fold/batch.hpp>

namespace keyfold::runtime {

template <class Op>
struct MemosOf {
  using Value = typename Op::Value;
  using State = typename Op::State;
  /// If not, `absorbs` seldom looks at its value, and the values are not worth fetching ahead.
  static constexpr bool reads_every_value = true;

  Op op;

  KEYFOLD_HOST_INLINE void add(State& state, const Value& value, std::int64_t row) const {
    detail::Batching<Op>::add(op, state, value, row);
  }
  template <class Memo>
  void take(Memo& /*memo*/, State& state, const Value& value, std::int64_t row) const {
    add(state, value, row);
  }
  template <class Memo>
  void settle(const Memo& /*memo*/, State& /*state*/) const {}
};

/// Each state is its own memo, and there is only one table.
template <class Op>
struct NoMemos : MemosOf<Op> {
  using Memo = typename Op::State;

  Memo blank() const { return this->op.identity(); }
  KEYFOLD_HOST_INLINE bool absorbs(Memo& state, const typename Op::Value& value,
                                   std::int64_t row) const {
    if (detail::is_nan(value)) [[unlikely]]
      return false;
    this->add(state, value, row);
    return true;
  }
};

template <class Op, class Finish, class Visit>
void with_memos(const Op& op, const Finish& /*finish*/, const Visit& visit) {
  visit(NoMemos<Op>{{op}});
}

} // namespace keyfold::runtime
