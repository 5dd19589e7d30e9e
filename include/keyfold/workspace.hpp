#pragma once

#include <keyfold/detail/compat.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <typeinfo>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace keyfold {

class Workspace;

namespace detail {

/// The buffers of a work space, which are all in use at once in some call.
enum class Buffer {
  ends,
  counts,
  live,
  slots,
  limits,
  carries,
  edges,
  results,
  labels,
  codes,
  offsets,
  status,
  order,
  spare,
  digits,
  dropped,
  dictionary,
  tables,
  seen,
  sent,
  received,
  count
};

template <class T, class Exec>
T* reserve(const Workspace& workspace, Buffer buffer, const Exec& exec, std::int64_t count);

} // namespace detail

/// Temporary memory for the calls that have no plan to keep it in. It grows to what they need and
/// is then reused, so that they neither allocate nor wait. Copies share the memory, as Views do.
/// Use it on one execution space instance at a time, and destroy it before Kokkos::finalize.
class Workspace {
public:
  /// How much memory it holds.
  std::size_t bytes() const {
    std::size_t total = 0;
    for (const Allocation& allocation : *allocations_)
      total += allocation.bytes;
    return total;
  }

private:
  template <class T, class Exec>
  friend T* detail::reserve(const Workspace&, detail::Buffer, const Exec&, std::int64_t);

  struct Allocation {
    std::shared_ptr<void> memory;
    std::size_t bytes = 0;
    const std::type_info* space = &typeid(void);
  };
  using Allocations = std::array<Allocation, static_cast<std::size_t>(detail::Buffer::count)>;

  std::shared_ptr<Allocations> allocations_ = std::make_shared<Allocations>();
};

namespace detail {

template <class View, class Exec, class... Extents>
View allocate(const Exec& exec, const char* label, Extents... extents) {
  return View(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, std::string(label)),
              extents...);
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

/// Room for `count` items in one of the buffers. Its contents are lost if it has to grow.
template <class T, class Exec>
T* reserve(const Workspace& workspace, Buffer buffer, const Exec& exec, std::int64_t count) {
  using Space = typename Exec::memory_space;
  using Bytes = Kokkos::View<char*, Space>;
  auto& allocation = (*workspace.allocations_)[static_cast<std::size_t>(buffer)];
  const std::size_t bytes = count * sizeof(T);
  if (bytes > allocation.bytes || (bytes > 0 && *allocation.space != typeid(Space))) {
    allocation = {};
    const auto view = std::make_shared<Bytes>(allocate<Bytes>(exec, "keyfold::workspace", bytes));
    if constexpr (is_cpu<Exec>)
      ask_for_huge_pages(view->data(), bytes);
    allocation = {std::shared_ptr<void>(view, view->data()), bytes, &typeid(Space)};
  }
  return static_cast<T*>(allocation.memory.get());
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

} // namespace detail
} // namespace keyfold
