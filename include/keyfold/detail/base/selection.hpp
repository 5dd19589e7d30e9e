#pragma once
// The types of selection that need no Kokkos, so that the job can use them too. The algorithm is
// in selection/select.hpp.

#include <cstdint>
#include <functional>
#include <vector>

namespace keyfold::detail {

/// What is asked about each sample, which is the values of one group in one line.
struct Questions {
  std::vector<double> fractions{}; ///< of the quantiles, in any order
  bool counts_distinct = false;
};

/// What the highest code means in a sample, apart from standing in for values that are missing.
enum class HighestCode : std::uint8_t { number, nan, skipped_nan };

/// Those codes of a sample that have adjacent places in its sorted order. They lie side by side,
/// in any order.
struct SamplePart {
  enum class Home : std::uint8_t { codes, spare, constant };

  std::int64_t sample = 0;
  std::int64_t total = 0; ///< the sample's values that count
  std::int64_t below = 0; ///< how many of those come before this part
  std::int64_t count = 0;
  std::uint64_t begin = 0; ///< in the array that is its home, or the code that all of it has
  Home home = Home::codes;
};

/// Joins words item by item over the ranks that hold a part between them. By default one does.
struct PartHolders {
  using Join = std::function<void(std::vector<std::uint64_t>&)>;

  Join add_up = [](auto& /*words*/) {};
  Join keep_greatest = add_up;
};

} // namespace keyfold::detail
