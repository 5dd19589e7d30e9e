#pragma once

#include "runtime/bins.hpp"

#include <keyfold/detail/keys/codes.hpp>

namespace keyfold::runtime {

/// Shortens the search among listed edges, each step of which waits for the one before. The codes
/// of the values are cut into equal stretches, which for values of one sign are about logarithmic,
/// and a table gives the first of the few bins that each can reach.
struct BinGuide {
  const std::int64_t* first_bins = nullptr; ///< Null if all bins are to be searched.
  std::uint64_t lowest_code = 0;
  int shift = 0;
  std::int64_t reach = 0;

  /// Fills `table`, which `first_bins` is then to point to a copy of.
  static BinGuide make(const Bins& bins, std::vector<std::int64_t>& table) {
    constexpr std::uint64_t most_stretches = 1024;
    BinGuide guide{nullptr, detail::encode(bins.low), 0, 1};
    const std::uint64_t span = detail::encode(bins.high) - guide.lowest_code;
    while (span >> guide.shift >= most_stretches)
      ++guide.shift;
    const auto stretch_of_edge = [&](std::int64_t edge) {
      return (detail::encode(bins.edges[edge]) - guide.lowest_code) >> guide.shift;
    };
    std::int64_t bin = 0;
    for (std::uint64_t stretch = 0; stretch <= span >> guide.shift; ++stretch) {
      table.push_back(bin);
      while (bin + 1 < bins.size && stretch_of_edge(bin + 1) == stretch)
        ++bin;
      guide.reach = detail::greater(guide.reach, bin - table.back() + 1);
    }
    for (std::int64_t& first : table)
      first = detail::lesser(first, bins.size - guide.reach);
    return guide;
  }
};

/// Bins as a kernel sees them.
struct DeviceBins {
  double low = 0;
  double high = 0;
  double step = 0;
  double bins_per_unit = 0;
  std::int64_t size = 0;
  const double* edges = nullptr; ///< Null if the bins are even.
  BinGuide guide{};

  DeviceBins() = default;
  DeviceBins(const Bins& bins, const double* copied_edges)
      : low(bins.low),
        high(bins.high),
        step(bins.step()),
        bins_per_unit(1 / step),
        size(bins.size),
        edges(bins.edges.empty() ? nullptr : copied_edges) {}

  KOKKOS_FORCEINLINE_FUNCTION double edge(std::int64_t index) const {
    if (edges != nullptr)
      return edges[index];
    // Rounded on its own, as in numpy: a fused multiply-add would move some edges.
    const volatile double distance = static_cast<double>(index) * step;
    return index == size ? high : low + distance;
  }

  /// For a value from `low` to `high`.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t find(double value) const {
    std::int64_t bin = 0;
    if (edges != nullptr) {
      const bool is_guided = guide.first_bins != nullptr;
      if (is_guided)
        bin = guide.first_bins[(detail::encode(value) - guide.lowest_code) >> guide.shift];
      // With no branch on the value, which would be mispredicted at every other step.
      for (std::int64_t left = is_guided ? guide.reach : size; left > 1; left -= left / 2)
        bin += edges[bin + left / 2] <= value ? left / 2 : 0;
      return bin;
    }
    bin = detail::lesser(static_cast<std::int64_t>((value - low) * bins_per_unit), size - 1);
    while (value < edge(bin))
      --bin;
    while (bin + 1 < size && value >= edge(bin + 1))
      ++bin;
    return bin;
  }
};

} // namespace keyfold::runtime
