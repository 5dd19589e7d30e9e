#pragma once

// A GPU folds rows by their dense keys with the kernels of `scatter_reduce` that need no sort.

#include "runtime/kernels/results.hpp"
#include "runtime/scatter_keys.hpp"

#include <keyfold/detail/scatter/dispatch.hpp>
#include <keyfold/detail/streaming/state_table.hpp>

namespace keyfold::runtime {

/// An OnItems that skips NaN or not. It leaves the reader plain numbers, which load in packs.
template <class Op>
struct MaySkipNan : Op {
  bool skips_nan;

  KOKKOS_FORCEINLINE_FUNCTION typename Op::State lift(const typename Op::Value& value,
                                                      std::int64_t row) const {
    return skips_nan && detail::is_nan(value) ? Op::identity() : Op::lift(value, row);
  }
};

// A thread has so few rows that it would feel the size of an AnyLines. The lines of an output also
// load two widths of a type, and are far smaller.

struct AnyKeys : ResultLines<std::int64_t> {
  std::int64_t base;
};

/// The numbers have the operator's type, or that of half its size. Returns false if the operator
/// needs its rows in order, and its table does not fit in scratch.
template <class Op>
bool scatter_on_gpu(const Op& op, const Array& numbers, bool skips_nan, const ScatterWork& work,
                    const detail::StateTable& results) {
  using States = detail::Sink<detail::Lines<typename Op::State>>;
  const detail::Shape shape = shape_of(numbers);
  const detail::Pass<MaySkipNan<Op>, ResultLines<typename Op::Value>, States> pass{
      {op, skips_nan},
      {numbers, numbers, false},
      States{results.as_lines<typename Op::State>(shape)},
      shape,
      axes_of(numbers).lines_are_adjacent(numbers.layout()),
      {}};
  const detail::DenseKeys<AnyKeys> keys{{{work.keys.keys, work.keys.keys, false}, work.keys.base},
                                        static_cast<std::uint64_t>(work.range),
                                        work.strays};
  return detail::scatter_unsorted(Exec(), pass, keys, work.workspace);
}

} // namespace keyfold::runtime

template <class Op>
struct keyfold::detail::Sharing<keyfold::runtime::MaySkipNan<Op>>
    : SharingOfMember<runtime::MaySkipNan<Op>, decltype(Op::op)> {};
