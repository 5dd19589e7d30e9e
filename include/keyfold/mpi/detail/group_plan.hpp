#pragma once

// The parts of a plan of groups across ranks that the verbs do without.

#include <keyfold/mpi/detail/roster.hpp>
#include <keyfold/mpi/detail/shares.hpp>

#include <iomanip>

namespace keyfold::mpi::detail {

/// What all ranks must have in common, in words.
template <class Key>
std::string describe_keys(const GroupOptions<Key>& options) {
  const char* const kind = Floating<Key> ? "float" : std::is_signed_v<Key> ? "int" : "uint";
  std::string text = concatenate(kind, 8 * sizeof(Key), " keys");
  if (options.dense)
    text += concatenate(" with dense = ", *options.dense);
  std::vector<Key> dropped = options.drop;
  std::ranges::sort(dropped, {}, [](Key key) { return encode(key); });
  for (const char* joint = ", dropping "; const Key key : dropped)
    text += concatenate(std::exchange(joint, " and "), std::setprecision(17), +key);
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

template <class Exec, class Local>
Roster roster_of(const Exec& exec, const Shares& shares, const Local& local) {
  return on_every_rank(shares.comm, [&] {
    return Roster{shares.held, shares.owned,
                  to_host(exec, local.offsets().data(), local.size() + 1),
                  to_host(exec, shares.own.places, shares.owned.items),
                  shares.own.count > 0 ? to_host(exec, shares.own.offsets, shares.own.count + 1)
                                       : std::vector<std::int64_t>{0}};
  });
}

template <class Exec, class Local>
auto offsets_of(const Exec& exec, const Shares& shares, const Local& local) {
  const char* const label = "keyfold::mpi::groups::offsets";
  const Region region(label);
  return to_device(exec, shares, label, find_offsets(shares.comm, roster_of(exec, shares, local)));
}

template <class Exec, class Local>
auto permutation_of(const Exec& exec, const Shares& shares, const Local& local) {
  const char* const label = "keyfold::mpi::groups::permutation";
  const Region region(label);
  const Roster roster = roster_of(exec, shares, local);
  std::vector<std::int64_t> rows;
  collectively(shares.comm, [&] {
    rows = to_host(exec, local.permutation().data(), roster.held_offsets.back());
  });
  for (std::int64_t& row : rows)
    row += shares.rows.first;
  return to_device(exec, shares, label, gather_rows(shares.comm, roster, rows));
}

} // namespace keyfold::mpi::detail
