#pragma once

// A plan of shared ids is a list of rows for each id. It is made once, on the host.

#include <keyfold/detail/base/bits.hpp>
#include <keyfold/detail/base/memory.hpp>
#include <keyfold/detail/base/transfer.hpp>
#include <keyfold/error.hpp>

#include <span>
#include <vector>

namespace keyfold::detail {

/// Reading the lists is much of a call's work, so their entries have 32 bits.
using ListEntry = std::uint32_t;

/// List i is the entries from `offsets[i]` up to `offsets[i + 1]`.
struct Lists {
  std::int64_t count = 0;
  const ListEntry* offsets = nullptr;
  const ListEntry* entries = nullptr;

  KOKKOS_FORCEINLINE_FUNCTION const ListEntry* of(std::int64_t list) const {
    return entries + offsets[list];
  }
  KOKKOS_FORCEINLINE_FUNCTION ListEntry length(std::int64_t list) const {
    return offsets[list + 1] - offsets[list];
  }
};

/// A CPU's task takes the lists of so many ids, whose rows then stay in its cache.
inline constexpr std::int64_t ids_per_block = 512;

template <class Exec, class T>
auto copy_to_view(const Exec& exec, const char* label, const std::vector<T>& items) {
  auto view = allocate<Kokkos::View<T*, typename Exec::memory_space>>(exec, label, items.size());
  upload(exec, items, view.data());
  return view;
}

/// For a view with no gaps. Waits.
template <class Exec, class View>
auto copy_to_vector(const Exec& exec, const View& view) {
  std::vector<typename View::non_const_value_type> items(view.size());
  download(exec, view.data(), items);
  return items;
}

/// Lists on the host, one for each distinct id in ascending order.
struct HostLists {
  std::vector<std::int64_t> offsets{0};
  std::vector<std::int64_t> entries{};

  std::int64_t count() const { return std::ssize(offsets) - 1; }
  std::int64_t length(std::int64_t list) const { return offsets[list + 1] - offsets[list]; }
  std::int64_t front(std::int64_t list) const { return entries[offsets[list]]; }
};

/// Some of those lists, in the order of `chosen`, where kernels run.
template <class Exec>
class DeviceLists {
public:
  DeviceLists() = default;
  DeviceLists(const Exec& exec, const HostLists& all, std::span<const std::int64_t> chosen)
      : count_(std::ssize(chosen)) {
    std::vector<ListEntry> words(count_ + 1); // the offsets, and then the entries
    for (std::int64_t place = 0; place < count_; ++place) {
      const auto first = all.entries.begin() + all.offsets[chosen[place]];
      words.insert(words.end(), first, first + all.length(chosen[place]));
      words[place + 1] = static_cast<ListEntry>(std::ssize(words) - count_ - 1);
    }
    words_ = copy_to_view(exec, "keyfold::shared_ids::lists", words);
  }

  Lists lists() const {
    return count_ == 0 ? Lists{} : Lists{count_, words_.data(), words_.data() + count_ + 1};
  }
  std::size_t bytes() const { return words_.size() * sizeof(ListEntry); }

private:
  std::int64_t count_ = 0;
  Kokkos::View<ListEntry*, typename Exec::memory_space> words_;
};

/// Orders ids by their first row, so that a kernel sweeps the values once however they are
/// numbered. Within a block, lists of one length then come together, which lets a CPU predict its
/// branches and keeps a GPU's lanes in step.
inline void order_for_sweep(const HostLists& rows, std::vector<std::int64_t>& ids) {
  std::vector<std::pair<std::int64_t, std::int64_t>> by_row(ids.size());
  std::ranges::transform(ids, by_row.begin(),
                         [&](std::int64_t id) { return std::pair(rows.front(id), id); });
  std::ranges::sort(by_row);
  std::ranges::transform(by_row, ids.begin(), [](const auto& pair) { return pair.second; });
  for (std::int64_t first = 0; first < std::ssize(ids); first += ids_per_block)
    std::ranges::stable_sort(ids.begin() + first,
                             ids.begin() + lesser<std::int64_t>(first + ids_per_block, ids.size()),
                             {}, [&](std::int64_t id) { return rows.length(id); });
}

/// The ids that only this process has.
template <class Exec>
struct LocalIds {
  std::int64_t rows = 0;
  DeviceLists<Exec> repeated{}; ///< the rows of those that occur more than once
  Kokkos::View<FlagWord*, typename Exec::memory_space> lone{}; ///< flags the rows of the others

  /// `is_local(id)` chooses among all the distinct ids.
  template <class IsLocal>
  static LocalIds of(const Exec& exec, std::int64_t rows, const HostLists& rows_of_ids,
                     const IsLocal& is_local) {
    std::vector<std::int64_t> repeated;
    std::vector<FlagWord> lone(divide_up(rows, word_rows));
    for (std::int64_t id = 0; id < rows_of_ids.count(); ++id) {
      if (!is_local(id))
        continue;
      if (const std::int64_t row = rows_of_ids.front(id); rows_of_ids.length(id) == 1)
        lone[row / word_rows] |= FlagWord{1} << row % word_rows;
      else
        repeated.push_back(id);
    }
    order_for_sweep(rows_of_ids, repeated);
    return {
        rows, {exec, rows_of_ids, repeated}, copy_to_view(exec, "keyfold::shared_ids::lone", lone)};
  }

  std::size_t bytes() const { return repeated.bytes() + lone.size() * sizeof(FlagWord); }
};

/// The rows of each group of a plan.
template <class Exec, class Groups>
HostLists list_rows(const char* call, const Exec& exec, const Groups& groups) {
  require(groups.rows() <= UINT32_MAX, call, ": ids has ", groups.rows(),
          " rows, but one process can have at most ", UINT32_MAX);
  return {copy_to_vector(exec, groups.offsets()), copy_to_vector(exec, groups.permutation())};
}

} // namespace keyfold::detail
