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

inline Table against_bandwidth(const std::string& title, double bandwidth) {
  return {title + ", against " + std::to_string(std::lround(bandwidth / 1e6)) + " GB/s",
          {"At that bandwidth", "keyfold"},
          {{"Ratio", 0, 1}}};
}

} // namespace keyfold::bench
