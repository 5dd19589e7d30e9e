#pragma once

// What suites share in naming and sizing their cases.

#include "data.hpp"

#include <cmath>

namespace keyfold::bench {

template <class T>
std::string case_name(std::int64_t length) {
  return type_name<T> + (length == 0 ? ", all in one" : ", " + std::to_string(length));
}

template <class T>
Vector<T> first_items(const Vector<T>& items, std::int64_t count) {
  return Kokkos::subview(items, Kokkos::make_pair(std::int64_t{0}, count));
}

/// The least that a call must move: each of its views, once.
template <class... Views>
double bytes_of(const Views&... views) {
  return static_cast<double>(((views.size() * sizeof(typename Views::value_type)) + ...));
}

/// Its times are the least at this bandwidth, those of any peers, and ours.
inline Table against_bandwidth(const std::string& title, double bandwidth,
                               const std::vector<std::string>& peers = {}) {
  const int ours = static_cast<int>(peers.size()) + 1;
  std::vector<std::string> timed{"At that bandwidth"};
  std::vector<Table::Ratio> ratios{{peers.empty() ? "Ratio" : "Ratio, bandwidth", 0, ours}};
  for (const std::string& peer : peers) {
    ratios.push_back({"Ratio, " + peer, static_cast<int>(timed.size()), ours});
    timed.push_back(peer);
  }
  timed.emplace_back("keyfold");
  return {title + ", against " + std::to_string(std::lround(bandwidth / 1e6)) + " GB/s", timed,
          ratios};
}

} // namespace keyfold::bench
