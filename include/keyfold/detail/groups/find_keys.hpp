#pragma once

// From a caller's keys to members. Keys of several columns are packed, a batch at a time, and
// labelled by a KeyIndex; a single column has faster ways, in find.hpp.

#include <keyfold/detail/groups/find.hpp>
#include <keyfold/detail/keys/key_packer.hpp>

namespace keyfold::detail {

/// Plans a tuple of columns. `room_for_keys(groups)` gives the views for the groups' keys.
template <class Exec, class Keys, class Room>
Members find_members_of_columns(const Exec& exec, const Keys& keys, std::int64_t rows,
                                const GroupOptions<item_of<Keys>>& options,
                                const Room& room_for_keys, const Workspace& workspace) {
  // A batch stays in the cores' caches, or is long enough to be worth a wait for the device.
  const std::int64_t batch = std::int64_t{group_tuning<Exec>.min_dictionary_cells} *
                             (is_cpu<Exec> ? 2 * exec.concurrency() : 512);
  const KeyPacker<item_of<Keys>, Exec> packer(exec, options.drop, workspace);
  KeyIndex<Exec> index(packer.layout(), workspace, rows);
  auto* const labels = reserve<Label>(workspace, Buffer::labels, exec, rows);
  for (std::int64_t first = 0; first < rows; first += batch) {
    const std::int64_t count = lesser(batch, rows - first);
    index.label_packed_rows(exec, packer.pack(exec, keys, first, count), count, labels + first);
  }
  const std::int64_t* const order = sort_labels(exec, index, labels, rows, workspace);
  unpack_keys(exec, index.keys(), index.layout(), order, room_for_keys(index.size()));
  return {.rows = rows,
          .groups = index.size(),
          .repeatable = options.repeatable,
          .labels = Labels{labels, static_cast<Label>(index.size())},
          .workspace = workspace};
}

/// Plans `rows` keys of either kind, and calls `use(members)`. That must read all labels, which may
/// be borrowed from the keys: keys outside a dense range are found in passing, and refused after
/// it.
template <class Exec, class Keys, class Room, class Use>
void find_members(const char* call, const Exec& exec, const Keys& keys, std::int64_t rows,
                  const GroupOptions<item_of<Keys>>& options, const Workspace& workspace,
                  const Room& room_for_keys, const Use& use) {
  if constexpr (is_tuple<Keys>) {
    require_valid(call, options);
    Members members = find_members_of_columns(exec, keys, rows, options, room_for_keys, workspace);
    use(members);
  } else {
    GroupFinder finder(call, exec, column_lines<Exec>(keys), rows, options, workspace);
    Members members =
        finder.find([&](std::int64_t groups) { return room_for_keys(groups).data(); });
    use(members);
    finder.check();
  }
}

} // namespace keyfold::detail
