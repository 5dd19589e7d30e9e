// The library counts from 0, and so may refuse numbers that the caller never gave.

#include "c/handles.hpp"

#include <algorithm>
#include <limits>

namespace keyfold::c {
namespace {

std::vector<Key> as_given(const keyfold_plan& plan, const Table<Key>& table) {
  std::vector<Key> items(table.extent(0));
  if (items.empty())
    return items;
  std::vector<Key> span((items.size() - 1) * table.stride(0) + 1);
  Kokkos::deep_copy(
      plan.place.exec,
      Kokkos::View<Key*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>(span.data(), span.size()),
      Kokkos::View<Key*, Exec::memory_space, Kokkos::MemoryUnmanaged>(table.data(), span.size()));
  detail::fence(plan.place.exec, "keyfold::c::refusal");
  for (std::size_t i = 0; i < items.size(); ++i)
    items[i] = static_cast<Key>(static_cast<std::uint64_t>(span[i * table.stride(0)]) + plan.base);
  return items;
}

/// The greatest of the lower ranks' offsets.
Key offset_before([[maybe_unused]] const Place& place,
                  [[maybe_unused]] const std::vector<Key>& offsets) {
  constexpr Key none = std::numeric_limits<Key>::min();
#ifdef KEYFOLD_C_HAS_MPI
  if (place.comm) {
    const Key own = offsets.empty() ? none : std::ranges::max(offsets);
    Key lower = none;
    mpi::detail::check(
        MPI_Exscan(&own, &lower, 1, MPI_INT64_T, MPI_MAX, mpi::detail::handle_of(*place.comm)),
        "MPI_Exscan");
    return place.comm->rank() > 0 ? lower : none;
  }
#endif
  return none;
}

} // namespace

void blame_keys(const char* call, const keyfold_plan& plan, const Table<Key>& keys) {
  std::string options =
      plan.dense ? detail::concatenate("dense = ", *plan.dense, " from ", plan.base) : "no dense";
  for (const Key key : plan.dropped)
    options += detail::concatenate(", dropping ", key);
  plan.place.require_same(call, options);
  plan.place.together([&] {
    if (!plan.dense)
      return;
    const Key dense = *plan.dense;
    require(dense >= 0, call, ": dense is ", dense, ", but must be at least 0");
    for (const Key key : as_given(plan, keys))
      require((key >= plan.base && key - plan.base < dense) ||
                  std::ranges::binary_search(plan.dropped, key),
              call, ": keys holds ", key, ", but dense is ", dense,
              ", which allows only keys from ", plan.base, " to ", dense - 1 + plan.base);
  });
}

void blame_offsets(const char* call, const keyfold_plan& plan, const Table<Key>& offsets) {
  std::vector<Key> given;
  plan.place.together([&] { given = as_given(plan, offsets); });
  Key before = offset_before(plan.place, given);
  plan.place.together([&] {
    for (const Key offset : given) {
      require(offset >= plan.base, call, ": offsets holds ", offset, ", but rows count from ",
              plan.base);
      require(offset >= before, call, ": offsets holds ", offset, " after ", before,
              ", but may not fall");
      before = offset;
    }
  });
}

} // namespace keyfold::c
