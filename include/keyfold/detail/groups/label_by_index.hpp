#pragma once

// Labels keys through a KeyIndex, so that only the distinct ones are sorted. That serves several
// columns and, on a CPU, one column of keys that are far apart but come back often.

#include <keyfold/detail/keys/key_index.hpp>
#include <keyfold/detail/sort/key_order.hpp>

namespace keyfold::detail {

struct InvertOrder {
  Label* groups;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t group, std::int64_t label) const {
    groups[label] = static_cast<Label>(group);
  }
};

struct LabelsToGroups {
  const Label* groups;
  Label* labels;

  KOKKOS_FORCEINLINE_FUNCTION void expect(Label label) const { prefetch<false>(groups, label); }
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t row, Label label) const {
    labels[row] = label == no_label ? no_label : groups[label];
  }
};

/// Replaces the labels that an index has given to some rows by the places of their keys in
/// ascending order. Returns the index's label for each of those places.
template <class Exec>
const std::int64_t* sort_labels(const Exec& exec, const KeyIndex<Exec>& index, Label* labels,
                                std::int64_t rows, const Workspace& workspace) {
  const std::int64_t* const order =
      sort_keys(exec, index.keys(), index.size(), index.layout(), workspace);
  auto* const groups = reserve<Label>(workspace, Buffer::piece_labels, exec, index.size());
  visit_rows("keyfold::groups::number", exec, 0, index.size(),
             StridedLine<const std::int64_t>{order, 1}, InvertOrder{groups});
  visit_rows("keyfold::groups::label", exec, 0, rows, StridedLine<const Label>{labels, 1},
             LabelsToGroups{groups, labels});
  return order;
}

/// Labels the rows by group, and writes the groups' keys to `room_for_keys(groups)`. Gives nothing
/// if so many keys are distinct that the rows are better sorted.
template <class Exec, class Keys, class Room>
std::optional<Labels> label_by_index(const Exec& exec, const KeyCodes<Keys>& codes,
                                     const Room& room_for_keys, const Workspace& workspace) {
  using Key = typename Keys::Item;
  const std::int64_t most_keys = lesser(codes.rows / 4, KeyIndex<Exec>::largest_size / 2);
  KeyLayout layout;
  const KeyField field = layout.add(64);
  KeyIndex<Exec> index(layout, workspace, most_keys);
  auto* const labels = reserve<Label>(workspace, Buffer::labels, exec, codes.rows);

  for (std::int64_t begin = 0; begin < codes.rows;) {
    const std::int64_t more = lesser(greater(3 * begin, most_keys / 8 + 1), 2 * most_keys + 1);
    const std::int64_t end = lesser(begin + more, codes.rows);
    index.label_rows(exec, UnpackedKeys<Keys>{codes}, begin, end, labels);
    if (end < codes.rows && expected_distinct_keys(index.size(), end) > most_keys)
      return std::nullopt;
    begin = end;
  }

  const std::int64_t* const order = sort_labels(exec, index, labels, codes.rows, workspace);
  unpack_column<Key>(exec, {index.keys(), field, order}, index.size(), room_for_keys(index.size()));
  return Labels{labels, static_cast<Label>(index.size())};
}

} // namespace keyfold::detail
