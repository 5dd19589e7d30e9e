#pragma once

// The parts of a plan of groups across ranks that the verbs do without.

#include <keyfold/mpi/detail/roster.hpp>
#include <keyfold/mpi/detail/shares.hpp>

#include <iomanip>
#include <map>

namespace keyfold::mpi::detail {

/// `describe(column)` for a single key, and a list of those in parentheses for a tuple.
template <class Key, class Describe>
std::string describe_columns(const Key& key, const Describe& describe) {
  std::string text;
  for_each_column([&](auto item) { text += (text.empty() ? "" : ", ") + describe(item); }, key);
  return is_tuple<Key> ? "(" + text + ")" : text;
}

/// What all ranks must have in common, in words.
template <class Key>
std::string describe_keys(const GroupOptions<Key>& options) {
  const auto type_of = []<class Item>(Item /*item*/) {
    const char* const kind = Floating<Item> ? "float" : std::is_signed_v<Item> ? "int" : "uint";
    return concatenate(kind, 8 * sizeof(Item));
  };
  const auto value_of = [](auto item) { return concatenate(std::setprecision(17), +item); };

  std::string text = describe_columns(Key{}, type_of) + " keys";
  if (options.dense)
    text += concatenate(" with dense = ", *options.dense);
  const KeyLayout layout = layout_of_key<Key>();
  std::multimap<std::vector<KeyWord>, std::string> dropped;
  for (const auto& key : options.drop)
    dropped.emplace(pack_key<Key>(key, layout), describe_columns<Key>(key, value_of));
  for (const char* joint = ", dropping "; const auto& key : dropped)
    text += std::exchange(joint, " and ") + key.second;
  return text;
}

template <class Exec>
std::vector<std::int64_t> to_host(const Exec& exec, const std::int64_t* items, std::size_t count) {
  std::vector<std::int64_t> copies(count);
  download(exec, items, copies);
  return copies;
}

template <class Exec>
auto to_device(const Exec& exec, const Shares& shares, const char* label,
               const std::vector<std::int64_t>& items) {
  using View = Kokkos::View<std::int64_t*, typename Exec::memory_space>;
  return on_every_rank(shares.comm, [&] {
    auto view = allocate<View>(exec, label, items.size());
    upload(exec, items, view.data());
    return view;
  });
}

/// `held_offsets()` gives where the rows of each share start, and where the last's end.
template <class Exec, class HeldOffsets>
Roster roster_of(const Exec& exec, const Shares& shares, const HeldOffsets& held_offsets) {
  return on_every_rank(shares.comm, [&] {
    return Roster{shares.held, shares.owned, held_offsets(),
                  to_host(exec, shares.own.places, shares.owned.items),
                  shares.own.count > 0 ? to_host(exec, shares.own.offsets, shares.own.count + 1)
                                       : std::vector<std::int64_t>{0}};
  });
}

template <class Exec, class Local>
std::vector<std::int64_t> offsets_on_host(const Exec& exec, const Local& local) {
  return to_host(exec, local.offsets().data(), local.size() + 1);
}

template <class Exec, class Local>
std::vector<std::int64_t> find_member_offsets(const Exec& exec, const Shares& shares,
                                              const Local& local) {
  return find_offsets(shares.comm,
                      roster_of(exec, shares, [&] { return offsets_on_host(exec, local); }));
}

template <class Exec, class Local>
std::vector<std::int64_t> find_permutation(const Exec& exec, const Shares& shares,
                                           const Local& local) {
  const Roster roster = roster_of(exec, shares, [&] { return offsets_on_host(exec, local); });
  std::vector<std::int64_t> rows;
  collectively(shares.comm, [&] {
    rows = to_host(exec, local.permutation().data(), roster.held_offsets.back());
  });
  for (std::int64_t& row : rows)
    row += shares.rows.first;
  return gather_rows(shares.comm, roster, rows);
}

} // namespace keyfold::mpi::detail
