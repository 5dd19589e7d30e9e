#pragma once
// A compressed sparse matrix is reduced as a group-by of its stored entries, whose label is the
// result that they go to. Each result then takes in its zeros all at once: see `repeated`.

#include <keyfold/detail/keys/chunks.hpp>
#include <keyfold/detail/keys/labels.hpp>

namespace keyfold::detail {

/// What an index along one axis of the matrix adds to an entry's label.
struct AxisOfResults {
  const Label* group_of = nullptr; ///< for each index; null if it is its own group
  std::int64_t first = 0;          ///< the first of those that has results here
  std::int64_t count = 0;
  Label step = 0; ///< 0 puts all together

  /// Negative if the index has no results.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t of(std::int64_t index) const {
    const std::int64_t place = (group_of != nullptr ? group_of[index] : index) - first;
    return static_cast<std::uint64_t>(place) < static_cast<std::uint64_t>(count) ? place * step
                                                                                 : -1;
  }
};

/// The *major* axis is the compressed one: that of the rows, in CSR. The indices must be in range.
template <class Offset, class Index>
struct LabelEntries {
  const Offset* offsets; ///< of the major lines, then the end of the last
  std::int64_t lines;
  std::int64_t first_line;  ///< the index of the first of those
  std::int64_t first_entry; ///< the offset at which `indices` and `labels` begin
  std::int64_t entries;
  const Index* indices;
  AxisOfResults major;
  AxisOfResults minor;
  Label* labels;
  int entries_each = 0;

  KOKKOS_FUNCTION void operator()(std::int64_t task) const {
    const AxisOfResults across = minor;
    const Index* const from = indices;
    Label* const to = labels;
    std::int64_t entry = task * entries_each;
    const std::int64_t end = lesser(entry + entries_each, entries);
    for (std::int64_t line = count_below(offsets, lines, first_entry + entry + 1) - 1; entry < end;
         ++line) {
      const std::int64_t base = major.of(first_line + line);
      const auto stop = lesser<std::int64_t>(offsets[line + 1] - first_entry, end);
      for (; entry < stop; ++entry) {
        const std::int64_t place = across.of(from[entry]);
        to[entry] = (base | place) < 0 ? no_label : static_cast<Label>(base + place);
      }
    }
  }
};

template <class Exec, class Offset, class Index>
void label_entries(const Exec& exec, LabelEntries<Offset, Index> kernel) {
  kernel.entries_each = is_cpu<Exec> ? 4096 : 16;
  launch_range("keyfold::sparse::label", exec, divide_up(kernel.entries, kernel.entries_each),
               kernel);
}

/// A state combined with `count` copies of another, in log(count) steps.
template <class Op, class State>
KOKKOS_FORCEINLINE_FUNCTION State repeated(const Op& op, State state, State copy,
                                           std::int64_t count) {
  KEYFOLD_UNROLL(1)
  while (count > 0) {
    // In turn it takes the copy in and doubles it, so that `combine` is compiled once.
    const bool takes = count % 2 != 0;
    const State grown = op.combine(takes ? state : copy, copy);
    if (takes)
      state = grown;
    else
      copy = grown;
    count = takes ? count - 1 : count / 2;
  }
  return state;
}

} // namespace keyfold::detail
