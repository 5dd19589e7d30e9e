#pragma once

// Keys that are the numbers of their results.

#include <keyfold/detail/keys/labels.hpp>
#include <keyfold/detail/tables/fold_rows.hpp>

#include <optional>

namespace keyfold::detail {

template <class Keys>
struct DenseKeys {
  using Key = typename Keys::Item;

  Keys lines;
  std::uint64_t range;
  std::int64_t* strays; ///< set when a key is outside the range; null if such rows are dropped

  /// Keys count from 0, or from the `base` of their lines. One below that is past every range.
  KOKKOS_FORCEINLINE_FUNCTION std::uint64_t slot_of(Key key) const {
    if constexpr (requires { lines.base; })
      return convert<std::uint64_t>(key) - lines.base;
    else
      return convert<std::uint64_t>(key);
  }
  KOKKOS_FORCEINLINE_FUNCTION std::uint64_t slot(std::int64_t row) const {
    return slot_of(lines.at({}).load(row));
  }
  KOKKOS_FORCEINLINE_FUNCTION bool admits(std::uint64_t slot) const {
    if (slot >= range) [[unlikely]]
      note_stray();
    return slot < range;
  }
  KOKKOS_FORCEINLINE_FUNCTION void note_stray() const {
    if (strays != nullptr)
      *strays = 1;
  }
  KOKKOS_FORCEINLINE_FUNCTION bool make_packed() { return detail::make_packed(lines); }
};

/// The same keys as Labels, for a range that those can number.
template <class Keys>
struct DenseLabels {
  DenseKeys<Keys> keys;
  Label slots = static_cast<Label>(keys.range);

  KOKKOS_FORCEINLINE_FUNCTION Label load(std::int64_t row) const {
    return static_cast<Label>(lesser<std::uint64_t>(keys.slot(row), no_label));
  }
  template <int Count>
  KOKKOS_FORCEINLINE_FUNCTION void load(std::int64_t first, int step,
                                        Label (&labels)[Count]) const {
    KEYFOLD_UNROLL(Count)
    for (int i = 0; i < Count; ++i)
      labels[i] = load(first + i * step);
  }
  KOKKOS_FORCEINLINE_FUNCTION bool admits(Label label) const { return keys.admits(label); }
};

/// The first row whose key is outside the range, and that key's slot.
struct StrayKey {
  std::int64_t row;
  std::uint64_t slot;
};

template <class Keys>
struct FindStrayKey {
  using value_type = StrayKey;
  DenseKeys<Keys> keys;

  KOKKOS_FUNCTION void init(StrayKey& first) const { first = {INT64_MAX, 0}; }
  KOKKOS_FUNCTION void join(KEYFOLD_JOIN_VOLATILE StrayKey& first,
                            const KEYFOLD_JOIN_VOLATILE StrayKey& other) const {
    if (other.row < first.row) {
      first.row = other.row;
      first.slot = other.slot;
    }
  }
  KOKKOS_FUNCTION void operator()(std::int64_t row, StrayKey& first) const {
    if (const StrayKey own{row, keys.slot(row)}; own.slot >= keys.range)
      join(first, own);
  }
};

template <class Exec, class Keys>
std::optional<StrayKey> find_stray_key(const Exec& exec, const DenseKeys<Keys>& keys,
                                       std::int64_t rows) {
  StrayKey first{};
  launch_reduce("keyfold::scatter::find_stray", exec, rows, FindStrayKey<Keys>{keys}, first);
  return first.row < rows ? std::optional(first) : std::nullopt;
}

} // namespace keyfold::detail
