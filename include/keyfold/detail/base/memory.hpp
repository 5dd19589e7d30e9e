#pragma once

// Memory that is allocated on an instance, left as it comes, and then reused.

#include <keyfold/detail/base/compat.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <typeinfo>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace keyfold::detail {

/// Marks a friend function of a public class as not for users.
struct Internal {};

template <class View, class Exec, class... Extents>
View allocate(const Exec& exec, const char* label, Extents... extents) {
  return View(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, std::string(label)),
              extents...);
}

template <class Exec>
void clear_bytes(const Exec& exec, void* memory, std::size_t bytes) {
  if constexpr (is_cpu<Exec>) {
    std::fill_n(static_cast<char*>(memory), bytes, 0);
  } else {
    using Bytes = Kokkos::View<char*, typename Exec::memory_space, Kokkos::MemoryUnmanaged>;
    Kokkos::deep_copy(exec, Bytes(static_cast<char*>(memory), bytes), 0);
  }
}

/// Large tables are read at random, which with small pages mostly waits for the page table.
inline void ask_for_huge_pages([[maybe_unused]] char* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge = std::size_t{1} << 21;
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(memory) % huge;
  if (bytes >= skipped + huge)
    madvise(memory + skipped, (bytes - skipped) / huge * huge, MADV_HUGEPAGE);
#endif
}

/// Shortens or lengthens `view` within `storage`, which grows with some room to spare.
template <class View, class Exec>
void resize_within(View& storage, View& view, const Exec& exec, const char* label,
                   std::size_t size) {
  if (size > storage.size()) {
    const std::size_t spare = storage.size() == 0 ? 0 : size / 8;
    view = storage = View();
    storage = allocate<View>(exec, label, size + spare);
  }
  view = Kokkos::subview(storage, Kokkos::make_pair(std::size_t{0}, size));
}

/// The buffers of a work space. Arrays that are in use at the same time need different ones.
enum class Buffer {
  ends,
  counts,
  live,
  group_of_piece,
  limits,
  carries,
  boundary,
  results,
  labels,
  codes,
  offsets,
  status,
  order,
  spare,
  digits,
  dropped,
  cells,
  known_keys,
  packed_keys,
  left_out,
  ranks,
  records,
  piece_labels,
  tables,
  seen,
  sent,
  received,
  windows,
  row_batches,
  zeros,
  arranged,
  bounds,
  parts,
  later_parts,
  answers,
  count
};

struct Allocation {
  std::shared_ptr<void> memory;
  std::size_t bytes = 0;
  const std::type_info* space = &typeid(void);

  template <class Exec>
  bool suffices(std::size_t needed) const {
    return needed <= bytes && (needed == 0 || *space == typeid(typename Exec::memory_space));
  }

  /// Its contents are lost if it has to grow.
  template <class Exec>
  void* at_least(const Exec& exec, std::size_t needed) {
    using Space = typename Exec::memory_space;
    using Bytes = Kokkos::View<char*, Space>;
    if (!suffices<Exec>(needed)) {
      *this = Allocation{};
      const auto view =
          std::make_shared<Bytes>(allocate<Bytes>(exec, "keyfold::workspace", needed));
      if constexpr (is_cpu<Exec>)
        ask_for_huge_pages(view->data(), needed);
      *this = Allocation{std::shared_ptr<void>(view, view->data()), needed, &typeid(Space)};
    }
    return memory.get();
  }
};

/// A view that a call has returned.
struct KeptView {
  std::shared_ptr<void> view;
  const std::type_info* type;
  std::array<std::int64_t, 4> extents;
  std::size_t bytes;
};

using Allocations = std::array<Allocation, static_cast<std::size_t>(Buffer::count)>;

} // namespace keyfold::detail
